"""Turn a request into jobs, refusing mistakes before any notebook starts."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from strlib import corpora, systems
from strlib.errors import StrlibError, check_choice, require
from strlib.files import resolve
from strlib.names import assignment, assignments, distinct_slugs, listed, slug
from strlib.reading.pairs import FIRST_PAIR
from strlib.registry import METRICS
from strlib.runner.job import Job
from strlib.runner.notebook import Notebook, convert, select
from strlib.runner.places import PathCutter

SET_BY_OPTION = {"corpus": "the first argument", "language": "--languages", "out": "--out"}
SET_BY_OPTION |= {"languages": "--languages", "results": "--out", "submissions": "--submission"}
SET_BY_OPTION |= {"read_options": "--text1 and its like"}


@dataclass
class Request:
    """The options of `strlib run`."""

    corpus: str = "sample"
    languages: list[str] = field(default_factory=list)  # Empty: all.
    notebooks: list[str] = field(default_factory=list)  # Names, numbers or paths. Empty: all.
    neural: bool = False
    systems: list[str] = field(default_factory=list)
    submissions: list[str] = field(default_factory=list)  # NAME=FOLDER
    encoder: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    read_options: dict[str, str] = field(default_factory=dict)
    jobs: int | None = None
    out: Path | None = None
    force: bool = False
    dask: str | None = None


@dataclass
class Plan:
    corpus: str
    languages: list[str]
    out: Path
    material: corpora.Corpus
    values: dict[str, Any]  # The parameters, for whichever notebooks declare them.
    teams: dict[str, Any] = field(default_factory=dict)  # Each submission's predictions.
    jobs: list[Job] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Notebook: why.
    read_notes: list[str] = field(default_factory=list)  # What was read, and how it was joined.

    @cached_property
    def paths(self) -> PathCutter:
        named = [path for job in self.jobs for path in (str(job.notebook.path), *job.paths)]
        return PathCutter([self.corpus, str(self.out), *named])


def plan(request: Request) -> Plan:
    corpus = request.corpus
    corpus = corpus if corpus in corpora.BUILT_IN else str(Path(corpus).expanduser().resolve())
    material = corpora.Corpus(corpus, request.read_options)
    available = material.languages
    languages = sorted(set(request.languages)) or available
    for language in languages:
        check_choice("language", language, available)
    out = (request.out or Path("runs", corpora.folder_name(corpus))).expanduser().resolve()
    chosen = select(request.notebooks)
    values: dict[str, Any] = _values(request, chosen) | {"corpus": corpus, "languages": languages}
    made = Plan(corpus, languages, out, material, values | {"results": str(out / "results")})
    if "submissions" in values:
        from strlib.evaluation.contenders import find_submissions  # It imports pandas.

        made.teams = find_submissions(values["submissions"])
    _read_inputs(made)
    for notebook in chosen:
        if "neural" in notebook.metadata.get("needs", []) and not values["neural"]:
            made.skipped[notebook.name] = "it needs --neural"
        elif "language" not in notebook.defaults:
            made.jobs.append(job(made, notebook, ""))
        else:
            for language in languages:
                made.jobs += _jobs_for_language(made, notebook, language)
    return made


def job(plan: Plan, notebook: Notebook, part: str, **more: Any) -> Job:
    """With each parameter that the notebook declares."""
    values = plan.values | {"out": str(plan.out / "by_hand" / notebook.name / part)} | more
    own = {name: value for name, value in values.items() if name in notebook.defaults}
    return Job(notebook, part, own, list(plan.teams))


def _jobs_for_language(plan: Plan, notebook: Notebook, code: str) -> list[Job]:
    part = distinct_slugs(plan.material.languages)[code]
    if "system" not in notebook.defaults:
        return [job(plan, notebook, part, language=code)]
    # It studies one system, so it runs once for each.
    own = [(notebook.defaults | plan.values)["system"]]
    teams = [name for name, team in plan.teams.items() if team.origin(code, "test")]
    subjects = distinct_slugs((plan.values.get("subjects") or own) + teams)
    return [
        job(plan, notebook, f"{part}-{folder}" if number else part, language=code, system=name)
        for number, (name, folder) in enumerate(subjects.items())
    ]


def _values(request: Request, chosen: list[Notebook]) -> dict[str, Any]:
    defaults = {name: value for notebook in chosen for name, value in notebook.defaults.items()}
    defaults["show_text"] = True  # It concerns the whole folder, whatever the notebooks declare.
    typed = {}
    for name, text in request.parameters.items():
        check_choice("parameter", name, sorted(defaults))
        if name in SET_BY_OPTION:
            raise StrlibError(f"set {name} with {SET_BY_OPTION[name]}, not with -p")
        typed[name] = convert(name, text, [] if name == "systems" else defaults[name])
    for name, least in {"resamples": 1, "seed": 0}.items():
        if int(typed.get(name, least)) < least:
            raise StrlibError(f"the parameter {name} must be at least {least}")
    check_choice("metric", typed.get("metric", "spearman"), METRICS)
    if typed.get("split"):
        check_choice("split", typed["split"], corpora.SPLITS)

    as_folders = [name for name in request.systems if assignment(name)]
    named = [name for name in request.systems if name not in as_folders]
    named = named or (["cosine"] if request.encoder else [])  # An encoder alone is its cosine.
    folders = assignments(request.submissions + as_folders)
    if taken := set(map(slug, folders)) & set(map(slug, [*systems.SYSTEMS, *named])):
        raise StrlibError(f"the submission {min(taken)} needs a name that no system has")
    given = {
        "systems": named,
        "subjects": named,
        "encoder": request.encoder,
        "submissions": {name: str(resolve(folder)) for name, folder in folders.items()},
        "read_options": dict(request.read_options),
    }
    values: dict[str, Any] = {"show_text": True, "neural": request.neural}
    values |= {name: value for name, value in given.items() if value} | typed
    every = [*named, *typed.get("systems", []), *listed(typed.get("system", ""))]
    every += [name for name in systems.SYSTEMS if typed.get(name) is True]
    if [name for name in every if systems.declares(name, "needs_encoder")] or values["neural"]:
        require("sentence_transformers", "neural")
    return values


def _read_inputs(plan: Plan) -> None:
    """Fetch and read the files now, so that a bad one is one message and not many failed jobs."""
    corpus, read_notes = plan.material, []
    if is_built_in := plan.corpus in corpora.BUILT_IN:
        read_notes.append(f"{plan.corpus}: every split of {', '.join(plan.languages)}")
    for language in plan.languages:
        for split in corpus.splits(language):
            corpus.file(language, split)
            read_notes += [] if is_built_in else [corpus.load(language, split).attrs["read"]]
            for team in plan.teams.values():
                if split == "test" and team.origin(language, split):
                    read_notes.append(team.join(corpus, language, split)[1])
    for read_note in dict.fromkeys(read_notes):
        plan.read_notes.append(
            read_note if plan.values["show_text"] else read_note.partition(FIRST_PAIR)[0]
        )
    for name, team in plan.teams.items():
        if not any(team.origin(language, "test") for language in corpus.languages):
            raise StrlibError(
                f"the submission {name} has no pred_<language> for: {', '.join(corpus.languages)}"
            )
