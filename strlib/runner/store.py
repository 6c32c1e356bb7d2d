"""Finished jobs, kept whole under `.jobs/` so that a later run can skip or resume them."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from strlib.errors import StrlibError
from strlib.files import write_text
from strlib.runner.plan import Job

SHOWN = ("notebooks", "results", "figures", "index.html")


@dataclass(frozen=True)
class Outcome:
    key: str
    status: str  # done, skipped or failed
    message: str
    files: list[str]


@dataclass(frozen=True)
class Store:
    root: Path

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Take the run's folder for this process alone, unless it holds someone's own work."""
        out = self.root.parent
        if not self.root.is_dir() and (own := [name for name in SHOWN if (out / name).exists()]):
            raise StrlibError(
                f"{out} has its own {own[0]}, not made by a run: choose another --out"
            )
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / "run.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise StrlibError(
                f"another run is using {out}: wait, or choose another --out"
            ) from None
        try:
            shutil.rmtree(self.root / "scratch", ignore_errors=True)  # Left by a killed run.
            yield
        finally:
            lock.release()

    def folder(self, job: Job) -> Path:
        return self.root / job.notebook.name / (job.part or "all")

    def scratch(self) -> Path:
        (self.root / "scratch").mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.root / "scratch"))

    def keep(self, job: Job, scratch: Path, key: str, status: str, message: str) -> Outcome:
        # A failure keeps its notebook, to be read, but none of its unfinished results.
        pattern = {"done": "**/*.*", "failed": "notebook.*"}.get(status)
        paths = sorted(scratch.glob(pattern)) if pattern else []
        files = [path.relative_to(scratch).as_posix() for path in paths if path.is_file()]
        outcome = Outcome(key, status, message, files)
        write_text(scratch / "outcome.json", json.dumps(asdict(outcome)))
        folder = self.folder(job)
        folder.parent.mkdir(exist_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        scratch.rename(folder)
        return outcome

    def recall(self, job: Job, key: str) -> Outcome | None:
        """The job's earlier outcome, if it is still true and whole."""
        folder = self.folder(job)
        try:
            outcome = Outcome(**json.loads((folder / "outcome.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        whole = all((folder / file).is_file() for file in outcome.files)
        return outcome if whole and outcome.key == key and outcome.status != "failed" else None
