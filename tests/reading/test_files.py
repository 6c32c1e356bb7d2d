"""The reader on files as people save them: the clean result, or a message that names the cause."""

import gzip
import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reading_calls import join, only_pairs, read_gold, read_pairs

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.reading import stream_pairs
from strlib.reading.options import Options
from strlib.reading.table import Table

A, B, C, D = "The café is shut.", "It closed at noon.", "Rain is due today.", "Take a warm coat."
CLEAN = [["p1", A, B, 0.5], ["p2", C, D, 4.0]]
NUMBERED = [["1", A, B, 0.5], ["2", C, D, 4.0]]
HEADER = "PairID,Text1,Text2,Score\n"
BODY = f"p1,{A},{B},0.5\np2,{C},{D},4\n"
CSV = HEADER + BODY
TSV = CSV.replace(",", "\t")
FAR = "".join(f"n{n},Line {n} is here.,So is line {n}.,0.25\n" for n in range(6000))
RECORDS = [dict(zip(["id", "sentence1", "sentence2", "label"], row, strict=True)) for row in CLEAN]
FORMATS = Path(__file__).parents[3] / "shared" / "formats"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="pairs.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def rows(path, **options):
    frame = read_pairs(path, **options)
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def cases(names, **named):
    return pytest.mark.parametrize(names, named.values(), ids=named)


def test_columns_and_types(saved):
    frame = read_pairs(str(saved(CSV)))
    expected = {"pair_id": "str", "text1": "str", "text2": "str", "score": "float64"}
    assert list(frame.dtypes.astype(str).items()) == list(expected.items())
    assert frame.index.equals(pd.RangeIndex(2))


@cases(
    "content",
    tabs=TSV,
    pipes=CSV.replace(",", "|"),
    decimal_commas=CSV.replace(",", ";").replace("0.5", "0,5"),
    quoted_decimal_commas=CSV.replace("0.5", '"0,5"'),
    other_digits=CSV.replace("0.5", "０．５").replace(",4", ",٤"),
    excel_separator_line="sep=~\n" + CSV.replace(",", "~"),
    byte_order_mark="\ufeff" + CSV,
    windows_lines=CSV.replace("\n", "\r\n"),
    doubled_returns=CSV.replace("\n", "\r\r\n"),
    old_mac_lines=CSV.replace("\n", "\r"),
    no_last_line_end=CSV.rstrip(),
    blank_rows="\n" + CSV.replace("\n", "\n,,,\n  \n"),
    title="Text\nPairs, second batch,,\n\n" + CSV,
    title_with_commas="Rated, at last\nAgain, twice\n" + CSV.replace(",", ";"),
    group_names="Item,Input,Input,Result\n" + CSV,
    repeated_header=CSV.replace("p2", HEADER + "p2"),
    spaces=CSV.replace(",", " , "),
    spaces_around_quotes=CSV.replace(A, f' "{A}" ').replace(",4", ', "4" '),
    decomposed_accents=unicodedata.normalize("NFD", CSV),
    trailing_separators=HEADER + BODY.replace("\n", ",\n"),
    other_names="Pair ID,SENTENCE_A,SENTENCE_B,relatedness_score\n" + BODY,
    premises="sentence_pair_id,premise,hypothesis,similarity\n" + BODY,
    second_numbered="id,text,text2,target\n" + BODY,
    questions="id,question1,question2,is_duplicate\n" + BODY,
    unknown_names="Nummer,Vorlage,Antwort,Wert\n" + BODY,
    numbered_names="0,1,2,3\n" + BODY,
    no_header=BODY,
    no_header_title="My pairs\n\n" + BODY,
    reordered=f"score,label,text2,id,text1\n.5,yes,{B},p1,{A}\n4e0,no,{D},p2,{C}\n",
    pandas_index=f",{HEADER}0,p1,{A},{B},0.5\n1,p2,{C},{D},4\n",
    one_cell=f'PairID,Text,Score\np1,"{A}\n{B}",0.5\np2,{C}\t{D},4\n',
    one_cell_windows=f'Text,Score,PairID\r\n"{A}\r\n{B}\r\n",0.5,p1\r\n{C}\\n{D},4,p2\r\n',
    one_cell_tabs=f'PairID\tText\tScore\np1\t"{A}\n{B}"\t0.5\np2\t"{C}\n{D}"\t4\n',
    one_cell_no_header=f'p1\t"{A}\n{B}"\t0.5\np2\t"{C}\n{D}"\t4\n',
    one_cell_notes=f'Index,source,PairID,Text,Score\n0,x,p1,"{A}\n{B}",.5\n1,x,p2,"{C}\n{D}",4\n',
    tabs_all_quoted='"' + TSV.rstrip().replace("\t", '"\t"').replace("\n", '"\n"') + '"',
)
def test_same_result_as_a_clean_file(saved, content):
    assert rows(saved(content)) == CLEAN


