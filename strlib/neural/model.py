"""Load a sentence-transformers or Hugging Face model, and run it in batches. Needs torch."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer

from strlib.neural.cache import Entry

# Padded tokens in a batch. On a CPU, small batches stay in the processor's cache.
TOKENS_PER_THREAD = 512
TOKENS_ON_GPU = 16_384


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Group positions, longest first, so that a padded batch holds at most `budget` tokens."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


class Model:
    """`network` is a chain of modules: a transformer, then pooling and whatever follows it."""

    def __init__(self, source: str, revision: str | None, precision: str) -> None:
        transformers.logging.disable_progress_bar()
        self.network = SentenceTransformer(
            source, revision=revision, model_kwargs={"dtype": torch.float32}
        ).eval()
        self.bfloat16 = precision == "bfloat16"
        self.on_gpu = self.network.device.type != "cpu"
        if self.bfloat16:
            # Only the matrix products gain from bfloat16. The vocabulary, which is most of a
            # multilingual model, stays mapped from its file and is shared between processes.
            for layer in self.network[0].modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()

    def embed(self, texts: list[str]) -> Iterator[tuple[str, Entry]]:
        """Each text with its entry, as soon as its batch is done."""
        tokenizer = self.network.tokenizer
        ids = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        room = self.network.max_seq_length - tokenizer.num_special_tokens_to_add()
        for positions, features in self.run(texts):
            for position, vector in zip(positions, self.pool(features), strict=True):
                tokens = ids[position]
                unknown = tokens.count(tokenizer.unk_token_id)
                yield texts[position], Entry(vector, len(tokens), unknown, len(tokens) > room)

    def run(self, texts: list[str]) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """For each batch, its positions in `texts` and the transformer's inputs and outputs."""
        ids = self.network.tokenizer(texts, verbose=False)["input_ids"]
        lengths = [min(len(tokens), self.network.max_seq_length) for tokens in ids]
        budget = TOKENS_ON_GPU if self.on_gpu else TOKENS_PER_THREAD * torch.get_num_threads()
        device = self.network.device
        for positions in batches(lengths, budget):
            inputs = self.network.preprocess([texts[position] for position in positions])
            inputs = {k: v.to(device) if torch.is_tensor(v) else v for k, v in inputs.items()}
            with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, self.bfloat16):
                features = self.network[0](inputs)
            yield positions, features

    @torch.inference_mode()
    def pool(self, features: dict[str, Any]) -> np.ndarray:
        """Sentence vectors from token vectors, in float32: rounding here would make false ties."""
        features["token_embeddings"] = features["token_embeddings"].float()
        for module in list(self.network)[1:]:
            features = module(features)
        return features["sentence_embedding"].cpu().numpy()
