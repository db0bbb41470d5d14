"""textfs demo"""

from textfs.cli.summaries import say_scores
from textfs.cli.terminal import say, say_table

_TERMS = 300
_NEW_TEXTS = (
    "主队在下半场连进两球，赢下了这场联赛。",
    "央行下调利率之后，银行的贷款明显增加。",
    "医生建议患者按时服药，并定期到医院复查。",
)


def demo() -> None:
    """Train, evaluate and classify on the built-in sample corpus."""
    from textfs.corpus import open_corpus
    from textfs.experiments.evaluation import evaluate
    from textfs.parallel import Workers
    from textfs.resources import SAMPLE_CORPUS
    from textfs.settings import RunSettings, TrainSettings
    from textfs.text.counting import count_corpus
    from textfs.text.wordlists import text_settings
    from textfs.training.fitting import fit_model

    run = RunSettings(jobs=1, cache=False)
    with Workers(run) as workers:
        corpus, _ = count_corpus(open_corpus(SAMPLE_CORPUS / "train"), text_settings(), workers)
    model = fit_model(corpus, TrainSettings(terms=_TERMS), run.jobs)
    say(f"1. Trained on {len(corpus)} documents in {len(model.labels)} classes, and kept {len(model.terms)} terms.")
    say()
    say("2. Scores on held-out documents. The sample is small and model-written: it supports no accuracy claim.")
    say_scores(evaluate(model, SAMPLE_CORPUS / "test", run=run).to_dict())
    say()
    say("3. New sentences:")
    say_table(
        ["label", "score", "because of", "text"],
        (
            (answer.label or "-", f"{answer.score or 0:.2f}", " ".join(term for term, _ in answer.terms[:3]), text)
            for text, answer in zip(_NEW_TEXTS, model.classify(_NEW_TEXTS, explain=True), strict=True)
        ),
    )
    say()
    say("4. The best terms:")
    say_table(["class", "terms"], ((label, " ".join(terms)) for label, terms in model.top_terms(8).items()))
    say()
    say("Next, with a subfolder per class:  textfs train YOUR_FOLDER -o model.textfs --holdout 0.2")
    say(f"The sample corpus is in {SAMPLE_CORPUS}")
