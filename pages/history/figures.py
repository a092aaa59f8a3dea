"""What the views of activity and of agreement both draw."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.shared import links
from laff_app.pages.shared.markup import plain
from laff_core.frontend import LabelCount, counted


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def label_counts(title: str, counts: Sequence[LabelCount]) -> None:
    st.markdown(f"**{title}**")
    with st.container(gap="xsmall"):
        for label in counts:
            detail = f":gray[· {counted(label.documents, 'document')}]"
            links.page_link("labels", f"{plain(label.name, 40)} {detail}", label=label.id)
    if not counts:
        st.caption("None.")


def names_are_off() -> None:
    st.caption("An admin has turned off the figures by person, in Settings.")
