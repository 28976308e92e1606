"""Short reproductions. The claim criteria are tested on synthetic scores."""

from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from mhng_ros import InputError, load_settings, play, read_table, reproduce, score_run, synthesize
from mhng_ros.data.columns import PAPER_MODALITIES
from mhng_ros.data.output_directory import OutputDirectory, read_manifest
from mhng_ros.experiments.legacy_files import find_legacy_reproduction_files
from mhng_ros.experiments.papers import csl_games, csl_tables, mdm_games, mdm_tables, published
from mhng_ros.experiments.papers.findings import (
    OUTPUT_PATTERNS,
    compute_p_value,
    format_significance,
)


@pytest.fixture
def config_path(tmp_path):
    (tmp_path / "short.yaml").write_text("rounds: 10")
    return tmp_path / "short.yaml"


def list_stems(directory, pattern):
    return {path.stem for path in directory.glob(pattern)}


def assert_outputs_are_recognized(directory):
    """Check that every output is reserved, and that it is recognized without the manifest."""
    written = set(read_manifest(directory)["reproduction"])
    reserved = [path for pattern in OUTPUT_PATTERNS for path in directory.glob(pattern)]
    assert {path.relative_to(directory).as_posix() for path in reserved} == written
    (directory / "figures/poster.svg").write_text("<svg/>")
    (directory / "tables/notes.csv").write_text("a,b\n1,2\n")
    assert set(find_legacy_reproduction_files(directory)) == written
    with (directory / "claims.csv").open("a") as file:
        file.write("added,yes,row\n")
    assert set(find_legacy_reproduction_files(directory)) == written - {"claims.csv"}


def test_csl_writes_every_table_and_figure_beside_the_published(
    mhng, recording, config_path, tmp_path
):
    out = tmp_path / "csl"
    command = ["reproduce", "csl", "--out", out, "--seeds", 2, "--config", config_path]
    assert "MEC about doubles NMI" in mhng(*command).stdout
    assert list_stems(out, "tables/*.csv") == list_stems(out, "tables/*.md")
    assert list_stems(out, "tables/*.md") == {f"table{number}" for number in range(2, 7)}
    figures = {f"figure{name}" for name in ("6a", "6b", "7a", "7b", "7-positions", 9, 10, 11)}
    assert list_stems(out, "figures/*.svg") == figures
    assert "green box" in ElementTree.parse(out / "figures/figure9.svg").getroot().itertext()
    assert "`rounds: 10`" in (out / "results.md").read_text()

    games = [
        play(recording, load_settings(config_path, preset="paper", seed=seed)) for seed in (0, 1)
    ]
    nmi = np.mean([score_run(game)["by_agent"]["robot_a"]["nmi"] for game in games])
    first = pd.read_csv(out / "tables/table2.csv").iloc[0]
    assert first["ours"].startswith(f"{nmi:.3f} ± ")
    assert first["published"] == "0.583 ± 0.054"
    assert "--overwrite" in mhng(*command, status=2).output
    assert_outputs_are_recognized(out)


def test_mdm_on_a_table_that_names_no_agents(config_path, tmp_path):
    rows = synthesize(design="histograms", kinds=6, agents=1).drop(columns="agent")
    runs = reproduce("mdm", tmp_path / "mdm", data=rows, config=config_path, seeds=2).runs
    assert len(runs) == 13 * 4 * 2
    kappa = runs.groupby("acceptance")["kappa"].mean()
    assert kappa["never"] < 0.1 < 0.5 < kappa["mh"] <= kappa["joint"] == 1
    assert len(pd.read_csv(tmp_path / "mdm/tables/subsets.csv")) == 7
    assert list_stems(tmp_path, "mdm/figures/*.svg") == {"ari", "recall"}
    assert_outputs_are_recognized(tmp_path / "mdm")


def test_reproduce_keeps_user_files_and_respects_the_lock(tmp_path):
    (tmp_path / "results.md").write_text("notes")
    with pytest.raises(InputError, match=r"results\.md is not a known"):
        reproduce("csl", tmp_path, overwrite=True)
    assert (tmp_path / "results.md").read_text() == "notes"
    with (
        OutputDirectory(tmp_path / "out", "sweep", [], overwrite=False),
        pytest.raises(InputError, match="locked"),
    ):
        reproduce("csl", tmp_path / "out")


@pytest.mark.parametrize(
    ("paper", "options", "message"),
    [
        ("csl", {"data": synthesize(test_scenes=0)}, "test scenes"),
        ("csl", {"data": synthesize().drop(columns="label_color")}, "label_<modality>"),
        ("mdm", {"data": synthesize()}, "three modalities"),
        ("mdm", {"features": "paper"}, "applies to csl"),
        ("csl", {"seeds": 1}, "t-tests need"),
    ],
)
def test_unsuitable_arguments_are_rejected(tmp_path, paper, options, message):
    with pytest.raises(InputError, match=message):
        reproduce(paper, tmp_path, **options)


