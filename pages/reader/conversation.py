"""One tab's exchange with the reader: store its actions, then answer its questions."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from laff_app.pages.reader import views
from laff_app.pages.reader.heatmap import HeatmapSubject
from laff_app.pages.reader.questions import Questions
from laff_app.pages.reader.views import Json
from laff_app.pages.shared.markup import shorten
from laff_core import Edit, InputError, LaffError, Project
from laff_core.frontend import Correction, ForbiddenError, counted

logger = logging.getLogger(__name__)

_REVERSALS = {"undo": "Undone", "redo": "Redone"}
_FAULT = "Something went wrong on the server, and its log says what."
_TRASHED = "Your edit is saved, but no model learns from it until the document is restored."


class Conversation:
    """The server's end of one tab's requests. They may come twice, so it is idempotent."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._questions = Questions(project)
        self._refused: set[str] = set()
        self.reply: Json = {}

    @property
    def heatmap(self) -> HeatmapSubject | None:
        return self._questions.heatmap_subject

    def forget_heatmap(self) -> None:
        self._questions.heatmap_subject = None

    def take(self, request: Mapping[str, Any], user: str, logged_in: bool = False) -> None:
        """Answer a request. An action keeps its maker's name, which a login must match."""
        reply = _blank_reply(request)
        try:
            self._store(request, user, logged_in, reply)
        except Exception as error:
            # Such as a full disk. What is not acknowledged stays in the browser and comes again.
            reply["fault"] = _fault(error)
        earlier = self.reply.get("answers", {})
        for question in request["questions"]:
            answer = earlier.get(question["id"]) or self._answer(question)
            reply["answers"][question["id"]] = answer
        with suppress(LaffError):
            reply["status"] = views.status(self._project)
        self.reply = reply

    def refuse(self, request: Mapping[str, Any], error: LaffError) -> None:
        """Reply when it is not known who is asking, such as after a login has expired."""
        answers = {question["id"]: {"error": str(error)} for question in request["questions"]}
        self.reply = {**_blank_reply(request), "answers": answers, "fault": _fault(error)}

    def _store(self, request: Mapping[str, Any], user: str, logged_in: bool, reply: Json) -> None:
        touched: set[str] = set()
        try:
            for action in request["actions"]:
                maker = str(action.get("user") or user)
                if logged_in and maker != user:
                    raise ForbiddenError(f"{maker} made them, and {user} is logged in.")
                try:
                    touched |= self._record(action, maker, reply)
                except InputError as error:
                    self._refused.add(action["key"])
                    refusal = _notice("refusal", "Not saved", str(error))
                    reply["notices"].append({"key": action["key"], **refusal})
                    touched |= {edit["document"] for edit in action["edits"]}
                reply["acknowledged"].append(action["key"])
        finally:
            # The reader forgets the other documents, and fetches them again if it needs them.
            reply["states"] = dict.fromkeys(touched)
            if request["showing"] in touched:
                self._describe(request["showing"], reply)

    def _record(self, action: Json, user: str, reply: Json) -> set[str]:
        """Store one action as one step of undo, and return the documents that it is about."""
        if action.get("reverses") in self._refused:
            # Its edit was never stored, so an undo would take back an earlier one.
            return set()
        edits = [
            Edit(
                edit["action"],
                edit["document"],
                views.span_of(edit.get("span")),
                edit.get("labels"),
                edit.get("at"),
                key=f"{action['key']}-{position}",
                quote=edit.get("quote"),
                suggested=edit.get("suggested"),
                seconds=edit.get("seconds"),
            )
            for position, edit in enumerate(action["edits"])
        ]
        stored = self._project.corrections.record(edits, user, action["model"], together=True)
        about = {"key": action["key"]}
        keys = [entry.key for entry in stored] or [edit.key or "" for edit in edits]
        reply["notices"] += [about | notice for notice in self._notices(action, keys)]
        if (kind := edits[0].action) in _REVERSALS:
            reply["undone"] = {**about, "action": kind, **self._reversal(kind, stored)}
        return {edit.document for edit in edits} | {entry.document for entry in stored}

    def _notices(self, action: Json, keys: Sequence[str]) -> Iterator[Json]:
        # An action's key starts with that of the tab that made it.
        tab = "".join(action["key"].partition("-")[:2])
        found = self._project.corrections.notices(keys, action.get("seen"), tab)
        for x in found.conflicts:
            yield _notice("conflict", "Another edit came first", x.message, x.document, x.span)
        for id in found.trashed:
            yield _notice("trashed", "The document is in the trash", _TRASHED, id)

    def _reversal(self, action: str, stored: Sequence[Correction]) -> Json:
        """What an undo or a redo did, and where to see it."""
        if not stored:
            return {"message": f"There is nothing to {action}."}
        documents = {entry.document for entry in stored}
        if len(documents) > 1:
            places = {(entry.document, entry.span) for entry in stored}
            return {"message": f"{_REVERSALS[action]} on {counted(len(places), 'sentence')}."}
        first = stored[0]
        subject = f"“{shorten(first.quote, 60)}”" if first.span else "the document's labels"
        message = f"{_REVERSALS[action]}: your edit to {subject}"
        return {"message": message, "document": first.document, "span": first.span}

    def _describe(self, id: str, reply: Json) -> None:
        with suppress(LaffError):
            document = self._project.documents.for_indexing(id)
            reply["states"][id] = views.state(self._project, document)
            reply["names"] = views.names(self._project, views.known_labels(document))

    def _answer(self, question: Json) -> Json:
        try:
            return {"result": self._questions.answer(question["kind"], question["given"])}
        except Exception as error:
            # A question that always fails must not hold up the edits behind it.
            return {"error": _fault(error)["message"]}


def _blank_reply(request: Mapping[str, Any]) -> Json:
    parts: Json = {"acknowledged": [], "notices": [], "answers": {}, "states": {}, "names": {}}
    return {"tab": request["tab"], "number": request["number"], **parts}


def _notice(
    kind: str, heading: str, message: str, document: str | None = None, span: Any = None
) -> Json:
    return {
        "kind": kind,
        "heading": heading,
        "message": message,
        "document": document,
        "span": span,
    }


def _fault(error: Exception) -> Json:
    if not isinstance(error, LaffError):
        logger.error("The reader's request failed", exc_info=error)
    message = str(error) if isinstance(error, LaffError) else _FAULT
    return {"message": message, "forbidden": isinstance(error, ForbiddenError)}
