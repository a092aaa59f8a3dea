"""The set-up script, with package indexes that are folders."""

import os
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest

import run

[TORCH] = re.findall(r"^torch==(\S+)", run.PINS.read_text(), re.MULTILINE)


def index_with(version, folder):
    """An index whose only package is an empty torch."""
    (folder / "torch").mkdir(parents=True)
    name, info = f"torch-{version}-py3-none-any.whl", f"torch-{version}.dist-info"
    with zipfile.ZipFile(folder / "torch" / name, "w") as wheel:
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    (folder / "torch" / "index.html").write_text(f'<a href="{name}">{name}</a>')
    return folder.as_uri()


@pytest.fixture
def installed_builds(tmp_path, monkeypatch):
    """Installs torch as on Linux without a driver, and gives the versions that arrived."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "TORCH_INDEX"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", index_with(TORCH, tmp_path / "usual"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(run, "CPU_INDEX", index_with(f"{TORCH}+cpu", tmp_path / "cpu"))
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(run, "has_nvidia_driver", lambda: False)

    def install():
        options = ["--target", tmp_path / "site", "--no-cache-dir", "--disable-pip-version-check"]
        run.install_torch([sys.executable, "-m", "pip", "install", *options])
        return [x.stem.removeprefix("torch-") for x in tmp_path.glob("site/*.dist-info")]

    return install


def test_torchs_cpu_build_is_taken_only_without_a_driver(installed_builds, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(run, "has_nvidia_driver", lambda: True)
        assert installed_builds() == []
    assert installed_builds() == [f"{TORCH}+cpu"]


def test_a_wheel_at_hand_comes_before_the_index(installed_builds, tmp_path, monkeypatch):
    index_with(f"{TORCH}+own", tmp_path / "wheels")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "wheels" / "torch").as_uri())
    monkeypatch.setattr(run, "CPU_INDEX", index_with(f"{TORCH}+preferred", tmp_path / "other"))
    assert installed_builds() == [f"{TORCH}+own"]


def test_an_index_out_of_reach_leaves_torch_to_the_usual_one(installed_builds, monkeypatch, capsys):
    # The port is ours, and refuses connections since nothing listens on it.
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TORCH_INDEX", f"http://127.0.0.1:{deaf.getsockname()[1]}/simple")
        assert installed_builds() == []
    assert "comes from your usual one" in capsys.readouterr().out


@pytest.mark.parametrize("version", [(3, 10, 4), (3, 15, 0)])
def test_a_python_without_wheels_is_refused_before_any_download(version, monkeypatch):
    monkeypatch.setattr(run, "sys", SimpleNamespace(version_info=version, exit=sys.exit))
    with pytest.raises(SystemExit, match=rf"3\.11 to 3\.14, and this is 3\.{version[1]}\."):
        run.make_environment()


def test_the_app_is_found_where_no_link_can_be_made(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("A required privilege is not held by the client")

    clone = tmp_path / "clone"
    for name in ("assets", "db", "pages"):
        shutil.copytree(run.ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(Path, "symlink_to", refuse)
    hook = run_path(run.ROOT / ".ci" / "app_package.py")["AppPackage"]
    hook.initialize(SimpleNamespace(root=clone), "editable", {})

    code = """if True:
        from laff_app.pages.shared.assets import asset_path
        from laff_core.store import schema
        print(asset_path("theme.toml"), schema.MIGRATIONS, sep="\\n")
    """
    env = {**os.environ, "PYTHONPATH": str(clone / ".editable")}
    found = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert list(map(Path, found.splitlines())) == [clone / "assets" / "theme.toml", clone / "db"]