@cases(
    "content",
    score_last=f"{A},{B},0.5\n{C},{D},4\n",
    score_first=f"0.5\t{A}\t{B}\n4\t{C}\t{D}\n",
    notes=f"news\t2015\t0007\t0.5\t{A}\t{B}\nnews\t2015\t0009\t4\t{C}\t{D}\tWho\tWhere\n",
    text_ids=f"Quality\t#1 ID\t#2 ID\t#1 String\t#2 String\n.5\t7\t8\t{A}\t{B}\n4\t7\t9\t{C}\t{D}",
    pandas_index=f",sentence1,sentence2,label\n0,{A},{B},0.5\n1,{C},{D},4\n",
    ids_by_origin=f"filename,id,score,sentence1,sentence2\nx,1,0.5,{A},{B}\ny,1,4,{C},{D}\n",
)
def test_pairs_without_ids_are_numbered(saved, content):
    assert rows(saved(content)) == NUMBERED


@pytest.mark.parametrize("first", ["a,b", "first sentence,second sentence", "NA,null", "Score,Id"])
def test_a_first_row_with_a_score_is_data(saved, first):
    assert rows(saved(f"{first},1\n{C},{D},4\n")) == [["1", *first.split(","), 1], NUMBERED[1]]


def test_semicolons_in_every_text_are_not_separators(saved):
    found = rows(saved(f"Stop; wait.,{B},0.5\nGo; run.,{D},4\n"))
    assert found == [["1", "Stop; wait.", B, 0.5], ["2", "Go; run.", D, 4]]


def test_missing_value_words_are_texts_and_ids_keep_their_zeros(saved):
    found = rows(saved(HEADER + "007,NA,null,\n7,None,,NA\n7.0,nan,x\n"))
    assert found == [
        ["007", "NA", "null", None],
        ["7", "None", "", None],
        ["7.0", "nan", "x", None],
    ]


@cases(
    "texts",
    never_closed=['"Come in', B, C, D],
    closed_early=['"Come in," she said.', B, C, D],
    merges_two_cells=['"Come in', 'and sit."', C, D],
    merges_two_rows=[A, '"Come in', C, 'and sit."'],
    right_count_wrong_cells=['"Come in', B, 'and sit."', D],
    makes_a_wider_row=[A, '"Come in', 'and sit."', D],
    whole_text=['"Come in."', B, C, D],
    whole_text_and_stray=['"Well, come in."', B, 'A 5" nail.', D],
)
@pytest.mark.parametrize("before", ["", FAR], ids=["early", "late"])
@pytest.mark.parametrize("gap", ["", "\n"], ids=["close", "apart"])
def test_literal_quotes_between_tabs(saved, texts, before, gap):
    body = "p1\t{}\t{}\t0.5\n{gap}p2\t{}\t{}\t4\n".format(*texts, gap=gap)
    found = rows(saved((HEADER + before).replace(",", "\t") + body))
    assert found[before.count("\n") :] == [["p1", *texts[:2], 0.5], ["p2", *texts[2:], 4]]


@pytest.mark.parametrize("text", ['Say "hi".', "One\ttwo.", "One\ntwo.", "One, two."])
def test_csv_quotes_between_tabs_far_into_the_file(saved, text):
    quoted = '"' + text.replace('"', '""') + '"'
    content = (HEADER + FAR).replace(",", "\t") + f"p1\t{quoted}\t{B}\t0.5\n"
    assert rows(saved(content))[-1] == ["p1", text, B, 0.5]


