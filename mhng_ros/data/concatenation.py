"""Appends the scenes or agents of one table to another."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mhng_ros.data.columns import is_feature_column
from mhng_ros.data.fitted_parameters import check_compatible_parameters
from mhng_ros.data.table import Table, read_table
from mhng_ros.errors import InputError


def concatenate_tables(old: Table, new: Table) -> Table:
    """Return the rows, thumbnails and fitted parameters of both tables, the old scenes first.

    `new` may lack modalities. It may repeat a scene of `old` with the same observations, and then
    its sentences, labels and split replace the old ones. Anything else raises InputError.
    """
    check_compatible_parameters(
        old.fitted_parameters, old.source, new.fitted_parameters, new.source
    )
    if "" in new.views and "" not in old.views:
        raise InputError(f"{new.source} needs an `agent` column, as the game's table has one.")
    _check_dimensions(old, new)
    if "" in old.views and "" not in new.views:
        old = copy_views(old, dict.fromkeys(new.views, ""))
    old_rows, new_rows = old.frame, new.frame
    if "attended" in old_rows or "attended" in new_rows:
        old_rows = old_rows.assign(attended=old_rows.get("attended", 1))
        new_rows = new_rows.assign(attended=new_rows.get("attended", 1))
    if "split" in old_rows or "split" in new_rows:
        old_rows = old_rows.assign(split=old_rows.get("split", "train"))
        is_test = new_rows["scene"].isin(old_rows["scene"][old_rows["split"] == "test"])
        new_rows = new_rows.assign(split=new_rows.get("split", np.where(is_test, "test", "train")))
    keys = [key for key in ("scene", "agent") if key in old_rows]
    old_keys, new_keys = (pd.MultiIndex.from_frame(rows[keys]) for rows in (old_rows, new_rows))
    is_repeated = old_keys.isin(new_keys)
    _check_same_observations(
        old_rows[is_repeated], new_rows[new_keys.isin(old_keys)], keys, new.source
    )
    frame = pd.concat([old_rows[~is_repeated], new_rows], ignore_index=True)
    scenes = pd.Index(dict.fromkeys([*old.scenes, *new.scenes]))
    order = np.argsort(scenes.get_indexer(pd.Index(frame["scene"])), kind="stable")
    try:
        table = read_table(frame.iloc[order].reset_index(drop=True))
    except InputError as error:
        raise InputError(f"{new.source} does not fit the game's table: {error}") from error
    thumbnails = {**old.thumbnails, **new.thumbnails}
    return replace(table, thumbnails=thumbnails, fitted_parameters=old.fitted_parameters)


def copy_views(table: Table, view_by_agent: Mapping[str, str]) -> Table:
    """Return a table in which each agent has its own copy of its view's rows and thumbnails."""
    parts = [
        table.frame.iloc[np.sort(table.views[view].frame_rows)].assign(agent=agent)
        for agent, view in view_by_agent.items()
    ]
    frame = pd.concat(parts, ignore_index=True)
    order = np.argsort(pd.Index(table.scenes).get_indexer(pd.Index(frame["scene"])), kind="stable")
    thumbnails = {
        (agent, scene): table.thumbnails[view, scene]
        for agent, view in view_by_agent.items()
        for scene in table.scenes
        if (view, scene) in table.thumbnails
    }
    copied = read_table(frame.iloc[order].reset_index(drop=True))
    return replace(copied, thumbnails=thumbnails, fitted_parameters=table.fitted_parameters)


def prefix_scene_ids(table: Table, prefix: str) -> Table:
    """Return `table` with `prefix` before every scene id."""
    return replace(
        table,
        scenes=[prefix + scene for scene in table.scenes],
        frame=table.frame.assign(scene=prefix + table.frame["scene"].astype(str)),
        thumbnails={
            (agent, prefix + scene): jpeg for (agent, scene), jpeg in table.thumbnails.items()
        },
    )


def _check_dimensions(old: Table, new: Table) -> None:
    """Require no new modality, and the same width of each that an agent observes in both."""
    if new.dimensions.keys() - old.dimensions.keys():
        raise InputError(
            f"{new.source} has the features {new.dimensions}, but the game has {old.dimensions}."
        )
    for agent, new_view in new.views.items():
        if (old_view := old.views.get(agent, old.views.get(""))) is None:
            continue
        for modality, size in new_view.dimensions.items():
            old_size = old_view.dimensions[modality]
            if size != old_size and all(
                not np.isnan(view.observations.features[modality]).all()
                for view in (old_view, new_view)
            ):
                raise InputError(
                    f"{new.source} has the features {new_view.dimensions}"
                    f"{f' for {agent}' if agent else ''}, but the game has {old_view.dimensions}."
                )


def _check_same_observations(
    old_rows: pd.DataFrame, new_rows: pd.DataFrame, keys: list[str], source: str
) -> None:
    """Raise InputError unless the rows with equal `keys` have equal features and attention."""

    def index_by_object(rows: pd.DataFrame) -> pd.DataFrame:
        columns = [name for name in rows if name == "attended" or is_feature_column(str(name))]
        return rows.assign(index=rows.groupby(keys).cumcount()).set_index([*keys, "index"])[columns]

    old_values, new_values = index_by_object(old_rows).align(index_by_object(new_rows))
    is_equal = (old_values.eq(new_values) | (old_values.isna() & new_values.isna())).all(axis=1)
    if not is_equal.all():
        raise InputError(
            f"{source}: the game already has a scene {is_equal.index[~is_equal][0][0]}, with "
            "other observations. Give new scenes ids of their own."
        )
