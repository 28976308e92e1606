"""Seeded schedules of lost, duplicated, delayed and reordered messages, and of restarts."""

import os
import random
from collections import defaultdict

import numpy as np
import pytest
from in_memory_game import COORDINATOR, Faults, InMemoryGame, build_observations
from ros_games import assert_same_as_in_one_process

from mhng_ros.data.synthetic import synthesize
from mhng_ros.data.table import read_table
from mhng_ros.game.agent import Agent
from mhng_ros.game.play import play
from mhng_ros.protocol import run_writer
from mhng_ros.settings import load_settings

SMALL = {"rounds": 3, "categories": 3, "vocabulary": 5}


def draw_faults(rng):
    return Faults(drop=rng.uniform(0, 0.3), duplicate=rng.uniform(0, 0.3), delay=rng.uniform(0, 1))


def finish_with_restarts(game, restart_count):
    """Restart random processes after random numbers of messages, and return their addresses."""
    addresses = []
    for _ in range(restart_count):
        message_count = len(game.sent_messages) + game.rng.randrange(25 * len(game.servers))
        game.run_until(
            lambda count=message_count: game.coordinator.is_done or len(game.sent_messages) >= count
        )
        if not game.coordinator.is_done:
            addresses.append(game.rng.choice([COORDINATOR, *game.servers]))
            game.restart_process(addresses[-1])
    game.finish()
    return addresses


class CallRecorder:
    """calls: for each Agent object, its (round, method name, accepted words) in order."""

    def __init__(self, monkeypatch):
        self.calls, self.get_round = defaultdict(list), None
        for name in ("speak", "listen", "receive_decision", "learn"):
            monkeypatch.setattr(Agent, name, self._wrap_method(name, getattr(Agent, name)))

    def _wrap_method(self, name, method):
        def record_call(agent, *arguments):
            accepted = arguments[0].tolist() if name == "receive_decision" else None
            self.calls[agent].append((self.get_round(agent), name, accepted))
            return method(agent, *arguments)

        return record_call


@pytest.mark.parametrize(
    ("overrides", "seeds"),
    [
        ({"preset": "paper"}, range(800)),
        ({"preset": "paper", "agents": 3}, range(800, 920)),
        ({"preset": "default"}, range(920, 980)),
        ({"preset": "default", "agents": 3}, range(980, 1000)),
    ],
    ids=["paper", "paper-3-agents", "default", "default-3-agents"],
)
def test_fault_schedules_end_as_the_in_process_game(tmp_path, monkeypatch, overrides, seeds):
    table = read_table(synthesize(scenes=6, test_scenes=0, categories=(2, 2), dimensions=2))
    settings = load_settings(**SMALL, **overrides)
    recorder, records, runs, restarted = CallRecorder(monkeypatch), [], [], set()
    recorder.get_round = lambda _: len(records) + 1
    expected = play(table, settings, records.append)
    expected_calls = {agent.name: calls for agent, calls in recorder.calls.items()}
    expected_states = {name: agent.to_state() for name, agent in expected.agents.items()}
    # Checkpoints are real files. Only scoring the final run and flushing the disk are skipped.
    monkeypatch.setattr(
        run_writer, "write_and_summarize_run", lambda run, *_: runs.append(run) or ""
    )
    monkeypatch.setattr(os, "fsync", lambda _: None)

    for seed in seeds:
        recorder.calls.clear()
        game = InMemoryGame(tmp_path, settings, table, draw_faults(random.Random(-seed)), seed)
        recorder.get_round = lambda agent, game=game: game.servers[agent.name].session.round
        restarted.update(finish_with_restarts(game, seed % 3))

        run = runs.pop()
        runs.clear()
        assert run.history == expected.history, f"seed {seed}"
        for name, agent in run.agents.items():
            state = agent.to_state()
            assert state.keys() == expected_states[name].keys()
            for key, array in expected_states[name].items():
                assert np.asarray(state[key]).tobytes() == array.tobytes(), f"seed {seed}, {key}"
        for agent, calls in recorder.calls.items():  # A rollback creates a new Agent object.
            remaining = [call for call in expected_calls[agent.name] if call[0] >= calls[0][0]]
            assert calls == remaining[: len(calls)], f"seed {seed}"
    assert restarted == {COORDINATOR, *expected.agents}


@pytest.mark.parametrize("seed", range(4))
def test_faults_during_live_scenes_give_the_same_files(start_game, output_directory, table, seed):
    game = start_game(faults=draw_faults(random.Random(seed)), seed=seed, overwrite=True)
    game.publish_scenes(build_observations(table), len(table.scenes), is_complete=True)
    finish_with_restarts(game, 3)
    assert_same_as_in_one_process(output_directory)


def test_faults_and_arrival_times_do_not_change_an_online_game(start_game, tmp_path, table):
    def play_online(seed, faults, restart_count):
        directory = tmp_path / str(seed)
        options = {"faults": faults, "seed": seed, "online": True, "overwrite": True}
        game = start_game(None, {"rounds": 2}, directory, **options)
        for index in range(len(table.scenes)):
            is_last = index == len(table.scenes) - 1
            game.publish_scenes(build_observations(table, [index]), index + 1, is_complete=is_last)
            game.run_for(seed * game.rng.random())
        finish_with_restarts(game, restart_count)
        return [(directory / name).read_text() for name in ("words.csv", "history.csv")]

    expected = play_online(0, Faults(), 0)
    assert len(expected[1].splitlines()) == 1 + 2 * 7  # 10 scenes, then six batches of one.
    for seed in (1, 2, 3):
        assert play_online(seed, draw_faults(random.Random(seed)), 3) == expected
