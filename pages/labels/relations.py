"""What a vocabulary says around a label: its translations, neighbours and collections."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.labels.navigator import label_link
from laff_app.pages.shared.markup import plain
from laff_core import Label, Project
from laff_core.frontend import UNDETERMINED, counted, language_name

# More than these fold away.
_LANGUAGES, _LINKS = 3, 8
_MOST_LISTED = 100


def show_translations(project: Project, label: Label) -> None:
    lines = []
    for other in label.translations:
        names = "; ".join(filter(None, (other.name, *other.synonyms)))
        # Names that state no language are in the vocabulary's first.
        unstated = other.language == UNDETERMINED and project.vocabulary.edited_language(label.id)
        code = project.vocabulary.languages()[0] if unstated else other.language
        lines += [f"**{plain(language_name(code))}** {plain(names, 300)}"] if names else []
    if len(lines) > _LANGUAGES:
        with st.expander(f"In {len(lines)} other languages", type="compact"):
            st.caption("  \n".join(lines))
    elif lines:
        st.caption(" · ".join(lines))


def show_relations(project: Project, label: Label) -> None:
    hierarchy = project.label_profiles.hierarchy()
    parents, related = hierarchy.parents(label.id), hierarchy.related(label.id)
    for title, ids in (("Under", parents), ("Related", related)):
        if ids:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.caption(title, width="content")
                for id in ids[:_LINKS]:
                    label_link(project, id)
                if rest := ids[_LINKS:]:
                    _folded(project, f"{len(rest):,} more", rest, f"{title}_{label.id}")
    if label.collections:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption("In", width="content")
            for at, name in enumerate(label.collections[:_MOST_LISTED]):
                members = hierarchy.members(name)
                title = f"{plain(name, 50)} :gray[{counted(len(members), 'label')}]"
                _folded(project, title, members, f"collection_{at}_{label.id}")


def _folded(project: Project, title: str, ids: Sequence[str], key: str) -> None:
    """A popover of links, which are drawn only once it is open."""
    popover = st.popover(title, type="tertiary", key=f"labels_{key}", on_change="rerun")
    if popover.open:
        with popover, st.container(gap=None):
            for id in ids[:_MOST_LISTED]:
                label_link(project, id)
            if len(ids) > _MOST_LISTED:
                st.caption(f"And {len(ids) - _MOST_LISTED:,} more.")