@cases(
    "fault, message",
    word=(f"x,{A},{B},high\n", "'high' is not a number"),
    infinity=(f"x,{A},{B},inf\n", "'inf' is not a number"),
    overflow=(f"x,{A},{B},1e999\n", "not a number"),
    underscore=(f"x,{A},{B},1_0\n", "not a number"),
    repeated_id=(f" p1 ,{A},{B},1\n", "'p1' is also on line 2"),
    blank_id=(f",{A},{B},1\n", "id is blank"),
    stray_separator=(f"x,Well, no.,{B},1\n", "expected 4 cells, found 5"),
    stray_separator_no_score=(f"x,Well, no.,{B},\n", "not a number"),
    bare_decimal_comma=(f"x,{A},{B},0,5\n", "expected 4 cells, found 5"),
    lost_text=(f"x,{A},1\n", "expected 4 cells, found 3"),
    broken_line=(f"x,The café\nis shut.,{B},1\n", "expected 4 cells, found 2"),
    open_quote=(f'x,"{A},{B},1\n', "--quotes literal"),
    text_after_quote=(f'x,"No" she said,{B},1\n', "--quotes literal"),
    swallowed_row=(f'x,"{A},{B},1\ny,{C}",{D},2\n', "--quotes literal"),
    totals=("Total,,,4.5\n", "summary"),
)
@pytest.mark.parametrize("before", ["", FAR], ids=["early", "late"])
def test_a_faulty_row_is_named_by_file_and_line(saved, fault, message, before):
    with pytest.raises(StrlibError, match=message) as caught:
        read_pairs(saved(CSV + before + fault + f"z,{C},{D},1\n"))
    line = 4 + before.count("\n")
    assert re.search(rf"pairs\.csv[,:] line {line}: ", str(caught.value))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("cell", [A, f"{A}\n", f"{A}\n{B}\n{C}", ""])
def test_a_shared_cell_must_hold_two_texts(saved, cell):
    with pytest.raises(StrlibError, match=r"line 4: .* not two texts"):
        read_pairs(saved(f'PairID,Text\np1,"{A}\n{B}"\np2,"{cell}"\n'))


@cases(
    "content, flag, options, expected",
    three_texts=(
        f"{A},Any words here.,{B},0.5\n{C},Some more words.,{D},4\n",
        "--text1",
        {"text1": 1, "text2": "3"},
        NUMBERED,
    ),
    half_named=("id,text1,notes,score\n" + BODY, "--text2", {"text2": "Notes"}, CLEAN),
    two_scores=(
        f"text1,text2,rating,score\n{A},{B},0.5,1\n{C},{D},4,2\n",
        "--score",
        {"score": "rating"},
        NUMBERED,
    ),
    two_numbers=(f"{A},{B},0.5,1.5\n{C},{D},4,2\n", "--score", {"score": "3"}, NUMBERED),
    id_or_score=(
        f"70,{A},{B}\n15,{C},{D}\n",
        "--id 1 or --score 1",
        {"id": "1"},
        [["70", A, B, None], ["15", C, D, None]],
    ),
    word_labels=(
        f"text1,text2,label\n{A},{B},neutral\n",
        "--score",
        {"score": "none"},
        [["1", A, B, None]],
    ),
    repeated_ids=(CSV.replace("p2", "p1"), "--id", {"id": "none"}, NUMBERED),
    names_or_data=(
        f"Vorlage,Antwort\n{A},{B}\n",
        "--header",
        {"header": "yes"},
        [["1", A, B, None]],
    ),
    data_or_names=(
        f"Yes,No\n{A},{B}\n",
        "--header",
        {"header": "no"},
        [["1", "Yes", "No", None], ["2", A, B, None]],
    ),
    long_names=(
        f"Which pair is this?,What came first?,What followed?,How close are they?\n{BODY}",
        "--header",
        {"text1": "What came first?", "text2": "3", "score": "How close are they?", "id": 1},
        CLEAN,
    ),
    data_above_names=(f"p0,{A},{B},1\n" + CSV, "--header", {"header": "yes"}, CLEAN),
    separator=(CSV.replace(",", "~"), "--separator", {"separator": "~"}, CLEAN),
    quotes=(HEADER + 'p1,"a,b,1\n', "--quotes", {"quotes": "literal"}, [["p1", '"a', "b", 1]]),
    stray_tab=(
        f"0.5\t{A}\t{B}\n4\t{C}\t{D}\tNote\n",
        "--text2",
        {"text1": "2", "text2": "3"},
        NUMBERED,
    ),
    cp1252=(CSV.encode("cp1252"), "--encoding", {"encoding": "cp1252"}, CLEAN),
    utf16=(CSV.encode("utf-16"), "--encoding", {"encoding": "utf-16"}, CLEAN),
    utf16_unmarked=(
        (HEADER + "p1,a,b,1").encode("utf-16-le"),
        "--encoding",
        {"encoding": "utf-16-le"},
        [["p1", "a", "b", 1]],
    ),
)
def test_a_doubt_names_the_option_that_settles_it(saved, content, flag, options, expected):
    with pytest.raises(StrlibError, match=flag):
        read_pairs(saved(content))
    assert rows(saved(content), **options) == expected


