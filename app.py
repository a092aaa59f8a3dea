"""Navigation. `laff serve` runs `main` for every visit."""

from laff_app.pages.shared.frame import Entry, show_app
from laff_app.pages.shared.session import Launch

GROUPS: dict[str, list[Entry]] = {
    "Work": [],
    "Explore": [],
    "Model": [],
    "Project": [
        Entry("start", "upload_file", needs_project=False),
    ],
}


def main(launch: Launch) -> None:
    show_app(launch, GROUPS)
