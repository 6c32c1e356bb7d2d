"""`strlib evaluate`: systems or prediction files against gold scores."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from strlib.errors import StrlibError
from strlib.reading import join_predictions, read_pairs


def main(arguments: Namespace) -> None:
    from strlib.stats import compare_all

    pairs = read_pairs(arguments.gold, **arguments.read_options)
    scored = pairs["score"].notna()
    if not scored.any():
        raise StrlibError(f"{arguments.gold} has no gold scores; if it should, pass --score")
    if unscored := (~scored).sum():
        print(
            f"{unscored:,} of {len(pairs):,} pairs have no gold score and are left out",
            file=sys.stderr,
        )
    names = list(map(str, arguments.predictions))
    predictions = {name: join_predictions(Path(name), pairs).scores[scored] for name in names}
    table = compare_all(
        predictions, pairs["score"][scored], None, arguments.resamples, arguments.seed
    )
    table.insert(1, "rank", table["spearman"].rank(ascending=False, method="min").astype(int))
    if arguments.json:
        rows = {row["name"]: row for row in table.to_dict("records")}
        print(json.dumps([rows[name] for name in names], indent=2))
        return
    table = table.sort_values("rank")
    table["p"] = table["p"].map("{:.2g}".format).mask(table["reference"], "")
    shown = (
        table.drop(columns="reference")
        if len(table) > 1
        else table[["name", "n", "spearman", "low", "high"]]
    )
    print(shown.to_string(index=False, float_format="{:.4f}".format))
    if len(table) > 1:
        print(
            "Differences are from the best. p is from a paired bootstrap test, Holm-corrected;",
            "the 95% intervals are not corrected.",
        )
