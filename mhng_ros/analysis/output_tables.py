"""The rows of words.csv and predictions.csv, and of `describe` and `imagine`."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from mhng_ros.analysis.coding import join_rows
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.data.cell_parsing import StringArray
from mhng_ros.data.columns import build_feature_frame, get_feature_columns, get_modality_column
from mhng_ros.game.agent import Agent
from mhng_ros.model.arrays import Floats, Ints


def build_words_table(evaluation: RunEvaluation) -> pd.DataFrame:
    """Return words.csv: one row per scene and agent."""
    agent_count, scene_count, slot_count = evaluation.words.shape
    categories, words, orders = (
        array.swapaxes(0, 1).reshape(-1, slot_count)
        for array in (evaluation.categories, evaluation.words, evaluation.orders)
    )
    splits = np.array(["train", "test"], dtype=object)[evaluation.is_test.astype(int)]
    key_columns = {
        "scene": np.repeat(np.array(evaluation.run.table.scenes, dtype=object), agent_count),
        "agent": np.tile(np.array(evaluation.names, dtype=object), scene_count),
        "split": np.repeat(splits, agent_count),
    }
    word_columns = build_word_columns(
        evaluation.slots, categories, evaluation.decode_words(words), orders
    )
    return pd.concat([pd.DataFrame(key_columns), word_columns], axis=1)


def build_word_columns(
    slots: tuple[str, ...], categories: Ints, words: StringArray, orders: Ints
) -> pd.DataFrame:
    """Return category_<slot>, word_<slot> and sentence. The arrays: (row_count, slot_count)."""
    columns = pd.DataFrame()
    for index, slot in enumerate(slots):
        slot_categories = pd.Series(categories[:, index], dtype="Int64")
        columns[get_modality_column("category", slot)] = slot_categories.mask(slot_categories < 0)
        columns[get_modality_column("word", slot)] = words[:, index]
    return columns.assign(sentence=join_rows(np.take_along_axis(words, orders, axis=1)))


def iter_prediction_tables(evaluation: RunEvaluation) -> Iterator[pd.DataFrame]:
    """Yield predictions.csv by listener: one row per test scene, with the next agent as speaker."""
    scenes = np.array(evaluation.run.table.scenes, dtype=object)[evaluation.is_test]
    names, dimensions = evaluation.names, get_max_dimensions(evaluation.agents)
    for listener, [speaker], features in evaluation.iter_predictions(evaluation.is_test, 1):
        key_columns = {"scene": scenes, "speaker": names[speaker], "listener": names[listener]}
        rows = {modality: values[0] for modality, values in features.items()}
        yield pd.concat([pd.DataFrame(key_columns), build_padded_frame(rows, dimensions)], axis=1)


def get_max_dimensions(agents: Iterable[Agent]) -> dict[str, int]:
    """Return the largest feature count of each modality among `agents`."""
    dimensions: dict[str, int] = {}
    for agent in agents:
        for modality, feature_count in agent.dimensions.items():
            dimensions[modality] = max(feature_count, dimensions.get(modality, 0))
    return dimensions


def build_padded_frame(
    features: Mapping[str, Floats], dimensions: Mapping[str, int]
) -> pd.DataFrame:
    """Return `features` in the columns of `dimensions`, with NaN in those that they lack."""
    return build_feature_frame(features).reindex(columns=get_feature_columns(dimensions))
