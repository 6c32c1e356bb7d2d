"""A transformer that reads both texts of a pair together, and gives one score. Needs torch."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from strlib.neural import Encoder, sources
from strlib.neural.cache import Entry, Pair
from strlib.neural.model import batches, load

TOKENS = 4096  # Padded tokens that go through the network at once, which bounds the memory.


class CrossEncoder(nn.Module):
    """The embeddings and the lowest quarter of the layers stay frozen."""

    def __init__(self, encoder: Encoder, languages: int, seed: int = 0) -> None:
        super().__init__()
        sources.locate(encoder.source.name, encoder.revision)  # A folder may have changed.
        try:
            model = load(encoder.source)
            self.body, self.tokenizer = model[0].model, model.tokenizer
            layers = next(each for each in self.body.modules() if isinstance(each, nn.ModuleList))
            self.first_trained = [layers[len(layers) // 4]]  # In a list, it gets no second name.
            config = self.body.config
            # RoBERTa and its kin reserve two positions.
            self.longest = min(2 * model.max_seq_length, config.max_position_embeddings - 2)
        except Exception as error:  # Broken files, or a model that is not a stack of layers.
            raise sources.cannot("fine-tune", encoder.name, error) from error
        self.precision = encoder.precision
        if model.device.type == "cpu":  # There, fused attention slows training by a half.
            self.body.set_attn_implementation("eager")
        self.body.requires_grad_(False)
        layers[len(layers) // 4 :].requires_grad_(True)
        random = torch.Generator().manual_seed(seed)
        self.hints = nn.Parameter(0.1 * torch.randn(3, config.hidden_size, generator=random))
        # Row 0 is shared, and each language adds its own. The last column is the intercept.
        self.heads = nn.Parameter(torch.zeros(1 + languages, config.hidden_size + 1))
        # Dropout stays off even in training: it is slow on a CPU, and it biases a regression.
        self.to(model.device).eval()

    @classmethod
    def restore(cls, encoder: Encoder, weights: dict[str, np.ndarray]) -> Self:
        network = cls(encoder, len(weights["heads"]) - 1)
        for name, each in network.trainable().items():
            each.data = each.new_tensor(weights[name])
        return network

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: each for name, each in self.named_parameters() if each.requires_grad}

    def count(self, pair: Pair) -> tuple[int, int, int]:
        """The tokens, the unknown ones among them, and the length with marks, before any cut."""
        ids = self.tokenizer([pair], verbose=False)["input_ids"][0]
        marks = self.tokenizer.num_special_tokens_to_add(pair=True)
        return len(ids) - marks, ids.count(self.tokenizer.unk_token_id), len(ids)

    @torch.no_grad()
    def score(self, pairs: list[Pair], head: int) -> Iterator[tuple[Pair, Entry]]:
        """Each pair with the mean score of its two orders, as soon as its batch is done."""
        counts = list(map(self.count, pairs))
        for part in batches([min(length, self.longest) for *_, length in counts], TOKENS // 4):
            both = [pairs[at][::order] for at in part for order in (1, -1)]
            scores = self(both, [head] * len(both)).view(-1, 2).mean(1, keepdim=True)
            for at, score in zip(part, scores.cpu().numpy(), strict=True):
                tokens, unknown, length = counts[at]
                yield pairs[at], Entry(score, tokens, unknown, length > self.longest)

    def forward(self, pairs: Sequence[Pair], heads: Sequence[int]) -> Tensor:
        device = self.heads.device
        inputs = self.tokenizer(
            list(pairs), padding=True, truncation=True, max_length=self.longest, return_tensors="pt"
        ).to(device)
        sign = {0: -1, 1: 1, None: 0}  # The first text, the second, and marks or padding.
        sides = [[sign[side] for side in inputs.sequence_ids(row)] for row in range(len(pairs))]

        def add_hints(_: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...]:
            with torch.autocast(device.type, enabled=False):
                found = matches(given[0], inputs["input_ids"], torch.tensor(sides, device=device))
                return given[0] + found @ self.hints, *given[1:]

        with (
            self.first_trained[0].register_forward_pre_hook(add_hints),
            torch.autocast(device.type, torch.bfloat16, self.precision == "bfloat16"),
        ):
            tokens = self.body(**inputs).last_hidden_state
        real = inputs["attention_mask"][..., None]
        mean = (tokens.float() * real).sum(1) / real.sum(1)
        head = self.heads[0] + self.heads[1:][list(heads)]
        return (mean * head[:, :-1]).sum(1) + head[:, -1]


def matches(vectors: Tensor, ids: Tensor, sides: Tensor) -> Tensor:
    """For each token: its side, whether the other text has it too, and its best cosine there."""
    across = sides[:, :, None] * sides[:, None, :] < 0
    shared = ((ids[:, :, None] == ids[:, None, :]) & across).any(2)
    unit = nn.functional.normalize(vectors.float(), dim=2)
    best = (unit @ unit.mT * across).amax(2)
    return torch.stack([sides.float(), 2.0 * shared - 1, 4 * best - 2], 2) * sides.abs()[..., None]
