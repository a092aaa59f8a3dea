"""The routes of Annif's API, so that its clients work unchanged."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from threading import Lock
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Body, Depends, Query, Request, Response

from laff_core.api import annif_schemas as schemas
from laff_core.api import limits
from laff_core.api.access import PREFIX, Caller
from laff_core.api.jobs import address_of_job
from laff_core.api.predictions import predict_unseen
from laff_core.api.projects import AllProjects, OneProject
from laff_core.api.request_bodies import BoundedRoute, form_description, read_form
from laff_core.api.schemas import BODY_FAILURES
from laff_core.corpus.languages import base_language, stated_language
from laff_core.corpus.record_fields import kept_fields
from laff_core.corpus.records import Document
from laff_core.corpus.uris import as_uri
from laff_core.errors import InputError
from laff_core.learning import Indexed
from laff_core.project import Project

TITLE = "LAFF REST API"

router = APIRouter(prefix=PREFIX, tags=["Annif"], route_class=BoundedRoute)
# Requests that come together must not each load the same word list.
_one_at_a_time = Lock()


class Uris:
    """The mapping between label ids and the URIs by which Annif knows labels.

    An id that is a URI is used as it is. Any other goes after the project's `uri_prefix`.
    """

    def __init__(self, project: Project) -> None:
        self._prefix = project.settings().uri_prefix
        self._vocabulary = project.vocabulary

    def uri(self, id: str) -> str:
        return as_uri(id, self._prefix)

    def id(self, uri: str) -> str:
        """The label that a client means: by what `uri` gave it, or as an import would match."""
        tail = unquote(uri.removeprefix(self._prefix))
        prefixed = self._prefix and uri.startswith(self._prefix)
        id = (self._vocabulary.find(tail) if prefixed else None) or self._vocabulary.find(uri)
        if id is None:
            raise InputError(f"The vocabulary has no label {uri!r} in use. Nothing was stored.")
        return id


@router.get("", include_in_schema=False)
@router.get("/")
def show_info() -> schemas.Info:
    """The name and version of the server."""
    return schemas.Info(title=TITLE, version=version("laff"))


@router.get("/vocabs")
def list_vocabs(projects: AllProjects) -> schemas.Vocabs:
    """Each project's vocabulary, under the project's name."""
    return schemas.Vocabs(vocabs=list(map(_vocab, projects)))


@router.get("/projects")
def list_projects(projects: AllProjects) -> schemas.Projects:
    """Every project of the workspace."""
    return schemas.Projects(projects=list(map(show_project, projects)))


@router.get("/projects/{project_id}")
def show_project(project: OneProject) -> schemas.ProjectInfo:
    """A project, and when its active model was made."""
    model, language = project.models.active(), project.settings().language
    return schemas.ProjectInfo(
        project_id=project.name,
        name=project.name,
        language=language,
        backend=schemas.Backend(backend_id=f"laff-{model.recipe}" if model else "laff"),
        vocab=_vocab(project),
        vocab_language=project.vocabulary.languages()[0],
        is_trained=model is not None,
        modification_time=model.created_at if model else None,
    )


async def _suggest_form(request: Request) -> schemas.SuggestForm:
    return await read_form(request, schemas.SuggestForm)


@router.post(
    "/projects/{project_id}/suggest",
    responses=BODY_FAILURES,
    openapi_extra=form_description(schemas.SuggestForm),
)
def suggest(
    project: OneProject, form: Annotated[schemas.SuggestForm, Depends(_suggest_form)]
) -> schemas.Results:
    """Labels for one text, best first. Nothing is stored."""
    [results] = _suggest(project, [_document(form.text, form.metadata)], form)
    return schemas.Results(results=results)


@router.post("/projects/{project_id}/suggest-batch", responses=BODY_FAILURES)
def suggest_batch(
    project: OneProject, batch: schemas.Batch, choices: Annotated[schemas.Choices, Query()]
) -> list[schemas.DocumentResults]:
    """Labels for each of several texts, in their order. Nothing is stored."""
    documents = [_document(x.text, x.metadata) for x in batch.documents]
    return [
        schemas.DocumentResults(results=results, document_id=document.document_id)
        for document, results in zip(
            batch.documents, _suggest(project, documents, choices), strict=True
        )
    ]


@router.post(
    "/projects/{project_id}/learn",
    status_code=204,
    response_class=Response,
    responses=BODY_FAILURES,
)
def learn(
    project: OneProject,
    user: Caller,
    documents: Annotated[list[schemas.IndexedText], Body(max_length=limits.WRITTEN_AT_ONCE)],
    update: Annotated[bool, Query(description="Queue an update of the model.")] = True,
) -> Response:
    """Store finished indexing as confirmed labels. `Location` names any update that follows.

    It needs a curator.
    """
    uris = Uris(project)
    items = [
        Indexed(
            document.title,
            document.text,
            None if x.subjects is None else [uris.id(subject.uri) for subject in x.subjects],
            document.language,
            document.fields,
        )
        for x in documents
        for document in [_document(x.text, x.metadata)]
    ]
    # Annif's description gives a type to this empty answer.
    response = Response(status_code=204, media_type="application/json")
    if job := project.learning.learn(items, user, update):
        response.headers["Location"] = address_of_job(project, job.id)
    return response


@router.post("/detect-language", responses=BODY_FAILURES)
def detect_language(question: schemas.LanguageQuestion) -> schemas.Languages:
    """The share of a text's words that each language knows, best first."""
    shares = _shares_of_languages(question.text, question.languages)
    return schemas.Languages(results=[schemas.Language(language=x, score=y) for x, y in shares])


