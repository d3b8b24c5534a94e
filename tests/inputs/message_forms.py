"""One random conversation, and a writer for each form of messages."""

import json
from dataclasses import dataclass

WORDS = ("refund", "order 7", "naïve", '"quoted"', "it's", "a\nb", "{x}", "[1]", "<b>", "\\n", "数")


@dataclass
class Call:
    name: str
    arguments: dict
    result: str


@dataclass
class Step:
    """One message from the user, or one from the assistant with the results of its calls."""

    role: str
    text: str
    thought: str = ""
    calls: tuple = ()


def random_steps(rng):
    def words():
        return "So " + " ".join(rng.choices(WORDS, k=rng.randint(1, 4)))

    def call():
        values = (words(), rng.randint(0, 99), True, {"z": [1, 2], "a": words()})
        arguments = {name: rng.choice(values) for name in rng.sample("abcd", rng.randint(0, 3))}
        return Call(rng.choice(("refund", "look_up")), arguments, words())

    steps = []
    for _ in range(rng.randint(1, 3)):
        steps.append(Step("user", words()))
        for _ in range(rng.randint(0, 2)):
            calls = tuple(call() for _ in range(rng.randint(1, 2)))
            steps.append(Step("assistant", rng.choice(("", words())), rng.choice(("", "SECRET")), calls))
        steps.append(Step("assistant", words(), rng.choice(("", "SECRET"))))
    return steps


def _reversed(call):
    return dict(reversed(call.arguments.items()))


def _parts(step, thought, text, call):
    said = [thought(step.thought)] if step.thought else []
    return said + ([text(step.text)] if step.text else []) + list(map(call, step.calls))


def openai_chat(step):
    message = {"role": step.role, "content": step.text or None, "reasoning_content": step.thought or None}
    calls = [
        {
            "id": "SECRET",
            "type": "function",
            "function": {"name": c.name, "arguments": json.dumps(c.arguments)},
        }
        for c in step.calls
    ]
    results = [{"role": "tool", "tool_call_id": "SECRET", "content": c.result} for c in step.calls]
    return [message | {"tool_calls": calls or None}, *results]


def think_tags(step):
    first, *results = openai_chat(Step(step.role, step.text, "", step.calls))
    return [
        first | {"content": f"<think>{step.thought}</think>\n{step.text}"} if step.thought else first,
        *results,
    ]


def responses(step):
    kind = "input_text" if step.role == "user" else "output_text"
    items = _parts(
        step,
        lambda text: {
            "type": "reasoning",
            "id": "SECRET",
            "summary": [{"type": "summary_text", "text": text}],
        },
        lambda text: {"type": "message", "role": step.role, "content": [{"type": kind, "text": text}]},
        lambda c: {"type": "function_call", "name": c.name, "arguments": json.dumps(_reversed(c), indent=1)},
    )
    return items + [
        {"type": "function_call_output", "call_id": "SECRET", "output": c.result} for c in step.calls
    ]


def _with_results(message, key, results, role="user"):
    return [message, {"role": role, key: results}] if results else [message]


def anthropic(step):
    blocks = _parts(
        step,
        lambda text: {"type": "thinking", "thinking": text, "signature": "SECRET"},
        lambda text: {"type": "text", "text": text},
        lambda c: {"type": "tool_use", "id": "SECRET", "name": c.name, "input": _reversed(c)},
    )
    results = [{"type": "tool_result", "tool_use_id": "SECRET", "content": c.result} for c in step.calls]
    return _with_results({"role": step.role, "content": blocks}, "content", results)


def gemini(step, call="functionCall", result="functionResponse", signature="thoughtSignature"):
    parts = _parts(
        step,
        lambda text: {"text": text, "thought": True},
        lambda text: {"text": text},
        lambda c: {call: {"name": c.name, "args": c.arguments}, signature: "SECRET"},
    )
    results = [{result: {"name": c.name, "response": {"output": c.result}}} for c in step.calls]
    return _with_results({"role": step.role.replace("assistant", "model"), "parts": parts}, "parts", results)


def gemini_snake_case(step):
    return gemini(step, "function_call", "function_response", "thought_signature")


def bedrock(step):
    blocks = _parts(
        step,
        lambda text: {"reasoningContent": {"reasoningText": {"text": text}}},
        lambda text: {"text": text},
        lambda c: {"toolUse": {"toolUseId": "SECRET", "name": c.name, "input": c.arguments}},
    )
    results = [{"toolResult": {"toolUseId": "SECRET", "content": [{"text": c.result}]}} for c in step.calls]
    return _with_results({"role": step.role, "content": blocks}, "content", results)


def otel(step):
    parts = _parts(
        step,
        lambda text: {"type": "reasoning", "content": text},
        lambda text: {"type": "text", "content": text},
        lambda c: {"type": "tool_call", "id": "SECRET", "name": c.name, "arguments": c.arguments},
    )
    results = [{"type": "tool_call_response", "id": "SECRET", "response": c.result} for c in step.calls]
    return _with_results({"role": step.role, "parts": parts}, "parts", results, "tool")


