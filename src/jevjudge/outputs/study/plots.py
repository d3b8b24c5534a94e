"""The study report's charts, from the contents of study.json."""

from typing import Any

from markupsafe import Markup

from jevjudge.outputs.figures import percent
from jevjudge.outputs.report import charts, formats
from jevjudge.outputs.report.charts import Axis, Estimate, Point, Series

type Figures = dict[str, Any]

_SHARES = (0, 0.25, 0.5, 0.75, 1)
_SHADES = (0.4, 1)
_FEWEST_IN_A_BIN = 5


def accuracies(judges: Figures) -> Markup:
    rows = [Estimate(name, judge["accuracy"], *judge["accuracy_interval"]) for name, judge in judges.items()]
    return charts.forest(rows, heads=("Judge", "Accuracy and interval", ""))


def differences(study: Figures) -> Markup:
    """Each other judge minus the cheap one."""
    rows = []
    for pair in study["differences"]:
        if study["cheap"] in (pair["first"], pair["second"]):
            sign, other = (-1, pair["second"]) if pair["first"] == study["cheap"] else (1, pair["first"])
            low, high = sorted((sign * pair["low"], sign * pair["high"]))
            row = Estimate(other, sign * pair["estimate"] or 0.0, low, high)
            if low > 0 or high < 0:
                row = Estimate(
                    other, row.value, low, high, "", *(("good", "better") if low > 0 else ("bad", "worse"))
                )
            rows.append(row)
    return charts.forest(
        rows,
        reference=0,
        format=formats.points,
        tick_format=formats.round_points,
        heads=("Judge", "Points and interval", ""),
    )


def by_group(judges: Figures) -> Markup:
    groups = next(iter(judges.values()))["by_group"]
    return charts.heat(
        [f"{group} ({cell['items']:,})" for group, cell in groups.items()],
        list(judges),
        [[judge["by_group"][group]["estimate"] for judge in judges.values()] for group in groups],
        span=_SHADES,
        corner="Group (items)",
    )


def by_set(study: Figures) -> Markup:
    grid = [[judge["by_set"].get(name) for name in study["sets"]] for judge in study["judges"].values()]
    return charts.heat(list(study["judges"]), list(study["sets"]), grid, span=_SHADES)


def style_grid(style: Figures) -> Markup:
    names = style["styles"]
    return charts.heat(names, names, style["grid"], span=_SHADES, corner="Right ↓ wrong →")


def reliability(name: str, judge: Figures) -> Markup:
    bins = judge["reliability"]
    points = [
        Point(stated, observed, tip=f"{percent(observed)} right of {replies:,}")
        for stated, observed, replies in zip(
            bins["confidence"], bins["accuracy"], bins["replies"], strict=True
        )
        if replies >= _FEWEST_IN_A_BIN
    ]
    return charts.plot(
        [Series("", points), Series("", [Point(0, 0), Point(1, 1)], "guide")],
        x=Axis("Confidence", ticks=_SHARES),
        y=Axis("Accuracy", ticks=_SHARES),
        description=f"Reliability diagram of {name}",
    )


def risk_coverage(name: str, judges: Figures) -> Markup:
    """One judge's curve, on the scale that fits them all."""
    curve = judges[name]["risk_coverage"]
    points = [Point(*point) for point in zip(curve["coverage"], curve["risk"], strict=True)]
    risks = [risk for judge in judges.values() for risk in judge["risk_coverage"]["risk"]]
    return charts.plot(
        [Series("", points)],
        x=Axis("Share accepted, most confident first", ticks=_SHARES),
        y=Axis("Error rate", ticks=charts.round_ticks([0, *risks])),
        description=f"Risk-coverage curve of {name}",
    )


def accuracy_against_fee(study: Figures) -> Markup | None:
    """The judges that have a fee, and the cascade to the fallback that the advice names."""
    series: list[Series] = []
    for name, judge in study["judges"].items():
        if (fee := judge["fee"]["usd_per_1000"]) is not None:
            number, (low, high) = str(len(series) + 1), judge["accuracy_interval"]
            point = Point(fee, judge["accuracy"], number, name, marked=True, low=low, high=high)
            series.append(Series(f"{number} {name}", [point], "scatter"))
    if not any(one.points[0].x for one in series):
        return None
    steps = study["cascades"].get(study["fallback"], {}).get("thresholds", [])
    if points := [
        Point(step["fee_per_1000"], step["accuracy"], tip=f"threshold {step['threshold']}")
        for step in steps
        if step["fee_per_1000"] is not None
    ]:
        series.append(Series(f"cascade to {study['fallback']}", points))
    free = any(point.x == 0 for one in series for point in one.points)
    return charts.plot(
        series,
        x=Axis("Dollars for 1,000 verdicts", format="${:g}".format, log=not free),
        y=Axis("Accuracy"),
        description="Accuracy against fee",
    )


def cascade(figures: Figures) -> Markup:
    curves = {"by confidence": "accuracy", "by an oracle": "oracle", "at random": "random"}
    return charts.plot(
        [
            Series(name, [Point(step["escalated"], step[key]) for step in figures["thresholds"]])
            for name, key in curves.items()
        ],
        x=Axis("Share escalated", ticks=_SHARES),
        y=Axis("Accuracy"),
        description="Accuracy against the share escalated",
    )


def piles(figures: Figures) -> Markup:
    used = [pile for pile in figures["piles"] if pile["items"]]
    return charts.heat(
        [f"{_pile_name(pile)} ({pile['items']:,})" for pile in used],
        ["Cheap judge right", "Fallback right"],
        [[pile["cheap_accuracy"], pile["strong_accuracy"]] for pile in used],
        span=_SHADES,
        corner="Cheap confidence (items)",
    )


def _pile_name(pile: Figures) -> str:
    low, high = pile["from"], pile["to"]
    if low is None:
        return "no valid reply"
    return "exactly 1" if low == 1 else f"{low:g} to {high:g}" if low else f"under {high:g}"
