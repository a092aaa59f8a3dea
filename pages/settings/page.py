"""A project's own choices."""

from urllib.parse import urlsplit

import streamlit as st

from laff_app.pages.settings.rules import show_rules
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.languages import choose_language
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_core import InputError, Project
from laff_core.frontend import counted


def render(project: Project) -> None:
    st.title("Settings", anchor=False)
    roles.explain("admin", "change these")
    sections = {
        "Text": _text_settings,
        "Fields": _fields,
        "Suggestions": _suggestions,
        "Rules": show_rules,
        "Catalogue": _catalogue,
        "People": _people,
        "REST API": _api,
        "Delete the project": _deletion,
    }
    for title, section in sections.items():
        with st.container(border=True, width=900), shown_errors():
            st.subheader(title, anchor=False)
            section(project)


def _fields(project: Project) -> None:
    stored = project.settings().learn_fields
    names = list(dict.fromkeys([*project.fields.names(), *stored]))
    if not names:
        st.caption("Models can learn from a record's other columns. These documents have none.")
        return
    chosen = st.multiselect(
        "Fields that models learn from",
        names,
        stored,
        placeholder="None: only the title and the text",
        help="Choose those that a new document has before it is indexed, such as its series or "
        "its author's keywords.",
        disabled=not roles.may("admin"),
    )
    with st.container():
        for warning in project.fields.warnings(chosen):
            st.warning(plain(warning), icon=":material/warning:")
    with st.container(horizontal=True, vertical_alignment="center"):
        lock = roles.lock("admin", chosen == stored)
        if st.button("Save the fields", type="primary", **lock):
            _save(project, learn_fields=chosen)
        st.caption("A change applies to the next training.")


