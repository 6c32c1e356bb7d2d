"""`strlib run`: the notebooks on a corpus, and a report."""

from argparse import Namespace


def main(arguments: Namespace) -> int:
    from strlib.runner import run as runner
    from strlib.runner.plan import plan
    from strlib.runner.request import Request

    same = "corpus languages neural encoder read_options jobs out force dask".split()  # noqa: SIM905
    request = Request(
        notebooks=[name for item in arguments.notebooks for name in item.split(",") if name],
        systems=list(dict.fromkeys(arguments.system)),
        submissions=arguments.submission,
        parameters=dict(arguments.parameters),
        **{name: getattr(arguments, name) for name in same},
    )
    return int(any(outcome.status == "failed" for _, outcome in runner.run(plan(request), request)))
