"""A summary in words, for the terminal, the report and a pull request alike."""

from typing import Any

from jevjudge.core.policy import Policy
from jevjudge.outputs.figures import counted, dollars, percent, round_percent

type Summary = dict[str, Any]
_GROUPS_NAMED = 5
_WIDEST_WITH_A_FIGURE = 0.9
_OPENINGS = {"better": "New is better", "worse": "New is worse", "inconclusive": "Inconclusive"}
_GATE_WORDS = {"pass": "passed", "fail": "failed", "undecided": "undecided"}
_THRESHOLD_ONLY = "A fixed threshold makes no promise about the accepted verdicts."
_NO_PROMISE_EACH = "single verdicts carry no promise."


def add_sentences(summary: Summary) -> None:
    """Put the words under `sentences`, overall and for each rubric."""
    for part, rubric in zip(summary.get("by_rubric", {}).values(), summary["rubrics"], strict=False):
        part["sentences"] = _sentences(summary | {"by_rubric": None, "rubrics": [rubric]} | part)
    summary["sentences"] = _sentences(summary)


def single_item_promise(policy: Policy | None, rubric_name: str, *, escalates: bool) -> str:
    """What holds for items graded one at a time."""
    if not escalates:
        return "These are one judge's own verdicts: no second judge checks them."
    if policy is None or not (guarantee := policy.guarantee(rubric_name)):
        return _THRESHOLD_ONLY
    promise = _guaranteed(guarantee, "", {})
    return f"{promise} Nothing watches for drift when items come one at a time."


def _sentences(summary: Summary) -> dict[str, str]:
    gate = summary.get("gate") if summary["complete"] else None
    promised = summary["complete"] and not _nothing_found(summary)
    return {
        "warning": " ".join(
            filter(None, [*summary.get("cautions", ()), _on_errors(summary), _overturned(summary)])
        ),
        "headline": _headline(summary),
        "groups": _worse_groups(summary),
        "power": _power(summary),
        "gate": f"Gate {gate['name']} {_GATE_WORDS[gate['status']]}. {gate['why']}" if gate else "",
        "routes": _routes(summary),
        "problems": _problems(summary),
        "promise": _promise(summary) + _apart_from_labels(summary) if promised else "",
        "cost": _cost(summary),
    }


def _on_errors(summary: Summary) -> str:
    if not any(part.get("rests_on_errors") for part in _parts(summary)):
        return ""
    return "New's lead rests on answers that look like errors, so no winner is named."


def _overturned(summary: Summary) -> str:
    leans = [part["label_lean"] for part in _parts(summary) if part.get("overturned_by_labels")]
    if not leans:
        return ""
    lean = max(leans, key=abs)
    return (
        f"The labels rate new {100 * abs(lean):.1f} points {'higher' if lean > 0 else 'lower'} than the judges do, "
        "which could overturn the judges' result."
    )


def _nothing_found(summary: Summary) -> bool:
    routes = summary["routes"]
    no_estimate = summary["decision"] and not summary["win_rate"] and not summary.get("by_rubric")
    return bool(no_estimate or routes["failed"] == sum(routes.values()))


def _pass_measure(summary: Summary) -> str:
    rubric = summary["rubrics"][0]
    return "mean score" if rubric["kind"] == "score" and not rubric["passing"] else "pass rate"


def _name(summary: Summary, role: str) -> str:
    name = summary["judges"][role]["name"]
    return "the reviewer" if name == "human" else name.partition(":")[2]


def _headline(summary: Summary) -> str:
    items = summary["items"]
    if not summary["complete"]:
        return f"Incomplete: {summary['stopped']}"
    if summary.get("by_rubric"):
        opening = _OPENINGS.get(summary["decision"], f"Graded {counted(items, 'item')}")
        worse = summary["decision"] == "worse"
        return f"{opening} on {'at least one of ' * worse}{len(summary['by_rubric'])} rubrics."
    if summary["decision"] is None:
        return _graded(summary)
    if summary["win_rate"] is None:
        return f"No result: too few of the {counted(items, 'pair')} got a valid verdict."
    opening, level = _OPENINGS[summary["decision"]], round_percent(summary["confidence"])
    if too_wide(summary["win_rate"]):
        ends = _ends(summary["difference"], "+") if summary.get("difference") else _ends(summary["win_rate"])
        rows = counted(items, "prompt" if summary.get("difference") else "pair")
        return f"{opening}: too little evidence on {rows} for an estimate ({level} interval {ends})."
    if change := summary.get("difference"):
        rates = summary["pass_rate"]
        levels = ", ".join(f"{side} {percent(rate)}" for side, rate in rates.items() if rate is not None)
        return (
            f"{opening}: the {_pass_measure(summary)} changes by {100 * change['estimate']:+.1f} points over "
            f"{counted(items, 'prompt')} ({level} interval {_ends(change, '+')}; as graded, {levels})."
        )
    rate, subject = summary["win_rate"], "new" if summary["decision"] == "inconclusive" else "it"
    return (
        f"{opening}: {subject} wins {percent(rate['estimate'])} of {counted(items, 'pair')} "
        f"({level} interval {_ends(rate)})."
    )


