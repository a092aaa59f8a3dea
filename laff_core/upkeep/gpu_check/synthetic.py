"""Generated documents, and transformers with random weights."""

import random
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import processors

from laff_core.corpus.examples import Example, TrainingSet, Verdict
from laff_core.corpus.records import Label, Span
from laff_core.engine.encoders.pretrained import from_corpus

FRAMES = {"bert": "[CLS] $A [SEP]", "xlnet": "$A [SEP] [CLS]"}
FEATURES, COMMON_WORDS, HEAD_WIDTH = 4, 200, 32


class Size(NamedTuple):
    """The size of the generated corpus and of the transformer."""

    documents: int
    labels: int
    sentences: int  # Of filler, in each document.
    width: int
    layers: int


FULL, QUICK = Size(480, 100, 6, 256, 4), Size(21, 8, 1, 32, 1)


def generated(size: Size) -> tuple[TrainingSet, list[Example]]:
    """A training set and test documents. Each label has a name, and words that go with it."""
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3))

    labels = [Label(str(number), word()) for number in range(size.labels)]
    cues = {label: [label.name, *(word() for _ in range(FEATURES))] for label in labels}
    common, shares = [word() for _ in range(COMMON_WORDS)], [1 / (3 + n) for n in range(len(cues))]

    def document(id: str) -> Example:
        own = list(dict.fromkeys(chance.choices(labels, shares, k=3)))
        lines = [chance.sample(cues[label], 3) + chance.sample(common, 6) for label in own]
        lines += [chance.sample(common, 12) for _ in range(size.sentences)]
        chance.shuffle(lines)
        text, spans = "", []
        for line in (" ".join(words) + "." for words in lines):
            spans.append(Span("text", len(text), len(text) + len(line)))
            text += line + " "
        return Example(id, "", text, spans, Verdict(frozenset(x.id for x in own), complete=True))

    train, fit, test = (
        [document(f"{split}-{number}") for number in range(size.documents // share)]
        for split, share in (("train", 1), ("fit", 3), ("test", 3))
    )
    return TrainingSet(labels, train, fit), test


def write_transformer(kind: str, size: Size, data: TrainingSet, folder: Path) -> Path:
    """Save a transformer with random weights, as a download would be."""
    import transformers

    transformers.utils.logging.disable_progress_bar()
    tokenizer = from_corpus((example.text for example in data.train), seed=0)[0]
    tokenizer.add_special_tokens(["[PAD]", "[CLS]", "[SEP]"])
    special = [(name, tokenizer.token_to_id(name)) for name in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing(FRAMES[kind], special_tokens=special)
    inner = "intermediate_size" if kind == "bert" else "d_inner"
    shape: dict[str, Any] = {"vocab_size": tokenizer.get_vocab_size(), inner: 4 * size.width}
    names = {
        "bert": ("hidden_size", "num_hidden_layers", "num_attention_heads"),
        "xlnet": ("d_model", "n_layer", "n_head"),
    }
    shape.update(zip(names[kind], (size.width, size.layers, size.width // HEAD_WIDTH), strict=True))
    if kind == "xlnet":
        # With the usual random weights, its summary token tells less of the text than of dropout.
        shape.update(dropout=0.0, initializer_range=0.5 * size.width**-0.5)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]")
    wrapped.save_pretrained(folder)
    return folder
