"""How much a file may hold. Each limit is well above what real corpora need."""

from laff_core.errors import InputError

# In characters. War and Peace has about 3 million.
LONGEST_DOCUMENT = 10_000_000
# A line, row, JSON item or web page, which is held in memory with its markup.
LONGEST_RECORD = 100_000_000
MOST_PAGES = 20_000
MOST_FILES = 2_000_000
DEEPEST_ZIP = 3
DEEPEST_JSON_LD = 100
# Statements about statements, in Turtle. SKOS has no use for them.
MOST_TRIPLE_TERMS = 200

# In seconds of one processor. A page of text takes about a hundredth.
PDF_PAGE_SECONDS: float = 20
PDF_SECONDS = 15 * 60

# In bytes. An id must fit in an entry of PostgreSQL's indexes.
LONGEST_NAME = 2_000
PDF_MEMORY = 2 * 10**9
LARGEST_UNPACKED = 100 * 10**9
ALWAYS_UNPACKED = 100 * 10**6
# Text packs to about a quarter of its size, and repetitive XML to a fiftieth.
MOST_EXPANSION = 200


class LimitError(InputError):
    """An archive is past a limit. It stops a whole folder, where other faults reject one file."""


class Allowance:
    """The bytes that one file on disk may unpack to, with every archive inside it."""

    def __init__(self, name: str, size: int) -> None:
        self._name = name
        self._limit = min(max(size * MOST_EXPANSION, ALWAYS_UNPACKED), LARGEST_UNPACKED)
        self._spent = 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent <= self._limit:
            return
        limit = (
            f"{LARGEST_UNPACKED // 10**9} GB"
            if self._limit == LARGEST_UNPACKED
            else f"{MOST_EXPANSION} times its size"
        )
        raise LimitError(
            f"{self._name}: it unpacks to more than {limit}, which is the limit. "
            "If you trust it, unpack it yourself or save it as CSV, and import that."
        )


def is_long_name(text: str) -> bool:
    """Whether an id or a label's name is past the limit."""
    return len(text) > LONGEST_NAME // 4 and len(text.encode(errors="replace")) > LONGEST_NAME


def too_long(limit: int = LONGEST_DOCUMENT) -> str:
    return f"it has more than {limit:,} characters, which is the limit. Divide it into parts."
