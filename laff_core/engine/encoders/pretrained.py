"""Where the static encoder's first vectors come from."""

import hashlib
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import save
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from laff_core.cache import cache_folder
from laff_core.corpus.writers import replacing
from laff_core.engine.arrays import Array, unit
from laff_core.engine.devices import mixed_precision
from laff_core.engine.encoders import hub
from laff_core.progress import Listener, Progress

WIDTH = 256
MANY_PIECES = 100_000  # A multilingual tokenizer has so many that reading them takes minutes.


def distilled(name: str, listener: Listener) -> tuple[Tokenizer, Array]:
    """A sentence-transformer's tokenizer, and its reading of each token alone. Cached."""
    source = name
    if Path(name).is_dir():  # An encoder may be replaced in place.
        stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(Path(name).iterdir())]
        source = f"{Path(name).resolve()} {stamps}"
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    path = cache_folder() / f"static-{digest}.safetensors"
    if not path.exists():
        tokenizer, vectors = _distil(name, listener)
        with replacing(path) as file:
            file.write(save({"vectors": vectors}, {"tokenizer": tokenizer.to_str()}))
    with safe_open(path, "numpy") as stored:
        return Tokenizer.from_str(stored.metadata()["tokenizer"]), stored.get_tensor("vectors")


def from_corpus(texts: Iterable[str], seed: int) -> tuple[Tokenizer, Array]:
    """A tokenizer trained on the texts, with random vectors. It needs no download."""
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.BpeTrainer(vocab_size=30_000, special_tokens=["[UNK]"], show_progress=False)
    tokenizer.train_from_iterator((t.encode(errors="replace").decode() for t in texts), trainer)
    shape = (tokenizer.get_vocab_size(), WIDTH)
    return tokenizer, unit(np.random.default_rng(seed).standard_normal(shape, np.float32))


def _distil(name: str, listener: Listener) -> tuple[Tokenizer, Array]:
    listener(Progress("Downloading the encoder (first time only)", 0))
    tokenizer, network, frame = hub.load(name)
    place, template = len(frame.before), torch.tensor([*frame.before, 0, *frame.after])
    size = tokenizer.get_vocab_size()
    parts = []
    precision = mixed_precision(torch.device("cpu")) if size > MANY_PIECES else nullcontext()
    with torch.inference_mode(), precision:
        for tokens in torch.arange(size).split(1024):
            listener(Progress("Preparing the encoder (first time only)", int(tokens[0]) / size))
            batch = template.repeat(len(tokens), 1)
            batch[:, place] = tokens
            outputs = network(input_ids=batch).last_hidden_state.float()
            parts.append(frame.pool(outputs, torch.ones_like(batch)).numpy())

    vectors = unit(np.concatenate(parts))
    vectors -= vectors.mean(0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    return tokenizer, np.ascontiguousarray(unit(vectors @ axes[:, ::-1][:, :WIDTH]), np.float32)
