"""A profile is one system's test scores across languages. Do profiles rise and fall together?"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from strlib import systems
from strlib.analyses import published
from strlib.corpora import LANGUAGE_NAMES
from strlib.corpora.predictions import Predictions
from strlib.errors import StrlibError
from strlib.evaluation import Experiment, Results, evaluate_on
from strlib.evaluation.comparison import MEAN
from strlib.reading.cells import numbers, strings
from strlib.reading.options import Options
from strlib.reading.table import Table
from strlib.stats.profiles import correlations

TRACKS = {"A": "supervised", "B": "unsupervised", "C": "cross-lingual"}
OWN_TASK = "task"  # In place of a track.
COLUMNS = ["track", "team", "kind", "language", "spearman"]
OURS = "ours"  # The kind of a score that was computed here, not published.
# The best submission in each language is no team, and MTEB's models entered no track.
NOT_TEAMS = ["envelope", "embedding-model"]


def leaderboard(path: Path | None = None) -> pd.DataFrame:
    """Published scores: the bundled ones, or a user's table with a row or a column per language."""
    table = published.read("scores") if path is None else _read_leaderboard(path)
    return table.loc[~table["kind"].isin(NOT_TEAMS), COLUMNS]


def _read_leaderboard(path: Path) -> pd.DataFrame:
    file = Table(path, Options({"header": "yes"}), "")
    table = file.as_strings().rename(
        columns={"system": "team", "score": "spearman", "lang": "language"}
    )
    codes = {name.lower(): code for code, name in LANGUAGE_NAMES.items()} | {"spa": "esp"}
    others = table.columns.str.fullmatch("team|track|kind|spearman|rank|mean|avg|average|overall")
    if "language" not in table and (languages := table.columns[~others]).size:
        table = table.melt(
            table.columns.difference(languages),
            languages,
            "language",
            "spearman",
            ignore_index=False,
        )
    if absent := [name for name in ("team", "language", "spearman") if name not in table]:
        raise StrlibError(
            f"{path} needs the columns team, language and spearman; it has no {absent[0]}"
        )
    table = table.assign(track=table.get("track", "B"), kind=table.get("kind", "team"))
    with file.naming_faults(table.index):
        scores = pd.Series(numbers(strings(table["spearman"].replace(["-", "–"], ""))), table.index)
    table, scores = table[scores.notna().to_numpy()], scores.dropna()
    checked = table.assign(
        track=table["track"].str.upper().str.removeprefix("TRACK "),
        kind=table["kind"].str.lower(),
        language=table["language"].str.lower().replace(codes),
        team=table["team"].groupby(table["team"].str.casefold().to_numpy()).transform("first"),
        spearman=scores,
    )
    for problem, wrong in {
        "names no team": checked["team"] == "",
        "names no language": checked["language"] == "",
        "is not a correlation between -1 and 1": ~checked["spearman"].between(-1, 1),
        "is not in track A, B or C": ~checked["track"].isin(list(TRACKS))
        & ~checked["kind"].isin(NOT_TEAMS),
        "is there twice": checked.duplicated(["track", "team", "language"]),
    }.items():
        if wrong.any():
            row = table.loc[wrong.to_numpy(), ["team", "language", "spearman"]].iloc[0]
            raise StrlibError(f"{path}, {file.source.unit} {row.name}: {row.tolist()} {problem}")
    return checked


def our_scores(
    experiments: list[Experiment], named: dict[str, Any], earlier: pd.DataFrame
) -> pd.DataFrame:
    """SemRel test scores: those that `earlier` has from this run, then `named` computed now.

    Any other system comes from `data/results`, whole: one profile never mixes the two origins.
    """
    earlier = earlier.reindex(
        columns=["system", "language", "split", "n", "spearman", "low", "high", "origin"]
    )
    earlier = earlier[(earlier["split"] == "test") & earlier["spearman"].notna()]
    tables = [earlier[earlier["origin"] == "this run"]]
    for experiment in filter(lambda experiment: experiment.is_official, experiments):
        done = set(tables[0].loc[tables[0]["language"] == experiment.language, "system"])
        wanted = {name: system for name, system in named.items() if name not in done}
        tables.append(evaluate_on([experiment], wanted, None).table.assign(origin="this run"))
    tables.append(earlier[~earlier["system"].isin(pd.concat(tables)["system"])])
    filled = [table for table in tables if len(table)] or tables
    return pd.concat(filled, ignore_index=True)[earlier.columns]


def with_ours(teams: pd.DataFrame, ours: pd.DataFrame, named: dict[str, Any]) -> pd.DataFrame:
    """Put each of our systems in its track, for the languages that the track has."""
    tables = [teams]
    for name, rows in ours[ours["system"] != "overlap"].groupby("system", sort=False):
        if name in named or name in systems.SYSTEMS:  # Else a variant that some notebook scored.
            for track in tracks_of(named.get(str(name), name)):
                entered = teams.loc[teams["track"] == track, "language"]
                rows = rows.assign(track=track, team=f"{name} (here)", kind=OURS)
                tables.append(rows.loc[rows["language"].isin(entered), COLUMNS])
    return pd.concat(tables, ignore_index=True)


def of_task(results: Results, teams: Collection[str], board: pd.DataFrame | None) -> pd.DataFrame:
    """A user's own task: its `teams` and our systems, in each track of a `board`."""
    rows = results.table[results.table["language"] != MEAN]
    is_team = rows["system"].isin(teams)
    rows = rows.assign(
        team=rows["system"].where(is_team, rows["system"] + " (here)"),
        kind=np.where(is_team, "team", OURS),
        spearman=rows[results.metric],
    )
    tracks = [OWN_TASK] if board is None else board["track"].unique()
    scores = pd.concat([*(rows.assign(track=track)[COLUMNS] for track in tracks), board])
    return scores.drop_duplicates(["track", "team", "language"], ignore_index=True)


def tracks_of(system: Any) -> str:
    """A system's track follows from what it learns. Predictions that name none join all three."""
    if isinstance(system, Predictions):
        return system.track or "".join(TRACKS)
    if systems.declares(system, "other_languages"):
        return "C"
    return "A" if systems.declares(system, "needs_labels") else "B"


def mean_score(scores: pd.DataFrame, languages: list[str]) -> pd.DataFrame:
    """The mean of each system that has all these languages, with an interval made from theirs."""
    rows = scores[scores["language"].isin(languages)]
    each = rows.assign(square=((rows["high"] - rows["low"]) / 2) ** 2).groupby("system", sort=False)
    mean, half = each["spearman"].mean(), np.sqrt(each["square"].sum()) / len(languages)
    table = pd.DataFrame({"spearman": mean, "low": mean - half, "high": mean + half})
    return table[each.size() == len(languages)].reset_index()


def wide(scores: pd.DataFrame) -> pd.DataFrame:
    """One track's scores, with a row for each language and a column for each team."""
    table = scores.pivot(index="language", columns="team", values="spearman")
    return table[scores["team"].unique()]


def by_track(scores: pd.DataFrame, fewest: int = 6) -> pd.DataFrame:
    """Each track's correlations; where it has Punjabi, an outlier, without it as well."""
    tables = []
    for track, rows in scores.groupby("track"):
        profiles = wide(rows)
        tables.append(correlations(profiles, fewest).assign(track=track, languages="all"))
        if "pan" in profiles.index:
            without = correlations(profiles.drop("pan"), fewest)
            tables.append(without.assign(track=track, languages="without Punjabi"))
    table = pd.concat(tables, ignore_index=True)
    return table[["track", "languages", *table.columns[:-2]]]
