"""The name by which a workspace knows this machine."""

import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache


def this_host() -> str:
    """The host name, or on a Mac, whose host name changes with the network, its own name."""
    return (sys.platform == "darwin" and _name_of_this_mac()) or socket.gethostname()


@cache
def _name_of_this_mac() -> str:
    command = ["/usr/sbin/scutil", "--get", "LocalHostName"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).strip()
    return ""
