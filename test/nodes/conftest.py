import pytest
from ros_games import EXAMPLE_TABLE


class RosGame:
    """A coordinator node and its agent nodes in the test's process, connected by DDS."""

    def __init__(self, graph, output_directory):
        from mhng_ros.msg import Status

        from mhng_ros.ros import qos

        self.graph, self.output_directory = graph, output_directory
        self.statuses = graph.record_messages(Status, "status", qos.LATCHED)
        self.agent_nodes = {}

    def start(self, table=EXAMPLE_TABLE, **parameters):
        self.start_coordinator(table=str(table), **parameters)
        for name in self.coordinator_node.coordinator.view_by_agent:
            self.start_agent(name)
        return self

    def start_coordinator(self, **parameters):
        from mhng_ros.nodes.coordinator import CoordinatorNode

        self.parameters = {"out": str(self.output_directory), "report": False, **parameters}
        self.coordinator_node = self.graph.start_node(CoordinatorNode, **self.parameters)

    def start_agent(self, name):
        from mhng_ros.names import get_agent_namespace
        from mhng_ros.nodes.agent import AgentNode

        view = self.coordinator_node.coordinator.view_by_agent[name]
        self.agent_nodes[name] = self.graph.start_node(
            AgentNode,
            get_agent_namespace(name),
            name=name,
            table=self.parameters["table"],
            view=view,
        )

    def call_service(self, name):
        from std_srvs.srv import Trigger

        client = self.graph.probe.create_client(Trigger, name)
        self.graph.spin_until(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.graph.spin_until(future.done)
        return future.result()

    def wait_for_status(self, **fields):
        """Return the newest Status once it has these field values."""
        self.graph.spin_until(
            lambda: (
                self.statuses
                and all(getattr(self.statuses[-1], name) == fields[name] for name in fields)
            )
        )
        return self.statuses[-1]

    def finish(self):
        self.graph.spin_until(lambda: self.coordinator_node.done, timeout=120)
        self.graph.stop_node(self.coordinator_node)


@pytest.fixture
def game(graph, tmp_path):
    return RosGame(graph, tmp_path / "run")
