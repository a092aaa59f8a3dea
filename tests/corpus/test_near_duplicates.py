import random

from laff_core.corpus.near_duplicates import families, has_near_duplicate, near_duplicate_key


def prose(seed, words=300):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefgh", k=5)) for _ in range(words))


def test_the_key_is_part_of_the_stored_format():
    key = near_duplicate_key("Honey", "Ghana has submitted a plan for honey and for wax.")
    assert len(key) == 128
    assert key[:8].hex() == "ca19b624d7cc59e6"


def test_numbers_case_and_punctuation_do_not_tell_documents_apart():
    text = prose(1)
    one = near_duplicate_key("Prices of 3 May 2001", f"{text} 12.5")
    assert one == near_duplicate_key("PRICES OF 17 MAY 2009:", f"{text}\xa0(99.1)")


def test_very_short_texts_are_told_apart_by_their_numbers():
    keys = [near_duplicate_key("", text) for text in ("Note 1", "Note 2", "note  1", "", "蜂蜜")]
    assert families(keys) == [0, 1, 0, 3, 4]


def test_a_small_edit_joins_a_family_and_shared_boilerplate_does_not():
    boilerplate = prose("boilerplate", 150)
    texts = [f"{boilerplate} {prose(seed)}" for seed in range(40)]
    edited = [f"{text} and one more clause" for text in texts]
    found = families([near_duplicate_key("", text) for text in texts + edited])
    assert found == [*range(40), *range(40)]


def test_looking_for_near_duplicates_among_other_documents():
    train, test = ([near_duplicate_key("", prose(x)) for x in seeds] for seeds in ("ab", "bcc"))
    assert has_near_duplicate(test, train) == [True, False, False]
    assert has_near_duplicate([], []) == []
