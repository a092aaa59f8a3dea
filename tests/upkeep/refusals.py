"""Expecting a refusal that would otherwise take a while to come."""

from contextlib import contextmanager

import pytest

from laff_core import InputError
from laff_core.store.backends import base


@contextmanager
def refused_as_in_use():
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="in use"):
        patch.setattr(base, "LEAVING_SECONDS", 0.01)
        yield
