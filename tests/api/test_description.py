"""The OpenAPI description is true, and no request that it suggests breaks the server."""

import subprocess
import sys
from threading import Thread

import pytest
import requests
import uvicorn
from starlette.responses import Response

from laff_core.api.access import Access
from laff_core.api.server import with_api
from laff_core.cli.serve import listen

# Without these, nearly every request would stop at a 404.
CONFIG = """
[parameters]
"path.project_id" = "default"
"path.document_id" = "inbox-1"
"""
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


@pytest.fixture
def api_alone(trained_project):
    """The API with no worker, so that the jobs which get queued are never run."""
    app = with_api(Response(), trained_project.workspace, Access())
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    with listen("127.0.0.1", 0) as listener:
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        server.should_exit = True
        thread.join()


def test_schemathesis_finds_no_fault(api_alone, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    described = requests.get(f"{api_alone}/openapi.json", timeout=60).json()
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{api_alone}/openapi.json"),
        *("--checks", ",".join(CHECKS), "--phases", "examples,fuzzing"),
        *("--seed", "1", "--max-examples", "10", "--generation-database", "none"),
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"Tested: {sum(map(len, described['paths'].values()))}\n" in result.stdout
