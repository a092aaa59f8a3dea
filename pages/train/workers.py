"""The workspace's workers: their devices, and what they are doing."""

import streamlit as st

from laff_app.pages.shared.markup import plain
from laff_core import Project
from laff_core.frontend import Job, WorkerStatus

_WIDTHS = [3, 3.5, 1.8, 5]
_BADGES = {"idle": "gray", "busy": "blue", "not responding": "orange"}
_DOING = {
    "train": "Training",
    "warm-up": "Getting ready to train",
    "estimate": "Timing a training",
    "experiment": "Running an experiment",
    "tag": "Tagging",
    "segmenter": "Learning a segmenter",
    "resegment": "Segmenting",
    "review": "Building the review queue",
    "similar": "Indexing sentences",
    "map": "Drawing the map",
    "report": "Evaluating",
    **dict.fromkeys(("import", "demo", "eurlex57k"), "Importing"),
}


def show_workers(project: Project) -> None:
    @st.fragment(run_every=3)
    def follow() -> None:
        workers = project.jobs.workers()
        with st.container(key="laff_rows_workers", gap=None):
            for worker in workers:
                with st.container():
                    _row(worker)
        if not workers:
            st.markdown("No worker is running, so jobs wait. `laff worker` starts one.")
        elif not any(worker.offers_gpu for worker in workers):
            st.caption("To train on a GPU, run `laff worker --device cuda:0` on its machine.")

    st.subheader("Workers", anchor=False)
    follow()


def _row(worker: WorkerStatus) -> None:
    name, device, state, work = st.columns(_WIDTHS, gap="xsmall", vertical_alignment="center")
    name.markdown(f"**{plain(worker.host, 24)}** :gray[· process {worker.pid}]")
    device.markdown(f"{plain(worker.device)} :gray[· {plain(worker.hardware)}]")
    state.markdown(f":{_BADGES[worker.state]}-badge[{worker.state.capitalize()}]")
    work.markdown("  \n".join(_doing(worker, project, job) for project, job in worker.jobs))


def _doing(worker: WorkerStatus, project: str, job: Job) -> str:
    doing = "Updating" if job.kind == "train" and job.params.get("update") else _DOING.get(job.kind)
    detail = f"{plain(project, 20)} · {job.fraction:.0%}"
    detail += "" if job.device == worker.device else " · on the CPU"
    return f"{doing or plain(job.kind)} :gray[· {detail}]"
