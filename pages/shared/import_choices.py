"""The choices beside a preview: how files are read, and where their documents go.

Each widget shows what the reader did, and changes the request only when a person changes it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from laff_app.pages.shared.markup import plain, shorten
from laff_core.frontend import Layout, Preview, describe_layout

if TYPE_CHECKING:
    from laff_app.pages.shared.import_preview import Request

_DOCUMENT_FIELDS = ("id", "title", "text", "labels", "split", "date", "language")
_LABEL_FIELDS = (
    *("id", "name", "parents", "synonyms", "notation", "deprecated", "definition"),
    *("related", "collections"),
)
_SEVERAL = ("text", "labels", "parents", "synonyms", "definition")
_ENCODINGS = (
    *("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257"),
    *("mac-roman", "cp850", "shift-jis", "gb18030", "euc-kr"),
)
_MARKS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space", "\n": "New line"}
_RARER_MARKS = {x: x for x in "#/+"}
_MISSING = ("NA", "NULL", "N/A", "None", "nan", "[]")
# A note that names one of these calls for a choice of how the documents are read.
_ASKING = ("--column", "--missing", "--strip-markup", "(--separator")
_MACHINE_SUBJECTS = "machine subjects"
_SPLITS = {
    None: "Split automatically, or as the file says",
    "date": "Split by date",
    "train": "All in train",
    "dev": "All in dev",
    "test": "All in test",
    "hints": "Keep labels as hints: all in the inbox",
    "ignore": "Ignore labels: all in the inbox",
}
_UNKNOWN = {"add_labels": "Add the unknown labels", "drop_labels": "Leave them out"}
_NAMESAKES = {True: "Same name: keep both", False: "Same name: replace the text"}
_AMENDING = "Each stored document takes the row's text, and keeps its corrections."
_OF_DOCUMENTS = {
    "columns",
    "sheet",
    "encoding",
    "delimiter",
    "separator",
    "missing",
    "strip_markup",
}
_OF_THE_VOCABULARY = {"vocabulary_columns", "vocabulary_sheet", "language"}
_NO_CUTS = {"dev_from": None, "test_from": None}


def reading(request: "Request", preview: Preview) -> None:
    """Columns, sheet, encoding and language. They are open to view where a choice is called for."""
    stuck, chosen = bool(preview.refusal and not preview.finished), request.choices.keys()
    if request.vocabulary:
        wanted = (stuck and not preview.layouts) or bool(chosen & _OF_THE_VOCABULARY)
        with st.expander("How the vocabulary is read", wanted):
            _layout(request, preview.vocabulary_layouts, vocabulary=True)
    if request.paths:
        notes = (x for x in preview.report.notes if _MACHINE_SUBJECTS not in x)
        asks = any(x in note for note in notes for x in _ASKING)
        wanted = (stuck and bool(preview.layouts)) or asks or bool(chosen & _OF_DOCUMENTS)
        with st.expander("How the documents are read", wanted):
            _layout(request, preview.layouts, vocabulary=False)


def placing(request: "Request", preview: Preview) -> None:
    report, choices = preview.report, request.choices
    split = "ignore" if choices.get("ignore_labels") else choices.get("split")
    split = "hints" if choices.get("hints") else split
    if split or report.splits.keys() - {"inbox", "trash"}:

        def choose_split(value: str | None) -> None:
            unlabelled = {"ignore_labels": value == "ignore", "hints": value == "hints"}
            value = None if any(unlabelled.values()) else value
            request.choose(split=value, **unlabelled, **_NO_CUTS)

        _select(request, "Labelled documents", _SPLITS, split, choose_split, 290, quiet=True)
    if split == "date":
        for name in _NO_CUTS:
            _date(request, name)
    fate = next((name for name in _UNKNOWN if choices.get(name)), None)
    if preview.junk_labels:
        _checkbox(request, "add_labels", "Make these labels anyway")
    elif report.unknown_labels or fate:
        key = _key(request, "unknown")
        st.radio(
            "Labels that the vocabulary lacks",
            list(_UNKNOWN),
            list(_UNKNOWN).index(fate) if fate else None,
            format_func=_UNKNOWN.__getitem__,
            key=key,
            horizontal=True,
            label_visibility="collapsed",
            on_change=lambda: request.choose(**{x: x == st.session_state[key] for x in _UNKNOWN}),
        )
    if report.labels_missing or choices.get("retire_missing"):
        label = "Withdraw the labels that this edition lacks"
        _checkbox(request, "retire_missing", label, "The Labels page can restore them.")
    _machine_headings(request, report.notes)
    if report.similar:
        _checkbox(request, "match_similar", "Match similar rows to the stored documents", _AMENDING)
    if column := preview.clashing_ids:
        for label, names in (("Keep every row", []), ("Keep the last row with each id", [column])):
            columns = {**choices.get("columns", {}), "id": names}
            st.button(label, on_click=request.choose, kwargs={"columns": columns})
    if preview.namesakes:

        def choose_both(value: bool) -> None:
            request.choose(keep_both=value)

        keep = bool(choices.get("keep_both"))
        _select(request, "Files with a stored name", _NAMESAKES, keep, choose_both, 250, quiet=True)


def _machine_headings(request: "Request", notes: Sequence[str]) -> None:
    key, columns = _key(request, "machine"), request.choices.get("columns", {})
    is_taken = columns.get("labels") == [_MACHINE_SUBJECTS]

    def toggle() -> None:
        others = {field: names for field, names in columns.items() if field != "labels"}
        request.choose(columns=others if is_taken else {**others, "labels": [_MACHINE_SUBJECTS]})

    if is_taken or any(f"labels={_MACHINE_SUBJECTS}" in note for note in notes):
        st.checkbox("Take a machine's headings as labels", is_taken, key=key, on_change=toggle)


def _checkbox(request: "Request", name: str, label: str, help: str | None = None) -> None:
    key = _key(request, name)
    st.checkbox(
        label,
        bool(request.choices.get(name)),
        key=key,
        help=help,
        on_change=lambda: request.choose(**{name: st.session_state[key]}),
    )


def _date(request: "Request", name: str) -> None:
    key, title = _key(request, name), name.replace("_", " ").capitalize()
    st.text_input(
        title,
        request.choices.get(name) or "",
        key=key,
        placeholder=f"{title}, such as 2019-03",
        label_visibility="collapsed",
        width=210,
        on_change=lambda: request.choose(**{name: st.session_state[key].strip() or None}),
    )


def _layout(request: "Request", layouts: Sequence[tuple[str, Layout]], vocabulary: bool) -> None:
    for place, one in layouts[:5]:
        st.caption(plain(f"{place}: {describe_layout(one)}", 400))
    # The last is the one that reading stopped at, if it did.
    found = [one for _, one in layouts]
    layout = next((x for x in reversed(found) if x.columns), found[-1] if found else Layout(""))
    prefix = "vocabulary_" if vocabulary else ""
    if layout.columns:
        fields = _LABEL_FIELDS if vocabulary else _DOCUMENT_FIELDS
        cells = [cell for _ in fields[::3] for cell in st.columns(3)]
        for field, column in zip(fields, cells, strict=False):
            with column:
                _map_field(request, f"{prefix}columns", field, layout)

    def offer(label: str, name: str, values: Mapping[Any, str], shown: str | None = None) -> None:
        value = shown or request.choices.get(name)
        _select(request, label, values, value, lambda x: request.choose(**{name: x}), 200, name)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(layout.sheets) > 1:
            offer("Sheet", f"{prefix}sheet", {x: x for x in layout.sheets}, layout.sheet)
        if vocabulary and len(layout.languages) > 1:
            offer("Language", "language", {x: x for x in layout.languages}, layout.language)
        if vocabulary and request.paths:
            return
        detected: dict[str | None, str] = {None: "Detect it"}
        if layout.encoding or not layout.format:
            offer("Encoding", "encoding", detected | {x: x for x in _ENCODINGS})
            if layout.columns or not layout.format:
                offer("Between cells", "delimiter", detected | {x: _MARKS[x] for x in ",;\t|"})
        if layout.columns:
            offer(
                "Between labels", "separator", detected | _MARKS | _RARER_MARKS | {"none": "None"}
            )
            _missing(request)
        if layout.columns and not vocabulary:
            _checkbox(request, "strip_markup", "Remove HTML markup")


def _missing(request: "Request") -> None:
    key, now = _key(request, "missing"), request.choices.get("missing", [])
    st.multiselect(
        "Count as empty",
        list(dict.fromkeys((*_MISSING, *now))),
        now,
        key=key,
        placeholder="Such as NA",
        accept_new_options=True,
        width=240,
        on_change=lambda: request.choose(missing=st.session_state[key]),
    )


def _map_field(request: "Request", option: str, field: str, layout: Layout) -> None:
    key, now = _key(request, option, field), list(layout.mapping.get(field, ()))
    now = [name for name in now if name in layout.columns]

    def store() -> None:
        value = st.session_state[key]
        names = value if isinstance(value, list) else [value] if value else []
        request.choose(**{option: {**request.choices.get(option, {}), field: names}})

    def with_example(name: str) -> str:
        example = shorten(layout.examples.get(name, ""), 40)
        return f"{name} · {example}" if example and name not in now else name

    common: dict[str, Any] = {"key": key, "on_change": store, "format_func": with_example}
    if field in _SEVERAL:
        st.multiselect(field.title(), layout.columns, now, placeholder="Not read", **common)
    else:
        choices = ["", *layout.columns]
        common["format_func"] = lambda name: with_example(name) if name else "Not read"
        st.selectbox(field.title(), choices, choices.index(now[0] if now else ""), **common)


def _select(
    request: "Request",
    label: str,
    titles: Mapping[Any, str],
    value: Any,
    choose: Callable[[Any], None],
    width: int,
    name: str = "",
    quiet: bool = False,
) -> None:
    # By position, since a value of None would show as no choice at all.
    key, values = _key(request, name or label), list(titles)
    st.selectbox(
        label,
        range(len(values)),
        values.index(value) if value in values else None,
        format_func=lambda at: titles[values[at]],
        key=key,
        on_change=lambda: choose(values[st.session_state[key]]),
        width=width,
        label_visibility="collapsed" if quiet else "visible",
    )


def _key(request: "Request", *name: str) -> str:
    """One choice can change what the reader makes of the others, so each draws all afresh."""
    # The run that finishes a preview has drawn the choices beside its first rows already.
    stage = request.turn, request.preview is None
    return f"import_{'_'.join(name)}_{hash((*request.uploads, *stage))}"
