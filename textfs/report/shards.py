"""Shards to a folder of shards of the same names. Each is one worker's task, and a run can be taken up again.

A shard's receipt says what made it, and is in place before the shard is. So every shard of ours has one.
"""

import hashlib
import json
import os
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from textfs.corpus import Document, Skipped
from textfs.corpus.formats.tables import read_tables
from textfs.corpus.sources.access import opened, readable_name, reading
from textfs.corpus.sources.archives import unpacked
from textfs.corpus.sources.folders import BROKEN_LINK, NO_ACCESS, OnSkip
from textfs.corpus.sources.inputs import files_in, is_flagged, is_shard, read_alone
from textfs.errors import CorpusError, OutputError, SettingsError, TextfsError, TextfsWarning, WorkerError, listing
from textfs.model.drift import Drift
from textfs.model.model import Model
from textfs.model.results import Prediction
from textfs.report.answers import AnswerRows, Answers
from textfs.report.classifying import PIPE, answer_all, checked, with_format
from textfs.report.destinations import format_for, require_outside, result_format
from textfs.report.overlap import RowSample, SoughtRows, share_found
from textfs.report.rows import write_rows
from textfs.report.sieve import Answered, Sieve
from textfs.runtime.compression import compression_of, format_suffix
from textfs.runtime.display import plural
from textfs.runtime.edits import file_digest, move_aside
from textfs.runtime.files import writing
from textfs.runtime.progress import stage
from textfs.runtime.versions import versions
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings, RunSettings
from textfs.text.summary import ReadSummary

_RECEIPTS = ".textfs"
_NAMED_ERRORS = 20  # of one shard
_SAME_INPUT = 0.25  # of an earlier shard's rows; a few may recur by chance

Receipt = dict[str, Any]


class _Shard(NamedTuple):
    """`name` is the source as the user knows it, `place` its path below the output, and `stamp` its size and time.

    `path` leads from the output to the source, so it holds in any working folder, and when both are moved or copied.
    """

    source: Path
    name: str
    path: str
    place: str
    format: str | None
    stamp: list[int]


class _Job(NamedTuple):
    """`answers` is empty, and says what is wanted. `recipe` is a digest of all that decides a shard but its source."""

    model: Model
    answers: Answers
    read: ReadSettings
    strict: bool
    folder: Path
    staging: Path
    recipe: str


def is_shard_folder(output: Any, paths: list[Path], read: ReadSettings) -> bool:
    """Whether `output` names a folder: it is one, it ends in a slash, or it is a new bare name for one of shards."""
    if output is None or os.path.isdir(output) or str(output).endswith(("/", os.sep)):  # noqa: PTH112
        return output is not None
    if Path(output).suffix or os.path.lexists(output) or len(paths) != 1 or not os.path.isdir(paths[0]):  # noqa: PTH112
        return False
    with suppress(CorpusError):
        files, are_shards = files_in(paths[0], lambda _: None)
        # With a flag, plain tables have always gone to one file.
        return are_shards and (not (read.lines or is_flagged(read)) or any(map(compression_of, files)))
    return False


def classify_shards(
    model: Model, paths: list[Path], output: Path, answers: Answers, read: ReadSettings, run: RunSettings,
    *, format: str | None, strict: bool,
) -> Answers:  # fmt: skip
    """Fill in `answers` for all the shards, whichever run made them."""
    answers.is_sharded = True
    blank, drift, resumed = _emptied(answers), Drift(model.familiarity), 0
    shards = _shards_in(paths, output, answers, read, format)
    next(checked(_documents(shards[0], read, lambda _: None), strict), None)  # a wrong flag must cost no old shard
    with _staging(output) as staging, Workers(run) as workers:
        model.save(staging / "model")
        recipe = _recipe(file_digest(staging / "model"), blank, read, format, strict)
        job = _Job(model, blank, read, strict, output.absolute(), staging, recipe)
        stale, unwanted = _remove_stale(shards, job, workers)
        receipts = {}
        with stage("Classifying shards", len(shards)) as progress:
            for shard, receipt, staged in workers.as_completed(_answer_shard, shards, job):
                if isinstance(receipt, TextfsError):
                    if strict:
                        raise receipt
                elif staged:
                    _install(staged, receipt, job)
                else:
                    resumed += 1
                receipts[shard.place] = receipt
                progress.advance()
        for place in unwanted:
            _move_out(place, job)
    for shard in shards:
        _add(receipts[shard.place], answers, drift)
    written = sum(isinstance(receipt, dict) for receipt in receipts.values())
    answers.reading.notes.append(
        f"Wrote {plural(written - resumed, 'shard')} to {output}."
        + f" Kept {resumed:,} from an earlier run." * bool(resumed)
        + f" Removed {stale:,} that came from another model, input or options." * bool(stale)
    )
    drift.warn()
    return answers


