"""Run a model through sentence-transformers, in batches of about equal work. Needs torch."""

import sys
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import constants
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer

from strlib.neural.cache import Entry, Pair
from strlib.neural.layers import LAYERS, Tokens
from strlib.neural.sources import ModelSource

# Padded tokens in a batch. On a CPU, small batches stay in the processor's cache.
TOKENS_PER_THREAD = 512
TOKENS_ON_GPU = 16_384
RECENT_BYTES = 2**28  # Of token vectors, kept in case their texts recur: about 1,000 sentences.


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Group positions, longest first, so that a padded batch holds at most `budget` tokens."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


def load(source: ModelSource) -> Any:
    """Prefer the files on disk: with no network, asking the hub about them takes minutes."""
    transformers.logging.disable_progress_bar()
    kind: Any = CrossEncoder if source.is_cross_encoder else SentenceTransformer
    read = partial(kind, source.name, model_kwargs={"dtype": "float32"})
    if not Path(source.name).is_dir():
        read = partial(read, revision=source.revision, cache_folder=constants.HF_HUB_CACHE)
        with suppress(OSError, TypeError, ValueError):
            return _with_vocabulary(read(local_files_only=True))
    return _with_vocabulary(read())


def _with_vocabulary(network: Any) -> Any:
    tokenizer = network.tokenizer
    if not isinstance(tokenizer, Tokenizer):
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # The library made up an empty one.
            raise ValueError("its tokeniser's files are missing")
        if tokenizer.pad_token is None:  # As in most decoders. Padding is masked, so any will do.
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
            network.config.pad_token_id = tokenizer.pad_token_id
    return network


class Model:
    """An encoder of texts, or a cross-encoder of pairs, whose vector is its one score."""

    def __init__(self, source: ModelSource, precision: str, prefix: str | None) -> None:
        self.network = network = load(source)
        self.is_cross_encoder = source.is_cross_encoder
        if self.is_cross_encoder and network.num_labels != 1:
            raise ValueError(f"it sorts texts into {network.num_labels} classes, and has no score")
        self.longest = network.max_seq_length or sys.maxsize
        self.prefix = network.prompts.get(network.default_prompt_name) if prefix is None else prefix
        self.has_layers = getattr(network[0], "module_output_name", "") == "token_embeddings"
        self.recent: OrderedDict[str, tuple[Entry, Tokens]] = OrderedDict()
        self._recent_bytes = 0
        if self.has_layers:
            network.config.output_hidden_states = True
            network[0].register_forward_hook(_after_transformer)
            if precision == "bfloat16":
                _use_bfloat16(network[0], network.device.type)

    def embed(self, texts: list[Any]) -> Iterator[tuple[Any, Entry]]:
        """Each text or pair with its entry, as soon as its batch is done."""
        counts = [self._count(text) for text in texts]
        lengths = [min(length, self.longest) for _, _, length in counts]
        on_gpu = self.network.device.type != "cpu"
        budget = TOKENS_ON_GPU if on_gpu else TOKENS_PER_THREAD * torch.get_num_threads()
        for positions in batches(lengths, budget):
            # A batch with no token at all cannot be run, so it is given one more text.
            batch = [texts[at] for at in positions] + ([] if lengths[positions[0]] else ["a"])
            for at, output in zip(positions, self._run(batch), strict=False):
                vector = output["sentence_embedding"].float().cpu().numpy().copy()
                tokens, unknown, length = counts[at]
                entry = Entry(vector, tokens, unknown, truncated=length > self.longest)
                if "layers" in output:
                    self._remember(texts[at], entry, self._tokens(output))
                yield texts[at], entry

    def _run(self, batch: list[Any]) -> list[dict[str, Any]]:
        options = {"prompt": self.prefix, "batch_size": len(batch), "show_progress_bar": False}
        if self.is_cross_encoder:
            scores = self.network.predict(batch, convert_to_tensor=True, **options)
            return [{"sentence_embedding": score} for score in scores[:, None]]
        return self.network.encode(batch, output_value=None, **options)

    def _count(self, text: str | Pair) -> tuple[int, int, int]:
        """The tokens, the unknown ones among them, and the length with marks and prefix."""
        tokenizer, parts = self.network.tokenizer, [text] if isinstance(text, str) else text
        if isinstance(tokenizer, Tokenizer):  # A static model, which adds no marks.
            tokens = tokenizer.encode(text, add_special_tokens=False).tokens
            unknown = tokens.count(getattr(tokenizer.model, "unk_token", ""))
            return len(tokens), unknown, len(tokens)
        ids = tokenizer.encode(*parts, add_special_tokens=False, verbose=False)
        prefix = tokenizer.tokenize(self.prefix) if self.prefix else []
        length = len(prefix) + len(ids) + tokenizer.num_special_tokens_to_add(len(parts) > 1)
        return len(ids), ids.count(tokenizer.unk_token_id), length

    def _tokens(self, output: dict[str, Any]) -> Tokens:
        tokenizer, real = self.network.tokenizer, output["attention_mask"].nonzero()[:, 0]
        ids = output["input_ids"][real].cpu().numpy()
        marks = list(set(tokenizer.all_special_ids) - {tokenizer.unk_token_id})
        return Tokens(ids, ~np.isin(ids, marks), output["layers"][:, real].cpu().numpy())

    def _remember(self, text: str, entry: Entry, tokens: Tokens) -> None:
        if text not in self.recent:
            self._recent_bytes += tokens.vectors.nbytes
        self.recent[text] = entry, tokens
        self.recent.move_to_end(text)
        while self._recent_bytes > RECENT_BYTES and len(self.recent) > 1:
            _, (_, oldest) = self.recent.popitem(last=False)
            self._recent_bytes -= oldest.vectors.nbytes


def _after_transformer(module: torch.nn.Module, inputs: Any, features: dict[str, Any]) -> None:
    """Pooling is done in float32, where rounding makes no false ties. Some layers are kept."""
    features["token_embeddings"] = features["token_embeddings"].float()
    if states := features.pop("all_layer_embeddings", None):
        chosen = [states[(len(states) - 1) * (i + 1) // LAYERS] for i in range(LAYERS)]
        if len({state.shape for state in chosen}) == 1:
            features["layers"] = torch.nn.functional.normalize(
                torch.stack(chosen, 1).float(), dim=-1
            )


def _use_bfloat16(transformer: torch.nn.Module, device: str) -> None:
    if device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise ValueError("this GPU has no bfloat16; set STRLIB_PRECISION=float32")
    # Only the matrix products gain from bfloat16. The vocabulary, which is most of a
    # multilingual model, stays mapped from its file and is shared between processes.
    for layer in transformer.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.bfloat16()
    transformer.forward = torch.autocast(device, torch.bfloat16)(transformer.forward)
