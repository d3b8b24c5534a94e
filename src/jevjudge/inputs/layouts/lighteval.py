"""lighteval's details: a row for each document."""

from collections.abc import Iterator

from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.options import listing, options_of
from jevjudge.inputs.values import Row, RowError, dig


def _convert(row: Row) -> Iterator[Row]:
    doc, reply = row["doc"], row["model_response"]
    if not reply.get("text") and reply.get("logprobs"):
        raise RowError("this is a log-likelihood task, which holds no answer text; use a generative task")
    choices, gold = doc.get("choices") or [], doc.get("gold_index")
    right = [at for at in (gold if isinstance(gold, list) else [gold]) if dig(choices, at) is not None]
    # In a task with free answers, the choices are only the right answers.
    options = options_of({"options": choices}) if len(right) < len(choices) and right else {}
    named = [listing(dict([option])) for option in options.items()]
    references = [(named or choices)[at] for at in right]
    query, instruction = doc["query"], doc.get("instruction") or ""
    yield {
        "id": ":".join(filter(None, (doc.get("task_name"), str(doc["id"]))))
        if doc.get("id") not in (None, "")
        else None,
        "prompt": query if instruction in query else f"{instruction}\n\n{query}",
        "options": options or None,
        "samples": reply.get("text"),
        "reference": references[0] if len(references) == 1 else references or None,
    }


LIGHTEVAL = Layout(
    "lighteval",
    "doc model_response",
    _convert,
    lambda row: dig(row, "doc", "query") is not None,
    paths={
        "id": "doc.id",
        "prompt": "doc.query",
        "options": "doc.choices",
        "samples": "model_response.text",
        "reference": "doc.gold_index",
    },
)
