import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

from laff_core.engine import vector_search
from laff_core.engine.vector_search import VectorIndex
from laff_core.errors import InputError, LaffError
from laff_core.isolation import IsolatedProcess
from tests import isolated

# What a server does after a correction, and then the jobs and libraries that could bring the rest.
A_DAYS_WORK = """
import sys
from laff_core import Edit, Project
project = Project.open(sys.argv[1])
example = project.documents.get("train-1").example
project.corrections.record([Edit("noise", "train-1", example.spans[1])])
project.predictions.document("train-2")
project.progress.curve()
assert project.similar.neighbours("train-1", example.spans[1])
for kind in ("similar", "map"):
    project.jobs.run(kind)
import laff_core.research.recipes.deriving, torch_geometric.nn, transformers
transformers.BertModel, transformers.AutoTokenizer
print(*sorted({"torch", "faiss", "sklearn", "umap"} & sys.modules.keys()))
"""


@pytest.mark.sqlite_only
def test_no_other_openmp_runtime_joins_torchs(trained_project):
    command = [sys.executable, "-c", A_DAYS_WORK, trained_project.workspace]
    assert subprocess.check_output(command, text=True).split() == ["torch"]


def test_arrays_and_errors_cross_over_and_a_death_costs_one_call():
    arrays = [np.arange(6, dtype=np.float32).reshape(2, 3).T, np.zeros((0, 4), np.int64)]
    with IsolatedProcess() as process:
        with pytest.raises(InputError, match="Too few words"):
            process.call(isolated.fail, "input")
        with pytest.raises(RuntimeError, match="may not import torch"):
            process.call(isolated.fail, "torch")
        with pytest.raises(LaffError, match="helper process died"):
            process.call(isolated.fail, "abort")
        *echoed, rest = process.call(isolated.echo, *arrays, {"å": np.int64(3)})
        pid = process.call(os.getpid)
    assert rest == {"å": 3} and type(rest["å"]) is int
    for sent, back in zip(arrays, echoed, strict=True):
        np.testing.assert_array_equal(back, sent, strict=True)
    assert pid != os.getpid() and not psutil.pid_exists(pid)


def test_an_index_outlives_the_process_that_searches_it():
    points = np.eye(8, dtype=np.float32)
    index = VectorIndex.build("Flat", points[:5], [points[5:]])
    for _ in range(2):
        assert index.search(points[[6, 2]], 1)[1].tolist() == [[6], [2]]
        vector_search._process.stop()
