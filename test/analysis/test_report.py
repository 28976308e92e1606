"""The report, rendered by headless Chromium with no network."""

import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from mhng_ros import load_settings, play, score_run, synthesize, write_run

PROBE = """<iframe src="run/report.html" style="width: WIDTHpx; border: 0" onload="
  const page = this.contentDocument, all = (query) => [...page.querySelectorAll(query)];
  document.querySelector('pre').textContent = JSON.stringify({
    text: page.body.innerText,
    sections: all('h2[id]').map((heading) => heading.id),
    words: all('.dictionary .word').map((word) => word.textContent),
    crops: all('img.crop').length,
    figures: all('img.figure').length,
    broken: all('img').filter((image) => !image.naturalWidth).length,
    external: all('[src], [href]').filter((e) => !/^(data:|#)/.test(e.getAttribute('src') ?? e.getAttribute('href'))).length,
    active: all('script, [onerror]').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    height: page.body.scrollHeight,
  })"></iframe><pre></pre>"""  # noqa: E501


@pytest.fixture
def render_report(tmp_path):
    """Return a function that writes a run's report and inspects it in the browser."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")

    def render(run, width=1100):
        write_run(run, tmp_path / "run", overwrite=True)
        (tmp_path / "probe.html").write_text(PROBE.replace("WIDTH", str(width)))
        flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        page = subprocess.run(
            [browser, *flags, *offline, f"--user-data-dir={tmp_path}/profile", "probe.html"],
            cwd=tmp_path,
            capture_output=True,
            timeout=180,
            check=True,
        ).stdout.decode()
        properties = json.loads(html.unescape(re.search("<pre>(.*)</pre>", page, re.DOTALL)[1]))
        assert [properties[name] for name in ("broken", "external", "active", "overflow")] == [
            0
        ] * 4
        assert not re.search(r"\bnan\b|\bNone\b", properties["text"])
        return properties

    return render


@pytest.mark.parametrize("width", [1100, 400])
def test_report_of_the_recording_has_every_section_and_thumbnails(render_report, recording, width):
    run = play(recording)
    page = render_report(run, width)
    sections = ["dictionary", "order", "rounds", "probabilities", "map", "novel", "scores"]
    assert page["sections"] == sections
    assert set(page["words"]) >= set(run.agents["robot_a"].lexicon()["color"])
    assert page["figures"] == 4
    assert page["crops"] > 50
    assert "independent agreement" in page["text"]
    assert "Warning." not in page["text"]


def test_words_labels_and_names_are_escaped(render_report, tmp_path):
    words = {"action0": "<script>x()</script>", "action1": "=1+1", "position0": "$\\frac$赤"}
    rows = synthesize(categories=[2, 2], tutor=30).replace(
        {word: text.replace("\\", "\\\\") for word, text in words.items()}
        | {"robot_b": "<img/src=x/onerror=x()>"},
        regex=True,
    )
    page = render_report(play(rows.rename(columns=lambda name: name.replace("position", '"><b>'))))
    assert set(page["words"]) >= set(words.values())
    assert "<img/src=x/onerror=x()>" in page["text"]
    assert 'Words for "><b>' in page["text"]
    figure = ElementTree.parse(tmp_path / "run/figures/words-by-category.svg")
    assert "$\\frac$赤" in figure.getroot().itertext()


def test_report_size_is_bounded_for_a_large_population_and_lexicon(render_report, tmp_path):
    world = synthesize(scenes=400, categories=[40, 2], agents=32)
    page = render_report(play(world, load_settings(rounds=2)))
    assert "The first 4 of the 32 agents" in page["text"]
    assert page["height"] < 12_000
    assert (tmp_path / "run/report.html").stat().st_size < 2_000_000


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ({"agents": 1, "tutor": 30}, {"model": "csl"}),
        ({"objects": 2}, {"model": "h2h", "preset": "paper", "rounds": 5}),
        ({"design": "histograms", "lacks": {"robot_b": ["haptic"]}}, {"model": "inter-mdm"}),
        ({"lacks": {"robot_b": ["position"]}, "dimensions": 2}, {"acceptance": "never"}),
        ({"categories": [3, 3], "lacks": {"robot_a": ["position"], "robot_b": ["action"]}}, {}),
        ({"scenes": 2, "categories": [2], "dimensions": 1, "test_scenes": 1}, {"rounds": 1}),
    ],
)
def test_every_game_configuration_has_a_report(render_report, world, settings):
    run = play(synthesize(**world), load_settings(**settings))
    page = render_report(run)
    assert ("order" in page["sections"]) == (len(run.agents["robot_a"].slots) > 1)
    assert all(warning in page["text"] for warning in score_run(run)["warnings"])
    assert ("novel" in page["sections"]) == run.table.is_test.any()


def test_report_command_regenerates_the_same_page(mhng, recording, tmp_path):
    write_run(play(recording), tmp_path)
    first = (tmp_path / "report.html").read_bytes()
    (tmp_path / "report.html").unlink()
    shutil.rmtree(tmp_path / "figures")
    mhng("report", tmp_path)
    assert (tmp_path / "report.html").read_bytes() == first
    assert len(list(tmp_path.glob("figures/*.svg"))) == 4
