"""`strlib score`: a score for each pair of a file."""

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
from strlib.reading import SUFFIXES, read_pairs
from strlib.reading.ahead import stream_ahead
from strlib.reading.predictions import write_predictions


def main(arguments: Namespace) -> None:
    from tqdm import tqdm

    name = arguments.system or ("cosine" if arguments.encoder else "satlab")
    train = [read_pairs(path, **arguments.read_options) for path in arguments.train]
    system = systems.for_scoring(name, train, arguments.encoder, arguments.seed)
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
