"""Loads a Hugging Face encoder, from safetensors alone and without running its author's code."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer, pre_tokenizers

from laff_core.engine.encoders.transformer import InputTemplate
from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.errors import InputError

LONGEST_WINDOW = 512
# The modes of sentence-transformers that take one token, in its present and its earlier spelling.
_POOLING = {"cls": "first", "lasttoken": "last"}
_EARLIER_POOLING = {"pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "lasttoken"}
# Segments and names are read alike, so the first of these prompts that an encoder has serves both.
_PROMPTS = ("classification", "document", "passage", "query")
_NO_DOWNLOAD = "use encoder=corpus, which needs no download."
# Stored models are known by this opening, so it must not change.
FALLBACK_NOTE = "The pretrained encoder could not be downloaded"


class DownloadError(InputError):
    """The model hub did not hand over an encoder."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"The encoder '{self.name}' could not be downloaded. {self.reason} Or {_NO_DOWNLOAD}"


def load(name: str, window: int | None = None) -> tuple[Tokenizer, Any, InputTemplate]:
    """The tokenizer, the body and its frame, by the encoder's name or folder."""
    import transformers

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    config = _published_config(name)
    try:
        source = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        body = _trained_body(name, config)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        if is_out_of_memory(error):
            raise
        raise _download_error(name, error) or InputError(
            f"The encoder '{name}' lacks a tokenizer or sound safetensors weights, or they could "
            "not be downloaded. Pickled weights (.bin) are never read: save such an encoder again "
            f"with save_pretrained, and name that folder. Or {_NO_DOWNLOAD}"
        ) from error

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
    prompt = tokenizer.encode(_prompt(name).strip(), add_special_tokens=False).ids
    frame = InputTemplate(
        before=framed.ids[: own[0]] + prompt,
        after=framed.ids[own[-1] + 1 :],
        padding=source.pad_token_id or 0,
        window=min(window or LONGEST_WINDOW, longest),
        pooling=_pooling(name) or ("last" if body.config.model_type == "xlnet" else "mean"),
    )
    if frame.window <= len(frame.before) + len(frame.after):
        raise InputError(f"The prompt of '{name}' fills its window. Set a longer window.")
    return tokenizer, body.eval(), frame


def fallback_note(error: InputError) -> str:
    """The note of a model that had to do without its pretrained encoder."""
    reason = f"{error.reason} " if isinstance(error, DownloadError) else ""
    return (
        f"{FALLBACK_NOTE}, so this model learned its words from the corpus alone, and is less "
        f"accurate. {reason}Retraining tries the download again."
    )


