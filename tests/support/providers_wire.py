"""Each provider's protocol: a request's body in, a reply's body out.

Every function takes the body and a `Turn`, which answers questions and keeps the bill.
"""

import re

import orjson

from tests.support.providers_answers import parse_state


def _likeliest(chances):
    return max(chances, key=chances.get)


def _system_one_answer(question, state, turn):
    kind, criteria = question["type"], question.get("criteria")
    if turn.fault == "refusal":
        return {"type": "refusal"}
    if kind == "noul":
        return {
            "type": kind,
            "noul": turn.ask(state, ["true", "false"], kind, question.get("instructions"))["true"],
        }
    labels = list(criteria) if kind == "choice" else [str(level) for level in range(len(criteria))]
    chances = turn.ask(state, labels, kind, question.get("instructions"))
    even = 1 / len(labels)
    answer = {
        "type": kind,
        "probabilities": chances,
        "confidence": (max(chances.values()) - even) / (1 - even),
    }
    if kind == "choice":
        return answer | {"choice": _likeliest(chances)}
    score = sum(int(level) * chance for level, chance in chances.items())
    return answer | {"score": score, "legend": dict(zip(labels, criteria, strict=True))}


def system_one(body, turn):
    answers = {name: _system_one_answer(q, body["state"], turn) for name, q in body["questions"].items()}
    usage = {"input_tokens": turn.charge(261, 0)[0], "output_tokens": 20}
    return {"model": turn.version, "answers": answers, "usage": usage}


def google_decisions(body, turn):
    usage = {"total_input_tokens": turn.charge(100, 0)[0]}
    if turn.fault == "refusal":
        return {"prompt_feedback": {"block_reason": "SAFETY"}, "usage": usage}
    state = parse_state(body["input"])
    answers = {name: _system_one_answer(q, state, turn) for name, q in body["questions"].items()}
    return {"answers": answers, "usage": usage}


def openai_decisions(body, turn):
    state, answers = parse_state(body["input"]), []
    for question in body["questions"]:
        kind = question["type"].replace("predicate", "noul")
        names = [
            option.get("value", option.get("label"))
            for option in question.get("choices") or question.get("levels", ())
        ]
        answer = _system_one_answer(question | {"type": kind, "criteria": names}, state, turn)
        if answer["type"] == "noul":
            answer = {"type": "predicate", "probability": answer["noul"]}
        elif answer["type"] != "refusal":
            answer.pop("legend", None)
            answer["probabilities"] = [
                {"value": name, "probability": p}
                if kind == "choice"
                else {"value": n, "label": name, "probability": p}
                for n, (name, p) in enumerate(zip(names, answer["probabilities"].values(), strict=True))
            ]
        answers.append(answer | {"name": question.get("name")})
    return {
        "model": turn.version,
        "answers": answers,
        "usage": _responses_usage(*turn.charge(100, 0), turn.written),
    }


def _written(schema, instructions, text, turn):
    """What a generative model writes under this schema, or for one question without a schema."""
    state = parse_state(text)

    def answer(fields):
        if "verdict" not in fields:
            return {name: answer(inner["properties"]) for name, inner in fields.items()}
        chances = turn.ask(state, fields["verdict"]["enum"], "choice", instructions)
        reason = {"reason": "It is of higher quality."} if "reason" in fields else {}
        return {"verdict": _likeliest(chances), "probabilities": chances} | reason

    if schema is None:
        labels = re.findall(r'^- "(.*?)"', instructions, re.MULTILINE)
        schema = {"properties": {"verdict": {"enum": labels}}}
    written = orjson.dumps(answer(schema["properties"])).decode()
    return written[:9] if turn.fault == "truncated" else written


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def chat_completions(body, turn):
    messages = [_text(message["content"]) for message in body["messages"]]
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    text = _written(schema, "\n".join(messages[:-1]), messages[-1], turn)
    given, made, cached, reasoning = turn.charge(10, body.get("max_completion_tokens") or body["max_tokens"])
    message = {"content": None, "refusal": "No."} if turn.fault == "refusal" else {"content": text}
    finish = "length" if turn.fault == "truncated" else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "provider": "loopback",
        "created": 1,
        "model": turn.version,
        "choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant"} | message}],
        "usage": {
            "prompt_tokens": given,
            "completion_tokens": made,
            "total_tokens": given + made,
            "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": turn.written},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        },
    } | ({"service_tier": turn.tier} if body.get("service_tier") in ("flex", "default") else {})


def _responses_usage(given, made, cached, reasoning, written):
    return {
        "input_tokens": given,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": made,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": given + made,
    }


