"""Navigation. `laff serve` runs `main` for every visit."""

from laff_app.pages.shared.frame import Entry, show_app
from laff_app.pages.shared.session import Launch

GROUPS: dict[str, list[Entry]] = {
    "Work": [
        Entry("inbox", "inbox"),
        Entry("inspect", "plagiarism"),
        Entry("review", "rule"),
    ],
    "Explore": [
        Entry("documents", "description"),
        Entry("labels", "sell"),
        Entry("map", "scatter_plot"),
    ],
    "Model": [
        Entry("train", "model_training"),
        Entry("evaluate", "leaderboard"),
    ],
    "Project": [
        Entry("start", "upload_file", needs_project=False),
        Entry("history", "history"),
        Entry("settings", "settings"),
    ],
}


def main(launch: Launch) -> None:
    show_app(launch, GROUPS)
