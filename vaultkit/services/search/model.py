"""The embedding model: where it comes from, and how a text becomes a vector.

Importing this module needs the `semantic` extra.
"""

import math
import os
import unicodedata
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import file_error, home_relative
from vaultkit.core.base.machine import cache_folder
from vaultkit.core.base.text import one_line, shortened

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_MAX_TOKENS = 256  # the longest text that the model was made for
_REMEMBERED_TEXTS = 512  # about 50 MB, in a program that searches many times
_GET_A_COPY = (
    f"put {TOKENIZER} and {WEIGHTS} of {REPOSITORY} in a folder, and name it in VAULTKIT_MODEL"
)

Array = NDArray[numpy.float32]


class Model:
    """A loaded model. `key` differs between any two models whose vectors cannot be compared."""

    def __init__(self, folder: Path) -> None:
        try:
            vocabulary, weights = ((folder / name).read_bytes() for name in (TOKENIZER, WEIGHTS))
        except OSError as error:
            if isinstance(error, FileNotFoundError | NotADirectoryError):
                problem = f"The model's file {home_relative(error.filename)} is missing."
                raise VaultkitError("no-model", problem, f"To repair it, {_GET_A_COPY}.") from error
            raise file_error("no-model", "The model cannot be read.", error) from error
        self.key = f"{zlib.crc32(weights, zlib.crc32(vocabulary)):08x}"
        self.read_closely = lru_cache(_REMEMBERED_TEXTS)(self._read_closely)
        try:
            self._load(vocabulary, weights)
            self.dimensions = len(self.embed("test"))
        except Exception as error:  # neither library has a narrower class for a bad file
            is_download = folder.is_relative_to(cache_folder())
            fix = "Delete that folder, and try again." if is_download else "Copy its files again."
            problem = f"The model in {home_relative(folder)} cannot be loaded: {_reason(error)}."
            raise VaultkitError("no-model", problem, fix) from error

    def _load(self, vocabulary: bytes, weights: bytes) -> None:
        # ONNX Runtime reports its use to Microsoft, from the moment that it starts, unless this
        # variable is set. `putenv` reaches it, and leaves the program's `os.environ` as it is.
        os.putenv("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # older versions on Windows have only this switch
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are embedded side by side instead
        options.log_severity_level = 4  # a failure is raised, and need not be printed too
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        tokenizer = Tokenizer.from_str(vocabulary.decode())
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, text: str) -> Array:
        """Return a text's vector, of length 1."""
        return unit(self._run(self._tokenizer.encode(text).ids).mean(axis=0))

    def _read_closely(self, text: str) -> NDArray[numpy.float16]:
        """Return a vector of length 1 for each token of a text."""
        return unit(self._run(self._tokenizer.encode(text).ids)).astype(numpy.float16)

    def read_question(self, words: Sequence[tuple[str, float]]) -> tuple[Array, Array]:
        """Return the vectors of these words' tokens, and the share of the weight that each has."""
        opening, closing = self._tokenizer.encode("").ids
        ids, weights = [opening], [0.0]
        for word, weight in words:
            tokens = self._tokenizer.encode(word, add_special_tokens=False).ids
            if len(ids) + len(tokens) < _MAX_TOKENS:
                ids += tokens
                weights += (weight / math.sqrt(len(tokens)) for _ in tokens)
        # If no word has any weight, all tokens count alike.
        shares = numpy.array([*weights, 0.0], dtype=numpy.float32) + numpy.float32(1e-6)
        return self._run([*ids, closing]), shares / shares.sum()

    def _run(self, tokens: Sequence[int]) -> Array:
        """Run one text. In a quantized model, the texts of a batch would sway each other."""
        ids = numpy.array([tokens], dtype=numpy.int64)
        given = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        vectors: Array = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return vectors


def unit(vectors: Array) -> Array:
    """Scale a vector, or each row of a matrix, to length 1."""
    scaled: Array = vectors / numpy.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return scaled


def worker_pool() -> ThreadPoolExecutor:
    """Return threads to run the model in. Half of the cores are left to the agents at work."""
    return ThreadPoolExecutor(max((os.cpu_count() or 1) // 2, 1))


def require_readable(query: str, chosen_folder: Path | None) -> None:
    """Refuse a question in a script that the default model cannot read: it would rank at random."""
    letters = [letter for letter in query if letter.isalpha()]
    latin = [letter for letter in letters if unicodedata.name(letter, "").startswith("LATIN")]
    if chosen_folder is None and len(latin) < len(letters) / 2:
        raise VaultkitError("bad-query", "The model reads only English.", "Ask in English.")


def load_model(chosen_folder: Path | None) -> Model:
    """Return the model in the folder that the user chose, or else the default one."""
    return _loaded(chosen_folder or _downloaded())


_loaded = lru_cache(1)(Model)  # the MCP server searches many times


def _downloaded() -> Path:
    """Return the folder of the default model. Only its first use needs the network."""
    folder = cache_folder() / "models" / REVISION
    missing = [name for name in (TOKENIZER, WEIGHTS) if not (folder / name).is_file()]
    if missing:
        from huggingface_hub import constants, hf_hub_download

        # Or the Hub is told which coding agent is running, and gets a report of the transfer.
        # The Python library may have read its variables already. Its native part reads them later.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        os.putenv("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            for name in missing:
                # The model is public, so the user's own token stays at home.
                hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, token=False)
        except Exception as error:  # its HTTP library, and so its errors, vary with its version
            raise VaultkitError(
                "no-model",
                f"The model {REPOSITORY} could not be downloaded: {_reason(error)}.",
                f"Try again when online, or {_GET_A_COPY}.",
            ) from error
    return folder


def _reason(error: BaseException) -> str:
    return shortened(one_line(str(error.__cause__ or error)), 160).rstrip(".")
