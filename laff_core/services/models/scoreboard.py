"""Every model's scores on the same check documents, with the project's strategy and dial.

What is stored beside a model is its rankings. Scores are worked out from those, with the true
labels and the training frequencies as they are now, so they cannot go stale.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import TYPE_CHECKING, NamedTuple

from laff_core.corpus.examples import Example
from laff_core.errors import CancelledError, LaffError, NotFoundError
from laff_core.evaluation.metrics import Answer, scores
from laff_core.progress import Listener, portion, reported
from laff_core.services.models import derived
from laff_core.services.models.comparison import compare
from laff_core.services.models.held_out import HeldOut, digest_of, held_out
from laff_core.services.models.info import Comparison, ModelInfo
from laff_core.services.models.predictions import default_strategy, predicted
from laff_core.services.models.service import Models
from laff_core.services.phrases import counted, dial_positions
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import Edition
from laff_core.services.state.rules import rules_version
from laff_core.store import model_files, models
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectSettings, ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

_FOLDER, _FILE = "check", "rankings.json"


class Rankings(NamedTuple):
    """One model's rankings of check documents, with all that they depend on."""

    # Those that the model offers, its default first.
    strategies: list[str]
    strategy: str
    rare: float
    # A hash of the aliases and the rules.
    aliases: str
    # By the key of a document's text: the labels in order, and those that are selected.
    labels: dict[int, tuple[list[str], list[str]]]
    more: float = 0.0

    def suit(self, settings: ProjectSettings, edition: Edition) -> bool:
        """Whether the project would rank like this now."""
        chosen = settings.strategy if settings.strategy in self.strategies else self.strategies[0]
        now = chosen, settings.rare, settings.more, _hashed(settings, edition)
        return (self.strategy, self.rare, self.more, self.aliases) == now

    def answer(self, content_key: int, truth: Iterable[str]) -> Answer:
        ranked, selected = self.labels[content_key]
        return Answer(frozenset(truth), ranked, frozenset(selected))


class Row(NamedTuple):
    """One model's scores. Its strategy is the project's, unless the model lacks that."""

    strategy: str
    scores: dict[str, float]


@dataclass(frozen=True)
class Scoreboard:
    """The models' scores side by side. `rows` go by model number, and share all `documents`."""

    documents: tuple[int, ...]
    stand_in: bool
    rare: float
    more: float
    rows: dict[int, Row]
    # The models that a "report" job has yet to score.
    pending: list[int]
    # Those that get no scores, having been trained on most of the documents.
    memorised: list[int]

    @property
    def scope(self) -> str:
        """The documents in words, such as "40 held-out dev documents"."""
        split = "training" if self.stand_in else "dev"
        return counted(len(self.documents), f"held-out {split} document")

    def conditions(self, numbers: Iterable[int]) -> str:
        """The strategy and dial behind these models' scores, in words."""
        strategies = {n: self.rows[n].strategy for n in numbers if n in self.rows}
        return describe_conditions(strategies, self.rare, self.more)


def describe_conditions(strategies: Mapping[int, str], rare: float, more: float) -> str:
    """The strategies and the dial behind some scores, in words.

    Such as "with strategy voting and the dial at 0.5". `strategies` go by model number.
    """
    users: dict[str, list[str]] = {}
    for number, strategy in sorted(strategies.items()):
        users.setdefault(strategy, []).append(str(number))
    names = [
        name + f" (model{'s' * (len(numbers) > 1)} {', '.join(numbers)})" * (len(users) > 1)
        for name, numbers in users.items()
    ]
    strategy = f"strategy {' or '.join(names)} and " if names else ""
    return f"with {strategy}{dial_positions(rare, more)}"


def scoreboard(store: ProjectStore) -> Scoreboard:
    """The scoreboard as the project is now. It loads no model."""
    held, settings, infos = held_out(store, "dev"), store.settings(), Models(store).all()

    def build() -> Scoreboard:
        with store.read() as db:
            seen = {x.number: held.documents.keys() & models.seen(db, x.key) for x in infos}
        # One such model must not take the documents away from all the others.
        memorised = [n for n, keys in seen.items() if 2 * len(keys) > len(held.documents)]
        others = [number for number in seen if number not in memorised]
        shared = tuple(sorted(set(held.documents).difference(*(seen[n] for n in others))))
        rows, pending = {}, []
        for number in others if shared else ():
            found = load(store, number, settings, held.edition)
            if found and (answers := _answers(found, held, shared)):
                rows[number] = Row(found.strategy, scores(answers, held.frequencies))
            else:
                pending.append(number)
        return Scoreboard(
            shared, held.stand_in, settings.rare, settings.more, rows, pending, memorised
        )

    return store.cached("scoreboard", _version(store, held, settings, infos), build)


