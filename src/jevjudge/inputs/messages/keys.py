"""What an object's keys tell: whether it may hold messages, and what a message holds beside its words."""

import re

from jevjudge.core.item import Json
from jevjudge.inputs.messages.langchain import unwrapped
from jevjudge.inputs.messages.payloads import words
from jevjudge.inputs.names import spelling, spellings

_ORDINARY = words("role type content text from value")
_OF_MESSAGES = _ORDINARY | spellings(
    """parts output message refusal audio images tool_calls invalid_tool_calls tool_call_chunks
    function_call reasoning reasoning_content reasoning_details thinking thinking_blocks annotations
    id name index status phase channel recipient author content_type kind source container example
    model model_name model_version provider provider_name provider_url provider_details
    provider_specific_fields finish_reason stop_reason stop_sequence stop_details context_management
    usage usage_metadata response_metadata additional_kwargs metadata chunk_position logprobs parsed
    cache_control weight timestamp created time date latency duration cost tokens version state
    variant generator engine llm agent sender speaker"""
)
_BOOKKEEPING = re.compile(r"(?:_(?:id|at|ms|s|seconds|time|tokens|usd)|[a-z](?:Id|At|Ms|Tokens))$")

_JSON_START = re.compile(r'(?:\[\s*+)?\{\s*+"')
_KEY = re.compile(r""""(\w{2,24}+)"\s*+:""")
_TELLING = spellings(
    """role content contents parts from lc type text choices candidates generations messages model model_id object
    error prompt_feedback tool_call tool_calls tool_use tool_result tool_response function_call function_response
    executable_code code_execution_result audio_transcription inline_data file_data reasoning_content
    guard_content citations_content search_result json document image video audio"""
)


def is_only_data(text: str) -> bool:
    """A quick test for JSON text: every form of message, part, reply or error has one of a few keys."""
    return bool(_JSON_START.match(text)) and _TELLING.isdisjoint(map(spelling, _KEY.findall(text)))


def foreign_keys(message: Json) -> tuple[str, ...]:
    """The keys that hold something, and that no provider's message has."""
    if _ORDINARY.issuperset(message):
        return ()
    fields = unwrapped(message)
    return tuple(
        key
        for key, value in fields.items()
        if spelling(key) not in _OF_MESSAGES
        and value not in (None, "", [], {})
        and not _BOOKKEEPING.search(key)
    )


def is_structured_answer(message: Json) -> bool:
    """It looks like a message only by ordinary words such as `type` and `content`, and has keys of its own."""
    foreign = foreign_keys(message)
    return bool(foreign) and all(
        key in _ORDINARY or key in foreign or value in (None, "", [], {}) for key, value in message.items()
    )
