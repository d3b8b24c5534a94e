import random
import re

import pytest

from jevjudge.outputs.report.page import RENDERER, read_assets
from tests.support.browser import browser  # noqa: F401

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def blank(browser):  # noqa: F811
    page = browser.new_page()
    page.add_script_tag(content=read_assets(*RENDERER))
    return page


def html(page, text):
    return page.evaluate("text => render(text).innerHTML", text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("## A *b*\r\nc\nd\n\n- - -", '<p class="heading">A <em>b</em></p><p>c\nd</p><hr>'),
        ("***a** b* _c_ ~~d~~", "<p><em><strong>a</strong> b</em> <em>c</em> <s>d</s></p>"),
        ("**Note:**x, **use *args**", "<p><strong>Note:</strong>x, <strong>use *args</strong></p>"),
        ("这是**重点**内容 **x**2 + y**", "<p>这是<strong>重点</strong>内容 <strong>x**2 + y</strong></p>"),
        ("**`a*b`** ``c ` d``", "<p><strong><code>a*b</code></strong> <code>c ` d</code></p>"),
        ("```py\nif a:\n    # *b*\n```\nc", '<pre data-language="py">if a:\n    # *b*\n</pre><p>c</p>'),
        ("````\n```\n````\n~~~\ncut off", "<pre>```\n</pre><pre>cut off\n</pre>"),
        ("a\n\n    # b\n\n    c\nd", "<p>a</p><pre>    # b\n\n    c</pre><p>d</p>"),
        (
            "3. a\n  - b\n\t- c\n\n7) d\ne",
            '<ol><li value="3"><p>a</p><ul><li><p>b</p></li><li><p>c</p></li></ul></li>'
            '<li value="7"><p>d</p></li></ol><p>e</p>',
        ),
        (
            "- a\n  - b\n    - c\n  ```\nd\n  ```\n- e",
            "<ul><li><p>a</p><ul><li><p>b</p><ul><li><p>c</p></li></ul></li></ul><pre>d\n</pre></li>"
            "<li><p>e</p></li></ul>",
        ),
        ("> a\n> > b\n\nc", "<blockquote><p>a</p><blockquote><p>b</p></blockquote></blockquote><p>c</p>"),
        (
            "x|y\n-|-:\n|a \\| b||*c*|\nd",
            '<table><thead><tr><th>x</th><th class="number">y</th></tr></thead>'
            '<tbody><tr><td>a | b</td><td class="number"></td><td><em>c</em></td></tr></tbody></table><p>d</p>',
        ),
        (
            "[*a*](b_(c)) ![d](e)",
            '<p><span><span class="link"><em>a</em></span><span class="address"> (b_(c))</span></span> '
            '<span>[image: d]<span class="address"> (e)</span></span></p>',
        ),
    ],
)
def test_markdown_is_laid_out(blank, text, wanted):
    assert html(blank, text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and x**2 + y**2, a * b * c",
        r"\(a *b* c\) $x^*$ and $y^*$ \d+ C:\*",
        "\\[\na\n- b\n\\]",
        "__init__ snake_case_name ____ &amp; <think>",
        "f(*args, **kwargs) COUNT(*) /* c */ *.txt a.*b.*c",
        "[1]: source, table[i](x), #hashtag, a | b, one ` tick",
    ],
)
def test_what_only_looks_like_markdown_is_left_alone(blank, text):
    assert blank.evaluate("text => render(text).textContent", text) == text


def test_no_mix_of_marks_loses_a_word_or_makes_a_live_element(blank):
    marks = [*"*_`[]()|>\\\t  \n\n\n", "**", "~~", "](", "![", "$$", "\\(", "\\)", "<a>", "    "]
    marks += ["\n- ", "\n1. ", "\n# ", "\n> ", "\n```\n", "|\n|-|\n|", "\n---\n"]
    rng = random.Random(0)
    texts = [
        "".join(f"w{i}w" if rng.random() < 0.3 else rng.choice(marks) for i in range(60)) for _ in range(2000)
    ]
    shown = blank.evaluate("texts => texts.map((text) => render(text).innerHTML)", texts)
    for text, markup in zip(texts, shown, strict=True):
        assert re.findall(r"w\d+w", markup) == re.findall(r"w\d+w", text), text
    inert = "p span em strong s code pre hr ul ol li blockquote table thead tbody tr th td"
    assert set(re.findall(r"<(\w+)", "".join(shown))) <= set(inert.split())


# Rescanning any of these from each mark would take 10^10 steps or more, and pass the test's timeout.
@pytest.mark.timeout(120)
@pytest.mark.parametrize(
    "pieces",
    [
        *(
            [unit]
            for unit in ("[", "[a](", "[a](b (", '[a](b "', "\\(", "\\[a", "*a ", "a_ ", "`", "> ", "- 1. ")
        ),
        [" *a", " b_"],
        ["*a" + " " * 20, "a*" + " " * 20],
        ["`", " a", "``"],
        ["-", " ", "a"],
        ["#", " "],
        ["$$", "a"],
        ["|", " ", "|\n"],
        ["\n", " ", "\t"],
    ],
    ids=repr,
)
def test_long_runs_of_marks_neither_stall_nor_nest_deeply(blank, pieces):
    depth = blank.evaluate(
        """(pieces) => {
        const text = pieces.map((piece) => piece.repeat(400_000 / pieces.length / piece.length)).join("");
        const depth = (node) => 1 + [...node.children].reduce((most, child) => Math.max(most, depth(child)), 0);
        return depth(element("div", null, markdown(text)));
    }""",
        pieces,
    )
    assert depth < 30


@pytest.mark.timeout(120)
@pytest.mark.parametrize("unit", [r"\\(", r"\\["])
def test_escaped_backslashes_do_not_each_start_a_formula(blank, unit):
    shown = "unit => element('div', null, markdown(unit.repeat(600_000))).textContent.length"
    assert blank.evaluate(shown, unit) == 1_800_000


def test_text_as_typed_chats_and_tool_calls(blank):
    def words(value, **options):
        blank.evaluate("given => document.body.replaceChildren(render(...given))", [value, options])
        return " ".join(blank.inner_text("body").split())

    assert words("**bold**", asTyped=True) == "**bold**"
    assert words(">" * 500 + " deep").endswith("> deep")
    call = {"function": {"name": "lookup", "arguments": '{"order": 7}'}}
    chat = [
        {"role": "user", "content": "Where?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "Shipped"},
    ]
    assert words(chat) == 'user Where? assistant Tool call lookup {"order": 7} tool Shipped'
