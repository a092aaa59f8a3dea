"""One model in detail, and what changed since the model that was active before it."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from laff_app.pages.shared import links
from laff_app.pages.shared.curves import show_curves
from laff_app.pages.shared.markup import plain
from laff_app.pages.train.scores import HEADLINE
from laff_core import Project
from laff_core.frontend import (
    Comparison,
    Job,
    LabelChange,
    ModelInfo,
    Scoreboard,
    counted,
    describe_conditions,
)

_VERDICTS = {
    "better": "Its first five suggestions are clearly better than those of model {against}.",
    "same": "Its first five suggestions are about as good as those of model {against}.",
    "worse": "Its first five suggestions are clearly worse than those of model {against}.",
    "too few": "There are too few documents to tell whether it is better than model {against}.",
}


def show_changes(project: Project, model: ModelInfo, board: Scoreboard, job: Job | None) -> None:
    """Show a model, with the same figures as its row on the scoreboard."""
    number, then = model.number, model.comparison
    st.subheader(f"What changed in model {number}" if then else f"Model {number}", anchor=False)
    now = project.reports.comparison(model)
    state = "It is the active model." if model.active else "It is not active."
    st.markdown(f"It learned from {model.learned_from}. {_verdict(number, board, now)} {state}")
    row = board.rows.get(number)
    # Tiles as wide as their content wrap on a narrow screen, where columns would cut the figures.
    with st.container(horizontal=True):
        if row:
            for name, (title, meaning) in HEADLINE.items():
                after = round(row.scores[name], 1)
                change = _change(round(now.before[name], 1), after, ".1f") if now else {}
                st.metric(
                    f"{title} :gray[{plain(name)}]",
                    f"{after:.1f}%",
                    **change,
                    help=meaning,
                    border=True,
                    width="content",
                )
    if row:
        used = board.conditions([number, now.against] if now else [number])
        st.caption(f"{'Both are scored' if now else 'Scored'} on {board.scope}, {used}.")
    elif model.scores and number not in board.pending:
        figures = ", ".join(f"{x} {model.scores[x]:.1f}" for x in HEADLINE if x in model.scores)
        used = describe_conditions(
            {number: model.strategy} if model.strategy else {}, model.rare, model.more
        )
        documents = counted(model.checked, "held-out document")
        st.caption(plain(f"When it was trained, it scored {figures} on {documents}, {used}."))
    if now and (now.gained or now.lost):
        gained, lost = st.columns(2, gap="medium")
        with gained:
            _labels("Labels that gained", now.gained)
        with lost:
            _labels("Labels that lost", now.lost)
    if job and job.interruption:
        st.caption(f":material/history: Its training was resumed after {job.interruption}.")
    if model.notes:
        st.info("  \n".join(map(plain, model.notes)), icon=":material/info:")
    with st.expander("Learning curves and settings"):
        if job:
            show_curves(job)
        settings = (f"{key}: {value}" for key, value in model.settings.items() if value is not None)
        st.caption(plain(" · ".join(settings)))


def _verdict(number: int, board: Scoreboard, comparison: Comparison | None) -> str:
    if comparison:
        return _VERDICTS[comparison.verdict].format(against=comparison.against)
    if number in board.memorised:
        return "It has no scores, because it learned from the documents that were to test it."
    return "" if board.documents else "No labelled documents were held back to test it on."


def _change(before: float, after: float, style: str) -> dict[str, Any]:
    if before == after:
        return {"delta": "no change", "delta_color": "off", "delta_arrow": "off"}
    return {"delta": f"{after - before:+{style}}", "delta_description": f"was {before:{style}}"}


def _labels(title: str, changes: Sequence[LabelChange]) -> None:
    # A frequent label can be listed for a change too small to show.
    changes = [change for change in changes if round(change.before) != round(change.after)]
    st.markdown(f"**{title}**")
    with st.container(gap="xsmall"):
        for change in changes[:8]:
            figures = f"F1 {change.before:.0f} → {change.after:.0f}"
            detail = f":gray[· {figures} on {counted(change.documents, 'document')}]"
            links.page_link("documents", f"{plain(change.name, 40)} {detail}", label=change.id)
    if not changes:
        st.caption("None.")
