"""The reader against the providers' own types. `SECRET` must never reach a judge, and `SHOWN` must."""

import dataclasses
import json
import typing
from pathlib import Path

import pytest
from anthropic import types as anthropic
from anthropic.types import beta as anthropic_beta
from google.genai import types as gemini
from openai.types import chat, responses
from openai.types.responses.response_input_item import ResponseInputItem
from pydantic import BaseModel
from pydantic_ai import messages as pydantic_ai
from typing_extensions import is_typeddict

from jevjudge.core.rubric import Rubric
from tests.inputs.helpers import assistant, refusal, state, user

SAVED = json.loads((Path(__file__).parent / "frozen" / "sdk_messages.json").read_text("utf-8"))
ARGUMENTS = {"order": 7, "reason": "it's torn"}
EXCHANGE = {
    "system": "Be brief.",
    "prompt": "Refund order 7",
    "response": [
        assistant("", tool_calls=[{"name": "refund", "arguments": ARGUMENTS}]),
        {"role": "tool", "content": "done"},
        assistant("Refunded."),
    ],
}
PRIVATE = {"id", "call_id", "tool_use_id", "signature", "thinking", "reasoning", "encrypted_content", "model"}
SETTINGS = {
    *("additional_tools", "compaction_trigger", "configuration_update", "current_time_reminder"),
    *("mcp_list_tools", "reasoning_deadline", "fallback", "mcp_tool_listing"),
}
REASONING = {"reasoning", "thinking", "redacted_thinking", "compaction"}


def members(annotation):
    """The types of a union, without None."""
    annotation = getattr(annotation, "__value__", annotation)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Annotated, typing.Required):
        return members(arguments[0])
    if origin is typing.Union:
        return [member for argument in arguments for member in members(argument)]
    return [] if annotation is type(None) else [annotation]


def example(annotation, name=""):
    """A value of the type, with its required fields and its `type`."""
    kind = members(annotation)[0]
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return arguments[0]
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        kind.model_rebuild()
        fields = kind.model_fields.items()
        return {k: example(field.annotation, k) for k, field in fields if field.is_required() or k == "type"}
    if is_typeddict(kind):
        hints = typing.get_type_hints(kind, include_extras=True).items()
        return {k: example(hint, k) for k, hint in hints if typing.get_origin(hint) is typing.Required}
    if origin is dict or kind is dict:
        return {"key": "SHOWN"}
    if origin:
        return [example(arguments[0], name)]
    return kind(1) if kind in (int, float, bool) else "SECRET" if name in PRIVATE else "SHOWN"


def examples(*unions):
    return [example(member) for union in unions for member in members(union)]


def seen(*entries):
    return json.dumps(state({"prompt": [user("p"), *entries, user("q")], "response": "r"})["prompt"][1:-1])


def check(part, shown):
    """A part shows something unless it is reasoning or a setting, and nothing private."""
    assert "SECRET" not in shown
    is_hidden = part.get("type") in SETTINGS | REASONING
    assert (shown in ("[]", json.dumps([assistant("")]))) == is_hidden


def kind_of(part):
    return part.get("type", "")


@pytest.mark.parametrize("item", examples(responses.ResponseOutputItem, ResponseInputItem), ids=kind_of)
def test_every_item_of_the_responses_api(item):
    if item["type"] == "item_reference":
        assert '"item_reference"' in refusal(seen, item)
    else:
        check(item, seen(item))


@pytest.mark.parametrize(
    "part",
    examples(
        responses.ResponseInputContent,
        chat.ChatCompletionContentPartParam,
        chat.chat_completion_assistant_message_param.ContentArrayOfContentPart,
        anthropic.ContentBlock,
        anthropic.ContentBlockParam,
        anthropic.tool_result_block_param.Content,
        anthropic_beta.BetaContentBlock,
    ),
    ids=kind_of,
)
def test_every_content_part_of_openai_and_anthropic(part):
    check(part, seen(assistant([part])))


