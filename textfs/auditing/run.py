"""The audit, stage by stage."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import numpy as np

from textfs.auditing.findings import Audit, ClassSize, Leak, Member, Overlap, Part
from textfs.auditing.mislabels import FOLDS, cross_validate
from textfs.auditing.survey import Entry, Survey
from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels, check_texts
from textfs.corpus.labels.cells import names_in
from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings, TextSettings, TrainSettings
from textfs.text.boilerplate import with_boilerplate
from textfs.text.counting import CountedCorpus, count_documents
from textfs.text.near_copies import SKETCH_SIZE, cluster


def audit_corpus(train: Corpus, test: Corpus | None, text: TextSettings, run: RunSettings, seed: int = 0) -> Audit:
    """Examine a training corpus, and a test corpus if there is one. Each is read once."""
    validation = TrainSettings(selector="none", classifier="svm", seed=seed)
    training, testing = Survey(train), None if test is None else Survey(test)
    with Workers(run) as workers:
        text = with_boilerplate(text, train, workers, train.settings.encoding)
        excerpts = training.read(text, workers, for_training=True)
        counted = count_documents(
            excerpts, replace(text, drop_lines=None, simplify=False, strip=(), boilerplate=()), workers
        )[0]
        check_labels(train)
        check_texts(train, text.strip)
        if testing is not None:
            with stage("Reading test documents") as progress:
                for _ in testing.read(text, workers, for_training=False):
                    progress.advance()

    sketches = training.sketches | (testing.sketches if testing else {})
    texts = sorted(sketches)
    clusters = cluster(np.array([sketches[each] for each in texts], np.uint32).reshape(-1, SKETCH_SIZE))
    cluster_of = dict(zip(texts, clusters.tolist(), strict=True))
    copies = _groups(training.entries, lambda entry: entry.fingerprint)
    near = _groups((group[0] for group in copies), lambda entry: cluster_of[entry.fingerprint])
    everywhere = _groups(training.entries + (testing.entries if testing else []), lambda entry: entry.fingerprint)
    return Audit(
        train=_part(training),
        test=_part(testing) if testing else None,
        near_duplicates=[_members(group) for group in near if len(group) > 1],
        label_conflicts=[_members(group) for group in everywhere if _disagrees(group)],
        overlap=_overlap(training, testing, cluster_of) if testing else None,
        repeated_lines=training.lines.repeated(),
        cross_validation=None
        if train.layout.label_sets
        else cross_validate(_judgeable(counted, training.entries, copies), validation),
    )


def _groups(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    """The largest first."""
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return sorted(groups.values(), key=len, reverse=True)


def _members(group: list[Entry]) -> list[Member]:
    return [Member(entry.id, "|".join(names_in(entry.label))) for entry in group]


def _disagrees(group: list[Entry]) -> bool:
    return any(entry.label != group[0].label for entry in group)


def _part(survey: Survey) -> Part:
    distinct = Counter(
        label for label, _ in {(name, each.fingerprint) for each in survey.entries for name in names_in(each.label)}
    )
    classes = {label: ClassSize(count, distinct[label]) for label, count in Counter(survey.labels).most_common()}
    copies = _groups(survey.entries, lambda entry: entry.fingerprint)
    duplicates = [[entry.id for entry in group] for group in copies if len(group) > 1]
    return Part(survey.corpus.name, survey.summary, len(copies), classes, duplicates, survey.corpus.disagreements)


def _overlap(training: Survey, testing: Survey, cluster_of: dict[int, int]) -> Overlap:
    same = {entry.fingerprint: entry.id for entry in reversed(training.entries)}
    similar = {cluster_of[entry.fingerprint]: entry.id for entry in reversed(training.entries)}
    copies, near_copies = [], []
    for entry in testing.entries:
        if entry.fingerprint in same:
            copies.append(Leak(entry.id, same[entry.fingerprint]))
        elif cluster_of[entry.fingerprint] in similar:
            near_copies.append(Leak(entry.id, similar[cluster_of[entry.fingerprint]]))
    unknown = sorted(set(testing.labels) - {name for entry in training.entries for name in names_in(entry.label)})
    new_blank = bool(testing.summary.empty) and not training.summary.empty  # to `evaluate`, one more text
    return Overlap(len(copies), len(testing.sketches.keys() - same.keys()) + new_blank, copies, near_copies, unknown)


def _judgeable(counted: CountedCorpus, entries: list[Entry], copies: list[list[Entry]]) -> CountedCorpus:
    """One copy of each text that has one label, in the classes that every fold can learn."""
    texts = {group[0] for group in copies if not _disagrees(group)}
    sizes = Counter(entry.label for entry in texts)
    rows = np.flatnonzero([entry in texts and sizes[entry.label] >= FOLDS for entry in entries])
    # The counts are of excerpts, but a text is known by its whole.
    return replace(counted, fingerprints=np.array([entry.fingerprint for entry in entries], np.uint64)).take(rows)
