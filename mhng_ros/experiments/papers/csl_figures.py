"""The figures and Table 6 of the Inter-CSL-PGM paper, from one game."""

from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

from mhng_ros.analysis import figures
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.figures import FIGURE_WIDTH, render_svg, subsample_evenly, truncate_label
from mhng_ros.experiments.papers import published
from mhng_ros.experiments.papers.csl_games import COMBINED_MODALITIES, NovelScene, find_novel_scenes
from mhng_ros.experiments.papers.findings import Exhibit

MIN_CATEGORY_SIZE = 3
MAX_ROWS = 40
THUMBNAILS_PER_ROW = 8
MAX_WORD_BARS = 13


class ThumbnailRow(NamedTuple):
    """A title, and (JPEG or None, caption) pairs."""

    title: str
    thumbnails: list[tuple[bytes | None, str]]


def build_exhibits(evaluation: RunEvaluation) -> list[Exhibit]:
    """Return the exhibits of one game. The paper also shows a single game."""
    plots = {
        "figure6a": ("Figure 6a: word probabilities by modality", figures.draw_words_by_modality),
        "figure6b": ("Figure 6b: word probabilities by category", figures.draw_words_by_category),
        "figure7-positions": ("Figure 7: positions by word", figures.draw_map),
    }
    exhibits = [
        Exhibit(name, title, render_svg(draw, evaluation)) for name, (title, draw) in plots.items()
    ]
    for agent, letter in enumerate("ab"):
        rows = [
            _build_category_row(evaluation, agent, slot, category)
            for slot, categories in enumerate(
                evaluation.categories[agent, evaluation.is_training].T
            )
            for category, size in enumerate(np.bincount(categories))
            if size >= MIN_CATEGORY_SIZE
        ]
        title = f"Figure 7{letter}: agent {letter.upper()}'s categories of three or more scenes"
        exhibits.append(Exhibit(f"figure7{letter}", title, render_svg(_draw_rows, rows[:MAX_ROWS])))
    if set(COMBINED_MODALITIES) <= set(evaluation.slots) and (
        novel_scenes := find_novel_scenes(evaluation.run.table)
    ):
        exhibits += _build_novel_scene_exhibits(evaluation, novel_scenes)
    return exhibits


def _build_novel_scene_exhibits(
    evaluation: RunEvaluation, novel_scenes: list[NovelScene]
) -> list[Exhibit]:
    def get_label(scene: int) -> str:
        return " ".join(evaluation.get_labels(0, m)[scene] for m in COMBINED_MODALITIES[::-1])

    novel = next((n for n in novel_scenes if get_label(n.scene) == "green box"), novel_scenes[0])
    examples = np.concatenate([np.flatnonzero(mask)[:2] for mask in novel.training_masks.values()])
    scenes = [*examples.tolist(), novel.scene]
    headers = [f"({letter}) {get_label(s)}" for letter, s in zip("abcde", scenes, strict=False)]
    words = pd.DataFrame(evaluation.decode_words(evaluation.words[0, scenes]).T, columns=headers)
    words.insert(0, "modality", list(evaluation.slots))
    words["published, (a) to (e)"] = words["modality"].map(published.WORDS)
    thumbnails = [(evaluation.get_thumbnail(0, scene), get_label(scene)) for scene in scenes]
    exhibits = [
        Exhibit(
            "figure9",
            "Figure 9: training scenes, and last a combination that was never seen",
            render_svg(_draw_rows, [ThumbnailRow("(a) to (e)", thumbnails)]),
        ),
        Exhibit("table6", "Table 6: agent A's words for the scenes of figure 9", words),
    ]
    for number, modality in ((10, "color"), (11, "object")):
        slot = evaluation.slots.index(modality)
        category = int(evaluation.categories[0, novel.scene, slot])
        title = f"Figure {number}: the {modality} category of the unseen combination"
        svg = render_svg(_draw_category, evaluation, slot, category)
        exhibits.append(Exhibit(f"figure{number}", title, svg))
    return exhibits


def _build_category_row(
    evaluation: RunEvaluation, agent: int, slot: int, category: int
) -> ThumbnailRow:
    is_member = evaluation.categories[agent, :, slot] == category
    scenes = np.flatnonzero(evaluation.is_training & is_member)
    modality = evaluation.slots[slot]
    word = evaluation.vocabulary[evaluation.words[agent, scenes[0], slot]]
    labels = evaluation.get_labels(agent, modality)
    return ThumbnailRow(
        f"{truncate_label(modality)} {category}\n“{truncate_label(word)}”, {len(scenes)} scenes",
        [
            (evaluation.get_thumbnail(agent, scene), labels[scene])
            for scene in subsample_evenly(scenes, THUMBNAILS_PER_ROW)
        ],
    )


def _draw_rows(figure: Figure, rows: list[ThumbnailRow]) -> None:
    figure.set_size_inches(FIGURE_WIDTH, 0.2 + 0.95 * len(rows))
    _draw_thumbnails(figure.subplots(), rows)


def _draw_category(figure: Figure, evaluation: RunEvaluation, slot: int, category: int) -> None:
    """Plot agent A's word probabilities for one category, above its thumbnails."""
    figure.set_size_inches(FIGURE_WIDTH, 3)
    bar_axes, thumbnail_axes = figure.subplots(2, 1)
    agent = evaluation.agents[0]
    theta = agent.compute_word_probabilities()[evaluation.slots[slot]][category]
    top_words = np.sort(np.argsort(-theta, kind="stable")[:MAX_WORD_BARS])
    labels = [truncate_label(agent.vocabulary.words[word]) for word in top_words]
    bar_axes.bar(labels, theta[top_words], color=figures.COLORS[0])
    bar_axes.set_ylabel("probability")
    _draw_thumbnails(thumbnail_axes, [_build_category_row(evaluation, 0, slot, category)])


def _draw_thumbnails(axes: Axes, rows: list[ThumbnailRow]) -> None:
    for row, (title, thumbnails) in enumerate(rows):
        axes.text(-0.1, row + 0.35, title, ha="right", va="center")
        for column, (jpeg, label) in enumerate(thumbnails):
            if jpeg:
                extent = (column + 0.15, column + 0.85, row + 0.7, row)
                axes.imshow(imread(BytesIO(jpeg), "jpeg"), extent=extent, interpolation="none")
            axes.text(
                column + 0.5, row + 0.74, truncate_label(label), ha="center", va="top", size=8
            )
    axes.set(xlim=(-1.6, THUMBNAILS_PER_ROW), ylim=(max(len(rows), 1), 0), aspect="equal")
    axes.set_axis_off()
