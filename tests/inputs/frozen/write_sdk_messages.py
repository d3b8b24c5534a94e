"""Writes sdk_messages.json: one exchange, as SDKs that are no dependency of ours save it.

Run it where langchain-core, langgraph, openai-harmony, opentelemetry-util-genai and numpy are installed.
"""

import dataclasses
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import openai_harmony as harmony
from langchain_core import messages as lc
from langchain_core.load import dumpd
from langchain_core.outputs import ChatGeneration, Generation, LLMResult
from langgraph.graph import START, MessagesState, StateGraph
from opentelemetry.util.genai import types as otel

ARGUMENTS = {"reason": "it's torn", "order": 7}
CALL = {"name": "refund", "args": ARGUMENTS, "id": "call_SECRET"}
METADATA = {"model_name": "SECRET"}


def langchain_chats():
    asked = [lc.SystemMessage("Be brief."), lc.HumanMessage("Refund order 7")]
    steps = [
        lc.AIMessage("", tool_calls=[CALL], additional_kwargs={"reasoning_content": "SECRET"}),
        lc.ToolMessage("done", tool_call_id=CALL["id"]),
        lc.AIMessage("Refunded.", response_metadata=METADATA),
    ]
    blocks = [
        {"type": "thinking", "thinking": "SECRET", "signature": "SECRET"},
        {"type": "tool_use", "id": CALL["id"], "name": "refund", "input": ARGUMENTS},
    ]
    of_anthropic = lc.AIMessage(blocks, tool_calls=[CALL], response_metadata={"model_provider": "anthropic"})
    graph = StateGraph(MessagesState).add_node("agent", lambda state: {"messages": steps})
    state = graph.add_edge(START, "agent").compile().invoke({"messages": asked})
    chat = asked + steps
    return {
        "dumpd": dumpd(chat),
        "messages_to_dict": lc.messages_to_dict(chat),
        "model_dump": [message.model_dump() for message in chat],
        "repr": repr(chat),
        "to OpenAI": lc.convert_to_openai_messages(chat),
        "Anthropic's blocks": dumpd([*asked, of_anthropic, *steps[1:]]),
        "standard blocks": dumpd(
            [*asked, lc.AIMessage(content_blocks=of_anthropic.content_blocks), *steps[1:]]
        ),
        "LangGraph state": dumpd(state),
        "LangGraph repr": repr(state),
        "numpy": str(np.array(lc.convert_to_openai_messages(chat))),
    }


def langchain_answers():
    answer = lc.AIMessage("Refunded.", response_metadata=METADATA)
    result = LLMResult(generations=[[ChatGeneration(message=answer)]], llm_output=METADATA)
    return {
        "str": str(answer),
        "chunk": dumpd(lc.AIMessageChunk("Refunded.", response_metadata=METADATA)),
        "LLMResult": result.model_dump(),
        "generations": {"generations": dumpd(result.generations), "llm_output": METADATA},
        "text generation": LLMResult(generations=[[Generation(text="Refunded.")]]).model_dump(),
    }


def harmony_chat():
    def said(role, content):
        return harmony.Message.from_role_and_content(role, content)

    role = harmony.Role
    call = said(role.ASSISTANT, json.dumps(ARGUMENTS)).with_channel("commentary")
    tool = harmony.Author.new(role.TOOL, "functions.refund")
    messages = [
        said(role.SYSTEM, harmony.SystemContent.new()),
        said(role.DEVELOPER, harmony.DeveloperContent.new().with_instructions("Be brief.")),
        said(role.USER, "Refund order 7"),
        said(role.ASSISTANT, "SECRET").with_channel("analysis"),
        call.with_recipient("functions.refund"),
        harmony.Message.from_author_and_content(tool, "done").with_channel("commentary"),
        said(role.ASSISTANT, "Refunded.").with_channel("final"),
    ]
    return harmony.Conversation.from_messages(messages).to_dict()


def otel_chat():
    call = otel.ToolCallRequestPart(ARGUMENTS, "refund", CALL["id"])
    messages = [
        otel.InputMessage("system", [otel.TextPart("Be brief.")]),
        otel.InputMessage("user", [otel.TextPart("Refund order 7")]),
        otel.InputMessage("assistant", [otel.ReasoningPart("SECRET"), call]),
        otel.InputMessage("tool", [otel.ToolCallResponsePart("done", CALL["id"])]),
        otel.OutputMessage("assistant", [otel.TextPart("Refunded.")], "stop"),
    ]
    return list(map(dataclasses.asdict, messages))


def otel_parts():
    parts = [
        otel.ServerToolCallPart("search", {"type": "search", "query": "SHOWN"}),
        otel.ServerToolCallResponsePart({"type": "search", "found": "SHOWN"}),
        otel.TranscriptionPart("SHOWN"),
        otel.CompactionPart("SECRET", "SECRET"),
        otel.BlobPart("image/png", "image", "SECRET"),
        otel.FilePart("image/png", "image", "SECRET"),
        otel.UriPart("image/png", "image", "SECRET"),
    ]
    return list(map(dataclasses.asdict, parts))


def langchain_parts():
    return [
        lc.content.create_text_block("SHOWN"),
        lc.content.create_reasoning_block("SECRET"),
        lc.content.create_image_block(url="SECRET"),
        lc.content.create_video_block(url="SECRET"),
        lc.content.create_audio_block(url="SECRET"),
        lc.content.create_file_block(url="SECRET"),
        lc.content.create_plaintext_block("SHOWN"),
        lc.content.create_tool_call("SHOWN", {}),
        lc.content.create_non_standard_block({"type": "redacted_thinking", "data": "SECRET"}),
        lc.InvalidToolCall(type="invalid_tool_call", id="SECRET", name="f", args="{SHOWN", error=None),
        lc.ToolCallChunk(type="tool_call_chunk", id="SECRET", name="f", args="{SHOWN", index=0),
        lc.ServerToolCall(type="server_tool_call", id="SECRET", name="SHOWN", args={}),
        lc.ServerToolCallChunk(type="server_tool_call_chunk", name="SHOWN"),
        lc.ServerToolResult(
            type="server_tool_result", tool_call_id="SECRET", status="success", output="SHOWN"
        ),
    ]


if __name__ == "__main__":
    packages = ("langchain-core", "langgraph", "openai-harmony", "opentelemetry-util-genai")
    saved = {
        "versions": {name: version(name) for name in packages},
        "chats": langchain_chats() | {"Harmony": harmony_chat(), "OpenTelemetry": otel_chat()},
        "answers": langchain_answers(),
        "parts": otel_parts() + langchain_parts(),
    }
    Path(__file__).with_name("sdk_messages.json").write_text(json.dumps(saved) + "\n", encoding="utf-8")
