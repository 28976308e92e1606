"""A coordinator and its agents on a seeded in-memory network, with a simulated clock."""

import heapq
import itertools
import random
from dataclasses import dataclass
from functools import partial

import numpy as np

from mhng_ros.data.observation import Observation
from mhng_ros.protocol.agent_server import AgentServer
from mhng_ros.protocol.coordinator import GameCoordinator
from mhng_ros.protocol.messages import AgentRequest, DecisionMessage, RoundMessage, UtteranceMessage
from mhng_ros.protocol.observation_sources import ObservationBuffer, TableObservationSource
from mhng_ros.protocol.options import PlayOptions
from mhng_ros.protocol.scene_store import TableSceneStore, create_scene_store

COORDINATOR = None  # Its address. An agent's address is its name.
POLL_PERIOD = 0.1
LATENCY = 0.001


@dataclass(frozen=True)
class Faults:
    """The probability of each fault for each message. A delay also reorders messages."""

    drop: float = 0.0
    duplicate: float = 0.0
    delay: float = 0.0
    max_delay: float = 3.0


class InMemoryTransport:
    def __init__(self, game, sender):
        self.publish = partial(game.route_message, sender)


class InMemoryGame:
    """With a `table`, every process reads it. Otherwise scenes come from `publish_scenes`."""

    def __init__(self, output_directory, settings, table=None, faults=None, seed=0, **options):
        self.settings, self.table, self.faults = settings, table, faults or Faults()
        self.options = PlayOptions(out=str(output_directory), report=False, **options)
        self.rng = random.Random(seed)
        self.now, self.log, self.sent_messages = 0.0, [], []
        self.servers, self._buffers = {}, {}
        self._events, self._sequence, self._poll_time = [], itertools.count(), 0.0
        self._latched_observations, self._latched_progress = [], []
        self.start_coordinator()
        for name in self.coordinator.view_by_agent:
            self.start_agent(name)

    def start_coordinator(self):
        if self.table:
            self.scene_store = TableSceneStore(self.table)
        else:
            self.scene_store = create_scene_store(self.options, ["robot_a", "robot_b"], "/")
        self.coordinator = GameCoordinator(
            self.settings,
            self.options,
            self.scene_store,
            InMemoryTransport(self, COORDINATOR),
            log=self.log.append,
            network_hint=" Set network:=subnet.",
            clock=lambda: self.now,
        )
        self._deliver_scenes(COORDINATOR, self._latched_observations, self._latched_progress)

    def start_agent(self, name):
        view = self.coordinator.view_by_agent[name]
        self._buffers[name] = ObservationBuffer(f"/{view}/observation")
        source = TableObservationSource(self.table, view) if self.table else self._buffers[name]
        self.servers[name] = AgentServer(name, source, InMemoryTransport(self, name))
        self._deliver_scenes(name, self._latched_observations)

    def restart_process(self, address):
        """Replace a process as after SIGKILL: only its files and the messages in flight remain."""
        if address is COORDINATOR:
            self.coordinator.output_lock.close()
            self.start_coordinator()
        else:
            self.start_agent(address)

    def publish_scenes(self, observations, count, skipped=(), is_complete=False):
        """Publish reliably and latched, as the scene source and the features nodes do."""
        self._latched_observations += observations
        self._latched_progress = [(count, skipped, is_complete)]
        for address in (COORDINATOR, *self.servers):
            self._deliver_scenes(address, observations, self._latched_progress)

    def route_message(self, sender, message):
        self.sent_messages.append(message)
        match message:
            case RoundMessage():
                recipients = list(self.servers)
            case AgentRequest():
                recipients = [message.agent]
            case UtteranceMessage():
                recipients = [message.turn.listener, COORDINATOR]
            case DecisionMessage() if sender is COORDINATOR:
                recipients = [message.turn.speaker]
            case _:
                recipients = [COORDINATOR]
        for recipient in recipients:
            for _ in range(1 + (self.rng.random() < self.faults.duplicate)):
                if self.rng.random() >= self.faults.drop:
                    self._schedule_event(partial(self.deliver_message, recipient, message))

    def deliver_message(self, recipient, message):
        """An agent that is not in `servers` is absent."""
        process = self.coordinator if recipient is COORDINATOR else self.servers.get(recipient)
        if process:
            process.receive(message)

    def step(self):
        """Deliver the next message, or poll the coordinator if that is due first."""
        if self._events and self._events[0][0] < self._poll_time:
            self.now, _, callback = heapq.heappop(self._events)
            callback()
        else:
            self.now, self._poll_time = self._poll_time, self._poll_time + POLL_PERIOD
            self.coordinator.poll()

    def run_until(self, condition, timeout=3600):
        deadline = self.now + timeout
        while not (value := condition()):
            assert self.now < deadline, f"The condition did not hold within {timeout} simulated s."
            self.step()
        return value

    def run_for(self, duration):
        end_time = self.now + duration
        self.run_until(lambda: self.now >= end_time)

    def finish(self):
        try:
            self.run_until(lambda: self.coordinator.is_done)
        finally:
            self.coordinator.close()

    def _deliver_scenes(self, address, observations, progress=()):
        for observation in observations:
            if address is COORDINATOR:
                add = partial(self.scene_store.add_observation, observation.agent)
                self._schedule_event(partial(add, observation))
            elif self.coordinator.view_by_agent[address] == observation.agent:
                self._schedule_event(partial(self._buffers[address].add_observation, observation))
        for fields in progress if address is COORDINATOR else ():
            self._schedule_event(partial(self.scene_store.set_progress, *fields))

    def _schedule_event(self, callback):
        is_delayed = self.rng.random() < self.faults.delay
        delay = LATENCY + is_delayed * self.faults.max_delay * self.rng.random() ** 3
        heapq.heappush(self._events, (self.now + delay, next(self._sequence), callback))


def build_observations(table, indices=None):
    """Return every robot's Observation of these scenes of `table`, by default of all."""
    observations = []
    for index in range(len(table.scenes)) if indices is None else indices:
        for robot, view in table.views.items():
            arrays = view.observations
            rows = np.flatnonzero(arrays.scene_of_row == index).tolist()
            observed = {m: v for m, v in arrays.features.items() if not np.isnan(v).all()}
            features = [{m: values[row] for m, values in observed.items()} for row in rows]
            split = "test" if table.is_test[index] else "train"
            attended_index = rows.index(arrays.attended[index])
            observations.append(
                Observation(robot, table.scenes[index], index, split, features, attended_index)
            )
    return observations
