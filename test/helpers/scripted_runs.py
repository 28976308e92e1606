"""Runs whose agents have a given lexicon and word order, independent of any learning."""

import numpy as np
import pandas as pd

from mhng_ros import load_settings, play
from mhng_ros.data.table import read_table

CATEGORY_COUNT = 6
FILLER_WORD = 19


def make_scripted_run(sentences, classes, label_columns=None, **settings):
    """Return a run in which each agent has the sentence structure that `sentences` gives it.

    sentences: agent -> a string such as "fou:0 pix", with one item per position. "fou:0" is an
        observed modality that shows column 0 of `classes`, and whose words name those classes.
        "fou~0" has the same words, but is not observed. "pix" is unobserved, with a filler word.
    classes: (scene_count, column_count), with values below 4. The last 4 scenes are test scenes.
    label_columns: label column name -> column of `classes`.
    """
    rng, frames = np.random.default_rng(0), []
    scene_count = len(classes)
    for agent, sentence in sentences.items():
        columns = {name: classes[:, column] for name, column in (label_columns or {}).items()}
        for modality, _, column in (item.partition(":") for item in sentence.split()):
            if column:
                columns[f"{modality}_0"] = classes[:, int(column)] + rng.normal(
                    0, 0.02, scene_count
                )
        splits = np.where(np.arange(scene_count) < scene_count - 4, "train", "test")
        keys = {"scene": np.arange(scene_count), "agent": agent, "split": splits}
        frames.append(pd.DataFrame(keys | columns))
    defaults = {"preset": "paper", "rounds": 1, "categories": CATEGORY_COUNT, "vocabulary": 20}
    table = read_table(pd.concat(frames, ignore_index=True))
    run = play(table, load_settings(**defaults | settings))
    for name, agent in run.agents.items():
        _load_lexicon(agent, sentences[name].replace("~", ":").split(), classes[:-4])
    return run


def _load_lexicon(agent, items, classes):
    state = agent.learner.to_state()
    log_link = np.full_like(state["log_link"], -20)
    categories, order = np.zeros_like(state["categories"]), []
    for modality, _, column in (item.partition(":") for item in items):
        slot = agent.slots.index(modality)
        order.append(slot)
        words = np.full(len(classes), FILLER_WORD)
        if column:
            categories[:, slot] = classes[:, int(column)]
            words = 4 * int(column) + categories[:, slot]
        log_link[slot * agent.settings.categories + categories[:, slot], words] = 0
    scripted = {
        "categories": categories,
        "order": np.array(order),
        "scene_orders": np.tile(order, (len(classes), 1)),
        "log_link": log_link,
    }
    agent.learner.load_state(state | scripted)
