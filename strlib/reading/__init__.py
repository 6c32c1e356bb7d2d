"""One reader for every file of sentence pairs or predictions."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx")


def read_table(path: str | Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns=str.lower)


def parse_numbers(cells: pd.Series) -> pd.Series:
    return cells.str.replace(",", ".").map(lambda cell: float(cell or "nan")).astype(float)


def read_pairs(path: str | Path, **options: str | None) -> pd.DataFrame:
    table = read_table(path)
    if "text" in table:
        table[["text1", "text2"]] = table["text"].str.split(r"[\n\t]", n=1, expand=True)
    texts = {name: table[name].str.normalize("NFC").str.strip() for name in ("text1", "text2")}
    score = parse_numbers(table["score"]) if "score" in table else float("nan")
    return pd.DataFrame({"pair_id": table["pairid"], **texts, "score": score})


def stream_pairs(path: str | Path, **options: str | None) -> Iterator[pd.DataFrame]:
    yield read_pairs(path, **options)


def read_predictions(path: str | Path, **options: str | None) -> pd.Series:
    return parse_numbers(read_table(path).set_index("pairid")["pred_score"]).rename_axis("pair_id")
