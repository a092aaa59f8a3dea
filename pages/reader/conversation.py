"""One tab's exchange with the reader: store its actions, then answer its questions."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from laff_app.pages.reader import views
from laff_app.pages.reader.questions import Questions
from laff_app.pages.reader.views import Json
from laff_app.pages.shared.markup import counted, shorten
from laff_core import Project
from laff_core.curation.corrections import Correction, Edit
from laff_core.errors import InputError, LaffError
from laff_core.inference.results import Prediction

logger = logging.getLogger(__name__)

_REVERSALS = {"undo": "Undone", "redo": "Redone"}
_FAULT = "Something went wrong on the server, and its log says what."


class Conversation:
    """Requests are repeated until they are answered, so all of this is safe to do twice."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._questions = Questions(project)
        self.reply: Json = {}

    @property
    def heatmap(self) -> Prediction | None:
        return self._questions.heatmap_subject

    def forget_heatmap(self) -> None:
        self._questions.heatmap_subject = None

    def take(self, request: Mapping[str, Any], user: str) -> None:
        reply: Json = {
            "tab": request["tab"],
            "number": request["number"],
            "acknowledged": [],
            "refusals": [],
            "answers": {},
            "states": {},
            "names": {},
        }
        try:
            self._store(request["actions"], user, request["showing"], reply)
            earlier = self.reply.get("answers", {})
            for question in request["questions"]:
                answer = earlier.get(question["id"]) or self._answer(question)
                reply["answers"][question["id"]] = answer
            reply["status"] = views.status(self._project)
        except Exception as error:
            # Such as a full disk. What is not acknowledged stays in the browser and comes again.
            logger.exception("The reader's request failed")
            cause = str(error) if isinstance(error, LaffError) else _FAULT
            reply["fault"] = f"{cause} Unsaved edits are kept in this browser, and sent again."
        self.reply = reply

    def _store(self, actions: Sequence[Json], user: str, showing: str | None, reply: Json) -> None:
        touched: set[str] = set()
        try:
            for action in actions:
                try:
                    touched |= self._record(action, user, reply)
                except InputError as error:
                    reply["refusals"].append(f"Not saved: {error}")
                    touched |= {edit["document"] for edit in action["edits"]}
                reply["acknowledged"].append(action["key"])
        finally:
            # The reader forgets the other documents, and fetches them again if it needs them.
            reply["states"] = dict.fromkeys(touched)
            if showing in touched:
                self._describe(showing, reply)

    def _record(self, action: Json, user: str, reply: Json) -> set[str]:
        """Store one action as one step of undo, and return the documents that it is about."""
        edits = [
            Edit(
                edit["action"],
                edit["document"],
                views.span_of(edit.get("span")),
                edit.get("labels"),
                edit.get("at"),
                key=f"{action['key']}-{position}",
            )
            for position, edit in enumerate(action["edits"])
        ]
        stored = self._project.corrections.record(edits, user, action["model"], together=True)
        if edits[0].action in _REVERSALS:
            reply["undone"] = {"action": edits[0].action, **self._reversal(edits[0].action, stored)}
        return {edit.document for edit in edits} | {entry.document for entry in stored}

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
        try:
            document = self._project.documents.get(id)
        except InputError:
            return
        reply["states"][id] = views.state(self._project, document)
        reply["names"] = views.names(self._project, views.known_labels(document))

    def _answer(self, question: Json) -> Json:
        try:
            return {"result": self._questions.answer(question["kind"], question["given"])}
        except LaffError as error:
            return {"error": str(error)}
        except Exception:
            # A question that always fails must not hold up the edits behind it.
            logger.exception("The reader's question failed")
            return {"error": _FAULT}
