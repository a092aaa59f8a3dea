"""Connecting to a Ray cluster: one that a user names, or one private to this machine."""

import logging
import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from laff_core.errors import InputError, LaffError

LOCAL, AUTO = "local", "auto"
SECONDS_TO_ANSWER = 5

# Ray reads these as it is imported, and its processes inherit them.
_ALWAYS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_NUM_REDIS_GET_RETRIES": "5"}
_PRIVATE = {
    # Despite its name, on any system this keeps Ray on loopback. Otherwise it opens a socket to a
    # public name server to learn this machine's address, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Other users of the machine, and web pages, can reach loopback too.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    # By default workers give way to every other program, though a person is waiting for them.
    "RAY_worker_niceness": "0",
}


@contextmanager
def connected(address: str, workers: int | None = None) -> Iterator[None]:
    """Connect to Ray for this block. A local cluster holds `workers`, and ends with it."""
    if address not in (LOCAL, AUTO):
        _knock(address)
    if find_spec("ray") is None:
        raise LaffError("Ray is not installed. In LAFF's clone, run: pip install '.[ray]'")
    with patch.dict(os.environ, _ALWAYS | (_PRIVATE if address == LOCAL else {})):
        import ray

        if ray.is_initialized():  # The caller has chosen a cluster already.
            yield
            return
        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            _start(workers or 1, quiet) if address == LOCAL else _join(address, quiet)
            yield
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would retry for minutes."""
    parts = re.fullmatch(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+)):([0-9]{1,5})", address)
    if parts is None or not 0 < int(parts[3]) < 2**16:
        raise InputError(
            f"'{address}' is not a Ray address. Give the head node as HOST:PORT, such as "
            f"head:6379, or '{AUTO}' on a node of the cluster, or '{LOCAL}' to start one here."
        )
    try:
        socket.create_connection((parts[1] or parts[2], int(parts[3])), SECONDS_TO_ANSWER).close()
    except (OSError, UnicodeError) as error:
        raise LaffError(
            f"No Ray cluster answers at {address} ({getattr(error, 'strerror', None) or error}). "
            "Check the address, and that `ray start --head` has been run there."
        ) from error


def _join(address: str, options: dict[str, Any]) -> None:
    import ray

    try:
        ray.init(address, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise LaffError(
            f"The Ray cluster at '{address}' could not be joined ({cause}). Run this on one of "
            "its nodes, with the same versions of Ray and Python."
        ) from error


def _start(workers: int, options: dict[str, Any]) -> None:
    import ray

    node, constants = (import_module(f"ray._private.{x}") for x in ("node", "ray_constants"))
    cores = import_module("ray._private.utils").get_num_cpus()
    # Ray has no option for either of these. If it moves them, this fails before anything starts.
    with ExitStack() as changes:
        # Even with the dashboard and usage statistics off, this server asks the metadata
        # addresses of three clouds where it is. Nothing here needs it.
        changes.enter_context(patch.object(node.Node, "start_api_server"))
        # For a Ray that was imported before the environment was set.
        changes.enter_context(patch.object(constants, "ENABLE_RAY_CLUSTER", False))
        ray.init(
            LOCAL,
            num_cpus=max(cores, workers),
            resources={"TPU": 0},  # Looking into a TPU also goes to a metadata address.
            include_dashboard=False,
            **options,
        )
