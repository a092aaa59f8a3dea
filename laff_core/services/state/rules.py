"""A project's rules for suggestions, as they apply to one edition of its vocabulary."""

from typing import Any

from laff_core.engine.rules import Rules
from laff_core.services.setting_values import RULES
from laff_core.services.state.edition import Edition
from laff_core.store.project_store import ProjectSettings


def rules_of(settings: ProjectSettings, edition: Edition) -> Rules:
    """The rules in today's labels. That of a label which is merged into another lapses."""
    edition = edition.original
    excluded = edition.below(id for id in settings.exclude_branches if id in edition.by_id)
    excluded.update(id for id in settings.exclude if id in edition.by_id)
    excluded.update(*(edition.collections.get(x, ()) for x in settings.exclude_collections))
    parents = edition.parents if settings.most_specific else {}
    return Rules(frozenset(excluded), settings.max_labels, parents)


def rules_version(settings: ProjectSettings) -> list[Any]:
    """What differs whenever the rules may act otherwise. Without any, it is empty."""
    chosen = [getattr(settings, name) for name in RULES]
    return [*chosen, settings.vocabulary_revision] if any(chosen) else []
