"""A folder of shards, and the receipts that say what made each.

A receipt is in place before its shard is, so every shard of ours has one. It holds a sample of the input's rows, which
tells whether they are in a later input, under any file name or format.
"""

import hashlib
import json
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from textfs.corpus import Document
from textfs.corpus.document import OnSkip
from textfs.corpus.reader import read_file
from textfs.corpus.table import cell_text
from textfs.errors import OutputError, listing, warn
from textfs.progress import stage
from textfs.runtime.files import file_digest, move_aside, writing
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings

_MOST_SAMPLED = 64
_SAME_INPUT = 0.25  # of an earlier shard's rows; a few may recur by chance

Receipt = dict[str, Any]
Mark = list[int]  # the checksum of a row's text, and then those of its cells
Sought = Mapping[int, set[frozenset[int]]]  # marks by their first checksum


class Shard(NamedTuple):
    """`name` is the source as the user knows it, `place` its path below the output, and `stamp` its size and time.

    `path` leads from the output to the source, so it holds in any working folder, and when both are moved or copied.
    """

    source: Path
    name: str
    path: str
    place: str
    format: str
    stamp: list[int]
    read: ReadSettings

    def documents(self, on_skip: OnSkip = lambda _: None) -> Iterator[Document]:
        return read_file(self.source, self.read, self.read.lines, on_skip, self.name)


class ShardFolder:
    """A context manager. `receipts` has those of the shards that are there, by place.

    `recipe` is a digest of all that decides a shard but its source. What is unfinished is in `staging`. Workers that
    outlive a killed run lose theirs, and so can finish nothing.
    """

    recipe: str

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._hidden = self.path / ".textfs"
        self.staging = self._hidden / f"{os.urandom(6).hex()}.partial"
        self.receipts: dict[str, Receipt] = {}

    def __enter__(self) -> Self:
        with writing(self.path):
            for left in self._hidden.glob("*.partial"):
                shutil.rmtree(left, ignore_errors=True)
            self.staging.mkdir(parents=True)
        for file in self._hidden.glob("*.receipt"):
            with suppress(Exception):  # a damaged one may hold anything
                receipt = json.loads(file.read_bytes())
                if receipt.pop("checksum", None) != _checksum(json.dumps(receipt)):  # or an earlier release wrote it
                    receipt = {"place": receipt["place"], "digest": receipt["digest"], "recipe": None}
                if file == self._file(receipt["place"]) and (self.path / receipt["place"]).exists():
                    self.receipts[receipt["place"]] = receipt
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def is_done(self, shard: Shard) -> bool:
        return self._is_current(shard) and self._is_untouched(shard.place)

    def remove_stale(self, shards: list[Shard], workers: Workers) -> int:
        """Before any work, so that the folder never holds the shards of two models, or a row twice. Gives their number.

        Those that hold edits, or the only results of some rows, stay until `install` or `move_out_superseded`.
        """
        own = {shard.place: shard.path for shard in shards}
        current = {shard.place for shard in shards if self._is_current(shard)}
        others = {place: self.receipts[place] for place in sorted(self.receipts.keys() - current)}
        shares = self._shares_in_input(self._lost(others, own), shards, current, workers)
        stale, foreign = [], [place for place in own if (self.path / place).exists() and not self._file(place).exists()]
        for place, receipt in others.items():
            if place in own or "superseded" in receipt or shares.get(place, 0) >= _SAME_INPUT:
                stale.append(place)
            elif receipt["recipe"] != self.recipe:
                foreign.append(place)
        if foreign:
            raise OutputError(
                f"{self.path} holds {listing(foreign, 3)}, which this command did not make: "
                "remove that, or name a new folder."
            )
        removed = 0
        for place in stale:
            with writing(self.path / place):
                if shares.get(place, 1) == 1 and self._is_untouched(place):
                    (self.path / place).unlink()
                    self._forget(place)
                    removed += 1
                elif place not in own:  # on record, since a run that goes on after a stop may not see it
                    self._save(others[place] | {"superseded": True})
        return removed

    def install(self, shard: Shard, staged: Path, tally: Receipt) -> None:
        """What could simply be removed is gone by now, so a file that is in the way is kept."""
        target = self.path / shard.place
        with writing(target):
            if target.exists() and file_digest(target) != tally["digest"]:
                self._move_out(shard.place)
            self._save(self._origin(shard) | tally | {"path": shard.path})
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(target)

    def move_out_superseded(self) -> None:
        for place, receipt in list(self.receipts.items()):
            if "superseded" in receipt:
                self._move_out(place)

    def _lost(self, receipts: dict[str, Receipt], own: dict[str, str]) -> dict[str, list[Mark]]:
        """The samples of the shards whose place another input takes, or whose input is gone or goes elsewhere."""
        paths, samples = set(own.values()), {}
        for place, receipt in receipts.items():
            path = receipt.get("path", "")  # a damaged receipt has none
            is_gone = path in paths or not os.path.exists(self.path / path)  # noqa: PTH110 (Path.exists can raise)
            if path and (path != own[place] if place in own else is_gone):
                samples[place] = receipt["sample"]
        return samples

    def _shares_in_input(
        self, samples: dict[str, list[Mark]], shards: list[Shard], current: set[str], workers: Workers
    ) -> dict[str, float]:
        """How much of each sample is in `shards`. Those that are `current` have samples, and are not read again."""
        if not samples:
            return {}
        sought = defaultdict(set)
        for marks in samples.values():
            for mark in marks:
                sought[mark[0]].add(frozenset(mark))
        found = _matches((mark for place in current for mark in self.receipts[place]["sample"]), sought)
        new = [shard for shard in shards if shard.place not in current]
        with stage("Looking for renamed shards", len(new)) as progress:
            for rows in workers.as_completed(_find_rows, new, sought):
                found |= rows
                progress.advance()
        distinct = {place: set(map(frozenset, marks)) for place, marks in samples.items()}
        return {place: len(rows & found) / len(rows) if rows else 1 for place, rows in distinct.items()}

    def _move_out(self, place: str) -> None:
        """To a folder beside the output. Anywhere inside it, some program would read the rows twice."""
        target, folder = self.path / place, Path(f"{self.path}.edited", place).parent
        cause = f"{target} was edited, or holds rows that are not in this input"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            aside = move_aside(target, folder)
        except OSError as error:
            raise OutputError(
                f"{cause}, and cannot be moved to {folder} ({error.strerror}): move it out yourself, and run again."
            ) from error
        warn(f"{cause}, so it was moved to {aside}.")
        self._forget(place)

    def _origin(self, shard: Shard) -> Receipt:
        return {"place": shard.place, "recipe": self.recipe, "source": shard.name, "stamp": shard.stamp}

    def _is_current(self, shard: Shard) -> bool:
        receipt = self.receipts.get(shard.place, {})
        return self._origin(shard).items() <= receipt.items() and "superseded" not in receipt

    def _is_untouched(self, place: str) -> bool:
        with writing(self.path / place):
            return file_digest(self.path / place) == self.receipts[place]["digest"]

    def _file(self, place: str) -> Path:
        return self._hidden / f"{hashlib.sha256(place.encode(errors='surrogatepass')).hexdigest()[:32]}.receipt"

    def _save(self, receipt: Receipt) -> None:
        staged = self.staging / "receipt"
        staged.write_text(json.dumps(receipt | {"checksum": _checksum(json.dumps(receipt))}), encoding="utf-8")
        staged.replace(self._file(receipt["place"]))
        self.receipts[receipt["place"]] = receipt

    def _forget(self, place: str) -> None:
        self._file(place).unlink(missing_ok=True)
        self.receipts.pop(place, None)


