import pytest
from starlette.datastructures import Headers

from laff_core.cli.guard import refusal

NAMES = frozenset({"indexing.example"})


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.1:8501", None),
        ("127.0.0.1:8501", "http://127.0.0.1:8501"),
        ("LOCALHOST:8501", "http://localhost:8501"),
        ("[::1]:8501", "http://[::1]:8501"),
        ("indexing.example", "https://indexing.example"),
    ],
)
def test_the_app_itself_and_scripts_are_served(host, origin):
    headers = {"host": host} | ({"origin": origin} if origin else {})
    assert refusal(Headers(headers), NAMES) is None


@pytest.mark.parametrize(
    "origin", ["http://other.example", "http://127.0.0.1:3000", "http://localhost:8501", "null", ""]
)
def test_other_pages_are_refused(origin):
    assert "other web pages" in refusal(
        Headers({"host": "127.0.0.1:8501", "origin": origin}), NAMES
    )


@pytest.mark.parametrize("host", ["other.example:8501", "localhost.other.example", "[::1", ""])
def test_a_name_that_is_not_ours_is_refused_even_from_its_own_page(host):
    assert "--allow-host" in refusal(Headers({"host": host, "origin": f"http://{host}"}), NAMES)
