"""Load a sentence-transformers or Hugging Face model, and run it in batches. Needs torch."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from strlib.neural.cache import Entry
from strlib.neural.sources import fetch_manifests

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


def load(source: str, revision: str | None) -> SentenceTransformer:
    """Prefer the files on disk: with no network, asking the hub about them takes minutes."""
    transformers.logging.disable_progress_bar()
    read = partial(
        SentenceTransformer, source, revision=revision, model_kwargs={"dtype": "float32"}
    )
    if revision:
        # Given half a download, the library would make up a pooling or a vocabulary.
        fetch_manifests(source, revision)
        with suppress(OSError, TypeError, ValueError):
            network = read(local_files_only=True)
            if _has_vocabulary(network):
                return network
    network = read()
    if not _has_vocabulary(network):
        raise ValueError("its tokeniser's files are missing")
    return network


def _has_vocabulary(network: SentenceTransformer) -> bool:
    tokenizer = network.tokenizer
    return isinstance(tokenizer, Tokenizer) or len(tokenizer) > len(tokenizer.all_special_ids)


class Model:
    """`network` is a chain of modules: a transformer, then pooling and whatever follows it."""

    def __init__(self, source: str, revision: str | None, precision: str) -> None:
        self.network = load(source, revision).eval()
        self.longest = self.network.max_seq_length or sys.maxsize
        self.prompt = self.network.prompts.get(self.network.default_prompt_name or "")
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
        counts = [self.count(text) for text in texts]
        lengths = [length for _, _, length in counts]
        for positions, features in self.run(texts, lengths):
            for position, vector in zip(positions, self.pool(features), strict=True):
                tokens, unknown, length = counts[position]
                truncated = length > self.longest
                yield texts[position], Entry(vector, tokens, unknown, truncated)

    def count(self, text: str) -> tuple[int, int, int]:
        """A text's tokens, the unknown ones among them, and its length with marks and prompt."""
        tokenizer = self.network.tokenizer
        if isinstance(tokenizer, Tokenizer):  # A static model, which adds no marks.
            tokens = tokenizer.encode(text, add_special_tokens=False).tokens
            unknown = tokens.count(getattr(tokenizer.model, "unk_token", ""))
            return len(tokens), unknown, len(tokens)
        ids = tokenizer.encode(text, add_special_tokens=False, verbose=False)
        prompt = tokenizer.tokenize(self.prompt) if self.prompt else []
        length = len(prompt) + len(ids) + tokenizer.num_special_tokens_to_add()
        return len(ids), ids.count(tokenizer.unk_token_id), length

    def run(
        self, texts: list[str], lengths: list[int] | None = None
    ) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """For each batch, its positions in `texts` and the transformer's inputs and outputs."""
        lengths = lengths or [self.count(text)[2] for text in texts]
        lengths = [min(length, self.longest) for length in lengths]
        budget = TOKENS_ON_GPU if self.on_gpu else TOKENS_PER_THREAD * torch.get_num_threads()
        device = self.network.device
        for positions in batches(lengths, budget):
            inputs = self.network.preprocess(
                [texts[position] for position in positions], self.prompt
            )
            inputs = {k: v.to(device) if torch.is_tensor(v) else v for k, v in inputs.items()}
            with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, self.bfloat16):
                features = self.network[0](inputs)
            yield positions, features

    @torch.inference_mode()
    def pool(self, features: dict[str, Any]) -> np.ndarray:
        """Sentence vectors from token vectors, in float32: rounding here would make false ties."""
        if "token_embeddings" in features:
            features["token_embeddings"] = features["token_embeddings"].float()
        for module in list(self.network)[1:]:
            features = module(features)
        return features["sentence_embedding"].float().cpu().numpy()