def sampled(documents: Iterable[Document], marks: list[Mark]) -> Iterator[Document]:
    """Pass the documents on, and fill `marks` with those of rows that are evenly spread over them."""
    step = 1
    for number, document in enumerate(documents):
        if number % step == 0 and not document.error:
            marks.append(_mark(document))
            if len(marks) > _MOST_SAMPLED:
                del marks[1::2]
                step *= 2
        yield document


def _find_rows(shard: Shard, sought: Sought) -> set[frozenset[int]]:
    rows = (document for document in shard.documents() if not document.error)
    return _matches((_mark(each) for each in rows if _checksum(each.content) in sought), sought)


def _matches(marks: Iterable[Mark], sought: Sought) -> set[frozenset[int]]:
    """Two rows are the same if their texts are, and one has all the cells of the other, since columns come and go."""
    return {row for mark in marks for row in sought.get(mark[0], ()) if row.issubset(mark) or row.issuperset(mark)}


def _mark(document: Document) -> Mark:
    """Column names, types, letter case and nested values are left out, because they change with the format."""
    text = _checksum(document.content)
    cells = [cell_text(cell).lower() for cell in (document.row or {}).values() if not isinstance(cell, list | dict)]
    return [text, *(_checksum(cell, text) for cell in cells if cell)]


def _checksum(text: str | bytes, start: int = 0) -> int:
    return zlib.crc32(text if isinstance(text, bytes) else text.encode(errors="surrogatepass"), start)
