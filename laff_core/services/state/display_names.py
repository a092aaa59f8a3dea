"""Names for the screen, where labels that share one get a qualifier: "Domains (Botnet)"."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from laff_core.corpus.records import Label
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store.project_store import ProjectStore


def display_name(store: ProjectStore, id: str) -> str:
    return display_names(store, [id])[id]


def display_names(store: ProjectStore, ids: Iterable[str]) -> dict[str, str]:
    edition = current_edition(store)
    name = "qualified names", edition.language
    qualified = store.cached(name, edition.revision, lambda: _qualified_names(edition))
    return {id: qualified.get(id) or edition.name(id) for id in ids}


def _qualified_names(edition: Edition) -> dict[str, str]:
    """The qualifier is the first parent's name if that tells a label apart, and else its id."""
    by_name: defaultdict[str, list[Label]] = defaultdict(list)
    for label in edition.labels:
        by_name[label.name].append(label)
    qualified = {}
    for name, namesakes in by_name.items():
        if len(namesakes) > 1:
            above = {x.id: edition.name(x.parents[0]) if x.parents else name for x in namesakes}
            uses = Counter([name, *above.values()])
            for id, parent in above.items():
                qualified[id] = f"{name} ({parent if uses[parent] == 1 else id})"
    return qualified
