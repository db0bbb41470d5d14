"""One document that comes several times: in several rows, from several annotators, or in several sources.

What one annotator gave is a set of labels, several annotators vote, and a later source corrects an earlier one.
"""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from statistics import median_low, multimode
from typing import Any, NamedTuple

from textfs.corpus.cells import YES, Answer, cell_items
from textfs.corpus.table import BY_NAME, Row, Table, annotator_columns, cell_text, field_of

_LONGEST_CELL = 30_000  # Excel's limit is 32,767
_CUT = re.compile(r"\[cut: ([\da-f]{16})\]\s*\Z")
_NOT_WORD_OR_EMOJI = re.compile(r"[^\w\u2600-\u27bf\U0001f000-\U0001faff]+")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

Votes = tuple[tuple[str, Answer], ...]
"""Answers, each with its annotator where the table names one."""


class Mark(NamedTuple):
    """What is kept of a row: hashes of its text and of its cells that may be ids."""

    text: int
    ids: tuple[int, ...]
    table: Table
    votes: Votes


class Claim(NamedTuple):
    """The labels that the source of this `rank` gives to a text, which is known by its `text_key`."""

    rank: int
    text: str
    names: tuple[str, ...]


class Verdict(NamedTuple):
    """`ballots` holds the labels of each annotator who gave any."""

    labels: Sequence[str]
    ballots: Sequence[Sequence[str]] = ()
    tied: bool = False

    @property
    def is_disputed(self) -> bool:
        return any(ballot != self.ballots[0] for ballot in self.ballots)


Verdicts = dict[int, Verdict | None]
"""By the place of a row or a claim: what its document gets, or None if an earlier one stands for it."""


def is_cancelled(record: Mapping[str, Any], labels: Collection[str] = ()) -> bool:
    keys = record.keys() & ("was_cancelled", "skipped")
    return bool(keys) and any(cell_text(record[key]).lower() in YES for key in keys if key not in labels)


def annotations_of(row: Row) -> list[dict[str, Any]]:
    found = row.cells.get("annotations") or row.cells.get("completions")
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def answers_in(annotation: Mapping[str, Any]) -> dict[str, list[Any]]:
    """What was chosen, by the name of the question."""
    answers: dict[str, list[Any]] = defaultdict(list)
    results = annotation.get("result")
    for result in results if isinstance(results, list) else ():
        match result:
            case {"from_name": str(question), "value": {"choices": list(chosen)} | {"taxonomy": list(chosen)}}:
                answers[question] += chosen
    return answers


def votes_in(row: Row, table: Table) -> Votes:
    """Several if the row holds annotations, or has a column for each annotator."""
    cells = {**row.cells, BY_NAME: table.title} if BY_NAME in table.labels else row.cells
    if table.is_annotated:
        return tuple(
            (
                str(each.get("completed_by") or (number if "result" in each else each.get("user", ""))),
                _answer({**cells, "annotations": [each], "completions": [each], **answers_in(each)}, table),
            )
            for number, each in enumerate(annotations_of(row))
            if not is_cancelled(each)
        )
    if len(table.labels) > 1 and annotator_columns(table.labels) == table.labels:
        return tuple(zip(table.labels, zip(_answer(cells, table)), strict=True))
    return ((cell_text(cells.get(table.annotators[0])) if table.annotators else "", _answer(cells, table)),)


def _answer(cells: Mapping[str, Any], table: Table) -> Answer:
    return tuple([cell_items(field_of(cells, column), table.as_text) for column in table.labels])