@cases(
    "options, message",
    no_column=({"score": "mark"}, "'mark' must be .* one of 'PairID'"),
    out_of_range=({"text1": 9}, "'9' must be the name or the number"),
    same_column=({"text1": "2", "text2": "Text1"}, "one of 'PairID', 'Text2', 'Score'"),
    both_layouts=({"text": "2", "text1": "3"}, "either --text"),
    encoding=({"encoding": "klingon"}, "not klingon text"),
    separator=({"separator": "::"}, "one character"),
    header=({"header": "maybe"}, "yes, no"),
)
def test_bad_options(saved, options, message):
    with pytest.raises(StrlibError, match=message):
        read_pairs(saved(CSV), **options)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.parquet", "a.xlsx", "a.xls"])
@pytest.mark.parametrize(
    "content", [b"", b"\n\n", b"[]", b"{", b"\x89\xff\x00", HEADER.encode() * 2]
)
def test_a_file_without_pairs_is_named(saved, name, content):
    with pytest.raises(StrlibError, match=name):
        read_pairs(saved(content, name))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(StrlibError, match="does not exist"):
        read_pairs(tmp_path / "none.csv")
    with pytest.raises(StrlibError, match="not a file"):
        read_pairs(tmp_path)


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "values"])
def test_every_json_that_pandas_writes(saved, orient):
    assert rows(saved(pd.DataFrame(RECORDS).to_json(orient=orient), "a.json")) == CLEAN


@cases(
    "content",
    indented=json.dumps(RECORDS, indent=2),
    lines="\n\n".join(map(json.dumps, RECORDS)),
    wrapped=json.dumps({"version": 2, "tags": ["a"], "pairs": RECORDS}),
    lists=json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    keyed=json.dumps({i: {"text1": a, "text2": b, "score": s} for i, a, b, s in CLEAN}),
    nested=json.dumps(
        [{"guid": i, "texts": [a, b], "labels": {"label": s, "binary": 1}} for i, a, b, s in CLEAN]
    ),
)
def test_other_json(saved, content):
    assert rows(saved(content, "a.json")) == CLEAN


@cases(
    "content, message",
    broken=(json.dumps(RECORDS[0]) + '\n\n{"id": }\n', "line 3: not valid JSON"),
    lost_key=(json.dumps([RECORDS[0], {"id": "x", "sentence1": A}]), "record 2: .* lacks"),
    half_character=(json.dumps([{"text1": "\ud83d", "text2": B}]), "not valid UTF-8"),
    deep_line=('{"a":' * 5000 + "1" + "}" * 5000 + "\n{}\n", "nested too deeply"),
    bottomless=("[" * 100_000, "nested too deeply"),
    lost_value=(json.dumps([*CLEAN, ["x", A, 1]]), "record 3: expected 4 cells"),
    uneven=(json.dumps({"text1": [A, C], "text2": [B]}), "differ in length"),
    splits=(json.dumps({"train": RECORDS, "test": RECORDS}), "several tables"),
    repeated_key=('{"p": {"text1": "a"}, "p": {"text1": "b"}}', "'p' is repeated"),
)
def test_faulty_json(saved, content, message):
    with pytest.raises(StrlibError, match=message):
        read_pairs(saved(content, "a.json"))


