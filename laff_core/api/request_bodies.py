"""Reading a request within its limits, without holding up the event loop that the app shares."""

from collections.abc import Callable, Coroutine
from email.message import Message
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import orjson
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from laff_core.api import limits
from laff_core.api.problems import problem, problem_for

FORM = "application/x-www-form-urlencoded"
JSON = "application/json"

Schema = TypeVar("Schema", bound=BaseModel)


class BoundedRoute(APIRoute):
    """A route that limits the size of a request, and how many are handled at once.

    FastAPI runs handlers in threads, as they are plain functions. This parses in one too.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            try:
                # A slow sender must not hold the semaphore.
                body = await self._body(request)
                async with request.app.state.semaphore:
                    return await handle(_ReadRequest(request, body))
            except ClientDisconnect:
                return problem(400, "The request was cut short.")
            except Exception as error:
                return problem_for(request, error)

        return bounded

    async def _body(self, request: Request) -> bytes:
        takes_form = "requestBody" in (self.openapi_extra or {})
        if self.body_field is None and not takes_form:
            return b""
        wanted = FORM if takes_form else JSON
        if _content_type(request).get_content_type() != wanted:
            status = 415 if "content-type" in request.headers else 400
            raise HTTPException(status, f"Send a body with the Content-Type {wanted}.")
        too_large = HTTPException(
            413, f"A request may have {limits.BODY_BYTES:,} bytes. Send less at a time."
        )
        if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise too_large
        parts, size = [], 0
        async for part in request.stream():
            parts.append(part)
            size += len(part)
            if size > limits.BODY_BYTES:
                raise too_large
        return b"".join(parts)


class _ReadRequest(Request):
    """A request whose body has arrived."""

    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body = body

    async def json(self) -> Any:
        return await run_in_threadpool(_json, self._body)


def form_description(schema: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `read_form`."""
    content = {FORM: {"schema": schema.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


async def read_form(request: Request, schema: type[Schema]) -> Schema:
    """FastAPI's own forms are parsed in the event loop, and take an empty text for none."""
    charset = _content_type(request).get_content_charset()
    fields = await run_in_threadpool(_form, await request.body(), charset)
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        mistakes = [{**x, "loc": ("body", *x["loc"])} for x in error.errors()]
        raise RequestValidationError(mistakes) from None


def _content_type(request: Request) -> Message:
    header = Message()
    header["content-type"] = request.headers.get("content-type", "")
    return header


def _json(body: bytes) -> Any:
    """Unlike the standard parser, this refuses half characters, NaN and endless nesting."""
    try:
        whole = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise HTTPException(400, f"The body is not valid JSON in UTF-8: {error}.") from None
    # Checking them against the route's schema happens in the event loop, and takes time for each.
    values = [whole]
    for value in values:
        if isinstance(value, dict | list):
            if len(values) + len(value) > limits.JSON_VALUES:
                raise HTTPException(
                    413, f"A request may have {limits.JSON_VALUES:,} values. Send less at a time."
                )
            values.extend(value.values() if isinstance(value, dict) else value)
    return whole


def _form(body: bytes, charset: str | None) -> dict[str, str]:
    try:
        # Latin-1 keeps each byte as one character, whether or not it was escaped.
        fields = parse_qsl(
            body.decode("latin-1"), True, encoding="latin-1", max_num_fields=limits.FORM_FIELDS
        )
    except ValueError:
        raise HTTPException(400, f"A form may have {limits.FORM_FIELDS:,} fields.") from None
    return {_decoded(name, charset): _decoded(value, charset) for name, value in fields}


def _decoded(value: str, charset: str | None) -> str:
    if charset not in (None, "utf-8", "utf8", "iso-8859-1", "windows-1252", "us-ascii"):
        raise HTTPException(415, "Send the form in UTF-8, ISO-8859-1 or Windows-1252.")
    data = value.encode("latin-1")
    # Older HTTP libraries send Latin-1 without saying so, and hardly any of it is valid UTF-8.
    try:
        return data.decode(charset or "utf-8")
    except UnicodeDecodeError:
        return data.decode("windows-1252", errors="replace")