def too_wide(win_rate: dict[str, float] | None) -> bool:
    """The interval rules out so little that a figure beside it would mislead."""
    return win_rate is not None and win_rate["high"] - win_rate["low"] > _WIDEST_WITH_A_FIGURE


def _ends(interval: dict[str, float], sign: str = "") -> str:
    return f"{100 * interval['low']:{sign}.1f} to {100 * interval['high']:{sign}.1f}"


def _graded(summary: Summary) -> str:
    counts = {label: count for label, count in summary["verdicts"].items() if count}
    if not counts:
        return f"No result: none of the {counted(summary['items'], 'item')} got a valid verdict."
    listed = ", ".join(f"{count:,} {'at level ' * label.isdigit()}{label}" for label, count in counts.items())
    graded = f"Graded {counted(summary['items'], 'item')}: {listed}."
    if summary["accuracy"] is None:
        return graded
    return f"{graded} Accuracy {percent(summary['accuracy'])} on {summary['with_gold']:,} with gold."


def _worse_groups(summary: Summary) -> str:
    worse = [(name, group) for name, group in summary["groups"].items() if group.get("decision") == "worse"]
    worse.sort(key=lambda pair: pair[1]["win_rate"]["estimate"])
    named = [
        f"{name}, {100 * change['estimate']:+.1f} points ({_ends(change, '+')})"
        if (change := group.get("difference"))
        else f"{name}, {percent(group['win_rate']['estimate'])} ({_ends(group['win_rate'])})"
        for name, group in worse[:_GROUPS_NAMED]
    ]
    named += [f"and {len(worse) - _GROUPS_NAMED} more"] * (len(worse) > _GROUPS_NAMED)
    return f"Worse in: {'; '.join(named)}." if named else ""


def _power(summary: Summary) -> str:
    bias = summary.get("bias") or {}
    if bias.get("decided_by_position"):
        return "The judge chose by the order of the answers, not by what they say, so no winner is named."
    if summary.get("detectable_change") is None:
        return ""
    seen = f"This run could have seen a change of {100 * summary['detectable_change']:.1f} points"
    needed = summary.get("pairs_to_settle")
    if not needed or summary["routes"]["identical"] == summary["items"]:
        return f"{seen}."
    whose = "the strong judge's verdict on " * bool(summary.get("short_of_strong_verdicts"))
    return f"{seen}; if the change is as estimated, {whose}about {counted(needed, 'pair')} would settle it."


def _routes(summary: Summary) -> str:
    always = ("accepted", "audited", "escalated", "failed")
    routes = sorted(summary["routes"].items(), key=lambda pair: pair[0] == "failed")
    return " · ".join(
        f"{route} {count:,}" for route, count in routes if count or route in always
    ).capitalize()


def _problems(summary: Summary) -> str:
    problems = []
    if blank := summary.get("blank"):
        problems.append(
            "Blank answers: " + ", ".join(f"{side} {count:,}" for side, count in blank.items()) + "."
        )
    titles = {"cheap": "Invalid cheap replies", "strong": "Invalid strong replies", "input": "Not judged"}
    for role, causes in summary["failures"].items():
        if causes:
            listed = ", ".join(f"{cause} {count:,}" for cause, count in list(causes.items())[:3])
            problems.append(f"{titles[role]}: {listed}.")
    if labelled := summary.get("labelled"):
        problems.append(f"{counted(labelled, 'verdict')} came from --labels.")
    for name, part in (summary.get("by_rubric") or {"": summary}).items():
        if agreement := part.get("label_agreement"):
            labels = counted(agreement["labels"], "label") + (f" for {name}" if name else "")
            problems.append(f"The judges agree with {percent(agreement['share'])} of {labels}.")
    return " ".join(problems)


