"""Compare models and strategies on held-out documents, and pick the project's defaults."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.evaluate.comparison import show_groups, show_ranks
from laff_app.pages.evaluate.dial import show_dial
from laff_app.pages.evaluate.score_jobs import report_or_progress, usual_strategy
from laff_app.pages.evaluate.summary import show_summary
from laff_app.pages.evaluate.systems import METRICS, System
from laff_app.pages.experiments.view import show_experiments
from laff_app.pages.shared import session
from laff_app.pages.shared.charts import COLOURS
from laff_app.pages.shared.notices import empty_state
from laff_app.pages.shared.view_switch import view_switch
from laff_core import Project
from laff_core.frontend import SPLITS, ModelInfo, Report, counted

_MOST_MODELS = 4
_VIEWS = ("summary", "models", "experiments")


def render(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="laff_title"):
        view = view_switch("Evaluate", "evaluate_view", _VIEWS, models="Ranks and strategies")
    if view == "experiments":
        show_experiments(project)
        return
    models = project.models.all()
    if not models:
        empty_state("No model to evaluate", "Train one, and its scores will be here.", "train")
        return
    active = next((model.number for model in models if model.active), models[0].number)
    if view == "summary" and (split := project.reports.largest_split()):
        show_summary(project, active, split)
    elif splits := [split for split in SPLITS if project.reports.size(split)]:
        _show_models(project, models, active, splits)
    else:
        advice = "A model can only be scored on labelled documents in dev or test. Import some."
        empty_state("No held-out documents", advice, "start")


def _show_models(
    project: Project, models: Sequence[ModelInfo], active: int, splits: list[str]
) -> None:
    numbers, split, corrected = _choices({x.number: x.recipe for x in models}, active, splits)
    with st.container():
        found = [
            report_or_progress(project, number, split, corrected, numbers) for number in numbers
        ]
    if not numbers:
        st.info("Choose a model to see its scores.", icon=":material/info:")
    if reports := [report for report in found if report]:
        _show_reports(project, reports, active, corrected)


def _choices(
    recipes: dict[int, str], active: int, splits: list[str]
) -> tuple[list[int], str, bool]:
    def name(number: int) -> str:
        recipe = f" · {recipes[number]}" * (len(set(recipes.values())) > 1)
        return f"Model {number}{recipe}" + " (active)" * (number == active)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        chosen = st.multiselect(
            "Models",
            list(recipes),
            [active],
            format_func=name,
            max_selections=_MOST_MODELS,
            key=session.scoped(f"evaluate_models_{active}"),
        )
        split = st.segmented_control(
            "Split",
            splits,
            default=splits[0],
            required=True,
            format_func=str.capitalize,
            key=session.scoped("evaluate_split"),
            help="Choose defaults on dev, and keep test for the figure that you report.",
        )
        corrected = st.toggle(
            "Count corrections",
            key=session.scoped("evaluate_corrected"),
            help="Scores use the imported labels, because people tend to accept what a model "
            "suggests. Turn this on to score against the labels as corrected.",
        )
    return chosen, split, corrected


def _show_reports(
    project: Project, reports: Sequence[Report], active: int, corrected: bool
) -> None:
    st.caption(_scope(reports, corrected))
    chosen = {report.model: usual_strategy(project, report) for report in reports}
    offered = list(dict.fromkeys(name for report in reports for name in report.strategies))
    # Models of different recipes may have no strategy in common, and each must be seen.
    usual = list(dict.fromkeys([*offered[:2], *chosen.values()]))
    with st.container(horizontal=True, gap="medium"):
        metric = st.segmented_control(
            "Metric",
            list(METRICS),
            default="RP",
            required=True,
            key=session.scoped("evaluate_metric"),
            help="\n\n".join(f"**{name}**: {meaning}" for name, meaning in METRICS.items()),
        )
        strategies = st.pills(
            "Strategies",
            offered,
            selection_mode="multi",
            default=offered if len(reports) == 1 else usual,
            key=session.scoped(f"evaluate_strategies_{offered}_{usual}_{len(reports) == 1}"),
        )
    pairs = [(x, name) for x in reports for name in x.strategies if name in (strategies or offered)]
    systems = [
        System(
            (f"model {report.model} · {name}" if len(reports) > 1 else name)
            + " (in use)" * (report.model == active and name == chosen[active]),
            COLOURS[place % len(COLOURS)],
            report,
            name,
        )
        for place, (report, name) in enumerate(pairs)
    ]
    ranks, groups, dial = st.tabs(["By rank", "By label frequency", "Rare-label dial and defaults"])
    with ranks:
        show_ranks(project, systems, metric)
    with groups:
        show_groups(systems, metric)
    with dial:
        report = next((x for x in reports if x.model == active), reports[0])
        show_dial(project, systems, report, is_active=report.model == active)


def _scope(reports: Sequence[Report], corrected: bool) -> str:
    """What the reports were measured on, which is the same for all of them."""
    first = reports[0]
    documents = counted(first.documents, f"held-out {first.split} document")
    notes = [f"Scored on {documents}{' as corrected' * corrected}, with {first.dials}."]
    if first.split == "dev":
        notes.append("They are the part of dev that no model is fitted on.")
    if first.memorised:
        who = f"model {first.model}" if len(reports) == 1 else "one of these models"
        notes.append(
            f"That leaves out {first.memorised:,}, because {who} was trained or tuned on them, or "
            "on their near-duplicates."
        )
    notes += [
        f"{report.unknown:.1f}% of their labels are unknown to model {report.model}, and count as "
        "missed."
        for report in reports
        if report.unknown
    ]
    return " ".join(notes)
