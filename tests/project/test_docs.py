"""The figures in the README and the manual are those of `data/results`, and their links work."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/**/README.md")]
TRACK_A = "amh arq ary eng hau kin mar tel"
TRACK_B = "afr amh arb arq ary eng hau hin ind kin pan"
YSP = "amh arq eng hau kin mar tel"
MEANS = list(pd.read_csv(ROOT / "data/results/track_means.csv").itertuples())


def results(name):
    return pd.read_csv(ROOT / "data" / "results" / f"{name}.csv")


def page(name):
    return " ".join((ROOT / name).read_text("utf-8").replace("**", "").split())


def short(value, digits=3):
    """A correlation as the docs print it."""
    return f"{value:z.{digits}f}".replace("0.", ".").replace("-", "−")


def row(label, values, digits=3):
    return " | ".join([label, *(short(value, digits) for value in values), ""]).strip()


def scores(system, languages, split="test"):
    table = results("scores").set_index(["system", "split", "language"]).spearman
    return table.sort_index()[system, split][languages.split()]


@pytest.mark.parametrize("means", MEANS, ids=lambda means: means.system)
def test_each_stronger_system_has_its_published_means(means):
    dev, test = (short(scores(means.system, means.languages, s).mean()) for s in ("dev", "test"))
    assert test == short(means.spearman)
    theirs = short(means.best if means.system == "finetuned" else means.published)
    in_readme = rf"\| `{means.system}` \| [^|]+ \| \{test} \| [^|]+ \{theirs} \|"
    assert re.search(in_readme, page("README.md"))
    in_manual = rf"`{means.system}`[^|]* \| [^|]+ \| [^|]+ \| \{dev} \| \{test} \|"
    assert re.search(in_manual, page("docs/systems.md"))


def test_the_tables_of_the_two_papers_systems():
    said = page("docs/results.md")
    for system in ("overlap", "satlab", "satlab-tfidf"):
        assert row(f"`{system}`", scores(system, TRACK_B)) in said
        assert row(f"`{system}`", scores(system, "amh arq eng hau hin pan")) in page("README.md")
    labels = {"cosine": ": frozen LaBSE", "ysp": ", with LaBSE", "siamese": ""}
    for system, label in labels.items():
        own = scores(system, YSP)
        assert row(f"`{system}`{label}", [*own, own.mean()]) in said
    gain = f"from {short(scores('ysp', YSP).mean())} to {short(scores('siamese', YSP).mean())}"
    assert gain in said
    assert gain in page("README.md")


def test_the_parts_of_finetuned():
    parts = results("finetuned_parts").set_index(["split", "system", "language"]).spearman
    labels = {"supervised": "`supervised`", "network": "the network alone", "blend": "`finetuned`"}
    for split in ("dev", "test"):
        for part, label in labels.items():
            own = parts.sort_index()[split, part][TRACK_A.split()]
            assert row(f"{split.title()}: {label}", [*own, own.mean()]) in page("docs/finetuned.md")


def test_the_counts_of_numbers_that_hold():
    counts = results("replication").groupby("paper").verdict.value_counts()
    satlab, ysp = counts["SATLab"], counts["YSP"]
    assert f"{satlab['holds']} of the {satlab.sum()} numbers" in page("README.md")
    assert f"Table 1 | {satlab['holds']} | {satlab['differs']}," in page("docs/results.md")
    assert f"1 and 2 | {ysp['holds']} | {ysp['differs']}:" in page("docs/results.md")


def test_the_audit_of_one_sentence():
    audit, said = results("one_sentence").set_index("language"), page("docs/results.md")
    labels = {"spearman": "sentence", "unseen": "seen", "lexical_held_constant": "constant"}
    for column, label in labels.items():
        assert row(label, audit[column][["ary", "tel", "pan", "kin", "eng", "afr"]], 2) in said
    assert f"in {audit.flagged.sum()} of the {len(audit)} languages" in said
    ary, pan = (short(audit.spearman[language], 2) for language in ("ary", "pan"))
    assert f"{ary} in Moroccan Arabic and {pan} in Punjabi" in page("README.md")


def test_the_places_among_embedding_models():
    places, said = results("mteb_places").set_index("system"), page("docs/results.md")
    assert f"behind only {places.ahead['lexical']} of the 191" in page("README.md")
    for system in ("lexical", "unsupervised"):
        place = (
            rf"`{system}` \({short(places.spearman[system])}\) (is )?behind {places.ahead[system]}"
        )
        assert re.search(place + r"\b", said)
    for _, *figures in results("mteb_summary").head(2).itertuples(index=False):
        assert "{} [{}, {}]".format(*(short(each, 2) for each in figures)) in said


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(path):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
    ):
        linked = path.parent / (target or path.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
