"""A run's results as Markdown."""

from typing import Any

from benchmarks.reporting import table

BASELINE = "bonsai"
METRICS = ("P@1", "P@5", "RP@5", "nDCG@5", "F1@5", "PSP@1", "PSP@5", "microF1")
# By the corpus folder's name. docs/benchmarks.md says how each differs from a run here.
PUBLISHED = {
    "eurlex57k": {"BERT-LWAN": {"RP@5": 80.3}, "HiDEC with HBM loss": {"microF1": 76.5}},
    "tibsid": {"the best entry, on the whole GND": {"nDCG@5": 60.2}},
    "librarian": {"Finto AI, trained on other data": {"F1@5": 39.7}},
    "codiesp": {"three clinical transformers": {"microF1": 67.7}},
}
COSTS = {
    "train_seconds": "Training, s",
    "train_cpu_seconds": "Training, CPU s",
    "documents_per_second": "Documents a second",
    "documents_per_second_with_evidence": "Documents a second, with evidence",
    "latency_ms": "One document, ms",
    "latency_ms_with_evidence": "One document, with evidence, ms",
    "train_peak_mb": "Training peak, MB",
    "predict_peak_mb": "Prediction peak, MB",
    "model_mb": "Model, MB",
}


def markdown(run: dict[str, Any]) -> str:
    systems, counts = run["systems"], run["documents"]
    ratios = f" Ratios are to {systems[BASELINE]['name']}." if BASELINE in systems else ""
    judged = {}
    for system in systems.values():
        judged[system["name"]] = system["quality"]
        judged |= {f"{system['name']}, {name}": x for name, x in system["variants"].items()}
    everything, novel, seen = (
        {name: x[view] for name, x in judged.items()} for view in ("all", "novel", "seen")
    )
    published = {f"Published: {name}": x for name, x in PUBLISHED.get(run["corpus"], {}).items()}
    by_language = {
        f"{name} ({code})": found
        for name, x in judged.items()
        for code, found in x["languages"].items()
    }
    parts = [
        f"## {run['corpus']}",
        f"{run['machine']}, {run['threads']} threads each. Train has {counts['train']:,} "
        f"documents, and the dev that systems may use has {counts['dev']:,}.",
        "\n".join(f"- {system['name']} sees {system['sees']}." for system in systems.values()),
        *run["unfinished"],
        f"### All {counts['test']:,} {run['split']} documents",
        _quality(everything | published),
        f"### The {counts['novel']:,} with no near-duplicate in train",
        _quality(novel),
        "### Suggesting only labels that train has",
        _quality(seen),
        *(("### By language", _quality(by_language)) if by_language else ()),
        "### Cost",
        "From raw text. LAFF's times include importing and segmenting." + ratios,
        _costs(systems),
        "### Calibration",
        "The share of the top ten suggestions that were right, by their score.",
        _calibration(systems),
    ]
    return "\n\n".join(parts) + "\n"


def _quality(rows: dict[str, dict[str, float]]) -> str:
    cells = [
        [name, *(f"{found[metric]:.1f}" if metric in found else "–" for metric in METRICS)]
        for name, found in rows.items()
    ]
    return table(["", *METRICS], cells)


def _costs(systems: dict[str, Any]) -> str:
    def cell(name: str, key: str) -> str:
        if (value := systems[name].get(key)) is None:
            return "–"
        text = f"{value:,.0f}" if value >= 20 else f"{value:.1f}"
        if name == BASELINE or BASELINE not in systems:
            return text
        return f"{text} ({value / systems[BASELINE][key.removesuffix('_with_evidence')]:.2f}×)"

    rows = [[title, *(cell(name, key) for name in systems)] for key, title in COSTS.items()]
    return table(["", *(system["name"] for system in systems.values())], rows)


def _calibration(systems: dict[str, Any]) -> str:
    rows = []
    for system in systems.values():
        calibration = system["quality"]["calibration"]
        right = {min(int(row["score"] * 10), 9): row["right"] for row in calibration["bins"]}
        cells = [f"{right[tenth]:.2f}" if tenth in right else "–" for tenth in range(10)]
        rows.append([system["name"], *cells, f"{calibration['error'] / 100:.3f}"])
    tenths = [f"{tenth / 10:g}–{(tenth + 1) / 10:g}" for tenth in range(10)]
    return table(["", *tenths, "Mean gap"], rows)