def test_in_condition_4_the_agents_have_all_modalities_only_together():
    conditions = mdm_games.build_conditions("vsh")
    assert [(len(c.modalities_a), len(c.modalities_b)) for c in conditions[:10:3]] == [
        (3, 3),
        (3, 2),
        (3, 1),
        (2, 1),
    ]
    assert [sorted(c.modalities_a + c.modalities_b) for c in conditions if c.name == "4"] == [
        sorted("vsh")
    ] * 3


def test_an_agent_gets_only_its_conditions_modalities():
    table = read_table(synthesize(design="histograms", kinds=5))
    settings = {"preset": "paper", "model": "inter-mdm", "rounds": 1}
    run = mdm_games.play_condition(table, settings, [["vision", "sound"], ["haptic"]])
    observed = [
        {
            m
            for m, values in agent.learner.observations.features.items()
            if np.isfinite(values).any()
        }
        for agent in run.agents.values()
    ]
    assert observed == [{"vision", "sound"}, {"haptic"}]


def test_tutor_words_are_assigned_to_their_modalities_for_separated_categories():
    table = read_table(synthesize(categories=[2, 2], dimensions=1, separation=30, scales=[0.03]))
    scores = csl_games.score_tutor_game(table, {"preset": "paper", "model": "csl"}, trial_count=40)
    assert scores["ear"] > 0.9


def test_p_value_equals_the_analytic_value():
    # The differences 1, 2, 3 give t = sqrt(12) with 2 degrees of freedom.
    p = compute_p_value(pd.Series([2, 4, 6]), pd.Series([1, 2, 3]))
    assert p == approx(0.5 - np.sqrt(12) / (2 * np.sqrt(14)))
    assert compute_p_value(pd.Series([1, 1]), pd.Series([1, 1])) == 1


def make_sample(mean, deviation):
    """Return ten values with this mean and standard deviation."""
    return mean + deviation * np.tile([1, -1], 5) * np.sqrt(0.9)


@pytest.fixture
def published_runs():
    """Runs whose means and deviations are the ones that the paper publishes."""
    parts = []
    for model in published.TEST_MSE:
        scores = {"nmi": published.NMI.get(model, [(0.3, 0)])[0], "word_ari": (0.5, 0.1)}
        scores["ear"] = (published.EAR.get(model, 0), 0.05 * len(parts))
        for i, m in enumerate(PAPER_MODALITIES):
            scores[f"kappa_{m}"] = (published.KAPPA.get(model, [0] * 4)[i], 0.05 * len(parts))
            scores[f"mse_{m}"] = published.TEST_MSE[model][i]
            scores[f"training_mse_{m}"] = published.TRAINING_MSE[model][i]
        values = {name: make_sample(*moments) for name, moments in scores.items()}
        parts.append(pd.DataFrame({"model": model, "seed": range(10), **values}))
    return pd.concat(parts)


def test_t_test_reproduces_the_published_significance_marks(published_runs):
    for (model, marks), i in product(published.T_TESTS.items(), range(4)):
        model_runs = published_runs[published_runs["model"] == model]
        test, training = (
            model_runs[f"{kind}mse_{PAPER_MODALITIES[i]}"] for kind in ("", "training_")
        )
        assert format_significance(compute_p_value(test, training, paired=False)) == marks[i]


def test_the_claims_hold_on_the_papers_numbers_and_fail_with_the_models_swapped(published_runs):
    def list_failed_claims(runs):
        claims = csl_tables.CslResults(runs, PAPER_MODALITIES).evaluate_claims()
        return [claim.claim for claim in claims if not claim.held]

    assert list_failed_claims(published_runs) == [
        "MEC raises word ARI"
    ]  # The paper does not measure it.
    pairs = {published.PROPOSED: published.NO_COMMUNICATION, published.H2H: published.NO_MEC}
    swapped = pairs | {second: first for first, second in pairs.items()}
    assert len(list_failed_claims(published_runs.replace(swapped))) == 6


@pytest.mark.parametrize(("mh_score", "held"), [(0.9, True), (0.3, False)])
def test_inter_mdms_claims_follow_the_naming_games_scores(mh_score, held):
    levels = {"mh": mh_score, "always": 0.6, "never": 0.5, "joint": 0.92}
    runs = pd.DataFrame(
        product("1234", levels, range(5)), columns=["condition", "acceptance", "seed"]
    )
    score = runs["acceptance"].map(levels) + np.random.default_rng(0).normal(0, 0.01, len(runs))
    runs = runs.assign(ari_a=score, ari_b=score, kappa=score, cosine_x=score, jsd_x=1 - score)
    assert [claim.held for claim in mdm_tables.MdmResults(runs, ["x"]).evaluate_claims()] == [
        held
    ] * 6
