"""The node of one agent. It connects an AgentServer to its robot and to the game's topics."""

from typing import Any

from pydantic import Field

from mhng_ros import msg
from mhng_ros.data.observation import Observation
from mhng_ros.data.table import read_table
from mhng_ros.protocol.agent_server import AgentServer
from mhng_ros.protocol.messages import Message
from mhng_ros.protocol.observation_sources import (
    ObservationBuffer,
    ObservationSource,
    TableObservationSource,
)
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import Parameters, declare_parameters
from mhng_ros.ros.transport import AgentTransport
from mhng_ros.timing import Deadline

# Seconds.
COORDINATOR_TIMEOUT = 10.0
STATUS_PERIOD = 1.0


class Options(Parameters):
    name: str = Field("", description="The agent's name. Unset: the last part of its namespace.")
    table: str = Field("", description="Read its rows from this file, not from `observation`.")
    view: str = Field("", description="With `table`: the `agent` column's value on those rows.")
    leave: bool = Field(False, description="Exit when the game has ended.")


class AgentNode(BaseNode):
    def __init__(self, **node_options: Any) -> None:
        super().__init__("agent", **node_options)
        self._options = options = declare_parameters(self, Options)
        name = options.name or self.get_namespace().rpartition("/")[2]
        self._buffer = ObservationBuffer(self.resolve_topic_name("observation"))
        source: ObservationSource = self._buffer
        if options.table:
            source = TableObservationSource(read_table(options.table), options.view)
        else:
            self.create_validated_subscription(
                msg.Observation, "observation", self._on_observation, qos.LATCHED_FULL_HISTORY
            )
        self._transport = AgentTransport(self, name)
        self._server = AgentServer(name, source, self._transport)
        self._transport.connect(self._on_message)
        self._coordinator_deadline = Deadline(COORDINATOR_TIMEOUT)
        self.create_steady_timer(STATUS_PERIOD, self._update_status)

    def _on_observation(self, message: msg.Observation) -> None:
        self._buffer.add_observation(Observation.from_message(message))

    def _on_message(self, message: Message) -> None:
        self._server.receive(message)
        self.done = self._options.leave and self._server.has_game_ended

    def _update_status(self) -> None:
        publisher = self._transport.reply_publisher
        if publisher.get_subscription_count():
            self._coordinator_deadline.reset()
        if self._coordinator_deadline.has_expired:
            self.set_status_warning(
                f"No coordinator subscribes to {publisher.topic_name}. Check that it is running."
                f"{self.network_hint}"
            )
        elif session := self._server.session:
            self.set_status_ok("Playing", round=session.round, scenes=len(session.scene_ids))
        else:
            self.set_status_ok(
                "Waiting for the game to start", scenes=len(self._buffer.observations)
            )


if __name__ == "__main__":
    run_node(AgentNode, restartable=True)
