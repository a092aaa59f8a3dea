"""Build hook that gives an editable install the wheel's import names.

The wheel holds app.py, pages, assets and db under `laff_app`. Links of that shape let Python,
mypy and import-linter find the checkout's files by the same names.
"""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EditableLinks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        for source, target in self.build_config.target_config["sources"].items():
            link = Path(self.root, ".editable", target)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(Path("..", "..", source), Path(self.root, source).is_dir())
        (link.parent / "__init__.py").touch()
