import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.engine.arrays import Csr, best, combine
from laff_core.engine.encoders.static import StaticEncoder, bags_of, whitened
from laff_core.engine.tokens import TokenReader
from tests.trained import tokenizer


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from(" \n.,honey")))
def test_reading_by_chunks_gives_the_tokenizers_own_pieces(text):
    tokens = TokenReader(tokenizer(), "en").read_phrases([text])
    assert tokens.pieces.tolist() == tokenizer().encode(text).ids


def test_whitening_keeps_word_fragments_from_swamping_a_text():
    random = np.random.default_rng(0)
    vectors = random.standard_normal((400, 64)).astype(np.float32)
    vectors[200:] += 3 * random.standard_normal(64).astype(np.float32)  # The fragments.
    text, word, fragments = [0, *range(200, 210)], [0], list(range(300, 304))

    def likeness(table, name):
        first, second = table[text].sum(0), table[name].sum(0)
        return first @ second / np.linalg.norm(first) / np.linalg.norm(second)

    shares = np.repeat([0.1, 0.9], 200) / 200
    assert likeness(vectors, fragments) > likeness(vectors, word)
    assert likeness(whitened(vectors, shares), fragments) < likeness(
        whitened(vectors, shares), word
    )


def test_the_quick_gradient_equals_that_of_a_plain_matrix_product():
    size = tokenizer().get_vocab_size()
    phrases = ["honey and honey wax", "", "wax for the railway"]
    bags = bags_of(TokenReader(tokenizer(), "en").read_phrases(phrases), size)
    torch.manual_seed(0)
    table, weights, pull = torch.randn(size, 8), torch.rand(size), torch.randn(3, 8)

    plain = table.clone().requires_grad_()
    counts = torch.from_numpy(bags.matrix(size).toarray())
    expected = torch.nn.functional.normalize(counts @ (plain * weights[:, None]))
    (expected * pull).sum().backward()

    encoder = StaticEncoder(table.clone(), weights)
    vectors = encoder(bags)
    (vectors * pull).sum().backward()
    encoder.vectors.step(rate=0.5, damping=1.0)
    step = 0.5 * plain.grad / (plain.grad.norm(dim=1, keepdim=True) + 1.0)
    torch.testing.assert_close(vectors, expected)
    torch.testing.assert_close(encoder.vectors.weight, table - step)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(-3, 3), max_size=20), st.integers(0, 25))
def test_best_is_a_stable_descending_sort(values, count):
    scores = np.array(values, np.float32)
    assert best(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


def test_combining_never_repeats_a_column():
    combined = combine(Csr.marking([[5, 1], []]), np.array([[1, 0], [2, 0]]), 4)
    assert combined.tolist() == [[1, 5, 0, 2], [2, 0, 1, 3]]
