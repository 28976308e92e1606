"""Runs the manual's `sh` and `python` blocks, page by page, and checks its links.

A directive on the line before a block changes how it runs:
    <!-- needs: ros -->, sim or deep: run it only under that pytest marker.
    <!-- not run: REASON -->: skip it.
    <!-- file: NAME -->: save the block, in any language, as NAME for later blocks.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK_PATTERN = re.compile(
    r"(?:<!-- (?P<directive>[a-z ]+): (?P<argument>[^\n]+) -->\n+)?"
    r" *```(?P<language>\w*)\n(?P<code>.*?)^ *```",
    re.DOTALL | re.MULTILINE,
)
STATEMENT_TEMPLATES = {
    "sh": "subprocess.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)",
    "python": "exec({code!r}, variables)",
    "file": "pathlib.Path({name!r}).write_text({code!r}, encoding='utf-8')",
}


def parse_blocks(page):
    """Yield each runnable block's marker ("" for none), and a Python statement that runs it."""
    for block in BLOCK_PATTERN.finditer(page.read_text(encoding="utf-8")):
        directive, argument, language, code = block.groups()
        assert directive in (None, "needs", "not run", "file"), f"{page.name}: bad `{directive}`"
        assert language not in ("bash", "shell", "console", "py"), f"{page.name}: use sh or python"
        template = STATEMENT_TEMPLATES.get("file" if directive == "file" else language)
        if template and directive != "not run":
            marker = argument if directive == "needs" else ""
            yield marker, template.format(code=dedent(code), name=argument)


def generate_scripts():
    """Yield a script for each page and marker: its blocks, and the unmarked ones before them."""
    for page in PAGES:
        blocks = list(parse_blocks(page))
        last_index_by_marker = {marker: index for index, (marker, _) in enumerate(blocks)}
        for marker, last_index in sorted(last_index_by_marker.items()):
            statements = [
                statement
                for block_marker, statement in blocks[: last_index + 1]
                if block_marker in ("", marker)
            ]
            marks = [getattr(pytest.mark, marker)] if marker else []
            yield pytest.param(statements, id=f"{page.stem}-{marker or 'plain'}", marks=marks)


@pytest.mark.parametrize("statements", list(generate_scripts()))
def test_examples_run(statements, tmp_path):
    for name in ("mhng_ros", "config", "benchmarks", "test"):
        (tmp_path / name).symlink_to(ROOT / name)
    script = ["import pathlib, subprocess", "variables = {'__name__': '__main__'}", *statements]
    result = subprocess.run(
        [sys.executable, "-c", "\n".join(script)],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_link_targets_exist(page):
    prose = BLOCK_PATTERN.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
