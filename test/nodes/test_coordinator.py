"""The coordinator node on a table, over DDS. test/protocol/ covers its logic."""

import pandas as pd
import pytest
from mhng_ros.msg import Status
from ros_games import EXAMPLE_TABLE, assert_same_as_in_one_process

from mhng_ros.analysis.run_directory import load_run, open_run_directory
from mhng_ros.data.synthetic import synthesize
from mhng_ros.data.table import write_table
from mhng_ros.errors import InputError

pytestmark = pytest.mark.ros

WORLDS = {
    "inter-csl": {"agents": 2, "objects": 2},
    "h2h": {"agents": 2, "objects": 2},
    "csl": {"tutor": 30, "agents": 1},
    "inter-mdm": {"design": "histograms", "lacks": {"robot_b": ["sound"]}},
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("model", WORLDS)
def test_every_model_matches_the_in_process_game(game, tmp_path, model, preset):
    write_table(synthesize(seed=2, **WORLDS[model]), table := tmp_path / "world.csv")
    game.start(table, model=model, preset=preset, seed=5, rounds=8).finish()
    assert_same_as_in_one_process(game.output_directory, table)
    assert not (game.output_directory / "unfinished").exists()


def test_topology_parameter_takes_a_flat_edge_list(game):
    ring = ["robot_a", "robot_c", "robot_c", "robot_b", "robot_b", "robot_d", "robot_d", "robot_a"]
    game.start(agents=4, topology=ring, rounds=5).finish()
    edges = load_run(game.output_directory).settings.topology
    assert [name for edge in edges for name in edge] == ring
    assert_same_as_in_one_process(game.output_directory, EXAMPLE_TABLE)


def test_agent_names_need_not_be_valid_ros_names(game, tmp_path):
    names = {"robot_a": "ロボット 1", "robot_b": "007"}
    frame = pd.read_csv(EXAMPLE_TABLE).replace({"agent": names})
    write_table(frame, table := tmp_path / "named.csv")
    game.start(table, rounds=3).finish()
    assert_same_as_in_one_process(game.output_directory, table)


def test_services_pause_step_save_and_resume_the_game(game):
    game.start(paused=True, rounds=20)
    game.wait_for_status(phase=Status.PAUSED, rounds=0, scenes=40)
    assert not game.call_service("save").success
    assert game.call_service("pause").success
    for round_count in (1, 2):
        assert game.call_service("step").success
        status = game.wait_for_status(phase=Status.PAUSED, rounds=round_count)
    assert [remark.speaker for remark in status.remarks] == ["robot_a", "robot_b"]
    assert {(len(remark.words), len(remark.accepted)) for remark in status.remarks} == {(4, 4)}

    snapshot = game.output_directory / "round-2"
    assert game.call_service("save").message == f"Saved in {snapshot}"
    history = load_run(snapshot).history
    assert (len(history), history[-1].agreement) == (2, pytest.approx(status.agreement))

    game.call_service("resume")
    game.finish()
    assert_same_as_in_one_process(game.output_directory, EXAMPLE_TABLE)


def test_absent_agent_is_named_with_the_network_setting(game):
    game.start_coordinator(table=EXAMPLE_TABLE, timeout=0.2)
    expected = rf"0\.2 s without a reply from {game.graph.namespace}/robot_a/agent.*network:=subnet"
    with pytest.raises(InputError, match=expected):
        game.finish()


def test_agent_error_reaches_the_user(game, tmp_path):
    write_table(pd.read_csv(EXAMPLE_TABLE).query("scene != 0"), table := tmp_path / "short.csv")
    game.start_coordinator(table=EXAMPLE_TABLE)
    game.parameters["table"] = str(table)
    game.start_agent("robot_a")
    with pytest.raises(InputError, match=r"robot_a/agent: .*short\.csv has no scene 0"):
        game.finish()


def test_locked_directory_is_rejected_unless_the_launcher_holds_the_lock(game):
    with open_run_directory(game.output_directory):
        with pytest.raises(InputError, match="locked"):
            game.start(rounds=1)
        game.start(rounds=1, locked=True).finish()
    assert len(load_run(game.output_directory).history) == 1
