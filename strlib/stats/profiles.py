"""A profile is one system's scores across languages. Do two of them rise and fall together?"""

from itertools import combinations

import numpy as np
import pandas as pd


def correlations(profiles: pd.DataFrame, fewest: int = 6) -> pd.DataFrame:
    """Pearson's r for each two columns that share `fewest` rows, and Fisher's 95% interval."""
    r, known = profiles.corr(min_periods=fewest).to_numpy(), profiles.notna().to_numpy(int)
    shared, names = known.T @ known, profiles.columns
    rows = [
        (names[a], names[b], shared[a, b], r[a, b]) for a, b in combinations(range(len(names)), 2)
    ]
    table = pd.DataFrame(rows, columns=["a", "b", "n", "r"]).astype({"n": int, "r": float})
    table = table.dropna().reset_index(drop=True)
    z = np.arctanh(table["r"].clip(-1 + 1e-12, 1 - 1e-12))
    half = 1.96 / np.sqrt((table["n"] - 3).where(table["n"] > 3))
    return table.assign(low=np.tanh(z - half), high=np.tanh(z + half))