@cases(
    "content",
    json_lines=f'{{"s1": "{A}", "s2": "{B}"}}\n' * 3000 + '{"s1": "c", "s2": "d", "score": 2}',
    no_header=f"\t{A}\t{B}\n" * 3000 + "2\tc\td\n",
)
def test_scores_that_start_far_into_the_file(saved, content):
    assert rows(saved(content, "a.txt"))[-2:] == [["3000", A, B, None], ["3001", "c", "d", 2]]


def test_parquet_types(tmp_path):
    columns = {"id": [7, 8], "s1": pd.Categorical([A, C]), "s2": [B, None], "tags": [[1], []]}
    frame = pd.DataFrame(columns | {"labels": [{"label": 0.1}, {"label": None}]}, index=[4, 2])
    frame.to_parquet(tmp_path / "a.parquet")
    assert rows(tmp_path / "a.parquet") == [["7", A, B, 0.1], ["8", C, "", None]]


def test_workbook_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.XLSX"
    book.active.append(["Notes", "Rated in spring"])
    sheet = book.create_sheet("Dev")
    for row in [["Pairs"], [], [None, "ID", "Text 1", "Text 2", "Score"], [None, 7, "=A", 12, 1]]:
        sheet.append(row)
    book.save(path)
    assert rows(path) == [["7", "=A", "12", 1]]

    book.copy_worksheet(sheet)["E4"] = "=1+1"  # Never calculated, so it has no saved result.
    book.save(path)
    with pytest.raises(StrlibError, match="--sheet NAME with one of 'Dev', 'Dev Copy'"):
        read_pairs(path)
    assert rows(path, sheet="dev") == rows(path, sheet=2) == [["7", "=A", "12", 1]]
    with pytest.raises(StrlibError, match=r"row 4: '=1\+1' is not a number"):
        read_pairs(path, sheet="Dev Copy")


def test_a_formula_gives_its_saved_result(tmp_path):
    frame = pd.DataFrame({"text1": [A, C], "text2": [B, D], "score": [0.5, "=2+2"]})
    frame.to_excel(tmp_path / "bare.xlsx", index=False)
    with ZipFile(tmp_path / "bare.xlsx") as bare, ZipFile(tmp_path / "a.xlsx", "w") as calculated:
        for name in bare.namelist():
            calculated.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>4</v>", bare.read(name)))
    assert rows(tmp_path / "a.xlsx") == NUMBERED


@pytest.mark.parametrize("separator", [",", "\t"])
def test_the_limit_on_a_text(saved, separator):
    def file(length):
        return saved(f"text1,text2\na,b\n{'é' * length},{'x' * length}\n".replace(",", separator))

    assert len(read_pairs(file(MAX_TEXT_LENGTH)).text2[1]) == MAX_TEXT_LENGTH
    for length in (MAX_TEXT_LENGTH + 1, 4 * MAX_TEXT_LENGTH, 9 * MAX_TEXT_LENGTH):
        with pytest.raises(StrlibError, match=r"line 3: .* limit of 1,000,000"):
            read_pairs(file(length))


def test_an_open_quote_stops_before_the_end_of_a_large_file(saved):
    # Reading as far as the last byte would give the message about encodings instead.
    path = saved((HEADER + 'p1,"' + BODY * 100_000).encode() + b"\xff")
    with pytest.raises(StrlibError, match=r"line 2: .* --quotes literal"):
        read_pairs(path)


def test_streaming_hands_over_early_rows_before_it_reads_late_ones(saved):
    content = "text1,text2\n" + f"{A * 50},{B * 50}\n" * 7000
    batches = list(stream_pairs(saved(content)))
    assert len(batches) > 1
    pd.testing.assert_frame_equal(pd.concat(batches), read_pairs(saved(content)))
    assert batches[-1].pair_id.iloc[-1] == "7000"
    stream = stream_pairs(saved(content + "broken\n"))
    assert len(next(stream)) == len(batches[0])
    with pytest.raises(StrlibError, match="line 7002"):
        list(stream)