def _recipe(model: str, answers: Answers, read: ReadSettings, format: str | None, strict: bool) -> str:
    """The settings go in whole, so that a new field of theirs counts with no change here."""
    only = answers.sieve and answers.sieve.labels
    return _digest(repr((versions(), model, vars(answers.wanted), only, vars(read), format, strict)))


def _shards_in(
    paths: list[Path], output: Path, answers: Answers, read: ReadSettings, format: str | None
) -> list[_Shard]:
    def sort_out(skipped: Skipped) -> None:
        if skipped.reason in (BROKEN_LINK, NO_ACCESS):
            _add(CorpusError(f"{skipped.id}: {skipped.reason}. Check the path."), answers, Drift(None))
        else:
            answers.reading.skipped.append(skipped)

    shards, takes_any = [], read.lines or read.like.lines or is_flagged(read)
    for path in map(unpacked, paths if PIPE not in paths else []):
        is_folder = os.path.isdir(path)  # noqa: PTH112
        for source in files_in(path, sort_out)[0] if is_folder else [path]:
            with reading(source):
                status = source.stat()
            if not (takes_any or is_shard(source)):
                sort_out(Skipped(readable_name(source), "not a shard"))
                continue
            place = source.relative_to(path if is_folder else path.parent).as_posix()
            if format and format_for(source) not in (None, format):
                raise SettingsError(f"{place} keeps its name, so it cannot be written as {format}: drop --format.")
            own, stamp = result_format(format, output / place, ""), [status.st_size, status.st_mtime_ns]
            name = readable_name(source)
            shards.append(_Shard(source.absolute(), name, _path_from(output, name), place, own or None, stamp))
    if not shards:
        raise OutputError(f"Cannot write {output}: it is a folder, which takes tables or --lines. Give a file name.")
    if repeated := [place for place, count in Counter(each.place.casefold() for each in shards).items() if count > 1]:
        raise SettingsError(f"Several inputs are named {repeated[0]}: give the folder that holds them all.")
    require_outside([output / shard.place for shard in shards], paths)
    return shards


def _path_from(folder: Path, name: str) -> str:
    source = Path(name).parent.resolve() / Path(name).name
    with suppress(ValueError):  # on Windows, they may be on two drives
        return os.path.relpath(source, folder.resolve())
    return str(source)


@contextmanager
def _staging(output: Path) -> Iterator[Path]:
    """A folder for what is unfinished. Workers that outlive a killed run lose theirs, and so can finish nothing."""
    with writing(output):
        (receipts := output.absolute() / _RECEIPTS).mkdir(parents=True, exist_ok=True)
        for left in receipts.glob("*.partial"):
            shutil.rmtree(left, ignore_errors=True)
        (staging := receipts / f"{os.urandom(6).hex()}.partial").mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _remove_stale(shards: list[_Shard], job: _Job, workers: Workers) -> tuple[int, list[str]]:
    """Before any work, so that the folder never holds the shards of two models, or a row twice.

    Gives their number, and the places that must be cleared too, but hold edits or the only results of some rows.
    """
    receipts = {each["place"]: each for each in map(_load, (job.folder / _RECEIPTS).glob("*.receipt")) if each}
    present = {place: receipt for place, receipt in receipts.items() if (job.folder / place).exists()}
    own = {shard.place: shard for shard in shards}
    stale = {place for place in own.keys() & present if not _is_current(own[place], present[place], job)}
    shares = _shares_in_input(_lost_inputs(own, present, stale, job), shards, receipts, job, workers)
    others = present.keys() - own
    superseded = {place for place in others if shares.get(place, 0) >= _SAME_INPUT or "superseded" in present[place]}
    odd = [place for place in sorted(others - superseded) if present[place]["recipe"] != job.recipe]
    odd += [place for place in own if not _receipt_path(place, job).exists() and (job.folder / place).exists()]
    if odd:
        raise OutputError(
            f"{job.folder} holds {listing(odd, 3)}, which this command did not make: remove that, or name a new folder."
        )
    removed, unwanted = 0, []
    for place in sorted(stale | superseded):
        with writing(job.folder / place):
            if shares.get(place, 1) == 1 and _is_untouched(present[place], job):
                (job.folder / place).unlink()
                _receipt_path(place, job).unlink()
                removed += 1
            elif place in superseded:
                _save(present[place] | {"superseded": True}, job)  # a run that goes on after a stop may not see that
                unwanted.append(place)
    return removed, unwanted


