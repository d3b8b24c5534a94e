"""Any value as a transcript: bare messages, or those inside a request, a reply or a framework's state."""

from dataclasses import replace

from jevjudge.core.item import Json
from jevjudge.inputs.messages.gemini import snake_case
from jevjudge.inputs.messages.keys import foreign_keys, is_structured_answer
from jevjudge.inputs.messages.langchain import unwrapped
from jevjudge.inputs.messages.model import ASSISTANT, SYSTEM, USER, Message, Text, ToolCall, Transcript
from jevjudge.inputs.messages.parts import is_surely_part, known_part, read_content, read_data
from jevjudge.inputs.messages.payloads import first_of, present, words
from jevjudge.inputs.messages.reader import is_chat, is_chat_or_parts, is_message, read_messages
from jevjudge.inputs.names import field_named
from jevjudge.inputs.values import Row, RowError, dig, listed

_FAILED = Transcript(failed=True, is_wrapped=True)
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "system_instructions")
_NOT_CONTENT = words(
    """messages tools functions tool_config type id config metadata stream temperature max_tokens
    inference_config model model_id top_p top_k max_completion_tokens max_output_tokens n seed stop store
    stop_sequences stream_options tool_choice parallel_tool_calls response_format reasoning reasoning_effort
    thinking generation_config safety_settings user status_code headers"""
).union(_SYSTEM_KEYS)
_ONLY_IN_ANSWERS = ("stop_reason", "tool_calls", "reasoning_content")
_NO_ANSWER_YET = ("failed", "cancelled", "queued", "in_progress")


def read_transcript(value: Json, speaker: str) -> Transcript | None:
    """None for a value that holds no messages. `speaker` says the text that comes without a role."""
    if isinstance(value, list):
        return _read_list(value, speaker)
    if not isinstance(value, dict):
        return None
    if speaker == ASSISTANT and is_failed_call(value):
        return _FAILED
    if is_message(value):
        if speaker == ASSISTANT and is_structured_answer(value):
            return None
        return replace(_messages([value], speaker), is_wrapped=value.get("type") == "message")
    fields = snake_case(present(unwrapped(value)))
    if found := _reply(fields) or _request(fields, speaker):
        return replace(found, is_wrapped=True)
    if found := _read_single(value, speaker) or (_reply_inside(value) if speaker == ASSISTANT else None):
        return found
    usage = fields.get("usage")
    if "model" in fields and isinstance(usage, dict) and "token" in "".join(usage).lower():
        raise RowError(
            f"it holds a provider's reply in a form that cannot be read, with the keys {listed(list(value))}. "
            "Name the answer inside it with --map response=COLUMN.KEY"
        )
    return None


def is_failed_call(answer: Json) -> bool:
    """An API's error, or a reply that says it failed, in place of an answer."""
    match answer:
        case [dict(only)]:
            return is_provider_error(only)
        case dict():
            return (list(answer) == ["error"] and bool(answer["error"])) or is_provider_error(answer)
    return False


def is_provider_error(reply: Row) -> bool:
    """A failure as a provider writes it, which a model's own JSON is unlikely to match."""
    error = reply.get("error")
    match reply:
        case {"type": "error", "error": _} | {"object": "error"} | {"Error": dict(), "ResponseMetadata": _}:
            return True
        case {"__type": str(), "message": _} | {"role": _, "finish_reason": "error"}:
            return True
        case {"object": "response"}:
            return bool(error) or reply.get("status") in _NO_ANSWER_YET
        case {"choices": [{"finish_reason": "error"} | {"error": dict()}, *_]}:
            return True
        case {"choices": list()} if error:
            return True
        case {"error": {"message": str()}}:
            beside = present(reply).keys() - {"error", "id", "request_id", "user_id", "status", "status_code"}
            return not beside and not {"type", "code", "status"}.isdisjoint(reply["error"])
    feedback = first_of(reply, "promptFeedback", "prompt_feedback")
    return bool(dig(feedback, "blockReason") or dig(feedback, "block_reason"))


