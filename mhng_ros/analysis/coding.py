"""Integer codes for words and labels, as the metrics take them. -1 is a missing value."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mhng_ros.data.cell_parsing import StringArray
from mhng_ros.model.arrays import Ints


def codes(texts: ArrayLike) -> Ints:
    """Return an integer code for each string in `texts`, in the same shape, and -1 for ""."""
    array = np.asarray(texts, dtype=object)
    indices, unique_texts = pd.factorize(array.ravel())
    return np.where((unique_texts == "")[indices], -1, indices).reshape(array.shape)


def encode_rows(values: Ints) -> Ints:
    """Return one code per distinct row of (row_count, column_count), -1 for a row of only -1."""
    row_codes = np.zeros(len(values), dtype=np.int64)
    for column in values.T:
        row_codes = pd.factorize(row_codes * (column.max(initial=0) + 2) + column + 1)[0]
    return np.where((values >= 0).any(axis=1), row_codes, -1)


def join_rows(texts: StringArray) -> StringArray:
    """Join the non-empty strings of each row of (row_count, column_count) with spaces."""
    _, first_rows, inverse = np.unique(
        encode_rows(codes(texts)), return_index=True, return_inverse=True
    )
    unique_rows = [" ".join(filter(None, row)) for row in texts[first_rows].tolist()]
    return np.array(unique_rows, dtype=object)[inverse]
