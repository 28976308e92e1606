"""Tables 2 to 5 of the Inter-CSL-PGM paper, and its claims. `runs` has a row for each game."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from mhng_ros.analysis.formatting import format_mean_and_sd
from mhng_ros.data.columns import PAPER_MODALITIES
from mhng_ros.experiments.papers import published
from mhng_ros.experiments.papers.csl_games import DEFAULT_PRESET, SMALL_H2H
from mhng_ros.experiments.papers.findings import (
    SIGNIFICANCE_LEVEL,
    Claim,
    Exhibit,
    compute_p_value,
    evaluate_claim,
    format_p_value,
    format_significance,
)
from mhng_ros.experiments.papers.published import H2H, NO_COMMUNICATION, NO_MEC, PROPOSED

MSE_MODELS = (PROPOSED, NO_MEC, NO_COMMUNICATION, H2H, SMALL_H2H, DEFAULT_PRESET)
# "About doubles" is defined as a ratio that rounds to 2 or more.
MIN_DOUBLING_RATIO = 1.5


class CslResults:
    """The scores of each model, by seed."""

    def __init__(self, runs: pd.DataFrame, modalities: Sequence[str]) -> None:
        self._runs, self._modalities = runs.set_index(["model", "seed"]), modalities

    def get_scores(self, model: str, score: str) -> pd.Series:
        return self._runs.reindex(columns=[score]).xs(model)[score].astype(float)

    def build_tables(self) -> list[Exhibit]:
        units_note = (
            "Squared errors are summed over a modality's features, in those features' units, so "
            "compare the models with each other and not with the published sizes."
        )
        return [
            Exhibit("table2", "Table 2: NMI between words and modalities", self._build_nmi_table()),
            Exhibit(
                "table3",
                "Table 3: categories (ARI) and shared words",
                self._build_ari_kappa_table(),
            ),
            Exhibit(
                "table4", f"Table 4: MSE on novel scenes\n{units_note}", self._build_mse_table()
            ),
            Exhibit(
                "table5",
                "Table 5: MSE on training and novel scenes\nWelch's one-sided t-test that the "
                "novel scenes' is larger. The oracle is given the true categories: where its error "
                "grows too, the novel scenes are harder.",
                self._build_generalization_table(),
            ),
        ]

    def evaluate_claims(self) -> list[Claim]:
        def pair_by_modality(score: str) -> dict[str, tuple[pd.Series, pd.Series]]:
            names = {m: f"{score}_{m}" for m in self._modalities}
            return {
                m: (self.get_scores(PROPOSED, name), self.get_scores(NO_COMMUNICATION, name))
                for m, name in names.items()
            }

        def pair_with(model: str, score: str) -> tuple[pd.Series, pd.Series]:
            return self.get_scores(PROPOSED, score), self.get_scores(model, score)

        with_mec, without_mec = (scores.mean() for scores in pair_with(NO_MEC, "nmi"))
        errors = {
            f"{m} without communication": pair[::-1] for m, pair in pair_by_modality("mse").items()
        }
        claims = [
            Claim(
                "MEC about doubles NMI",
                bool(with_mec >= MIN_DOUBLING_RATIO * without_mec),
                f"{with_mec:.3f} against {without_mec:.3f}, or {with_mec / without_mec:.2f} times "
                f"(needs {MIN_DOUBLING_RATIO}; published 2.1)",
            ),
            evaluate_claim("MEC raises word ARI", {"word ARI": pair_with(NO_MEC, "word_ari")}),
            evaluate_claim("Talking raises kappa in every modality", pair_by_modality("kappa")),
            evaluate_claim("Talking raises EAR", {"EAR": pair_with(NO_COMMUNICATION, "ear")}),
            evaluate_claim("Talking lowers MSE in every modality", errors),
            self._evaluate_generalization_claim(),
        ]
        if (recombined := self.get_scores(PROPOSED, "recombined")).notna().any():
            claims.append(
                Claim(
                    "An unseen pair of shape and color is named by combining known words",
                    bool(recombined.mean() > 0.5),
                    f"both words fit in {recombined.mean():.0%} of cases (needs over half)",
                )
            )
        return claims

    def _compute_mse_p_value(self, model: str, modality: str) -> float:
        """Return the p-value that the MSE is larger on test scenes than on training scenes."""
        test, training = (
            self.get_scores(model, f"{prefix}mse_{modality}") for prefix in ("", "training_")
        )
        return compute_p_value(test, training, paired=False)

    def _evaluate_generalization_claim(self) -> Claim:
        worse_modalities = {
            model: [
                m
                for m in self._modalities
                if self._compute_mse_p_value(model, m) < SIGNIFICANCE_LEVEL
            ]
            for model in (H2H, PROPOSED, NO_MEC, NO_COMMUNICATION)
        }
        evidence = [
            f"{model}: {', '.join(self._format_mse_increase(model, m) for m in names) or 'none'}"
            for model, names in worse_modalities.items()
        ]
        return Claim(
            "Only H2H-G gets worse on novel scenes",
            [model for model, names in worse_modalities.items() if names] == [H2H],
            f"significantly worse for {'; '.join(evidence)}",
        )

    def _format_mse_increase(self, model: str, modality: str) -> str:
        model_growth, oracle_growth = (
            self.get_scores(variant, name).mean()
            / self.get_scores(variant, f"training_{name}").mean()
            - 1
            for variant, name in ((model, f"mse_{modality}"), (PROPOSED, f"oracle_mse_{modality}"))
        )
        return f"{modality} ({model_growth:+.0%}, the oracle {oracle_growth:+.0%})"

    def _build_nmi_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"model": model, "agent": letter.upper()}
            | self._format_comparison(
                model, f"nmi_{letter}", published.NMI.get(model, [None] * 2)[i]
            )
            for model in (*published.NMI, DEFAULT_PRESET)
            for i, letter in enumerate("ab")
        )

    def _build_ari_kappa_table(self) -> pd.DataFrame:
        rows = []
        for model in (*published.ARI, DEFAULT_PRESET):
            published_scores = {
                **{f"ari_{m}": _get_published(published.ARI, model, m) for m in self._modalities},
                **{
                    f"kappa_{m}": _get_published(published.KAPPA, model, m)
                    for m in self._modalities
                },
                "ear": published.EAR.get(model),
                "agreement": None,
                "word_ari": None,
            }
            measured = {
                name: f"{self.get_scores(model, name).mean():.3f}" for name in published_scores
            }
            rows.append({"model": model, "source": "ours"} | measured)
            if model != DEFAULT_PRESET:
                formatted = {
                    name: _format_published(value) for name, value in published_scores.items()
                }
                rows.append({"model": model, "source": "published"} | formatted)
        return pd.DataFrame(rows).replace("nan", "")

    def _build_mse_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"modality": m, "model": model}
            | self._format_comparison(
                model, f"mse_{m}", _get_published(published.TEST_MSE, model, m)
            )
            for m in self._modalities
            for model in MSE_MODELS
        )

    def _build_generalization_table(self) -> pd.DataFrame:
        rows = []
        for m in self._modalities:
            rows += [
                {
                    "modality": m,
                    "model": model,
                    "training": format_mean_and_sd(self.get_scores(model, f"training_mse_{m}")),
                    "test": format_mean_and_sd(self.get_scores(model, f"mse_{m}")),
                    "p": format_p_value(self._compute_mse_p_value(model, m)),
                    "t-test": format_significance(self._compute_mse_p_value(model, m)),
                    "published training": _format_published(
                        _get_published(published.TRAINING_MSE, model, m)
                    ),
                    "published test": _format_published(
                        _get_published(published.TEST_MSE, model, m)
                    ),
                    "published t-test": _get_published(published.T_TESTS, model, m),
                }
                for model in MSE_MODELS
            ]
            oracle = {
                column: format_mean_and_sd(
                    self.get_scores(PROPOSED, f"{prefix}oracle_mse_{m}").head(1)
                )
                for column, prefix in {"training": "training_", "test": ""}.items()
            }
            rows.append({"modality": m, "model": "oracle", **oracle})
        return pd.DataFrame(rows)

    def _format_comparison(self, model: str, score: str, published_value: Any) -> dict[str, str]:
        return {
            "ours": format_mean_and_sd(self.get_scores(model, score)),
            "published": _format_published(published_value),
        }


def _get_published(table: Mapping[str, Sequence[Any]], model: str, modality: str) -> Any:
    return dict(zip(PAPER_MODALITIES, table.get(model, ()), strict=False)).get(modality)


def _format_published(value: float | tuple[float, float] | None) -> str:
    if isinstance(value, tuple):
        return "{:.3f} ± {:.3f}".format(*value)
    return "" if value is None else f"{value:.3f}"
