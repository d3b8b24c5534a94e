"""Chart parts for any page. Plots are pygal's; a chart with a name on each row is a table, so names wrap.

All are drawn without script and styled by charts.css. None relies on colour alone.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal
from xml.etree import ElementTree

from markupsafe import Markup

from jevjudge.core.text import printable
from jevjudge.outputs.figures import percent, round_percent

type Format = Callable[[Any], str]
type Tone = Literal["good", "bad", "plain"]

_SERIES_STYLES = 6


@dataclass(frozen=True)
class Estimate:
    """A row of a forest plot. `flag` says in a word what `tone` says in colour."""

    name: str
    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""
    tone: Tone = "plain"
    flag: str = ""

    @property
    def numbers(self) -> list[float]:
        return [number for number in (self.value, self.low, self.high) if number is not None]


@dataclass(frozen=True)
class Bar:
    name: str
    value: float | None
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Point:
    """`label` is printed by the point and `tip` shown on hover. `low` and `high` draw an interval on y."""

    x: float
    y: float
    label: str = ""
    tip: str = ""
    marked: bool = False
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Series:
    """A `guide` is a faint line to read the others against, such as a diagonal."""

    name: str
    points: Sequence[Point]
    kind: Literal["line", "step", "scatter", "guide"] = "line"


@dataclass(frozen=True)
class Axis:
    """Without `ticks`, round ones that span the data. With them, the axis runs from the first to the last."""

    title: str
    format: Format = round_percent
    ticks: Sequence[float] = ()
    log: bool = False


@dataclass(frozen=True)
class Scale:
    ticks: Sequence[float]

    def at(self, value: float) -> str:
        """The position as a CSS percentage."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{100 * min(1, max(0, share)):.2f}%"


def round_ticks(values: Iterable[float], most: int = 5) -> list[float]:
    """About `most` evenly spaced round numbers that span `values`."""
    low, high = min(values := list(values), default=0), max(values, default=1)
    if high - low < 1e-9:
        high = low + (abs(low) / 10 if abs(low) > 1e-6 else 0.01)
    least_step = (high - low) / (most - 1)
    unit = 10 ** math.floor(math.log10(least_step))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= least_step * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(number * step, 12) for number in range(first, last + 1)]


def spanning(rows: Sequence[Estimate], reference: float | None) -> list[float]:
    """Ticks for a forest plot of `rows`."""
    numbers = [number for row in rows for number in row.numbers]
    if reference is None:
        return round_ticks(numbers)
    ticks = [reference + tick for tick in round_ticks([0, *(number - reference for number in numbers)])]
    # A share's ticks stop at 0 and 1, even where a round step from the reference would overshoot.
    return ticks if not reference or 0 <= ticks[0] <= ticks[-1] <= 1 else round_ticks([0, 1])


def forest(
    rows: Sequence[Estimate],
    *,
    reference: float | None = None,
    format: Format = percent,
    tick_format: Format = round_percent,
    ticks: Sequence[float] = (),
    heads: tuple[str, str, str] = ("", "", ""),
) -> Markup:
    """Estimates with their intervals. `heads` titles the names, the figures and the notes."""
    scale = Scale(ticks or spanning(rows, reference))
    return _macro("forest")(rows, scale, reference, format, tick_format, heads)


def gauge(
    estimate: Estimate,
    *,
    reference: float | None,
    sides: tuple[str, str] = ("", ""),
    tick_format: Format = round_percent,
) -> Markup:
    """One interval, large, with `reference` in the middle and `sides` naming what lies either way."""
    if reference is None:
        return _macro("gauge")(estimate, Scale(round_ticks([0, 1])), None, sides, tick_format)
    reach = min(1.15 * max(0.02, *(abs(n - reference) for n in estimate.numbers)), reference or 1)
    half = round_ticks([0, reach], most=3)
    half = half if half[-1] <= (reference or 1) else [0, reference / 2, reference]
    ticks = [reference - tick for tick in reversed(half[1:])] + [reference + tick for tick in half]
    return _macro("gauge")(estimate, Scale(ticks), reference, sides, tick_format)


def bars(rows: Sequence[Bar], *, format: Format = percent, most: float | None = None) -> Markup:
    """Horizontal bars from zero to `most`, or to the largest value."""
    most = most or max((row.value or 0 for row in rows), default=0) or 1
    return _macro("bars")(rows, Scale([0, most]), format)


