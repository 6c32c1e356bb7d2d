"""Decide whether a job has changed: by its data, parameters, notebook, encoders and code."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from strlib import systems
from strlib.errors import StrlibError
from strlib.files import DATA, PACKAGE, digest
from strlib.names import listed
from strlib.runner.job import Job, is_merged
from strlib.runner.plan import Plan
from strlib.runner.store import Finished

LIBRARIES = ("matplotlib", "numba", "numpy", "pandas", "scipy", "seaborn")


class Fingerprints:
    """Keys for one run, which read each file once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.settings, self.data = cache(_settings), cache(self._data)
        self.read: dict[Path, tuple[object, str]] = {}  # Each file's stamp and digest.
        code = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.j2")]
        bundled = [*DATA.glob("published/*"), *DATA.glob("sample/*/*")]
        self.common = [self._files(code + bundled), list(map(version, LIBRARIES))]

    def _key(self, inputs: object, languages: Iterable[str]) -> str:
        everything = [self.common, inputs, list(map(self.data, languages))]
        return hashlib.sha256(json.dumps(everything, default=str).encode()).hexdigest()[:32]

    def of_job(self, job: Job, before: Finished) -> str:
        """A key that changes if anything that the job can read does, tables made `before` too."""
        inputs: list[object] = [str(job), job.notebook.sources, job.parameters_cell(self.plan.out)]
        if job.runs_users_code:  # Nothing can say what that reads, so it is never looked up.
            return self._key([inputs, self.plan.values["show_text"]], self.plan.languages)
        # `satlab`, the default, uses no encoder or other language, and is slow to import.
        names = [name for name in job.systems if name != "satlab"]
        flags = ("other_languages", "all_languages")
        reads_all = any(systems.declares(name, flag) for name in names for flag in flags)
        if job.values.get("neural") or "neural" in job.notebook.metadata.get("needs", []):
            names += [name for name in systems.SYSTEMS if not systems.declares(name, flags[1])]
            reads_all = True
        inputs.append([self.settings(name, job.values.get("encoder")) for name in names])
        rivals = filter(os.path.isdir, listed(job.values.get("rivals", "")))
        inputs.append([self.settings("cosine", folder) for folder in rivals])
        # Such as a leaderboard, a saved model and the submissions.
        files = [Path(word).expanduser() for word in job.paths]
        if "submissions" in job.parameters:
            files += [file for team in self.plan.teams.values() for file in team.origins.values()]
        inputs.append(self._files(files))
        if "results" in job.values:
            inputs += [_table_digests(before), self._files(DATA.glob("results/*.csv"))]
        if reads_all:
            return self._key(inputs, self.plan.material.languages)
        if job.language:
            return self._key(inputs, [job.language])
        return self._key(inputs, self.plan.languages if "corpus" in job.parameters else [])

    def of_summary(self, finished: Finished) -> str:
        names = "split", "resamples", "seed", "metric", "read_options"
        settings = [self.plan.values.get(name) for name in names]
        is_without_text = all(outcome.is_without_text for _, outcome in finished)
        return self._key([_table_digests(finished), settings, is_without_text], self.plan.languages)

    def check_unchanged(self) -> None:
        """Or a result would be stored under the key of other data than it saw."""
        for path, (stamp, _) in self.read.items():
            if _stamp(path) != stamp:
                raise StrlibError(f"{path} changed during the run: run again, and it will resume")

    def _files(self, paths: Iterable[Path]) -> list[tuple[str, str]]:
        files = sorted(filter(Path.is_file, paths))
        self.read |= {path: (_stamp(path), digest(path)) for path in files if path not in self.read}
        return [(path.name, self.read[path][1]) for path in files]

    def _data(self, language: str) -> list[tuple[str, str]]:
        corpus = self.plan.material
        return self._files(corpus.file(language, split) for split in corpus.splits(language))


def _stamp(path: Path) -> object:
    return path.exists() and (path.stat().st_size, path.stat().st_mtime_ns)


def _table_digests(finished: Finished) -> list[tuple[str, str]]:
    return [item for _, outcome in finished for item in outcome.files.items() if is_merged(item[0])]


def _settings(name: str, encoder: str | None) -> object:
    """They hold the revision and the precision of each encoder."""
    try:
        return systems.create(name, encoder).settings()
    except StrlibError:  # A job that needs this system will fail, and say so itself.
        return None