def _lost_inputs(own: dict[str, _Shard], present: dict[str, Receipt], stale: set[str], job: _Job) -> list[Receipt]:
    """The shards whose input is gone or now goes to another place, and those whose place another input takes."""
    paths, lost = {shard.path for shard in own.values()}, []
    for place, receipt in present.items():
        path = receipt.get("path")
        if path is None:
            continue
        if place in own:
            is_lost = place in stale and path != own[place].path
        else:
            is_lost = path in paths or not os.path.exists(job.folder.resolve() / path)  # noqa: PTH110
        if is_lost:
            lost.append(receipt)
    return lost


def _shares_in_input(
    lost: list[Receipt], shards: list[_Shard], receipts: dict[str, Receipt], job: _Job, workers: Workers
) -> dict[str, float]:
    """How much of each is in this run's input. Shards that are done are not read again, since they have a sample."""
    if not lost:
        return {}
    sought, found, new = SoughtRows(mark for receipt in lost for mark in receipt["sample"]), set(), []
    for shard in shards:
        if _is_current(shard, receipts.get(shard.place, {}), job):
            found |= sought.among_marks(receipts[shard.place]["sample"])
        else:
            new.append(shard)
    with stage("Looking for renamed shards", len(new)) as progress:
        for rows in workers.as_completed(_find_rows, new, sought, job.read):
            found |= rows
            progress.advance()
    return {each["place"]: share_found(each["sample"], found) for each in lost}


def _find_rows(shard: _Shard, sought: SoughtRows, read: ReadSettings) -> set[frozenset[int]]:
    return sought.among_documents(each for each in _documents(shard, read, lambda _: None) if not each.error)


def _answer_shard(shard: _Shard, job: _Job) -> tuple[_Shard, Receipt | TextfsError, Path | None]:
    """Its receipt, or why it cannot be done; and the file that waits to take its place, unless it was done before."""
    if not job.staging.is_dir():
        raise WorkerError(
            f"A worker cannot see {job.folder}, or another run writes there: "
            "give every worker the same disk and paths, and each run its own folder."
        )
    target, receipt = job.folder / shard.place, _load(_receipt_path(shard.place, job))
    with writing(target):
        if _is_current(shard, receipt, job) and _is_untouched(receipt, job):
            return shard, receipt, None
        staged = Path(tempfile.mkdtemp(dir=job.staging), target.name)  # a cluster may run one task twice
        try:
            receipt = _origin(shard, job) | _write(shard, job, staged)
        except OutputError as error:
            raise OutputError(f"{shard.place}: {str(error).replace(str(staged), str(target))}") from error
        except TextfsError as error:
            return shard, CorpusError(str(error)), None  # not every subclass survives pickling
        return shard, receipt | {"path": shard.path, "digest": file_digest(staged)}, staged


def _install(staged: Path, receipt: Receipt, job: _Job) -> None:
    """What could simply be removed is gone by now, so a file that is in the way is kept."""
    target = job.folder / receipt["place"]
    with writing(target):
        if target.exists() and not _is_untouched(receipt, job):
            _move_out(receipt["place"], job)
        _save(receipt, job)
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(target)


def _move_out(place: str, job: _Job) -> None:
    """To a folder beside the output. Anywhere inside it, some program would read the rows twice."""
    target, folder = job.folder / place, Path(f"{job.folder.resolve()}.edited")
    cause = f"{target} was edited, or holds rows that are not in this input"
    try:
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        aside = move_aside(target, (folder / place).parent)
    except OSError as error:
        raise OutputError(
            f"{cause}, and cannot be moved to {folder} ({error.strerror}): move it out yourself, and run again."
        ) from error
    warnings.warn(f"{cause}, so it was moved to {aside}.", TextfsWarning, stacklevel=2)
    _receipt_path(place, job).unlink(missing_ok=True)


