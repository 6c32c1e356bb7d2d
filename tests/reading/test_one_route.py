"""Any file or table gives the same number, as gold and as predictions."""

import json
import shlex
import uuid
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

import strlib
from strlib import StrlibError
from strlib.study import Study

PAIRS = strlib.load("sample", "eng", "test").head(24)
PAIRS["prediction"] = strlib.relatedness(PAIRS.text1, PAIRS.text2)
TRUTH = spearmanr(PAIRS.prediction, PAIRS.score)[0]
GOLD = PAIRS.drop(columns="prediction")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scores(system, corpus, **options):
    table = strlib.evaluate({"it": system}, corpus, resamples=1, **options).table
    return table.query("language != 'mean'").set_index("language").spearman.to_dict()


def score(system, corpus, **options):
    (value,) = scores(system, corpus, **options).values()
    return value


def forms(table, stem, is_indexed):
    """The table in memory and in every format that can hold it."""
    yield table
    if not is_indexed:
        yield pa.table(table.reset_index(drop=True))
    if is_indexed and table.shape[1] == 1:
        yield table.iloc[:, 0]
        for orient in ("index", "split", "table"):
            table.iloc[:, 0].to_json(path := Path(f"{stem}-series-{orient}.json"), orient=orient)
            yield path
    for suffix, write in {"csv": table.to_csv, "xlsx": table.to_excel}.items():
        write(path := Path(f"{stem}.{suffix}"), index=is_indexed)
        yield path
    table.to_parquet(path := Path(f"{stem}.parquet"))
    yield path
    for orient in ["columns", "index", "split", "table", *([] if is_indexed else ["records"])]:
        table.to_json(path := Path(f"{stem}-{orient}.json"), orient=orient)
        yield path


IDS = {
    "codes": lambda rng: [f"k-{number}" for number in rng.permutation(24)],
    "words": lambda rng: [f"the{letter}" for letter in "abcdefghijklmnopqrstuvwx"],
    "from 1": lambda rng: np.arange(24) + 1,
    "numbers": lambda rng: 7 * rng.permutation(24) + 1000,
}


@pytest.mark.parametrize("kind", IDS)
@settings(max_examples=2)
@given(seed=st.integers(0, 10**6))
def test_every_form_of_gold_with_every_form_of_predictions_gives_scipys_number(kind, seed):
    rng = np.random.default_rng(seed)
    table = PAIRS.assign(pair_id=IDS[kind](rng))

    def shuffled(columns, stem):
        rows = table[["pair_id", *columns]].sample(frac=1, random_state=rng)
        indexed = rows.set_index("pair_id").rename_axis(rng.choice(["pair_id", None]))
        return [*forms(rows, stem, False), *forms(indexed, f"{stem}-indexed", True)]

    golds = shuffled(["text1", "text2", "score"] if rng.random() < 0.5 else ["score"], "gold")
    predictions = dict(enumerate(shuffled(["prediction"], "pred")))
    for gold in golds:
        found = strlib.evaluate(predictions, gold, resamples=1).table
        assert found.spearman.tolist() == pytest.approx([TRUTH] * len(predictions)), gold


def test_a_series_joins_by_the_tables_own_index_unless_that_could_be_meant_two_ways():
    shuffled = PAIRS.sample(frac=1, random_state=0)
    gold, own = shuffled.drop(columns="prediction"), shuffled.prediction
    twice = pd.concat([gold[:12].reset_index(drop=True), gold[12:].reset_index(drop=True)])
    for predictions, table in [
        (own, gold),
        (own.sort_values(), gold),
        (own.sort_values(), GOLD),
        (own.to_numpy(), gold),
        (own.tolist(), gold),
        (own.set_axis(twice.index), twice),
        (own.reset_index(drop=True), gold.set_axis(gold.index + 100)),
    ]:
        assert score(predictions, table) == pytest.approx(TRUTH)
    with pytest.raises(StrlibError, match=r"another order.*read_options=\{'pred_id': 'none'\}"):
        score(own.sort_index(), gold)
    with pytest.raises(StrlibError, match="another order"):
        score(own.set_axis(twice.index).sort_values(), twice)


def test_rows_are_not_joined_by_position_when_a_column_shows_another_order():
    with pytest.raises(StrlibError, match="'gold' has the gold's labels in another order"):
        score(
            pd.DataFrame({"gold": PAIRS.score, "cosine": PAIRS.prediction})[::-1].reset_index(
                drop=True
            ),
            GOLD,
        )


