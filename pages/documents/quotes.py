"""One document's findings in a dialog, where each quote can be accepted or rejected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import shown_errors, warn
from laff_app.pages.shared.origins import origin_badge
from laff_app.pages.shared.paging import page_buttons, slice_page
from laff_core import Edit, Project
from laff_core.frontend import Finding, Quote

_PAGE_SIZE, _LONGEST = 15, 900
_STATUSES = {
    "checked": ":green-badge[**✎ checked**]",
    "imported": ":blue-badge[■ imported]",
    "suggested": ":gray[*? suggested*]",
}


@st.dialog("Quotes", width="medium", on_dismiss="rerun")
def quotes_dialog(project: Project, document: str, labels: Sequence[str], checked: bool) -> None:
    """The quotes for these labels. None means all that the document has."""
    with shown_errors():
        title = project.documents.titles([document]).get(document) or document
        links.page_link(
            "inspect", f"**{plain(title, 80)}**", ":material/article:", document=document
        )
        findings = project.findings.of(document, checked)
        lines: list[tuple[Finding, Quote | None]] = [
            (finding, quote)
            for finding in findings
            if not labels or finding.label in labels
            for quote in finding.quotes or (None,)
        ]
        if not lines:
            st.caption("Nothing is left here. History can bring it back.")
        page = slice_page("quotes", (document, tuple(labels)), _PAGE_SIZE, lines)
        with st.container(key="laff_rows_quotes", gap=None):
            for at, (finding, quote) in enumerate(page.rows):
                with st.container(gap="xsmall"):
                    if at == 0 or page.rows[at - 1][0] is not finding:
                        _show_heading(project, document, finding)
                    _show_quote(project, document, finding, quote)
        page_buttons("quotes", page.total, _PAGE_SIZE)


def _show_heading(project: Project, document: str, finding: Finding) -> None:
    name = plain(project.vocabulary.name(finding.label), 80)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{name}** &ensp;{_STATUSES[finding.status]}", width="stretch")
        # Rejecting every sentence would leave the label on the document.
        edit = Edit("reject", document, labels=[finding.label])
        _button(project, "Reject on the whole document", edit, type="tertiary")


def _show_quote(project: Project, document: str, finding: Finding, quote: Quote | None) -> None:
    if quote is None:
        st.caption("No sentence has it. It is a label of the document as a whole.")
        return
    body, buttons = st.columns([3, 1], vertical_alignment="center")
    with body, st.container(gap=None):
        st.markdown(plain(quote.text, _LONGEST))
        source = f":small[{origin_badge(quote)} :gray[· segment {quote.position + 1}]]"
        links.document_link(document, source, quote.position + 1, finding.label)
    accept = Edit("accept", document, quote.span, [finding.label], quote=quote.text)
    with buttons, st.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        # Gone and not disabled, since a disabled button would keep Escape from the dialog.
        if quote.origin != "checked":
            _button(project, "Accept", accept)
        _button(project, "Reject", replace(accept, action="reject"))


def _button(
    project: Project, text: str, edit: Edit, type: Literal["secondary", "tertiary"] = "secondary"
) -> None:
    def record() -> None:
        with shown_errors(warn):
            project.corrections.record(edit, session.curator(), project.settings().active_model)

    key = f"quote_{edit.action}_{edit.labels}_{edit.span}"
    st.button(text, key=key, type=type, on_click=record, **roles.lock("curator"))
