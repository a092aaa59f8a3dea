"""Inbox: take in new documents, share them out, work through them, and export the result."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta, timezone
from functools import partial

import streamlit as st

from laff_app.pages.inbox import listing
from laff_app.pages.inbox.attention import show_attention
from laff_app.pages.inbox.audits import show_releases, show_warnings
from laff_app.pages.inbox.batch import export_batch
from laff_app.pages.inbox.listing import WAITING
from laff_app.pages.inbox.releasing import show_release_form
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.downloads import export_button
from laff_app.pages.shared.jobs import follow_training, job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, empty_state
from laff_app.pages.shared.paging import page_buttons, read_page
from laff_app.pages.shared.uploads import drop_zone, import_status
from laff_app.pages.shared.view_switch import view_switch
from laff_core import InputError, Project
from laff_core.frontend import DocumentFilter, counted

_PAGE_SIZE = 20
# No name is blank, so this cannot be mistaken for one. The filter's word for nobody is "".
_EVERYONE = " "


def render(project: Project) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    # First, so that a model that arrives while the rest is drawn is noticed.
    with st.container():
        follow_training(project)
    with heading:
        view = view_switch("Inbox", "inbox_view", ["documents", "release"])
    with st.container():
        show_warnings(project)
    if view == "release":
        show_release_form(project, listing.ticked_among(project, WAITING))
        show_releases(project)
        return
    _take_in(project)
    with st.container():
        show_attention(project)
    with st.container(horizontal=True, gap="medium"):
        chosen = listing.choose_stage(project)
        if chosen.stage == "waiting":
            chosen = replace(chosen, assignee=_choose_assignee(project))
    is_empty = not project.documents.count(chosen)
    listed = chosen if is_empty else listing.narrow(project, chosen)
    page = read_page("inbox", listed, _PAGE_SIZE, partial(project.documents.find, listed))
    ticked = listing.ticked_among(project, listed)
    with heading:
        _share_out(project, listed, ticked)
        _export_menu(project)
        start = "Start curating" if roles.may("curator") else "Start reading"
        if st.button(start, type="primary", disabled=not page.rows):
            links.open_page("inspect", document=page.rows[0].id, **listing.queue(listed))
    if is_empty:
        _nothing_waiting(project)
        return
    listing.show_actions(project, listed, page.total, ticked)
    with st.container(key="laff_rows_inbox", gap=None):
        for row in page.rows:
            with st.container():
                listing.show_row(project, row, listed)
    page_buttons("inbox", page.total, _PAGE_SIZE)


def _choose_assignee(project: Project) -> str | None:
    """Whose documents to list: None for everyone's, and "" for nobody's."""
    total = project.documents.count(WAITING)
    loads = {name: count for name, count in project.inbox.assignees().items() if name and count}
    if not loads:
        return None
    titles = {_EVERYONE: f"All · {total:,}"}
    titles |= {name: f"{plain(name, 30)} · {count:,}" for name, count in sorted(loads.items())}
    if unassigned := project.documents.count(
        DocumentFilter(splits=("inbox",), assignee="", stage="waiting")
    ):
        titles[""] = f"Unassigned · {unassigned:,}"
    key = session.scoped("inbox_assignee")
    if st.session_state.get(key) not in titles:
        st.session_state[key] = session.curator() if session.curator() in loads else _EVERYONE
    choice = st.pills(
        "Assignee",
        list(titles),
        format_func=titles.__getitem__,
        required=True,
        key=key,
        label_visibility="collapsed",
    )
    return None if choice == _EVERYONE else choice


def _nothing_waiting(project: Project) -> None:
    confirmed = project.inbox.confirmed_count()
    released = project.documents.count(DocumentFilter(stage="released"))
    if confirmed or released:
        done = f"{counted(confirmed, 'document')} confirmed" + f" and {released:,} released" * bool(
            released
        )
        advice = f"{done} so far. Export them, or drop in more."
        empty_state("All done", advice)
    else:
        advice = "Drop new documents above. They are tagged in the background, for you to confirm."
        empty_state("The inbox is empty", advice)


def _take_in(project: Project) -> None:
    uploader, progress = st.container(), st.container()
    with progress:
        import_status(project, earlier=False)
        _tagging(project)
    with uploader:
        drop_zone(project, "Drop new documents here: records, PDF, Word, text, tables or a zip")


def _tagging(project: Project) -> None:
    if project.models.active() is None:
        if project.documents.counts()["inbox"] and not project.jobs.unfinished("train"):
            links.page_link("train", "Train a model, to have these tagged", ":material/info:")
        return
    missing = project.predictions.missing(("inbox",))
    if not missing:
        return
    job = next(iter(project.jobs.recent("tag", limit=1)), None)
    if not roles.may("curator"):
        if job and not job.finished:
            job_progress(project, job, "Tagging")
    elif job and job.state in ("failed", "cancelled"):
        job_outcome(job, "Tagging")
        if st.button(f"Tag {counted(missing, 'document')}"):
            project.jobs.tag()
            st.rerun()
    else:
        job_progress(project, job if job and not job.finished else project.jobs.tag(), "Tagging")


def _share_out(project: Project, listed: DocumentFilter, ticked: Sequence[str]) -> None:
    """Deal out the ticked documents, else the listed person's, else those that nobody has."""
    pool = listed if listed.assignee else replace(listed, assignee="")
    if listed.stage == "released":
        pool, ticked = replace(WAITING, assignee=""), []
    size = len(ticked) or project.documents.count(pool)
    kind = "ticked " if ticked else "listed " if listed.assignee else "unassigned "
    open_key, names_key = session.scoped("inbox_share"), session.scoped("inbox_share_names")
    double_key = session.scoped("inbox_share_double")

    def finish(message: str) -> None:
        listing.ticks().clear()
        st.session_state[open_key] = False
        confirm_done(message)

    def share() -> None:
        typed = (" ".join(name.split()) for name in st.session_state[names_key].split(","))
        names = list(dict.fromkeys(filter(None, typed)))
        if not names:
            raise InputError("Give at least one name to share the documents among.")
        names = session.account_admin().curators_named(names)
        ids, double = ticked or project.documents.ids(pool), st.session_state[double_key] / 100
        shares = project.inbox.share(names, ids, double, listed.assignee or None)
        finish("Shared out: " + ", ".join(f"{name} {count:,}" for name, count in shares.items()))

    def take_back() -> None:
        project.inbox.assign(ticked or project.documents.ids(pool), None, listed.assignee or None)
        finish(f"{counted(size, 'document')} now unassigned.")

    with st.popover(
        "Share out",
        icon=":material/group:",
        key=open_key,
        on_change="rerun",
        **roles.lock("curator"),
    ):
        if not size:
            st.markdown("No document is unassigned. Tick some, or choose a person, to reassign.")
            return
        with st.form("inbox_share_form", border=False, width=340):
            st.text_input(
                f"Share {counted(size, kind + 'document')} evenly among",
                ", ".join(filter(None, project.inbox.assignees())) or session.curator(),
                key=names_key,
                help="Names with commas between them, as the sidebar shows them to each person.",
            )
            st.number_input(
                "Percent to give to two people, blind",
                0,
                100,
                step=5,
                key=double_key,
                help="They are drawn at random. Each person indexes them without suggestions or "
                "the other's labels, and History shows how far they agree.",
            )
            with st.container(horizontal=True):
                st.form_submit_button("Assign", type="primary", on_click=share)
                if ticked or listed.assignee:
                    st.form_submit_button("Unassign", on_click=take_back)


