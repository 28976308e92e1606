"""The coordinator: owns the output directory, enforces timeouts and executes user commands."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from mhng_ros.analysis.run_directory import open_run_directory
from mhng_ros.errors import InputError
from mhng_ros.game.players import assign_views
from mhng_ros.protocol.agent_client import AgentClient
from mhng_ros.protocol.checkpoint_store import CheckpointStore, ResumeConfig
from mhng_ros.protocol.game_sequencer import CommandResult, GameSequencer
from mhng_ros.protocol.messages import Message, Transport
from mhng_ros.protocol.options import PlayOptions, check_settings
from mhng_ros.protocol.run_writer import RunWriter
from mhng_ros.protocol.scene_store import SceneStore
from mhng_ros.protocol.sentence_store import SentenceStore
from mhng_ros.protocol.status import GameStatus, Phase, build_remarks
from mhng_ros.settings import Settings
from mhng_ros.timing import Clock, Deadline

# Seconds.
WARNING_TIMEOUT = 10.0
END_REPLY_TIMEOUT = 3.0  # The run is already written, so a missing reply to END is no error.
PROGRESS_LOG_PERIOD = 3.0


class GameCoordinator:
    """Call `receive` for each message, `poll` periodically until `is_done`, and then `close`.

    It holds the lock on `options.out` until `close`, unless the caller has `locked` it already.
    namespace: the game's ROS namespace, to name the agents' nodes in messages.
    network_hint: appended to each message about a missing node or observation.
    warning: describes what has been missing for over WARNING_TIMEOUT, or is None.
    """

    def __init__(
        self,
        settings: Settings,
        options: PlayOptions,
        scene_store: SceneStore,
        transport: Transport,
        *,
        log: Callable[[str], object],
        locked: bool = False,
        namespace: str = "",
        network_hint: str = "",
        clock: Clock = time.monotonic,
    ) -> None:
        self.view_by_agent = assign_views(
            scene_store.robots, check_settings(settings), scene_store.source
        )
        self.warning: str | None = None
        self._scene_store, self._log, self._network_hint = scene_store, log, network_hint
        self._deadline = Deadline(options.timeout, clock)
        self._awaited: tuple[object, ...] = ()
        self._progress_interval, self._logged_progress = Deadline(PROGRESS_LOG_PERIOD, clock), ""
        names = list(self.view_by_agent)
        with ExitStack() as stack:
            output = open_run_directory(options.out, options.overwrite, names, locked=locked)
            stack.enter_context(output)
            self._checkpoint_store = store = CheckpointStore(output.path)
            table = options.table and str(Path(options.table).resolve())
            store.open(ResumeConfig(settings=settings, table=table, online=options.online))
            self._sentence_store = SentenceStore(scene_store, store)
            self._run_writer = RunWriter(
                output, scene_store, self._sentence_store, store, options.report, clock
            )
            self._sequencer = GameSequencer(
                settings=settings,
                options=options,
                view_by_agent=self.view_by_agent,
                scene_store=scene_store,
                sentence_store=self._sentence_store,
                checkpoint_store=store,
                run_writer=self._run_writer,
                create_client=partial(
                    AgentClient, names, transport=transport, namespace=namespace, clock=clock
                ),
                log=log,
                clock=clock,
            )
            self.output_lock = stack.pop_all()

    @property
    def is_done(self) -> bool:
        return self._sequencer.is_done

    @property
    def phase(self) -> Phase:
        sequencer = self._sequencer
        if sequencer.is_finished:
            return Phase.FINISHED
        if sequencer.client is None:
            return Phase.GATHERING
        is_playing = sequencer.remaining_round_count or sequencer.client.is_waiting
        return Phase.PLAYING if is_playing else Phase.PAUSED

    def receive(self, message: Message) -> None:
        """Handle an agent's message, and start the next operation without waiting for `poll`."""
        if self._sequencer.client:
            self._sequencer.client.receive(message)
            self._sequencer.advance()

    def add_sentence(self, robot: str, scene_id: str, text: str) -> None:
        """Queue a user's sentence for the agents with the view `robot`. See Sentence.msg."""
        if sentence := self._sentence_store.add_sentence(robot, scene_id, text):
            self._log(f"Sentence for {robot} about scene {sentence.scene_id}: {sentence.text}")

    def poll(self) -> None:
        """Do the time-driven work. Raises InputError once `options.timeout` has expired."""
        self._sequencer.advance()
        self._run_writer.save_scenes()
        if self._sequencer.client:
            self._sequencer.client.retry_if_due()
        self._check_timeouts()
        if self._progress_interval.has_expired and not self._sequencer.is_finished:
            self._log_progress()

    def get_status(self) -> GameStatus:
        client, last_round = self._sequencer.client, self._sequencer.last_round
        counts = self._scene_store.scene_count, self._sequencer.round_count
        if not (client and last_round):
            return GameStatus(client.game_id if client else "", self.phase, *counts)
        record, results = last_round
        remarks = build_remarks(results, client.scene_ids[-1])
        return GameStatus(
            client.game_id, self.phase, *counts, record.acceptance, record.agreement, remarks
        )

    def pause(self) -> CommandResult:
        self._sequencer.remaining_round_count = 0
        return CommandResult(True, "The game pauses after this round.")

    def resume(self) -> CommandResult:
        self._sequencer.remaining_round_count = math.inf
        return CommandResult(True, "The game continues.")

    def step(self) -> CommandResult:
        if self._sequencer.remaining_round_count == math.inf:
            return CommandResult(False, "The game is not paused. Call `pause` first.")
        self._sequencer.remaining_round_count += 1
        return CommandResult(True, "One more round will be played.")

    def request_snapshot(self, on_complete: Callable[[CommandResult], None]) -> None:
        """Write a snapshot after the current round. Before the first round, save the scenes."""
        if self._sequencer.round_count:
            self._sequencer.snapshot_callbacks.append(on_complete)
            return
        self._run_writer.save_scenes(force=True)
        path = self._checkpoint_store.table_path
        outcome = f"The scenes are in {path}" if path.exists() else "There is nothing to save."
        on_complete(CommandResult(path.exists(), f"No round has been played. {outcome}"))

    def close(self) -> None:
        """Discard the checkpoint of a finished game, or else save the scenes. Release the lock."""
        with self.output_lock:
            if self._sequencer.is_finished:
                self._checkpoint_store.discard()
            else:
                self._run_writer.save_scenes(force=True)

    def _check_timeouts(self) -> None:
        """The deadline restarts whenever the coordinator starts to wait for something else."""
        client = self._sequencer.client
        if client and client.is_waiting:
            missing = client.describe_missing()
            awaited: tuple[object, ...] = (missing, client.game_id, client.operation_count)
        else:
            missing = self._scene_store.describe_missing()
            awaited = (missing,)
        if missing is None or awaited != self._awaited:
            self._awaited, self.warning = awaited, None
            self._deadline.reset()
        elif self._sequencer.is_ending:
            self._sequencer.is_done |= self._deadline.elapsed > END_REPLY_TIMEOUT
        elif self._deadline.has_expired:
            raise InputError(
                f"Gave up after {self._deadline.timeout:g} s without {missing}. Check that the "
                "node runs with this ROS_DOMAIN_ID and namespace, or raise `timeout`."
                f"{self._network_hint}"
            )
        elif self._deadline.elapsed > WARNING_TIMEOUT:
            self.warning = f"Still waiting for {missing}.{self._network_hint}"

    def _log_progress(self) -> None:
        if (progress := self.get_status().format_progress()) != self._logged_progress:
            self._log(progress)
            self._logged_progress = progress
            self._progress_interval.reset()
