"""A calibration in words."""

from pathlib import Path
from typing import Any

from jevjudge.core.policy import POLICY_FILE
from jevjudge.outputs.figures import counted, dollars, percent, round_percent
from jevjudge.outputs.sentences import add_sentences, differing

type Figures = dict[str, Any]
_GROUPS_NAMED = 8
_USELESS_BELOW = 0.6
_WORTH_SAYING = 0.005


def add_calibration_sentences(summary: dict[str, Any]) -> None:
    """The usual sentences, with a calibration's own headline, promise and advice."""
    add_sentences(summary)
    if not summary["complete"]:
        return
    for part in summary.get("by_rubric", {"": summary}).values():
        figures, usual = part["calibration"], part["sentences"]
        part["sentences"] = {
            "headline": _headline(figures),
            "groups": _thresholds_by_group(figures),
            "power": " ".join(filter(None, (_labels(figures), _items(figures)))),
            "promise": _promise(figures),
            "candidates": _candidates(figures),
            "warning": _useless_confidence(figures),
            "problems": usual["problems"],
            "routes": "",
            "cost": _cost(usual["cost"], summary["cost_usd"]["total"], figures),
        }
    if parts := summary.get("by_rubric"):
        own = {
            key: " ".join(
                f"{name}: {p['sentences'][key]}" for name, p in parts.items() if p["sentences"][key]
            )
            for key in ("promise", "warning")
        }
        headline = f"Calibrated {len(parts)} rubrics, each with its own promise."
        summary["sentences"] |= own | {"headline": headline, "routes": ""}


def next_steps(summary: dict[str, Any], folder: Path) -> list[str]:
    if not summary["complete"]:
        return []
    calibrations = [part["calibration"] for part in summary.get("by_rubric", {"": summary}).values()]
    wanted = any(_may_save(each["escalated"], each["forecasts"]) for each in calibrations)
    return [f"Use it: --policy {folder / POLICY_FILE}", *[f"Label: jevjudge review {folder}"] * wanted]


def savings(unlabelled: float, now: float, forecasts: list[Figures]) -> str:
    """For someone who is labelling, and wants to know when to stop."""
    so_far = f"The policy sends {percent(now)} of items to the strong judge"
    so_far += f", down from {percent(unlabelled)} with no labels." if unlabelled > now else "."
    return f"{so_far} {_forecasts(now, forecasts)}".strip()


def _model(name: str) -> str:
    return name.partition(":")[2]


def _headline(figures: Figures) -> str:
    strong, items, first = (
        _model(figures["strong"]),
        counted(figures["items"], "item"),
        figures["thresholds"][0],
    )
    if all(each["threshold"] is None for each in figures["thresholds"]):
        return f"No threshold passed on {items}: this policy sends everything to {strong}."
    bar = "Accept by group" if first["group"] is not None else _bar(first["threshold"]).capitalize()
    return f"{bar}: {percent(figures['escalated'])} of {items} go to {strong}."


def _bar(threshold: float | None) -> str:
    if threshold is None:
        return "escalate all"
    return f"accept at confidence {threshold:.12g} or more" if threshold else "accept at any confidence"


def _thresholds_by_group(figures: Figures) -> str:
    groups = [each for each in figures["thresholds"] if each["group"] is not None]
    named = [
        f"{each['group'] or 'no group'}: {_bar(each['threshold'])} "
        + (
            f"(only {counted(each['items'], 'item')})"
            if each["too_few"]
            else f"({percent(each['escalated'])} go up)"
        )
        for each in groups[:_GROUPS_NAMED]
    ]
    named += [f"and {len(groups) - _GROUPS_NAMED} more"] * (len(groups) > _GROUPS_NAMED)
    return "; ".join(named) + "." * bool(named)


