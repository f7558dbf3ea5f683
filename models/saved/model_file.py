"""What a saved model holds, and the way to its file and back."""

from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import numpy as np

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.counts import Vocabulary
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.corpus.spellings import stored
from ato.corpus.spellings.column import Spelling
from ato.corpus.tables.names import printable
from ato.models.encoder import Encoder
from ato.models.features import Reader
from ato.models.formulas import Formula, formula, linear, scaled, total
from ato.models.learning import Forecaster, Learner
from ato.models.saved.answers import (
    pack_advice,
    pack_answer,
    pack_discount,
    unpack_advice,
    unpack_answer,
    unpack_discount,
)
from ato.models.saved.archive import field, read_archive, require, write_archive
from ato.models.saved.coding import MOST_DENSE_COLUMNS, Packer, Shape, Unpacker
from ato.models.saved.spans import pack_tagger, unpack_tagger
from ato.models.stack.blend import Blend
from ato.runtime.json_types import Json

MOST_VIEWS = 32


@dataclass(frozen=True)
class Question:
    """One label column or control.

    Attributes:
        quality, summary: How it did on held-out labels, as figures and as a sentence.
        whether: For a control that is often left empty: its first class is that the control is answered.
        prelabels: The column of another model's answers that it was trained with, if any.
        codebook: The classes' names and codes, to read such answers by.
    """

    name: str
    scale: Scale
    spelling: Spelling
    forecaster: Forecaster
    quality: Json
    summary: str
    whether: Forecaster | None
    prelabels: str | None = None
    codebook: Codebook | None = None

    @classmethod
    def of(cls, name: str, scale: Scale, spelling: Spelling, learner: Learner, whether: Learner | None = None) -> Self:
        return cls(name, scale, spelling, learner, learner.figures(), " ".join(learner.summary()), whether)


@dataclass(frozen=True)
class ModelFile:
    """`reader` must have been fitted without lone terms. `text_columns` name the texts that it was trained on."""

    reader: Reader
    questions: list[Question]
    text_columns: list[str]

    def summary(self) -> list[str]:
        return [printable(f"{question.name}: {question.summary}") for question in self.questions]

    def save(self, path: Path) -> None:
        packer, reader = Packer(), self.reader
        blended = [question for question in self.questions if question.scale.kind is not Kind.SPANS]
        forecasters = [each for question in blended for each in (question.forecaster, question.whether) if each]
        used = {"words"}.union(*(_scores(each.blend).views() for each in forecasters))
        for discount in filter(None, (question.forecaster.discount for question in self.questions)):
            used.update(discount.familiarity.views() if discount.familiarity else ())
        for name, view in reversed(reader.formulas.items()):
            used.update(view.views() if name in used else ())
        description = {
            "made_by": f"ato {metadata.version('ato')}",
            "text_columns": self.text_columns,
            "encoder": _pack_encoder(reader.encoder) if reader.encoder and "encoder" in used else None,
            "views": {name: packer.formula(view) for name, view in reader.formulas.items() if name in used},
            "questions": [_pack_question(question, packer) for question in self.questions],
            **packer.attributes(reader, ["words"]),
            "word_lists": packer.word_lists,
        }
        write_archive(path, description, packer.arrays)

    @classmethod
    def read(cls, path: Path, encoder: str | None) -> Self:
        """Raises as `read_archive` does. `encoder` is where to find the one that the model was trained with."""
        description, arrays = read_archive(path)
        unpacker = Unpacker(arrays, field(description, "word_lists", list))
        shapes: dict[str, Shape] = {"texts": ("texts", 0), "tokens": ("tokens", 0)}
        if (wanted := field(description, "encoder", dict | None)) is not None:
            require(0 < field(wanted, "width", int) <= MOST_DENSE_COLUMNS, "the encoder's width")
            shapes["encoder"] = "dense", wanted["width"]
        formulas = {}
        for name, view in field(description, "views", dict).items():
            require(name not in shapes and len(shapes) < MOST_VIEWS, "the list of views")
            formulas[name], shapes[name] = unpacker.formula(view, shapes)
        words = unpacker.constants(description, {"words": "words v"}, {})["words"]
        require("words" in shapes and shapes["words"][0] == "sparse" and shapes["words"][1] >= len(words), "'words'")
        del shapes["tokens"]
        questions = [_unpack_question(each, shapes, unpacker) for each in field(description, "questions", list)]
        require(0 < len(questions) == len({question.name for question in questions}), "the list of questions")
        columns = field(description, "text_columns", list)
        require(set(map(type, columns)) <= {str}, "'text_columns'")
        return cls(Reader(formulas, words, wanted and _find_encoder(wanted, encoder)), questions, columns)


