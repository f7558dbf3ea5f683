"""Sentence vectors from an ONNX transformer, kept on disk so that no text is encoded twice."""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ato.corpus.errors import AtoError, import_extra
from ato.models.encoder.cache import MOST_CHARACTERS, vectors_of
from ato.models.encoder.settings import POOLING, SETTINGS_FILES, EncoderSettings, source_of
from ato.models.topics.algebra import unit_rows
from ato.runtime.atomic import replacing
from ato.runtime.json_types import Json

MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILES = ("tokenizer.json",)
RECOMMENDED = "minilm"
SHORT_NAMES = {RECOMMENDED: "Xenova/all-MiniLM-L6-v2"}
MOST_TOKENS = 256
POOLED_OUTPUT = "sentence_embedding"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoder:
    """A model on Hugging Face, or in a folder, that has `tokenizer.json` and one of `MODEL_FILES`.

    Attributes:
        name: It may be one of `SHORT_NAMES`.
        may_download: If not, a model on Hugging Face must have been downloaded before.
    """

    name: str
    may_download: bool = True

    def __post_init__(self) -> None:
        if not self.folder.is_dir():
            object.__setattr__(self, "name", SHORT_NAMES.get(self.name.lower(), self.name))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Shape (n, dimensions), float32: the pooled vectors of each text's first tokens, at length one."""
        vectors = vectors_of(texts if len(texts) else [""], self.fingerprint, self._vector)
        return unit_rows(np.array([np.frombuffer(vector, np.float32) for vector in vectors]))[: len(texts)]

    def check(self) -> None:
        """Refuse a model that cannot be had or run, before the work that would need it."""
        self._vector("")

    def _vector(self, text: str) -> bytes:
        """One text at a time: in a batch, a quantised model lets each text change the others' vectors."""
        (tokenizer, session), settings = self._loaded, self._settings
        read = settings.prefix + text[:MOST_CHARACTERS].encode(errors="replace").decode()
        ids = np.array([list(tokenizer.encode(read).ids) or [0]], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        known["position_ids"] = np.arange(ids.size, dtype=np.int64)[None]
        # An export that pools by itself also has any layers that follow the pooling.
        pooled = [POOLED_OUTPUT] if any(output.name == POOLED_OUTPUT for output in session.get_outputs()) else None
        try:
            output = session.run(pooled, {feed.name: known[feed.name] for feed in session.get_inputs()})[0][0]
        except Exception as error:  # onnxruntime's errors share no base class
            raise self._unusable("it is not a sentence encoder") from error
        n_prefix = 0 if settings.pools_prefix else len(list(tokenizer.encode(settings.prefix).ids)) - 1
        return (settings.pool(output, n_prefix) if output.ndim == 2 else output).astype(np.float32).tobytes()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        runtime, tokenizers = import_extra("onnxruntime", "encoder"), import_extra("tokenizers", "encoder")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        model_file, tokenizer_file = self._files
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file))
            session = runtime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # tokenizers raises bare exceptions
            raise self._unusable("its files are damaged") from error
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MOST_TOKENS)
        return tokenizer.compile(), session

    @cached_property
    def fingerprint(self) -> str:
        """Stands for the model's contents and settings, which a folder or a hub name can change."""
        digest = hashlib.sha256()
        for path in self._files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        if self._settings != EncoderSettings():
            digest.update(repr(astuple(self._settings)).encode())
        return digest.hexdigest()[:16]

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        return self._find(MODEL_FILES), self._find(TOKENIZER_FILES)

    @cached_property
    def _settings(self) -> EncoderSettings:
        try:
            files = _read_folder(self.folder) if self.folder.is_dir() else self._settings_on_hub()
            return EncoderSettings.read(files, Path(self.name).name)
        except (ValueError, TypeError, AttributeError) as error:
            raise self._unusable(f"ato cannot follow its settings ({error})") from error

    def _settings_on_hub(self) -> dict[str, Json]:
        """Asked for once, and kept beside the downloads."""
        hub = import_extra("huggingface_hub", "encoder")
        kept = hub.cached_assets_path("ato", self.name, "settings") / "files.json"
        if kept.is_file():
            return json.loads(kept.read_bytes())
        files: dict[str, Json] = {}

        def fetch(model: str) -> dict[str, Json]:
            names = set(SETTINGS_FILES).intersection(hub.list_repo_files(model))
            return {name: json.loads(Path(hub.hf_hub_download(model, name)).read_bytes()) for name in names}

        try:
            files = fetch(self.name)
            # A conversion to ONNX often lacks the settings, but names the model that it was made from.
            if POOLING not in files and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source := source_of(files)):
                with suppress(hub.errors.RepositoryNotFoundError):
                    files = fetch(source) | files
        except Exception:
            log.warning("Hugging Face did not say how %s pools its tokens, so ato takes their mean.", self.name)
            return files
        with replacing(kept) as file:
            file.write(json.dumps(files).encode())
        return files

    @property
    def folder(self) -> Path:
        return Path(self.name).expanduser()

    def _find(self, names: Sequence[str]) -> Path:
        folder = self.folder
        if folder.is_dir():
            found = next((folder / name for name in names if (folder / name).is_file()), None)
        else:
            found = self._download(names)
        if found is None:
            raise self._unusable(f"it has no {names[-1]}")
        return found

    def _download(self, names: Sequence[str]) -> Path | None:
        """A file that was downloaded before is used without a word to the hub."""
        hub = import_extra("huggingface_hub", "encoder")
        try:
            for name in names:
                if isinstance(cached := hub.try_to_load_from_cache(self.name, name), str):
                    return Path(cached)
            present = hub.list_repo_files(self.name) if self.may_download else []
            return next((Path(hub.hf_hub_download(self.name, name)) for name in names if name in present), None)
        except Exception as error:  # the hub's errors derive from those of whichever HTTP library it uses
            raise self._unusable("it is no folder, and Hugging Face did not supply it") from error

    def _unusable(self, reason: str) -> AtoError:
        return AtoError(
            f"Cannot use the encoder {self.name}: {reason}. Give --encoder an ONNX model, such as {RECOMMENDED}."
        )


def _read_folder(folder: Path) -> dict[str, Json]:
    return {name: json.loads((folder / name).read_bytes()) for name in SETTINGS_FILES if (folder / name).is_file()}
