import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.ticks import Ticks


def test_a_replaced_checkbox_changes_no_tick(monkeypatch):
    state, drawn = {}, []
    monkeypatch.setattr(session, "scoped", str)
    monkeypatch.setattr(st, "session_state", state)
    monkeypatch.setattr(
        st, "checkbox", lambda *_, key, on_change, **__: drawn.append((key, on_change))
    )

    def report(box, value):
        key, on_change = drawn[box]
        state[key] = value
        on_change()

    ticks = Ticks("rows")
    ticks.checkbox("a", "Tick a")
    ticks.add("ab")
    ticks.checkbox("a", "Tick a")
    report(0, False)
    assert ticks.ids == {"a", "b"}
    report(1, False)
    assert ticks.ids == {"b"}
    ticks.clear()
    report(1, True)
    assert not ticks.ids
