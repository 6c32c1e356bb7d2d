"""Turn a request into jobs, refusing mistakes before any notebook starts."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from strlib import corpora, systems
from strlib.errors import StrlibError, check_choice, require
from strlib.files import resolve
from strlib.names import slug
from strlib.reading.predictions import find_submissions, join_predictions, parse_assignments
from strlib.runner import notebook as notebooks
from strlib.runner.notebook import Notebook, Scalar
from strlib.runner.request import Request

NEURAL_ONLY = {"05_siamese"}
SET_BY_OPTION = {"corpus": "the first argument", "language": "--languages", "out": "--out"}
SET_BY_OPTION |= {"languages": "--languages", "results": "--out", "submissions": "--submission"}
SET_BY_OPTION |= {"read_options": "--text1 and its like"}


@dataclass(frozen=True)
class Job:
    notebook: Notebook
    part: str  # A language, with the system where there are several; empty if it runs once.
    parameters: dict[str, Scalar]

    @property
    def place(self) -> Path:
        """Its place under `notebooks/` and `figures/`."""
        return Path(self.notebook.name, self.part)

    def __str__(self) -> str:
        return self.notebook.name + f" [{self.part}]" * bool(self.part)


@dataclass(frozen=True)
class Plan:
    corpus: str
    languages: list[str]
    out: Path
    jobs: list[Job]
    skipped: dict[str, str]  # Notebook: why.


def plan(request: Request) -> Plan:
    if request.encoder and not request.systems:  # An encoder alone is scored by its cosine.
        request = replace(request, systems=["cosine"])
    corpus = request.corpus
    available = corpora.languages(corpus)
    corpus = corpus if corpus in corpora.BUILT_IN else str(Path(corpus).expanduser().resolve())
    languages = sorted(set(request.languages)) or available
    for language in languages:
        check_choice("language", language, available)
    out = (request.out or Path("runs", corpora.folder_name(corpus))).expanduser().resolve()
    chosen = notebooks.select(request.notebooks)
    values = _values(request, chosen) | {"corpus": corpus, "languages": ",".join(languages)}
    values["results"] = str(out / ".jobs" / "results")
    submitted = find_submissions(str(values["submissions"]))
    _check_inputs(request, corpus, languages, submitted)

    jobs, skipped = [], {}
    for notebook in chosen:
        own = {name: value for name, value in values.items() if name in notebook.defaults}
        if notebook.name in NEURAL_ONLY and not values["neural"]:
            skipped[notebook.name] = "it needs --neural"
        elif not notebook.per_language:
            jobs.append(Job(notebook, "", own))
        else:
            for language in languages:
                parameters = own | {"language": language}
                if "system" not in notebook.defaults:
                    jobs.append(Job(notebook, language, parameters))
                    continue
                # It studies one system, so it runs once for each.
                subjects = request.systems or [str((notebook.defaults | own)["system"])]
                teams = submitted.loc[submitted["language"] == language.lower(), "name"].tolist()
                for number, name in enumerate(subjects + teams):
                    part = f"{language}-{slug(name)}" if number else language
                    jobs.append(Job(notebook, part, parameters | {"system": name}))
    return Plan(corpus, languages, out, jobs, skipped)


def _values(request: Request, chosen: list[Notebook]) -> dict[str, Scalar]:
    """The parameters that the request sets, for whichever notebooks declare them."""
    typed = {
        name: notebooks.convert(name, text, chosen) for name, text in request.parameters.items()
    }
    for name in typed.keys() & SET_BY_OPTION:
        raise StrlibError(f"set {name} with {SET_BY_OPTION[name]}, not with -p")
    for name, least in {"resamples": 1, "seed": 0}.items():
        if int(typed.get(name, least)) < least:
            raise StrlibError(f"the parameter {name} must be at least {least}")
    if typed.get("split"):
        check_choice("split", typed["split"], corpora.SPLITS)
    folders = parse_assignments(";".join(request.submissions), "--submission takes NAME=FOLDER")
    if taken := set(map(slug, folders)) & set(map(slug, [*systems.SYSTEMS, *request.systems])):
        raise StrlibError(f"the submission {min(taken)} needs a name that no system has")
    values: dict[str, Scalar] = {
        "show_text": True,
        "neural": request.neural,
        "systems": ",".join(request.systems),
        "submissions": ";".join(f"{name}={resolve(folder)}" for name, folder in folders.items()),
        "read_options": ";".join(f"{name}={value}" for name, value in request.read_options.items()),
    }
    if request.encoder:
        values["encoder"] = request.encoder
    values |= typed
    with_encoder = [
        name for name in system_names(values) if systems.declares(name, "needs_encoder")
    ]
    if with_encoder or values["neural"]:
        require("sentence_transformers", "neural")
    return values


def system_names(parameters: dict[str, Scalar]) -> list[str]:
    return f"{parameters.get('systems', '')} {parameters.get('system', '')}".replace(
        ",", " "
    ).split()


def _check_inputs(
    request: Request, corpus: str, languages: list[str], submitted: pd.DataFrame
) -> None:
    """Fetch and read the files now, so that a bad one is one message and not many failed jobs."""
    for language in languages:
        for split in corpora.splits(corpus, language):
            files = submitted.loc[submitted["language"] == language.lower(), "path"]
            files = files if split == "test" else []
            corpora.locate(corpus, language, split)
            if corpus not in corpora.BUILT_IN or len(files):
                pairs = corpora.load(corpus, language, split, **request.read_options)
                for path in files:
                    join_predictions(path, pairs)
    every = [language.lower() for language in corpora.languages(corpus)]
    for name, files in submitted.groupby("name"):
        if not files["language"].isin(every).any():
            raise StrlibError(
                f"the submission {name} has no pred_<language> for: {', '.join(every)}"
            )
