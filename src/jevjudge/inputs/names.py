"""The names that people and tools give to columns."""

import re
from functools import lru_cache

from jevjudge.core.item import SIDES

ANSWER_WORDS = ("response", "answer", "output", "completion", "reply")
ANSWER_FIELDS = frozenset({"response", "response_a", "response_b", "responses", "chosen", "rejected"})
CONTEXT_FIELDS = tuple(name + side for name in ("system", "evidence", "reference") for side in ("", *SIDES))
STATE_FIELDS = frozenset(
    {"prompt", "prompt_a", "prompt_b", "response", "response_a", "response_b", "responses", *CONTEXT_FIELDS}
)
GENERATED = """prediction generation actual_output model_output model_response generated_answer generated_text
    assistant_response llm_response"""
"""Names that can only mean what a model wrote."""
TRANSCRIPTS = "traj trajectory transcript contents dialog dialogue message_history chat_messages"
"""Names that may hold the whole conversation, but are often only a log beside the prompt and the response."""
FALLBACKS = {
    "prompt": "inputs user_question question_text prompt_text input_text request",
    "response": """actual_response actual_answer actual_result generated_response generated_output predicted_answer
        ai_response ai_answer bot_response llm_output llm_answer model_reply response_text output_text outputs
        predictions""",
    "evidence": "retrieved_context",
    "reference": """reference_output reference_outputs reference_response expected_result golden_answer ideal_answer
        ideal_response targets expectations""",
}
"""Names that count only where no other column could be the field."""

_ALIASES = {
    "id": """custom_id uid pair_id sample_id example_id item_id test_id case_id question_id prompt_id
        query_id qid""",
    "prompt": "question instruction input query user_input user_prompt user_message user_query problem",
    "response": f"{GENERATED} output answer completion reply model_answer claim",
    "response_a": " ".join(f"{w}_a {w}_1 old_{w} {w}_old" for w in ANSWER_WORDS) + " old",
    "response_b": " ".join(f"{w}_b {w}_2 new_{w} {w}_new" for w in ANSWER_WORDS) + " new",
    "responses": "candidates completions",
    "messages": f"conversation conversations chat {TRANSCRIPTS}",
    "history": "chat_history conversation_history",
    "tools": "tool_definitions functions available_tools",
    "samples": "generations sampled_responses",
    "sample": """sample_index sample_idx sample_number sample_num sample_no completion_id repetition_number
        repetition repeat rep trial trial_index epoch attempt rollout rollout_id run run_index seed""",
    "options": "choices answer_choices answer_options",
    "system": "system_prompt system_message system_instruction system_instructions",
    "evidence": """retrieved_contexts retrieval_context contexts context knowledge documents document passages
        passage""",
    "reference": """expected_output ground_truth reference_answer expected_answer expected_response
        gold_answer correct_answer ground_truths references expected target ideal""",
    "group": "category subset topic domain segment dataset",
    "gold": "gold_label human_label winner",
    "variant": "model generator model_id model_name version",
    "variant_a": "model_a model_1 generator_1 generator_a model_a_name model_name_a version_a version_1 variant_1",
    "variant_b": "model_b model_2 generator_2 generator_b model_b_name model_name_b version_b version_2 variant_2",
    "error": "error_message exception",
    "error_a": "error_1 old_error error_old",
    "error_b": "error_2 new_error error_new",
}
_OTHER_FIELDS = """cluster label labels judgments meta task chosen rejected turns conversation_a
    conversation_b tools_called tool_calls"""
FIELDS = frozenset({*_ALIASES, *STATE_FIELDS, *_OTHER_FIELDS.split()})

# What a layout may put among a row's fields.
LEFT_OUT = "left out"
"""The one field of a row that gives no item. It names the kind of row, such as "child spans"."""
CHANGES = "changes"
"""A list of what was done to a row, each worded to stand before a count."""
PATHS = "paths"
"""Where this row's fields came from, if that is not the same in every file."""
MIXED_REASONING = "mixed reasoning"
"""The answer starts with reasoning whose end is not marked. The value says how to avoid that."""

_RUN_IDS = frozenset(
    thing + "id"
    for thing in ("session", "conversation", "thread", "chat", "request", "trace", "run", "correlation")
)


@lru_cache(4096)
def spelling(name: str) -> str:
    """What `Actual Output`, `actualOutput` and `actual_output` have in common."""
    return re.sub(r"[\W_]+", "", name.casefold())


def spellings(names: str) -> frozenset[str]:
    return frozenset(map(spelling, names.split()))


MEANINGS = {
    spelling(alias): (field, rank)
    for field in FIELDS
    for rank, alias in enumerate([field, *_ALIASES.get(field, "").split(), *FALLBACKS.get(field, "").split()])
}
"""A spelling's field, and its rank among that field's names."""


def field_named(column: str) -> str | None:
    """The field that a column of this name usually holds."""
    meaning = MEANINGS.get(spelling(column))
    return meaning[0] if meaning else None


def is_run_id(name: str) -> bool:
    """Whether a key of this name holds an id that is made anew in each run."""
    return spelling(name) in _RUN_IDS
