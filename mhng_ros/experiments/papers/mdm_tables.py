"""The tables, claims and figures of the Inter-MDM paper. `runs` has a row for each game."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mhng_ros.analysis.figures import (
    COLORS,
    FIGURE_WIDTH,
    MARKERS,
    render_svg,
    subsample_evenly,
    truncate_label,
)
from mhng_ros.analysis.formatting import format_mean_and_sd
from mhng_ros.experiments.papers import published
from mhng_ros.experiments.papers.findings import (
    Claim,
    Exhibit,
    compute_p_value,
    evaluate_claim,
    format_significance,
)
from mhng_ros.experiments.papers.mdm_games import ACCEPTANCE_TITLES, INTER_DM, CrossModalInference

# The naming game is close to the top line if its ARI is at most this much lower.
MAX_ARI_GAP = 0.05
EXAMPLE_COUNT = 6
_MISSING_MODALITY_CONDITIONS = ("2", "3", "4")
_KEY_COLUMNS = ["condition", "pattern", "agent A", "agent B"]


class MdmResults:
    """The scores of each condition and acceptance rule, by seed."""

    def __init__(self, runs: pd.DataFrame, modalities: Sequence[str]) -> None:
        self._runs, self._modalities = runs, modalities

    def get_scores(self, condition: str, rule: str, score: str) -> pd.Series:
        """Return `score` by seed, averaged over the patterns of `condition`."""
        runs = self._runs
        selected = runs[(runs["condition"] == condition) & (runs["acceptance"] == rule)]
        return selected.groupby("seed")[score].mean()

    def build_exhibits(self, inference: CrossModalInference) -> list[Exhibit]:
        note = (
            "Marks are one-sided t-tests, paired by seed: of the naming game above a baseline, "
            "and of the top line above the naming game."
        )
        tables = [
            Exhibit(
                "inter-dm" if name == INTER_DM else f"condition{name}",
                (f"{name}: both have one modality" if name == INTER_DM else f"Condition {name}")
                + f"\n{note}",
                self._build_condition_table(self._runs[self._runs["condition"] == name]),
            )
            for name in ("1", *_MISSING_MODALITY_CONDITIONS, INTER_DM)
        ]
        samples = subsample_evenly(np.argsort(inference.labels, kind="stable"), EXAMPLE_COUNT)
        return [
            Exhibit("ari", "Agent B's categories in every condition", render_svg(self._draw_aris)),
            *tables,
            Exhibit(
                "subsets",
                "Table 11: agent B alone, with each subset of modalities\nThe published values "
                "are for other data, the authors' 40 real objects.",
                self._build_subset_table(),
            ),
            Exhibit(
                "cross-modal",
                "Table 12: B's prediction from A's word, against B's observation\nRecall is how "
                "often B's nearest training scene has the correct label.",
                self._build_cross_modal_table(),
            ),
            Exhibit(
                "recall",
                "Figure 6: six objects, from the first seed's game\nBars are B's observation, the "
                "line is its prediction, and dots are its nearest training scene.",
                render_svg(_draw_recall, inference, samples),
            ),
        ]

    def evaluate_claims(self) -> list[Claim]:
        def pair_with(baseline: str) -> dict[str, tuple[pd.Series, pd.Series]]:
            return {
                f"condition {c}": (
                    self.get_scores(c, "mh", "ari_b"),
                    self.get_scores(c, baseline, "ari_b"),
                )
                for c in _MISSING_MODALITY_CONDITIONS
            }

        conditions = ("1", *_MISSING_MODALITY_CONDITIONS)
        kappas = {c: self.get_scores(c, "mh", "kappa").mean() for c in conditions}
        gaps = {
            c: max(
                (self.get_scores(c, "joint", s) - self.get_scores(c, "mh", s)).mean()
                for s in ("ari_a", "ari_b")
            )
            for c in conditions
        }
        cosine, jsd = (
            {r: self._average_over_modalities(r, s) for r in ACCEPTANCE_TITLES}
            for s in ("cosine", "jsd")
        )
        return [
            Claim(
                "The agents share their signs in every condition",
                bool(min(kappas.values()) >= published.ALMOST_PERFECT_KAPPA),
                f"kappa {_format_by_condition(kappas)} (needs {published.ALMOST_PERFECT_KAPPA})",
            ),
            Claim(
                "The naming game comes close to the top line",
                bool(max(gaps.values()) <= MAX_ARI_GAP),
                f"the larger of the agents' shortfalls in ARI is {_format_by_condition(gaps)} "
                f"(at most {MAX_ARI_GAP})",
            ),
            evaluate_claim(
                "Talking raises the ARI of an agent that lacks a modality", pair_with("never")
            ),
            evaluate_claim(
                "For that agent, the naming game beats accepting all", pair_with("always")
            ),
            *(
                evaluate_claim(
                    f"Cross-modal inference is better than with {ACCEPTANCE_TITLES[rule]}",
                    {
                        "cosine": (cosine["mh"], cosine[rule]),
                        "baseline's JSD": (jsd[rule], jsd["mh"]),
                    },
                )
                for rule in ("never", "always")
            ),
        ]

    def _average_over_modalities(self, rule: str, score: str) -> pd.Series:
        scores = [
            self.get_scores("1", rule, f"{score}_{modality}") for modality in self._modalities
        ]
        return pd.concat(scores, axis=1).mean(axis=1)

    @staticmethod
    def _build_condition_table(runs: pd.DataFrame) -> pd.DataFrame:
        rows = []
        for pattern, games in runs.groupby(_KEY_COLUMNS[1:], sort=False):
            by_rule = {rule: games[games["acceptance"] == rule] for rule in ACCEPTANCE_TITLES}
            for rule, rule_games in by_rule.items():
                row = dict(zip(_KEY_COLUMNS[1:], pattern, strict=True))
                row["communication"] = ACCEPTANCE_TITLES[rule]
                for agent in "AB":
                    column = f"ari_{agent.lower()}"
                    mh_aris, aris = by_rule["mh"][column], rule_games[column]
                    pair = (aris, mh_aris) if rule == "joint" else (mh_aris, aris)
                    row[f"ARI {agent}"] = format_mean_and_sd(aris)
                    row[f"test {agent}"] = (
                        "" if rule == "mh" else format_significance(compute_p_value(*pair))
                    )
                rows.append(row | {"kappa": format_mean_and_sd(rule_games["kappa"])})
        return pd.DataFrame(rows)

    def _build_subset_table(self) -> pd.DataFrame:
        runs = self._runs
        baseline = runs[(runs["acceptance"] == "never") & runs["condition"].isin(["1", "2", "3"])]
        aris = baseline.groupby("agent B", sort=False)["ari_b"].agg(format_mean_and_sd)
        table = pd.DataFrame({"modalities": aris.index, "ARI": aris.to_numpy()})
        return table.assign(published=table["modalities"].map(published.SUBSET_ARI))

    def _build_cross_modal_table(self) -> pd.DataFrame:
        scores = [f"{name}_{m}" for name in ("cosine", "jsd") for m in self._modalities]
        return pd.DataFrame(
            {"communication": title}
            | {
                score: format_mean_and_sd(self.get_scores("1", rule, score))
                for score in (*scores, "recall")
            }
            for rule, title in ACCEPTANCE_TITLES.items()
        )

    def _draw_aris(self, figure: Figure) -> None:
        figure.set_size_inches(FIGURE_WIDTH, 5)
        axes = figure.subplots()
        for i, (rule, title) in enumerate(ACCEPTANCE_TITLES.items()):
            games = self._runs[self._runs["acceptance"] == rule]
            aris = games.groupby(_KEY_COLUMNS, sort=False)["ari_b"].agg(["mean", "std"])
            rows = np.arange(len(aris)) + 0.18 * (i - 1.5)
            mean, deviation = aris["mean"], aris["std"]
            axes.errorbar(
                mean, rows, xerr=deviation, fmt=MARKERS[i], c=COLORS[i], ms=4, label=title
            )
        names = [f"{name}: A {a}, B {b}" for name, _, a, b in aris.index]
        axes.set_yticks(range(len(names)), [truncate_label(name, 60) for name in names])
        axes.hlines(np.arange(len(names)) + 0.5, 0, 1, color="0.9", linewidth=0.8)
        axes.set(xlabel="ARI of agent B (mean and SD)", xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
        figure.legend(loc="outside upper right", ncols=4)


def _format_by_condition(by_condition: dict[str, float]) -> str:
    values = ", ".join(f"{value:.3f}" for value in by_condition.values())
    return f"{values} in conditions 1 to 4"


def _draw_recall(figure: Figure, inference: CrossModalInference, scenes: Sequence[int]) -> None:
    figure.set_size_inches(FIGURE_WIDTH, 0.4 + 0.85 * len(scenes))
    grid = figure.subplots(len(scenes), len(inference.predicted), squeeze=False)
    for row, scene in zip(grid, scenes, strict=True):
        nearest = inference.nearest_scenes[scene]
        for axes, (modality, predicted) in zip(row, inference.predicted.items(), strict=True):
            observed = inference.observed[modality]
            bins = np.arange(observed.shape[1])
            axes.stairs(observed[scene], np.append(bins, len(bins)) - 0.5, fill=True, color="0.82")
            axes.plot(bins, predicted[scene], color=COLORS[0], linewidth=1)
            axes.plot(bins, observed[nearest], ".", color=COLORS[1], markersize=3)
            axes.set(
                xticks=[], yticks=[], title=truncate_label(modality) if scene == scenes[0] else ""
            )
        names = map(
            truncate_label,
            (inference.labels[scene], inference.words[scene], inference.labels[nearest]),
        )
        text = "A sees {}\nand says “{}”\nB recalls {}".format(*names)
        row[0].set_ylabel(text, rotation=0, ha="right", va="center")