def current_comparison(store: ProjectStore, info: ModelInfo) -> Comparison | None:
    """A model's comparison from its training, measured again as on the scoreboard."""
    held, settings, board = held_out(store, "dev"), store.settings(), scoreboard(store)
    if (then := info.comparison) is None:
        return None

    def build() -> Comparison | None:
        sides = []
        for number in (then.against, info.number):
            found = load(store, number, settings, held.edition) if number in board.rows else None
            sides.append(found and _answers(found, held, board.documents))
        before, after = sides
        if not before or not after:
            return None
        followed = (then.corrections, then.followed_before, then.followed_after)
        return compare(then.against, before, after, held.frequencies, held.edition, followed)

    version = (info.key, _version(store, held, settings, Models(store).all()))
    return store.cached("current comparison", version, build)


def score_models(store: ProjectStore, numbers: Sequence[int], listener: Listener) -> None:
    """Store these models' rankings. A damaged model is reported once the others are done."""
    failures = []
    for done, number in enumerate(numbers):
        try:
            _score(store, number, portion(listener, done / len(numbers), (done + 1) / len(numbers)))
        except NotFoundError:
            continue  # It has been removed meanwhile.
        except CancelledError:
            raise
        except LaffError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def rank(
    model: "Model",
    texts: Iterable[tuple[int, Example]],
    settings: ProjectSettings,
    edition: Edition,
) -> Rankings:
    """Rank as the project would. Each example comes with the key of its text."""
    strategy = default_strategy(settings, model) or model.default_strategy
    keys, examples = tee(texts)
    predictions = predicted(
        model, (x for _, x in examples), settings, edition, strategy, None, None, segments=False
    )
    labels = {
        key: ([x.id for x in found.labels], [x.id for x in found.labels if x.selected])
        for (key, _), found in zip(keys, predictions, strict=True)
    }
    return Rankings(
        list(model.strategies),
        strategy,
        settings.rare,
        _hashed(settings, edition),
        labels,
        settings.more,
    )


def save(store: ProjectStore, number: int, rankings: Rankings) -> None:
    with Models(store).deriving(_FOLDER, number) as folder:
        (folder / _FILE).write_text(json.dumps(rankings._asdict()))


def load(
    store: ProjectStore, number: int, settings: ProjectSettings, edition: Edition
) -> Rankings | None:
    """A model's stored rankings, if they suit these settings and this vocabulary."""
    try:
        file = model_files.derived_folder(store, number) / _FOLDER / _FILE
        found = Rankings(**json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
    found = found._replace(labels={int(key): value for key, value in found.labels.items()})
    return found if found.suit(settings, edition) else None


def _score(store: ProjectStore, number: int, listener: Listener) -> None:
    held, info = held_out(store, "dev"), Models(store).get(number)
    with store.read() as db:
        keys = sorted(held.documents.keys() - models.seen(db, info.key))

    def texts() -> Iterator[tuple[int, Example]]:
        for batch in batches(keys, 100):
            with store.read() as db:
                states = list(load_states(db, batch, held.edition, imported=True))
            yield from ((state.header.content_key, state.example) for state in states)

    watched = reported(texts(), len(keys), f"Model {number}", listener)
    save(store, number, rank(Models(store).load(number), watched, store.settings(), held.edition))


def _answers(rankings: Rankings, held: HeldOut, keys: Iterable[int]) -> list[Answer] | None:
    """The answers on these documents, or None if any has not been ranked as it is now."""
    try:
        documents = [held.documents[key] for key in keys]
        return [rankings.answer(x.content_key, x.truth) for x in documents]
    except KeyError:
        return None


def _version(
    store: ProjectStore, held: HeldOut, settings: ProjectSettings, infos: Sequence[ModelInfo]
) -> tuple[object, ...]:
    folders = {x.key: model_files.derived_folder(store, x.number) / _FOLDER for x in infos}
    stamps = tuple((key, x.is_dir() and derived.stamp(x)) for key, x in folders.items())
    choices = settings.strategy, settings.rare, settings.more, rules_version(settings)
    return held.digest, held.stand_in, *choices, stamps


def _hashed(settings: ProjectSettings, edition: Edition) -> str:
    return digest_of(sorted(edition.aliases.items()), *rules_version(settings))
