"""Shards to a folder of shards of the same names. Each is one worker's task, and a run can be taken up again."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, NamedTuple

from textfs.corpus import Document, Skipped
from textfs.corpus.folders import BROKEN_LINK, NO_ACCESS, unpacked
from textfs.corpus.partitions import partition_of
from textfs.corpus.reader import detect, files_in, is_flagged, is_shard
from textfs.corpus.source import Source, readable_name, reading
from textfs.errors import CorpusError, OutputError, SettingsError, TextfsError, WorkerError, warn
from textfs.model.model import Model
from textfs.model.prediction import Prediction
from textfs.model.stream import Drift
from textfs.output.answers import Answered, AnswerRows, Answers, Sieve
from textfs.output.classification import PIPE, answer_all, checked, with_format
from textfs.output.destinations import format_for, result_format
from textfs.output.receipts import Mark, Receipt, Shard, ShardFolder, sampled
from textfs.output.tables import write_rows
from textfs.progress import stage
from textfs.runtime.cache import Cache
from textfs.runtime.display import plural
from textfs.runtime.files import file_digest, writing
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings, RunSettings

_NAMED_ERRORS = 20  # of one shard


class _Job(NamedTuple):
    """`blank` has no answers yet, and says what is wanted."""

    model: Model
    blank: Answers
    strict: bool
    output: Path
    staging: Path


def is_shard_folder(output: Any, paths: list[Path]) -> bool:
    """Whether `output` names a folder: it is one, it ends in a slash, or it is a new bare name for one of shards."""
    if output is None or os.path.isdir(output) or str(output).endswith(("/", os.sep)):  # noqa: PTH112
        return output is not None
    if not (Path(output).suffix or os.path.lexists(output)) and len(paths) == 1 and os.path.isdir(paths[0]):  # noqa: PTH112
        with suppress(CorpusError):
            return files_in(paths[0], lambda _: None)[1]
    return False


def classify_shards(
    model: Model, paths: list[Path], output: Path, answers: Answers, read: ReadSettings, run: RunSettings,
    *, format: str | None, strict: bool,
) -> Answers:  # fmt: skip
    """Fill in `answers` for all the shards, whichever run made them."""
    answers.is_sharded = True
    blank, drift, failed = deepcopy(answers), Drift(model.familiarity), set()
    shards = _shards_in(paths, output, answers, read, format)
    next(checked(shards[0].documents(), strict), None)  # a wrong flag must cost no old shard
    with ShardFolder(output) as folder, Workers(run) as workers:
        model.save(folder.staging / "model")
        # The settings go in whole, so that a new field of theirs counts with no change here.
        settings = vars(blank.wanted), blank.sieve, vars(read), format, strict
        folder.recipe = Cache.key(file_digest(folder.staging / "model"), settings)
        stale = folder.remove_stale(shards, workers)
        missing = [shard for shard in shards if not folder.is_done(shard)]
        job = _Job(model, blank, strict, output, folder.staging)
        with stage("Classifying shards", len(missing)) as progress:
            for shard, staged, tally in workers.as_completed(_answer_shard, missing, job):
                if isinstance(tally, str):
                    failed.add(shard.place)
                    _unreadable(tally, answers)
                else:
                    folder.install(shard, staged, tally)
                progress.advance()
        folder.move_out_superseded()
    for shard in shards:
        if shard.place not in failed:
            _add(folder.receipts[shard.place], answers, drift)
    note = f"Wrote {plural(len(missing) - len(failed), 'shard')} to {output}."
    if missing != shards:
        note += f" Kept {len(shards) - len(missing):,} from an earlier run."
    if stale:
        note += f" Removed {stale:,} that came from another model, input or options."
    answers.reading.notes.append(note)
    drift.warn()
    return answers


def _shards_in(
    paths: list[Path], output: Path, answers: Answers, read: ReadSettings, format: str | None
) -> list[Shard]:
    def sort_out(skipped: Skipped) -> None:
        if skipped.reason in (BROKEN_LINK, NO_ACCESS):
            _unreadable(f"{skipped.id}: {skipped.reason}. Check the path.", answers)
        else:
            answers.reading.skipped.append(skipped)

    shards, takes_any = [], read.lines or read.like.lines or is_flagged(read)
    for path in map(unpacked, paths if PIPE not in paths else []):
        is_folder = os.path.isdir(path)  # noqa: PTH112
        for source in files_in(path, sort_out)[0] if is_folder else [path]:
            name = readable_name(source)
            with reading(source):
                status = source.stat()
            if not (takes_any or is_shard(source)):
                sort_out(Skipped(name, "not a shard"))
                continue
            place = source.relative_to(path if is_folder else path.parent).as_posix()
            if format and format_for(source) not in (None, format):
                raise SettingsError(f"{place} keeps its name, so it cannot be written as {format}: drop --format.")
            own, stamp = result_format(format, output / place, ""), [status.st_size, status.st_mtime_ns]
            shards.append(Shard(source.absolute(), name, _path_from(output, Path(name)), place, own, stamp, read))
    if not shards:
        raise OutputError(f"Cannot write {output}: it is a folder, which takes tables or --lines. Give a file name.")
    names, inputs = Counter(shard.place.casefold() for shard in shards), set(map(Path.resolve, paths))
    for shard in shards:
        if names[shard.place.casefold()] > 1:
            raise SettingsError(f"Several inputs are named {shard.place}: give the folder that holds them all.")
        target = (output / shard.place).resolve()
        for inside in inputs.intersection([target, *target.parents]):
            raise SettingsError(f"Writing {target} would change the input {inside}: name a folder outside it.")
    return shards


def _path_from(folder: Path, source: Path) -> str:
    source = source.parent.resolve() / source.name
    with suppress(ValueError):  # on Windows, they may be on two drives
        return os.path.relpath(source, folder.resolve())
    return str(source)


def _answer_shard(shard: Shard, job: _Job) -> tuple[Shard, Path, Receipt | str]:
    """The file that waits to take its place, and what was counted on the way; or why the shard cannot be read."""
    if not job.staging.is_dir():
        raise WorkerError(
            f"A worker cannot see {job.output}, or another run writes there: "
            "give every worker the same disk and paths, and each run its own folder."
        )
    target = job.output / shard.place
    with writing(target):
        staged = Path(tempfile.mkdtemp(dir=job.staging), target.name)  # a cluster may run one task twice
        try:
            return shard, staged, _write(shard, job, staged)
        except OutputError as error:
            raise OutputError(f"{shard.place}: {str(error).replace(str(staged), str(target))}") from error
        except TextfsError as error:
            if job.strict:
                raise CorpusError(str(error)) from error  # not every subclass survives pickling
            return shard, staged, str(error)


def _write(shard: Shard, job: _Job, path: Path, input_fields: frozenset[str] = frozenset()) -> Receipt:
    # The output has the same folders, so the columns that they stand for stay out of its rows, but keep their names.
    input_fields = input_fields.union(partition_of(Path(shard.place), [Path()]))
    answers, drift = replace(deepcopy(job.blank), input_fields=input_fields), Drift(job.model.familiarity)
    summary, errors, sample = answers.reading, list[str](), list[Mark]()

    def documents() -> Iterator[Document]:
        for document in sampled(shard.documents(summary.skipped.append), sample):
            if document.error and document.id == shard.name:  # not one row's error, but the whole file's
                raise document.error
            yield document

    def note(message: str) -> None:
        errors[_NAMED_ERRORS - 1 :] = [message]  # the last says if the shard is cut short

    def batches() -> Iterator[Answered]:
        here = Workers(RunSettings(jobs=1))
        yield from answer_all(job.model, rows, answers, here, shard.read.encoding, drift=drift, on_error=note)
        if not summary.documents:
            _add_example(shard, answers)
            yield []

    rows, format = with_format(checked(documents(), job.strict), shard.format, "tsv")
    maker = AnswerRows(answers, format)
    write_rows(map(maker.batch, batches()), format, path, keep_edits=False)  # it has a receipt
    if maker.is_mixed:
        return _write(shard, job, path, answers.input_fields)
    sieve = answers.sieve or Sieve(())
    return {
        "documents": summary.documents, "encodings": summary.encodings, "damaged": summary.damaged,
        "skipped": list(map(astuple, summary.skipped)), "unreadable": answers.unreadable, "errors": errors,
        "kept": sieve.kept, "dropped": sieve.dropped, "drift": drift.tallies(),
        "sample": sample, "digest": file_digest(path),
    }  # fmt: skip


def _add_example(shard: Shard, answers: Answers) -> None:
    """A shard without rows still needs its columns, or the folder could not be read as one table."""
    with suppress(TextfsError):
        table = detect(Source(shard.source, shard.read.encoding, shard.name), shard.read)[0]
        row = dict.fromkeys((table.origin and table.origin.types) or table.columns)
        if row:
            answers.input_fields |= frozenset(row)
            answers.example = Document(shard.name, "", row=row, origin=table.origin), Prediction(None, None, 0)


def _add(receipt: Receipt, answers: Answers, drift: Drift) -> None:
    for message in receipt["errors"]:
        warn(message)
    answers.unreadable += receipt["unreadable"]
    summary = answers.reading
    summary.documents += receipt["documents"]
    summary.encodings.update(receipt["encodings"])
    summary.damaged += receipt["damaged"]
    summary.skipped += [Skipped(*each) for each in receipt["skipped"]]
    drift.add_tallies(*receipt["drift"])
    if answers.sieve:
        answers.sieve.kept.update(receipt["kept"])
        answers.sieve.dropped.update(receipt["dropped"])


def _unreadable(message: str, answers: Answers) -> None:
    answers.unreadable += 1
    warn(message)
