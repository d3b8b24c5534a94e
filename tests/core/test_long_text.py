"""Texts so long that rescanning them from each mark would pass the test's timeout."""

import re
from types import SimpleNamespace

import pytest

from jevjudge.judges.local.scorer import TooLongError
from jevjudge.judges.local.statements import hypotheses

WORDS = SimpleNamespace(spans=lambda text: [word.span() for word in re.finditer(r"\w+", text)])


@pytest.mark.timeout(120)
def test_lines_that_make_no_token_are_not_joined_without_end():
    with pytest.raises(TooLongError):
        hypotheses("Why?", "\N{ZERO WIDTH SPACE}\n" * 1_000_000, WORDS)
