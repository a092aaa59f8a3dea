"""The few scores that the Train page shows, each with a plain name and its meaning."""

HEADLINE = {
    "P@1": ("First suggestion", "How often the first suggestion is right."),
    "RP@5": ("First five", "Right labels among the first five, out of as many as there could be."),
    "PSP@5": ("Rare labels", "Right labels among the first five, with more credit for rare ones."),
    "microF1": ("Ticked labels", "How far the ticked labels and the right ones are the same."),
}
