"""A picture as three panels: expected, yours and the difference. Shade alone carries the value."""

from dataclasses import dataclass

from grader.results import Picture

Cells = list[list[float | None]]


@dataclass
class Panel:
    title: str
    cells: Cells
    low: float
    high: float

    def level(self, value: float) -> float:
        """From 0 to 1."""
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low))) if self.high > self.low else 0.0


def panels(picture: Picture) -> list[Panel]:
    """Expected and yours share a scale, unless yours is so far off that expected would look flat."""
    difference: Cells = [
        [None if a is None or b is None else abs(a - b) for a, b in zip(*rows)]
        for rows in zip(picture.expected, picture.got)
    ]
    expected, got, both = (
        _range(picture.expected),
        _range(picture.got),
        _range(picture.expected + picture.got),
    )
    shared = both[1] - both[0] <= 5 * (expected[1] - expected[0])
    return [
        Panel("expected", picture.expected, *(both if shared else expected)),
        Panel("yours", picture.got, *(both if shared else got)),
        Panel("difference", difference, 0.0, _range(difference)[1]),
    ]


def _range(cells: Cells) -> tuple[float, float]:
    values = [value for row in cells for value in row if value is not None]
    return min(values, default=0.0), max(values, default=0.0)


def window(difference: Panel, size: int) -> tuple[slice, slice]:
    """The block of at most `size` rows and columns that holds the worst cell."""
    cells = (
        (float("inf") if v is None else v, -i, -j) for i, row in enumerate(difference.cells) for j, v in enumerate(row)
    )
    _, i, j = max(cells)
    top = max(0, min(-i - -i % size, len(difference.cells) - size))
    left = max(0, min(-j - -j % size, len(difference.cells[0]) - size))
    return slice(top, top + size), slice(left, left + size)
