"""The API, put together, and set in front of the app on one port."""

import asyncio
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from laff_core.api import annif, corrections, documents, jobs, limits, predictions, releases
from laff_core.api.access import PREFIX, Access, AccessMiddleware, caller, is_api
from laff_core.api.auth_middleware import CookieAuthMiddleware, TokenAuthMiddleware
from laff_core.api.downloads import DownloadRoute
from laff_core.api.problems import Problem, problem
from laff_core.api.projects import Projects
from laff_core.api.schemas import failures
from laff_core.auth.service import Accounts
from laff_core.roles import PURPOSES

ROUTERS = (
    annif.router,
    predictions.router,
    documents.router,
    corrections.router,
    jobs.router,
    releases.router,
)
DESCRIPTION_PATH = f"{PREFIX}/openapi.json"
HEALTH_PATH = "/health"

_ROLES = " ".join(f"{role.title()}: {purpose.lower()}." for role, purpose in PURPOSES.items())
_SCHEMES = {
    "bearer": f"A token, which is needed once the workspace has accounts. It has a role. {_ROLES}",
    "basic": "The same token as the password, under any name.",
}


def with_api(
    app: ASGIApp, workspace: Path, access: Access, accounts: Accounts | None = None
) -> ASGIApp:
    """All that the server answers: the API under /v1, downloads, and `app` for the rest."""
    accounts = accounts or Accounts(workspace)
    pages = CookieAuthMiddleware(DownloadRoute(app, accounts), accounts)
    api: ASGIApp = TokenAuthMiddleware(create_api(workspace), accounts)
    if access.origins:
        api = CORSMiddleware(
            api,
            allow_origins=sorted(access.origins),
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "LAFF-User"],
            expose_headers=["Location"],
        )

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await app(scope, receive, send)
        elif scope["type"] == "http" and scope["path"] == HEALTH_PATH:
            await PlainTextResponse("ok")(scope, receive, send)
        elif is_api(scope):
            # Still encoded, so that a slash in a name is not taken for one between names.
            tail = scope["raw_path"].decode(errors="replace").split("/")[2:]
            await api({**scope, "path": "/".join([PREFIX, *tail])}, receive, send)
        else:
            await pages(scope, receive, send)

    return AccessMiddleware(dispatch, access)


def create_api(workspace: Path) -> FastAPI:
    api = FastAPI(
        title=annif.TITLE,
        version=version("laff"),
        summary="Annif's API, with routes for evidence, corrections and jobs.",
        # FastAPI's own pages would load scripts from another site.
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        dependencies=[Depends(caller)],
        responses=failures(400, 401, 403, 404, 503),
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={404: _no_route, 405: _no_route},
    )
    api.state.projects = Projects(workspace)
    api.state.semaphore = asyncio.Semaphore(limits.CONCURRENT_REQUESTS)
    for router in ROUTERS:
        api.include_router(router)
    described = cache(lambda: _description(api))

    @api.get(DESCRIPTION_PATH, include_in_schema=False)
    def describe() -> Response:
        return JSONResponse(described())

    return api


def _description(api: FastAPI) -> dict[str, Any]:
    """The OpenAPI description, without FastAPI's own kind of error, which is never given."""
    description = api.openapi()
    for path in description["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
    schemas = description["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = Problem.model_json_schema()
    description["components"]["securitySchemes"] = {
        name: {"type": "http", "scheme": name, "description": text}
        for name, text in _SCHEMES.items()
    }
    description["security"] = [*({name: []} for name in _SCHEMES), {}]
    return description


async def _no_route(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    routes: list[Any] = [route for router in ROUTERS for route in router.routes]
    methods = {x for route in routes if route.path_regex.match(path) for x in route.methods}
    if allowed := "GET" if path == DESCRIPTION_PATH else ", ".join(sorted(methods)):
        return problem(405, f"This route takes {allowed}.", {"Allow": allowed})
    return problem(404, f"The API has no such route. {DESCRIPTION_PATH} lists those that it has.")
