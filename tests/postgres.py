"""A throwaway PostgreSQL, and the `database` fixture, through which tests run on either kind.

Tests in BOTH run on each. `--postgres` runs every other test on PostgreSQL in place of SQLite.
"""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

BOTH = ("store", "jobs")
USER, PASSWORD = "laff", "s3cret/word"
MEMORY = Path("/dev/shm")
QUICK = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "32MB", "autovacuum": "off"}


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Use PostgreSQL in place of SQLite.")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_only: would show nothing new on PostgreSQL")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    on_both = test.path.parent.name in BOTH and not test.get_closest_marker("sqlite_only")
    if on_both and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session", autouse=True)
def no_real_database():
    """No test may touch the database of whoever runs it."""
    os.environ.pop("LAFF_DATABASE_URL", None)


@pytest.fixture(scope="session")
def postgres():
    if _programs() is None:
        if os.environ.get("LAFF_REQUIRE_POSTGRES") == "1":
            pytest.fail("LAFF_REQUIRE_POSTGRES is set, but PostgreSQL is not installed.")
        pytest.skip("PostgreSQL is not installed.")
    # Each database is hundreds of files, which are made and deleted far quicker in memory.
    has_room = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 4e9
    with running(QUICK, MEMORY if has_room else None) as cluster:
        yield cluster


@contextmanager
def running(settings, parent=None):
    # Not under pytest's folder, which the server's user cannot enter and is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="laff-postgres-", dir=parent) as folder:
        cluster = Cluster(_programs(), Path(folder), settings)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop(signal.SIGQUIT)


@pytest.fixture(scope="session")
def usual_database(request):
    """For fixtures that last the session."""
    return request.getfixturevalue("postgres") if request.config.option.postgres else Files()


@pytest.fixture
def database(request):
    """Its `copy(source, target)` copies an SQLite workspace to this test's kind of database."""
    kind = getattr(request, "param", None)
    if kind == "sqlite" or request.node.get_closest_marker("sqlite_only"):
        return Files()
    return request.getfixturevalue("postgres" if kind else "usual_database")


class Files:
    kind = "sqlite"

    def copy(self, source, target):
        return shutil.copytree(source, target, dirs_exist_ok=True)


class Cluster:
    """A server that listens only on a socket in its own folder, and asks for a password."""

    kind = "postgres"

    def __init__(self, programs, folder, settings):
        self._programs, self._folder, self._settings = programs, folder, settings
        self._server, self._templates, self._numbers = None, {}, itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._as = {"cwd": folder, **({"user": "postgres"} if os.getuid() == 0 else {})}
        if "user" in self._as:
            shutil.chown(folder, "postgres")
        setup = ["-D", "data", "-U", "admin", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([programs / "initdb", *setup], check=True, capture_output=True, **self._as)
        rules = "local all admin trust\nlocal all all password\n"
        (folder / "data" / "pg_hba.conf").write_text(rules)
        self._has_user = False

    def start(self):
        import psycopg

        place = {"listen_addresses": "", "unix_socket_directories": self._folder, "port": 5432}
        settings = self._settings | place
        options = [f"--{name}={value}" for name, value in settings.items()]
        command = [self._programs / "postgres", "-D", "data", *options]
        log = self._folder / "server.log"
        with log.open("ab") as stream:
            self._server = subprocess.Popen(command, stderr=stream, **self._as)
        while True:
            assert self._server.poll() is None, log.read_text()
            try:
                self.sql("SELECT 1")
                break
            except psycopg.OperationalError:
                time.sleep(0.05)
        if not self._has_user:
            self.sql(f"CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}'")
            self._has_user = True

    def stop(self, how=signal.SIGINT):
        if self._server is not None:
            self._server.send_signal(how)
            self._server.wait()
            self._server = None

    def sql(self, statement):
        """Run a statement as the superuser."""
        import psycopg

        place = {"host": str(self._folder), "port": 5432, "user": "admin", "dbname": "postgres"}
        with psycopg.connect(**place, autocommit=True) as connection:
            connection.execute(statement)

    def new_url(self, options=""):
        """That of a new database, whose owner is no superuser."""
        name = f"laff{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER {USER} {options}")
        password = quote(PASSWORD, safe="")
        return f"postgresql://{USER}:{password}@/{name}?host={self._folder}&port=5432"

    def copy(self, source, target):
        from laff_core.store import opening
        from laff_core.store.backends import pairing, urls
        from laff_core.store.location import LINK
        from laff_core.upkeep.moving import move

        if source not in self._templates:
            folder = Files().copy(source, self._folder / f"template{len(self._templates)}")
            move(folder, self.new_url())
            self._templates[source] = folder, pairing.read_link(folder)
        folder, link = self._templates[source]
        skipped = shutil.ignore_patterns(LINK, "replaced-*")
        shutil.copytree(folder, target, ignore=skipped, dirs_exist_ok=True)
        url = self.new_url(f"TEMPLATE {urls.parse(link.url).database}")
        pairing.write_link(target / LINK, pairing.Link(url, link.id), is_secret=True)
        with closing(opening.find(target, None)) as copied, copied.write() as db:
            pairing.pair(db, link.id, [pairing.place_of(target / LINK)])
        return target


def _programs():
    """The folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    on_path = shutil.which("initdb")
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(installed, key=lambda path: float(path.parts[-3]), default=None)
    found = Path(on_path).resolve() if on_path else newest
    return found and found.parent
