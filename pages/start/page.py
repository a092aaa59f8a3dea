"""Three steps from nothing to a trained model."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.eurlex_files import eurlex_files
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.languages import choose_language
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_app.pages.shared.preliminary import show_preliminary_notice
from laff_app.pages.shared.uploads import DOCUMENT_FORMATS, import_form, import_status, model_upload
from laff_core import InputError, Project
from laff_core.frontend import DEMO, EURLEX57K, DocumentFilter, ModelInfo, Sample, language_named

_DOCUMENTS_EXAMPLE = """\
{"id": "d1", "title": "Honey imports", "text": "Ghana has sent its plan.", "labels": ["12", "31"]}
{"id": "d2", "title": "Still to be tagged", "text": "A document without labels goes to the inbox."}\
"""
_VOCABULARY_EXAMPLE = """\
id\tname\tparents\tsynonyms\tdefinition
10\tanimal product
12\thoney\t10\tcomb honey|honeydew\tWhat bees make from nectar.
31\tGhana\
"""
_SPLITS = {
    "train": "The model learns from these.",
    "dev": "Held back, to tune each model and to check it.",
    "test": "Held back, for final scores.",
    "inbox": "New documents: waiting for their labels, or released without review.",
}


def render(project: Project | None) -> None:
    if project is None or session.param("new"):
        _welcome()
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Start", anchor=False)
        if roles.may("admin"):
            links.page_link("start", "New project", ":material/add:", new=1)
    st.subheader("1. Bring documents and a vocabulary", anchor=False)
    form, status = st.container(), st.container()
    with status:
        import_status(project, earlier=True)
    with form:
        roles.explain("admin", "import a corpus or a vocabulary")
        if roles.may("admin"):
            import_form(project, with_vocabulary=True)
    with st.expander("What the files look like"):
        st.markdown(
            f"{DOCUMENT_FORMATS} You see what was read, and can choose the columns, before "
            "anything is stored. Documents may be one on each line of a `.jsonl` file:"
        )
        st.code(_DOCUMENTS_EXAMPLE, language="json")
        st.markdown("A vocabulary may be SKOS, MeSH, or a table such as this:")
        st.code(_VOCABULARY_EXAMPLE, language=None)
    st.subheader("2. See what was read", anchor=False)
    _contents(project)
    st.subheader("3. Train", anchor=False)
    _training(project)


def _contents(project: Project) -> None:
    counts, labels = project.documents.counts(), project.vocabulary.labels()
    if not labels and not any(counts[split] for split in _SPLITS):
        st.caption("Nothing has been imported yet.")
        return
    used = sum(1 for count in project.vocabulary.counts().values() if count)
    figures = [(x.title(), counts[x], meaning) for x, meaning in _SPLITS.items() if counts[x]]
    figures.append(("Labels", len(labels), f"{used:,} occur in train."))
    columns = st.columns(len(_SPLITS) + 1)
    for column, (title, count, meaning) in zip(columns, figures, strict=False):
        column.metric(title, f"{count:,}", help=meaning, border=True)
    with st.container(gap="xsmall"):
        for row in project.documents.find(DocumentFilter(), limit=3).rows:
            names = ", ".join(map(project.vocabulary.name, row.labels)) or "no labels"
            title = plain(row.title or row.excerpt, 70)
            links.document_link(row.id, f"{title} :gray[· {plain(names, 70)}]")
    for sample in project.samples.started():
        st.caption(sample.credit)


def _training(project: Project) -> None:
    latest = project.jobs.recent("train", limit=1)
    if latest and not latest[0].finished:
        job_progress(project, latest[0], "Training")
        show_preliminary_notice(project)
        with st.container(horizontal=True):
            if project.models.active():
                links.page_link("inbox", "Tag new documents", ":material/inbox:")
            links.page_link("train", "Watch it learn", ":material/monitoring:")
    elif model := project.models.active():
        learned = model.learned_from
        st.success(
            f"Model {model.number} is ready. It learned from {learned}.", icon=":material/check:"
        )
        show_preliminary_notice(project)
        with st.container(horizontal=True):
            for link in _next_steps(project, model):
                links.page_link(*link)
    else:
        if latest:
            job_outcome(latest[0], "Training")
        ready = bool(project.vocabulary.labels())
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Train a model", type="primary", **roles.lock("curator", not ready)):
                project.jobs.train(preliminary=True)
                st.rerun()
            model_upload(project)
            st.caption(
                "It runs in the background, so you can close this tab."
                if ready
                else "Import labelled documents or a vocabulary first. Either one is enough."
            )


def _next_steps(project: Project, model: ModelInfo) -> list[tuple[str, str, str]]:
    """A model of the vocabulary alone has to be taught, unless there is more to train it on."""
    counts = project.documents.counts()
    if counts["inbox"] and not (counts["train"] or model.documents):
        return [
            ("review", "**Teach it in Review**", ":material/rule:"),
            ("inspect", "Read its suggestions", ":material/article:"),
        ]
    return [
        ("inbox", "Tag new documents", ":material/inbox:"),
        ("documents", "Browse the documents", ":material/description:"),
        ("train", "See its scores, or train again", ":material/model_training:"),
    ]


def _welcome() -> None:
    st.title("Start a project", anchor=False)
    st.markdown(
        "LAFF suggests labels from your vocabulary, shows the sentence behind each one, and learns "
        "from your corrections. A project holds one vocabulary, its documents and its models."
    )
    if not roles.may("admin"):
        empty_state("Only an admin can start a project", "Ask one to make it for you.")
        return
    own, samples = st.columns(2, gap="medium")
    with own, st.form("new_project", height="stretch"):
        st.subheader("With your own documents", anchor=False)
        name = st.text_input("Project name", placeholder="such as legislation").strip()
        language = choose_language(None)
        if st.form_submit_button("Create project", type="primary"):
            with shown_errors():
                _create(name, language and language_named(language))
    with samples, st.container(border=True):
        st.subheader("With real data, to look around", anchor=False)
        st.markdown(
            "Some 14,800 medical abstracts with their MeSH headings, from the U.S. National "
            "Library of Medicine. It downloads 57 MB, and has suggestions about a minute later."
        )
        if st.button("Open the demo"):
            _set_up(DEMO)
    with samples, st.container(border=True):
        st.subheader("With EURLEX57K", anchor=False)
        st.markdown(
            "57,000 EU laws with their EuroVoc concepts, in the published train, dev and test "
            "splits. It downloads 50 MB from archive.org, and then trains a model."
        )
        with st.container(horizontal=True):
            if st.button("Set up EURLEX57K"):
                _set_up(EURLEX57K)
            eurlex_files()


def _set_up(sample: Sample) -> None:
    session.open_project(sample.project, create=True).samples.set_up(sample)
    links.open_page("home", project=sample.project)


def _create(name: str, language: str | None) -> None:
    if not name:
        raise InputError("Give the project a name.")
    if name in Project.names(session.workspace()):
        raise InputError(f"There is already a project called “{name}”. Choose it in the sidebar.")
    project = session.open_project(name, create=True)
    if language:
        project.configure(language=language)
    links.open_page("start", project=name)
