"""A plugin that marks the slow tier. `make test` leaves it out, and `make test-all` runs it too.

A test is slow by what it uses or where it is. Mark any other with `@pytest.mark.slow`.
"""

import pytest

# Chromium, PostgreSQL, Ray, a server besides the shared one, and the shell of the docs' examples.
SLOW_FIXTURES = {"browser", "postgres", "cluster", "serve", "server", "shell"}
# Each of these is the start of a test's id.
SLOW = (
    "tests/api/test_annif.py::test_what_is_learned",
    "tests/api/test_description.py::test_schemathesis",
    "tests/benchmarks/",
    "tests/engine/recipes/test_recipes.py",
)
ALWAYS_QUICK = ("tests/released/", "tests/pages/reader/test_loop.py")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: only `make test-all` runs it")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _is_slow(item):
            item.add_marker("slow")


def _is_slow(item):
    if item.nodeid.startswith(ALWAYS_QUICK) and "postgres" not in item.fixturenames:
        return False
    # The `database` fixture asks for PostgreSQL only as it runs.
    database = item.callspec.params.get("database") if hasattr(item, "callspec") else None
    return item.nodeid.startswith(SLOW) or bool(SLOW_FIXTURES & {*item.fixturenames, database})
