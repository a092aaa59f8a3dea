"""One label: its scores, best evidence, mistakes and company."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import streamlit as st

from laff_app.pages.labels.cues import show_cues
from laff_app.pages.labels.editing import edit_label
from laff_app.pages.labels.navigator import label_link
from laff_app.pages.labels.relations import show_relations, show_translations
from laff_app.pages.shared import links
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.origins import origin_badge
from laff_core import Label, Project
from laff_core.frontend import Mistake, Report, counted

_LISTED = 8
_SYNONYMS = 12
# A definition with more characters scrolls, so that the scores stay in sight.
_LONG_DEFINITION = 700
_DEFINITION_HEIGHT = 155


class Scored(NamedTuple):
    """The active model's report, and the strategy that the project uses."""

    report: Report
    strategy: str

    @property
    def scope(self) -> str:
        documents = counted(self.report.documents, f"{self.report.split} document")
        return (
            f"Scores are those of model {self.report.model} on {documents}, "
            f"with the strategy {self.strategy} and {self.report.dials}."
        )


def show_profile(project: Project, label: Label, scored: Scored | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(plain(label.name, 120), anchor=False)
        links.page_link("history", "Its history", ":material/history:", label=label.id)
        edit_label(project, label)
    about = [f"Id {plain(label.id, 80)}"]
    if label.synonyms:
        more = " and more" if len(label.synonyms) > _SYNONYMS else ""
        about.append(f"Also called {plain('; '.join(label.synonyms[:_SYNONYMS]), 400)}{more}")
    st.caption(" · ".join(about))
    show_translations(project, label)
    _definition(label)
    show_relations(project, label)
    documents = project.vocabulary.counts().get(label.id, 0)
    _counts(project, label, documents)
    _scores(label, scored)
    evidence, cues, mistakes, company = st.tabs(
        ["Best evidence", "Cues", "Mistakes", "Occurs with"]
    )
    with mistakes:
        _mistakes(project, label, scored)
    with company:
        _company(project, label, documents)
    with evidence:
        _evidence(project, label)
    with cues:
        show_cues(project, label)


def _definition(label: Label) -> None:
    if not label.definition:
        return
    height: int | Literal["content"] = (
        _DEFINITION_HEIGHT if len(label.definition) > _LONG_DEFINITION else "content"
    )
    with st.container(height=height, border=False, key="laff_definition"):
        st.markdown("\n\n".join(map(plain, label.definition.splitlines())))


def _counts(project: Project, label: Label, in_train: int) -> None:
    in_all, in_inbox = (project.vocabulary.counts(x).get(label.id, 0) for x in (None, "inbox"))
    accepted, rejected = (counts[label.id] for counts in project.label_profiles.sentences())
    figures = [
        ("Documents", in_all, f"With all corrections. {in_inbox:,} of them are in the inbox"),
        ("Training documents", in_train, None),
        ("Checked sentences", accepted, "A person gave them this label"),
        ("Rejected on", rejected, "Sentences on which a person rejected it"),
    ]
    for column, (title, value, meaning) in zip(st.columns(4), figures, strict=True):
        column.metric(title, f"{value:,}", help=meaning)
    with st.container(horizontal=True):
        for view, text, icon in (
            ("sentences", "Find sentences for it", ":material/search:"),
            ("findings", "Its findings", ":material/table:"),
        ):
            links.page_link("documents", text, icon, view=view, label=label.id)


def _scores(label: Label, scored: Scored | None) -> None:
    if scored is None:
        return
    tally = scored.report.tallies(scored.strategy).get(label.id)
    if tally is None:
        st.caption(f"{scored.scope} None of them has this label, and it was selected for none.")
        return
    columns = st.columns(4)
    columns[0].metric("Precision", f"{tally.precision:.0f}%" if tally.selected else "–")
    columns[1].metric("Recall", f"{tally.recall:.0f}%" if tally.true else "–")
    columns[2].metric("F1", f"{tally.f1:.0f}%")
    st.caption(
        f"{scored.scope} The label is true of {tally.true:,} and was selected for "
        f"{tally.selected:,}, {tally.right:,} of them rightly."
    )


def _evidence(project: Project, label: Label) -> None:
    has_model = project.models.active() is not None
    with st.spinner("Reading its documents"):
        beyond = has_model and project.predictions.beyond([label.id])
        quotes = project.label_profiles.evidence(label.id)
    if not has_model and not quotes:
        st.caption("Train a model to see which sentences support this label.")
        links.page_link("train", "Go to Train", ":material/arrow_forward:")
        return
    if beyond:
        st.info(
            "The active model does not know this label, so it never suggests it. Retrain teaches "
            "it a new label, unless its recipe keeps to a part of the vocabulary.",
            icon=":material/info:",
        )
    with st.container(gap=None, key="laff_rows_evidence"):
        for document, title, quote in quotes:
            with st.container(gap=None):
                st.markdown(plain(quote.text, 420))
                source = f":small[{origin_badge(quote)} · {plain(title or document, 90)}]"
                links.document_link(document, source, quote.position + 1, label.id)
    if quotes:
        text = "All documents with this label"
        links.page_link("documents", text, ":material/arrow_forward:", label=label.id)
    elif not beyond:
        st.caption("No segment has this label yet. Add it to one on the Inspect page.")


def _mistakes(project: Project, label: Label, scored: Scored | None) -> None:
    if scored is None:
        st.caption("Mistakes show once a model has been scored on dev or test documents.")
        return
    missed, extra = scored.report.mistakes(scored.strategy, label.id)
    _documents(project, label, "Missed", missed)
    _documents(project, label, "Wrongly selected", extra)


def _documents(project: Project, label: Label, title: str, mistakes: Sequence[Mistake]) -> None:
    st.markdown(f"**{title}** in {counted(len(mistakes), 'document')}")
    scores = dict(mistakes[:_LISTED])
    with st.container(gap=None, key=f"laff_links_{title}"):
        for example in project.documents.examples(ids=scores):
            score = scores[example.id]
            badge = f":gray-badge[{'not suggested' if score is None else f'{score:.2f}'}]"
            text = f"{badge} {plain(example.title or example.text[:400], 85)}"
            links.document_link(example.id, text, label=label.id)


def _company(project: Project, label: Label, documents: int) -> None:
    companions = project.label_profiles.companions(label.id)
    if not companions:
        st.caption("It shares no training document with another label.")
    with st.container(gap=None, key="laff_links_company"):
        for id, shared in companions:
            name, bar, count = st.columns([3, 3, 2], vertical_alignment="center")
            with name:
                label_link(project, id, limit=32)
            bar.progress(min(shared / max(documents, 1), 1.0))
            count.caption(f"{shared:,} of {counted(documents, 'document')}")
