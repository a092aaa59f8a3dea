"""Releasing waiting documents without review, listing releases, and taking them back."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from laff_core.errors import InputError, NotFoundError, UnavailableError
from laff_core.progress import Listener, ignore
from laff_core.roles import allow
from laff_core.services.models.info import ModelInfo
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.service import Models
from laff_core.services.phrases import counted, promise
from laff_core.services.release import audit as auditing
from laff_core.services.release.audit import Audit
from laff_core.services.release.calibration import Calibration, calibration
from laff_core.services.release.plan import ReleasePlan, plan
from laff_core.services.state.edition import current_edition
from laff_core.store import documents, releases
from laff_core.store.project_store import ProjectStore
from laff_core.store.releases import Standing, StoredRelease
from laff_core.store.tables import now
from laff_core.store.workspace import Database


@dataclass(frozen=True, slots=True)
class Release(StoredRelease):
    """A past release: its promise, what has become of its documents, and its audit so far."""

    # Those that are neither taken back nor confirmed, and those of them that await their audit.
    out: int
    to_audit: int
    audit: Audit | None


class Releases:
    """A project's releases. Precision and recall are over all labels of a release, from 0 to 1.

    `ids` narrows a release to some of the waiting documents.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def preview(
        self,
        precision: float,
        recall: float | None = None,
        ids: Iterable[str] | None = None,
        *,
        listener: Listener = ignore,
    ) -> ReleasePlan:
        """What `release` would do now."""
        _check_target(precision, recall)
        model = Models(self._store).get()
        return _plan(model, self._tagged(model, ids, listener), precision, recall)

    @allow("viewer")
    def preview_if_tagged(
        self, precision: float, recall: float | None = None, ids: Iterable[str] | None = None
    ) -> ReleasePlan | None:
        """Like `preview`, but None while a "calibrate" job has documents to tag."""
        _check_target(precision, recall)
        model = Models(self._store).get()
        found = self._read(model, ids)
        return None if found.untagged else _plan(model, found, precision, recall)

    @allow("admin")
    def release(
        self,
        precision: float,
        recall: float | None = None,
        ids: Iterable[str] | None = None,
        audit: float | None = None,
        *,
        listener: Listener = ignore,
    ) -> ReleasePlan:
        """Release the documents that pass, and draw the share `audit` of them for the audit.

        By default that is 5%, and at least 10 documents.
        """
        _check_target(precision, recall)
        check_share("audit share", audit)
        store, model = self._store, Models(self._store).get()
        found = self._tagged(model, ids, listener)
        planned = _plan(model, found, precision, recall)
        if planned.rule is None:
            return planned
        drawn = auditing.draw(len(planned.documents), audit)
        passing = [replace(x, audit=at in drawn) for at, x in enumerate(planned.documents)]
        before = {x.id: x for x in found.candidates}
        with store.write() as db:
            still = {x.id: x for x in calibration(store, db, model).candidates}
            if any(still.get(x.id) != before[x.id] for x in passing):
                raise UnavailableError(
                    "Someone changed these documents just now, so nothing was released. Try again."
                )
            number = max(releases.by_number(db, store.id), default=0) + 1
            stored = StoredRelease(
                number, store.user, now(), model.number, precision, recall or None,
                planned.rule.least_quality, planned.rule.least_score, planned.calibration_size,
                len(passing),
            )  # fmt: skip
            releases.add(db, store.id, stored)
            columns = {
                before[x.id].key: {
                    "release": number,
                    "machine_labels": dict(zip(x.labels, x.scores, strict=True)),
                    "audited_labels": x.labels if x.audit else None,
                }
                for x in passing
            }
            documents.change(db, columns)
            message = (
                f"Released {counted(len(passing), 'document')} without review at "
                f"{promise(precision, recall)}, as release {number}, with {len(drawn):,} to audit."
            )
            ids = [x.id for x in passing]
            store.record_event(db, "release", message, documents=ids, model=model.number)
            store.touch(db)
        return replace(planned, documents=passing, number=number)

    @allow("viewer")
    def all(self) -> list[Release]:
        """Every release, newest first."""
        store = self._store
        with store.read() as db:
            stored, edition = releases.by_number(db, store.id), current_edition(store, db)
            standing, audited = releases.standing(db, store.id), releases.audited(db, store.id)
        unfinished = auditing.unfinished_audits(standing)
        return [
            Release(
                **asdict(x),
                **standing.get(n, Standing())._asdict(),
                audit=auditing.measure(
                    x, [row for row in audited if row.release == n], edition, n not in unfinished
                ),
            )
            for n, x in stored.items()
        ]

    @allow("viewer")
    def warnings(self) -> list[str]:
        """What the audit has to say against releases that still have documents out."""
        store = self._store
        with store.read() as db:
            standing, audited = releases.standing(db, store.id), releases.audited(db, store.id)
            out = [x for n, x in releases.by_number(db, store.id).items() if n in standing]
            edition = current_edition(store, db)
        return auditing.warnings(out, audited, edition, auditing.unfinished_audits(standing))

    @allow("admin")
    def take_back(self, number: int) -> int:
        """Return a release's documents to the inbox, and say how many. Confirmed ones stay so."""
        with self._store.write() as db:
            if number not in releases.by_number(db, self._store.id):
                raise NotFoundError(f"There is no release {number}. `laff releases` lists them.")
            headers = documents.by_key(db, releases.keys_in(db, self._store.id, number))
            return self._take_back(db, headers, f" of release {number}")

    @allow("curator")
    def take_back_documents(self, ids: Iterable[str]) -> int:
        """Return single documents. One that awaits its audit stays, or the audit would flatter."""
        with self._store.write() as db:
            headers = documents.require(db, self._store.id, ids)
            out = [x for x in headers if x.machine_labels is not None and not x.waiting]
            return self._take_back(db, out, " that had been released")

    def _take_back(self, db: Database, headers: list[documents.Header], which: str) -> int:
        returned = [x.id for x in headers if x.split == "inbox"]
        columns = {
            x.key: {
                "machine_labels": None,
                "audited_labels": None if x.split == "inbox" else x.audited_labels,
            }
            for x in headers
        }
        documents.change(db, columns)
        if returned:
            message = f"Took back {counted(len(returned), 'document')}{which}."
            self._store.record_event(db, "release", message, documents=returned)
            self._store.touch(db)
        return len(returned)

    def _tagged(
        self, model: ModelInfo, ids: Iterable[str] | None, listener: Listener
    ) -> Calibration:
        ids = None if ids is None else list(ids)
        if not (found := self._read(model, ids)).untagged:
            return found
        Predictions(self._store).tag_keys(found.untagged, model.number, listener)
        return self._read(model, ids)

    def _read(self, model: ModelInfo, ids: Iterable[str] | None) -> Calibration:
        with self._store.read() as db:
            found = calibration(self._store, db, model)
            if ids is None:
                return found
            wanted = {x.key for x in documents.require(db, self._store.id, ids)}
        return replace(found, candidates=[x for x in found.candidates if x.key in wanted])


def _plan(
    model: ModelInfo, found: Calibration, precision: float, recall: float | None
) -> ReleasePlan:
    planned = plan(found.held_back, found.candidates, precision, recall)
    if not model.preliminary:
        return planned
    caution = (
        f"Model {model.number} is a preliminary one, so it is better to wait. The full model will "
        "find more labels, but adds none to a document that is already released."
    )
    return replace(planned, notes=[caution, *planned.notes])


def check_share(name: str, share: float | None) -> None:
    is_number = isinstance(share, int | float) and not isinstance(share, bool)
    if share is not None and not (is_number and 0 <= share <= 1):
        raise InputError(f"The {name} goes from 0 to 1, such as 0.9 for 90%, not {share!r}.")


def _check_target(precision: float, recall: float | None) -> None:
    check_share("precision", precision)
    check_share("recall", recall)
    if not precision:
        raise InputError("Give a precision above 0, such as 0.9 for 90%.")
