"""`strlib run`: the notebooks on a corpus, and a report."""

import errno
from argparse import Namespace

from strlib.errors import StrlibError


def main(arguments: Namespace) -> int:
    from strlib.runner.plan import Request, plan
    from strlib.runner.run import run

    same = "corpus languages neural encoder read_options jobs out force dask".split()  # noqa: SIM905
    request = Request(
        notebooks=[name for item in arguments.notebooks for name in item.split(",") if name],
        systems=list(dict.fromkeys(arguments.system)),
        submissions=arguments.submission,
        parameters=dict(arguments.parameters),
        **{name: getattr(arguments, name) for name in same},
    )
    try:
        finished = run(plan(request), request)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise StrlibError(
                "the disk is full (no space left on device): make room, and the run will resume"
            ) from error
        raise
    return int(any(outcome.has_failed for _, outcome in finished))
