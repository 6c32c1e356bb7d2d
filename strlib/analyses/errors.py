"""Where a system's order of the pairs departs from the gold order."""

import numpy as np
import pandas as pd

from strlib.analyses.material import FEATURES, band_means, features, percentiles

BANDS = {"gold": "Gold percentile"} | FEATURES


def rank_errors(pairs: pd.DataFrame, predicted: np.ndarray) -> pd.DataFrame:
    """Each pair's percentiles. A positive `error` means that the system over-rates it."""
    errors = features(pairs).assign(
        gold=percentiles(pairs["score"]), predicted=percentiles(pd.Series(predicted, pairs.index))
    )
    return errors.assign(error=errors["predicted"] - errors["gold"])


def by_band(errors: pd.DataFrame) -> pd.DataFrame:
    """The signed and the absolute error in five bands of gold and of each feature."""
    measures = {"signed": errors["error"], "absolute": errors["error"].abs()}
    tables = [
        band_means(errors[name], values).assign(by=name, measure=measure)
        for name in BANDS
        for measure, values in measures.items()
    ]
    table = pd.concat(tables, ignore_index=True)
    return table[["by", "measure", *table.columns[:-2]]]


def worst(errors: pd.DataFrame, over_rated: bool, count: int = 5) -> pd.DataFrame:
    wrong = errors[errors["error"] > 0] if over_rated else errors[errors["error"] < 0]
    return wrong.loc[wrong["error"].abs().nlargest(count).index]
