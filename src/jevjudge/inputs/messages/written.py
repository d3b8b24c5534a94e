"""Values that were saved as text: as JSON, or as Python, numpy or an SDK prints them."""

import ast
import re

from jevjudge.core.item import Json
from jevjudge.inputs.messages.payloads import decoded_json
from jevjudge.inputs.values import MEGABYTE, RowError, plain, quoted

_LOSSY_STARTS = (
    *("sdk_http_response=", "GenerateContentResponse(\n"),
    *("[ModelRequest(parts=", "ModelResponse(parts=", "ModelResponse(id="),
)
STARTS = (
    *_LOSSY_STARTS,
    *("[", "{", "content="),
    *("AIMessage(", "HumanMessage(", "Message(", "ChatCompletion(", "ChatCompletionMessage(", "Response("),
)
"""How such a text starts."""

_STRING = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?"""
# numpy and pydantic's str() separate values with spaces alone.
_STRING_OR_GAP = re.compile(rf"(?P<string>{_STRING})|(?<=[^\s,:])\s++(?=[\w'\"{{])", re.DOTALL)
_PRINTED_OBJECT = re.compile(r"additional_kwargs=\{|\bid='|\brole='")


def refuse_lossy_print(value: Json) -> None:
    """Some SDKs print their objects cut short, or with values that cannot be read back."""
    text = f"[{value[0]}" if isinstance(value, list) and value and isinstance(value[0], str) else value
    if isinstance(text, str) and text.startswith(_LOSSY_STARTS):
        raise RowError(
            f"{quoted(text)} is an SDK's object as Python prints it, which cannot be read. Give it as JSON"
        )


def decoded(text: str) -> Json:
    """The list or object that the text spells, or else the text."""
    if not text.startswith(STARTS):
        return text
    if (value := decoded_json(text)) is not text:
        return value
    if len(text) >= MEGABYTE:
        return text
    source = _STRING_OR_GAP.sub(lambda found: found["string"] or ", ", text)
    try:
        tree = ast.parse(f"dict({source})" if text.startswith("content=") else source, mode="eval").body
        # An answer may be code that builds a message. What an SDK prints has ids, and code seldom does.
        has_objects = any(isinstance(node, ast.Call) and not node.args for node in ast.walk(tree))
        return text if has_objects and not _PRINTED_OBJECT.search(text) else plain(_value(tree))
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError, RowError:
        return text


def _value(node: ast.expr) -> Json:
    """Like `ast.literal_eval`, with each printed object as its fields. Nothing is run."""
    match node:
        case ast.List(elts=entries) | ast.Tuple(elts=entries):
            return list(map(_value, entries))
        case ast.Dict(keys=keys, values=values):
            return {key and _value(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(id="array"), args=[entries]):
            return _value(entries)
        case ast.Call(func=ast.Name(id=name), args=[], keywords=keywords):
            fields = {keyword.arg: _value(keyword.value) for keyword in keywords}
            return {"type": name} | fields if name.endswith("Message") else fields
        case ast.Constant(value=value) if value is ...:
            raise ValueError("numpy left some entries out")
    return ast.literal_eval(node)
