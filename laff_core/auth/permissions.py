"""The role that each kind of job needs. Methods declare theirs with `roles.allow`."""

from collections.abc import Mapping
from typing import Any

from laff_core.engine.settings import Settings
from laff_core.roles import Role, covers

# The kinds that may be submitted. A viewer's only compute what a page needs in order to show.
JOBS: dict[str, Role] = {
    **dict.fromkeys(("review", "similar", "map", "report", "segmenter", "calibrate"), "viewer"),
    **dict.fromkeys(("tag", "train", "estimate"), "curator"),
    **dict.fromkeys(("experiment", "resegment"), "admin"),
}


def to_start(kind: str, params: Mapping[str, Any]) -> Role:
    """The role that may submit a job.

    A curator trains as the project does already, or as LAFF does by default.
    """
    if kind == "import":
        return "curator" if params.get("inbox_only") else "admin"
    settings = params.get("settings")
    if settings and (params.get("update") or settings != {"recipe": Settings().recipe}):
        return "admin"
    return JOBS.get(kind, "admin")


def to_cancel(kind: str, params: Mapping[str, Any]) -> Role:
    starter = to_start(kind, params)
    return starter if covers(starter, "curator") else "curator"
