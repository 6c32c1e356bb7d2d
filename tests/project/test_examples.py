"""Every example in the README and the manual runs, on small stand-ins for the files it names."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import strlib
from strlib.cli import main
from strlib.corpora import semrel
from strlib.files import DATA, NOTEBOOKS, write_text

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = {
    r"make (run|test)$": "`.ci/run` begins with these",
    r"jupyter lab ": "it serves until it is stopped",
    r"pip install ": "it needs the network",
    r"strlib run .*--neural": "it downloads LaBSE",
    r"strlib (evaluate|fit) .*finetuned": "it trains for an hour",
    r"python benchmarks/speed\.py": "it needs SemRel, the rivals and an idle machine",
}
NEEDS_TORCH = "--system siamese"
NOT_OURS = {"exit", "globals", "help"}  # Calls that the manual mentions.
MINE = """
def my_measure(texts1, texts2):
    return [len(set(a.split()) & set(b.split())) for a, b in zip(texts1, texts2)]

class MySystem:
    predict = staticmethod(my_measure)
"""


def examples(page):
    """Each block of Python, and each line of a block of commands."""
    for kind, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        assert kind in ("python", "sh", "csv", "text"), f"a block of {page.name} has no language"
        if kind == "python":
            yield kind, block
        elif kind == "sh":
            lines = block.replace("\\\n", " ").splitlines()
            yield from ((kind, shlex.join(shlex.split(line, comments=True))) for line in lines)


@pytest.fixture
def stand_ins(tmp_path, monkeypatch, toy_encoder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    monkeypatch.setenv("STRLIB_SEMREL", str(tmp_path / "organisers"))

    def copy(split, *names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(DATA / f"sample/eng/eng_{split}.csv", name)

    def predict(gold, system, *names):
        for name in names:
            assert main(["score", str(gold), "--system", system, "-o", name]) == 0

    for (_, split), entry in semrel.catalogue().items():
        copy(split, f"organisers/{entry['path']}")
    copy("train", "train.csv", "kin_train.csv", "hau_train.csv", "corpus/kin_train.csv")
    copy("test", "pairs.csv", "test.csv", "gold.csv", "new_pairs.csv")
    copy("test", "corpus/amh_test.csv", "corpus/kin_test.csv")
    predict("gold.csv", "satlab", "pred.csv", "first.csv")
    predict(
        "gold.csv", "overlap", "second.csv", *(f"predictions/pred_{x}.csv" for x in ("amh", "kin"))
    )
    for language in ("arb", "eng", "hin"):
        gold = DATA / f"sample/{language}/{language}_test.csv"
        predict(gold, "satlab", f"owls/pred_{language}.csv")
        predict(gold, "overlap", f"foxes/pred_{language}.csv")
        pairs = strlib.read_pairs(gold)
        write_text(Path(f"gold/{language}.csv"), pairs[["pair_id", "score"]].to_csv(index=False))
        lines = pairs.text1 + "\t" + pairs.text2 + "\n"
        write_text(Path(f"sts/STS.input.{language}.txt"), "".join(lines))
        write_text(Path(f"sts/STS.gs.{language}.txt"), "".join(map("\n{}".format, pairs.score[1:])))
    strlib.fit("lexical", "train.csv").save("kin.model")
    Path("mine.py").write_text(MINE)
    shutil.copytree(NOTEBOOKS, "notebooks")
    yield
    plt.close("all")


def run_command(program, *words):
    if program != "strlib":
        return subprocess.run([Path(sys.executable).with_name(program), *words]).returncode
    if words[0] == "run" and "--notebooks" not in words:  # test_notebooks.py runs the others.
        words += ("--notebooks", "02")
    if words[:2] == ("run", "semrel") and "--languages" not in words:
        words += ("--languages", "amh")
    try:
        return main(list(words))
    except SystemExit as end:  # After --help.
        return end.code


def needs_torch(page):
    return NEEDS_TORCH in page.read_text("utf-8")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.neural] * with_torch)
        for page in PAGES
        for with_torch in {False, needs_torch(page)}  # Once more when the extra is installed.
        if list(examples(page))
    ],
)
def test_the_examples_of_a_page_run_in_order(page, stand_ins):
    variables = {}
    for kind, example in examples(page):
        if kind == "python":
            exec(example, variables)
        elif NEEDS_TORCH in example and not find_spec("torch"):
            continue
        elif not any(re.match(pattern, example) for pattern in NOT_RUN):
            assert run_command(*shlex.split(example)) == 0, example


def test_each_excuse_is_for_an_example():
    commands = [example for page in PAGES for kind, example in examples(page) if kind == "sh"]
    assert not [each for each in NOT_RUN if not any(re.match(each, line) for line in commands)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_call_in_a_table_or_a_sentence_has_an_example(page):
    shown = "\n".join(example for each in PAGES for _, example in examples(each))
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    called = set(re.findall(r"`(?:[\w:]+(?:\(\))?\.)*(\w+)\([^`]*`", prose))
    assert {name for name in called - NOT_OURS if not re.search(rf"\b{name}\(", shown)} == set()


def test_the_readmes_example_goes_from_a_function_to_latex(capsys):
    exec(next(example for _, example in examples(PAGES[0]) if "to_latex" in example), {})
    assert re.search(
        r"System & arb & eng & hin & mean of 3.*\\bottomrule", capsys.readouterr().out, re.S
    )
