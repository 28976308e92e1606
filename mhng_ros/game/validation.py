"""Checks that an agent can learn from, or describe, the given observations."""

from dataclasses import replace

import numpy as np

from mhng_ros import limits
from mhng_ros.data.table import Table
from mhng_ros.errors import InputError
from mhng_ros.game.parts import HISTOGRAM_MODELS, SINGLE_SIGN_MODELS
from mhng_ros.game.players import get_player_views
from mhng_ros.model.arrays import Floats, find_observed_rows
from mhng_ros.model.observations import Observations
from mhng_ros.settings import Settings

# How many arrays of each shape a Gibbs agent keeps, and how many more one step allocates.
_KEPT_LEXICON_ARRAYS = 2
_TEMPORARY_LEXICON_ARRAYS = 5
_TEMPORARY_ARRAYS = 2


def select_dimensions(observations: Observations, settings: Settings) -> dict[str, int]:
    """Return the feature count of each modality that `settings.modalities` selects."""
    available = {modality: values.shape[1] for modality, values in observations.features.items()}
    if unknown := [modality for modality in settings.modalities if modality not in available]:
        raise InputError(
            f"There is no modality `{unknown[0]}`. Choose from {', '.join(available)}."
        )
    selected = settings.modalities or available
    return {modality: size for modality, size in available.items() if modality in selected}


def validate_observations(
    observations: Observations, dimensions: dict[str, int], settings: Settings
) -> Observations:
    """Validate `observations`, and return them with exactly the modalities of `dimensions`.

    A modality that they lack is unobserved (NaN).
    """
    if not dimensions.keys() & observations.features.keys():
        raise InputError(f"The observations need at least one of {', '.join(dimensions)}.")
    features = {}
    for modality, size in dimensions.items():
        unobserved = np.broadcast_to(np.nan, (len(observations.scene_of_row), size))
        values = np.asarray(observations.features.get(modality, unobserved), float)
        # An unobserved modality has the table's width, which may be another agent's.
        is_placeholder = values.shape[1] != size and np.isnan(values).all()
        features[modality] = unobserved if is_placeholder else values
        _check_modality(modality, features[modality], size, settings)
    return replace(observations, features=features)


def check_memory(table: Table, settings: Settings) -> None:
    """Raise InputError if the Gibbs learner's arrays would exceed this process's memory limit.

    The prototype learner allocates for the categories and words in use, not for their maximums.
    """
    if settings.learner != "gibbs":
        return
    required, limit = estimate_gibbs_bytes(table, settings), limits.get_memory_limit()
    if required > limit:
        raise InputError(
            f"The gibbs learner needs about {required / 1e9:,.1f} GB on {table.source} with "
            f"`vocabulary` {settings.vocabulary:,}, `categories` {settings.categories:,} and "
            f"{len(get_player_views(table, settings))} agents, but the memory limit is "
            f"{limit / 1e9:,.1f} GB. Lower them, or use the default preset."
        )


def estimate_gibbs_bytes(table: Table, settings: Settings) -> int:
    """Estimate the peak size of all the players' float64 arrays that grow with the settings."""
    views = get_player_views(table, settings).values()
    dimensions = [select_dimensions(view.observations, settings) for view in views]
    slot_count = 1 if settings.model in SINGLE_SIGN_MODELS else len(dimensions[0])
    lexicon = slot_count * settings.categories * settings.vocabulary
    exponent = 1 if settings.model in HISTOGRAM_MODELS else 2  # A histogram, or a covariance.
    emissions = [
        settings.categories * size**exponent for sizes in dimensions for size in sizes.values()
    ]
    scene_count = np.count_nonzero(~table.is_test)
    proposals = scene_count * slot_count * settings.vocabulary
    kept = _KEPT_LEXICON_ARRAYS * lexicon * len(views) + sum(emissions)
    temporary = max(
        _TEMPORARY_LEXICON_ARRAYS * lexicon,
        _TEMPORARY_ARRAYS * max(*emissions, proposals, scene_count * settings.categories),
    )
    return int(8 * (kept + temporary))


def _check_modality(modality: str, values: Floats, size: int, settings: Settings) -> None:
    if values.shape[1] != size:
        raise InputError(
            f"`{modality}` has {values.shape[1]} features, but the agent learned from {size}. "
            "Extract them in the same way as for the game."
        )
    is_observed = find_observed_rows(values)[:, None]
    if not np.where(is_observed, np.abs(values) <= limits.MAX_MAGNITUDE, np.isnan(values)).all():
        raise InputError(f"`{modality}` has a row that is partly NaN, or is not finite.")
    if settings.model in HISTOGRAM_MODELS:
        if (values < 0).any():
            raise InputError(
                f"`{modality}` has negative values, but {settings.model} takes counts. "
                "For other features use the model h2h or inter-csl."
            )
    elif settings.learner == "gibbs" and size > limits.MAX_FULL_COVARIANCE_DIMENSIONS:
        raise InputError(
            f"`{modality}` has {size} features, and the paper's Gaussians take at most "
            f"{limits.MAX_FULL_COVARIANCE_DIMENSIONS}. Reduce them, or use the default preset."
        )
