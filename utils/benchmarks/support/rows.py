"""A line of the table: its figures, how they come from samples, and its verdict."""

import math
import statistics
from typing import Iterator, List, NamedTuple, Optional, Sequence, Tuple


class Row(NamedTuple):
    """Lower is better. A target is the most that the median should be; or the only figure, if
    there is no median."""

    work: str
    best: Optional[float]
    median: Optional[float]
    unit: str
    target: Optional[float] = None
    median_range: Optional[Tuple[float, float]] = None

    def verdict(self) -> str:
        figure = self.best if self.median is None else self.median
        if figure is None or self.target is None:
            return ""
        low, high = self.median_range or (figure, figure)
        doubt = " within noise" if low <= self.target < high else ""
        return ("met" if figure <= self.target else "missed") + doubt

    def cells(self) -> List[str]:
        best, median = (
            "" if figure is None else f"{digits(figure)} {self.unit}"
            for figure in (self.best, self.median)
        )
        if self.median_range:
            median += " ({} to {})".format(*map(digits, self.median_range))
        target = "" if self.target is None else f"{self.target:g} {self.unit}"
        return [self.work, best, median, target, self.verdict()]


def digits(figure: float) -> str:
    size = abs(figure)
    return f"{figure:.{0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.1 else 3}f}"


def range_of_median(samples: Sequence[float]) -> Optional[Tuple[float, float]]:
    """Holds the true median 95 times in 100, whatever the distribution. It takes six samples."""
    ordered, count = sorted(samples), len(samples)
    found, below = None, 0
    for rank in range(count // 2):
        below += math.comb(count, rank)
        if 2 * below / 2**count <= 0.05:
            found = ordered[rank], ordered[-1 - rank]
    return found


def percent(figure: float, plain: float) -> float:
    return 100 * (figure / plain - 1)


def percent_more(
    work: str, samples: Sequence[float], plain: Sequence[float], target: Optional[float] = None
) -> Row:
    """For whole runs, taken in turns. The fastest of so few is luck, so it is not given."""
    more = [percent(sample, before) for sample, before in zip(samples, plain)]
    return Row(work, None, statistics.median(more), "%", target, range_of_median(more))


def printed_rows(output: str) -> Iterator[Row]:
    """The rows that bench.h has printed."""
    for line in output.splitlines():
        if line.startswith("row\t"):
            work, best, median, unit, target = line.split("\t")[1:]
            yield Row(work, float(best), float(median), unit, float(target) or None)
