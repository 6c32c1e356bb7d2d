"""Other people's figures, from `data/published`."""

import pandas as pd

from strlib.files import DATA

# The published row that each of our replications is measured against.
COUNTERPARTS = {"overlap": "lexical overlap", "satlab": "SATLab", "ysp": "YSP"}


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "published" / f"{name}.csv")


def ceilings() -> pd.DataFrame:
    """The highest correlation that each SemRel language's noisy labels allow.

    The published figure compares two halves of the judgements. Spearman and Brown's formula gives
    the reliability of the whole, and the ceiling is its square root.
    """
    table = read("reliability").rename(columns={"split_half_reliability": "reliability"})
    whole = 2 * table["reliability"] / (1 + table["reliability"])
    return table[["language", "reliability"]].assign(ceiling=whole**0.5)


def satlab_table(language: str) -> dict[str, float]:
    """A column of SATLab's Table 1, by row name. Empty where the paper has none."""
    table = read("satlab_table1")
    return table[table["language"] == language].set_index("row")["published"].to_dict()


def counterparts(language: str) -> dict[str, float]:
    """The published test score of each system that we replicate."""
    table = read("scores")
    teams = table[table["language"] == language].groupby("team")["spearman"].first()
    found = {system: teams[team] for system, team in COUNTERPARTS.items() if team in teams}
    best = satlab_table(language).get("Best")
    return found if best is None else found | {"satlab-tfidf": best}


def embedding_models() -> pd.DataFrame:
    """MTEB's scores, with a row for each model, from the best down."""
    models = read("mteb_semrel24sts").set_index("model").drop(columns="source")
    return models.loc[models.mean(axis=1).sort_values(ascending=False).index]