def _document(text: str, metadata: Mapping[str, str]) -> Document:
    language = stated_language(metadata.get("language", ""))
    fields = kept_fields(x for x in metadata.items() if x[0] not in ("title", "language"))[0]
    return Document("", metadata.get("title", ""), text, language=language, fields=fields)


def _vocab(project: Project) -> schemas.Vocab:
    size, languages = len(project.vocabulary.labels()), project.vocabulary.languages()
    return schemas.Vocab(
        vocab_id=project.name, languages=languages, size=size or None, loaded=size > 0
    )


def _suggest(
    project: Project, documents: Sequence[Document], choices: schemas.Choices
) -> list[list[schemas.Result]]:
    languages, language = project.vocabulary.languages(), base_language(choices.language)
    if choices.language and language not in (*languages, project.settings().language):
        raise InputError(
            f"The vocabulary has no names in the language {choices.language!r}, "
            f"only {', '.join(map(repr, languages))}."
        )
    names = project.vocabulary.names(language)
    # Annif's answers do not say which labels are selected, so the project's limit cuts the list.
    most = project.settings().max_labels or limits.SUGGESTED_LABELS
    top = min(max(choices.limit, 1), most, limits.SUGGESTED_LABELS)
    # Annif's clients expect scores to fall, so the rare-label dial stays at rest.
    predictions = predict_unseen(project, documents, rare=0, top=top, segments=False)
    uris, labels = Uris(project), project.vocabulary.by_id()
    return [
        [
            schemas.Result(
                uri=uris.uri(x.id),
                label=names.get(x.id, x.name),
                notation=(labels[x.id].notation or None) if x.id in labels else None,
                score=x.score,
            )
            for x in prediction.labels[: choices.limit]
            if x.score > 0 and x.score >= choices.threshold
        ]
        for prediction in predictions
    ]


def _shares_of_languages(text: str, languages: Sequence[str]) -> list[tuple[str | None, float]]:
    """Each language's share of a text's words, by the library that Annif uses.

    Best first. None has the share of words that none of the languages knows.
    """
    from simplemma import LanguageDetector
    from simplemma.strategies import DefaultStrategy
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    for code in languages:
        if code not in SUPPORTED_LANGUAGES:
            known = ", ".join(sorted(SUPPORTED_LANGUAGES))
            raise InputError(f"The language {code!r} cannot be detected. Choose from {known}.")
    # The usual word lists give the same shares, and take six times the memory.
    words = DefaultStrategy(low_memory=True)
    detector = LanguageDetector(tuple(dict.fromkeys(languages)), lemmatization_strategy=words)
    with _one_at_a_time:
        shares = detector.proportion_in_each_language(text)
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    return [(None if code == "unk" else code, share) for code, share in ranked]
