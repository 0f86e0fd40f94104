"""The manual's examples work, and its links lead somewhere."""

import json
import re
import shlex
from datetime import date, timedelta

import click
import pytest

from dq_task.cli.commands import dq as commands
from dq_task.configuration.shape import ConfigFile, read_config_file
from dq_task.inputs.yaml_values import parse_yaml
from tests.support.installation import CHECKOUT

PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "deploy/**/*.md") for page in CHECKOUT.glob(pattern))


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(page.name, block) for page in pages for block in pattern.findall(page.read_text(encoding="utf-8"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", re.sub("`[^`\n]*`", "", prose(page))):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")

    assert broken == []


def test_each_page_is_linked_to():
    links = {name for page in PAGES for name in re.findall(r"([\w-]+\.md)[)#]", prose(page)) if name != page.name}

    assert [page.name for page in CHECKOUT.glob("docs/*.md") if page.name not in links] == []


def test_commands_have_the_options_that_are_shown():
    lines = [line for _, block in blocks("sh") for line in block.replace("\\\n", " ").splitlines()]
    shown = [shlex.split(line, comments=True) for line in lines if re.match(r"dq [a-z]", line)]
    unknown = []
    for _, *words in shown:
        command = commands
        while isinstance(command, click.Group) and words and (inner := command.get_command(None, words[0])):
            command, words = inner, words[1:]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        own = words[: next((at for at, word in enumerate(words) if word in ("|", "&&", "||", "--")), None)]
        unknown += [words] * (command is commands)
        unknown += [
            f"{command.name} {word}" for word in own if word.startswith("--") and word.split("=")[0] not in known
        ]

    assert len(shown) > 30
    assert unknown == []


def test_configurations_load(tmp_path):
    def is_configuration(values):
        return isinstance(values, dict) and values.keys() & ConfigFile.model_fields.keys() - {"include"}

    examples = [
        block
        for _, block in blocks("yaml")
        if is_configuration(values := parse_yaml(block)[0]) and "checks" not in values
    ]
    for block in examples:
        (file := tmp_path / "dq.yaml").write_text(block, encoding="utf-8")
        read_config_file(file)

    assert len(examples) > 10


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_first_screen_runs(readme, dq, mariadb, tmp_path, monkeypatch):
    page, database = [CHECKOUT / readme], mariadb.database
    (_, config), (_, suite) = blocks("yaml", page)
    (command,) = (line for _, block in blocks("sh", page) for line in block.splitlines() if line.startswith("dq run"))
    days = [f"{date(2024, 3, 13) - timedelta(days):%Y%m%d}" for days in (0, 0, 1)]
    mariadb.create(
        "orders", "id INT, channel_id VARCHAR(9), dt CHAR(8)", list(zip((1, 2, 2), ("web", "", ""), days, strict=True))
    )
    address = f"{database.user}@{database.host}:{database.port}/{database.name}"
    (tmp_path / "dq.yaml").write_text(config.replace("reader@db:3306/shop", address))
    (tmp_path / "orders.yaml").write_text(suite)
    monkeypatch.setenv("SHOP_PASSWORD", database.password)
    monkeypatch.chdir(tmp_path)

    assert dq(*shlex.split(command, comments=True)[1:], "--format", "json") == 1
    found = [(check["outcome"], check["actual"]) for check in json.loads(dq.out)["checks"]]
    assert found == [("failed", 1), ("passed", 0), ("no_baseline", 2)]
