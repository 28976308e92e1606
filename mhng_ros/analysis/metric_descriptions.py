"""The title and one-line description of each score, for the summary and the report."""

from typing import Any, NamedTuple


class MetricDescription(NamedTuple):
    title: str
    text: str


METRIC_DESCRIPTIONS = {
    "agreement": MetricDescription(
        "Agreement",
        "How often two agents have the same word for a training scene after the game. The maximum "
        "is 1, which a single word for all scenes also reaches.",
    ),
    "independent_agreement": MetricDescription(
        "Independent agreement",
        "How often two agents give a training scene the same word from their own observations "
        "alone. An agent has no word for a modality that it does not observe.",
    ),
    "word_ari": MetricDescription(
        "Word ARI",
        "How well the words match the true concepts. 1 is one word per concept, and 0 is chance.",
    ),
    "ari": MetricDescription(
        "Category ARI",
        "How well each agent's categories match the true labels. 1 is exact, and 0 is chance.",
    ),
    "kappa": MetricDescription(
        "Kappa", "Agreement corrected for chance. 1 is perfect, and 0 is chance."
    ),
    "ear": MetricDescription(
        "EAR", "How often two agents assign a sentence position to the same modality."
    ),
    "nmi": MetricDescription(
        "NMI",
        "The normalized mutual information of a word and its modality. A perfect lexicon of 13 "
        "words in four modalities has 0.74.",
    ),
    "topsim": MetricDescription(
        "Topographic similarity", "Whether similar scenes have similar sentences. The maximum is 1."
    ),
    "posdis": MetricDescription(
        "Positional disentanglement",
        "Whether each sentence position encodes a single attribute. The maximum is 1.",
    ),
    "bosdis": MetricDescription(
        "Bag-of-symbols disentanglement",
        "Whether each word, at any position, encodes a single attribute. The maximum is 1.",
    ),
    "test_agreement": MetricDescription(
        "Agreement on new scenes", "Agreement on the test scenes, which were not in the game."
    ),
    "test_word_ari": MetricDescription("Word ARI on new scenes", "Word ARI on the test scenes."),
    "referential_success": MetricDescription(
        "Referential success",
        "How often a listener chooses the attended object among those of a test scene, from the "
        "sentence alone.",
    ),
    "referential_chance": MetricDescription(
        "Referential chance", "The referential success of a uniformly random choice."
    ),
    "mse": MetricDescription(
        "Prediction error",
        "The squared distance between the features that a listener predicts from a sentence and "
        "those that it observes in a test scene, in the table's units. Lower is better.",
    ),
    "oracle_mse": MetricDescription(
        "Oracle's error", "The prediction error of a listener that is given the true category."
    ),
}


class DescribedScore(NamedTuple):
    """A score's description and values. `overall` is None if modalities cannot be averaged."""

    description: MetricDescription
    overall: float | None
    by_modality: dict[str, float]

    def format_modality_values(self) -> list[str]:
        """Return strings such as "color 0.93". Prediction errors get three significant digits."""
        format_spec = ".3g" if self.overall is None else ".2f"
        return [f"{modality} {value:{format_spec}}" for modality, value in self.by_modality.items()]


def describe_scores(metrics: dict[str, Any]) -> list[DescribedScore]:
    """Return the scores in `metrics`, in the order of METRIC_DESCRIPTIONS."""
    scores = []
    for name, description in METRIC_DESCRIPTIONS.items():
        by_modality = {
            key.removeprefix(f"{name}_"): value
            for key, value in metrics.items()
            if key.startswith(f"{name}_")
        }
        if name in metrics or by_modality:
            scores.append(DescribedScore(description, metrics.get(name), by_modality))
    return scores
