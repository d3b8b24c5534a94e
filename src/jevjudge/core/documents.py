"""Small TOML and JSON files that people write: settings and rubrics."""

import dataclasses
import difflib
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from jevjudge.core.errors import InputError, UsageError


def read_document(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        contents = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        # Escaped, so that a no-break space or a curly quote shows for what it is.
        line = re.search(r"line (\d+)[^']*$", str(error)[-80:])
        # A link or a setting may lead to a file of keys, whose lines must not reach a log.
        is_document = path.resolve().suffix.lower() in (".toml", ".json")
        quoted = f": {text.split(chr(10))[int(line[1]) - 1][:80]!a}" if line and is_document else ""
        raise InputError(f"{path}: {error}{quoted}") from None
    if not isinstance(contents, dict):
        raise InputError(f"{path}: expected names with values")
    return contents


def check_against[Model](model: type[Model], values: dict[str, Any]) -> Model:
    """Build a dataclass from untrusted values, refusing unknown names and wrong types."""
    from pydantic import TypeAdapter, ValidationError

    known = [field.name for field in dataclasses.fields(model) if field.init]  # type: ignore[arg-type]
    for name in values.keys() - set(known):
        hint = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, known, 1))
        raise UsageError(f"unknown name {name!r}{hint}")
    try:
        return TypeAdapter(model).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{first['loc'][0]}: {first['msg'].lower()}") from None