def heat(
    rows: Sequence[str],
    columns: Sequence[str],
    values: Sequence[Sequence[float | None]],
    *,
    format: Format = percent,
    span: tuple[float, float] = (0, 1),
    corner: str = "",
) -> Markup:
    """A grid of figures, each shaded by its place in `span`."""
    return _macro("heat")(zip(rows, values, strict=True), columns, Scale(span), format, corner)


def plot(series: Sequence[Series], *, x: Axis, y: Axis, description: str) -> Markup:
    """Lines, steps and scatters on shared axes, with a key if several are named."""
    import pygal

    points = [point for one in series for point in one.points]
    x_place, x_ticks = _placing(x, [point.x for point in points])
    y_place, y_ticks = _placing(y, [v for p in points for v in (p.y, p.low, p.high) if v is not None])
    chart = pygal.XY(
        width=440,
        height=230,
        margin=8,
        margin_right=18,
        spacing=8,
        js=[],
        css=[],
        style=pygal.style.Style(label_font_size=12, major_label_font_size=12, title_font_size=12),
        show_legend=False,
        print_labels=True,
        truncate_label=-1,
        x_title=x.title,
        x_labels=x_ticks,
        y_labels=y_ticks,
        xrange=(x_ticks[0]["value"], x_ticks[-1]["value"]),
        range=(y_ticks[0]["value"], y_ticks[-1]["value"]),
    )
    classes, key = [], []
    for number, one in enumerate(series):
        style = "guide" if one.kind == "guide" else f"style-{number % _SERIES_STYLES}"
        key += [(one.name, style, one.kind)] if one.name else []
        for point in one.points:
            if point.low is not None and point.high is not None:
                ends = [(x_place(point.x), y_place(end)) for end in (point.low, point.high)]
                chart.add("", ends, show_dots=False)
                classes.append(f"{style} whisker")
        values = [
            {
                "value": (x_place(point.x), y_place(point.y)),
                "label": printable(point.label),
                "tooltip": printable(point.tip) or f"{x.format(point.x)}, {y.format(point.y)}",
                "node": {"r": 6, "class": "dot marked"} if point.marked else {},
            }
            for point in (_stepped(one.points) if one.kind == "step" else one.points)
        ]
        dotted = one.kind == "scatter" or (one.kind == "line" and len(values) <= 30)
        chart.add("", values, stroke=one.kind != "scatter", show_dots=dotted, dots_size=3)
        classes.append(style)
    svg = _bare_svg(chart.render(), classes, description)
    return _macro("plot")(svg, y.title, key if len(key) > 1 else [])


def _placing(axis: Axis, values: list[float]) -> tuple[Callable[[float], float], list[dict[str, Any]]]:
    """Where values go along an axis, and its ticks as pygal takes them."""
    place: Callable[[float], float] = math.log10 if axis.log else float
    ticks = axis.ticks
    if axis.log and not ticks:
        lowest, highest = math.floor(place(min(values))), math.floor(place(max(values))) + 1
        ticks = [10.0**power for power in range(lowest, highest + 1)]
    ticks = ticks or round_ticks(values)
    return place, [{"value": place(tick), "label": axis.format(tick)} for tick in ticks]


def _stepped(points: Sequence[Point]) -> list[Point]:
    return [*points[:1], *(p for last, point in pairwise(points) for p in (Point(point.x, last.y), point))]


def _bare_svg(drawn: bytes, classes: list[str], description: str) -> Markup:
    """pygal's drawing without its script and styles, and with our class on each series."""
    root = ElementTree.fromstring(drawn)
    for node in root.iter():
        node.tag = node.tag.rpartition("}")[2]
        if node.get("class", "").startswith("series serie-"):
            node.set(
                "class", "series " + classes[int(node.attrib["class"].split()[1].removeprefix("serie-"))]
            )
    for node in list(root.iter()):
        node[:] = [child for child in node if child.tag not in ("defs", "desc", "rect")]
    root[:] = [child for child in root if child.tag != "title"]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _macro(name: str) -> Callable[..., Markup]:
    from jevjudge.outputs.report.page import environment

    return getattr(environment().get_template("charts.html").module, name)
