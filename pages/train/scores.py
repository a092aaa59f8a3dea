"""The few scores that the Train page shows, in plain words."""

HEADLINE = {
    "P@1": "How often the first suggestion is right.",
    "RP@5": "Right labels among the first five, out of as many as there could be.",
    "PSP@5": "Precision of the first five, with more credit for rare labels.",
    "microF1": "Precision and recall of the selected labels, together.",
}
