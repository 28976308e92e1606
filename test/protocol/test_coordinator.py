import pytest
from in_memory_game import COORDINATOR, build_observations
from ros_games import assert_same_as_in_one_process

from mhng_ros.analysis.run_directory import load_run, write_run
from mhng_ros.data.synthetic import synthesize
from mhng_ros.data.table import read_table
from mhng_ros.errors import InputError
from mhng_ros.game.play import play
from mhng_ros.protocol.messages import AgentRequest, RequestKind, UtteranceMessage
from mhng_ros.protocol.status import Phase

WORLDS = {
    "inter-csl": {"agents": 2, "objects": 2},
    "h2h": {"agents": 2, "objects": 2},
    "csl": {"tutor": 30, "agents": 1},
    "inter-mdm": {"design": "histograms", "lacks": {"robot_b": ["sound"]}},
}
RING = [
    ["robot_a", "robot_c"],
    ["robot_c", "robot_b"],
    ["robot_b", "robot_d"],
    ["robot_d", "robot_a"],
]


def run_to_round(game, round_count):
    game.run_until(lambda: game.coordinator.get_status().round_count >= round_count)


def save_snapshot(game):
    results = []
    game.coordinator.request_snapshot(results.append)
    return game.run_until(lambda: results)[0]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("model", WORLDS)
def test_every_model_matches_the_in_process_game(start_game, output_directory, model, preset):
    table = read_table(synthesize(seed=2, **WORLDS[model]))
    rounds = 12 if preset == "paper" else None
    start_game(table, {"model": model, "preset": preset, "seed": 5, "rounds": rounds}).finish()
    assert_same_as_in_one_process(output_directory)
    assert not (output_directory / "unfinished").exists()


@pytest.mark.parametrize(
    ("topology", "expected_pairs"), [("star", {"ab", "ac", "ad"}), (RING, {"ac", "bc", "bd", "ad"})]
)
def test_agents_speak_only_along_edges(
    start_game, output_directory, table, topology, expected_pairs
):
    game = start_game(table, {"agents": 4, "topology": topology, "rounds": 10})
    game.finish()
    assert_same_as_in_one_process(output_directory)
    turns = [sent.turn for sent in game.sent_messages if isinstance(sent, UtteranceMessage)]
    assert {"".join(sorted(name[-1] for name in turn)) for turn in turns} == expected_pairs


def test_message_count_of_a_round_is_linear_in_the_agents(start_game, table):
    game = start_game(table, {"agents": 8, "rounds": 3})
    game.finish()
    messages = [sent for sent in game.sent_messages if getattr(sent, "round", 0) == 2]
    assert len(messages) == 1 + 3 * 2 * 7  # An utterance and a forwarded decision for each turn.


def test_pause_step_and_rate_limit_the_rounds(start_game, table):
    game = start_game(table, {"rounds": 1000}, rate=2.0)
    coordinator = game.coordinator
    game.run_for(1.9)
    assert coordinator.get_status().round_count == 4
    assert not coordinator.step().success
    coordinator.pause()
    game.run_for(100)
    assert (coordinator.phase, coordinator.get_status().round_count) == (Phase.PAUSED, 4)
    assert coordinator.step().success
    game.run_for(100)
    assert (coordinator.phase, coordinator.get_status().round_count) == (Phase.PAUSED, 5)


def test_snapshot_of_an_online_game_has_only_the_scenes_in_play(
    start_game, output_directory, table
):
    game = start_game(online=True, paused=True)
    assert not save_snapshot(game).success
    game.publish_scenes(build_observations(table, range(14)), 14)
    game.run_for(1)
    assert save_snapshot(game).message.endswith("unfinished/observations.csv")
    game.coordinator.step()
    run_to_round(game, 1)
    assert save_snapshot(game).success
    assert load_run(output_directory / "round-1").table.scenes == table.scenes[:10]


def test_snapshot_keeps_a_users_file_and_the_game_continues(start_game, output_directory, table):
    user_file = output_directory / "round-1" / "history.csv"
    user_file.parent.mkdir(parents=True)
    user_file.write_text("mine")
    game = start_game(table, paused=True, overwrite=True)
    game.coordinator.step()
    run_to_round(game, 1)
    success, message = save_snapshot(game)
    assert (success, str(user_file) in message) == (False, True)
    game.coordinator.resume()
    game.finish()
    assert user_file.read_text() == "mine"
    assert_same_as_in_one_process(output_directory)


