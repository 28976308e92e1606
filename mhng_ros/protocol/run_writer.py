"""Writes the scenes collected so far, the snapshots and the final run."""

from dataclasses import replace
from pathlib import Path

from mhng_ros.analysis.run_directory import write_and_summarize_run, write_run
from mhng_ros.data.output_directory import OutputDirectory
from mhng_ros.data.table import Table, read_table, write_table
from mhng_ros.data.thumbnails import write_thumbnails
from mhng_ros.game.checkpoint import agent_from_bytes
from mhng_ros.game.play import Run
from mhng_ros.protocol.checkpoint_store import Checkpoint, CheckpointStore
from mhng_ros.protocol.scene_store import LiveSceneStore, SceneStore
from mhng_ros.protocol.sentence_store import SentenceStore
from mhng_ros.timing import Clock, DutyCycleLimiter


class RunWriter:
    """Labels and scores go to `output` only, and never to an agent.

    report: whether a run or a snapshot includes report.html.
    """

    def __init__(
        self,
        output: OutputDirectory,
        scene_store: SceneStore,
        sentence_store: SentenceStore,
        checkpoint_store: CheckpointStore,
        report: bool,
        clock: Clock,
    ) -> None:
        self._output, self._report = output, report
        self._scene_store, self._sentence_store = scene_store, sentence_store
        self._checkpoint_store = checkpoint_store
        self._saved_counts = (0, 0)
        self._limiter = DutyCycleLimiter(clock)

    def save_scenes(self, force: bool = False) -> None:
        """Save live scenes to the checkpoint store if they changed, rate-limited unless `force`."""
        store = self._scene_store
        counts = store.scene_count, len(self._sentence_store.sentences)
        has_changed = store.scene_count > 0 and counts != self._saved_counts
        if isinstance(store, LiveSceneStore) and has_changed and (force or self._limiter.is_due):
            path = self._checkpoint_store.table_path
            with self._limiter.measure_task():
                write_thumbnails(path, store.get_thumbnails())
                write_table(self._sentence_store.assign_sentence_column(store.build_frame()), path)
            self._saved_counts = counts

    def build_table(self, training_count: int) -> Table:
        """Return the test scenes and the first `training_count` training scenes, with sentences."""
        table = self._scene_store.build_table()
        excluded_ids = self._scene_store.training_ids[training_count:]
        if not (excluded_ids or self._sentence_store.sentences):
            return table
        frame = self._sentence_store.assign_sentence_column(table.frame)
        return replace(
            read_table(frame[~frame["scene"].isin(excluded_ids)]),
            thumbnails=table.thumbnails,
            fitted_parameters=table.fitted_parameters,
        )

    def write_snapshot(self, checkpoint: Checkpoint, settled: bool | None) -> Path:
        """Write `checkpoint` as the run directory round-N inside the output, and return it."""
        directory = self._output.path / f"round-{checkpoint.state.round_count}"
        write_run(self._build_run(checkpoint, settled), directory, self._report, overwrite=True)
        return directory

    def write_final_run(self, checkpoint: Checkpoint, settled: bool | None) -> None:
        """Write `checkpoint` as the run, and print its lexicon and scores."""
        run = self._build_run(checkpoint, settled)
        print(write_and_summarize_run(run, self._output, self._report), flush=True)

    def _build_run(self, checkpoint: Checkpoint, settled: bool | None) -> Run:
        state = checkpoint.state
        agents = {agent.name: agent for agent in map(agent_from_bytes, checkpoint.agents)}
        history = self._checkpoint_store.load_history(state.round_count)
        return Run(self.build_table(len(state.scene_ids)), state.settings, agents, history, settled)
