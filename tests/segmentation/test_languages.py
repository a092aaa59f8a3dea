import pytest

from laff_core.corpus.languages import language_code
from laff_core.errors import InputError
from tests.segmentation.texts import pieces

CASES = [
    ("de", ["Am 3. Oktober kam Dr. Weber.", "Im 19. Jahrhundert gab es ca. 40 Imker."]),
    ("de", ["Es waren nur 12.", "Die Völker brauchen z. B. Zucker bzw. Sirup.", "Honig auch."]),
    ("de", ["Sie sammeln Pollen, Harz usw.", "Das gilt gem. Art. 5 Abs. 2 Nr. 1 für alle."]),
    ("de", ["Er sagte: „Wir bleiben.“", "Sie rief: »Nein!«", "König Ludwig II. Bauten stehen."]),
    ("de", ["Vom 1.-3. Mai fehlte Vitamin D.", "Danach half der 2. Versuch."]),
    ("de", ["Das ist eine neue Art.", "Sie trägt ein Gen.", "Es fehlt, vgl. Die Biene, Bd. II."]),
    ("fi", ["Hunajaa saadaan esim. Lapista.", "Kausi alkaa 3. toukokuuta.", "Pesiä oli 12."]),
    ("fi", ["Myymme hunajaa, vahaa jne.", "Se kuuluu mm. Suomen vientiin.", "Ostin sen.", "Hyvä."]),
    (
        "fr",
        ["M. Dupont élève des abeilles.", "Il dit : « Elles dorment. »", "Pourquoi ?", "Voilà."],
    ),
    ("fr", ["Voir p. 12 et cf. Martin.", "«\xa0Viens\xa0!\xa0» dit-elle.", "Il neige."]),
    ("es", ["La Sra. García cría abejas junto al mar.", "¿Cuántas tiene?", "Muchas."]),
    ("nl", ["Wij zagen bijv. Jansen en dhr. Smit.", "Zij houden bijen."]),
    ("sv", ["Bin finns bl.a. i Skåne och t.ex. Lund.", "Det sa hon.", "Honung säljs."]),
    ("ru", ["А. С. Иванов живёт на ул. Мира.", "Он держит пчёл."]),
    ("el", ["Πού είναι το μέλι;", "Είναι εδώ."]),
    ("hi", ["शहद मीठा होता है।", "मधुमक्खियाँ इसे बनाती हैं।"]),
    ("ar", ["أين العسل؟", "العسل هنا.", "النحل يصنعه."]),
    ("ka", ["თაფლი ტკბილია.", "ფუტკარი მას აკეთებს."]),
    ("ja", ["蜂蜜は甘い。", "「本当？」", "はい。"]),
    ("tlh", ["Words of no known language.", "They still end."]),
]


@pytest.mark.parametrize(("language", "sentences"), CASES)
@pytest.mark.parametrize("segmenter", ["auto", "legal"])
def test_sentences(language, sentences, segmenter):
    assert pieces(" ".join(sentences), segmenter, language=language) == sentences


def test_the_language_decides():
    text = "Er wurde 3. Sieger im Lauf."
    assert (len(pieces(text, language="de")), len(pieces(text, language="en"))) == (1, 2)


def test_codes():
    assert [language_code(x) for x in ("de", " DE ", "de-AT", "pt_BR")] == ["de"] * 3 + ["pt"]
    with pytest.raises(InputError, match="/de' is not a language code"):
        language_code("../de")