def test_a_csv_in_ascii_imports_nothing_heavier_than_pandas(saved):
    script = "import sys, strlib; strlib.read_pairs(sys.argv[1]); print(*sys.modules)"
    path = saved(CSV.replace("é", "e"))
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert not {"openpyxl", "pyarrow.parquet", "numba", "scipy", "sklearn"} & set(loaded)


@cases(
    "content",
    clean="PairID,Pred_Score\n007,0.5\n8,-4\n",
    reordered="pred_score;pairid\r\n0,5;007\r\n−4;8\r\n",
    pandas_index=",PairID,Pred_Score\n0,007,0.5\n1,8,-4\n",
    unnamed_ids=",Pred_Score\n007,0.5\n8,-4\n",
    beside_gold="PairID,Text,Score,Pred_Score\n007,x,1,0.5\n8,y,1,-4\n",
    other_names="item,cosine\n007,0.5\n8,-4\n",
    unknown_names="Nummer,Wert\n007,0.5\n8,-4\n",
    no_header="007\t0.5\n8\t-4\n",
    spaces="007   0.5\n8 -4\n",
    json_lines='{"id": "007", "prediction": 0.5}\n{"id": 8, "prediction": -4}',
    mapping='{"007": 0.5, "8": -4}',
)
def test_predictions(saved, content):
    found, _ = join(saved(content), read_gold(saved("id,score\n8,7\n007,6\n", "gold.csv")))
    assert found.tolist() == [-4, 0.5]
    assert found.dtype == np.float64


@pytest.mark.parametrize("row", ["b,", "b", "b,nan", "b,inf", "b,high", "a,1", ",1", "Total,1"])
def test_faulty_predictions(saved, row):
    gold = read_gold(saved("id,score\na,7\nb,6\n", "gold.csv"))
    with pytest.raises(StrlibError, match=r"pairs\.csv[,:] line 3: "):
        join(saved(f"PairID,Pred_Score\na,0.5\n{row}\n"), gold)


def test_a_plain_table(saved):
    content = "Leaderboard\n\n Team ;Language;SPEARMAN\nNA;eng;0,81\n;;\nb; amh;\nc;hau;n.s.\n"
    table = Table(saved(content), Options({"header": "yes"}), "").as_strings()
    assert table.to_dict("list") == {
        "team": ["NA", "b", "c"],
        "language": ["eng", "amh", "hau"],
        "spearman": ["0,81", "", "n.s."],
    }
    assert table.index.tolist() == [4, 6, 7]


def columns(header, *cells):
    """Six pairs, with these further columns after their texts."""
    texts = [[f"{A} {n} times.", f"{B} {n} ways."] for n in range(6)]
    body = [[*pair, *map(str, more)] for pair, *more in zip(texts, *cells, strict=True)]
    return "\n".join(filter(None, [header, *map(",".join, body)]))


GOLD, MODEL = [0.5, 4, 2.5, 1, 3, 0], [0.11, 0.72, 0.93, 0.24, 0.55, 0.06]
RATING, YEAR, NONE = [1, 4, 4, 2, 5, 1], [1999, 2004, 1999, 2011, 2004, 2020], [np.nan] * 6


@cases(
    "content, scores",
    spread=(columns("s1,s2,rating_sd,average", MODEL, GOLD), GOLD),
    model=(columns("s1,s2,cosine_similarity,human", MODEL, GOLD), GOLD),
    raters=(columns("s1,s2,rater1,rater2,mean", RATING, RATING, GOLD), GOLD),
    classes=(columns("s1,s2,label,relatedness_score", RATING, GOLD), GOLD),
    word_column=(columns("s1,s2,scores,mean", ["[1 2]"] * 6, GOLD), GOLD),
    beside_a_length=(columns("Titel,Inhalt,length,Wert", RATING, GOLD), GOLD),
    whole_ratings=(columns("Titel,Inhalt,Wert", RATING), RATING),
    whole_beside_year=(columns("s1,s2,label,year", RATING, YEAR), RATING),
    only_a_model=(columns("s1,s2,bleu_score", MODEL), NONE),
    only_years=(columns("Titel,Inhalt,Jahr", YEAR), NONE),
    only_row_numbers=(columns("", range(41, 47)), NONE),
    only_a_length=(columns("Titel,Inhalt,n_words", RATING), NONE),
)
def test_gold_is_taken_where_nothing_else_could_be_meant(saved, content, scores):
    np.testing.assert_array_equal(read_pairs(saved(content)).score, scores)


