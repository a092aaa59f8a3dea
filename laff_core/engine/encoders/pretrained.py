"""Where the static encoder's first vectors come from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from safetensors import safe_open
from safetensors.numpy import save
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from laff_core.cache import cache_folder
from laff_core.corpus.writers import replacing
from laff_core.engine.arrays import Array, unit
from laff_core.engine.encoders import hub
from laff_core.engine.encoders.transformer import InputTemplate
from laff_core.progress import Listener, Progress

WIDTH = 256
# Reading a multilingual tokenizer's pieces would take ten minutes. Most are fragments, of which
# a transformer makes no more than its input embeddings say, so those are taken instead.
MOST_TO_READ = 100_000
AXES_SAMPLE = 40_000


def distilled(name: str, listener: Listener) -> tuple[Tokenizer, Array]:
    """A sentence-transformer's tokenizer, and a vector for each of its pieces. Cached."""
    source = name
    if Path(name).is_dir():  # An encoder may be replaced in place.
        stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(Path(name).iterdir())]
        source = f"{Path(name).resolve()} {stamps}"
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    path = cache_folder() / f"pieces-{digest}.safetensors"
    if not path.exists():
        listener(Progress("Downloading the encoder (first time only)", 0))
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():  # Another training may have made it meanwhile.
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
    tokenizer, body, frame = hub.load(name)
    size = tokenizer.get_vocab_size()
    if size <= MOST_TO_READ:
        vectors = unit(_read_alone(body, frame, size, listener))
    else:
        vectors = unit(body.get_input_embeddings().weight[:size].detach().float().numpy())
    vectors -= vectors.mean(0)
    sample = vectors[:: size // AXES_SAMPLE + 1]
    _, axes = np.linalg.eigh(sample.T @ sample)
    return tokenizer, unit(vectors @ np.ascontiguousarray(axes[:, ::-1][:, :WIDTH]))


@torch.inference_mode()
def _read_alone(body: Any, frame: InputTemplate, size: int, listener: Listener) -> Array:
    """The transformer's vector for each piece, as a text of its own."""
    place, template = len(frame.before), torch.tensor([*frame.before, 0, *frame.after])
    parts = []
    for pieces in torch.arange(size).split(1024):
        listener(Progress("Preparing the encoder (first time only)", int(pieces[0]) / size))
        batch = template.repeat(len(pieces), 1)
        batch[:, place] = pieces
        outputs = body(input_ids=batch).last_hidden_state.float()
        parts.append(frame.pool(outputs, torch.ones_like(batch)).numpy())
    return np.concatenate(parts)
