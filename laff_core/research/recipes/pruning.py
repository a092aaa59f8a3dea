"""The labels that the thesis keeps: whole trees, of which at least one label is in use."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from laff_core.corpus.records import Label
from laff_core.errors import InputError


def pruned(labels: Sequence[Label], used: Iterable[str], branches: str | None) -> list[Label]:
    """The labels of the trees that are in use.

    `branches` names the labels to keep, with all below them. Cycles are fine.
    """
    ids = {label.id for label in labels}
    parents = {label.id: [id for id in label.parents if id in ids] for label in labels}
    children: dict[str, list[str]] = defaultdict(list)
    for child, above in parents.items():
        for parent in above:
            children[parent].append(child)
    used = ids.intersection(used)
    kept = _reached(_reached(used, parents), children)
    if branches:
        kept &= _reached(_named(labels, branches), children)
    if not kept & used:
        where = f"in or below '{branches}'" if branches else "of the vocabulary"
        raise InputError(f"No training document has a label {where}.")
    return [label for label in labels if label.id in kept]


def _reached(starts: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(links.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def _named(labels: Sequence[Label], branches: str) -> list[str]:
    ids = {label.name.casefold(): label.id for label in labels}
    ids |= {label.id.casefold(): label.id for label in labels}
    # Names often hold commas, so those divide the list only if it cannot be read otherwise.
    commas = "|" not in branches and branches.casefold() not in ids
    names = [name.strip() for name in branches.split("," if commas else "|") if name.strip()]
    if unknown := [name for name in names if name.casefold() not in ids]:
        raise InputError(f"There is no branch '{unknown[0]}'. Give labels' ids or names.")
    return [ids[name.casefold()] for name in names]