@cases(
    "content",
    label=columns("s1,s2,sim,label", MODEL, GOLD),
    mean=columns("s1,s2,similarity,annotator_mean", MODEL, GOLD),
    one_rater=columns("s1,s2,rater1_score,overall", RATING, GOLD),
    unknown_names=columns("Titel,Inhalt,Note,Wert", RATING, GOLD),
)
def test_a_rival_for_the_gold_is_a_question(saved, content):
    with pytest.raises(StrlibError, match=r"the score could be in .*: pass --score"):
        read_pairs(saved(content))
    assert read_pairs(saved(content), score=4).score.tolist() == GOLD


def test_codes_are_not_taken_for_the_texts(saved):
    path = saved(columns("french,german,source,target", ["fr"] * 6, ["deu_Latn"] * 6))
    assert read_pairs(path).text1[0].startswith(A)
    path = saved(columns("french,german,q1,q2", ["17"] * 6, ["18"] * 6))
    with pytest.raises(StrlibError, match="'french', 'german': pass --text1 COLUMN --text2"):
        read_pairs(path)
    assert read_pairs(path, text1="french", text2="german").text1[0].startswith(A)


@cases(
    "content, advice, options, count",
    stray_quotes=(
        f's1,s2\n"{A},{B}\n{C},{D}\nA nail of 2",{B}\n',
        "--quotes literal",
        {"quotes": "literal"},
        3,
    ),
    stray_into_notes=(
        f's1,s2,note\n{A},"{B},x\n{C},{D},2"\n',
        "--quotes literal",
        {"quotes": "literal"},
        2,
    ),
    long_names=(
        "No.,What did the pupil write?,What does the key say?\n" + f"a1,{A},{B}\na2,{C},{D}\n",
        "--header",
        {"header": "yes"},
        2,
    ),
    decimal_commas=(
        f"s1,s2,score,remark\n{A},{B},0,125\n{C},{D},3,75\n",
        "--score score",
        {"score": 3},
        2,
    ),
)
def test_rows_that_may_be_merged_added_or_cut(saved, content, advice, options, count):
    with pytest.raises(StrlibError, match=advice):
        read_pairs(saved(content))
    assert len(read_pairs(saved(content), **options)) == count


def test_a_quoted_text_with_lines_and_commas_is_not_doubted(saved):
    assert rows(saved(f's1,s2\n"Dear Jo, hello\nand goodbye",{B}\n'))[0][1].endswith("goodbye")


@pytest.mark.parametrize("options", [{}, {"text1": 1, "text2": 2, "header": "yes"}])
def test_word_pairs_between_spaces_or_under_names_with_spaces(saved, options):
    expected = [["1", "oak", "elm", 7.5], ["2", "oak", "tin", 0.5]]
    assert rows(saved("word1 word2 sim\noak\telm\t7.5\noak\ttin\t0.5\n"), **options) == expected
    assert rows(saved("word1  word2 sim\noak    elm   7.5\n oak tin 0.5\n"), **options) == expected


def test_ids_under_any_name_are_kept_if_they_are_unique(saved):
    assert rows(saved("example" + CSV.removeprefix("PairID"))) == CLEAN
    assert rows(saved(CSV.removeprefix("PairID"))) == CLEAN
    repeated_late = "example" + CSV.removeprefix("PairID") + FAR + BODY
    assert rows(saved(repeated_late))[:2] == NUMBERED


