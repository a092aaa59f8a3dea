"""The plain answer: how many ticked labels are right, and how many true ones are ticked."""

import streamlit as st

from laff_app.pages.evaluate.score_jobs import report_or_progress, usual_strategy
from laff_app.pages.shared import links
from laff_app.pages.shared.tables import table
from laff_core import Project
from laff_core.frontend import FEWEST_TO_TELL, FREQUENT, Report, Selection, Share, counted

_GROUPS = {
    "frequent": f"Common: on {FREQUENT} or more training documents",
    "few-shot": f"Rare: on 1 to {FREQUENT - 1}",
    "unseen": "New: on none",
}


def show_summary(project: Project, model: int, split: str) -> None:
    """One model's selected labels on the held-out documents of a split."""
    with st.container():
        report = report_or_progress(project, model, split)
    if report is None:
        return
    found = report.selection(usual_strategy(project, report))
    st.subheader(f"How good are the suggestions of model {model}?", anchor=False)
    right, complete = st.columns(2, gap="medium")
    with right:
        _answer(found.precision, "Ticked labels that are right", "precision", "It ticks no label")
    with complete:
        _answer(found.recall, "True labels that it finds", "recall", "They have no label")
    st.markdown(_an_average_document(found, report.documents))
    st.caption(_scope(report))
    if report.documents < FEWEST_TO_TELL:
        advice = "That is too few documents to tell much. More labelled ones in test would help."
        st.info(advice, icon=":material/info:")
    table(
        ["Kind of label", "Share of all uses", "Precision", "Recall"],
        [
            [
                title,
                f"{tally.true / found.whole.true:.0%}",
                f"{tally.precision:.0f}%" if tally.selected else "none ticked",
                f"{tally.recall:.0f}%" if tally.true else "–",
            ]
            for group, title in _GROUPS.items()
            if (tally := found.groups.get(group))
        ],
    )
    with st.container(horizontal=True, gap="medium"):
        links.page_link("labels", "The labels that it gets wrong most", ":material/sell:")
        links.page_link("settings", "Have it tick fewer or more", ":material/tune:")


def _answer(share: Share | None, words: str, term: str, otherwise: str) -> None:
    with st.container(border=True, gap=None, height="stretch"):
        if share is None:
            st.markdown(f"{otherwise}, so there is no {term} to measure.")
            return
        st.metric(f"**{words}**", f"{share.percent:.0f} of 100")
        low, high = map(round, share.interval)
        # Without a mistake to resample, the interval would claim certainty.
        likely = f" On other such documents, expect {low} to {high}." * (low < high)
        st.caption(f"This is its {term}.{likely}")


def _an_average_document(found: Selection, documents: int) -> str:
    true, selected, right = found.whole
    return (
        f"On an average document it ticks {selected / documents:.1f} labels. An indexer would "
        f"untick **{(selected - right) / documents:.1f}** and add "
        f"**{(true - right) / documents:.1f}**. It has the whole list right on "
        f"{found.exact / documents:.0%} of documents."
    )


def _scope(report: Report) -> str:
    documents = counted(report.documents, "document")
    return (
        f"Measured on {documents} that were held back from it (the {report.split} split), against "
        "the labels that they came with. A label that is apt but not among those counts as wrong."
    )