def test_one_prediction_never_serves_two_pairs():
    copies = pd.concat([GOLD, GOLD], ignore_index=True).drop(columns="pair_id")
    with pytest.raises(StrlibError, match="24 missing"):
        score(PAIRS[["text1", "text2", "prediction"]], copies)
    two = pd.concat([GOLD.assign(language=name) for name in ("de", "fr")], ignore_index=True)
    for predictions in (PAIRS[["pair_id", "prediction"]], PAIRS.prediction.to_numpy()):
        with pytest.raises(StrlibError, match="predicts one language"):
            scores(predictions, two)


@pytest.fixture
def whole():
    """Two languages and two splits, each with the same ids and with scores of its own."""
    parts = [
        PAIRS.assign(Lang=language, SPLIT=split, score=np.roll(PAIRS.score, shift))
        for shift, (language, split) in enumerate(product(["de", "fr"], ["Test", "training"]))
    ]
    table = pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)
    table.drop(columns="prediction").to_csv("whole.csv", index=False)
    tested = table[table.SPLIT == "Test"].groupby("Lang")
    return table, {name: spearmanr(rows.prediction, rows.score)[0] for name, rows in tested}


def test_columns_of_language_and_split_divide_a_file_as_they_do_a_table(whole, cli):
    table, truth = whole
    tested = table[table.SPLIT == "Test"]
    cli("score", "whole.csv", "-o", "pred.csv")
    assert list(pd.read_csv("pred.csv")) == ["PairID", "Language", "Split", "Pred_Score"]
    assert len(pd.read_csv("pred.csv")) == len(strlib.read_pairs("whole.csv")) == 96
    for corpus, system in product(
        ["whole.csv", table.drop(columns="prediction")],
        [
            "satlab",
            "pred.csv",
            table.prediction,
            tested.prediction,
            tested.prediction.to_numpy(),
            tested[["pair_id", "Lang", "prediction"]].sort_values("prediction"),
        ],
    ):
        assert scores(system, corpus) == pytest.approx(truth)
    assert "language in 'Lang'; split in 'SPLIT'" in cli("evaluate", "whole.csv", "satlab")[2]
    together = ["--language-column", "none", "--split-column", "none", "--id", "none", "--json"]
    assert json.loads(cli("evaluate", "whole.csv", "satlab", *together)[1])[0]["n"] == 96


def test_a_run_and_a_notebook_see_those_columns_too(whole, cli):
    assert cli("run", "whole.csv", "--notebooks", "02", "-p", "resamples", "20")[0] == 0
    found = pd.read_csv("runs/whole/results/comparison.csv").query("system == 'satlab'")
    assert dict(zip(found.language, found.spearman[:2], strict=False)) == pytest.approx(whole[1])
    assert len(Study("any", "whole.csv", "fr", split="train").introduce().pairs) == 24


def test_training_leaves_out_the_rows_marked_test(whole, caplog):
    class Counter:
        def fit(self, train):
            self.pairs = len(train)

        def predict(self, texts1, texts2):
            return [self.pairs]

    for train in ("whole.csv", whole[0]):
        assert strlib.relatedness(["a"], ["b"], Counter, train=train) == 48
    assert caplog.text.count("48 rows marked test are left out") == 2


def test_an_unknown_split_is_a_question_only_where_the_table_is_divided():
    table = GOLD.assign(split=np.arange(24) % 3)
    assert len(strlib.read_pairs(table)) == 24
    with pytest.raises(StrlibError, match=r"'0' is no split.*\{'split_column': 'none'\}"):
        score("satlab", table)
    assert score("satlab", table, read_options={"split_column": "none"}) == pytest.approx(TRUTH)


def test_pairs_are_called_test_only_if_someone_named_them_so():
    for name in ("x_dev.csv", "x_test.csv"):
        GOLD.to_csv(name, index=False)
    for corpus, is_named in [
        (GOLD, False),
        ("x_dev.csv", False),
        ("x_test.csv", True),
        (GOLD.assign(split="test"), True),
    ]:
        results = strlib.evaluate(["satlab"], corpus, resamples=20)
        assert results.table.split.tolist() == ["test"]
        assert ("on test" in repr(results), "on test" in results.to_latex()) == (is_named,) * 2
    assert Study("any", "x_dev.csv", "x").experiment.title == "x"


