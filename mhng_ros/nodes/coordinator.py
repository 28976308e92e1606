"""The coordinator's node. It connects a GameCoordinator to topics, services and timers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import Field
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from mhng_ros import msg
from mhng_ros.data.observation import Observation
from mhng_ros.names import get_agent_namespace
from mhng_ros.option_fields import RobotNames
from mhng_ros.protocol.coordinator import GameCoordinator
from mhng_ros.protocol.game_sequencer import CommandResult
from mhng_ros.protocol.options import PlayOptions
from mhng_ros.protocol.scene_store import LiveSceneStore, create_scene_store
from mhng_ros.ros import qos
from mhng_ros.ros.game_conversions import build_status_message
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import declare_parameters, declare_settings
from mhng_ros.ros.transport import CoordinatorTransport

# Seconds.
POLL_PERIOD = 0.02
STATUS_PERIOD = 0.2


class Options(PlayOptions):
    robots: RobotNames
    locked: bool = Field(False, description="The launcher holds the lock on `out`.")


class CoordinatorNode(BaseNode):
    def __init__(self, **node_options: Any) -> None:
        super().__init__("coordinator", **node_options)
        options, settings = declare_parameters(self, Options), declare_settings(self)
        scene_store = create_scene_store(options, options.robots, self.get_namespace())
        transport = CoordinatorTransport(self)
        self.coordinator = coordinator = GameCoordinator(
            settings,
            options,
            scene_store,
            transport,
            log=self.get_logger().info,
            locked=options.locked,
            namespace=self.get_namespace(),
            network_hint=self.network_hint,
        )
        transport.connect(coordinator.view_by_agent, coordinator.receive)
        if isinstance(scene_store, LiveSceneStore):
            self._subscribe_to_scenes(scene_store)
        for robot in filter(None, scene_store.robots):
            topic, callback = f"{get_agent_namespace(robot)}/sentence", self._on_sentence
            self.create_validated_subscription(
                msg.Sentence, topic, partial(callback, robot), qos.VOLATILE_QUEUE
            )
        self._status_publisher = self.create_publisher(msg.Status, "status", qos.LATCHED)
        self.create_service(Trigger, "pause", partial(_execute_command, coordinator.pause))
        self.create_service(Trigger, "resume", partial(_execute_command, coordinator.resume))
        self.create_service(Trigger, "step", partial(_execute_command, coordinator.step))
        # It awaits the agents' replies, so it must not block the other callbacks.
        self.create_service(Trigger, "save", self._on_save, callback_group=ReentrantCallbackGroup())
        self.create_steady_timer(POLL_PERIOD, self._poll)
        self.create_steady_timer(STATUS_PERIOD, self._publish_status)

    def close(self) -> None:
        self.coordinator.close()

    def _subscribe_to_scenes(self, store: LiveSceneStore) -> None:
        def on_scenes(message: msg.Scenes) -> None:
            store.set_progress(message.count, message.skipped, message.complete)

        def on_observation(robot: str, message: msg.Observation) -> None:
            store.add_observation(robot, Observation.from_message(message))

        subscribe, history = self.create_validated_subscription, qos.LATCHED_FULL_HISTORY
        subscribe(msg.Scenes, "scenes", on_scenes, qos.LATCHED)
        subscribe(msg.Truth, "truth", store.add_truth, history)
        for robot in store.robots:
            topic = f"{robot}/observation"
            subscribe(msg.Observation, topic, partial(on_observation, robot), history)

    def _on_sentence(self, robot: str, message: msg.Sentence) -> None:
        self.coordinator.add_sentence(robot, message.scene, message.text)

    async def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        result = Future()
        self.coordinator.request_snapshot(result.set_result)
        response.success, response.message = await result
        return response

    def _poll(self) -> None:
        self.coordinator.poll()
        self.done = self.coordinator.is_done
        if self.coordinator.warning:
            self.set_status_warning(self.coordinator.warning)
        else:
            self.set_status_ok(self.coordinator.phase.capitalize())

    def _publish_status(self) -> None:
        status = build_status_message(self.coordinator.get_status())
        status.stamp = self.get_clock().now().to_msg()
        self._status_publisher.publish(status)


def _execute_command(
    command: Callable[[], CommandResult], _: Trigger.Request, response: Trigger.Response
) -> Trigger.Response:
    response.success, response.message = command()
    return response


if __name__ == "__main__":
    run_node(CoordinatorNode, restartable=True)
