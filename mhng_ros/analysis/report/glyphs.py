"""Small SVG plots of features, for modalities that have no thumbnail."""

from typing import Literal, NamedTuple

import numpy as np

from mhng_ros.analysis.figures import subsample_evenly
from mhng_ros.model.arrays import Floats, find_observed_rows

MAX_BARS = 32
MAX_DOTS = 40
MAX_SAMPLE_SIZE = 2000


class Glyph(NamedTuple):
    """Two SVG paths in a 100 x 100 view box: the plotted features, and a reference."""

    plot_type: Literal["map", "bars"]
    foreground: str
    background: str


class GlyphRenderer:
    """Plots one agent's features of one modality, at a fixed scale.

    Two features give a scatter plot. Any other count gives bars of the offsets from the mean.
    """

    def __init__(self, features: Floats) -> None:
        """features: (scene_count, feature_count), which set the scale. NaN rows are ignored."""
        self._sample = _sample_observed_rows(features, MAX_SAMPLE_SIZE)
        if len(self._sample):
            ranges = np.ptp(self._sample, axis=0)
            self._bar_columns = np.sort(np.argsort(-ranges, kind="stable")[:MAX_BARS])
            self._minimum, self._mean = self._sample.min(axis=0), self._sample.mean(axis=0)
            self._scale = np.where(ranges > 0, ranges, 1)

    def render(self, foreground: Floats, background: Floats | None = None) -> Glyph | None:
        """Plot two arrays of (row_count, feature_count). Return None if nothing is observed.

        The default `background` of a scatter plot is a sample of all scenes.
        """
        if not len(self._sample) or not find_observed_rows(foreground).any():
            return None
        if self._sample.shape[1] == 2:
            background = self._sample if background is None else background
            return Glyph("map", self._render_dots(foreground), self._render_dots(background))
        background_path = "" if background is None else self._render_bars(background)
        return Glyph("bars", self._render_bars(foreground), background_path)

    def _render_dots(self, features: Floats) -> str:
        sample = _sample_observed_rows(features, MAX_DOTS)
        points = 10 + 80 * np.clip((sample - self._minimum) / self._scale, 0, 1)
        return "".join(f"M{x:.0f} {100 - y:.0f}h0" for x, y in points)

    def _render_bars(self, features: Floats) -> str:
        if not (is_observed := find_observed_rows(features)).any():
            return ""
        offsets = (features[is_observed].mean(axis=0) - self._mean) / self._scale
        step = 100 / len(self._bar_columns)
        return "".join(
            f"M{(index + 0.1) * step:.1f} 50v{-height:.0f}h{0.8 * step:.1f}V50z"
            for index, height in enumerate(np.clip(75 * offsets[self._bar_columns], -48, 48))
        )


def _sample_observed_rows(features: Floats, max_count: int) -> Floats:
    return features[subsample_evenly(np.flatnonzero(find_observed_rows(features)), max_count)]
