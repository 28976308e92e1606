"""Continues a finished run over ROS, by storing it as an unfinished one for the coordinator."""

from itertools import compress
from typing import Any

from mhng_ros.analysis.run_directory import load_run
from mhng_ros.bringup.options import GraphOptions
from mhng_ros.data.concatenation import prefix_scene_ids
from mhng_ros.data.table import write_table_files
from mhng_ros.errors import InputError
from mhng_ros.game.checkpoint import agent_to_bytes
from mhng_ros.game.resume import prepare_resumed_run
from mhng_ros.names import ROBOTS
from mhng_ros.protocol.checkpoint_store import Checkpoint, CheckpointStore, CoordinatorState

EARLIER_SCENE_PREFIX = "earlier-"  # A scene source numbers its scenes from 0 again.


class ResumedRun:
    """run: the run with the new table's scenes and any new agents, before any further round.

    collects_scenes: whether the robots will add scenes to it. changes: as for `resume`.
    """

    def __init__(
        self, options: GraphOptions, collects_scenes: bool, changes: dict[str, Any]
    ) -> None:
        previous = load_run(options.resume)
        self.run, self._schedule = prepare_resumed_run(previous, options.table or None, **changes)
        self.collects_scenes, self._agent_names = (
            collects_scenes,
            list(previous.agents | self.run.agents),
        )
        table = self.run.table
        if collects_scenes and (table.fitted_parameters or list(table.views) != list(ROBOTS)):
            raise InputError(
                f"The run in {options.resume} is not on the features that {' and '.join(ROBOTS)} "
                "publish. Pass its new scenes as a `table`."
            )

    def write_initial_checkpoint(self, store: CheckpointStore) -> None:
        """Write the table and the checkpoint from which the coordinator starts."""
        run, table, path = self.run, self.run.table, store.table_path
        if self.collects_scenes:
            table, path = prefix_scene_ids(table, EARLIER_SCENE_PREFIX), store.earlier_table_path
        write_table_files(table, path)
        state = CoordinatorState(
            settings=run.settings,
            agent_names=self._agent_names,
            scene_ids=list(compress(table.scenes, ~table.is_test)),
            sentence_count=0,
            schedule=self._schedule.to_state(),
            round_count=len(run.history),
        )
        agents = list(map(agent_to_bytes, run.agents.values()))
        store.save_checkpoint(Checkpoint(state, agents), run.history)
