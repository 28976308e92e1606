from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from games import get_sentences
from hypothesis import given, settings
from hypothesis import strategies as st
from two_views import load_wine, make_two_view_table

from mhng_ros import InputError, load_settings, play, resume, synthesize
from mhng_ros.game.checkpoint import agent_from_bytes, agent_to_bytes, load_agent, save_agent

SEEDED = settings(derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def content():
    return agent_to_bytes(play(synthesize()).agents["robot_a"])


@settings(SEEDED, max_examples=20)
@given(
    preset=st.sampled_from(["default", "paper"]),
    model=st.sampled_from(["inter-csl", "h2h", "inter-mdm"]),
    seed=st.integers(0, 2**63 - 1),
    rounds=st.integers(1, 4),
    tutor=st.sampled_from([0, 12]),
    lacks=st.sampled_from([{}, {"robot_a": ["position"]}]),
    between_listening_and_learning=st.booleans(),
)
def test_a_restored_agent_continues_exactly_as_the_original(
    tutor, lacks, between_listening_and_learning, **given_settings
):
    world = synthesize(objects=2, separation=5, posture_columns=4, tutor=tutor, lacks=lacks)
    if given_settings["model"] == "inter-mdm":
        world = synthesize(design="histograms", kinds=5, examples=6)
    original, partner = play(world, load_settings(**given_settings)).agents.values()
    if between_listening_and_learning:
        original.listen(partner.speak())
    restored = agent_from_bytes(agent_to_bytes(original))
    for _ in range(3):
        original.learn()
        restored.learn()
        assert restored.speak().sentences() == original.speak().sentences()
        utterance = partner.speak()
        assert (restored.listen(utterance) == original.listen(utterance)).all()


def test_a_game_that_is_restored_after_every_round_ends_with_the_same_words():
    table = make_two_view_table(*load_wine(None))
    expected = play(table, load_settings(rounds=60))
    run = play(table, load_settings(rounds=1))
    for _ in range(59):
        agents = {name: agent_from_bytes(agent_to_bytes(a)) for name, a in run.agents.items()}
        run = resume(replace(run, agents=agents))
    assert (run.history, get_sentences(run)) == (expected.history, get_sentences(expected))


@settings(SEEDED, max_examples=50)
@given(fraction=st.floats(0, 1, exclude_max=True))
def test_a_truncated_checkpoint_is_named(content, fraction):
    with pytest.raises(InputError, match=r"robot_a\.npz is truncated"):
        agent_from_bytes(content[: int(fraction * len(content))], "robot_a.npz")


@settings(SEEDED, max_examples=100)
@given(offset=st.integers(0), mask=st.integers(1, 255))
def test_a_corrupted_byte_is_refused_or_harmless(content, offset, mask):
    corrupted = bytearray(content)
    corrupted[offset * 7919 % len(content)] ^= mask
    try:
        restored = agent_from_bytes(bytes(corrupted))
    except InputError:
        return
    assert restored.speak().sentences() == agent_from_bytes(content).speak().sentences()


def rewrite_checkpoint(content, **changes):
    buffer = BytesIO()
    np.savez(buffer, **dict(np.load(BytesIO(content))) | changes)
    return buffer.getvalue()


def test_a_newer_format_asks_for_an_upgrade(content):
    with pytest.raises(InputError, match=r"has format 3.*Upgrade"):
        agent_from_bytes(rewrite_checkpoint(content, format_version=3))


def test_pickled_objects_are_never_loaded(content):
    with pytest.raises(InputError, match="not a checkpoint"):
        agent_from_bytes(rewrite_checkpoint(content, extra=np.array([{}], dtype=object)))


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_preserves_the_last_checkpoint(content, failure, tmp_path, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise failure

    path = tmp_path / "robot_a.npz"
    path.write_bytes(content)
    monkeypatch.setattr(type(path), "write_bytes", write_half)
    with pytest.raises((OSError, InputError, KeyboardInterrupt)):
        save_agent(load_agent(path), path)
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], content)