def _suggestions(project: Project) -> None:
    settings = project.settings()
    if project.models.active() is None:
        st.caption("Once there is a model, choose its strategy here, and how it ranks rare labels.")
        return
    with st.spinner("Loading the model"):
        strategies = ["", *project.models.load().strategies]
    stored = (
        settings.strategy if settings.strategy in strategies else "",
        settings.rare,
        settings.more,
    )
    left, middle, right = st.columns(3, gap="medium")
    strategy = left.selectbox(
        "Strategy",
        strategies,
        strategies.index(stored[0]),
        format_func=lambda name: name or "Each model's own",
        help="How the labels of segments become those of a document.",
        disabled=not roles.may("admin"),
    )
    rare = middle.slider(
        "Rare labels",
        0.0,
        1.0,
        settings.rare,
        0.1,
        help="How far they move up in the order.",
        disabled=not roles.may("admin"),
    )
    more = right.slider(
        "Fewer or more labels",
        -1.0,
        1.0,
        settings.more,
        0.1,
        help="Moves the threshold from which labels are selected. At 0 it is the model's own.",
        disabled=not roles.may("admin"),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        same = (strategy, rare, more) == stored
        if st.button("Save", key="save_suggestions", type="primary", **roles.lock("admin", same)):
            _save(project, strategy=strategy, rare=rare, more=round(more, 6))
        links.page_link(
            "evaluate", "See what each choice scores", ":material/leaderboard:", view="models"
        )


def _people(project: Project) -> None:
    shown = project.settings().figures_by_person
    with st.container(horizontal=True, vertical_alignment="center"):
        action = "Turn off figures by person" if shown else "Turn on figures by person"
        if st.button(action, **roles.lock("admin")):
            _save(project, figures_by_person=not shown)
        whose = "each person's figures" if shown else "only the whole team's figures"
        st.caption(f"Activity, agreement and the month's report show {whose}.")


def _catalogue(project: Project) -> None:
    with st.form("subject_scheme", border=False):
        code = st.text_input(
            "The vocabulary's code in exported MARC records (650 $2)",
            project.settings().subject_scheme,
            placeholder="As in your indexed records, or by the labels' URIs",
            help="Such as mesh, gnd or yso/fin. Where LAFF cannot tell, it writes local.",
            disabled=not roles.may("admin"),
        )
        if st.form_submit_button("Save the code", **roles.lock("admin")):
            _save(project, subject_scheme=code)


def _api(project: Project) -> None:
    address, stored = urlsplit(st.context.url or ""), project.settings().uri_prefix
    st.markdown("Point Annif's clients at this address, with the project's name as its id.")
    st.code(f"{address.scheme}://{address.netloc}/v1/", language=None)
    if session.account_name():
        links.page_link("account", "They need a token from your account", ":material/key:")
    with st.form("uri_prefix", border=False):
        prefix = st.text_input(
            "Prefix that makes a URI of a label's id",
            stored,
            placeholder="such as http://id.nlm.nih.gov/mesh/",
            help="Annif's clients expect URIs. Ids that are URIs already are left as they are.",
            disabled=not roles.may("admin"),
        )
        if st.form_submit_button("Save the prefix", **roles.lock("admin")):
            _save(project, uri_prefix=prefix)


def _save(project: Project, **choices: object) -> None:
    with shown_errors():
        project.configure(**choices)
        confirm_done("Saved.")
        st.rerun()


def _deletion(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Delete…", **roles.lock("admin")):
            _confirm_deletion(project)
        st.caption("Its documents, corrections and models go for good.")


@st.dialog("Delete this project?")
def _confirm_deletion(project: Project) -> None:
    documents = counted(sum(project.documents.counts().values()), "document")
    corrections = counted(project.corrections.history(limit=0).total, "correction")
    models = counted(len(project.models.all()), "model")
    st.markdown(f"This deletes {documents}, {corrections} and {models}. It cannot be undone.")
    with st.form("delete_project", border=False):
        name = st.text_input(f"Type **{plain(project.name)}** to confirm")
        if st.form_submit_button("Delete for good", type="primary"):
            with shown_errors():
                _delete(project, name)


def _delete(project: Project, typed: str) -> None:
    if typed.strip() != project.name:
        raise InputError("That is not the project's name.")
    if running := project.jobs.unfinished():
        raise InputError(f"A job ({running[0].kind}) is under way. Cancel it, or let it finish.")
    project.delete()
    session.leave_project()
    links.open_page("start", project=None, new=1)


def _text_settings(project: Project) -> None:
    settings, changed_key = project.settings(), session.scoped("text_settings_changed")
    infos = {info.name: info for info in project.segmenting.describe()}
    left, right = st.columns(2, gap="medium")
    with left:
        language = choose_language(settings.language, disabled=not roles.may("admin"))
    segmenter = right.selectbox(
        "Segmenter",
        list(infos),
        list(infos).index(settings.segmenter),
        format_func=lambda name: name if infos[name].ready else f"{name} (not set up)",
        disabled=not roles.may("admin"),
    )
    right.caption(plain(f"{infos[segmenter].purpose}. {infos[segmenter].note}"))
    same = (language, segmenter) == (settings.language, settings.segmenter)
    if st.button("Save", key="save_text", type="primary", **roles.lock("admin", same)):
        with shown_errors():
            project.configure(language=language, segmenter=segmenter)
            st.session_state[changed_key] = True
            confirm_done("Saved.")
            st.rerun()
    _resegmenting(project)
    if st.session_state.get(changed_key) and project.models.active():
        advice = "Models keep the language that they were trained in. Train a new one"
        links.page_link("train", advice, ":material/info:")


def _resegmenting(project: Project) -> None:
    total, own_key = sum(project.documents.counts().values()), session.scoped("resegment_job")
    if running := project.jobs.unfinished("resegment"):
        job_progress(project, running[0], "Segmenting")
        return
    if not total:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Segment {counted(total, 'document')} again", **roles.lock("admin")):
            st.session_state[own_key] = project.jobs.submit("resegment").id
            st.rerun()
        st.caption("A change applies to new text, until you do this. Corrections are kept.")
    if own := st.session_state.get(own_key):
        job = project.jobs.get(own)
        job_outcome(job, "Segmenting")
        if job.result:
            changed = counted(job.result["changed"], "document")
            st.success(f"Done: {changed} got other segments.", icon=":material/check:")
            if job.result["warning"]:
                st.warning(plain(job.result["warning"]), icon=":material/warning:")
