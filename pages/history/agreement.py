"""How far people who index the same documents agree with each other and with the model."""

import streamlit as st

from laff_app.pages.history.figures import label_counts, names_are_off, percent
from laff_app.pages.shared import links
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state
from laff_app.pages.shared.tables import table
from laff_core import Project
from laff_core.frontend import Consistency, DocumentFilter, counted

_MEANING = (
    "Of all the labels on two lists for one document, the share that is on the other list too. "
    "This is Rolling's measure of consistency, and equals micro-F1."
)


def show_agreement(project: Project) -> None:
    figures = project.agreement.figures()
    waiting, differing = (
        project.documents.count(DocumentFilter(double_indexing=(stage,)))
        for stage in ("waiting", "differs")
    )
    if figures is None:
        advice = "Share out, on the Inbox page, can give some documents to two people, blind."
        if waiting:
            advice = f"Two people have yet to finish {counted(waiting, 'document')}."
        empty_state("No document has been indexed twice", advice, "inbox")
        return
    with st.container(horizontal=True):
        _tile("People agree with each other", figures.people)
        if figures.model:
            _tile("People agree with the model", figures.model)
    st.caption(
        "Each person worked without suggestions, and without the other's labels. The model's "
        "labels are those that it selected before it could learn theirs."
        + f" Still waiting for a person: {counted(waiting, 'document')}."
        * bool(waiting)
    )
    if differing:
        text = f"**Settle the differences on {counted(differing, 'document')}**"
        links.page_link("inspect", text, ":material/arrow_forward:", queue="differences")
    people, labels = st.columns([3, 2], gap="large")
    with people:
        st.markdown("**By person**")
        rows = [(f"{one} and {other}", x) for (one, other), x in figures.pairs.items()]
        rows += [(f"{name} and the model", x) for name, x in figures.with_model.items()]
        if rows:
            table(
                ["Between", "Documents", "Labels shared", "Same list"],
                [
                    [plain(who), f"{x.documents:,}", percent(x.shared), percent(x.identical)]
                    for who, x in rows
                ],
            )
        else:
            names_are_off()
    with labels:
        label_counts("Most often given by only one of the two", figures.disputed)


def _tile(title: str, consistency: Consistency) -> None:
    with st.container(border=True, width=320, gap=None):
        st.metric(title, f"on {percent(consistency.shared)} of labels", help=_MEANING)
        documents = counted(consistency.documents, "document")
        st.caption(f"{documents}. The whole list is the same in {percent(consistency.identical)}.")