def _scores(blend: Blend) -> Formula:
    parts = []
    for weights, part in blend.parts:
        if not isinstance(part, Formula):
            raise AtoError("A member of your own can be saved only if its fit gives a Formula.")
        parts.append(scaled(part, weights, np.zeros(blend.width)))
    # Where all labels were alike there is no member, and the sum of no counts gives zeros.
    nothing = Vocabulary([])
    counts = formula("count_runs", "texts", stems=nothing, stop_words=nothing, runs=np.zeros(0, int), language="")
    return total(parts or [linear(counts, np.zeros((0, blend.width)))])


def _pack_question(question: Question, packer: Packer) -> Json:
    def pack(forecaster: Forecaster) -> Json:
        if question.scale.kind is Kind.SPANS:
            return pack_tagger(forecaster.blend, forecaster.response, packer)
        scores = packer.formula(_scores(forecaster.blend))
        advice = forecaster.advice and pack_advice(forecaster.advice, packer)
        return {"scores": scores, **pack_answer(forecaster.response, packer), "advice": advice}

    entries = question.codebook.classes if question.codebook and question.prelabels else ()
    return {
        "name": question.name,
        "summary": question.summary,
        "quality": question.quality,
        "spelling": stored.to_json(question.spelling),
        "prelabels": question.prelabels,
        "codebook": [[entry.label, entry.code, *entry.path] for entry in entries],
        "answer": pack(question.forecaster),
        "discount": question.forecaster.discount and pack_discount(question.forecaster.discount, packer),
        "whether": question.whether and pack(question.whether),
    }


def _unpack_question(data: Any, shapes: dict[str, Shape], unpacker: Unpacker) -> Question:
    def unpack(answer: Json) -> tuple[Forecaster, Scale]:
        if answer.get("kind") == Kind.SPANS:
            return unpack_tagger(answer, unpacker)
        scores, (kind, width) = unpacker.formula(field(answer, "scores", dict), shapes)
        require(kind == "dense", "'scores'")
        response, scale = unpack_answer(answer, width, unpacker)
        advice = unpack_advice(given, scale, unpacker) if (given := field(answer, "advice", dict | None)) else None
        return Forecaster(Blend([(np.ones(1), scores)], width), response, advice=advice), scale

    forecaster, scale = unpack(field(data, "answer", dict))
    if discount := data.get("discount"):
        forecaster = replace(forecaster, discount=unpack_discount(discount, scale, shapes, unpacker))
    whether = field(data, "whether", dict | None)
    name, summary, quality = field(data, "name", str), field(data, "summary", str), field(data, "quality", dict)
    spelling = stored.from_json(field(data, "spelling", dict))
    column, rows = field(data, "prelabels", str | None), field(data, "codebook", list)
    require(all(isinstance(row, list) and set(map(type, row)) == {str} for row in rows), "'codebook'")
    entries = (Entry(own, code, parents=tuple(parents), label=label) for label, code, *parents, own in rows)
    answered = unpack(whether)[0] if whether else None
    return Question(name, scale, spelling, forecaster, quality, summary, answered, column, Codebook(tuple(entries)))


def _pack_encoder(encoder: Encoder) -> Json:
    name = str(encoder.folder.resolve()) if encoder.folder.is_dir() else encoder.name
    return {"name": name, "fingerprint": encoder.fingerprint, "width": encoder.encode([]).shape[1]}


def _find_encoder(wanted: Json, given: str | None) -> Encoder:
    """Nothing is downloaded on a file's word alone."""
    name = field(wanted, "name", str)
    encoder = Encoder(given or name, may_download=given is not None)
    try:
        fingerprint = encoder.fingerprint
    except AtoError as error:
        if given is not None:
            raise
        raise AtoError(
            f"This model needs the encoder {name!r}, which is not on this machine. "
            "Give --encoder that name to download it, or the folder that holds it."
        ) from error
    if fingerprint != field(wanted, "fingerprint", str):
        raise AtoError(
            f"The encoder {encoder.name!r} differs from the {name!r} that this model was trained with. "
            "Give --encoder a folder with that one, or train again."
        )
    return encoder
