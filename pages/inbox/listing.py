"""The Inbox's list: its filters, its rows, and what can be done with the ticked ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from laff_app.pages.inbox.attention import assignee_badge
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.markup import badges, plain
from laff_app.pages.shared.notices import confirm_done
from laff_app.pages.shared.ticks import Ticks
from laff_core import Project
from laff_core.frontend import DocumentFilter, DocumentRow, counted

WAITING = DocumentFilter(splits=("inbox",), stage="waiting")
_STAGES = {"waiting": "Waiting", "audit": "To audit", "released": "Released"}
_ORDERS = {"oldest": "Oldest first", "best": "Best first", "worst": "Worst first"}
_QUALITY = (
    "How well the model expects its ticked labels to match a person's. It is the expected F1, "
    "which counts both wrong labels and missing ones."
)


def choose_stage(project: Project) -> DocumentFilter:
    """The waiting documents, unless the person picks those to audit or those that are out."""
    filters = {stage: replace(WAITING, stage=stage) for stage in _STAGES}  # type: ignore[arg-type]
    if not (released := project.documents.count(filters["released"])):
        return WAITING
    counts = {x: project.documents.count(filters[x]) for x in ("waiting", "audit")}
    counts["released"] = released
    stage = st.segmented_control(
        "Documents to list",
        list(_STAGES),
        default="waiting",
        format_func=lambda x: f"{_STAGES[x]} · {counts[x]:,}",
        required=True,
        key=session.scoped("inbox_stage"),
        persist_state="session",
        label_visibility="collapsed",
    )
    return filters[stage]


def narrow(project: Project, listed: DocumentFilter) -> DocumentFilter:
    """The list as the person searches, filters and sorts it."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        search = st.text_input(
            "Search the inbox",
            placeholder="Search titles, text and ids",
            type="search",
            label_visibility="collapsed",
            **_kept("search"),
        )
        if listed.stage != "waiting" or project.settings().active_model is None:
            return replace(listed, search=search)
        low, high = st.slider(
            "Expected quality",
            0,
            100,
            (0, 100),
            5,
            "%d%%",
            help=_QUALITY,
            width=260,
            **_kept("quality"),
        )
        order: Any = st.selectbox(
            "Order",
            list(_ORDERS),
            format_func=_ORDERS.__getitem__,
            label_visibility="collapsed",
            width=160,
            **_kept("order"),
        )
    quality = None if (low, high) == (0, 100) else (low / 100, high / 100)
    return replace(listed, search=search, quality=quality, order=order)


def _kept(name: str) -> dict[str, Any]:
    """A filter is still set when the person comes back from Inspect."""
    return {"key": session.scoped(f"inbox_{name}"), "persist_state": "session"}


def ticks() -> Ticks[str]:
    return st.session_state.setdefault(session.scoped("inbox_ticks"), Ticks[str]("inbox_tick"))


def ticked_among(project: Project, listed: DocumentFilter) -> list[str]:
    """The ticked documents. Those that have left the list lose their tick."""
    ids = ticks().ids
    kept = project.documents.ids(replace(listed, ids=tuple(ids))) if ids else []
    ids.intersection_update(kept)
    return kept


def queue(listed: DocumentFilter) -> dict[str, str | None]:
    """The part of Inspect's address that keeps previous and next within this list."""
    name = "inbox" if listed.stage == "waiting" else listed.stage
    order = None if listed.order == "oldest" else listed.order
    return {"queue": name, "assignee": listed.assignee, "order": order}


def show_actions(
    project: Project, listed: DocumentFilter, total: int, ticked: Sequence[str]
) -> None:
    def done(message: str, count: int) -> None:
        ticks().clear()
        confirm_done(message.format(counted(count, "document")))

    with st.container(horizontal=True, vertical_alignment="center", height=44, border=False):
        state = {"waiting": "waiting", "audit": "to audit"}.get(listed.stage or "", "released")
        count = f"**{counted(total, 'document')}** {state}"
        st.markdown(count + f" · {len(ticked):,} ticked" * bool(ticked), width="stretch")
        if len(ticked) < total:
            st.button(
                "Tick all",
                type="tertiary",
                on_click=lambda: ticks().add(project.documents.ids(listed)),
            )
        if not ticked:
            return
        st.button("Tick none", type="tertiary", on_click=ticks().clear)
        if listed.stage == "released":
            st.button(
                "Take back",
                on_click=lambda: done(
                    "Took back {}.", project.releases.take_back_documents(ticked)
                ),
                **roles.lock("curator", help="Those to be audited stay, to keep the audit fair."),
            )
        elif listed.stage == "waiting":
            st.button("Release…", on_click=lambda: session.set_params(view="release"))
        st.button(
            "Move to trash",
            on_click=lambda: done("Moved {} to the trash.", project.documents.trash(ticked)),
            **roles.lock("curator"),
        )


def show_row(project: Project, row: DocumentRow, listed: DocumentFilter) -> None:
    title = plain(row.title or row.excerpt or row.id, 125)
    tick, body, state = st.columns([0.3, 10, 1.9], gap="xsmall")
    with tick:
        ticks().checkbox(row.id, f"Select {title}")
    with body, st.container(gap=None):
        links.page_link("inspect", f"**{title}**", document=row.id, **queue(listed))
        st.markdown(f":small[:gray[{plain(row.id, 24)}]] &nbsp; {_labels(project, row)}")
    marks = [":orange-badge[started]"] if row.review == "started" else []
    if row.release:
        marks.append(":blue-badge[audit]" if row.blind else f":violet-badge[release {row.release}]")
    elif row.quality is not None:
        marks.append(f"**{row.quality:.0%}** :small[:gray[expected]]")
    if assigned := assignee_badge(row):
        # Two people's lists outweigh what the model expects of its own.
        marks = [assigned] if row.double_indexing == "differs" else [*marks, assigned]
    if marks:
        state.markdown(" ".join(marks), text_alignment="right")


def _labels(project: Project, row: DocumentRow) -> str:
    if row.blind:
        return ":small[:gray[To be indexed without suggestions]]"
    if row.release:
        names = list(map(project.vocabulary.name, row.machine_labels))
        return f":small[:gray[Machine labels]] {badges(names, 'violet', 28)}"
    if row.suggestions is None:
        return ":small[:gray[Not tagged yet]]"
    names = [project.vocabulary.name(label.id) for label in row.suggestions if label.selected]
    return badges(names, "gray", 28) or ":small[:gray[No label is likely enough to select]]"
