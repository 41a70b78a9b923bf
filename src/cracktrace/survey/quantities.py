"""What cracks add up to. Open, sealed and doubtful ones are never added to each other."""

from collections import defaultdict
from dataclasses import dataclass, field

from cracktrace.core.cracks import UNKNOWN, Crack, Flag, Width
from cracktrace.grading.standard import Standard
from cracktrace.survey.counted import CountedCrack, size_rank


@dataclass(slots=True)
class Amount:
    """``length_px`` is that of the cracks without a scale, which are not in ``length_mm``."""

    cracks: int = 0
    uncertain: int = 0
    length_mm: float = 0
    length_px: float = 0

    def add(self, crack: Crack) -> None:
        self.count(crack)
        if crack.length_mm is None:
            self.length_px += crack.length_px
        else:
            self.length_mm += crack.length_mm

    def count(self, crack: Crack) -> None:
        self.cracks += 1
        self.uncertain += Flag.GRADE_UNCERTAIN in crack.flags


@dataclass(slots=True)
class Quantities:
    """
    Attributes:
        by_grade: The open cracks of each grade, and the length of all stretches in it. Those
            without a scale are under None.
        widest: The widest with a scale, or else in pixels.
    """

    standard: Standard | None
    open: Amount = field(default_factory=Amount)
    sealed: Amount = field(default_factory=Amount)
    doubtful: Amount = field(default_factory=Amount)
    by_grade: dict[str | None, Amount] = field(default_factory=lambda: defaultdict(Amount))
    by_type: dict[str | None, Amount] = field(default_factory=lambda: defaultdict(Amount))
    widest: CountedCrack | None = None

    @property
    def grade(self) -> str | None:
        """The worst that any crack has."""
        names = self.standard.names if self.standard else []
        return next((name for name in reversed(names) if self.by_grade[name].cracks), None)

    @property
    def width_max(self) -> Width | None:
        return None if self.widest is None else self.widest.figures.width_max

    def add(self, counted: CountedCrack) -> None:
        crack = counted.whole
        if crack.is_doubtful or crack.is_sealed:
            (self.doubtful if crack.is_doubtful else self.sealed).add(crack)
            return
        self.open.add(crack)
        self.by_type[crack.type].add(crack)
        if crack.length_mm is None:
            self.by_grade[None].add(crack)
        else:
            self.by_grade[crack.grade or UNKNOWN].count(crack)
            for grade, length_mm in (
                crack.length_mm_by_grade if self.standard else {UNKNOWN: crack.length_mm}
            ).items():
                self.by_grade[grade].length_mm += length_mm
        if size_rank(crack.width_max) > size_rank(self.width_max):
            self.widest = counted