def test_output_directory_is_locked_for_the_whole_game(start_game, output_directory, table):
    game = start_game(table, paused=True)
    run = play(table, game.settings)
    with pytest.raises(InputError, match="locked"):
        start_game(table, overwrite=True)
    game.restart_process(COORDINATOR)
    with pytest.raises(InputError, match="locked"):
        write_run(run, output_directory, report=False, overwrite=True)
    game.coordinator.resume()
    game.finish()
    assert_same_as_in_one_process(output_directory)
    write_run(run, output_directory, report=False, overwrite=True)


def test_absent_agent_causes_a_warning_and_then_an_error(start_game, table):
    game = start_game(table)
    del game.servers["robot_b"]
    game.run_for(9)
    assert game.coordinator.warning is None
    game.run_for(2)
    assert game.coordinator.warning == (
        "Still waiting for a reply from /robot_b/agent. Set network:=subnet."
    )
    with pytest.raises(InputError, match=r"60 s without a reply from /robot_b/agent.*:=subnet"):
        game.finish()
    assert 60 < game.now < 61


def test_agent_that_stops_in_a_round_is_named(start_game, table):
    game = start_game(table, paused=True)
    game.run_for(1)
    del game.servers["robot_b"]
    game.coordinator.resume()
    with pytest.raises(InputError, match="without a decision from /robot_b/agent"):
        game.finish()


def test_missing_reply_to_end_is_no_error(start_game, output_directory, table):
    game = start_game(table)
    game.run_until(lambda: game.coordinator.phase == Phase.FINISHED)
    server = game.servers.pop("robot_b")
    game.finish()
    assert (server.has_game_ended, game.servers["robot_a"].has_game_ended) == (False, True)
    assert_same_as_in_one_process(output_directory)


def test_agent_that_restarts_after_the_last_round_still_ends(start_game, table):
    game = start_game(table)
    game.run_until(lambda: game.coordinator.phase == Phase.FINISHED)
    game.restart_process("robot_b")
    game.finish()
    assert game.servers["robot_b"].has_game_ended


@pytest.mark.parametrize("round_count", [1, 2])
def test_delayed_start_does_not_hide_a_restart(start_game, output_directory, table, round_count):
    """A checkpoint request follows round 1, and another round follows round 2."""
    game = start_game(table)
    run_to_round(game, round_count)
    start_request = game.sent_messages[0]
    game.restart_process(start_request.agent)
    game.deliver_message(start_request.agent, start_request)
    game.finish()
    assert_same_as_in_one_process(output_directory)


def test_agent_error_is_reported_with_its_node_name(start_game, table):
    game = start_game(table)
    game.table = read_table(table.frame[table.frame["scene"] != table.scenes[0]])
    game.restart_process("robot_b")
    with pytest.raises(InputError, match=f"/robot_b/agent: .* has no scene {table.scenes[0]}"):
        game.finish()


def test_joint_acceptance_is_rejected(start_game, table):
    with pytest.raises(InputError, match="`joint`"):
        start_game(table, {"acceptance": "joint"})


def test_checkpoint_with_other_settings_or_scenes_is_rejected(start_game, table):
    game = start_game(table, {"rounds": 1000})
    run_to_round(game, 2)
    game.coordinator.close()
    with pytest.raises(InputError, match="other settings"):
        start_game(table, {"rounds": 1000, "seed": 2})
    with pytest.raises(InputError, match="other scenes"):
        start_game(read_table(table.frame[::-1]), {"rounds": 1000}).finish()


def test_agent_gets_back_only_its_own_checkpoint(start_game, table):
    game = start_game(table)
    run_to_round(game, 2)
    saved = {sent.agent: sent.checkpoint for sent in game.sent_messages if hasattr(sent, "error")}
    game.restart_process("robot_a")
    game.finish()
    requests = [sent for sent in game.sent_messages if isinstance(sent, AgentRequest)]
    starts = [request for request in requests if request.kind == RequestKind.START]
    assert all(saved.values())
    assert {request.agent: request.checkpoint for request in starts[-2:]} == saved
