"""Checks the arithmetic of the benchmarks' table."""

import random

from utils.benchmarks.support.rows import Row, percent_more, printed_rows, range_of_median

# All of six samples lie on one side of the median 2 times in 64, and all of five 2 times in 32.
assert range_of_median([3, 1, 2, 6, 5, 4]) == (1, 6)
assert range_of_median([1, 2, 3, 4, 5]) is None
chance = random.Random(1)
ranges = [range_of_median([chance.random() ** 3 for _ in range(21)]) for _ in range(2000)]
assert 1900 <= sum(low <= 0.125 <= high for low, high in ranges) < 1990

# A machine whose speed drifts cancels out of the pairs.
plain = [1, 2, 4, 8, 16, 32, 64]
slower = [time * 1.25 for time in plain]
assert percent_more("w", slower, plain, 10).cells()[1:] == [
    "",
    "25.0 % (25.0 to 25.0)",
    "10 %",
    "missed",
]
assert percent_more("w", slower, plain, 25).verdict() == "met"
assert percent_more("w", [1] + slower[1:], plain, 10).verdict() == "missed within noise"
assert Row("w", 1, None, "x").verdict() == ""

lines = [f"row\tw\t{best}\t{median}\tx\t1.25" for best, median in ((1, 1), (1, 2), (2, 1))]
verdicts = [row.verdict() for row in printed_rows("\n".join(["noise", *lines]))]
assert verdicts == ["met", "missed", "met"], verdicts
