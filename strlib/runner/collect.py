"""Lay out a run's folder from its own jobs, and from nothing else."""

import filecmp
import json
import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pandas as pd

from strlib.files import replacing, write_text
from strlib.runner.plan import Job
from strlib.runner.store import Outcome, Store
from strlib.runner.tables import latex_tables

Finished = list[tuple[Job, Outcome]]


def merge_tables(store: Store, finished: Finished) -> Path:
    """Join the jobs' tables of each name. Returns the folder that holds the result."""
    parts = defaultdict(list)
    for job, outcome in finished:
        for file in map(Path, outcome.files):
            if file.parent == Path("results") and file.suffix == ".csv":
                # As text, so that no digit changes on the way through.
                table = pd.read_csv(store.folder(job) / file, dtype=str, keep_default_na=False)
                parts[file.name].append(table)
    folder = store.root / "results"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, tables in parts.items():
        table = pd.concat(tables)
        if name == "scores.csv":  # Several notebooks score the same systems.
            table = table.drop_duplicates(["system", "language", "split"])
            table = table.sort_values("language", kind="stable")
        write_text(folder / name, table.to_csv(index=False, lineterminator="\n"))
    return folder


def shown_at(job: Job, file: str) -> Path | None:
    """Where a job's file appears in the run's folder. Its tables appear only merged."""
    path = Path(file)
    if path.parent == Path() and path.stem == "notebook":
        return Path("notebooks", f"{job.place}{path.suffix}")
    if path.parts[0] == "figures":
        return Path("figures", job.place, *path.parts[1:])
    return path if path.parts[:2] == ("results", "predictions") else None


def lay_out(store: Store, finished: Finished) -> None:
    merged = merge_tables(store, finished)
    for name, text in latex_tables(merged).items():
        write_text(merged / f"{name}.tex", text)
    sources = {Path("results", path.name): path for path in merged.iterdir()}
    for job, outcome in finished:
        for file in outcome.files:
            if target := shown_at(job, file):
                sources[target] = store.folder(job) / file

    # Remove what earlier runs showed, and only that: it stays in the store for the next full run.
    out, record = store.root.parent, store.root / "shown.json"
    before = set(map(Path, json.loads(record.read_bytes()))) if record.exists() else set()
    for stale in before - sources.keys():
        (out / stale).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in stale.parents[:-1]:
                (out / folder).rmdir()
    write_text(record, json.dumps(sorted(path.as_posix() for path in sources)))
    for target, source in sources.items():
        if not ((out / target).is_file() and filecmp.cmp(source, out / target)):
            with replacing(out / target) as scratch:
                shutil.copy2(source, scratch)
