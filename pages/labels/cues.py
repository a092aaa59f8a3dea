"""A label's cue phrases, each of which a person can ban or make a synonym."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from laff_app.pages.shared import roles
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import shown_errors, warn
from laff_core import Label, Project


def show_cues(project: Project, label: Label) -> None:
    vocabulary = project.vocabulary
    cues = project.label_profiles.cues(label.id) if project.models.active() else []
    st.caption(
        "Phrases that went with this label in documents and corrected sentences. A ban applies "
        "at once. A synonym is searched at once, and counts as the label's name after Retrain."
        if cues
        else "No phrase speaks for this label yet. Cues come from labelled documents, and from "
        "words that two or more of its corrected sentences share."
    )
    names = {name.casefold() for name in (label.name, *label.synonyms)}
    for phrase, hits, occurrences in cues:
        with _row(f"**{plain(phrase)}** :gray[{hits:,} of {occurrences:,} times]"):
            if phrase.casefold() not in names:
                rename = partial(vocabulary.rename, label.id, label.name, [*label.synonyms, phrase])
                _button("Make a synonym", label, phrase, rename)
            _button("Ban", label, phrase, partial(vocabulary.ban_cue, label.id, phrase))
    for phrase in vocabulary.banned_cues(label.id):
        with _row(f":gray[{plain(phrase)}] :gray-badge[banned]"):
            _button("Allow", label, phrase, partial(vocabulary.ban_cue, label.id, phrase, False))


def _row(text: str) -> "st.delta_generator.DeltaGenerator":
    row = st.container(horizontal=True, vertical_alignment="center")
    row.markdown(text, width="stretch")
    return row


def _button(verb: str, label: Label, phrase: str, edit: Callable[[], None]) -> None:
    def attempt() -> None:
        with shown_errors(warn):
            edit()

    key = f"cue_{verb}_{label.id}_{phrase}"
    st.button(verb, key=key, on_click=attempt, type="tertiary", **roles.lock("curator"))
