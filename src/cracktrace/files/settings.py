"""TOML files that users type: found by name or path, layered, and checked key by key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.files.text import read_text

Table = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

_MAX_BYTES, _MAX_KEY_PARTS, _MAX_FAULTS_SHOWN = 1_000_000, 16, 20
# tomllib's time and memory grow with the square of a dotted key's length.
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{_MAX_KEY_PARTS}}}")


def find_file(name_or_path: str, built_in_folder: Path, *, beside: Path = Path()) -> Path:
    built_in = {path.stem: path for path in sorted(built_in_folder.glob("*.toml"))}
    path = built_in.get(name_or_path.lower(), beside / name_or_path)
    if not path.is_file():
        raise UsageError(
            f"There is no file {path}.{did_you_mean(name_or_path, built_in)} "
            f"The built-in names are: {', '.join(built_in)}."
        )
    return path


def read_table(path: Path) -> Table:
    if path.stat().st_size > _MAX_BYTES:
        raise UsageError(f"{path} is over 1 MB, too large for a file of settings.")
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    if _LONG_KEY.search(text):
        raise UsageError(f"{path} has a key of over {_MAX_KEY_PARTS} dotted parts.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not TOML: {error}") from error


def layered(base: Table, changes: Table) -> Table:
    """Lay changes over a table. One that names another network drops the first one's settings."""
    if changes.get("name", base.get("name")) != base.get("name"):
        return changes
    both = (
        key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)
    )
    return base | changes | {key: layered(base[key], changes[key]) for key in both}


def validated(model: type[Model], table: Table, where: str) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # A list whose only item is faulty is reported as too short as well.
        causes = [fault for fault in error.errors() if fault["type"] != "too_short"]
        shown = (causes or error.errors())[:_MAX_FAULTS_SHOWN]
        faults = "\n  ".join(_explain(model, dict(fault)) for fault in shown)
        raise UsageError(f"{where} has faults:\n  {faults}") from error


def _explain(model: type[BaseModel], fault: Table) -> str:
    place = ".".join(map(str, fault["loc"])) or "as a whole"
    if fault["type"] != "extra_forbidden":
        return f"{place}: {fault['msg'].removeprefix('Value error, ')}"
    typed = ".".join(part for part in fault["loc"] if isinstance(part, str))
    keys = _keys(model)
    misplaced = [key for key in keys if key.rpartition(".")[2] == fault["loc"][-1]]
    return f"{place}: unknown key.{did_you_mean(misplaced[0] if misplaced else typed, keys)}"


def _keys(model: type[BaseModel]) -> list[str]:
    keys = list(model.model_fields)
    for name, field in model.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += [f"{name}.{key}" for key in _keys(kind)]
    return keys
