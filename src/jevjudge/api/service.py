"""The cascade as a long-lived service, with no transport: questions and rows in, verdicts out."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

from jevjudge.api.cascade import CASCADE_TOPICS
from jevjudge.core.item import Json
from jevjudge.core.request import Question
from jevjudge.core.rubric import Rubric
from jevjudge.core.settings import Settings, load_settings
from jevjudge.outputs.figures import dollars
from jevjudge.outputs.sentences import single_item_promise
from jevjudge.workflows import service as workflow
from jevjudge.workflows.no_answer import NoAnswer, Why
from jevjudge.workflows.questions import ANY_QUESTION, Ruling, Rulings, ask_questions
from jevjudge.workflows.service import JudgeUse

__all__ = ["JudgeUse", "NoAnswer", "Ruling", "Rulings", "Service", "Why"]

_ALL_STRONG = "Every verdict is the strong judge's: the policy does not cover this."


class Service:
    """One ledger, audit and cap for every caller. Use it inside `opened()`, on that event loop.

    Args:
        **options: As for `Cascade`. A `threshold` may stand beside a `policy`, for what that does not cover.
    """

    def __init__(self, **options: Any) -> None:
        beside_policy = Settings(threshold=options.pop("threshold", None) if options.get("policy") else None)
        self._desk = workflow.service_desk(load_settings(options, CASCADE_TOPICS), beside_policy.threshold)
        self._panel = self._desk.panel_for(ANY_QUESTION)
        self.model = "+".join(judge.spec.model for judge in self._panel.judges)
        """Names the cascade as a whole, whichever judge answers."""

    def opened(self, note: Callable[[str], None]) -> AbstractAsyncContextManager[None]:
        """`note` hears of anything that makes opening slow."""
        return workflow.opened(self._desk, note)

    async def ask(self, state: Json, questions: Mapping[str, Question]) -> Rulings:
        """Raises UsageError, with no call, if a judge cannot take a question; NoAnswer if one has no verdict."""
        return await ask_questions(self._desk, state, questions)

    async def judge(self, rows: Sequence[Mapping[str, Any]], task: str | None) -> dict[str, Any]:
        """The rows' `verdicts` as in verdicts.jsonl, and each rubric's promise. Raises as `ask` does."""
        rubrics = workflow.rubrics_for(self._desk, task, rows)
        verdicts = await workflow.judge_rows(self._desk, rows, rubrics)
        return {"verdicts": verdicts, "promises": {rubric.name: self._promise(rubric) for rubric in rubrics}}

    @property
    def judge_urls(self) -> dict[str, str]:
        """By role, the judges' URLs that could lead to a server like this one. They may hold secrets."""
        return workflow.system_one_urls(self._desk)

    @property
    def judge_use(self) -> list[JudgeUse]:
        return workflow.judge_use(self._desk)

    @property
    def cap_left(self) -> float | None:
        wallet = self._desk.session.wallet
        return None if wallet.cap is None else max(0.0, wallet.cap - wallet.spent)

    def describe(self) -> list[str]:
        """Sentences on who judges, what stands, what is promised and what may be spent."""
        desk, panel = self._desk, self._panel
        lines = [f"Judges: {', then '.join(judge.spec.name for judge in panel.judges)}."]
        for rubric in (ANY_QUESTION, *desk.rubrics[:1]):
            seated = desk.panel_for(rubric)
            lines += [found.sentence for judge in seated.judges if (found := seated.accuracy(judge, rubric))]
        if desk.policy:
            lines += [
                f"Rubric {rubric.name}, under the policy: {self._promise(rubric)}" for rubric in desk.rubrics
            ]
        subject = "Anything else" if desk.policy else "A question"
        if not panel.escalates:
            lines.append(self._promise(ANY_QUESTION))
        elif desk.threshold is None:
            lines.append(f"{subject} always goes to the strong judge; add --threshold to gate it.")
        else:
            gate = f"{subject} goes to the strong judge below confidence {desk.threshold:g}."
            lines.append(f"{gate} {self._promise(ANY_QUESTION)}")
        if self.cap_left is not None:
            lines.append(f"{dollars(self.cap_left)} is left under the cap.")
        elif any(judge.spec.provider != "local" for judge in panel.judges):
            lines.append("Nothing limits what it spends; --max-cost sets a cap.")
        return lines

    def _promise(self, rubric: Rubric) -> str:
        desk = self._desk
        policy, escalates = desk.policy_for(rubric), desk.panel_for(rubric).escalates
        if escalates and policy is None and desk.threshold is None:
            return _ALL_STRONG
        return single_item_promise(policy, rubric.name, escalates=escalates)