def _export_menu(project: Project) -> None:
    key = session.scoped("inbox_export")
    with st.popover("Export", icon=":material/download:", key=key, on_change="rerun"):
        export_batch(project)
        _confirmed(project)
        aided = replace(WAITING, without_blind=True)
        waiting = project.documents.count(aided)
        ready = bool(waiting and project.models.active())
        st.markdown("**Suggestions**")
        st.caption(f"For the {counted(waiting, 'document')} waiting, each with its evidence.")
        with st.container(horizontal=True):
            for format in ("xlsx", "csv"):
                export_button(
                    project, "predictions", format, "suggestions", not ready, within=aided
                )


def _confirmed(project: Project) -> None:
    # A day begins at the user's midnight, not the server's.
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    day = st.date_input(
        "**Confirmed since**",
        datetime.now(zone).date(),
        format="YYYY-MM-DD",
        key=session.scoped("inbox_since"),
        width=280,
    )
    since = datetime.combine(day, time(), zone)
    count = project.inbox.confirmed_count(since)
    st.caption(f"{counted(count, 'document')} confirmed since the start of that day.")
    with st.container(horizontal=True):
        for format in ("jsonl", "csv"):
            stem = f"confirmed-since-{day}"
            export_button(
                project, "documents", format, stem, not count, since=since, confirmed=True
            )
