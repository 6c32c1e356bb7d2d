"""Predictions meet their gold pairs by one rule, or the join is refused with a way forward."""

import gzip
import random
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from reading_calls import join as join_predictions
from reading_calls import only_pairs, read_gold

from strlib.corpora.predictions import Predictions
from strlib.errors import StrlibError

N = 24
RNG = np.random.default_rng(5)
ORDER = RNG.permutation(N)
ALL = pd.DataFrame(
    {
        "id": [f"k{row}" for row in range(N)],
        "number": RNG.permutation(N) + 1,
        "text1": [f"The lamp in room {row} is lit." for row in range(N)],
        "text2": [f"Someone left light {row} on." for row in range(N)],
        "score": RNG.integers(0, 20, N) / 4,
        "pred": RNG.random(N),
        "row": np.arange(N) + 1,
        "row0": np.arange(N),
        "other": RNG.random(N),
        "sure": RNG.integers(50, 100, N),
    }
).assign(flag=lambda table: (table.pred > 0.5).astype(int), word=lambda table: table.pred > 0.5)
ALL["rank"] = ALL.pred.rank(ascending=False).astype(int)
TEXTS = "text1 text2"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, columns, table=ALL):
    """`columns` is as in "number=item pred": the columns to write, some under another name.

    In front, ~ shuffles the rows, ^ sorts them by the first column, and - drops the header.
    """
    words = columns.lstrip("~^-").split()
    table = table[[word.split("=")[0] for word in words]]
    table = table.iloc[ORDER] if "~" in columns else table
    table = table.sort_values(table.columns[0]) if "^" in columns else table
    names = "-" not in columns and [word.split("=")[-1] for word in words]
    table.to_csv(name, index=False, header=names)
    return name


def join(gold, predictions, gold_options=None, **options):
    pairs = read_gold(save("gold.csv", gold), **gold_options or {})
    return join_predictions(save("pred.csv", predictions), pairs, **options)


@pytest.mark.parametrize(
    "gold, predictions, how",
    [
        (f"id {TEXTS} score", "~id=PairID pred=Pred_Score", "id"),
        (f"id {TEXTS} score", f"~id {TEXTS} score pred=mine", "id"),
        (f"id {TEXTS} score", "~score=gold pred=cosine id=example", "id"),
        (f"id {TEXTS} score", "~id score=label pred=score", "id"),
        (f"number=item_id {TEXTS} score", "^number=item_id pred", "id"),
        (f"{TEXTS} score number=beispiel", "~pred=wert number=nr", "id"),
        (f"number=item {TEXTS} score", "^number=id pred", "id"),
        (f"number= {TEXTS} score", "~number= pred", "id"),
        (f"row=id number=item {TEXTS} score", "~number=item row=id pred", "id"),
        (f"row=id number=item {TEXTS} score", "~number=item pred", "id"),
        ("id score", "~-id pred", "id"),
        ("-number score", "~-number pred", "id"),
        (f"id {TEXTS} score", f"~{TEXTS} pred", "texts"),
        (f"id {TEXTS} score", "~-pred text2 text1", "texts"),
        (f"{TEXTS} score", f"~number=id {TEXTS} pred", "texts"),
        (f"id {TEXTS} score", "~text1=left_side pred", "texts"),
        (f"{TEXTS} score", "~row=id pred", "row number"),
        (f"{TEXTS} score", "~row0=index pred=prediction", "row number"),
        (f"row0= {TEXTS} score", "~row=PairID pred", "row number"),
        (f"id=doc_id {TEXTS} score", "row=PairID pred", "row number"),
        ("score", "~pred row=n", "row number"),
        ("-score", "~-row pred", "row number"),
        (f"number=id {TEXTS} score", "pred", "position"),
        (f"id {TEXTS} score", "row0= pred=mine", "position"),
        ("score", "-pred sure", "position"),
        ("score", "-flag pred", "position"),
        ("score", "-word pred", "position"),
        ("score", "pred=cosine sure=length other=seconds", "position"),
    ],
)
def test_a_join_without_options(gold, predictions, how):
    scores, account = join(gold, predictions)
    assert scores.tolist() == ALL.pred.tolist()
    assert account.startswith("pred.csv: 24 rows; ")
    assert account.endswith(f"joined by {how}")


