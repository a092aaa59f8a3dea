"""A package index on loopback that offers one wheel of invented PubMed citations."""

import gzip
import hashlib
import io
import os
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

from laff_core.corpus.package_file import PackageFile
from tests import corpora

WHEEL_NAME = "harbour_notices-1.0-py3-none-any.whl"
MEMBER = "data/notices.xml.gz"


def _citation(number, title, text, labels):
    headings = "".join(
        f'<MeshHeading><DescriptorName UI="{label}">{corpora.NAMES[label]}</DescriptorName>'
        "</MeshHeading>"
        for label in labels
    )
    abstract = f"<Abstract><AbstractText>{escape(text)}</AbstractText></Abstract>" if text else ""
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{number}</PMID><Article><ArticleTitle>"
        f"{escape(title)}</ArticleTitle>{abstract}</Article><MeshHeadingList>{headings}"
        "</MeshHeadingList></MedlineCitation></PubmedArticle>"
    )


def _wheel():
    rows = [(d.title, d.text, d.labels) for d in corpora.documents("train", 60)]
    rows += [("Only a title", "", (corpora.UNSEEN,)), ("Not indexed", "Some text.", ())]
    citations = "".join(_citation(number, *row) for number, row in enumerate(rows, 1))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        xml = f"<PubmedArticleSet>{citations}</PubmedArticleSet>"
        wheel.writestr(MEMBER, gzip.compress(xml.encode()))
        # pip reports progress only on files of some size.
        wheel.writestr("data/padding", bytes(1_000_000))
        info = "harbour_notices-1.0.dist-info"
        metadata = "Metadata-Version: 2.1\nName: harbour-notices\nVersion: 1.0\n"
        wheel.writestr(f"{info}/METADATA", metadata + "Requires-Dist: not-on-this-index\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return packed.getvalue()


WHEEL = _wheel()
SOURCE = PackageFile("harbour-notices", "1.0", hashlib.sha256(WHEEL).hexdigest(), MEMBER)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        pages = {
            "/simple/harbour-notices/": f'<a href="/{WHEEL_NAME}">{WHEEL_NAME}</a>'.encode(),
            f"/{WHEEL_NAME}": WHEEL,
        }
        self.server.open.wait()
        if self.path not in pages:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(pages[self.path])))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(pages[self.path])

    def log_message(self, *arguments):
        pass


@contextmanager
def package_index(monkeypatch):
    """Make this the only index that pip knows. Clearing its `open` event stalls it."""
    index = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    index.requests, index.open = [], threading.Event()
    index.open.set()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{index.server_port}/simple")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=index.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield index
    finally:
        index.open.set()
        index.shutdown()
        index.server_close()
