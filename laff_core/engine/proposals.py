"""Proposals: for each document, logits that raise labels' chances of becoming candidates."""

from collections.abc import Sequence

import numpy as np

from laff_core.engine.arrays import Array, Csr, kernel


def largest(rows: Csr, width: int) -> Csr:
    """Rows in which a column may recur, with its largest value alone. They are not sorted."""
    return Csr(*_merged(rows, width, False))


def summed(rows: Csr, width: int) -> Csr:
    """The same with the sum of its values."""
    return Csr(*_merged(rows, width, True))


def together(parts: Sequence[Csr], width: int) -> Csr:
    """The sum of several signals' proposals."""
    by_document = np.arange(len(parts) * parts[0].height).reshape(len(parts), -1).T.ravel()
    rows = Csr.stack(parts).take(by_document)
    return summed(rows._replace(indptr=rows.indptr[:: len(parts)].copy()), width)


@kernel
def _merged(rows: Csr, width: int, add: bool) -> tuple[Array, Array, Array]:
    indptr, size = np.zeros(len(rows.indptr), np.int64), 0
    columns, values = np.empty(len(rows.columns), np.int32), np.empty(len(rows.columns), np.float32)
    ends = np.zeros(width, np.int32)  # Just past the column's latest entry.
    for row in range(len(indptr) - 1):
        for at in range(rows.indptr[row], rows.indptr[row + 1]):
            column, value = rows.columns[at], rows.values[at]
            place = ends[column] - 1
            if place >= indptr[row]:
                values[place] = values[place] + value if add else max(values[place], value)
            else:
                columns[size], values[size] = column, value
                size += 1
                ends[column] = size
        indptr[row + 1] = size
    return indptr, columns[:size], values[:size]
