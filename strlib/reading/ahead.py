"""Read a large file in a second process, so that reading and scoring each have a core."""

import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import pandas as pd

from strlib.errors import StrlibError
from strlib.reading.pairs import stream_pairs

WORTH_A_PROCESS = 40_000_000  # Bytes: reading this much takes longer than starting Python.


def stream_ahead(path: Path, **options: str) -> Iterator[pd.DataFrame]:
    """The batches of `stream_pairs`. The pipe keeps the reader at most one batch ahead."""
    if not path.is_file() or path.stat().st_size < WORTH_A_PROCESS:
        yield from stream_pairs(path, **options)
        return
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with ours:
        with theirs:
            context.Process(target=_send, args=(theirs, path, options), daemon=True).start()
        try:
            while isinstance(message := ours.recv(), pd.DataFrame):
                yield message
        except EOFError:
            raise StrlibError(f"the process reading {path} stopped before the end") from None
    if message is not None:
        raise StrlibError(message)


def _send(pipe: Connection, path: Path, options: dict[str, str]) -> None:
    """Each batch; then None, or what went wrong."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to report.
    with suppress(ConnectionError):
        try:
            for batch in stream_pairs(path, **options):
                pipe.send(batch)
            pipe.send(None)
        except (StrlibError, OSError) as error:
            pipe.send(str(error))
