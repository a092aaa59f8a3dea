"""Every failure as an RFC 9457 problem, with the statuses that Annif's clients expect."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from laff_core.errors import ForbiddenError, InputError, NotFoundError
from laff_core.jobs.failures import known_cause

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_MISTAKES_SHOWN = 3


class Problem(BaseModel):
    """Why a request failed."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy, fit to show to a user.")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(body.model_dump(), status, headers, MEDIA_TYPE)


def problem_for(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return problem(400, " ".join(map(_mistake, error.errors()[:_MISTAKES_SHOWN])))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, ForbiddenError):
        return problem(403, str(error))
    if isinstance(error, InputError):
        return problem(404 if isinstance(error, NotFoundError) else 400, str(error))
    if cause := known_cause(error):
        return problem(503, cause)
    logger.error("%s %r failed", request.method, request.url.path, exc_info=error)
    return problem(500, "Something went wrong on the server, and its log says what.")


def _mistake(error: Mapping[str, Any]) -> str:
    """Such as "documents[2].text: Field required."."""
    source, *path = error["loc"]
    place = "".join(f"[{x}]" if isinstance(x, int) else f".{x}" for x in path).removeprefix(".")
    return f"{place[:200] or f'The {source}'}: {error['msg'].removeprefix('Value error, ')}."