def langchain(step):
    message = {
        "type": "human" if step.role == "user" else "ai",
        "content": step.text,
        "additional_kwargs": {"reasoning_content": step.thought},
        "response_metadata": {"model_name": "SECRET"},
        "tool_calls": [{"name": c.name, "args": c.arguments, "id": "SECRET"} for c in step.calls],
    }
    return [message, *({"type": "tool", "content": c.result} for c in step.calls)]


def langchain_dict(step):
    return [{"type": message["type"], "data": message} for message in langchain(step)]


def langchain_constructor(step):
    names = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
    return [
        {"lc": 1, "type": "constructor", "id": ["langchain", names[message.pop("type")]], "kwargs": message}
        for message in langchain(step)
    ]


def langchain_tuples(step):
    return langchain(step) if step.calls else [("human" if step.role == "user" else "ai", step.text)]


def sharegpt(step):
    turns = [("human" if step.role == "user" else "gpt", step.text)] if step.text else []
    turns += [("function_call", json.dumps({"name": c.name, "arguments": c.arguments})) for c in step.calls]
    turns += [("observation", c.result) for c in step.calls]
    return [{"from": role, "value": value} for role, value in turns]


def harmony(step):
    if step.role == "user":
        return [{"role": "user", "content": step.text}]
    messages = _parts(
        step,
        lambda text: {"channel": "analysis", "content": text},
        lambda text: {"channel": "commentary" if step.calls else "final", "content": text},
        lambda c: {
            "channel": "commentary",
            "recipient": f"functions.{c.name}",
            "content": json.dumps(c.arguments),
        },
    )
    results = [{"role": "tool", "name": f"functions.{c.name}", "content": c.result} for c in step.calls]
    return [{"role": "assistant"} | message for message in messages] + results


def harmony_tokens(messages):
    def header(message):
        channel = f"<|channel|>{message['channel']}" if "channel" in message else ""
        recipient = f" to={message['recipient']} <|constrain|>json" if "recipient" in message else ""
        return message.get("name", message["role"]) + channel + recipient

    return "".join(f"<|start|>{header(m)}<|message|>{m['content']}<|end|>" for m in messages)


def inspect(step):
    parts = [{"type": "reasoning", "reasoning": step.thought}] if step.thought else []
    calls = [{"id": "SECRET", "function": c.name, "arguments": c.arguments} for c in step.calls]
    message = {
        "role": step.role,
        "content": [*parts, {"type": "text", "text": step.text}],
        "tool_calls": calls,
    }
    return [message, *({"role": "tool", "content": c.result, "error": None} for c in step.calls)]


def pydantic_ai(step):
    if step.role == "user":
        return [{"kind": "request", "parts": [{"part_kind": "user-prompt", "content": step.text}]}]
    parts = _parts(
        step,
        lambda text: {"part_kind": "thinking", "content": text},
        lambda text: {"part_kind": "text", "content": text},
        lambda c: {"part_kind": "tool-call", "tool_name": c.name, "args": json.dumps(c.arguments)},
    )
    results = [{"part_kind": "tool-return", "content": c.result} for c in step.calls]
    return [
        {"kind": "response", "parts": parts, "model_name": "SECRET"},
        {"kind": "request", "parts": results},
    ]


FORMS = (
    *(openai_chat, think_tags, responses, anthropic, gemini, gemini_snake_case, bedrock, otel, langchain),
    *(langchain_dict, langchain_constructor, langchain_tuples, sharegpt, harmony, inspect, pydantic_ai),
)


def written(form, steps):
    return [entry for step in steps for entry in form(step)]


def rows_in_every_form(system, steps):
    """By name: bare, as text, split into a prompt and a response, and in requests, replies and states."""
    end = max(at for at, step in enumerate(steps, 1) if step.role == "user")
    rows = {}
    for form in FORMS:
        whole, asked, answer = (written(form, part) for part in (steps, steps[:end], steps[end:]))
        layouts = {
            "bare": {"messages": whole},
            "JSON": {"messages": json.dumps(whole)},
            "repr": {"prompt": repr(asked), "response": repr(answer)},
            "split": {"prompt": asked, "response": answer},
            "state": {"prompt": {"messages": asked[-1:]}, "response": {"messages": whole}},
        }
        rows |= {f"{form.__name__} {name}": {"system": system} | row for name, row in layouts.items()}
    tokens = harmony_tokens([{"role": "developer", "content": system}, *written(harmony, steps[:end])])
    rows["Harmony tokens"] = {
        "prompt": tokens + "<|start|>assistant",
        "response": harmony_tokens(written(harmony, steps[end:])).removeprefix("<|start|>assistant"),
    }
    request = {"model": "SECRET", "instructions": system, "input": written(responses, steps[:end])}
    reply = {"object": "response", "model": "SECRET", "output": written(responses, steps[end:])}
    rows["Responses API"] = {"prompt": request, "response": reply}
    requests = {
        "Anthropic": {"model": "SECRET", "system": system, "messages": written(anthropic, steps)},
        "Gemini": {"systemInstruction": {"parts": [{"text": system}]}, "contents": written(gemini, steps)},
        "Bedrock": {"modelId": "SECRET", "system": [{"text": system}], "messages": written(bedrock, steps)},
    }
    return rows | {f"{name} request": {"messages": request} for name, request in requests.items()}
