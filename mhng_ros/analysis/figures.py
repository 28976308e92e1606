"""Figures of one game, for the report and the paper reproductions."""

import warnings
from collections.abc import Callable, Sequence
from io import StringIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.lexicon import build_lexicon
from mhng_ros.analysis.scores import compute_word_given_modality
from mhng_ros.model.arrays import Floats, Ints, find_observed_rows

# Okabe and Ito's color-blind-safe palette. Each color has its own marker.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "os^DvP"
MAX_AGENTS = 4
MAX_WORDS = 32
MAX_CATEGORIES = 48
MAX_POINTS = 600
MAX_ROUNDS = 1000
FIGURE_WIDTH = 9.5  # Inches.

_STYLE: Any = {
    "svg.fonttype": "none",  # The viewer renders the text, so any script works.
    "svg.hashsalt": "mhng",  # Makes the output deterministic.
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def render_svg(draw: Callable[..., None], *arguments: Any) -> str:
    """Call `draw(figure, *arguments)`, and return the figure as SVG."""
    buffer = StringIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(layout="constrained")
        draw(figure, *arguments)
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def truncate_label(text: str, max_length: int = 16) -> str:
    """Truncate `text` to `max_length`, and replace the characters that XML forbids."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def subsample_evenly(items: Ints, max_count: int) -> Ints:
    """Return at most `max_count` evenly spaced elements of `items`."""
    return items[np.linspace(0, len(items) - 1, min(max_count, len(items))).astype(int)]


def draw_rounds(figure: Figure, evaluation: RunEvaluation) -> None:
    """Plot agreement, acceptance and the word count by round."""
    figure.set_size_inches(FIGURE_WIDTH, 2.7)
    rate_axes, count_axes = figure.subplots(1, 2, width_ratios=[2, 1])
    history = np.array(evaluation.run.history, dtype=float)
    sample = subsample_evenly(np.arange(len(history)), MAX_ROUNDS)
    rounds, acceptance, agreement, word_counts = history[sample, :4].T
    marker = "o" if len(rounds) < 3 else ""
    rate_axes.plot(rounds, agreement, color=COLORS[0], marker=marker, label="repeated in the reply")
    rate_axes.plot(rounds, acceptance, "--", color=COLORS[1], marker=marker, label="accepted")
    rate_axes.set(xlabel="round", ylabel="fraction of proposed words", ylim=(0, 1.03))
    rate_axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    count_axes.plot(rounds, word_counts, color=COLORS[2], marker=marker)
    count_axes.set(
        xlabel="round", ylabel="distinct words", ylim=(0, 1.1 * max(word_counts.max(), 1))
    )
    for axis in (rate_axes.xaxis, count_axes.xaxis, count_axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))


def draw_words_by_modality(figure: Figure, evaluation: RunEvaluation) -> None:
    """Plot P(word | modality), as in figure 6a of the Inter-CSL-PGM paper."""

    def build_rows(agent: int) -> tuple[list[str], Floats]:
        shared_slots = range(len(evaluation.shared_slots))
        names = [evaluation.get_slot_name(agent, slot) or "all" for slot in shared_slots]
        return names, compute_word_given_modality(evaluation, agent)

    _draw_heat_maps(figure, evaluation, build_rows)


def draw_words_by_category(figure: Figure, evaluation: RunEvaluation) -> None:
    """Plot P(word | category) for each slot's largest categories, as in the paper's figure 6b."""
    max_per_slot = max(MAX_CATEGORIES // len(evaluation.shared_slots), 1)

    def build_rows(agent: int) -> tuple[list[str], Floats]:
        thetas = list(evaluation.agents[agent].compute_word_probabilities().values())
        names, values = [], []
        for shared_slot, slot in enumerate(evaluation.agent_slots[agent]):
            sizes = np.bincount(evaluation.categories[agent, evaluation.is_training, slot])
            largest = np.argsort(-sizes, kind="stable")[
                : min(np.count_nonzero(sizes), max_per_slot)
            ]
            prefix = truncate_label(evaluation.get_slot_name(agent, shared_slot), 12) or "category"
            names += [f"{prefix} {category}" for category in largest]
            values.append(thetas[slot][largest])
        return names, np.vstack(values)

    _draw_heat_maps(figure, evaluation, build_rows)


def _draw_heat_maps(
    figure: Figure,
    evaluation: RunEvaluation,
    build_rows: Callable[[int], tuple[Sequence[str], Floats]],
) -> None:
    lexicon = build_lexicon(evaluation)
    max_per_slot = max(MAX_WORDS // len(lexicon), 1)
    words = list(dict.fromkeys(e.word for entries in lexicon for e in entries[:max_per_slot]))
    panels = [build_rows(agent) for agent in range(min(len(evaluation.agents), MAX_AGENTS))]
    grid = _add_agent_axes(figure, evaluation, 1.2 + 0.16 * max(len(names) for names, _ in panels))
    max_value = max(float(values.max()) for _, values in panels)
    for axes, agent, (names, values) in zip(grid, evaluation.agents, panels, strict=False):
        # The index -1 of an unknown word selects the appended column of zeros.
        columns = [agent.vocabulary.index.get(word, -1) for word in words]
        matrix = np.pad(values, ((0, 0), (0, 1)))[:, columns]
        image = axes.imshow(
            matrix, "Blues", vmin=0, vmax=max_value, aspect="auto", interpolation="none"
        )
        axes.set_xticks(range(len(words)), map(truncate_label, words), rotation=90)
        axes.set_yticks(range(len(names)), map(truncate_label, names))
        axes.tick_params(length=0)
        axes.spines[:].set(visible=True, color="0.8")
    figure.colorbar(image, ax=grid, label="probability", fraction=0.03, pad=0.02)


def select_map_modalities(evaluation: RunEvaluation) -> tuple[int, list[str]]:
    """Return the shared slot that `draw_map` plots, and its modality for each plotted agent.

    `position` is preferred.
    """
    shared_slots = evaluation.shared_slots
    shared_slot = next((i for i, slots in enumerate(shared_slots) if "position" in slots), 0)
    candidates = sorted(evaluation.modalities, key=lambda modality: modality != "position")
    return shared_slot, [
        evaluation.get_slot_name(agent, shared_slot)
        or next((m for m in candidates if evaluation.has_features(agent, m)), candidates[0])
        for agent in range(min(len(evaluation.agents), MAX_AGENTS))
    ]


def draw_map(figure: Figure, evaluation: RunEvaluation) -> None:
    """Plot the attended objects in one modality, with one marker style per word."""
    shared_slot, modalities = select_map_modalities(evaluation)
    entries = build_lexicon(evaluation)[shared_slot][:MAX_WORDS]
    legend_handles = {}
    for agent, axes in enumerate(_add_agent_axes(figure, evaluation, 3.6)):
        features = evaluation.get_attended_features(agent, modalities[agent])
        name = truncate_label(modalities[agent])
        scene_mask = evaluation.is_training & find_observed_rows(features)
        scenes = subsample_evenly(np.flatnonzero(scene_mask), MAX_POINTS)
        if len(scenes) == 0:
            axes.text(0.5, 0.5, f"does not observe {name}", ha="center")
            axes.set_axis_off()
            continue
        points = _project_to_2d(features[scenes])
        words = evaluation.shared_words[agent, scenes, shared_slot]
        for rank, entry in enumerate(entries):
            color, marker = COLORS[rank % len(COLORS)], MARKERS[rank % len(MARKERS)]
            [legend_handles[entry.word]] = axes.plot(
                *points[words == entry.code].T, marker, color=color, markersize=5, alpha=0.8
            )
        is_rare = ~np.isin(words, [entry.code for entry in entries])
        axes.plot(*points[is_rare].T, ".", color="0.7", zorder=1)
        if features.shape[1] == 2:
            axes.set(xlabel=f"{name}_0", ylabel=f"{name}_1")
        else:
            axes.set(xlabel="first principal component", ylabel="second")
    labels = [truncate_label(word) for word in legend_handles]
    figure.legend(
        legend_handles.values(), labels, loc="outside right center", ncols=1 + (len(labels) > 16)
    )


def _project_to_2d(features: Floats) -> Floats:
    """Return two-column `features` unchanged, and others as two principal components."""
    if features.shape[1] == 2:
        return features
    left, singular_values, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    return np.pad(left * singular_values, ((0, 0), (0, 1)))[:, :2]


def _add_agent_axes(figure: Figure, evaluation: RunEvaluation, row_height: float) -> list[Axes]:
    """Add a titled subplot for each of the first MAX_AGENTS agents, in two columns."""
    names = evaluation.names[:MAX_AGENTS]
    row_count, column_count = (len(names) + 1) // 2, min(len(names), 2)
    figure.set_size_inches(FIGURE_WIDTH * (0.2 + 0.4 * column_count), row_height * row_count)
    return [
        figure.add_subplot(row_count, column_count, index + 1, title=truncate_label(name, 40))
        for index, name in enumerate(names)
    ]
