"""Widgets for any recipe's settings. They come from the registry, so a new key needs none here."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.markup import plain
from laff_core.auth.inputs import SERVER_SETTINGS
from laff_core.frontend import AUTO, CHOICES, CORPUS_ENCODER, HELP, RECIPES, Settings

# The others are folded away.
_USUAL = ("encoder", "epochs")
_WIDTH = 440
_RECIPE, _FOR_GPU = "recipe", "transformer"


def recipe_inputs() -> dict[str, str]:
    """A recipe, and those of its settings that were given."""
    st.session_state.setdefault(session.scoped(_RECIPE), Settings().recipe)
    recipe = st.selectbox("Recipe", list(RECIPES), key=session.scoped(_RECIPE), width=_WIDTH)
    st.caption(plain(RECIPES[recipe].summary), width=_WIDTH)
    own_first = list(dict.fromkeys([*RECIPES[recipe].own, *RECIPES[recipe].keys]))
    return {"recipe": recipe, **setting_inputs(own_first, f"train_{recipe}")}


def offer_transformer(hardware: str) -> None:
    """A short way to the recipe that a GPU makes practical."""
    recipe, toggle = session.scoped(_RECIPE), session.scoped("on_gpu")

    def choose() -> None:
        st.session_state[recipe] = _FOR_GPU if st.session_state[toggle] else Settings().recipe

    st.session_state[toggle] = st.session_state.get(recipe) == _FOR_GPU
    help = plain(f"The recipe {_FOR_GPU}, which takes longer. A worker has a GPU: {hardware}.")
    st.toggle(
        "Fine-tune a transformer on the GPU",
        key=toggle,
        on_change=choose,
        **roles.lock("admin", help=help),
    )


def setting_inputs(keys: Sequence[str], form: str) -> dict[str, str]:
    """Widgets for these settings, and the values given, as text for `Settings.parse`."""
    keys = [key for key in keys if key not in SERVER_SETTINGS]
    given = _grid([key for key in _USUAL if key in keys], form)
    if others := [key for key in keys if key not in _USUAL]:
        with st.expander("More settings", width=_WIDTH):
            given |= _grid(others, form)
    return {key: value.strip() for key, value in given.items() if value and value.strip()}


def _grid(keys: Sequence[str], form: str) -> dict[str, str | None]:
    given = {}
    for first in range(0, len(keys), 2):
        for key, column in zip(keys[first : first + 2], st.columns(2, width=_WIDTH), strict=False):
            with column:
                given[key] = _input(key, session.scoped(f"{form}_{key}"))
    return given


def _input(key: str, widget: str) -> str | None:
    label, help = key.replace("_", " ").capitalize(), plain(HELP[key])
    if key == "encoder":
        return st.selectbox(
            label,
            [CORPUS_ENCODER],
            None,
            format_func=lambda name: "From this corpus alone" if name == CORPUS_ENCODER else name,
            key=widget,
            help=help,
            placeholder="Pretrained, or type a name",
            accept_new_options=True,
        )
    usual = getattr(Settings(), key)
    hint = "Automatic" if usual in (None, AUTO) else str(usual).lower()
    if choices := ("true", "false") if isinstance(usual, bool) else CHOICES.get(key):
        options = [choice for choice in choices if choice != AUTO]
        return st.selectbox(label, options, None, key=widget, help=help, placeholder=hint)
    return st.text_input(label, key=widget, help=help, placeholder=hint)
