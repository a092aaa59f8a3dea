"""The preliminary model: made in seconds from a sample, and active until the full one is ready."""

from laff_core.corpus.examples import evenly_spaced
from laff_core.engine.settings import CORPUS_ENCODER, Settings
from laff_core.services.documents import Documents
from laff_core.services.models.info import PRELIMINARY_NOTE
from laff_core.services.phrases import counted
from laff_core.store.project_store import ProjectStore

# The pretrained encoder would add two points of RP@5 on Medline, after a download and half a
# minute of preparation.
SETTINGS = Settings(epochs=3, encoder=CORPUS_ENCODER, preliminary=True)
# The most documents that train, and the most that fit or check.
TRAINED, HELD_OUT = 1_000, 250
# With fewer times the sample's documents, the full model would follow almost at once.
LEAST_RATIO = 5


def is_worthwhile(store: ProjectStore) -> bool:
    return Documents(store).counts()["train"] >= LEAST_RATIO * TRAINED


def sampled(
    train: list[int], fit: list[int], check: list[int]
) -> tuple[list[int], list[int], list[int]]:
    """Some of the keys that train, fit and check."""
    return _spread(train, TRAINED), _spread(fit, HELD_OUT), _spread(check, HELD_OUT)


def note(documents: int) -> str:
    sample = counted(documents, "document")
    return f"{PRELIMINARY_NOTE}, made quickly from a sample of {sample}."


def _spread(keys: list[int], most: int) -> list[int]:
    return [keys[at] for at in evenly_spaced(len(keys), most)]