def _read_list(entries: list[Json], speaker: str) -> Transcript | None:
    if speaker == ASSISTANT and is_failed_call(entries):
        return _FAILED
    if len(entries) == 1 and is_chat(entries[0]):
        # LangChain logs a batch of one.
        entries = entries[0]
    if is_chat_or_parts(entries) or (entries and all(map(_is_gemini_content, entries))):
        # OpenTelemetry lists each of several answers as a message with its own finish reason.
        if len(entries) > 1 and all(dig(entry, "finish_reason") and dig(entry, "parts") for entry in entries):
            return Transcript(read_messages(entries[:1], speaker), other_answers=len(entries) - 1)
        return _messages(entries, speaker)
    is_gemini = isinstance(first := dig(entries, 0, "candidates", 0), dict) and _is_candidate(first)
    if is_gemini and len(entries) == 1:
        return read_transcript(entries[0], speaker)
    if is_gemini or _is_chunk(dig(entries, 0)):
        raise RowError("it holds the chunks of a streamed reply. Join them, and give the whole reply")
    found = _choices(entries) or _generations(entries)
    return found and replace(found, is_wrapped=True)


def _messages(entries: list[Json], speaker: str) -> Transcript:
    messages, last = read_messages(entries, speaker), entries[-1]
    may_hold_more = messages and messages[-1].role == ASSISTANT and is_message(last)
    return Transcript(
        messages,
        message_keys=foreign_keys(last) if may_hold_more else (),
        joined_texts=len(entries) > 1 and _are_untyped_texts(entries),
    )


def _is_chunk(entry: Json) -> bool:
    match entry:
        case {"type": "message_start" | "response.created"} | {"model": _, "done": False}:
            return True
    return str(dig(entry, "object")).endswith(".chunk")


def _read_single(value: Row, speaker: str) -> Transcript | None:
    """A message with no role, or one tool call. Any other lone part is as likely to be someone's data."""
    has_calls = isinstance(value.get("tool_calls"), list) and value["tool_calls"]
    if has_calls or ("content" in value and not value.keys().isdisjoint(_ONLY_IN_ANSWERS)):
        return Transcript(read_messages([{"role": ASSISTANT, "content": None} | present(value)]))
    if _is_gemini_content(value) or isinstance(dig(known_part(value), 0), ToolCall):
        return Transcript(read_messages([value], speaker))
    return None


def _reply_inside(value: Row) -> Transcript | None:
    """The one reply under any key, as in an HTTP log or a LangGraph node's update."""
    inner = {key: read_transcript(part, ASSISTANT) for key, part in value.items() if isinstance(part, dict)}
    replies = {
        key: found
        for key, found in inner.items()
        if found
        and found.has(ASSISTANT)
        and (found.is_wrapped or "response_metadata" in unwrapped(value[key]))
    }
    if len(replies) != 1:
        return None
    [(key, reply)] = replies.items()
    return replace(reply, is_wrapped=True, other_keys=reply.other_keys + _keys_beside(value, key))


def _keys_beside(fields: Row, key: str) -> tuple[str, ...]:
    return tuple(name for name, value in fields.items() if value and name != key and name not in _NOT_CONTENT)


def _is_gemini_content(value: Json) -> bool:
    parts = dig(value, "parts")
    return isinstance(parts, list) and list(present(value)) == ["parts"] and any(map(is_surely_part, parts))


def _reply(fields: Row) -> Transcript | None:
    match fields:
        case {"choices": list(choices)}:
            is_completion = "model" in fields or "object" in fields or len(fields) == 1
            if is_completion and isinstance(text := dig(choices, 0, "text"), str):
                return replace(_said(text), other_answers=len(choices) - 1)
            return Transcript() if not choices and "model" in fields else _choices(choices)
        case {"object": "response", "output": list(items)}:
            return Transcript(read_messages(items, ASSISTANT), fields.get("tools"))
        case {"output": list(items)} if is_chat_or_parts(items) and not _are_untyped_texts(items):
            return Transcript(read_messages(items, ASSISTANT))
        case {"candidates": [dict(first), *others]} if _is_candidate(first):
            content = {"role": ASSISTANT, "parts": dig(first, "content", "parts") or []}
            return Transcript(read_messages([content]), other_answers=len(others))
        case {"generations": list(generations)}:
            return _generations(generations)
        case {"output": {"message": message}} | {"output": message} | {"message": message} if is_message(
            message
        ) and (found := Transcript(read_messages([message]))).has(ASSISTANT):
            return found
        case {"model": _, "done": bool(), "response": str(text)}:
            return _said(text)
    return None


