"""One model in detail, and what changed since the model that was active before it."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from laff_app.pages.shared import links
from laff_app.pages.shared.curves import show_curves
from laff_app.pages.shared.markup import counted, plain
from laff_app.pages.train.scores import HEADLINE
from laff_core.jobs.queue import Job
from laff_core.services.models.info import Comparison, LabelChange, ModelInfo

_VERDICTS = {
    "better": "Clearly better than model {against} on the same {documents}.",
    "same": "No clear difference from model {against} on the same {documents}.",
    "worse": "Clearly worse than model {against} on the same {documents}.",
    "too few": "Compared with model {against} on the same {documents}.",
}


def show_changes(model: ModelInfo, job: Job | None) -> None:
    comparison = model.comparison
    title = f"What changed in model {model.number}" if comparison else f"Model {model.number}"
    st.subheader(title, anchor=False)
    if comparison:
        _comparison(model, comparison)
    elif model.scores:
        st.markdown(f"Checked on {counted(model.checked, 'dev document')}.")
        for column, (name, meaning) in zip(
            st.columns(len(HEADLINE)), HEADLINE.items(), strict=True
        ):
            column.metric(name, f"{model.scores[name]:.1f}", help=meaning, border=True)
    else:
        st.markdown("There were no dev documents to check it on, so it has no scores.")
    if job and job.interruption:
        st.caption(f":material/history: Its training was resumed after {job.interruption}.")
    for note in model.notes:
        st.info(plain(note), icon=":material/info:")
    with st.expander("Learning curves and settings"):
        if job:
            show_curves(job)
        settings = (f"{key}: {value}" for key, value in model.settings.items() if value is not None)
        st.caption(plain(" · ".join(settings)))


def _comparison(model: ModelInfo, comparison: Comparison) -> None:
    documents = counted(comparison.documents, "dev document")
    verdict = _VERDICTS[comparison.verdict].format(against=comparison.against, documents=documents)
    st.markdown(verdict + (" It is the active model." if model.active else " It is not active."))
    names = [name for name in HEADLINE if name in comparison.after]
    followed, *columns = st.columns([1.4, *[1] * len(HEADLINE)])
    followed.metric(
        "Corrections followed",
        f"{comparison.followed_after:,} of {comparison.corrections:,}",
        **_change(comparison.followed_before, comparison.followed_after, ","),
        help="Of the segments and documents corrected since the earlier model.",
        border=True,
    )
    for column, name in zip(columns, names, strict=False):
        before, after = comparison.before[name], comparison.after[name]
        column.metric(
            name,
            f"{after:.1f}",
            **_change(round(before, 1), round(after, 1), ".1f"),
            help=HEADLINE[name],
            border=True,
        )
    if comparison.gained or comparison.lost:
        gained, lost = st.columns(2, gap="medium")
        with gained:
            _labels("Labels that gained", comparison.gained)
        with lost:
            _labels("Labels that lost", comparison.lost)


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
            detail = f":gray[· {figures} on {counted(change.documents, 'dev document')}]"
            links.page_link("documents", f"{plain(change.name, 40)} {detail}", label=change.id)
    if not changes:
        st.caption("None.")
