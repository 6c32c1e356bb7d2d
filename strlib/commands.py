"""What each command does. Each imports only what it needs, to start quickly."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from strlib import systems
from strlib.errors import StrlibError
from strlib.files import replacing
from strlib.predictions import join_predictions, write_predictions
from strlib.reading import SUFFIXES, read_pairs
from strlib.reading.ahead import stream_ahead


def run(arguments: Namespace) -> int:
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


def score(arguments: Namespace) -> None:
    from tqdm import tqdm

    name = arguments.system or ("cosine" if arguments.encoder else "satlab")
    system = systems.create(name, arguments.encoder, arguments.seed)
    if arguments.intervals and not hasattr(system, "predict_interval"):
        raise StrlibError(f"{name} has no predictive intervals; the system supervised has")
    options = arguments.read_options

    def scored(pairs: pd.DataFrame) -> tuple[pd.Series, dict[str, np.ndarray]]:
        if arguments.intervals:
            values = system.predict_interval(pairs["text1"].tolist(), pairs["text2"].tolist())  # type: ignore[attr-defined]
        else:
            values = (systems.predict(system, pairs["text1"], pairs["text2"]),)
        progress.update(len(pairs))
        return pairs["pair_id"], dict(zip(["Pred_Score", "Low", "High"], values, strict=False))

    with (
        _output(arguments.out, [arguments.file, *arguments.train]) as file,
        tqdm(unit=" pairs", unit_scale=True, delay=2, disable=None) as progress,
    ):
        whole = [] if system.pairwise else [read_pairs(arguments.file, **options)]
        systems.fit(system, [read_pairs(path, **options) for path in arguments.train])
        write_predictions(file, map(scored, whole or stream_ahead(arguments.file, **options)))


@contextmanager
def _output(path: Path | None, inputs: list[Path]) -> Iterator[TextIO]:
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    if path.exists() and any(map(path.samefile, inputs)):
        raise StrlibError(f"-o {path} would overwrite an input")
    if path.is_dir() or path.suffix.lower() in set(SUFFIXES) - {".csv", ".txt"}:
        raise StrlibError(f"-o {path}: predictions are written as CSV, so name a .csv file")
    if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    with (
        replacing(path.resolve()) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


def evaluate(arguments: Namespace) -> None:
    from strlib.stats import compare_all

    pairs = read_pairs(arguments.gold, **arguments.read_options)
    scored = pairs["score"].notna()
    if not scored.any():
        raise StrlibError(f"{arguments.gold} has no gold scores; if it should, pass --score")
    if unscored := (~scored).sum():
        print(
            f"{unscored:,} of {len(pairs):,} pairs have no gold score and are left out",
            file=sys.stderr,
        )
    names = list(map(str, arguments.predictions))
    predictions = {name: join_predictions(Path(name), pairs)[scored] for name in names}
    table = compare_all(
        predictions, pairs["score"][scored], None, arguments.resamples, arguments.seed
    )
    table.insert(1, "rank", table["spearman"].rank(ascending=False, method="min").astype(int))
    if arguments.json:
        rows = {row["name"]: row for row in table.to_dict("records")}
        print(json.dumps([rows[name] for name in names], indent=2))
        return
    table = table.sort_values("rank")
    table["p"] = table["p"].map("{:.2g}".format).mask(table["reference"], "")
    shown = (
        table.drop(columns="reference")
        if len(table) > 1
        else table[["name", "n", "spearman", "low", "high"]]
    )
    print(shown.to_string(index=False, float_format="{:.4f}".format))
    if len(table) > 1:
        print(
            "Differences are from the best. p is from a paired bootstrap test, Holm-corrected;",
            "the 95% intervals are not corrected.",
        )


def init(arguments: Namespace) -> None:
    from strlib.runner.copies import copy_out

    written, kept = copy_out(arguments.folder, not arguments.no_solutions, arguments.sample)
    print(f"Copied {len(written)} notebooks to {arguments.folder}")
    for path in kept:
        print(f"Kept your {path}")