def responses(body, turn):
    instructions = body.get("instructions") or _text(body["input"][0]["content"])
    text = _written(body["text"]["format"]["schema"], instructions, _text(body["input"][-1]["content"]), turn)
    part = {"type": "output_text", "text": text, "annotations": []}
    part = {"type": "refusal", "refusal": "No."} if turn.fault == "refusal" else part
    cut = turn.fault == "truncated"
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": turn.version,
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "service_tier": "flex" if turn.tier == "flex" else "default",
        "output": [
            {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
        ],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": _responses_usage(*turn.charge(10, body["max_output_tokens"]), turn.written),
    }


def anthropic_messages(body, turn):
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    text = _written(schema, _text(body["system"]), _text(body["messages"][-1]["content"]), turn)
    given, made, cached, _ = turn.charge(10, body["max_tokens"])
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": turn.version,
        "content": [] if turn.fault == "refusal" else [{"type": "text", "text": text}],
        "stop_reason": {"truncated": "max_tokens", "refusal": "refusal"}.get(turn.fault, "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": given - cached - turn.written,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": turn.written,
            "output_tokens": made,
        },
    }


def bedrock_converse(body, turn):
    schema = orjson.loads(body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"])
    text = _written(schema, _text(body["system"]), _text(body["messages"][-1]["content"]), turn)
    given, made, _, _ = turn.charge(10, body["inferenceConfig"]["maxTokens"])
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": given, "outputTokens": made, "totalTokens": given + made},
    }


def gemini(body, turn):
    config = body["generationConfig"]
    instructions, state = _text(body["systemInstruction"]["parts"]), _text(body["contents"][-1]["parts"])
    text = _written(config["responseJsonSchema"], instructions, state, turn)
    given, made, cached, reasoning = turn.charge(10, config["maxOutputTokens"])
    candidate = {"finishReason": {"truncated": "MAX_TOKENS", "refusal": "SAFETY"}.get(turn.fault, "STOP")}
    if turn.fault != "refusal":
        candidate["content"] = {"role": "model", "parts": [{"text": text}]}
    return {
        "candidates": [candidate],
        "modelVersion": turn.version,
        "usageMetadata": {
            "promptTokenCount": given,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": made - reasoning,
            "thoughtsTokenCount": reasoning,
            "totalTokenCount": given + made,
        },
    }


DECIDING = (system_one, openai_decisions, google_decisions)

_ERRORS = {
    # fault: status, System One's and Anthropic's type, OpenAI's code, Google's status, message
    "400": (400, "invalid_request_error", None, "INVALID_ARGUMENT", "Invalid body."),
    "401": (401, "authentication_error", "invalid_api_key", "UNAUTHENTICATED", "Incorrect API key."),
    "402": (402, "billing_error", "insufficient_quota", "FAILED_PRECONDITION", "No credit."),
    "404": (404, "not_found_error", "model_not_found", "NOT_FOUND", "model: no such model"),
    "429": (429, "rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED", "Slow down."),
    "quota": (429, "billing_error", "insufficient_quota", "RESOURCE_EXHAUSTED", "Requests per day used up."),
    "no-capacity": (429, "rate_limit_error", "resource_unavailable", "RESOURCE_EXHAUSTED", "Unavailable."),
    "500": (500, "api_error", "server_error", "INTERNAL", "Internal error."),
    "503": (503, "api_error", "server_error", "UNAVAILABLE", "Unavailable."),
    "529": (529, "overloaded_error", "server_error", "UNAVAILABLE", "Overloaded."),
    "error-200": (200, "api_error", "server_error", "INTERNAL", "Upstream error."),
    "too-long": (400, "invalid_request_error", "context_length_exceeded", "INVALID_ARGUMENT", None),
}
ERROR_FAULTS = tuple(_ERRORS)


def unsupported_parameter(name):
    message = f"Unsupported parameter: '{name}' is not supported with this model."
    return 400, {"error": {"message": message, "param": name, "code": "unsupported_parameter"}}


def error(protocol, fault):
    """The status and body with which this protocol reports a fault."""
    status, kind, code, google_status, message = _ERRORS[fault]
    if protocol is system_one:
        kind = "max_tokens_exceeded" if fault == "too-long" else kind
        return status, {"detail": {"error_type": kind, "message": message}}
    if protocol is anthropic_messages:
        message = message or "prompt is too long: 300000 tokens > 200000 maximum"
        return status, {"type": "error", "error": {"type": kind, "message": message}}
    if protocol in (gemini, google_decisions):
        message = (
            message or "The input token count (300000) exceeds the maximum number of tokens allowed (1)."
        )
        return status, {
            "error": {"code": max(status, 500 * (status == 200)), "status": google_status, "message": message}
        }
    message = message or "This model's maximum context length is exceeded."
    return status, {"error": {"type": kind, "code": code, "message": message, "param": None}}