def test_the_account_says_what_was_taken(saved):
    path = saved("Rated\n\n" + columns("s1,s2,score,year", GOLD, YEAR))
    assert read_pairs(path).attrs["read"] == (
        f"{path}: 6 rows; header on line 3; texts in 's1' and 's2'; score in 'score'; no id; "
        "numeric columns passed over: 'year'"
    )
    assert "first pair" not in read_pairs(saved(BODY)).attrs["read"]
    assert read_pairs(saved(f"{A},{B}\n{C},{D}\n")).attrs["read"] == (
        f"{path}: 2 rows; no header found; texts in column 1 and column 2; no score; no id; "
        f"the first pair is {A!r} and {B!r}"
    )


@cases(
    "content, names",
    with_texts=(columns("", GOLD), ["pair_id", "text1", "text2", "score"]),
    bare=("\n".join(map(str, GOLD)), ["pair_id", "score"]),
    notes=("".join(f"en-de\tnews\t{score}\n" for score in GOLD), ["pair_id", "score"]),
)
def test_gold_needs_no_texts(saved, content, names):
    gold = only_pairs(read_gold(saved(content)))
    assert (list(gold), gold.score.tolist()) == (names, GOLD)


def test_a_table_in_memory_is_read_as_its_file_is(tmp_path):
    table = pd.DataFrame({"text1": [" a", "b"], "text2": ["c", None], "score": [0.1 + 0.2, None]})
    table = table.assign(pair_id="1", Language=["kin", "amh"], year=[1999, 2000])
    table.to_csv(tmp_path / "a.csv", index=False)
    expected = [["1", "a", "c", 0.1 + 0.2, "kin"], ["1", "b", "", None, "amh"]]
    assert rows(table) == rows(tmp_path / "a.csv") == expected
    assert read_pairs(table).attrs["read"].endswith("'year'; empty texts: 1")
    with pytest.raises(StrlibError, match="row 2: the id '1' is also on row 1"):
        read_pairs(table, language_column="none")


@pytest.mark.parametrize("name, content", [("a.tsv", TSV), ("a.json", json.dumps(RECORDS))])
def test_packed_files(saved, tmp_path, name, content):
    packed = gzip.compress(content.encode())
    assert rows(saved(packed, f"{name}.gz")) == CLEAN
    with pytest.raises(StrlibError, match=f"{name}.gz: cannot read it"):
        read_pairs(saved(packed[:-9], f"{name}.gz"))
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"data/{name}", content)
        archive.writestr("data/README.txt", "Notes")
    assert rows(tmp_path / "a.zip") == CLEAN
    with ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", CSV)
    with pytest.raises(StrlibError, match=r"'b\.csv'; unpack it"):
        read_pairs(tmp_path / "a.zip")


def test_a_packed_file_may_not_expand_without_bound(saved):
    with pytest.raises(StrlibError, match="expands over 200 times"):
        read_pairs(saved(gzip.compress(b" " * 10**6) * 100, "a.json.gz"))


@pytest.mark.skipif(not FORMATS.is_dir(), reason="the corpora are not beside the repository")
class TestRealCorpora:
    @pytest.mark.parametrize(
        "name, pairs, scored, total",
        [
            ("stsbenchmark/sts-test.csv", 1379, 1379, 3596.317),
            ("stsb-multi-mt/stsb-en-test.csv", 1379, 1379, 3596.317),
            ("stsb-multi-mt/stsb-de-test.csv", 1379, 1379, 3596.317),
            ("glue-stsb/dev.tsv", 1500, 1500, 3545.861),
            ("glue-stsb/test.tsv", 1379, 0, 0),
            ("sick/SICK_trial.txt", 500, 500, 1797.195),
            ("semeval2016-sts/headlines.test.tsv", 1498, 249, 615),
            ("jsts/valid-v1.3.json", 1457, 1457, 3310.2),
        ],
    )
    def test_counts_and_sums(self, name, pairs, scored, total):
        score = read_pairs(FORMATS / name).score
        assert (len(score), score.count(), round(score.sum(), 3)) == (pairs, scored, total)

    def test_literal_and_quoted_copies_agree(self):
        literal = read_pairs(FORMATS / "stsbenchmark/sts-test.csv")
        assert literal.equals(read_pairs(FORMATS / "stsb-multi-mt/stsb-en-test.csv"))