def is_available(name: str) -> bool:
    """Whether the encoder can be had now, in which case it has been downloaded."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        # One request first, since a download goes on trying for half a minute.
        if not Path(name).is_dir():
            get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=10)
        load(name)
    except Exception:  # Its HTTP client's errors have no narrower kind in common.
        return False
    return True


def untrained_body(config: Mapping[str, Any], most_weights: int) -> Any:
    """A body of the shape that a stored configuration gives, ready for its weights."""
    import transformers

    if not _reads_text(config["model_type"]):
        raise ValueError("its encoder is not a text encoder")

    def make() -> Any:
        return transformers.AutoModel.from_config(_shape(config), trust_remote_code=False)

    with torch.device("meta"):
        if make().num_parameters() > most_weights:
            raise ValueError("its encoder is larger than its weights")
    return make()


def _pooling(name: str) -> str | None:
    """The token that a sentence-transformer takes for a text, if it does not pool them all."""
    config = _optional_json(name, "1_Pooling/config.json")
    earlier = next((mode for key, mode in _EARLIER_POOLING.items() if config.get(key)), None)
    return _POOLING.get(str(config.get("pooling_mode", earlier)))


def _prompt(name: str) -> str:
    """What a sentence-transformer expects before each text."""
    config = _optional_json(name, "config_sentence_transformers.json")
    prompts = {key.lower(): text for key, text in (config.get("prompts") or {}).items()}
    wanted = str(config.get("default_prompt_name")).lower(), *_PROMPTS
    return next((str(prompts[key] or "") for key in wanted if key in prompts), "")


def _optional_json(name: str, file: str) -> dict[str, Any]:
    from transformers.utils import cached_file

    try:
        path = cached_file(name, file)
        return dict(json.loads(Path(path).read_bytes())) if path else {}
    except OSError:
        return {}
    except (ValueError, TypeError) as error:
        raise InputError(f"The file {file} of the encoder '{name}' is damaged.") from error


def _published_config(name: str) -> Any:
    import transformers

    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise _download_error(name, error) or InputError(
            f"The encoder '{name}' could not be loaded: it names no folder, and nothing on the "
            f"model hub, with an encoder that transformers knows. Check the name, or {_NO_DOWNLOAD}"
        ) from error
    if config.is_encoder_decoder or not _reads_text(config.model_type):
        raise InputError(f"'{name}' is not a text encoder. Name one such as BERT or XLNet.")
    if getattr(config, "quantization_config", None):
        raise InputError(f"The encoder '{name}' is quantised. Name one with ordinary weights.")
    return _shape(config.to_dict())


def _download_error(name: str, error: BaseException) -> DownloadError | None:
    """The hub's part in a failure, which transformers words in much the same way for all."""
    from huggingface_hub import errors

    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)

    def has(kind: type[Exception]) -> bool:
        return any(isinstance(cause, kind) for cause in causes)

    if has(errors.GatedRepoError):
        reason = "It is gated: accept its terms on the model hub, and put your token in HF_TOKEN."
    elif has(errors.RepositoryNotFoundError):
        reason = "The model hub has no such one. Check the name; a private one needs HF_TOKEN."
    elif has(errors.OfflineModeIsEnabled):
        reason = "HF_HUB_OFFLINE forbids it."
    elif has(errors.RemoteEntryNotFoundError):
        return None
    elif has(errors.LocalEntryNotFoundError) or has(errors.HfHubHTTPError):
        detail = str(causes[-1]).strip().partition("\n")[0].rstrip(".")
        reason = (
            f"The model hub was out of reach ({detail}). Check the connection; a proxy may need "
            "HTTPS_PROXY and SSL_CERT_FILE."
        )
    else:
        return None
    return DownloadError(name, reason)


def _trained_body(name: str, config: Any) -> Any:
    import transformers

    # Otherwise it asks a service on the hub to convert pickled weights, and to publish the result.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    fetch = partial(
        transformers.AutoModel.from_pretrained,
        name,
        config=config,
        trust_remote_code=False,
        use_safetensors=True,
        dtype=torch.float32,
        use_kernels=False,  # By default it fetches compiled layers from the hub, and runs them.
    )
    try:
        return fetch()
    except OSError:
        if Path(name).is_dir() or not (revision := _converted_revision(name)):
            raise
    return fetch(revision=revision)


def _converted_revision(name: str) -> str | None:
    """Some older encoders have safetensors only in a pull request from the hub's converter."""
    from huggingface_hub import get_repo_discussions

    with suppress(Exception):  # Its HTTP client's errors have no narrower kind in common.
        for request in get_repo_discussions(
            name, author="SFconvertbot", discussion_type="pull_request", discussion_status="open"
        ):
            return request.git_reference
    return None


def _shape(config: Mapping[str, Any]) -> Any:
    """Only the keys that give a model's shape. Others can name code or other files to fetch."""
    import transformers

    usual = transformers.AutoConfig.for_model(config["model_type"]).to_dict()
    kept = {key: config[key] for key in usual if key in config and not key.startswith("_")}
    return transformers.AutoConfig.for_model(**kept)


def _reads_text(kind: str) -> bool:
    """Other kinds of model may name further models to fetch."""
    from transformers.models.auto import configuration_auto, modeling_auto

    known = {
        *modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
        *modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    }
    return kind in known and not configuration_auto.CONFIG_MAPPING[kind].sub_configs
