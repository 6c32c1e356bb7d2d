"""Decide whether a job has changed: by its data, parameters, notebook and code."""

import hashlib
import inspect
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from strlib import corpora, systems
from strlib.files import DATA, PACKAGE
from strlib.reading.predictions import find_submissions
from strlib.runner.plan import Job, Plan, system_names
from strlib.systems.naming import find

LIBRARIES = ("matplotlib", "numba", "numpy", "pandas", "scipy", "seaborn")
NOT_PATHS = {"corpus", "language", "languages", "split", "system", "systems", "submissions"}


def fingerprints(plan: Plan, jobs: list[Job]) -> list[str]:
    """A digest for each job, which changes if anything that it can read does."""

    @cache
    def digest(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def digests(paths: Iterable[Path]) -> list[tuple[str, str]]:
        return [(path.name, digest(path)) for path in sorted(paths) if path.is_file()]

    @cache
    def data(language: str) -> list[tuple[str, str]]:
        present = corpora.splits(plan.corpus, language)
        return digests(corpora.locate(plan.corpus, language, split) for split in present)

    common = [
        digests(
            [
                *PACKAGE.rglob("*.py"),
                *PACKAGE.rglob("*.j2"),
                *DATA.glob("published/*"),
                *DATA.glob("sample/*/*"),
            ]
        )
    ]
    common.append([(name, version(name)) for name in LIBRARIES])
    keys = []
    for job in jobs:
        inputs = [list(map(data, _languages_read(plan, job))), digests(_other_files(job))]
        everything = [common, job.notebook.sources, job.parameters, inputs]
        keys.append(hashlib.sha256(json.dumps(everything, sort_keys=True).encode()).hexdigest())
    return keys


def _named_systems(job: Job) -> list[type[systems.System]]:
    named = system_names(job.notebook.defaults | job.parameters)
    return [find(name)[0] for name in named if ":" in name or name in systems.SYSTEMS]


def _languages_read(plan: Plan, job: Job) -> list[str]:
    if job.parameters.get("neural") or any(
        systems.declares(kind, "other_languages") for kind in _named_systems(job)
    ):
        return corpora.languages(plan.corpus)
    if job.notebook.per_language:
        return [str(job.parameters["language"])]
    return plan.languages if "corpus" in job.parameters else []


def _other_files(job: Job) -> Iterable[Path]:
    values = job.notebook.defaults | job.parameters
    if values.get("submissions"):
        yield from find_submissions(str(values["submissions"]))["path"]
    for kind in _named_systems(job):  # A user's module may import its neighbours.
        source = Path(inspect.getfile(kind))
        in_package = source.with_name("__init__.py").exists()
        yield from source.parent.glob("**/*.py" if in_package else "*.py")
    if job.notebook.reads_results:
        yield from DATA.glob("results/*.csv")
    for name, value in values.items():  # Such as a leaderboard, or an encoder's folder.
        if name not in NOT_PATHS and isinstance(value, str) and 0 < len(value) < 250:
            path = Path(value).expanduser()
            yield from path.rglob("*") if path.is_dir() else [path]
