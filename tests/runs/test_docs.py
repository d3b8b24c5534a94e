import re
from pathlib import Path

import click
import pytest

from jevjudge.cli.main import jevjudge as program
from jevjudge.core.rubric import load_rubric
from jevjudge.core.settings import load_settings

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_python_guide_runs(loopback, capsys):
    exec("\n".join(blocks("docs/python.md", "python")), {})
    assert "With 95% confidence" in capsys.readouterr().out


def test_the_sample_files_load(loopback):
    Path("tone.toml").write_text(blocks("docs/rubrics.md", "toml")[0])
    Path("jevjudge.toml").write_text(blocks("docs/settings.md", "toml")[0])
    assert load_rubric("tone.toml").blank_label == "rude"
    assert load_settings({}).max_cost == 60


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_their_flags(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(
        r"\]\(([^)#:]+)(?:#[^)]*)?\)", re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    ):
        assert (page.parent / target).exists(), target
    for name, rest in re.findall(
        r"^(?:scripts/)?jevjudge (\w+)([^#\n]*)", "\n".join(blocks(page, "sh")), re.MULTILINE
    ):
        command = program.get_command(None, name)
        commands = [command, *(command.commands.values() if isinstance(command, click.Group) else ())]
        known = {
            flag
            for each in commands
            for option in each.params
            for flag in option.opts + option.secondary_opts
        }
        assert set(re.findall(r"--[\w-]+", rest)) <= known | {"--help"}, (name, rest)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