def _said(text: str) -> Transcript:
    return Transcript((Message(ASSISTANT, (Text(text),)),))


def _is_candidate(candidate: Row) -> bool:
    return isinstance(dig(candidate, "content", "parts"), list) or "finish_reason" in snake_case(candidate)


def _choices(choices: list[Json]) -> Transcript | None:
    match choices:
        case [{"finish_reason": "error"}, *_]:
            return _FAILED
        case [{"message": dict(message)}, *others] if message.keys() & {"role", "content", "tool_calls"}:
            return Transcript(
                read_messages([{"role": ASSISTANT} | present(message)]), other_answers=len(others)
            )
    return None


def _generations(generations: list[Json]) -> Transcript | None:
    """LangChain keeps a list of generations for each prompt of a batch."""
    found = [
        unwrapped(one) for batch in generations for one in (batch if isinstance(batch, list) else [batch])
    ]
    match found:
        case [{"message": message}, *others] if is_message(message):
            return Transcript(read_messages([message]), other_answers=len(others))
        case [{"text": str(text)} as first, *others] if first.keys() & {
            "generation_info",
            "generationInfo",
        } or (first.get("type") in ("Generation", "GenerationChunk")):
            return replace(_said(text), other_answers=len(others))
    return None


def _request(fields: Row, speaker: str) -> Transcript | None:
    """A request to a provider, or a framework's state."""
    is_request = speaker == USER and ("model" in fields or "model_id" in fields)
    for key in ("messages", "contents", "input", "prompt") if speaker == USER else ("messages", "contents"):
        entries = fields.get(key)
        if isinstance(entries, str | dict) and (is_request or is_message(entries)):
            entries = [entries]
        if isinstance(entries, list) and (found := _listed(entries, speaker, is_request)):
            break
    else:
        return Transcript() if fields == {"messages": []} else None
    beside = _keys_beside(fields, key)
    answers = [name for name in beside if field_named(name) == "response"]
    if speaker == ASSISTANT and len(answers) == 1 and found.messages and found.messages[-1].role == USER:
        # A graph may write its answer to a key of its own, and never to the messages.
        said = Message(ASSISTANT, tuple(read_data(fields[answers[0]])))
        found = replace(found, messages=(*found.messages, said))
        beside = tuple(name for name in beside if name not in answers)
    config = fields.get("config")
    settings = fields | snake_case(present(config)) if isinstance(config, dict) else fields
    return replace(
        found,
        messages=(*read_system(first_of(settings, *_SYSTEM_KEYS)), *found.messages),
        tools=first_of(settings, "tools", "functions") or dig(settings, "tool_config", "tools"),
        other_keys=beside,
    )


def _listed(entries: list[Json], speaker: str, is_request: bool) -> Transcript | None:
    if is_request and entries and all(isinstance(entry, str) for entry in entries):
        return Transcript(read_messages(entries))
    return None if _are_untyped_texts(entries) and not is_request else _read_list(entries, speaker)


def _are_untyped_texts(entries: list[Json]) -> bool:
    """Under a key such as `output`, these are more often data than Gemini's or Bedrock's parts."""
    return all(isinstance(entry, dict) and list(entry) == ["text"] for entry in entries)


def read_system(value: Json) -> list[Message]:
    """A request's system prompt, as a message for each of its blocks."""
    content: Json = first_of(value, "parts", "content") or value if isinstance(value, dict) else value
    if isinstance(content, list) and all(isinstance(block, str) for block in content):
        return [Message(SYSTEM, (Text(block),)) for block in content]
    if is_chat(content):
        return list(read_messages(content))
    return [Message(SYSTEM, (part,)) for part in read_content(content)]
