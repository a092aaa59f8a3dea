import json
import os
import shutil
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from laff_core.engine.arrays import Csr, indptr_of
from laff_core.engine.encoders import hub, transformer
from laff_core.engine.encoders.transformer import TransformerEncoder
from laff_core.errors import InputError
from laff_core.progress import ignore
from tests import tiny_transformers


@pytest.fixture(scope="module", params=["bert", "xlnet"])
def folder(request, tmp_path_factory):
    return str(tiny_transformers.write(tmp_path_factory.mktemp("encoder"), request.param))


def encoder(folder, frozen=False, window=None):
    return TransformerEncoder(*hub.load(folder, window)[1:], frozen).eval()


def texts(*lengths):
    pieces = np.random.default_rng(0).integers(5, 200, sum(lengths)).astype(np.int32)
    return Csr(indptr_of(lengths), pieces, np.ones(len(pieces), np.float32))


def test_it_reads_as_the_library_does(folder):
    tokenizer, body, frame = hub.load(folder)
    text = "A grant for honey will pay for hives."
    with torch.no_grad():
        outputs = body(input_ids=torch.tensor([tokenizer.encode(text).ids])).last_hidden_state[0]
    expected = outputs[-1] if body.config.model_type == "xlnet" else outputs.mean(0)
    pieces = np.array(tokenizer.encode(text, add_special_tokens=False).ids, np.int32)
    found = TransformerEncoder(body, frame, False).embed(
        Csr(indptr_of([len(pieces)]), pieces, None)
    )
    np.testing.assert_allclose(found[0], expected / expected.norm(), atol=0.01)


@pytest.mark.parametrize("pooling", [{"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}])
def test_a_sentence_transformers_pooling_and_prompt_are_honoured(pooling, tmp_path):
    own = tiny_transformers.write(tmp_path / "encoder", "bert")
    (own / "1_Pooling").mkdir()
    (own / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    prompts = {"prompts": {"query": "honey: ", "document": "grant: "}, "default_prompt_name": None}
    (own / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    tokenizer, body, frame = hub.load(str(own))
    with torch.no_grad():
        ids = torch.tensor([tokenizer.encode("grant: for hives").ids])
        expected = body(input_ids=ids).last_hidden_state[0, 0]
    pieces = np.array(tokenizer.encode("for hives", add_special_tokens=False).ids, np.int32)
    text = Csr(indptr_of([len(pieces)]), pieces, None)
    found = TransformerEncoder(body, frame, False).embed(text)
    np.testing.assert_allclose(found[0], expected / expected.norm(), atol=0.01)


def test_padding_changes_nothing_and_a_long_text_is_read_to_its_end(folder):
    reader, batch = encoder(folder, window=16), texts(3, 0, 14, 15, 100)
    together = reader.embed(batch)
    alone = [reader.embed(batch.take(np.array([row])))[0] for row in range(batch.height)]
    np.testing.assert_allclose(together, alone, atol=0.01)
    changed = batch._replace(columns=np.append(batch.columns[:-1], np.int32(4)))
    assert not np.array_equal(reader.embed(changed)[-1], together[-1])
    assert np.abs(reader.explain(batch).pieces).sum(1).all()


def test_a_whole_document_is_its_first_window(folder):
    batch = texts(10, 10, 3)
    whole = encoder(folder, window=16).join_segments(batch, np.array([0, 2, 3]))
    assert whole.indptr.tolist() == [0, 14, 17]
    assert whole.columns.tolist() == [*batch.columns[:14], *batch.columns[20:]]


def test_buckets_hold_every_window_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(3, 500, 1000)
    buckets = list(transformer._buckets(lengths, 4096))
    assert sorted(np.concatenate(buckets)) == list(range(1000))
    padded = [len(bucket) * lengths[bucket].max() for bucket in buckets]
    assert max(padded) <= 4096
    assert sum(padded) < 1.2 * lengths.sum()


def test_a_frozen_body_reads_each_text_once(folder):
    reader, batch, passes = encoder(folder, frozen=True).train(), texts(5, 9, 7), []
    expected = reader.embed(batch)
    reader.precompute(batch, ignore)
    reader.body.register_forward_hook(lambda *_: passes.append(1))
    np.testing.assert_allclose(reader.embed(batch), expected, atol=0.01)
    assert not passes
    reader.clear_cache()
    reader.embed(batch)
    assert passes


def test_recomputing_activations_gives_the_same_gradient(folder, monkeypatch):
    gradients = []
    for room in (4096, 20):
        monkeypatch.setitem(transformer.PIECES_AT_ONCE, "cpu", room)
        reader = encoder(folder)
        reader(texts(12, 12, 12))[:, 0].sum().backward()
        gradients.append(reader.body.get_input_embeddings().weight.grad)
    assert (gradients[0] - gradients[1]).norm() < 0.02 * gradients[0].norm()


def test_a_published_encoder_cannot_name_code_to_fetch_or_pickled_weights(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    plain = json.loads((copy / "config.json").read_text())

    def load(**keys):
        (copy / "config.json").write_text(json.dumps(plain | keys))
        return hub.load(str(copy))[1].config

    kernel = "someone/kernel"
    made = load(attn_implementation=kernel, experts_implementation=kernel, transformers_weights="x")
    assert kernel not in (made._attn_implementation, made._experts_implementation)
    with pytest.raises(InputError, match="quantised"):
        load(quantization_config={"quant_method": "mxfp4"})
    (copy / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="sound safetensors"):
        load()
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(InputError, match="Pickled weights"):
        load()


def test_a_conversion_that_the_hub_has_is_used_and_none_is_asked_for(monkeypatch):
    def fetch(name, revision="main", **options):
        assert os.environ["DISABLE_SAFETENSORS_CONVERSION"] == "1"
        if revision == "main":
            raise OSError("no file named model.safetensors")
        return revision

    requests = [SimpleNamespace(git_reference="refs/pr/3")]
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", fetch)
    monkeypatch.setattr(huggingface_hub, "get_repo_discussions", lambda *_, **__: requests)
    assert hub._trained_body("someone/old", None) == "refs/pr/3"
    requests.clear()
    with pytest.raises(OSError, match="no file"):
        hub._trained_body("someone/old", None)


def test_a_stored_configuration_cannot_name_code_to_fetch(folder):
    config = encoder(folder).describe()["config"]
    config |= {"auto_map": {"AutoModel": "x--y.Z"}, "_attn_implementation": "someone/kernel"}
    config |= {"attribute_map": {"x": "_attn_implementation"}, "x": "someone/kernel"}
    made = hub.untrained_body(config, 10**6).config
    assert made._attn_implementation in ("sdpa", "eager")
    assert not hasattr(made, "auto_map")
    with pytest.raises(ValueError, match="not a text encoder"):
        hub.untrained_body({"model_type": "vit"}, 10**9)
    with pytest.raises(ValueError, match="larger than its weights"):
        hub.untrained_body(config | {"vocab_size": 10**10}, 10**6)
