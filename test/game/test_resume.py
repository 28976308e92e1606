import numpy as np
import pytest
from games import RECORDING, get_sentences

from mhng_ros import (
    InputError,
    describe,
    load_settings,
    play,
    read_table,
    resume,
    score_run,
    synthesize,
    teach,
)


def split_at_a_new_color(seed):
    """40 scenes of three colors, and later ones with ten of a fourth."""
    frame = synthesize(scenes=200, test_scenes=0, categories=[3, 4, 3, 4], seed=seed)
    is_new = frame["label_color"] == "color3"
    old, new = (frame.loc[rows, "scene"].unique() for rows in (~is_new, is_new))
    return frame[frame["scene"].isin(old[:40])], frame[
        frame["scene"].isin([*old[40:45], *new[:10]])
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_late_color_gets_an_unused_word_and_the_old_words_stay(seed):
    early, late = split_at_a_new_color(seed)
    first = play(early, load_settings(seed=seed))
    before = get_sentences(first)
    second = resume(first, late)

    assert get_sentences(first) == before
    for name, agent in second.agents.items():
        assert get_sentences(second)[name][:40] == before[name]
        colors = agent.get_beliefs().words[:, agent.slots.index("color")]
        (word,) = set(colors[second.views[name].labels["color"] == "color3"])
        assert word not in np.ravel(before[name])
    assert score_run(second)["agreement"] == 1


@pytest.mark.parametrize("topology", ["complete", "ring"])
def test_a_new_agent_learns_the_language_and_does_not_change_it(topology):
    frame = synthesize(agents=4)
    # The new agent's name sorts first, which must not make it the first to speak.
    first = play(frame[frame["agent"] != "robot_a"], load_settings(topology=topology))
    after = get_sentences(resume(first, frame))
    assert len(after) == 4
    assert all(sentences == get_sentences(first)["robot_b"] for sentences in after.values())


def test_an_interrupted_game_continues_like_an_uninterrupted_one():
    whole, half = (play(synthesize(), load_settings(preset="paper", rounds=n)) for n in (10, 5))
    continued = resume(half)
    assert (get_sentences(continued), continued.history) == (get_sentences(whole), whole.history)


@pytest.mark.parametrize("spell", [str, lambda label: f"色{label[::-1]}я"], ids=["latin", "mixed"])
def test_a_persons_words_pass_to_the_other_robot(spell):
    table = read_table(RECORDING)
    labels = table.views["robot_a"].labels
    sentences = [
        [spell(labels[modality][scene]) for modality in ("action", "color", "object", "position")]
        for scene in range(len(table.scenes))
    ]
    sentence_by_scene = {table.scenes[scene]: " ".join(sentences[scene]) for scene in range(15)}
    run = teach(play(table), "robot_a", sentence_by_scene)

    novel = table.views["robot_b"].observations.select(table.is_test)
    commands = [sentences[scene] for scene in np.flatnonzero(table.is_test)]
    choices = run.agents["robot_b"].choose(commands, novel)
    assert np.mean([choice.row for choice in choices] == novel.attended) >= 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: resume(run, seed=2), "keeps its `seed`"),
        (lambda run: resume(run, synthesize(seed=1)), "Give new scenes ids of their own"),
        (lambda run: resume(run, synthesize(dimensions=2)), "has the features"),
        (lambda run: teach(run, "bob", {0: "hello"}), "no agent bob"),
        (lambda run: teach(run, "robot_a", {35: "hello"}), "no training scene 35"),
    ],
)
def test_an_inconsistent_continuation_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(play(synthesize()))


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_new_scene_may_not_reuse_the_id_of_a_test_scene(split):
    run = play(synthesize(), load_settings(rounds=1))
    later = synthesize(seed=1).query("scene == 30").assign(split=split)
    with pytest.raises(InputError, match="already has a scene 30, with other observations"):
        resume(run, later)


def test_repeated_rows_with_no_split_column_keep_their_split():
    frame = synthesize(objects=2)
    run = play(frame, load_settings(rounds=1))
    assert resume(run, frame.drop(columns="split")).table.digest == run.table.digest


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_agents_with_different_sensors_resume_and_describe(preset):
    narrow, wide = synthesize(agents=3), synthesize(agents=3, duplicate_columns=2)
    frame = wide.copy()
    frame.loc[frame["agent"] == "robot_b", wide.columns.difference(narrow.columns)] = np.nan
    first_rows = frame.query("agent != 'robot_c' and scene < 25")
    run = resume(play(first_rows, load_settings(preset=preset, rounds=5)), frame)
    assert [agent.dimensions["color"] for agent in run.agents.values()] == [6, 4, 6]
    assert run.agents["robot_b"].scene_count == 30

    rows = frame.query("agent == 'robot_b'")
    expected = describe(run, frame, "robot_b")
    assert describe(run, rows[narrow.columns]).equals(expected)
    with pytest.raises(InputError, match="has 6 features, but the agent learned from 4"):
        describe(run, wide, "robot_b")
    with pytest.raises(InputError, match=r"has the features .* for robot_b"):
        resume(run, wide.assign(scene=wide["scene"] + 100))