@pytest.mark.parametrize("call", examples(chat.ChatCompletionMessageToolCallUnion), ids=kind_of)
def test_every_tool_call_of_openai_chat(call):
    assert seen(assistant(None, tool_calls=[call])) == json.dumps(
        [assistant("", tool_calls=[{"name": "SHOWN", "arguments": "SHOWN"}])]
    )


def test_every_content_part_of_inspect():
    model = pytest.importorskip("inspect_ai.model")
    for part in examples(model.Content):
        check(part, seen(model.ChatMessageAssistant(content=[part])))


GEMINI_PARTS = {
    "text": "SHOWN",
    "function_call": {"name": "SHOWN", "id": "SECRET"},
    "function_response": {"name": "f", "id": "SECRET", "response": {"found": "SHOWN"}},
    "tool_call": {"id": "SECRET", "args": {"query": "SHOWN"}},
    "tool_response": {"id": "SECRET", "response": {"found": "SHOWN"}},
    "executable_code": {"code": "SHOWN", "language": "PYTHON"},
    "code_execution_result": {"outcome": "OUTCOME_OK", "output": "SHOWN"},
    "audio_transcription": {"text": "SHOWN"},
    "inline_data": {"data": b"SECRET", "mime_type": "image/png"},
    "file_data": {"file_uri": "SECRET"},
}


@pytest.mark.parametrize("field", gemini.Part.model_fields)
def test_every_field_of_a_gemini_part(field):
    beside = {"thought": False, "thought_signature": b"SECRET", "media_processing": "STATIC"}.get(field, {})
    given = {field: GEMINI_PARTS[field]} if field in GEMINI_PARTS else {"text": "SHOWN", field: beside}
    content = gemini.Content(role="model", parts=[gemini.Part(**given)])
    for value in (content, content.model_dump(mode="json", by_alias=True, exclude_none=True)):
        shown = seen(value)
        assert "SECRET" not in shown and ("not shown" if field.endswith("_data") else "SHOWN") in shown


def test_every_block_of_bedrock_converse():
    service = pytest.importorskip("botocore.session").get_session().get_service_model("bedrock-runtime")

    def filled(shape, name=""):
        if shape.type_name == "list":
            return [filled(shape.member)]
        if shape.type_name != "structure" or shape.is_document_type:
            return "SECRET" if name in ("toolUseId", "bytes", "signature") else "SHOWN"
        names = list(shape.members)[:1] if shape.is_tagged_union else shape.required_members or shape.members
        return {name: filled(shape.members[name], name) for name in names}

    hidden = ("cachePoint", "reasoningContent", "toolAddition", "toolRemoval")
    for union in ("ContentBlock", "SystemContentBlock", "ToolResultContentBlock"):
        for name, shape in service.shape_for(union).members.items():
            shown = seen(assistant([{name: filled(shape)}]))
            assert "SECRET" not in shown
            assert ("SHOWN" in shown or "not shown" in shown) == (name not in hidden), name


def test_every_part_of_pydantic_ai():
    for kind in members(pydantic_ai.ModelRequestPart) + members(pydantic_ai.ModelResponsePart):
        names = {field.name for field in dataclasses.fields(kind)} & {
            "content",
            "tool_name",
            "speaker",
            "transcript",
        }
        part = dict.fromkeys(names, "SHOWN") | {"part_kind": kind.part_kind}
        is_shown = bool(names) and not kind.part_kind.startswith(("thinking", "compaction", "instruction"))
        shown = seen({"kind": "response", "parts": [part]})
        assert ("SHOWN" in shown or "not shown" in shown) == is_shown, kind


def test_pydantic_ais_saved_messages():
    asked = [pydantic_ai.UserPromptPart("Refund order 7")]
    messages = [
        pydantic_ai.ModelRequest(asked, instructions="Be brief."),
        pydantic_ai.ModelResponse(
            [pydantic_ai.ThinkingPart("SECRET"), pydantic_ai.ToolCallPart("refund", ARGUMENTS)]
        ),
        pydantic_ai.ModelRequest([pydantic_ai.ToolReturnPart("refund", "done")], instructions="Be brief."),
        pydantic_ai.ModelResponse([pydantic_ai.TextPart("Refunded.")], model_name="SECRET"),
    ]
    assert state({"messages": pydantic_ai.ModelMessagesTypeAdapter.dump_json(messages).decode()}) == EXCHANGE


