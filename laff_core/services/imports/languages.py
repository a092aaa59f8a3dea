"""The languages of an import's documents, and the one that they propose for a new project."""

from collections import Counter
from collections.abc import Callable

from laff_core.corpus.languages import language_name, language_named
from laff_core.corpus.records import Document
from laff_core.services.imports.options import ImportOptions
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectSettings

# Fewer documents say little of a project, unless they come as files.
_FEWEST_RECORDS = 3
# A proposal's least share of all documents, since a few may be all that were long enough to tell.
_LEAST_SHARE = 0.2
# The English encoder reads nothing else, so a language with this share comes before English.
_SHARE_BEFORE_ENGLISH = 1 / 3


class IncomingLanguages:
    """Gives each document its language, and counts them."""

    def __init__(self, settings: ProjectSettings, options: ImportOptions) -> None:
        self._current = settings.language
        # A model or DeepSegment is tied to the language that there is, and curators set nothing.
        tied = settings.last_model or settings.segmenter == "deepsegment" or options.inbox_only
        self.is_open = not (settings.language_settled or tied)
        self._chosen = self.is_open and options.language and language_named(options.language)
        self._counts: Counter[str | None] = Counter()

    def of(
        self, document: Document, old: Header | None, amended: bool, detect: Callable[[], str]
    ) -> str | None:
        """Given, else as stored, else detected. None stands for the project's."""
        stored = old.language if old else None
        language = document.language or (None if amended else stored)
        language = language or detect() or stored
        self._counts[language] += 1
        return None if old and not stored and language == self._current else language

    @property
    def usual(self) -> str:
        """The project's language, as the documents so far would leave it."""
        if self._chosen or not self.is_open:
            return self._chosen or self._current
        known = {code: count for code, count in self._counts.most_common() if code}
        enough = _SHARE_BEFORE_ENGLISH * sum(known.values())
        ahead = [code for code, count in known.items() if code != "en" and count >= enough]
        best = next(iter(ahead or known), None)
        is_common = best and known[best] >= _LEAST_SHARE * self._counts.total()
        return best if best and is_common else self._current

    def settled(self, from_files: bool) -> str | None:
        """The project's language, if this import decides it."""
        decides = self._chosen or self._counts.total() >= (1 if from_files else _FEWEST_RECORDS)
        return self.usual if self.is_open and decides else None

    def notes(self, settled: str | None) -> list[str]:
        notes, total = [], self._counts.total()
        if settled and settled != self._current:
            notes.append(
                f"This first import makes {language_name(settled)} the project's language. "
                "The Settings page or `laff configure language=CODE` changes it."
            )
        known = [(code, count) for code, count in self._counts.most_common(5) if code]
        if any(x != (settled or self._current) and 20 * count >= total for x, count in known):
            listed = ", ".join(f"{count:,} in {language_name(code)}" for code, count in known)
            notes.append(f"Each document is read in its own language: {listed}.")
        return notes
