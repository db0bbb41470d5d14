"""The rows of one document become one. What one annotator gave is a set of labels; several annotators vote."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from textfs.corpus.labels.cells import Answer

Votes = tuple[tuple[str, Answer], ...]
"""Answers, each with its annotator where the table names one."""


class Mark(NamedTuple):
    """What is kept of a row: hashes of its text, of its cells that may be ids, and of its table's name."""

    text: int
    ids: tuple[int, ...]
    table: int
    votes: Votes
    source: int = 0


class Joined(NamedTuple):
    """`ballots` holds the labels of each annotator who gave any."""

    labels: list[str]
    ballots: list[list[str]]
    tied: bool = False

    @property
    def is_disputed(self) -> bool:
        return any(ballot != self.ballots[0] for ballot in self.ballots)


def are_one_per_class(marks: Sequence[Mark]) -> bool:
    """Whether each source holds one class of its own. One that only repeats the first's texts corrects it instead."""
    kinds = {(mark.source, mark.votes) for mark in marks}
    if not 1 < len(kinds) == len(dict(kinds)) == len({votes for _, votes in kinds}):
        return False
    first = {mark.text for mark in marks if mark.source == marks[0].source}
    return len({mark.source for mark in marks if mark.text not in first}) == len(kinds) - 1


def join_rows(marks: Sequence[Mark], read: Callable[[Answer], list[str]]) -> dict[int, Joined | None]:
    """By the row's place: its document, or None if an earlier row stands for it. A row that stands alone is absent."""
    if len({mark.text for mark in marks}) == sum(len(mark.votes) for mark in marks):
        return {}
    # A file stands for its annotator, unless it holds one class.
    variety = Counter(table for table, _ in {(mark.table, mark.votes) for mark in marks})
    files = [mark.table * (variety[mark.table] > 1) for mark in marks]
    keys, is_by_id = _document_keys(marks, files)
    sizes, groups = Counter(keys), defaultdict(list)
    for place, key in enumerate(keys):
        if sizes[key] > 1 or len(marks[place].votes) > 1:
            groups[key].append(place)
    # The first vote breaks a tie, so those of a later file come first.
    ranks = {table: -rank for rank, table in enumerate(dict.fromkeys(mark.table for mark in marks))}
    ranked = (sorted(group, key=lambda at: ranks[marks[at].table]) for group in groups.values())
    cast = [[(who or files[at], answer) for at in group for who, answer in marks[at].votes] for group in ranked]
    has_voters = any(isinstance(who, str) or (is_by_id and who != votes[0][0]) for votes in cast for who, _ in votes)
    if not has_voters and all(answer == votes[0][1] for votes in cast for _, answer in votes):
        return {}  # mere copies, which training knows what to do with
    # A set would not repeat a label, so where most do, each row is a vote.
    are_votes = 2 * sum(len(set(votes)) < len(votes) for votes in cast) > len(cast)
    joined: dict[int, Joined | None] = {}
    for group, votes in zip(groups.values(), cast, strict=True):
        ballots: dict[Hashable, set[str]] = defaultdict(set)
        for number, (who, answer) in enumerate(votes):
            ballots[number if are_votes else who].update(read(answer))
        joined |= dict.fromkeys(group) | {group[0]: settled([sorted(each) for each in ballots.values() if each])}
    return joined


def _document_keys(marks: Sequence[Mark], files: list[int]) -> tuple[Sequence[Hashable], bool]:
    """Rows are one document if their texts and ids agree, or if most texts come from several annotators."""
    best: Sequence[Hashable] = range(len(marks))
    for ids in zip_longest(*(mark.ids for mark in marks)):
        keys = [hash((mark.text, id)) if id else place for place, (mark, id) in enumerate(zip(marks, ids, strict=True))]
        owners = {(file, id): key for file, id, key in zip(files, ids, keys, strict=True) if id}
        agreeing = sum(owners[file, id] == key for file, id, key in zip(files, ids, keys, strict=True) if id)
        # A column that gives one value to many texts is the id of something else, such as a product.
        if agreeing > 0.9 * sum(map(bool, ids)) and len(set(keys)) < len(set(best)):
            best = keys
    if not isinstance(best, range):
        return best, True
    pairs = {(mark.text, mark.votes[0][0] or file) for mark, file in zip(marks, files, strict=True)}
    voters = Counter(text for text, _ in pairs)
    is_named = not marks[0].ids and any(mark.votes[0][0] for mark in marks)
    is_shared = is_named or 2 * sum(count > 1 for count in voters.values()) > len(voters)
    return [mark.text for mark in marks] if is_shared else best, False


def settled(ballots: list[list[str]]) -> Joined:
    """The labels that most ballots hold, or else the commonest ballot. The earliest ballot breaks a tie."""
    if not ballots:
        return Joined([], [])
    counts = Counter(chain(*ballots))
    majority = sorted(name for name, count in counts.items() if 2 * count + (name in ballots[0]) > len(ballots))
    if majority and max(map(len, ballots)) > 1:
        return Joined(majority, ballots, any(2 * count == len(ballots) for count in counts.values()))
    (best, most), *others = Counter(map(tuple, ballots)).most_common()
    return Joined(list(best), ballots, any(count == most for _, count in others))
