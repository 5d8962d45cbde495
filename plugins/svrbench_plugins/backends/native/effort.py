"""How much a solve has done, and how much more it may do before the next decision."""

from dataclasses import dataclass

_LONGEST_CALL = 2e8  # nanoseconds in compiled code, where Ctrl-C has to wait


@dataclass
class Effort:
    """Time here is modelled from counts, in nanoseconds, so that a solve never depends on a clock.

    Attributes
    ----------
    review
        The time at which the choice of method is made again.
    """

    most_steps: int
    review: float = 0.0
    steps: int = 0
    time: float = 0.0

    @property
    def exhausted(self) -> bool:
        """Whether `max_iter` is reached."""
        return self.steps >= self.most_steps

    @property
    def due(self) -> bool:
        """Whether the working sets should hand back control."""
        return self.exhausted or self.time >= self.review

    def allowance(self) -> tuple[int, float]:
        """The steps and the time that one compiled call may take."""
        time = min(max(self.review - self.time, self.review / 8), _LONGEST_CALL)
        return self.most_steps - self.steps, time
