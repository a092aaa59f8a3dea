"""A run's results as Markdown."""

from typing import Any

from benchmarks.reporting import table

BASELINE = "bonsai"
METRICS = ("P@1", "P@5", "RP@5", "nDCG@5", "PSP@1", "PSP@5", "microF1")
COSTS = {
    "train_seconds": "Training, s",
    "train_cpu_seconds": "Training, CPU s",
    "documents_per_second": "Documents a second",
    "latency_ms": "One document, ms",
    "train_peak_mb": "Training peak, MB",
    "predict_peak_mb": "Prediction peak, MB",
    "model_mb": "Model, MB",
}


def markdown(run: dict[str, Any]) -> str:
    systems, counts = run["systems"], run["documents"]
    ratios = f" Ratios are to {systems[BASELINE]['name']}." if BASELINE in systems else ""
    parts = [
        f"## {run['corpus']}",
        f"{run['machine']}, {run['threads']} threads each. All systems trained on "
        f"{counts['train']:,} documents. {_use_of_dev(counts['dev'])}",
        f"### All {counts['test']:,} {run['split']} documents",
        _quality(systems, "all"),
        f"### The {counts['novel']:,} with no near-duplicate in train",
        _quality(systems, "novel"),
        "### Cost",
        "From raw text. LAFF's times include segmenting and evidence." + ratios,
        _costs(systems),
        "### Calibration",
        "The share of the top ten suggestions that were right, by their score.",
        _calibration(systems),
    ]
    return "\n\n".join(parts) + "\n"


def _use_of_dev(count: int) -> str:
    if not count:
        return "None saw dev, and the peers select labels from a score of 0.5."
    return (
        f"LAFF fitted its stopping, ranker and thresholds on {count:,} dev documents, and each "
        "peer's threshold for micro-F1 was chosen on the same ones."
    )


def _quality(systems: dict[str, Any], subset: str) -> str:
    rows = [
        [system["name"] + suffix, *(_score(system[key][subset], metric) for metric in METRICS)]
        for system in systems.values()
        for key, suffix in (("quality", ""), ("quality_rare", ", `--rare 0.5`"))
        if key in system
    ]
    return table(["", *METRICS], rows)


def _score(scores: dict[str, float], metric: str) -> str:
    return f"{scores[metric]:.1f}" if scores else "–"


def _costs(systems: dict[str, Any]) -> str:
    def cell(name: str, key: str) -> str:
        value = systems[name][key]
        text = f"{value:,.0f}" if value >= 20 else f"{value:.1f}"
        if name == BASELINE or BASELINE not in systems:
            return text
        return f"{text} ({value / systems[BASELINE][key]:.2f}×)"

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