def test_live_replies_and_what_they_print():
    text = {"type": "output_text", "text": "Hi", "annotations": []}
    output = {
        "type": "message",
        "id": "SECRET",
        "role": "assistant",
        "status": "completed",
        "content": [text],
    }
    choice = {"index": 0, "finish_reason": "stop", "message": assistant("Hi")}
    printable = [
        chat.ChatCompletion.model_validate(example(chat.ChatCompletion) | {"choices": [choice]}),
        responses.Response.model_construct(object="response", id="SECRET", model="SECRET", output=[output]),
        anthropic.Message.model_validate(example(anthropic.Message) | {"content": [text | {"type": "text"}]}),
    ]
    candidate = gemini.Candidate(content=gemini.ModelContent("Hi"), finish_reason="STOP")
    of_gemini = gemini.GenerateContentResponse(candidates=[candidate], model_version="SECRET")
    for reply in (*printable, *map(str, printable), of_gemini):
        assert state({"prompt": "p", "response": reply})["response"] == "Hi"
    for printed in (
        str(of_gemini),
        repr(of_gemini),
        repr(pydantic_ai.ModelResponse([pydantic_ai.TextPart("Hi")])),
    ):
        assert "Give it as JSON" in refusal(state, {"prompt": "p", "response": printed})


def test_tool_definitions_are_the_same_from_every_provider():
    schema = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
    named = {"name": "refund", "description": "Pays back."}
    declared = gemini.Tool(function_declarations=[gemini.FunctionDeclaration(**named, parameters=schema)])
    tools = [
        chat.ChatCompletionFunctionTool(type="function", function=named | {"parameters": schema}),
        responses.FunctionTool(type="function", **named, parameters=schema, strict=True),
        anthropic.ToolParam(**named, input_schema=dict(reversed(schema.items()))),
        declared,
        declared.model_dump(mode="json", by_alias=True, exclude_none=True),
        {"toolSpec": named | {"inputSchema": {"json": schema}}},
    ]
    rubric = Rubric("tools", "Right tool?", {"yes": "", "no": ""}, ("prompt", "tools", "response"))
    rows = [{"prompt": "p", "tools": [tool]} for tool in tools]
    rows += [
        {"prompt": "p", "functions": json.dumps(tools[-1:])},
        {"prompt": {"model": "m", "messages": [user("p")], "tools": tools[:1]}},
        {"prompt": {"messages": [user("p")], "toolConfig": {"tools": tools[-1:]}}},
        {"prompt": {"model": "m", "contents": "p", "config": {"tools": [declared]}}},
    ]
    shown = {json.dumps(state(row | {"response": "r"}, rubric)["tools"]) for row in rows}
    assert list(map(json.loads, shown)) == [[named | {"parameters": schema}]]
    server = {"type": "mcp", "server_label": "shop", "authorization": "SECRET"}
    assert state({"prompt": "p", "response": "r", "tools": [server]}, rubric)["tools"] == [{"name": "shop"}]


@pytest.mark.parametrize("name", SAVED["chats"])
def test_a_chat_as_other_sdks_saved_it(name):
    assert state({"messages": SAVED["chats"][name]}) == EXCHANGE


@pytest.mark.parametrize("name", SAVED["answers"])
def test_an_answer_as_langchain_saved_it(name):
    assert state({"prompt": "p", "response": SAVED["answers"][name]})["response"] == "Refunded."


@pytest.mark.parametrize("part", SAVED["parts"], ids=kind_of)
def test_a_part_as_other_sdks_saved_it(part):
    shown = seen(assistant([part]))
    assert "SECRET" not in shown
    assert ("SHOWN" in shown) == ("SHOWN" in json.dumps(part))
