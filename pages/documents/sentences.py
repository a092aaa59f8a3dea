"""The Sentences view: search by word or by meaning, tick, and apply or reject a label."""

from collections.abc import Sequence
from typing import Literal

import streamlit as st

from laff_app.pages.documents.filters import split_choice
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.jobs import indexing_job, job_progress
from laff_app.pages.shared.label_filter import in_use, label_filter
from laff_app.pages.shared.markup import marked, plain
from laff_app.pages.shared.notices import confirm_done, empty_state, shown_errors, warn
from laff_app.pages.shared.paging import page_buttons, slice_page
from laff_app.pages.shared.ticks import Ticks
from laff_core import Project, Span
from laff_core.frontend import TRAINING_SPLITS, SentenceHit, SentenceHits, counted

_PAGE_SIZE = 20
_LONGEST, _MOST_LABELS = 700, 4
_WAYS = {"word": "By word", "meaning": "By meaning"}
_LAST_STEP = "sentences_last_step"


def show_sentences(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        query = st.text_input(
            "Search sentences",
            key=session.scoped("sentences_search"),
            type="search",
            live="400ms",
            placeholder="Search sentences",
            label_visibility="collapsed",
            persist_state="session",
        ).strip()
        way = st.segmented_control(
            "How to search",
            list(_WAYS),
            default="word",
            format_func=_WAYS.__getitem__,
            key=session.scoped("sentences_way"),
            required=True,
            label_visibility="collapsed",
            persist_state="session",
        )
        splits = split_choice(session.scoped("sentences_split"))
        label = in_use(project, label_filter(project, "Choose a label"))
        only_open = st.toggle(
            "Undecided only",
            key=session.scoped("sentences_open"),
            help="Leaves out the sentences where someone has applied or ruled out the label.",
            disabled=label is None,
            persist_state="session",
        )
    if way == "meaning" and not _can_compare(project):
        return
    if way == "meaning" and not query and label:
        term = project.vocabulary.get(label)
        # A whole definition blurs the vector, and finds fewer of the label's sentences.
        query = ", ".join([term.name, *term.synonyms])
        st.caption(f"Nearest to the label's names: {plain(query, 140)}")
    if not query:
        advice = "Type a description or an example, or choose a label to search by its names."
        if way == "word":
            advice = 'Type words, a "phrase" or a prefix\\*. A sentence must have them all.'
        empty_state("Find sentences, and label many at once", advice)
        return
    search = project.sentence_search
    with st.spinner("Searching"):
        find = search.by_word if way == "word" else search.by_meaning
        found = find(query, splits, label if only_open else None)
    _results(project, found, label, (way, query, splits))


def _can_compare(project: Project) -> bool:
    """Whether there is a model. If its index lacks many documents, have that built."""
    if project.models.active() is None:
        advice = "Any model will do, even one of the vocabulary alone. Or search by word."
        empty_state("Searching by meaning needs a model", advice, "train")
        return False
    with st.container():
        if project.similar.unindexed():
            key = session.scoped("sentences_index_job")
            job = indexing_job(project, st.session_state.get(key))
            st.session_state[key] = job.id
            job_progress(project, job, "Indexing the sentences")
            st.caption("Until they are indexed, some are missing. A reload starts that again.")
    return True


@st.fragment
def _results(project: Project, found: SentenceHits, label: str | None, search: object) -> None:
    """A fragment, so that ticking and paging do not search again."""
    key = session.scoped("sentences_ticks")
    if st.session_state.get(key, (None,))[0] != search:
        st.session_state[key] = search, Ticks[tuple[str, Span]](f"sentence_{hash(search)}")
    ticks: Ticks[tuple[str, Span]] = st.session_state[key][1]
    ticks.ids.intersection_update(map(_place, found.rows))
    with st.container():
        _last_step(project)
    if not found.rows:
        empty_state("No sentence matches", "Try fewer words or filters, or search by meaning.")
        return
    rows = found.rows
    page = slice_page("sentences", search, _PAGE_SIZE, rows)
    _actions(project, found, page.rows, ticks, label)
    with st.container(key="laff_rows_sentences", gap=None):
        for hit in page.rows:
            with st.container():
                _show_row(project, hit, ticks, label)
    page_buttons("sentences", page.total, _PAGE_SIZE)


def _place(hit: SentenceHit) -> tuple[str, Span]:
    return hit.document, hit.span


def _actions(
    project: Project,
    found: SentenceHits,
    shown: Sequence[SentenceHit],
    ticks: Ticks[tuple[str, Span]],
    label: str | None,
) -> None:
    rows, by_word = found.rows, found.rows[0].similarity is None
    summary = f"**{counted(len(rows), 'sentence')}**"
    if found.is_cut or not by_word:
        summary = f"The {'first' if by_word else 'nearest'} {summary}"
    if label and (having := sum(hit.ruling(label) is True for hit in rows)):
        summary += f" · {having:,} with the label"
    if ticks.ids:
        summary += f" · {len(ticks.ids):,} ticked"
    with st.container(horizontal=True, vertical_alignment="center", key="laff_pinned_actions"):
        st.markdown(summary, width="stretch")
        if ticks.ids:
            st.button("Tick none", type="tertiary", on_click=ticks.clear)
        if not ticks.ids.issuperset(map(_place, shown)):
            st.button("Tick this page", type="tertiary", on_click=_tick, args=[ticks, shown])
        # The far end of a list by meaning is seldom what was meant.
        elif by_word and len(ticks.ids) < len(rows):
            st.button(
                f"Tick all {len(rows):,}", type="tertiary", on_click=_tick, args=[ticks, rows]
            )
        name = f" “{plain(project.vocabulary.name(label), 24)}”" if label else ""
        lock = roles.lock("curator", not (label and ticks.ids), None if label else "Choose a label")
        apply = st.button(f"Apply{name}", key="sentences_apply", type="primary", **lock)
        reject = st.button("Reject", key="sentences_reject", **lock)
    if label and (apply or reject):
        with shown_errors():
            ticked = [hit for hit in rows if _place(hit) in ticks.ids]
            _judge(project, ticked, "add" if apply else "reject", label)
            ticks.clear()
            st.rerun()


def _tick(ticks: Ticks[tuple[str, Span]], hits: Sequence[SentenceHit]) -> None:
    ticks.add(map(_place, hits))


def _judge(
    project: Project, hits: Sequence[SentenceHit], action: Literal["add", "reject"], label: str
) -> None:
    key, name = session.scoped(_LAST_STEP), project.vocabulary.name(label)
    # Reading the session's state may end a run that new input has overtaken, so it comes first.
    step: dict[str, str] = st.session_state.setdefault(key, {})
    stored = project.sentence_search.judge(hits, action, label, session.curator())
    if not stored:
        confirm_done("Those sentences had that ruling already.")
        return
    sentences = counted(len(stored), "sentence")
    told = f"Applied “{name}” to" if action == "add" else f"Rejected “{name}” on"
    message = f"{told} {sentences}."
    splits = {hit.document: hit.split for hit in hits}
    if held_out := sum(splits[entry.document] not in TRAINING_SPLITS for entry in stored):
        message += f" No model learns from the {held_out:,} in dev or test documents."
    step.update(group=stored[0].group, message=message)


def _last_step(project: Project) -> None:
    step: dict[str, str] = st.session_state.get(session.scoped(_LAST_STEP), {})
    if not step:
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="laff_step"):
        st.markdown(f":material/check: {plain(step['message'])}", width="stretch")
        if st.button("Undo", icon=":material/undo:", type="tertiary", **roles.lock("curator")):
            with shown_errors(warn):
                project.history.revert(step["group"])
                step.clear()
            st.rerun()


