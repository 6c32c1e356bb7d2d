"""Where trained networks are kept. No torch is needed for one that is there."""

import hashlib
import json
from contextlib import suppress
from zipfile import BadZipFile

import filelock
import numpy as np
import pandas as pd

from strlib.errors import require
from strlib.files import cache_folder, replacing
from strlib.neural import Encoder
from strlib.neural.cache import unwritable
from strlib.systems.finetuned.recipe import Recipe


def trained(encoder: Encoder, table: pd.DataFrame, recipe: Recipe) -> dict[str, np.ndarray]:
    """The trained weights. Of several processes that want them, one trains and the rest wait."""
    data = table[["head", "text1", "text2", "score"]].to_numpy().tolist()
    key = json.dumps([*encoder.settings().values(), recipe, data])
    path = cache_folder("finetuned") / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
    try:
        with filelock.FileLock(path.with_suffix(".lock")):
            with suppress(OSError, EOFError, ValueError, BadZipFile), path.open("rb") as file:
                return dict(np.load(file))  # If it is absent or damaged, it is trained again.
            require("sentence_transformers", "neural")
            from strlib.systems.finetuned.training import train

            weights = train(encoder, table, recipe, path.with_suffix(".checkpoint"))
            with replacing(path) as scratch:
                np.savez(scratch, allow_pickle=False, **weights)
            for leftover in path.parent.glob(f"*{path.stem}.checkpoint"):  # Half-written ones too.
                leftover.unlink()
            return weights
    except OSError as error:
        raise unwritable(error) from error
