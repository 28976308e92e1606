"""The state machine of a distributed game: start, rounds, updates, checkpoints and end."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mhng_ros.data.columns import get_feature_columns
from mhng_ros.errors import InputError
from mhng_ros.game.play import check_playable
from mhng_ros.game.schedule import RoundRecord, Schedule, get_next_batch_size
from mhng_ros.protocol.agent_client import AgentClient, Replies, TurnResult
from mhng_ros.protocol.checkpoint_store import Checkpoint, CheckpointStore, CoordinatorState
from mhng_ros.protocol.messages import RequestKind
from mhng_ros.protocol.options import PlayOptions
from mhng_ros.protocol.run_writer import RunWriter
from mhng_ros.protocol.scene_store import SceneStore
from mhng_ros.protocol.sentence_store import SentenceStore
from mhng_ros.settings import Settings
from mhng_ros.timing import Clock, Deadline, DutyCycleLimiter


class CommandResult(NamedTuple):
    """The response to a user's pause, resume, step or save."""

    success: bool
    message: str


class GameSequencer:
    """Starts one operation of the AgentClient at a time, and applies its result in a callback.

    Agents are deterministic, so a rollback to the last checkpoint leads to the same words.
    create_client: returns a client with a new game id for the given scene ids and next round.
    remaining_round_count: the rounds that may still be played. 0 means paused.
    snapshot_callbacks: each is called once a snapshot has been written or has failed.
    is_finished: the run is written. is_done: the agents have also acknowledged END.
    """

    def __init__(
        self,
        *,
        settings: Settings,
        options: PlayOptions,
        view_by_agent: Mapping[str, str],
        scene_store: SceneStore,
        sentence_store: SentenceStore,
        checkpoint_store: CheckpointStore,
        run_writer: RunWriter,
        create_client: Callable[[list[str], int], AgentClient],
        log: Callable[[str], object],
        clock: Clock,
    ) -> None:
        self._settings, self._options, self._view_by_agent = settings, options, view_by_agent
        self._scene_store, self._sentence_store = scene_store, sentence_store
        self._checkpoint_store, self._run_writer = checkpoint_store, run_writer
        self._create_client, self._log = create_client, log
        self.remaining_round_count = 0 if options.paused else math.inf
        self.snapshot_callbacks: deque[Callable[[CommandResult], None]] = deque()
        self.is_done = False
        self._checkpoint_limiter = DutyCycleLimiter(clock)
        self._round_interval = Deadline(0.0, clock)
        self._roll_back()

    @property
    def round_count(self) -> int:
        return self._schedule.round - 1

    @property
    def is_ending(self) -> bool:
        return self.is_finished and not self._options.stay

    def advance(self) -> None:
        """Start the next operation, if none is outstanding and its preconditions hold."""
        if self.client and self.client.restarted_agent and not self.is_ending:
            self._log(f"{self.client.restarted_agent} has restarted. Rolling back to a checkpoint.")
            self._roll_back()
        client, schedule = self.client, self._schedule
        if client is None:
            self._start_game()
        elif client.is_waiting or self.is_done:
            return
        elif self.snapshot_callbacks or (schedule.history and self._checkpoint_limiter.is_due):
            self._request_checkpoint(client)
        elif self.is_ending:
            client.broadcast_request(RequestKind.END, self._on_end)
        elif not schedule.finished:
            if self.remaining_round_count > 0 and self._round_interval.has_expired:
                self._start_round(client)
        elif self._has_pending_updates(client):
            self._send_updates(client)
        elif self._scene_store.is_complete and not self.is_finished:
            self._request_checkpoint(client)

    def _roll_back(self) -> None:
        """Reset the state to the stored checkpoint, or to the start if there is none."""
        self.client: AgentClient | None = None
        self.last_round: tuple[RoundRecord, list[TurnResult]] | None = None
        self.is_finished = False
        self._checkpoint = self._checkpoint_store.load_checkpoint()
        self._agent_names, self._sent_sentence_count = list(self._view_by_agent), 0
        self._schedule = Schedule(self._agent_names, self._settings)
        if self._checkpoint:
            state, agents = self._checkpoint
            if state.settings != self._settings or len(agents) != len(self._view_by_agent):
                raise self._build_mismatch_error("settings")
            self._agent_names, self._sent_sentence_count = state.agent_names, state.sentence_count
            self._schedule = Schedule.from_state(state.agent_names, self._settings, state.schedule)

    def _start_game(self) -> None:
        """Send START once the first batch of scenes, or those of the checkpoint, have arrived."""
        store = self._scene_store
        if self._checkpoint:
            scene_ids = self._checkpoint.state.scene_ids
            if len(store.training_ids) < len(scene_ids) and not store.is_complete:
                return
            if store.training_ids[: len(scene_ids)] != scene_ids:
                raise self._build_mismatch_error("scenes")
            fields_by_agent: dict[str, dict[str, object]] = {
                name: {"checkpoint": agent, "sentences": [""] * len(scene_ids)}
                for name, agent in zip(self._view_by_agent, self._checkpoint.agents, strict=True)
            }
        else:
            if not ((scene_ids := self._get_next_batch(0)) or store.is_complete):
                return
            check_playable(self._run_writer.build_table(len(store.training_ids)), self._settings)
            fields_by_agent = self._get_sentence_fields(scene_ids)
            self._sent_sentence_count = len(self._sentence_store.sentences)
        next_round = self._schedule.round
        summary = f"{len(fields_by_agent)} agents play on {len(scene_ids)} scenes"
        self.client, self._checkpoint = self._create_client(scene_ids, next_round), None
        self.client.broadcast_request(
            RequestKind.START,
            lambda _: self._log(f"{summary}, from round {next_round}."),
            fields_by_agent,
            scene_ids=scene_ids,
            settings_json=self._settings.model_dump_json(),
            columns=get_feature_columns(store.get_dimensions()),
        )

    def _start_round(self, client: AgentClient) -> None:
        self.remaining_round_count -= 1
        self._round_interval.timeout = 1 / self._options.rate if self._options.rate else 0.0
        self._round_interval.reset()
        client.start_round(self._schedule.get_turns(), self._on_round)

    def _on_round(self, results: list[TurnResult]) -> None:
        for result in results:
            self._schedule.record_turn(*result)
        self.last_round = self._schedule.end_round(), results

    def _send_updates(self, client: AgentClient) -> None:
        """Send the next batch of scenes and any new sentences, and restart the schedule."""
        sentences, batch = (
            self._sentence_store.sentences,
            self._get_next_batch(len(client.scene_ids)),
        )
        updated_ids = {sentence.scene_id for sentence in sentences[self._sent_sentence_count :]}
        scene_ids = [*sorted(updated_ids.intersection(client.scene_ids)), *batch]
        self._sent_sentence_count, unsaved_records = len(sentences), self._schedule.history
        self._schedule = Schedule(self._agent_names, self._settings, self._schedule.round)
        self._schedule.history = unsaved_records
        self.is_finished, self.last_round = False, None
        client.scene_ids = client.scene_ids + batch
        fields_by_agent = self._get_sentence_fields(scene_ids)
        client.broadcast_request(
            RequestKind.LEARN, fields_by_agent=fields_by_agent, scene_ids=scene_ids
        )

    def _request_checkpoint(self, client: AgentClient) -> None:
        self._checkpoint_limiter.start_task()
        client.broadcast_request(RequestKind.SAVE, lambda replies: self._on_saved(client, replies))

    def _on_saved(self, client: AgentClient, replies: Replies) -> None:
        """Store the checkpoint, and write any requested snapshot and the final run from it."""
        schedule = self._schedule
        state = CoordinatorState(
            settings=self._settings,
            agent_names=self._agent_names,
            scene_ids=client.scene_ids,
            sentence_count=self._sent_sentence_count,
            schedule=schedule.to_state(),
            round_count=self.round_count,
        )
        checkpoint = Checkpoint(state, [replies[name].checkpoint for name in self._view_by_agent])
        self._checkpoint_store.save_checkpoint(checkpoint, schedule.history)
        schedule.history.clear()
        self._checkpoint_limiter.end_task()
        if self.snapshot_callbacks:
            result = self._write_snapshot(checkpoint)
            while self.snapshot_callbacks:
                self.snapshot_callbacks.popleft()(result)
        has_all_input = self._scene_store.is_complete and not self._has_pending_updates(client)
        if schedule.finished and has_all_input and not self.is_finished:
            self._run_writer.write_final_run(checkpoint, schedule.settled)
            self.is_finished = True

    def _write_snapshot(self, checkpoint: Checkpoint) -> CommandResult:
        try:
            directory = self._run_writer.write_snapshot(checkpoint, self._schedule.settled)
        except (InputError, OSError) as error:  # The game itself can continue.
            return CommandResult(False, str(error))
        return CommandResult(True, f"Saved in {directory.resolve()}")

    def _on_end(self, _: Replies) -> None:
        self.is_done = True

    def _has_pending_updates(self, client: AgentClient) -> bool:
        has_new_sentences = len(self._sentence_store.sentences) > self._sent_sentence_count
        return has_new_sentences or bool(self._get_next_batch(len(client.scene_ids)))

    def _get_next_batch(self, known_count: int) -> list[str]:
        """Return the ids after the first `known_count`, or [] until the whole batch has arrived.

        A batch's size depends on counts alone, so arrival times do not change the words.
        """
        training_ids = self._scene_store.training_ids
        if self._options.online and len(training_ids) >= (end := get_next_batch_size(known_count)):
            return training_ids[known_count:end]
        return training_ids[known_count:] if self._scene_store.is_complete else []

    def _get_sentence_fields(self, scene_ids: list[str]) -> dict[str, dict[str, object]]:
        return {
            name: {"sentences": [self._sentence_store.get_text(view, key) for key in scene_ids]}
            for name, view in self._view_by_agent.items()
        }

    def _build_mismatch_error(self, subject: str) -> InputError:
        return InputError(
            f"The game in {self._checkpoint_store.directory} started with other {subject}. "
            "Pass the same ones, or discard it with --overwrite."
        )
