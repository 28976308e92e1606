"""One agent's observations. They hold no labels, so that none can reach a learner."""

from dataclasses import dataclass

import numpy as np

from mhng_ros.model.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Observations:
    """One row for each object that an agent observed.

    features: modality -> (row_count, feature_count). A row of NaN was not observed.
    scene_of_row: (row_count,), the index of each row's scene.
    attended: (scene_count,), the row of each scene's attended object (A_d).
    """

    features: dict[str, Floats]
    scene_of_row: Ints
    attended: Ints

    def select(self, scenes: Bools) -> "Observations":
        """Return the scenes that the (scene_count,) mask `scenes` selects."""
        rows = scenes[self.scene_of_row]
        return Observations(
            {modality: values[rows] for modality, values in self.features.items()},
            (np.cumsum(scenes) - 1)[self.scene_of_row[rows]],
            (np.cumsum(rows) - 1)[self.attended[scenes]],
        )

    def concatenate(self, other: "Observations") -> "Observations":
        """Return these scenes followed by those of `other`."""
        return Observations(
            {
                modality: np.concatenate([values, other.features[modality]])
                for modality, values in self.features.items()
            },
            np.concatenate([self.scene_of_row, other.scene_of_row + len(self.attended)]),
            np.concatenate([self.attended, other.attended + len(self.scene_of_row)]),
        )
