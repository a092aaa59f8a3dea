"""Loads a Hugging Face encoder, from safetensors alone and without running its author's code."""

from collections.abc import Mapping
from typing import Any

import torch
from tokenizers import Tokenizer, pre_tokenizers

from laff_core.errors import InputError
from laff_core.models.encoders.transformer import Frame

LONGEST_WINDOW = 512


def load(name: str, window: int | None = None) -> tuple[Tokenizer, Any, Frame]:
    """The tokenizer, the body and its frame, by the encoder's name or folder."""
    import transformers

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    try:
        source = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        body = transformers.AutoModel.from_pretrained(
            name,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            use_kernels=False,  # By default it fetches compiled layers from the hub, and runs them.
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder '{name}' could not be loaded: it is not a folder with safetensors "
            "weights, and the model hub is out of reach or has no such weights for it. "
            "Check the name, or use encoder=corpus, which needs no download."
        ) from error
    if body.config.is_encoder_decoder or not _reads_text(body.config.model_type):
        raise InputError(f"'{name}' is not a text encoder. Name one such as BERT or XLNet.")

    tokenizer = Tokenizer.from_str(source.backend_tokenizer.to_str())
    if max(tokenizer.get_vocab().values()) >= tokenizer.get_vocab_size():
        raise InputError(f"The tokenizer of '{name}' skips some ids. Name another encoder.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        # Text is tokenized a word at a time, and each must look as it does after a space.
        tokenizer.pre_tokenizer.add_prefix_space = True
    framed = tokenizer.encode("a")
    own = [at for at, special in enumerate(framed.special_tokens_mask) if not special]
    positions = getattr(body.config, "max_position_embeddings", -1)
    longest = min(source.model_max_length, positions if positions > 0 else source.model_max_length)
    frame = Frame(
        before=framed.ids[: own[0]],
        after=framed.ids[own[-1] + 1 :],
        padding=source.pad_token_id or 0,
        window=min(window or LONGEST_WINDOW, longest),
        pooling="last" if body.config.model_type == "xlnet" else "mean",
    )
    return tokenizer, body.eval(), frame


def untrained_body(config: Mapping[str, Any], most_weights: int) -> Any:
    """A body of the shape that a stored configuration gives, ready for its weights.

    Some kinds of model, and some keys, name code or other models to fetch. So only text models
    are made, and only from the keys that describe their shape.
    """
    import transformers

    if not _reads_text(config["model_type"]):
        raise ValueError("its encoder is not a text encoder")
    usual = transformers.AutoConfig.for_model(config["model_type"]).to_dict()
    kept = {key: config[key] for key in usual if key in config and not key.startswith("_")}

    def make() -> Any:
        shape = transformers.AutoConfig.for_model(**kept)
        return transformers.AutoModel.from_config(shape, trust_remote_code=False)

    with torch.device("meta"):
        if make().num_parameters() > most_weights:
            raise ValueError("its encoder is larger than its weights")
    return make()


def _reads_text(kind: str) -> bool:
    from transformers.models.auto import configuration_auto, modeling_auto

    known = {
        *modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
        *modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    }
    return kind in known and not configuration_auto.CONFIG_MAPPING[kind].sub_configs
