"""The body of `POST /classify`, and the JSON that answers it."""

import json

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textfs.corpus import Document
from textfs.errors import TextfsError
from textfs.model.model import Model
from textfs.report.answers import Answers, answer_row
from textfs.runtime.display import to_json
from textfs.settings import MAX_REQUEST_TEXTS, AnswerSettings

_PLAIN = Answers(AnswerSettings())
_REMEDY = 'send something like {"texts": ["..."]}.'


class Question(BaseModel):
    """The options are those of `textfs classify`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(max_length=MAX_REQUEST_TEXTS, fail_fast=True)
    top: int | None = Field(None, ge=1)
    threshold: float | None = Field(None, ge=0, le=1)
    precision: float | None = Field(None, gt=0, lt=1)
    recall: dict[str, float] | None = None
    min_familiarity: float | None = Field(None, ge=0, le=1)
    explain: bool | None = None


def parsed(body: bytes) -> Question:
    detail = f"The body is not a JSON object: {_REMEDY}"
    try:
        # Pydantic's own parser refuses half a surrogate pair, which a text cut short in Java or JavaScript can hold.
        if isinstance(fields := json.loads(body.decode().removeprefix("\ufeff")), dict):
            return Question.model_validate(fields)
    except UnicodeDecodeError as error:
        detail = f"The body is not UTF-8 (at byte {error.start}): encode the JSON as UTF-8, not GBK or UTF-16."
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))[:80] or 'body'}: {each['msg']}" for each in error.errors()[:5])
        detail = "; ".join(causes)
    except (ValueError, RecursionError) as error:
        detail = f"The body is not valid JSON ({error}): {_REMEDY}"
    raise HTTPException(422, detail)


def answer(model: Model, question: Question) -> str:
    options = {name: value for name, value in vars(question).items() if value is not None and name != "texts"}
    answers = _PLAIN
    try:
        if options:
            answers = Answers(AnswerSettings(**options))
            model.cuts(answers.wanted)  # a bad option is refused even if there is no text
        predictions = model.classify(question.texts, **options)
    except TextfsError as error:
        raise HTTPException(400, str(error)) from error
    rows = [answer_row(Document(f"text:{n}", ""), each, answers, "jsonl") for n, each in enumerate(predictions, 1)]
    return to_json({"predictions": rows})
