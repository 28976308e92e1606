"""The terminal summary of a finished game."""

from collections import Counter
from typing import Any

from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.formatting import format_columns, replace_control_characters
from mhng_ros.analysis.lexicon import LexiconEntry, build_lexicon
from mhng_ros.analysis.metric_descriptions import describe_scores
from mhng_ros.game.play import Run

MAX_WORDS_PER_SLOT = 12
MAX_AGENT_COLUMNS = 4
MAX_WORD_ORDERS = 4


def format_summary(run: Run | RunEvaluation, metrics: dict[str, Any]) -> str:
    """Return the lexicon, word order, scores and warnings. `metrics` is from `score_run`."""
    evaluation = run if isinstance(run, RunEvaluation) else RunEvaluation(run)
    score_rows = [
        [
            score.description.title,
            "" if score.overall is None else f"{score.overall:.2f}",
            "  ".join(score.format_modality_values()),
        ]
        for score in describe_scores(metrics)
    ]
    sections = [
        format_outcome(evaluation.run),
        format_columns(_build_lexicon_rows(evaluation)),
        replace_control_characters(_format_word_orders(evaluation)),
        format_columns(score_rows),
        "\n".join(f"Warning: {replace_control_characters(text)}" for text in metrics["warnings"]),
    ]
    return "\n\n".join(filter(None, sections))


def format_outcome(run: Run) -> str:
    """Return the numbers of agents, rounds and training scenes, and whether the game settled."""
    agents = "One agent" if len(run.agents) == 1 else f"{len(run.agents)} agents"
    scene_count = int((~run.table.is_test).sum())
    status = {None: "", True: " The lexicon settled.", False: " The lexicon has NOT settled."}
    return (
        f"{agents} played {len(run.history):,} rounds on {scene_count:,} scenes."
        + status[run.settled]
    )


def _format_word_orders(evaluation: RunEvaluation) -> str:
    if evaluation.word_orders is None:
        return ""
    counts = Counter(map(", ".join, evaluation.word_orders))
    if len(counts) == 1:
        return f"Word order: {next(iter(counts))}."
    orders = "; ".join(f"{order} ({count})" for order, count in counts.most_common(MAX_WORD_ORDERS))
    return f"The agents have {len(counts)} word orders: {orders}."


def _build_lexicon_rows(evaluation: RunEvaluation) -> list[list[str]]:
    has_agent_columns = len(evaluation.names) <= MAX_AGENT_COLUMNS
    count_headers = evaluation.names if has_agent_columns else ["agents", "scenes each"]
    lexicon = build_lexicon(evaluation)
    has_labels = any(entry.label for entries in lexicon for entry in entries)

    def format_counts(entry: LexiconEntry) -> list[str]:
        nonzero_counts = entry.scene_counts[entry.scene_counts > 0]
        aggregates = (len(nonzero_counts), nonzero_counts.mean())
        return [f"{n:,.0f}" for n in (entry.scene_counts if has_agent_columns else aggregates)]

    rows = [["modality", "word", *count_headers, "mostly" if has_labels else ""]]
    for slot, entries in zip(evaluation.shared_slot_names, lexicon, strict=True):
        for index, entry in enumerate(entries[:MAX_WORDS_PER_SLOT]):
            label = entry.label and f"{entry.label} ({entry.purity:.0%})"
            rows.append(["" if index else slot or "all", entry.word, *format_counts(entry), label])
        if (omitted_count := len(entries) - MAX_WORDS_PER_SLOT) > 0:
            rows.append(["", f"+{omitted_count} more", *[""] * (len(count_headers) + 1)])
    return rows
