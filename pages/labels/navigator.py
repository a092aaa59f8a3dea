"""The hierarchy, one level at a time, and a search over all of it."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.shared import links, session
from laff_app.pages.shared.markup import plain
from laff_core import Project

_PAGE = 14
_NAME = 34
_ABOUT = 80


def label_link(project: Project, id: str, suffix: str = "", limit: int = 40) -> None:
    links.page_link("labels", plain(project.vocabulary.name(id), limit) + suffix, label=id)


def show_navigator(project: Project, chosen: str | None) -> None:
    query = st.text_input(
        "Find a label",
        key=session.scoped(f"labels_query_{chosen}"),
        type="search",
        live=True,
        placeholder="Name, id or definition",
        label_visibility="collapsed",
    )
    counts, sentences = project.vocabulary.counts(None), project.label_profiles.sentences().accepted
    if query.strip():
        hits = project.label_search.find(query, _PAGE)
        with st.container(gap=None, key="laff_links_hits"):
            for hit in hits:
                label_link(project, hit.id, _count(counts.get(hit.id, 0), sentences[hit.id]), _NAME)
                if about := hit.excerpt or hit.synonym or hit.definition:
                    st.caption(plain(about, _ABOUT))
        if not hits:
            st.caption("No label matches.")
        return

    hierarchy = project.label_profiles.hierarchy()
    path = hierarchy.path(chosen) if chosen else []
    # A label with nothing under it is shown among its siblings.
    if chosen and not hierarchy.children(chosen):
        path.pop()
    level = hierarchy.children(path[-1]) if path else hierarchy.roots
    uses = {id: hierarchy.uses(id, counts) for id in level}
    with st.container(gap=None, key="laff_links_path"):
        links.page_link("labels", "All labels" if chosen else "**All labels**", ":material/home:")
        for id in path:
            links.page_link(
                "labels", _name(project, id, chosen), ":material/expand_more:", label=id
            )
    ordered = sorted(level, key=lambda id: -uses[id])
    rows, pager = st.container(gap=None, key="laff_links_level"), st.container()
    with pager:
        shown = _page(ordered, chosen, path[-1] if path else "")
    with rows:
        for id in shown:
            icon = ":material/chevron_right:" if hierarchy.children(id) else ":material/label:"
            figures = _count(uses[id], hierarchy.uses(id, sentences))
            links.page_link("labels", _name(project, id, chosen) + figures, icon, label=id)
    st.caption("Uses on documents, and ✎ on checked sentences, with those of narrower labels.")


def _page(ids: Sequence[str], chosen: str | None, parent: str) -> Sequence[str]:
    if len(ids) <= _PAGE:
        return ids
    number = st.pagination(
        (len(ids) - 1) // _PAGE + 1,
        default=ids.index(chosen) // _PAGE + 1 if chosen in ids else 1,
        max_visible_pages=5,
        key=session.scoped(f"labels_page_{parent}_{chosen}_{len(ids)}"),
    )
    return ids[(number - 1) * _PAGE : number * _PAGE]


def _name(project: Project, id: str, chosen: str | None) -> str:
    name = plain(project.vocabulary.name(id), _NAME - 8)
    return f":primary[**{name}**]" if id == chosen else name


def _count(documents: int, sentences: int) -> str:
    return f" :small[:gray[{documents:,}{f' · ✎ {sentences:,}' if sentences else ''}]]"
