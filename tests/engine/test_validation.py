import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from laff_core.engine.model import Model
from laff_core.errors import LaffError
from tests.trained import model


def far(array):
    return np.append(array[:-1], array.dtype.type(10**8))


def first_piece(codes):
    return np.concatenate([codes[:3], [np.uint32(10**8)], codes[4:]])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *((f"{part}/columns", far) for part in ("index", "linear", "document_labels")),
        *((f"names/{name}", far) for name in ("labels", "terms", "variants", "filed_starts")),
        ("terms/buckets", far),
        ("index/starts", lambda starts: starts[::-1]),
        ("linear/columns", lambda columns: -1 - columns),
        ("reader/codes", first_piece),
        ("reader/codes", lambda codes: codes + 1),
        ("model/placement", lambda weights: weights[:3]),
        ("labels/name_vectors", lambda table: table[:, :8]),
        ("network/encoder.vectors.weight", lambda table: table[:5]),
        ("network/encoder.vectors.weight.scales", lambda scales: scales[:1]),
        ("network/trust.weight", lambda table: table[:1]),
    ],
)
def test_arrays_that_point_outside_each_other_are_refused(name, damage, tmp_path):
    model().save(tmp_path)
    arrays = {
        key: array.copy() for key, array in load_file(tmp_path / "weights.safetensors").items()
    }
    arrays[name] = np.ascontiguousarray(damage(arrays[name]))
    save_file(arrays, tmp_path / "weights.safetensors")
    with pytest.raises(LaffError, match="damaged"):
        Model.load(tmp_path)
