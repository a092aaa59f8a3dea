"""Find and start a Chromium. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PROGRAMS = (
    # It has no windows to draw, so tests take less time in it.
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Each new window would draw its toolbar, which nobody sees, in processes of its own.
WINDOW_FEATURES = (
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,"
    "WebUIOmniboxFullPopup,WebUIOmniboxPopup,WebUIReloadButton"
)
# Chromium reads only the last list of features, so ours must repeat Playwright's.
PLAYWRIGHT_FEATURES = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning"
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    f"--disable-features={WINDOW_FEATURES},{PLAYWRIGHT_FEATURES}",
]


def find(playwright):
    """LAFF_BROWSER, else a browser on PATH, else the one that Playwright installed."""
    if chosen := os.environ.get("LAFF_BROWSER"):
        return shutil.which(chosen)
    own = playwright.chromium.executable_path
    return next(filter(None, map(shutil.which, PROGRAMS)), own if Path(own).exists() else None)


def launch(playwright):
    program = find(playwright)
    if program is None:
        raise RuntimeError("No Chromium found. Install one, or name one in LAFF_BROWSER.")
    return playwright.chromium.launch(executable_path=program, args=QUIET)


def is_installed():
    with sync_playwright() as playwright:
        return find(playwright) is not None


def installers():
    """Commands to try in turn."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        install = ["apt-get", "install", "-y", "-qq"]
        yield ["apt-get", "update", "-qq"]
        yield [*install, "chromium-headless-shell", "fonts-dejavu-core"]
        yield [*install, "chromium"]
    yield [sys.executable, "-m", "playwright", "install", "chromium"]


if __name__ == "__main__":
    untried = installers()
    while not is_installed():
        if (command := next(untried, None)) is None:
            sys.exit(
                "The browser tests need Chromium or Chrome, and none could be installed.\n"
                "Install one and put it on PATH, or name its program in LAFF_BROWSER."
            )
        subprocess.run(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
