"""`strlib score`: a score for each pair of a file."""

import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from strlib import systems
from strlib.errors import StrlibError
from strlib.files import replacing
from strlib.reading.cells import arrow
from strlib.reading.layout import GROUPS
from strlib.reading.pairs import Pairs
from strlib.reading.writing import write_predictions

BATCHES_AHEAD = 4


def main(arguments: Namespace) -> None:
    from tqdm import tqdm

    name = arguments.system or ("cosine" if arguments.encoder else "satlab")
    with (
        _output(arguments.out, [arguments.file, *arguments.train]) as file,
        redirect_stdout(sys.stderr),  # What a user's system prints must not land in the CSV.
        tqdm(unit=" pairs", unit_scale=True, delay=2, disable=None) as progress,
        ThreadPoolExecutor(1) as reader,
    ):
        pairs = Pairs(arguments.file, arguments.read_options, needs="texts")
        # Where an id names a pair only within its language or split, those are written too.
        groups = [role for role in GROUPS if role in pairs.roles]
        groups = groups if groups and pairs.repeated_id(within=()) else []
        batches = _read_ahead(iter(pairs), reader)
        system = _fitted(name, arguments)
        if arguments.intervals and not hasattr(system, "predict_interval"):
            raise StrlibError(f"{name} has no predictive intervals; the system supervised has")

        def scored(batch: pa.Table) -> dict[str, pa.Array]:
            texts = batch["text1"], batch["text2"]
            if arguments.intervals:
                values = system.predict_interval(*(side.to_pylist() for side in texts))  # type: ignore[attr-defined]
            else:
                values = (systems.predict(system, *texts),)
            progress.update(len(batch))
            labels = {"PairID": "pair_id"} | {role.title(): role for role in groups}
            columns = {name: batch[role].combine_chunks() for name, role in labels.items()}
            return columns | dict(
                zip(["Pred_Score", "Low", "High"], map(arrow, values), strict=False)
            )

        if not system.pairwise:
            batches = iter([pa.concat_tables(batches).combine_chunks()])
            reader.submit(pa.default_memory_pool().release_unused).result()  # What it allocated.
        write_predictions(file, map(scored, batches))
        file.flush()
    print(pairs.read_note(), file=sys.stderr)


def _fitted(name: str, arguments: Namespace) -> systems.System:
    train = None
    if arguments.train:
        train = systems.training_table(arguments.train, arguments.read_options)
        print(*train.attrs["read_notes"], sep="\n", file=sys.stderr)
    return systems.for_scoring(name, train, arguments.encoder, arguments.seed)


def _read_ahead(batches: Iterator[pa.Table], reader: ThreadPoolExecutor) -> Iterator[pa.Table]:
    """Start reading at once, so that reading and scoring each have a core."""
    pending = deque(reader.submit(next, batches, None) for _ in range(BATCHES_AHEAD))

    def following() -> pa.Table | None:
        pending.append(reader.submit(next, batches, None))
        return pending.popleft().result()

    return iter(following, None)


@contextmanager
def _output(path: Path | None, inputs: list[Path]) -> Iterator[BinaryIO]:
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise StrlibError(f"-o {path} would overwrite an input")
    if path.exists() and not path.is_file() and not path.is_dir():  # A device or a pipe.
        with path.open("wb") as file:
            yield file
        return
    if path.is_dir() or {p.suffix.lower() for p in (path, path.resolve())} - {".csv", ".txt"}:
        raise StrlibError(f"-o {path}: predictions are written as CSV, so name a .csv file")
    with (
        replacing(path.resolve()) as scratch,
        scratch.open("wb") as file,
    ):
        yield file