def _show_row(
    project: Project, hit: SentenceHit, ticks: Ticks[tuple[str, Span]], label: str | None
) -> None:
    tick, body, state = st.columns([0.3, 10, 2], gap="xsmall")
    with tick:
        ticks.checkbox(_place(hit), f"Tick {plain(hit.text, 60)}")
    with body, st.container(gap=None):
        st.markdown(marked(hit.text, hit.marks, _LONGEST))
        facts = [plain(hit.title or hit.document, 70), f"segment {hit.position + 1}", hit.split]
        if hit.similarity is not None:
            facts.append(f"similarity {max(hit.similarity, 0):.2f}")
        source = f":small[:gray[{' · '.join(facts)}]]"
        links.document_link(
            hit.document, source + _other_labels(project, hit, label), hit.position + 1
        )
    if label and (ruling := hit.ruling(label)) is not None:
        badge = ":green-badge[**✎ has the label**]" if ruling else ":red-badge[× ruled out]"
        state.markdown(badge, text_alignment="right")


def _other_labels(project: Project, hit: SentenceHit, label: str | None) -> str:
    if hit.verdict.complete and not hit.verdict.accepted:
        return " :gray-badge[NOISE ✎]"
    names = sorted(map(project.vocabulary.name, hit.verdict.accepted - {label}))
    more = f" :small[:gray[and {len(names) - _MOST_LABELS} more]]" * (len(names) > _MOST_LABELS)
    return "".join(f" :green-badge[{plain(name, 28)} ✎]" for name in names[:_MOST_LABELS]) + more
