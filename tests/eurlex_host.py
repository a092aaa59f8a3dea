"""Invented laws in the shape of EURLEX57K's two downloads, and a loopback server for them."""

import json
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import corpora


def write_downloads(folder):
    folder.mkdir()
    concepts = ({"id": label.id, "title": label.name} for label in corpora.LABELS)
    corpora.write_jsonl(folder / "eurovoc_concepts.jsonl", concepts)
    with zipfile.ZipFile(folder / "dataset.zip", "w") as archive:
        for split, count in (("train", 12), ("dev", 3), ("test", 2)):
            laws = map(_law, corpora.documents(split, count))
            archive.writestr(f"{split}.jsonl", "\n".join(map(json.dumps, laws)))
    return folder


def _law(document):
    return {
        "celex_id": document.id,
        "title": document.title,
        "header": "NOTICE",
        "recitals": "Whereas the council has met,",
        "main_body": [document.text],
        "eurovoc_concepts": document.labels,
    }


@contextmanager
def serving(folder):
    """It redirects, as the archive does. Set `cut` to have it break off every answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = folder / self.path.rpartition("/")[2]
            if self.path.startswith("/download/"):
                server.requests.append(path.name)
                self.send_response(302)
                self.send_header("Location", f"/items/{path.name}")
                self.end_headers()
            elif not path.exists():
                self.send_error(404)
            else:
                self.send_response(200)
                self.send_header("Content-Length", str(path.stat().st_size))
                self.end_headers()
                self.wfile.write(path.read_bytes()[: 100 if server.cut else None])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.cut = [], False
        server.url = f"http://127.0.0.1:{server.server_port}/download/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
