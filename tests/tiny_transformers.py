"""Real transformers of a few thousand random weights, with tokenizers made from the test corpus."""

from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, processors

from tests import trained

WIDTH = 64
FRAMES = {"bert": "[CLS] $A [SEP]", "xlnet": "$A [SEP] [CLS]"}


@cache
def tokenizer(kind):
    own = Tokenizer.from_str(trained.tokenizer().to_str())
    own.add_special_tokens(["[PAD]", "[CLS]", "[SEP]"])
    special = [(name, own.token_to_id(name)) for name in ("[CLS]", "[SEP]")]
    own.post_processor = processors.TemplateProcessing(FRAMES[kind], special_tokens=special)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=own, pad_token="[PAD]")


def write(folder, kind):
    """Save one as a user's download would be, and return its folder."""
    size = len(tokenizer(kind))
    if kind == "bert":
        shape = {"num_attention_heads": 2, "num_hidden_layers": 1, "intermediate_size": WIDTH}
        config = transformers.BertConfig(vocab_size=size, hidden_size=WIDTH, **shape)
    else:
        shape = {"n_head": 2, "n_layer": 1, "d_inner": WIDTH}
        config = transformers.XLNetConfig(vocab_size=size, d_model=WIDTH, **shape)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer(kind).save_pretrained(folder)
    return folder
