"""Scores both presets on labelled tables, as means over seeds."""

import click
import pandas as pd
from joblib import Parallel, delayed

import mhng_ros as mhng
from mhng_ros.data.table import Table

SCORE_PATTERN = r"^(ari|kappa$|ear|agreement|word_ari|word_orders|rounds|referential_s)"


def compute_scores(table: Table, **settings: object) -> dict[str, float]:
    scores = mhng.score_run(mhng.play(table, mhng.load_settings(**settings)))
    return {name: value for name, value in scores.items() if isinstance(value, int | float)}


def compute_mean_scores(table: Table, seeds: int, **settings: object) -> pd.Series:
    """Return the main scores, and each modality's prediction error over the oracle's."""
    runs = Parallel(-1)(
        delayed(compute_scores)(table, seed=seed, **settings) for seed in range(seeds)
    )
    mean = pd.DataFrame(runs).mean()
    oracle = mean.filter(like="oracle_").rename(lambda name: name.removeprefix("oracle_"))
    ratios = (mean[oracle.index] / oracle).add_suffix(" / oracle")
    return pd.concat([mean.filter(regex=SCORE_PATTERN), ratios])


def measure_held_out_naming(table: Table) -> pd.DataFrame:
    """Leave each scene out in turn, and name it. The baseline copies the nearest scene."""
    hits = []
    (view,) = table.views.values()
    for index, scene in enumerate(table.scenes):
        is_held_out = table.frame["scene"] == scene
        run = mhng.play(table.frame[~is_held_out], mhng.load_settings(model="csl"))
        description = mhng.describe(run, table.frame[is_held_out])
        for modality, values in view.observations.features.items():
            attended, truth = values[view.observations.attended], view.labels[modality]
            distances = pd.Series(((attended - attended[index]) ** 2).sum(axis=1)).drop(index)
            predictions = [description[f"word_{modality}"].iloc[0], truth[distances.idxmin()]]
            hits.append([prediction == truth[index] for prediction in predictions])
    return pd.DataFrame(hits, columns=["default", "nearest neighbor"])


@click.command()
@click.argument("tables", nargs=-1, required=True)
@click.option("--model", default="inter-csl", show_default=True)
@click.option("--acceptance", default="mh", show_default=True)
@click.option("--seeds", default=10, show_default=True)
def main(tables: tuple[str, ...], model: str, acceptance: str, seeds: int) -> None:
    """Print each table's scores. With --model csl, the labels must be the tutor's words."""
    for table in map(mhng.read_table, tables):
        columns = {
            preset: compute_mean_scores(
                table, seeds, preset=preset, model=model, acceptance=acceptance
            )
            for preset in ("default", "paper")
        }
        print(f"\n{table.source}\n{pd.DataFrame(columns).round(2).to_string()}")
        if model == "csl":
            print(f"Held-out accuracy:\n{measure_held_out_naming(table).mean().to_string()}")


if __name__ == "__main__":
    main()
