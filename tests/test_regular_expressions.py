import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_group_has_a_possessive_quantifier():
    """Before 3.11.5, as in Debian 12, Python matches those wrongly. An atomic group is the same."""
    sources = [path for folder in ("laff_core", "pages") for path in (ROOT / folder).rglob("*.py")]
    assert [x for x in sources if re.search(r"(?<!\\)\)[*+?]\+", x.read_text("utf-8"))] == []
