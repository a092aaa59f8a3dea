"""Text formats that LAFF does not read, which must not be taken for a document's words."""

import re
from collections import Counter

from laff_core.corpus.readers.source import Source

_REFERENCES = "Export the references as RIS or CSV."
_RECORDS = "Export the records as CSV or JSON Lines."
_IF_ONE_TEXT = "If it is one text, let its name end in .md."
_MARC = "Export the records as MARC 21 or MARCXML."
# Each has its name, what to do instead, and how its first lines look.
_FORMATS = [
    (name, advice, re.compile(pattern))
    for name, advice, pattern in (
        ("BibTeX", _REFERENCES, r"(?:[^\n]*\n){0,8}@[A-Za-z]+ ?\{[^\s{}]*,\s*[\w-]+\s*="),
        ("EndNote's tagged text", _REFERENCES, r"%[0AT] [^\n]*\n(?:[^\n]*\n){0,3}%[A-Z\d] "),
        (
            "RefWorks' tagged text",
            _REFERENCES,
            r"(?:[^\n]*\n){0,4}RT [A-Z][^\n]*\n(?:SR|ID|[AT]1) ",
        ),
        ("MARC as text", _MARC, r"\d{9} (?:FMT|LDR)   L |(?:LEADER|LDR) +\d{5}[a-z]"),
        ("PICA", _MARC, r"001[@ABU] [$\x1fƒ]"),
        ("fastText's training text", _RECORDS, r"[^\n]*__label__\S[^\n]*\n[^\n]*__label__"),
        ("PubTator", _RECORDS, r"\d+\|t\|[^\n]*\n\d+\|a\|"),
        ("CoNLL", _RECORDS, r"-DOCSTART-|# (?:sent_id|newdoc|global\.columns)\b"),
        ("ARFF", _RECORDS, r"(?i)(?>(?:%[^\n]*\n|\s)*)@relation\s"),
        ("sparse features without text", _RECORDS, r"(?:\d+ \d+ \d+\s+)?[\d,]+(?: \d+:[\d.]+){3}"),
        (
            "SQL",
            "Export the table as CSV.",
            r"(?>(?:--[^\n]*\n|/\*[^\n]*\n|\s)*)"
            r"(?:(?:CREATE|DROP) TABLE|INSERT INTO|(?:PRAGMA|SET) [^\n]*;\n)",
        ),
        ("a mailbox", "Save each message as .eml.", r"From \S+ +[A-Z][a-z]{2} [^\n]*\n[\w-]+: "),
        ("a web archive (WARC)", "Save each page as HTML.", r"WARC/\d"),
        ("OBO", "Export the ontology as OWL.", r"format-version: \d"),
        ("LaTeX", "Compile it, and import the PDF.", r"(?>(?:%[^\n]*\n|\s)*)\\documentclass"),
        ("PostScript", "Save it as PDF.", r"%!PS"),
        ("RTF", "Save it as .docx or PDF.", r"\{\\rtf"),
        (
            "Excel 2003 XML",
            "Open it in a spreadsheet, and save it as .xlsx.",
            r"(?>(?:<\?[^>]*>\s*)*)<(?:\w+:)?Workbook\b",
        ),
        (
            "XML of a kind that LAFF does not know",
            _RECORDS,
            r"<\?xml|<([\w:.-]+)(?:\s[^<>]*)?>\s*<[\w:.-]+[\s/>]",
        ),
        ("JSON without named values", _RECORDS, r'\[\s*(?:\[\s*)?"[^"\n]*"\s*,\s*["\[\d]'),
    )
]
_BY_SUFFIX = {
    suffix: (name, advice)
    for suffixes, name, advice in (
        (".yaml .yml", "YAML", _RECORDS),
        (".sql", "SQL", "Export the table as CSV."),
        (".conll .conllu .iob", "CoNLL", _RECORDS),
        (".srt .vtt", "subtitles", "Save the transcript as plain text."),
        (".css .js", "a web page's code", "Import the page itself."),
    )
    for suffix in suffixes.split()
}
_LOOKED_AT = 20_000
_TAG = re.compile(r"^(%[A-Z\d]|[A-Z][A-Z\d]{1,3} *-|00\d |\d{3} [\d#_ \\]{2} ?\$\w)", re.M)
_CAPTION = re.compile(r"^([A-Z][A-Za-z ]{1,30})(?::|$)", re.M)
_FEWEST_TAGS, _TAGGED_SHARE = 4, 0.7


def refusal(source: Source) -> str | None:
    """Why the file is not plain text, and what to do, if it is in one of these formats."""
    opening = re.sub(r"\r\n?", "\n", source.opening[:_LOOKED_AT])
    found = next(((name, advice) for name, advice, x in _FORMATS if x.match(opening)), None)
    found = found or _BY_SUFFIX.get(source.suffix)
    if not found and _are_tagged_records(opening):
        found = "records with a tag on each line", f"{_RECORDS} {_IF_ONE_TEXT}"
    if not found and _are_captioned_records(opening):
        found = "a printed list of references", f"{_REFERENCES} {_IF_ONE_TEXT}"
    return found and "LAFF does not read this format, which is {}. {}".format(*found)


def _are_captioned_records(opening: str) -> bool:
    """Whether "Abstract:" and other captions recur in step, from the first lines on."""
    captions = Counter(caption.lower() for caption in _CAPTION.findall(opening))
    records = captions["abstract"]
    early = {x.lower() for x in _CAPTION.findall("\n".join(opening.split("\n", 30)[:30]))}
    in_step = [x for x in early if captions[x] > 1 and abs(captions[x] - records) <= 1]
    return "abstract" in in_step and len(in_step) > 2


def _are_tagged_records(opening: str) -> bool:
    """Records repeat several tags about equally often, where a dialogue has but a few speakers."""
    lines = [line for line in opening.splitlines() if line[:1].strip()]
    tags = Counter(_TAG.findall(opening))
    recurring = sum(count > 1 for count in tags.values())
    return recurring >= _FEWEST_TAGS and tags.total() > _TAGGED_SHARE * len(lines)