def places_of(keys: Iterable[Any]) -> dict[Any, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def are_one_per_class(marks: Sequence[Mark]) -> bool:
    """Whether each source holds one class of its own. One that only repeats the first's texts corrects it instead."""
    kinds = {(mark.table.rank, mark.votes) for mark in marks}
    if not 1 < len(kinds) == len(dict(kinds)) == len({votes for _, votes in kinds}):
        return False
    first = {mark.text for mark in marks if mark.table.rank == marks[0].table.rank}
    return len({mark.table.rank for mark in marks if mark.text not in first}) == len(kinds) - 1


def join_rows(marks: Sequence[Mark], read: Callable[[Answer], list[str]]) -> Verdicts:
    """The rows of one source. One that stands alone is absent."""
    if len({mark.text for mark in marks}) == sum(len(mark.votes) for mark in marks):
        return {}
    # A file stands for its annotator, unless it holds one class.
    variety = Counter(table for table, _ in dict.fromkeys((mark.table, mark.votes) for mark in marks))
    order = {table: number for number, table in enumerate(variety, 1)}
    files = [order[mark.table] if variety[mark.table] > 1 else 0 for mark in marks]
    by_id = _id_keys(marks, files)
    keys = by_id or _text_keys(marks, files)
    groups = [group for group in places_of(keys).values() if len(group) > 1 or len(marks[group[0]].votes) > 1]
    # The first vote breaks a tie, so those of a later file come first.
    ranked = (sorted(group, key=lambda at: -order[marks[at].table]) for group in groups)
    cast = [[(who or files[at], answer) for at in group for who, answer in marks[at].votes] for group in ranked]
    has_voters = any(isinstance(who, str) or (by_id and who != votes[0][0]) for votes in cast for who, _ in votes)
    if not has_voters and all(answer == votes[0][1] for votes in cast for _, answer in votes):
        return {}  # mere copies, which training knows what to do with
    # A set would not repeat a label, so where most do, each row is a vote.
    are_votes = 2 * sum(len(set(votes)) < len(votes) for votes in cast) > len(cast)
    verdicts: Verdicts = dict.fromkeys(chain(*groups))
    for group, votes in zip(groups, cast, strict=True):
        ballots: dict[Hashable, set[str]] = defaultdict(set)
        for number, (who, answer) in enumerate(votes):
            ballots[number if are_votes else who].update(read(answer))
        verdicts[group[0]] = settled(map(sorted, ballots.values()))
    return verdicts


def _id_keys(marks: Sequence[Mark], files: list[int]) -> Sequence[Hashable]:
    """Equal for rows whose texts and ids agree, by the column that joins the most. None may join any."""
    best, fewest = [], len(marks)
    for ids in zip_longest(*(mark.ids for mark in marks)):
        rows = list(zip(files, ids, (mark.text for mark in marks), strict=True))
        keys = [(id, text) if id else place for place, (_, id, text) in enumerate(rows)]
        texts = {(file, id): text for file, id, text in rows}
        agreeing = [texts[file, id] == text for file, id, text in rows if id]
        # A column that gives one value to many texts is the id of something else, such as a product.
        if sum(agreeing) > 0.9 * len(agreeing) and len(set(keys)) < fewest:
            best, fewest = keys, len(set(keys))
    return best


def _text_keys(marks: Sequence[Mark], files: list[int]) -> Sequence[int]:
    """The text alone tells a document if most come from several annotators, or if a table names those and no ids."""
    pairs = {(mark.text, mark.votes[0][0] or file) for mark, file in zip(marks, files, strict=True)}
    voters = Counter(text for text, _ in pairs)
    is_named = not marks[0].ids and any(mark.votes[0][0] for mark in marks)
    is_shared = is_named or median_low(voters.values()) > 1
    return [mark.text for mark in marks] if is_shared else range(len(marks))


def settled(cast: Iterable[Sequence[str]]) -> Verdict:
    """The labels that most ballots hold, or else the commonest ballot. The earliest ballot breaks a tie."""
    ballots = list(filter(None, cast))
    if not ballots:
        return Verdict([])
    counts = Counter(chain(*ballots))
    majority = sorted(name for name, count in counts.items() if 2 * count + (name in ballots[0]) > len(ballots))
    if majority and max(map(len, ballots)) > 1:
        return Verdict(majority, ballots, len(ballots) / 2 in counts.values())
    best, *tied = multimode(map(tuple, ballots))
    return Verdict(best, ballots, bool(tied))


def text_key(text: str) -> str:
    """Equal for texts that differ only in spacing, punctuation, width or case, and for a text and its `text_cell`."""
    cut = _CUT.search(text[-100:])
    if cut:
        return cut[1]
    words = unicodedata.normalize("NFKC", _NOT_WORD_OR_EMOJI.sub("", text)).lower() or text.strip()
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]


def text_cell(text: str) -> str:
    """The text as any table can hold it. One that is too long ends in the key of the whole."""
    cell = _UNWRITABLE.sub("\n", text.replace("\r\n", "\n")).strip()
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]} [cut: {text_key(text)}]"


def revise(claims: Sequence[Claim], reviewed: Collection[int]) -> tuple[Verdicts, set[int]]:
    """What becomes of the claims, and which were corrected. The `reviewed` sources are files of `--errors`.

    The earliest document of a text stands for it. Sources of mostly the same texts vote.
    """
    verdicts: Verdicts = {}
    corrected, panels = set(), _panels(claims, reviewed)

    def names_at(place: int) -> tuple[str, ...]:
        verdict = verdicts.get(place)
        return tuple(verdict.labels) if verdict else claims[place].names

    def vote(places: list[int]) -> list[int]:
        """The places that are left. The ballot of the latest source comes first, and so breaks a tie."""
        cast = sorted({claims[place] for place in places}, reverse=True)
        if cast[0].rank == cast[-1].rank:
            return places
        verdicts.update(dict.fromkeys(places))
        verdicts[places[0]] = settled(claim.names for claim in cast)
        return places[:1]

    for places in places_of(claim.text for claim in claims).values():
        if len(places) == 1:
            continue
        own = sorted({panels[claims[place].rank] for place in places})
        earlier, *others = (vote([at for at in places if panels[claims[at].rank] == panel]) for panel in own)
        for later in others:
            old, given = set(map(names_at, earlier)), Counter(map(names_at, later))
            is_reviewed = claims[later[0]].rank in reviewed
            # A file of errors lists every copy of a text, and mending one of them is enough.
            mended = [names for names in given if is_reviewed and names not in old]
            new = max(mended or given, key=lambda names: (given[names], names not in old))
            if old not in ({new}, set(given)):
                corrected.add(earlier[0])
                for place in earlier:
                    verdicts[place] = (verdicts.get(place) or Verdict(new))._replace(labels=new)
            elif not is_reviewed:
                earlier += later  # plain copies
                continue
            verdicts.update(dict.fromkeys(later))
    return verdicts, corrected


def _panels(claims: Sequence[Claim], reviewed: Collection[int]) -> dict[int, int]:
    """For each source, the earliest of those that it votes with."""
    texts: dict[int, set[str]] = defaultdict(set)
    for claim in claims:
        texts[claim.rank].add(claim.text)
    panels: dict[int, int] = {}
    for rank, own in sorted(texts.items()):
        # Only the first source to hold its texts counts: two files of fixes to one corpus do not vote.
        first = next((each for each in panels if 2 * len(own & texts[each]) > len(own)), rank)
        is_peer = 2 * len(own & texts[first]) > len(texts[first]) and rank not in reviewed
        panels[rank] = panels.get(first, rank) if is_peer else rank
    return panels