def _promise(figures: Figures) -> str:
    against, points = _model(figures["against"]), f"{100 * figures['tolerance']:g} points"
    if figures["promise"] is None:
        return f"The paper's {figures['rule']} rule aims within {points} of {against}'s accuracy, and promises nothing."
    scope = "on items like these" + ", each cluster counting once" * figures["clustered"]
    scope += ", in every group" * (figures["thresholds"][0]["group"] is not None)
    opening = f"With {round_percent(figures['confidence'])} confidence, {scope},"
    if figures["promise"] == "agreement":
        return f"{opening} {differing(figures['tolerance'], against, per_answer=figures['per_answer'])}"
    return f"{opening} the cascade's accuracy is at most {points} below {against}'s."


def _labels(figures: Figures) -> str:
    labels = figures["labels"]
    if figures["rule"] != "certified" or not labels["wanted"]:
        return ""
    rivals = labels["wanted_for_rivals"]
    against = {"the cheap judge": labels["wanted"] - rivals, "another strong judge": rivals}
    waiting = (
        f"{counted(count, 'disagreement')} with no label counted against {whom}."
        for whom, count in against.items()
        if count
    )
    return " ".join([*waiting, _forecasts(figures["escalated"], figures["forecasts"])])


def _may_save(now: float, forecasts: list[Figures]) -> bool:
    """A label can also change which strong judge is taken, and so raise the share."""
    return any(abs(now - each[end]) >= _WORTH_SAYING for each in forecasts for end in ("low", "high"))


def _forecasts(now: float, forecasts: list[Figures]) -> str:
    if not forecasts:
        return ""
    *first, last = forecasts
    if not _may_save(now, forecasts):
        return "More labels are unlikely to save anything."
    if not first:
        return f"Labelling the last {last['labels']:,} may bring the share to {_range(last)}."
    return (
        f"The next {first[0]['labels']:,} labels may bring the share to {_range(first[0])}, "
        f"and all {last['labels']:,} to {_range(last)}."
    )


def _range(forecast: Figures) -> str:
    low, high = (round(100 * forecast[end]) for end in ("low", "high"))
    return f"about {low}%" if low == high else f"between {low}% and {high}%"


def _items(figures: Figures) -> str:
    if figures["rule"] != "certified" or not figures["tolerance"]:
        return ""
    if any(each["too_few"] for each in figures["thresholds"]):
        each = " in a group" * (figures["thresholds"][0]["group"] is not None)
        return (
            f"Certifying this tolerance takes at least {figures['items_needed']:,} independent items{each}."
        )
    more = figures["more_items"]
    if figures["escalated"] - more["escalated"] < _WORTH_SAYING:
        return ""
    labelled = ", labelled as far," * bool(figures["labels"]["used"])
    return f"With {more['items']:,} items{labelled} about {more['escalated']:.0%} would go up."


def _cost(usual: str, total: float | None, figures: Figures) -> str:
    """Without the comparison with the strong judge alone, which a calibration never beats."""
    if total is None and len(figures["candidates"]) > 1:
        return "Cost unknown: some of these judges have no known price."
    return usual.partition("; ")[0].rstrip(".") + "."


def _candidates(figures: Figures) -> str:
    if len(figures["candidates"]) == 1:
        return ""
    against, words = _model(figures["against"]), []
    for each in figures["candidates"]:
        result = f"not shown to keep up with {against}"
        if each["escalated"] is not None:
            result = f"{percent(each['escalated'])} go up, {dollars(each['cost_per_1000'])} for 1,000 items"
        words.append(
            f"{_model(each['strong'])}: {result.replace('unknown for 1,000 items', 'price unknown')}"
        )
    best = max(figures["candidates"], key=lambda each: each["lead"])
    ahead = (
        f" {_model(best['strong'])} was {100 * best['lead']:.1f} points more accurate than {against} here; "
        "name it first to be held to its accuracy."
    )
    return "; ".join(words) + "." + ahead * (best["lead"] > figures["tolerance"])


def _useless_confidence(figures: Figures) -> str:
    auroc = figures["confidence_separates"]
    if auroc is None or auroc >= _USELESS_BELOW:
        return ""
    return (
        "The cheap judge's confidence is of no use on this workload: it hardly tells its disagreements "
        f"from the rest (AUROC {auroc:.2f}, where 0.5 is chance). Try another cheap judge, or a sharper rubric."
    )
