import numpy as np
import pytest
from games import make_single_object_scenes

from mhng_ros import InputError, play
from mhng_ros.game.meaning import Choice
from mhng_ros.model.observations import Observations

RED, GREEN, BLUE = np.eye(3)
SMALL, LARGE = [2.0], [8.0]


def make_features(*rows):
    colors, sizes = zip(*rows, strict=True)
    return {"color": np.array(colors), "size": np.array(sizes)}


@pytest.fixture(scope="module")
def robots():
    """Two agents that have not observed a large green object."""
    classes = [(RED, SMALL), (RED, LARGE), (GREEN, SMALL), (BLUE, SMALL), (BLUE, LARGE)]
    rng = np.random.default_rng(0)
    return list(
        play(
            {k: rng.normal(v, 0.05) for k, v in make_features(*classes * 8).items()}
        ).agents.values()
    )


def describe_object(speaker, color, size):
    return (
        speaker.describe(make_single_object_scenes(make_features((color, size)))).words[0].tolist()
    )


def test_words_combine_to_predict_a_novel_object(robots):
    speaker, listener = robots
    words = describe_object(speaker, GREEN, LARGE)
    for order in (words, words[::-1], [word.upper() + "!" for word in words]):
        prediction = listener.imagine(order)
        assert [*prediction["color"], *prediction["size"]] == pytest.approx([0, 1, 0, 8], abs=0.05)


def test_a_modality_without_a_word_is_predicted_at_its_mean(robots):
    green, _ = describe_object(robots[0], GREEN, SMALL)
    assert robots[1].imagine([green])["size"] == pytest.approx([4.4], abs=0.05)


def test_a_command_selects_one_object_or_reports_why_not(robots):
    speaker, listener = robots
    (green, large), (blue, small) = (
        describe_object(speaker, GREEN, LARGE),
        describe_object(speaker, BLUE, SMALL),
    )
    red, _ = describe_object(speaker, RED, SMALL)
    # The attended object is a distractor.
    features = make_features((RED, LARGE), (GREEN, SMALL), (GREEN, LARGE))
    scene = Observations(features, np.zeros(3, dtype=int), np.array([0]))
    expected = {
        (green, large): Choice(2, "chosen"),
        (small, green): Choice(1, "chosen"),
        (red,): Choice(0, "chosen"),
        (green,): Choice(None, "ambiguous"),
        (blue,): Choice(None, "absent"),
        (red, small): Choice(None, "absent"),
        (red, "gavagai"): Choice(None, "unknown"),
        (red, green): Choice(None, "unknown"),
        (): Choice(None, "unknown"),
    }
    assert {command: listener.choose([command], scene)[0] for command in expected} == expected


def test_an_unknown_word_is_answered_with_the_known_ones(robots):
    with pytest.raises(
        InputError, match=f"cannot read `gavagai`.*{describe_object(robots[1], RED, SMALL)[0]}"
    ):
        robots[1].imagine(["gavagai"])
