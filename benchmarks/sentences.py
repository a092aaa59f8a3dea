"""Assigned labels against people's sentence labels, from a model that saw only document labels."""

from benchmarks import engine
from benchmarks.corpus_folder import overlap, read_sentences
from benchmarks.peers.measure import Row
from benchmarks.reporting import corpus_parser, run, table
from laff_core.corpus.examples import TrainingSet
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.engine.results import Prediction, Segment
from laff_core.engine.settings import Settings
from laff_core.evaluation.metrics import micro_f1


def nearest_segment(prediction: Prediction, sentence: Row) -> Segment:
    """The segment that overlaps a labelled sentence most."""
    segments = [segment for segment in prediction.segments if segment.field == "text"]
    return max(segments, key=lambda segment: overlap(sentence, segment.start, segment.end))


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--encoder", default=Settings().encoder)
    options = parser.parse_args(arguments)
    splits = {split: engine.examples(options.corpus, split) for split in ("train", "dev")}
    data = TrainingSet(engine.vocabulary(options.corpus), splits["train"], splits["dev"])
    model = train(data, Settings(encoder=options.encoder))

    rows = []
    for split, examples in splits.items():
        gold = read_sentences(options.corpus, split)
        pairs = [
            (sentence["labels"], nearest_segment(prediction, sentence).assigned or [])
            for prediction in model.predict(examples, PredictOptions(assign=True))
            for sentence in gold.get(prediction.id, ())
        ]
        relevant = [(["any"] * bool(true), ["any"] * bool(given)) for true, given in pairs]
        rows.append([split, f"{micro_f1(pairs):.1f}", f"{micro_f1(relevant):.1f}"])
    print(table(["Split", "Label F1", "Not-NOISE F1"], rows))


if __name__ == "__main__":
    run(main)
