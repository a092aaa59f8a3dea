"""Small tables of figures."""

from collections.abc import Sequence

import streamlit as st


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table of Markdown cells: names in the first column, and figures in the others."""
    rule = [":--", *["--:"] * (len(header) - 1)]
    st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)))