def _documents(shard: _Shard, read: ReadSettings, on_skip: OnSkip) -> Iterator[Document]:
    return read_alone(shard.source, read, read.lines, on_skip, shard.name)


def _write(shard: _Shard, job: _Job, path: Path, taken: Collection[str] = ()) -> Receipt:
    answers, drift, errors = _emptied(job.answers), Drift(job.model.familiarity), list[str]()
    sample = RowSample()

    def documents() -> Iterator[Document]:
        for document in _documents(shard, job.read, answers.reading.skipped.append):
            if document.error and document.id == shard.name:  # not one row's error, but the whole file's
                raise document.error
            if not document.error:
                sample.add(document)
            yield document

    def note(message: str) -> None:
        errors[_NAMED_ERRORS - 1 :] = [message]  # the last says if the shard is cut short

    def batches() -> Iterator[Answered]:
        with Workers(RunSettings(jobs=1)) as here:
            yield from answer_all(job.model, rows, answers, here, job.read.encoding, drift=drift, on_error=note)
        if not answers.reading.documents and (blank := _blank_row(shard, job.read)).row:
            answers.example = blank, Prediction(None, None, 0)
            yield []

    rows, format = with_format(checked(documents(), job.strict), shard.format, "tsv")
    maker = AnswerRows(answers, format, taken)
    write_rows(map(maker.batch, batches()), format, path, keep_edits=False)  # it has a receipt
    if maker.is_mixed:
        return _write(shard, job, path, maker.taken)
    summary, sieve = answers.reading, answers.sieve or Sieve(())
    return {
        "documents": summary.documents, "encodings": summary.encodings, "damaged": summary.damaged,
        "skipped": [(each.id, each.reason) for each in summary.skipped], "unreadable": answers.unreadable,
        "errors": errors, "kept": sieve.kept, "dropped": sieve.dropped, "drift": drift.tallies(),
        "sample": sample.marks,
    }  # fmt: skip


def _blank_row(shard: _Shard, read: ReadSettings) -> Document:
    """A shard without rows still needs its columns, or the folder could not be read as one table."""
    with suppress(TextfsError), opened(shard.source) as file:
        table = read_tables(file, shard.name, format_suffix(shard.source), read)[0]
        columns = (table.origin and table.origin.types) or table.columns
        return Document(shard.name, "", row=dict.fromkeys(columns), origin=table.origin)
    return Document(shard.name, "")


def _add(receipt: Receipt | TextfsError, answers: Answers, drift: Drift) -> None:
    for message in receipt["errors"] if isinstance(receipt, dict) else [str(receipt)]:
        warnings.warn(message, TextfsWarning, stacklevel=2)
    if not isinstance(receipt, dict):
        answers.unreadable += 1
        return
    answers.unreadable += receipt["unreadable"]
    answers.reading.documents += receipt["documents"]
    answers.reading.encodings.update(receipt["encodings"])
    answers.reading.damaged += receipt["damaged"]
    answers.reading.skipped += [Skipped(*each) for each in receipt["skipped"]]
    drift.add_tallies(*receipt["drift"])
    if answers.sieve:
        answers.sieve.kept.update(receipt["kept"])
        answers.sieve.dropped.update(receipt["dropped"])


def _emptied(answers: Answers) -> Answers:
    return replace(answers, reading=ReadSummary(), sieve=answers.sieve and Sieve(answers.sieve.labels))


def _origin(shard: _Shard, job: _Job) -> Receipt:
    return {"place": shard.place, "recipe": job.recipe, "source": shard.name, "stamp": shard.stamp}


def _is_current(shard: _Shard, receipt: Receipt, job: _Job) -> bool:
    return _origin(shard, job).items() <= receipt.items() and "superseded" not in receipt


def _is_untouched(receipt: Receipt, job: _Job) -> bool:
    target = job.folder / receipt["place"]
    return target.exists() and receipt["digest"] == file_digest(target)


def _receipt_path(place: str, job: _Job) -> Path:
    return job.folder / _RECEIPTS / f"{_digest(place)[:32]}.receipt"


def _save(receipt: Receipt, job: _Job) -> None:
    (job.staging / "receipt").write_text(json.dumps(receipt), encoding="utf-8")
    (job.staging / "receipt").replace(_receipt_path(receipt["place"], job))


def _load(receipt: Path) -> Receipt:
    with suppress(OSError, ValueError):
        return json.loads(receipt.read_bytes())
    return {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