def test_a_merged_cell_gives_its_value_to_every_row_that_it_covers():
    table = GOLD.assign(text1=np.repeat(GOLD.text1[:4].to_numpy(), 6), split=["dev"] * 24)
    table.set_index(["split", "text1", "text2"]).to_excel("merged.xlsx", merge_cells=True)
    pd.testing.assert_frame_equal(strlib.read_pairs("merged.xlsx"), table)


def test_a_masked_value_is_missing():
    masked = np.ma.masked_array(PAIRS.score, np.arange(24) < 4)
    rest = spearmanr(PAIRS.prediction[4:], PAIRS.score[4:])[0]
    assert score(PAIRS.prediction, masked) == pytest.approx(rest)
    with pytest.raises(StrlibError, match="the prediction is missing"):
        score(masked, GOLD)
    with pytest.raises(StrlibError, match="missing"):
        strlib.spearman(PAIRS.prediction, masked)


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_bytes_that_are_not_utf8_are_refused_wherever_they_come_from(kind):
    import pyarrow.parquet as pq

    texts = pa.array([b"Fine.", b"Cut short \xf0"]).view(kind)
    pq.write_table(table := pa.table({"text1": texts, "text2": ["One.", "Two."]}), "a.parquet")
    for source in ("a.parquet", table, pd.DataFrame({"text1": [b"\xff"], "text2": ["One."]})):
        with pytest.raises(StrlibError, match="not valid UTF-8"):
            strlib.read_pairs(source)
    with pytest.raises(StrlibError, match=r"not UTF-8|not a text"):
        strlib.relatedness(texts, ["One.", "Two."])


@pytest.mark.parametrize(
    "columns", ["pair_id text1 text2 score", "text1 text2 score", "pair_id score"]
)
@pytest.mark.parametrize("as_file", [False, True])
def test_summary_rows_and_a_second_header_never_count_as_pairs(columns, as_file):
    lines = GOLD[columns.split()].to_csv(index=False).splitlines(keepends=True)
    gap = "," * (columns.count(" "))

    def evaluated(*rows):
        Path("a.csv").write_text("".join(rows), "utf-8")
        gold = "a.csv" if as_file else pd.read_csv("a.csv")
        return strlib.evaluate({"it": PAIRS.prediction.to_numpy()}, gold, resamples=1)

    found = evaluated(
        *lines[:9], "\ufeff", lines[0], *lines[9:], f"{gap}\nMax{gap}1\nStd. dev{gap}.2\n"
    )
    assert found.table.spearman[0] == pytest.approx(TRUTH)
    assert "the summary from" in found.read_notes[0]
    for label in ("", "Mittelwert"):
        with pytest.raises(StrlibError, match=r"summary|blank"):
            evaluated(*lines, f"{label}{gap}0.5\n")


@pytest.mark.parametrize("write", [repr, json.dumps])
def test_a_list_in_a_cell_is_read_as_a_list(write):
    cells = [write([pair.text1, pair.text2 + "\n"]) for pair in GOLD.itertuples()]
    found = strlib.read_pairs(pd.DataFrame({"Sentences": cells}))
    pd.testing.assert_frame_equal(found[["text1", "text2"]], GOLD[["text1", "text2"]])


def test_three_texts_are_a_question_and_so_are_none():
    three = pd.DataFrame({"source": GOLD.text1, "ref": GOLD.text1 + "!", "translation": GOLD.text2})
    with pytest.raises(StrlibError, match="could be in 'source', 'ref', 'translation'"):
        strlib.read_pairs(three)
    assert len(strlib.read_pairs(three.rename(columns={"ref": "comment"}))) == 24
    links = [f"https://example.org/{number}" for number in range(24)]
    with pytest.raises(StrlibError, match="the two texts"):
        strlib.read_pairs(pd.DataFrame({"from": "en", "to": "de", "x": links, "y": links}))