@pytest.mark.parametrize(
    "gold, predictions, advice, gold_options, options",
    [
        ("id score", "~id other=score pred=cosine", "--pred-score", {}, {"score": "cosine"}),
        ("id score", "id score=prediction pred=x", "repeats the gold", {}, {"score": "x"}),
        ("id score", "id flag=prediction pred=score", "--pred-score", {}, {"score": 3}),
        ("id score", "row=id pred=mine", "--pred-id none", {}, {"id": "none"}),
        ("score", "-pred rank", "ids or ranks", {}, {"id": "none"}),
        ("score", "pred=ratio sure=votes", "--pred-score", {}, {"score": "ratio"}),
        ("id score", "id flag=score other=x pred=y", "--pred-score", {}, {"score": "y"}),
        ("number=id score", "^number=item row=index pred", "--pred-id", {}, {"id": "item"}),
        ("row=index number=item score", "~number=id pred", "--id", {"id": "item"}, {}),
        (f"id=doc {TEXTS} score", "~row=id pred", "--id none", {"id": "none"}, {}),
        ("score", "id pred", "--pred-id none", {}, {"id": "none"}),
        ("score", f"{TEXTS} pred", "--pred-text none", {}, {"text": "none"}),
        (f"id {TEXTS} score", "~id text2=s1 text1=s2 pred", "text none", {}, {"text": "none"}),
        (f"row=id {TEXTS} score", f"~number=id {TEXTS} pred", "--pred-id none", {}, {"id": "none"}),
        (f"{TEXTS} score number=n", "~number=id pred", "--id n", {"id": "n"}, {}),
        (f"{TEXTS} score number=n", "~row=id pred", "--id none", {"id": "none"}, {}),
        (f"number=item {TEXTS} score", "row=PairID pred", "--id none", {"id": "none"}, {}),
        (f"number=item {TEXTS} score", "^number=PairID pred", "--id item", {"id": "item"}, {}),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(gold, predictions, advice, gold_options, options):
    with pytest.raises(StrlibError, match=advice) as caught:
        join(gold, predictions)
    assert "\n" not in str(caught.value)
    assert join(gold, predictions, gold_options, **options)[0].tolist() == ALL.pred.tolist()


@pytest.mark.parametrize(
    "predictions, message",
    [
        (f"id {TEXTS} score", "repeats the gold"),
        ("id score other=annotator", "repeats the gold"),
        ("id other=gold_scaled", "found no predictions in"),
        ("-row word", "found no predictions in"),
        ("row0= word", "found no predictions in"),
    ],
)
def test_a_file_without_predictions_is_refused(predictions, message):
    with pytest.raises(StrlibError, match=message):
        join(
            f"id {TEXTS} score other=annotator",
            predictions,
            {"id": "none"} if "row" in predictions else {},
        )


def test_a_fresh_index_against_a_shuffled_one_is_a_question():
    shuffled = ALL.iloc[ORDER]
    shuffled[["text1", "text2", "score"]].to_csv("gold.csv")
    shuffled.pred.reset_index(drop=True).to_csv("in_order.csv")
    shuffled.pred.sort_index().to_csv("sorted.csv")
    gold = read_gold("gold.csv")
    for name, meant in {"in_order.csv": "none", "sorted.csv": 1}.items():
        with pytest.raises(StrlibError, match="--pred-id 1 to join by them, or --pred-id none"):
            join_predictions(name, gold)
        assert join_predictions(name, gold, id=meant)[0].tolist() == shuffled.pred.tolist()


@pytest.mark.parametrize("columns", ["id pred", "pred", f"{TEXTS} pred", "row=id pred"])
@pytest.mark.parametrize("rows", [slice(1, None), slice(-1), [0, *range(N - 1)]])
def test_a_lost_row_is_never_made_up_for(columns, rows):
    gold = read_gold(save("gold.csv", f"{'id' * columns.startswith('id')} {TEXTS} score"))
    if columns == "pred" and isinstance(rows, list):
        rows = [0, *range(N)]
    with pytest.raises(StrlibError, match=r"pred\.csv"):
        join_predictions(save("pred.csv", columns, ALL.iloc[rows]), gold)


def test_one_pair_with_two_predictions_cannot_be_joined_by_texts():
    table = ALL.assign(text1=ALL.text1.mask(ALL.row == 2, ALL.text1[0]), text2="The same.")
    gold = read_gold(save("gold.csv", f"{TEXTS} score", table))
    in_order = join_predictions(save("pred.csv", f"{TEXTS} pred", table), gold)
    assert in_order[0].tolist() == ALL.pred.tolist()
    with pytest.raises(StrlibError, match="another prediction"):
        join_predictions(save("pred.csv", f"~{TEXTS} pred", table), gold)


@pytest.mark.parametrize(
    "content",
    [
        "9\n0.7\n9\n0.2\n0.4\n9\n",
        "9\n0.7\n9\n0.2\n0.4\n",
        "mine\n\n0.7\n\n0.2\n0.4\n",
        "id,pred\n5,0.4\n2,0.7\n4,0.2\n",
        "2.0 0.7\n4.0 0.2\n5.0 0.4\n1.0 9\n3.0 9\n6.0 9\n",
        "mine\n0,9\n0,7\n0,9\n0,2\n0,4\n0,9\n",
        "17\n3\nfr\tmy A\t1\t0.7\nfr\tmy A\t3\t0.2\nfr\tmy A\t4\t0.4\nfr\tmy A\t0\t9\n",
        "id\tvalue\n2 , 0.7\n4 , 0.2\n5 , 0.4\n",
    ],
)
def test_a_blank_line_of_gold_is_an_unscored_pair(tmp_path, content):
    (tmp_path / "gold.txt").write_text("\n4\n\n1\n2.5\n\n")
    (tmp_path / "pred.txt").write_text(content)
    gold = read_gold("gold.txt")
    pairs = only_pairs(gold)
    assert (list(pairs), pairs.score.count(), len(pairs)) == (["pair_id", "score"], 3, 6)
    assert join_predictions("pred.txt", gold)[0][pairs.score.notna()].tolist() == [0.7, 0.2, 0.4]


def test_the_files_own_options_have_their_prefix(tmp_path):
    (tmp_path / "pred.csv").write_bytes("id,pred\nk0,1".encode("utf-16"))
    with pytest.raises(StrlibError, match="--pred-encoding utf-16"):
        join_predictions("pred.csv", read_gold(ALL))


def test_tables_in_memory_join_too():
    bare = read_gold(ALL.rename(columns={"id": "pair_id"}))
    assert join_predictions(save("a.csv", "~id pred"), bare)[0].tolist() == ALL.pred.tolist()
    shuffled = read_gold(ALL.iloc[ORDER][["text1", "text2", "score"]])
    ALL.pred[::-1].to_csv("b.csv")
    assert join_predictions("b.csv", shuffled)[0].tolist() == ALL.pred[ORDER].tolist()


def test_a_folder_of_predictions(tmp_path):
    content = ALL[["id", "pred"]].to_csv(index=False)
    (tmp_path / "pred_kin_a_test.csv").write_text(content)
    (tmp_path / "pred_amh.csv.gz").write_bytes(gzip.compress(content.encode()))
    with ZipFile("pred_hau_b.zip", "w") as archive:
        archive.writestr("out/answer.csv", content)
        archive.writestr("__MACOSX/out/._answer.csv", "")
    (tmp_path / "pred_tel.tar.gz").touch()
    found, gold = (
        Predictions.in_folder("Owls", tmp_path, "test"),
        read_gold(save("gold.csv", "id score")),
    )
    named = {name: (team.track, *team.origins) for name, team in found.items()}
    assert named == {
        "Owls-": ("", ("amh", "")),
        "Owls-A": ("A", ("kin", "test")),
        "Owls-B": ("B", ("hau", "")),
    }
    for team in found.values():
        assert join_predictions(*team.origins.values(), gold)[0].tolist() == ALL.pred.tolist()


NAMES = {
    "id": ["id", "PairID", "item_id", "example", "uid"],
    "number": ["id", "PairID", "item_id", "example", "idx", ""],
    "text1": ["text1", "sentence_A", "premise", "vorlage"],
    "text2": ["text2", "sentence_B", "hypothesis", "antwort"],
    "score": ["score", "label", "gold", "human", "mean", "similarity"],
    "pred": ["pred", "Pred_Score", "cosine", "score", "similarity", "my_model", "label"],
    "other": ["score_std", "bert_score", "similarity", "noise", "confidence"],
    "sure": ["length", "votes", "annotator1", "year"],
    "flag": ["label", "is_test", "fold"],
}


@pytest.mark.parametrize("plain", [True, False])
def test_any_names_and_orders_give_the_true_join_or_a_refusal(plain):
    """Plain files have one key in common, known names for the texts, and no other numbers."""
    rng, joined = random.Random(plain), 0
    for _ in range(120):
        key, style = rng.choice(["id", "number"]), rng.randrange(3 if plain else 4)

        def written(name, columns, rows, extras, style=style):
            columns = columns + rng.sample(extras, 0 if plain else rng.randrange(3))
            names = {}
            for column in columns:
                free = [each for each in NAMES[column] if each not in names.values()]
                names[column] = NAMES[column][style] if "text" in column else rng.choice(free)
            rng.shuffle(columns)
            ALL.iloc[rows][columns].to_csv(name, index=False, header=[names[c] for c in columns])
            return name

        gold_rows, rows = rng.sample(range(N), N), rng.sample(range(N), N)
        keys = rng.choice([[key], ["text1", "text2"], [key, "text1", "text2"], []])
        extras = ["other", "sure", "flag"]
        gold = written("gold.csv", ["score", key, "text1", "text2"], gold_rows, extras)
        file = written("pred.csv", ["pred", *keys], rows if keys else gold_rows, [*extras, "score"])
        try:
            pairs = read_gold(gold)
            scores = join_predictions(file, pairs)[0]
        except StrlibError as error:
            assert not plain, error
            assert "pass --" in str(error)
            continue
        joined += 1
        assert only_pairs(pairs).score.tolist() == ALL.score[gold_rows].tolist()
        assert scores.tolist() == ALL.pred[gold_rows].tolist(), pd.read_csv(file)
    assert joined > 40
