"""Train a cross-encoder. All chance is drawn beforehand, so a resumed run ends the same."""

import time
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError

import numpy as np
import pandas as pd
import torch

from strlib.files import replacing
from strlib.neural import Encoder
from strlib.neural.model import batches
from strlib.progress import progress
from strlib.systems.finetuned.network import TOKENS, CrossEncoder
from strlib.systems.finetuned.recipe import Recipe

WARM_UP = 0.06  # The share of the steps over which the learning rate rises. Then it falls to 0.
NEW_RATE = 5  # The hints and heads start from nothing, so they learn this many times faster.
SORTED_BATCHES = 50  # Pairs are sorted by length within this many batches, to save padding.
AVERAGE_EVERY = 10  # Steps between the weights that are averaged, over the second half.
CHECKPOINT_SECONDS = 120


def plan(
    heads: np.ndarray, lengths: np.ndarray, recipe: Recipe, random: np.random.Generator
) -> list[np.ndarray]:
    """The rows of each step. A language far larger than the rest gives each epoch a new part."""
    languages = [random.permutation(np.flatnonzero(heads == head)) for head in np.unique(heads)]
    sizes = list(map(len, languages))
    most = max(2 * int(np.median(sizes)), -(-max(sizes) // recipe.epochs))
    steps = []
    for epoch in range(recipe.epochs):
        parts = [np.roll(rows, -epoch * most)[:most] for rows in languages]
        rows = random.permutation(np.concatenate(parts))
        found = []
        for group in np.array_split(rows, -(-len(rows) // (SORTED_BATCHES * recipe.batch))):
            by_length = group[np.argsort(lengths[group], kind="stable")]
            found += np.array_split(by_length, -(-len(group) // recipe.batch))
        steps += [found[at] for at in random.permutation(len(found))]
    return steps


def train(
    encoder: Encoder, table: pd.DataFrame, recipe: Recipe, checkpoint: Path
) -> dict[str, np.ndarray]:
    """The trained weights, averaged over the second half of the steps."""
    network = CrossEncoder(encoder, table["head"].nunique(), recipe.seed)
    weights = network.trainable()
    pairs, heads = list(zip(table["text1"], table["text2"], strict=True)), table["head"].to_numpy()
    targets = network.heads.new_tensor(table["target"].tolist())
    lengths = np.minimum([network.count(pair)[2] for pair in pairs], network.longest)
    random = np.random.default_rng(recipe.seed)
    steps = plan(heads, lengths, recipe, random)
    orders = np.where(random.random((len(steps), recipe.batch)) < 0.5, -1, 1)
    averaged = range(len(steps) - 1, len(steps) // 2 - 1, -AVERAGE_EVERY)

    old = [each for each in network.body.parameters() if each.requires_grad]
    groups = [{"params": old}, {"params": [network.hints, network.heads]}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    done, mean = 0, {name: torch.zeros_like(each) for name, each in weights.items()}
    with suppress(OSError, EOFError, RuntimeError, UnpicklingError):  # Absent, or damaged.
        done, mean, latest, moments = torch.load(checkpoint, network.heads.device)
        network.load_state_dict(latest, strict=False)
        optimiser.load_state_dict(moments)

    saved = time.monotonic()
    shown = {"total": len(steps), "initial": done, "smoothing": 0.02, "mininterval": 5}
    for step in progress(range(done, len(steps)), desc="fine-tuning", **shown):
        share = (step + 0.5) / len(steps)
        rate = recipe.rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
        for group, factor in zip(optimiser.param_groups, (1, NEW_RATE), strict=True):
            group["lr"] = factor * rate
        for part in batches(lengths[steps[step]].tolist(), TOKENS):
            rows = steps[step][part]
            read = [
                pairs[row][::order] for row, order in zip(rows, orders[step, part], strict=True)
            ]
            errors = network(read, heads[rows].tolist()) - targets[rows]
            (errors.square().sum() / recipe.batch).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if step in averaged:
            for name, each in weights.items():
                mean[name].add_(each.detach(), alpha=1 / len(averaged))
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            with replacing(checkpoint) as scratch:
                torch.save((step + 1, mean, weights, optimiser.state_dict()), scratch)
            saved = time.monotonic()
    return {name: each.half().cpu().numpy() for name, each in mean.items()}
