"""Functions that tests call in an isolated process."""

import os
import sys

from laff_core.errors import InputError


def echo(*arguments):
    os.write(sys.stdout.fileno(), b"A library's chatter.\n")
    return arguments


def fail(how):
    if how == "abort":
        os._exit(134)
    if how == "torch":
        import torch  # noqa: F401
    raise InputError("Too few words.")


def liblinear_margins(rows, signs, cost, bias):
    from sklearn.svm import LinearSVC

    return LinearSVC(C=cost, intercept_scaling=bias).fit(rows, signs).decision_function(rows)