def _promise(summary: Summary) -> str:
    guarantee = summary["guarantee"]
    if not summary["judges"]["strong"]:
        whose = (
            "verdicts and its win rate"
            if summary["win_rate"] and not summary.get("difference")
            else "verdicts"
        )
        return f"These are {_name(summary, 'cheap')}'s own {whose}: no second judge checked them."
    strong = _name(summary, "strong")
    if summary.get("by_rubric") and not guarantee:
        return " ".join(
            f"{name}: {part['sentences']['promise']}" for name, part in summary["by_rubric"].items()
        )
    if not guarantee:
        if summary["decision"] is None:
            return _THRESHOLD_ONLY
        if summary.get("corrected"):
            return f"The audit corrects the estimate to {strong}'s; {_NO_PROMISE_EACH}"
        return f"With no audit, this is the cascade's own win rate, which may differ from {strong}'s."
    return _guaranteed(guarantee, strong, summary) + " This holds for each rubric." * bool(
        summary.get("by_rubric")
    )


def _apart_from_labels(summary: Summary) -> str:
    """No promise about the judges covers a verdict that a label replaced. A reviewer's labels are the verdicts."""
    parts, strong = _parts(summary), summary["judges"]["strong"]
    labelled = sum(part.get("labelled") or 0 for part in parts)
    said_by_each = summary.get("by_rubric") and strong and not summary["guarantee"]
    if not labelled or said_by_each or (strong and strong["name"] == "human"):
        return ""
    return f" That is apart from the {counted(labelled, 'labelled verdict')}, where the label counts instead."


def _parts(summary: Summary) -> list[Summary]:
    return list((summary.get("by_rubric") or {"": summary}).values())


def differing(tolerance: float, strong: str, *, per_answer: bool) -> str:
    """In a one-answer comparison the promise counts answers, and a row has two."""
    whose = "answers' " * per_answer
    return f"at most {round_percent(tolerance)} of the {whose}verdicts differ from {strong}'s."


def _guaranteed(guarantee: dict[str, Any], strong: str, summary: Summary) -> str:
    sure, kind = f"With {round_percent(guarantee['confidence'])} confidence", guarantee["kind"]
    paired = any(part.get("difference") for part in _parts(summary))
    strong = guarantee["against"].partition(":")[2] if "against" in guarantee else strong
    measure = f"change in {_pass_measure(summary)}" if paired else "win rate"
    scope = " on items like those calibrated," if guarantee.get("source") == "policy" else ""
    if kind == "agreement":
        if guarantee["tolerance"] == 0 and not scope:
            return f"Every verdict that needed a judge is {strong}'s."
        return f"{sure},{scope} {differing(guarantee['tolerance'], strong, per_answer=paired)}"
    if kind == "accuracy":
        return f"{sure},{scope} accuracy is within {100 * guarantee['tolerance']:g} points of {strong}'s."
    if guarantee.get("covers") == "every verdict":
        return f"The budget bought {strong}'s verdict on everything."
    if guarantee.get("covers") == "nothing":
        return f"The budget bought no strong verdict, so this is {_name(summary, 'cheap')}'s own {measure}."
    stop = ", allowing for the early stop" if kind == "sequential" else ""
    return f"{sure}, the interval holds {strong}'s {measure}{stop}; {_NO_PROMISE_EACH}"


def _cost(summary: Summary) -> str:
    cost = summary["cost_usd"]
    words = f"Cost {dollars(cost['total'])}"
    if cost["total"] is None:
        unpriced = [_name(summary, role) for role in ("cheap", "strong") if cost[role] is None]
        if cost["unconfirmed"]:
            most = dollars(cost["unconfirmed"])
            return f"{words}: replies from {' and '.join(unpriced)} gave no usage, and may have cost up to {most}."
        return f"{words}: no price is known for {' or '.join(unpriced)}."
    if cost["with_reused"] and cost["with_reused"] > cost["total"] + 1e-6:
        words += f" ({dollars(cost['with_reused'])} with the replies reused)"
    if cost["unconfirmed"]:
        words += f", and up to {dollars(cost['unconfirmed'])} for replies that were lost"
    if (cost["strong_only"] or 0) >= 0.0001 and summary["complete"]:
        words += f"; {_name(summary, 'strong')} alone would cost about {dollars(cost['strong_only'])}"
    return words + "."