def test_one_message_has_every_question_in_the_callers_own_terms(cli):
    table = pd.DataFrame({"id": "same", "x": GOLD.text1, "y": GOLD.text2, "z": GOLD.text1 + "!"})
    table.assign(label=GOLD.score, similarity=PAIRS.prediction).to_csv("a.csv", index=False)
    said = cli("evaluate", "a.csv", "satlab")[2]
    assert said.count("\n") == 1
    for part in ["'x', 'y', 'z': pass --text1", "'label', 'similarity': pass --score", "--id none"]:
        assert part in said
    answers = shlex.split("--text1 x --text2 y --score label --id none --json")
    assert json.loads(cli("evaluate", "a.csv", "satlab", *answers)[1])[0][
        "spearman"
    ] == pytest.approx(TRUTH)
    for call, advice in [
        (lambda: strlib.read_pairs("a.csv"), "pass score='COLUMN'"),
        (lambda: strlib.fit("lexical", "a.csv"), "pass strlib.read_pairs(..., score='COLUMN')"),
        (lambda: strlib.evaluate("satlab", "a.csv"), "pass read_options={'score': 'COLUMN'}"),
        (lambda: Study("any", "a.csv", "a").experiment, "pass read_options={'score': 'COLUMN'}"),
    ]:
        with pytest.raises(StrlibError) as caught:
            call()
        assert advice in str(caught.value)
        assert "--" not in str(caught.value)


def test_a_long_run_of_combining_marks_is_refused():
    fine, long = ("a" + "\u0301\u0316" * count for count in (500, 400_000))
    assert len(strlib.read_pairs(pd.DataFrame({"text1": [fine], "text2": ["😀" * 2000]}))) == 1
    with pytest.raises(StrlibError, match=r"row 2: .* more than 1,000 combining marks"):
        strlib.read_pairs(pd.DataFrame({"text1": ["a", long], "text2": "b"}))
    with pytest.raises(StrlibError, match="combining marks"):
        strlib.relatedness([long], ["b"])


def test_a_shuffled_index_that_the_gold_lacks_is_a_question():
    shuffled = PAIRS.sample(frac=1, random_state=0)
    for columns in (["score"], ["pair_id", "score"]):
        shuffled[columns].to_csv("gold.csv", index=False)
        with pytest.raises(StrlibError, match="'pred_id': 'none'"):
            score(shuffled.prediction, "gold.csv")
        as_rows = {"id": "none", "pred_id": "2"}
        by_row = shuffled.prediction.reset_index(drop=True).sort_values()
        assert score(by_row, "gold.csv", read_options=as_rows) == pytest.approx(TRUTH)


@pytest.mark.parametrize("rows", [12, 1500])
def test_the_training_rows_predictions_are_not_taken_for_the_test_rows(rows):
    values = pd.Series(np.random.default_rng(0).random(4 * rows))
    for splits in (["train", "train", "test", "test"], ["train", "test", "train", "test"]):
        table = pd.DataFrame({"score": values, "split": np.repeat(splits, rows)})
        assert score(-values[table.split == "test"], table) == pytest.approx(-1)
        with pytest.raises(StrlibError):
            score(-values[table.split == "train"], table)


def test_a_column_that_starts_constant_is_still_a_candidate():
    gold = pd.DataFrame({"score": np.arange(3000) / 7})
    with pytest.raises(StrlibError, match="could be in 'sbert', 'latency'"):
        score(
            pd.DataFrame({"sbert": gold.score.clip(lower=200), "latency": np.sin(gold.score)}), gold
        )


@pytest.mark.parametrize("row", ["x,Mean of all the pairs.,,2.5", "Total (n=24),,,2.5"])
def test_a_summary_in_more_words_is_refused(row):
    Path("a.csv").write_text(GOLD.to_csv(index=False) + row, "utf-8")
    with pytest.raises(StrlibError, match="line 26: this looks like a summary"):
        strlib.read_pairs("a.csv")


def test_columns_without_a_role_are_ignored_whatever_they_hold():
    table = GOLD.assign(band=pd.cut(GOLD.score, 3), picture=b"\xff\xd8", run=uuid.UUID(int=2**127))
    table = table.assign(meta=[{"id": 1, "lang": "en"}] * 24)
    assert scores("satlab", table) == pytest.approx({"pairs": TRUTH})


def test_predictions_are_not_divided_where_the_gold_is_not():
    table = PAIRS.assign(split=["dev", "test"] * 12, lang=["pairs", "other"] * 12)
    assert score(table, GOLD) == pytest.approx(TRUTH)
    together = {"split_column": "none", "language_column": "none"}
    assert score(table, table, read_options=together) == pytest.approx(TRUTH)


def test_texts_may_be_numbered_from_zero():
    table = GOLD.rename(columns={"text1": "sentence_0", "text2": "sentence_1"})
    pd.testing.assert_frame_equal(strlib.read_pairs(table), GOLD)
