"""Past releases: each promise beside what its audit has measured."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_app.pages.shared.paging import page_buttons, slice_page
from laff_core import Project
from laff_core.frontend import Estimate, Release, counted, percent

_PAGE_SIZE = 10
_WIDTHS = [3, 1.7, 3, 2, 1.4]
_OUTCOMES = {
    "holds": ":green-badge[:material/check: holds]",
    "unclear": ":orange-badge[lower, within chance]",
    "short": ":red-badge[:material/warning: falls short]",
}


def show_warnings(project: Project) -> None:
    for warning in project.releases.warnings():
        advice = "An admin can take it back under Release."
        st.error(f"{plain(warning)} {advice}", icon=":material/warning:")


def show_releases(project: Project) -> None:
    if not (releases := project.releases.all()):
        return
    page = slice_page("releases", None, _PAGE_SIZE, releases)
    st.subheader("Releases and their audits", anchor=False)
    with st.container(key="laff_rows_releases", gap=None):
        with st.container():
            titles = ("Release", "Promised", "Measured, with 90% intervals", "Audit", "")
            for column, title in zip(st.columns(_WIDTHS), titles, strict=True):
                column.caption(title)
        for release in page.rows:
            with st.container():
                _show_release(project, release)
    page_buttons("releases", page.total, _PAGE_SIZE)


def _show_release(project: Project, release: Release) -> None:
    what, promised, measured, state, action = st.columns(_WIDTHS, vertical_alignment="center")
    out = f", {release.out:,} still unreviewed" * (release.out != release.documents)
    facts = f"{session.local_time(release.created_at)} · {release.user} · model {release.model}"
    what.markdown(
        f"**{release.number}** · {counted(release.documents, 'document')}{out}  \n"
        f":small[:gray[{plain(facts, 70)}]]"
    )
    recall = percent(release.recall) if release.recall else "any"
    promised.markdown(f"Precision {percent(release.precision)}  \nRecall {recall}")
    with state, st.container(gap=None):
        if audit := release.audit:
            measured.markdown(f"{_interval(audit.precision)}  \n{_interval(audit.recall)}")
            is_early = release.to_audit and audit.outcome != "short"
            verdict = "" if is_early else _OUTCOMES[audit.outcome]
            st.markdown(f"{verdict} :small[:gray[{audit.documents:,} done]]")
        else:
            measured.markdown(":gray[Nothing is audited yet]")
        if release.to_audit:
            links.page_link(
                "inspect",
                f"**{release.to_audit:,} to audit**",
                ":material/arrow_forward:",
                queue="audit",
            )
    if release.out and action.button(
        "Take back…", key=f"take_back_{release.number}", **roles.lock("admin")
    ):
        _confirm_taking_back(project, release)


def _interval(share: Estimate) -> str:
    return f"**{share.value:.0%}** :gray[({share.low:.0%} to {share.high:.0%})]"


@st.dialog("Take this release back?")
def _confirm_taking_back(project: Project, release: Release) -> None:
    number = counted(release.out, "document")
    st.markdown(f"This takes the machine labels off {number}, which then wait in the inbox again.")
    st.caption("What people have confirmed stays. So do the files that were exported.")
    if st.button(f"Take back {number}", type="primary"):
        with shown_errors():
            returned = project.releases.take_back(release.number)
            confirm_done(f"Took back {counted(returned, 'document')}.")
            st.rerun()
