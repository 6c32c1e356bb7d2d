"""`make publish`: a complete SemRel run into notebooks/, figures/ and data/results/."""

import os
import shutil
import sys
from pathlib import Path

from strlib.errors import StrlibError
from strlib.files import BUNDLED, resolve, write_text
from strlib.runner.collect import Finished
from strlib.runner.copies import for_publishing
from strlib.runner.plan import plan
from strlib.runner.report import failures
from strlib.runner.request import Request
from strlib.runner.run import run


def publish(out: Path, finished: Finished, repository: Path) -> None:
    """Each notebook is published for the language and system in its own parameters cell."""
    if failures(finished):
        raise StrlibError("nothing was published, because a notebook failed")
    if any(job.parameters.get("show_text") for job, _ in finished):
        raise StrlibError("nothing was published, because the run shows the corpus's text")
    for job, outcome in finished:
        if outcome.status == "done" and job.part == job.notebook.defaults.get("language", ""):
            text = for_publishing(out / "notebooks" / f"{job.place}.ipynb")
            write_text(repository / "notebooks" / job.notebook.path.name, text)
    for name, target in [
        ("figures", repository / "figures"),
        ("results", repository / "data/results"),
    ]:
        shutil.rmtree(target, ignore_errors=True)
        # The PDFs would double the repository's size, and any run makes them again.
        shutil.copytree(out / name, target, ignore=shutil.ignore_patterns("*.pdf", ".*"))


def main() -> None:
    out = BUNDLED / "runs" / "publish"
    request = Request("semrel", neural=True, parameters={"show_text": "false"}, out=out)
    whole = plan(request)
    if submission := os.environ.get("STRLIB_YSP_SUBMISSION"):
        for job in whole.jobs:  # Elsewhere, YSP already stands among the published teams.
            if job.notebook.name in ("05_siamese", "09_replication"):
                job.parameters["submissions"] = f"YSP={resolve(submission)}"
    publish(out, run(whole, request), BUNDLED)


if __name__ == "__main__":
    try:
        main()
    except StrlibError as error:
        sys.exit(f"strlib: {error}")
