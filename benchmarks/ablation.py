"""What each source of the ranker's features is worth, and how the other strategies compare.

The ranker is fitted on one half of dev and scored on the other, both ways round. Test is not read.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks import engine
from benchmarks.reporting import corpus_parser, run, table
from laff_core.context import NO_JOB
from laff_core.corpus.examples import TrainingSet
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from laff_core.engine.recipes.tuning import hold_out, tune
from laff_core.engine.settings import Settings
from laff_core.engine.training.setup import TrainingSetup

METRICS = ("P@1", "RP@5", "PSP@5", "microF1")
LEFT_OUT = {
    "the network's logits": ("network",),
    "name matches and likeness": ("names", "record", "likeness"),
    "cue phrases": ("cues",),
    "spelling": ("spelling",),
    "names' words": ("words",),
    "word weights": ("linear",),
    "similar documents": ("neighbours",),
    "hierarchy and co-occurrence": ("graph",),
}


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--model", type=Path, help="a model's folder, to save training one")
    parser.add_argument("--encoder", default=Settings().encoder)
    options = parser.parse_args(arguments)
    dev = engine.examples(options.corpus, "dev")
    if options.model:
        model = Model.load(options.model)
    else:
        labels, documents = (
            engine.vocabulary(options.corpus),
            engine.examples(options.corpus, "train"),
        )
        model = train(TrainingSet(labels, documents, dev), Settings(encoder=options.encoder))

    halves = dev[0::2], dev[1::2]
    setup = TrainingSetup(model.lexicon, Settings(), NO_JOB)
    held_out = [hold_out(model.scorer, half, setup) for half in halves[::-1]]

    def refitted(without: tuple[str, ...]) -> list[Model]:
        return [replace(model, tuning=tune(model.scorer, other, 0, without)) for other in held_out]

    def row(title: str, models: list[Model], strategy: str) -> list[str]:
        pairs = zip(models, halves, strict=True)
        found = [answer for own, half in pairs for answer in engine.answers(own, half, strategy)]
        return [title, *engine.cells(model, found, METRICS)]

    whole = refitted(())
    rows = [row(f"`{strategy}`", whole, strategy) for strategy in whole[0].strategies]
    rows[1:1] = [
        row(f"… without {title}", refitted(sources), "learned")
        for title, sources in LEFT_OUT.items()
    ]
    print(table(["", *METRICS], rows))


if __name__ == "__main__":
    run(main)
