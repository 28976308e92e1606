"""The coordinator and agent nodes on scenes that arrive as ROS messages."""

import itertools
import math

import pandas as pd
import pytest
from in_memory_game import build_observations
from mhng_ros.msg import Observation, ObservedObject, Scenes, Sentence
from ros_games import EXAMPLE_TABLE, assert_same_as_in_one_process

from mhng_ros.analysis.run_directory import load_run
from mhng_ros.data.table import read_table
from mhng_ros.errors import InputError
from mhng_ros.names import ROBOTS
from mhng_ros.nodes.agent import AgentNode
from mhng_ros.protocol.checkpoint_store import CheckpointStore
from mhng_ros.ros import qos

pytestmark = pytest.mark.ros

TABLE = read_table(EXAMPLE_TABLE)


def build_message(observation):
    objects = [ObservedObject(**vars(item)) for item in observation.objects]
    names = ("agent", "scene", "index", "split", "columns")
    return Observation(objects=objects, **{name: getattr(observation, name) for name in names})


class ScenePublisher:
    """Publishes the example table as the scene source and the features nodes would."""

    def __init__(self, graph):
        self.progress_publisher = graph.probe.create_publisher(Scenes, "scenes", qos.LATCHED)
        self.observation_publishers = {
            robot: graph.probe.create_publisher(
                Observation, f"{robot}/observation", qos.LATCHED_FULL_HISTORY
            )
            for robot in ROBOTS
        }

    def publish_scenes(self, indices, skipped=()):
        for observation in build_observations(TABLE, indices):
            self.observation_publishers[observation.agent].publish(build_message(observation))
        count = max(indices) + 1
        progress = Scenes(count=count, skipped=skipped, complete=count == len(TABLE.scenes))
        self.progress_publisher.publish(progress)


@pytest.fixture
def source(graph):
    return ScenePublisher(graph)


@pytest.mark.parametrize("order", list(itertools.permutations(["source", "coordinator", "agents"])))
def test_nodes_start_in_any_order(game, source, order):
    start_functions = {
        "source": lambda: source.publish_scenes(range(40), skipped=[7]),
        "coordinator": lambda: game.start_coordinator(rounds=2),
        "agents": lambda: [game.graph.start_node(AgentNode, robot) for robot in ROBOTS],
    }
    for name in order:
        start_functions[name]()
        for _ in range(100):
            game.graph.executor.spin_once(timeout_sec=0)
    game.finish()
    collected = read_table(game.output_directory / "observations.csv")
    assert collected.scenes == TABLE.scenes[:7] + TABLE.scenes[8:]
    assert_same_as_in_one_process(game.output_directory)


def test_malformed_and_foreign_observations_do_not_displace_valid_ones(game, source):
    source.publish_scenes(range(1))
    messages = [build_message(build_observations(TABLE, [1])[0]) for _ in range(6)]
    nan, infinite, short, unattended, foreign, wider = messages
    nan.objects[0].values[-1], infinite.objects[0].values[-1] = math.nan, math.inf
    short.objects[0].values.pop()
    for item in unattended.objects:
        item.attended = False
    foreign.scene = "from-another-game"
    wider.columns.append("position_2")
    for item in wider.objects:
        item.values.append(0.0)
    for message in messages:
        source.observation_publishers["robot_a"].publish(message)
    source.publish_scenes(range(1, 40))
    game.start(table="", rounds=3).finish()
    assert game.coordinator_node.invalid_message_count == 5
    assert game.agent_nodes["robot_a"].invalid_message_count == 5
    collected = read_table(game.output_directory / "observations.csv").frame
    pd.testing.assert_frame_equal(collected, TABLE.frame[collected.columns])


def test_missing_observation_is_named_with_its_resolved_topic(game, source):
    source.progress_publisher.publish(Scenes(count=1))
    game.start_coordinator(timeout=0.2)
    with pytest.raises(InputError, match=f"number 0 on {game.graph.namespace}/robot_a/observation"):
        game.finish()


def test_online_game_plays_on_exactly_the_scenes_that_have_arrived(game, source):
    game.start(table="", online=True, rounds=2)
    source.publish_scenes(range(20))
    game.wait_for_status(rounds=2 * 11)  # 10 scenes, then ten batches of one.
    snapshot = load_run(game.call_service("save").message.removeprefix("Saved in "))
    assert snapshot.table.scenes == TABLE.scenes[:20]
    assert [agent.scene_count for agent in snapshot.agents.values()] == [20, 20]
    source.publish_scenes(range(20, 40))
    game.finish()
    assert load_run(game.output_directory).agents["robot_b"].scene_count == 30


def test_sentence_topic_stores_valid_sentences_for_its_robot(game, source):
    game.start_coordinator()
    source.publish_scenes(range(3))
    game.wait_for_status(scenes=3)
    publisher = game.graph.probe.create_publisher(Sentence, "robot_b/sentence", qos.VOLATILE_QUEUE)
    game.graph.spin_until(publisher.get_subscription_count)
    for fields in ({"text": " "}, {"text": "red", "scene": "moon"}, {"text": " red  ball"}):
        publisher.publish(Sentence(**fields))
    stored = game.graph.spin_until(CheckpointStore(game.output_directory).load_sentences)
    assert stored == [("robot_b", TABLE.scenes[2], "red ball")]
    assert game.coordinator_node.invalid_message_count == 2
