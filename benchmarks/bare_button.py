"""The least that a Streamlit app can do: the yardstick of benchmarks.latency."""

import streamlit as st

st.session_state["presses"] = st.session_state.get("presses", 0) + st.button("Press")
st.text(f"Pressed {st.session_state['presses']}")
