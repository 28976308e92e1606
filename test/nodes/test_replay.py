import pandas as pd
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from mhng_ros.msg import Observation, Scenes, Truth

from mhng_ros.data.observation import build_observation_frame
from mhng_ros.errors import InputError
from mhng_ros.names import ROBOTS
from mhng_ros.nodes.features import FeaturesNode
from mhng_ros.nodes.perception import PerceptionNode
from mhng_ros.nodes.replay import ReplayNode
from mhng_ros.perception.offline.extraction import extract
from mhng_ros.ros import qos
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH

pytestmark = pytest.mark.ros


def test_nodes_that_start_late_produce_the_same_table_as_extract(graph):
    diagnostics = graph.record_messages(DiagnosticArray, "/diagnostics", qos.VOLATILE_QUEUE)
    graph.start_node(ReplayNode, timeout=0.5)
    prefix = f"No message on {graph.namespace}/robot_a/observation"
    warnings = graph.spin_until(
        lambda: [text for item in diagnostics if prefix in (text := item.status[0].message)]
    )
    assert "network:=subnet" in warnings[0]

    for robot in ROBOTS:
        graph.start_node(PerceptionNode, sub_namespace=robot)
        graph.start_node(FeaturesNode, sub_namespace=robot)
    observations_a, observations_b = (
        graph.record_messages(Observation, f"{robot}/observation", qos.LATCHED_FULL_HISTORY)
        for robot in ROBOTS
    )
    truths = graph.record_messages(Truth, "truth", qos.LATCHED_FULL_HISTORY)
    progress = graph.record_messages(Scenes, "scenes", qos.LATCHED)
    graph.spin_until(lambda: progress and progress[-1].complete, timeout=180)
    graph.spin_until(lambda: len(observations_a) == len(observations_b) == len(truths) == 40)

    assert (progress[-1].count, list(progress[-1].skipped)) == (40, [])
    frame = build_observation_frame(observations_a + observations_b, truths)
    pd.testing.assert_frame_equal(frame, extract(EXAMPLE_BAG_PATH).frame, check_exact=True)


def test_a_truncated_bag_is_named_in_the_error(graph, tmp_path):
    bag_path = tmp_path / "truncated.mcap"
    bag_path.write_bytes(EXAMPLE_BAG_PATH.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"truncated\.mcap is not a readable"):
        graph.start_node(ReplayNode, bag=str(bag_path))
