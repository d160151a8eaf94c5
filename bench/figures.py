"""Sums that the measurements share. Times are in milliseconds and memory in megabytes."""

import itertools
import statistics

Figures = dict[str, float]


def median_gap(stamps: list[float]) -> float:
    return 1000 * statistics.median(later - earlier for earlier, later in itertools.pairwise(stamps))


def rate(stamps: list[float]) -> float:
    """Tasks a second, from the first stamp to the last."""
    return (len(stamps) - 1) / (max(stamps) - min(stamps))
