"""A model hub on loopback that offers the files of one folder, under any name."""

import hashlib
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants, hf_api

REFUSALS = {
    "gated": (401, "GatedRepo"),
    "unknown": (404, "RepoNotFound"),
    # What a company's proxy says of a site that it blocks.
    "blocked": (403, None),
}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.folder / self.path.partition("/resolve/")[2].partition("/")[2]
        content = file.read_bytes() if file.is_file() else b""
        usual = (200, None) if content else (404, "EntryNotFound")
        status, code = REFUSALS.get(self.server.refusal, usual)
        self.send_response(status)
        if code:
            self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, cache, monkeypatch):
    """Gives the server, whose `refusal` is None or a key of REFUSALS."""
    look_up = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        assert host == "127.0.0.1", f"The hub's client asked for {host}."
        return look_up(host, *rest, **options)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.refusal = folder, None
        address = f"http://127.0.0.1:{server.server_port}"
        files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        # transformers keeps a client of its own, with the address that it first saw.
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache / "hub"))
        monkeypatch.setenv("LAFF_CACHE", str(cache))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
