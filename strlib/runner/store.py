"""Finished jobs, kept whole under `.jobs/` so that a later run can skip or resume them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from strlib.errors import StrlibError
from strlib.files import digest, write_text
from strlib.runner.job import Job

SHOWN = ("notebooks", "results", "figures", "index.html")
SIGNS_OF_A_RUN = ("written.json", "shown.json", "*/*/outcome.json", "run.lock")


@dataclass
class Outcome:
    folder: Path
    status: str = "done"  # Or skipped; or failed; or partial, if only some of its systems failed.
    message: str = ""
    is_without_text: bool = False  # Known to hold no sentence and no pair's gold score.
    files: dict[str, str] = field(default_factory=dict)  # Name: digest.

    @property
    def has_failed(self) -> bool:
        return self.status in ("failed", "partial")


Finished = list[tuple[Job, Outcome]]


class Store:
    def __init__(self, out: Path) -> None:
        self.out, self.root, self.scratch = out, out / ".jobs", out / ".jobs" / "scratch"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Take the run's folder for this process alone, unless it holds someone's own work."""
        if not any(any(self.root.glob(sign)) for sign in SIGNS_OF_A_RUN):
            in_the_way = [self.out / name for name in SHOWN] + list(self.root.glob("*"))
            for path in filter(Path.exists, in_the_way):
                raise StrlibError(f"{path} was not made by a run: choose another --out")
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.root / "run.lock").acquire(timeout=0)
        except Timeout:
            raise StrlibError(
                f"another run is using {self.out}: wait, or choose another --out"
            ) from None
        with lock:
            shutil.rmtree(self.scratch, ignore_errors=True)  # Left by a killed run.
            self.scratch.mkdir(exist_ok=True)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    def keep(self, key: str, outcome: Outcome) -> Outcome:
        """Take over a scratch folder in one step. A failure stays there, and replaces nothing."""
        patterns = {"done": "**/*.*", "partial": "**/*.*", "failed": "notebook.*"}
        pattern = patterns.get(outcome.status)
        for path in sorted(outcome.folder.glob(pattern)) if pattern else []:
            if path.is_file():
                outcome.files[path.relative_to(outcome.folder).as_posix()] = digest(path)
        if not outcome.has_failed:
            record = {name: value for name, value in vars(outcome).items() if name != "folder"}
            write_text(outcome.folder / "outcome.json", json.dumps(record))
            (self.root / "store").mkdir(exist_ok=True)
            shutil.rmtree(self.root / "store" / key, ignore_errors=True)
            outcome.folder = outcome.folder.rename(self.root / "store" / key)
        return outcome

    def recall(self, key: str) -> Outcome | None:
        """An earlier outcome, if it is still whole."""
        folder = self.root / "store" / key
        try:
            outcome = Outcome(folder, **json.loads((folder / "outcome.json").read_bytes()))
            is_whole = all(digest(folder / name) == was for name, was in outcome.files.items())
        except (OSError, ValueError, TypeError):
            return None
        return outcome if is_whole else None

    def forget_text(self) -> None:
        """Remove the outcomes that may hold text, and the tables that strlib 0.1 merged here."""
        for record in list(self.root.glob("*/*/outcome.json")):
            if b'"is_without_text": true' not in record.read_bytes():
                shutil.rmtree(record.parent)
        shutil.rmtree(self.root / "results", ignore_errors=True)
