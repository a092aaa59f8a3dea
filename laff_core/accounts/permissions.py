"""The one table of what each role may call on a project. What is not listed, nobody may."""

from collections.abc import Mapping
from typing import Any

from laff_core.accounts.roles import Role, covers
from laff_core.training.settings import Settings

# By service, where "" is the project itself.
_TABLE: dict[Role, dict[str, str]] = {
    "viewer": {
        "": "name workspace settings",
        "corrections": "history users unlearned",
        "documents": "get find ids count counts neighbours titles examples",
        "experiments": "remaining results result",
        "exports": "write report",
        "inbox": "assignees confirmed_count",
        # The kind of job decides who may submit or cancel it.
        "jobs": "get recent unfinished is_long workers holdup submit",
        "label_profiles": "hierarchy companions evidence",
        "label_search": "find prepare",
        "maps": "get visible",
        "models": "all active get load",
        "predictions": "document documents examples beyond missing",
        "reports": "size get difference",
        "review": "status find chosen",
        "segmenting": "describe must_learn",
        "similar": "neighbours remembered unindexed",
        "vocabulary": "labels by_id get find name aliases withdrawn counts",
    },
    "curator": {
        "corrections": "record revert reinstate place notices",
        "documents": "trash restore",
        # A curator's imports reach the inbox alone.
        "imports": "run preview add paste keep_upload discard_uploads",
        "inbox": "assign share",
        "jobs": "train tag import_files cancel",
        "learning": "learn",
        "vocabulary": "add rename merge retire restore",
    },
    "admin": {
        "": "configure delete store",
        "documents": "purge",
        "experiments": "remove",
        "exports": "model",
        "imports": "corrections model",
        "models": "activate unpin remove",
    },
}
MEMBERS: dict[tuple[str, str], Role] = {
    (service, member): role
    for role, services in _TABLE.items()
    for service, members in services.items()
    for member in members.split()
}
SERVICES = frozenset(service for service, _ in MEMBERS) - {""}

# The kinds that may be submitted. A viewer's only compute what a page needs in order to show.
JOBS: dict[str, Role] = {
    **dict.fromkeys(("review", "similar", "map", "report", "segmenter"), "viewer"),
    **dict.fromkeys(("tag", "train", "estimate"), "curator"),
    **dict.fromkeys(("experiment", "resegment"), "admin"),
}


def to_start(kind: str, params: Mapping[str, Any]) -> Role:
    """A curator trains as the project does already, or as LAFF does by default."""
    if kind == "import":
        return "curator" if params.get("inbox_only") else "admin"
    settings = params.get("settings")
    if settings and (params.get("update") or settings != {"recipe": Settings().recipe}):
        return "admin"
    return JOBS.get(kind, "admin")


def to_cancel(kind: str, params: Mapping[str, Any]) -> Role:
    starter = to_start(kind, params)
    return starter if covers(starter, "curator") else "curator"
