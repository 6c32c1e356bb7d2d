"""Dice over trigrams in polars-ds. As a script, `polars_rival.py IN OUT` is `strlib score`."""

import sys

import polars as pl
import polars_ds as pds

LOWERED = [pl.col(name).str.to_lowercase() for name in ("text1", "text2")]
DICE = pds.str_sorensen_dice(*LOWERED, substr_size=3, parallel=True).alias("Pred_Score")

if __name__ == "__main__":
    scan = pl.scan_parquet if sys.argv[1].endswith(".parquet") else pl.scan_csv
    scan(sys.argv[1]).select("pair_id", DICE).sink_csv(sys.argv[2])
