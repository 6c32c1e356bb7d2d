"""Arbitrary texts survive every format, and arbitrary bytes never give a traceback."""

import csv
import unicodedata

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from reading_calls import join, only_pairs, read_gold, read_pairs

from strlib.errors import StrlibError

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)

AWKWARD = [
    '"',
    '""',
    '" ,',
    ",",
    ";",
    "|",
    " ",
    "NA",
    "007",
    "0,5",
    "=",
    "\\n",
    "e\u0301",
    "\u2028",
]
PRINTABLE = st.characters(exclude_categories=["Cs", "Cc", "Cn"])
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
WRITERS = {
    "comma.csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path, encoding="utf-8-sig"),
    "quoted.csv": lambda frame, path: frame.to_csv(path, index=False, quoting=csv.QUOTE_ALL),
    "european.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "tabs.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "records.json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "lines.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, force_ascii=False
    ),
    "pairs.parquet": lambda frame, path: frame.to_parquet(path),
    "pairs.xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def pairs_of(*extras):
    text = st.lists(st.sampled_from([*AWKWARD, *extras]) | PRINTABLE, max_size=6).map("".join)
    score = st.integers(-400, 400).map(lambda quarters: quarters / 4)
    return st.lists(st.tuples(text, text, score), min_size=1, max_size=5).map(
        lambda rows: pd.DataFrame(
            [(f"{n:03}", *row) for n, row in enumerate(rows)],
            columns=["pair_id", "text1", "text2", "score"],
        )
    )


def cleaned(frame):
    def clean(text):
        return unicodedata.normalize("NFC", text).strip()

    return frame.assign(text1=frame.text1.map(clean), text2=frame.text2.map(clean))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round trip")


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(frame=pairs_of("\n", "\t"))
def test_texts_round_trip(folder, name, frame):
    if name == "tabs.tsv":  # Quoted tabs and line breaks together can spell other, valid rows.
        assume(not any("\t" in both and "\n" in both for both in frame.text1 + frame.text2))
    WRITERS[name](frame, folder / name)
    pd.testing.assert_frame_equal(read_pairs(folder / name), cleaned(frame))


@seeded
@given(frame=pairs_of())
def test_texts_round_trip_between_bare_tabs(folder, frame):
    # The last text shows that quotes are literal. Without one, `"a""b"` has two readings.
    frame.loc[len(frame)] = ["last", '"No," she said.', "Fine.", 1.0]
    lines = ["\t".join(map(str, row)) for row in [frame.columns, *frame.to_numpy()]]
    (folder / "bare.tsv").write_text("\n".join(lines), encoding="utf-8")
    pd.testing.assert_frame_equal(read_pairs(folder / "bare.tsv"), cleaned(frame))


@seeded
@given(scores=st.lists(NUMBERS, min_size=1, max_size=10), decimal=st.sampled_from(".,"))
def test_predictions_round_trip_exactly(folder, scores, decimal):
    series = pd.Series(scores, name="Pred_Score").rename_axis("PairID")
    series.to_csv(folder / "pred.csv", decimal=decimal)
    gold = read_gold(pd.DataFrame({"id": series.index, "score": 0.125}))
    assert join(folder / "pred.csv", gold, score="Pred_Score")[0].tolist() == scores


PIECES = [*'"",,\t\t;\n\n\n {}[]:#\0', "text1", "text2", "Text", "id", "score", "1", "0.5", "A b."]


@settings(seeded, max_examples=300)
@given(
    pieces=st.lists(st.sampled_from(PIECES), max_size=25), suffix=st.sampled_from(["csv", "json"])
)
def test_any_file_is_read_or_refused_with_a_message(folder, pieces, suffix):
    path = folder / f"any.{suffix}"
    path.write_text("".join(pieces), encoding="utf-8")
    gold = read_gold(pd.DataFrame({"score": [1.5, 2.5]}))
    for read in (
        read_pairs,
        lambda path: only_pairs(read_gold(path)),
        lambda path: join(path, gold),
    ):
        try:
            assert len(read(path)) > 0
        except StrlibError as error:
            assert str(path) in str(error) or "no predictions" in str(error)
