"""The fitted decision: from candidate points to lines that are counted, doubtful or absent.

Three logistic regressions give the probability of a point, of a gap and of a whole crack.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import expit

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.graphs import group_linked
from cracktrace.segment.candidates import Points
from cracktrace.segment.card import BASE, Judge
from cracktrace.segment.evidence import Terms, rate_picture
from cracktrace.segment.gaps import Gaps, describe_gaps, find_gaps
from cracktrace.segment.links import Links
from cracktrace.segment.passes import Passes


def weigh(terms: Terms, weights: Mapping[str, float]) -> Floats:
    """Return the log-odds. A term without a weight counts for nothing."""
    total = sum(weights.get(name, 0) * values for name, values in terms.items())
    return np.asarray(total + weights.get(BASE, 0))


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """A picture's candidate points, each with its log-odds."""

    passes: Passes
    points: Points
    links: Links
    outwards: Floats
    log_odds: Floats

    @property
    def sure_px(self) -> Floats:
        """The length of true crack that each point is expected to stand for, in its own pixels."""
        return np.asarray(expit(self.log_odds) * self.points.length_px)


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """Some of a scene's points, in groups.

    Attributes:
        members: The points' numbers in the scene.
        groups: Each member's group.
        gaps: Between members, by their numbers in the scene.
    """

    members: Ints
    groups: Ints
    gaps: Gaps

    def total(self, values: Floats) -> Floats:
        """Sum a value of the scene's points over each group."""
        return np.bincount(self.groups, values[self.members])

    def select(self, is_chosen: Mask) -> "Lines":
        """Keep the chosen groups, under their own numbers."""
        is_kept = is_chosen[self.groups]
        is_used = np.isin(self.gaps.one, self.members[is_kept])
        gaps = Gaps(self.gaps.one[is_used], self.gaps.other[is_used])
        return Lines(self.members[is_kept], self.groups[is_kept], gaps)


def list_gaps(scene: Scene, is_member: Mask) -> tuple[Lines, Terms]:
    """Return the unbroken stretches of these points, with the gaps that may be closed."""
    links, members = scene.links, np.flatnonzero(is_member)
    is_used, places = is_member[links.one] & is_member[links.other], np.cumsum(is_member) - 1
    unbroken, linked = (
        Gaps(places[links.one[own]], places[links.other[own]])
        for own in (is_used & ~links.is_gap, is_used & links.is_gap)
    )
    groups, points = group_linked(len(members), *unbroken), scene.points.select(members)
    # A stretch also ends where its points stop being members.
    outwards = scene.outwards[members]
    is_end = np.bincount(np.concatenate(unbroken), minlength=len(members)) == 1
    step = points.places[unbroken.one] - points.places[unbroken.other]
    away = np.zeros(len(members), complex)
    away[unbroken.one], away[unbroken.other] = step, -step
    outwards = np.where(
        is_end & (abs(outwards) < 0.5), away / np.maximum(abs(away), 1e-9), outwards
    )
    gaps = find_gaps(points, groups, outwards * is_end, linked)
    sure_px = np.bincount(groups, scene.sure_px[members])[groups]
    terms = describe_gaps(scene.passes, points, gaps, outwards, scene.log_odds[members], sure_px)
    return Lines(members, groups, Gaps(members[gaps.one], members[gaps.other])), terms


def close_gaps(stretches: Lines, probability: Floats, least: Floats | float) -> Lines:
    """Join the stretches across their likeliest gaps, and close no ring."""
    count, likely = stretches.groups.max(initial=0) + 1, np.flatnonzero(probability >= least)
    likely = likely[np.argsort(-probability[likely], kind="stable")]
    one, other = (
        stretches.groups[np.searchsorted(stretches.members, ends[likely])]
        for ends in stretches.gaps
    )
    # Kruskal's algorithm.
    is_new = map(DisjointSet(range(count)).merge, one.tolist(), other.tolist())
    used = np.fromiter(is_new, bool, len(likely))
    groups = group_linked(count, one[used], other[used])[stretches.groups]
    closed = Gaps(*(ends[likely[used]] for ends in stretches.gaps))
    return Lines(stretches.members, groups, closed)


def join_lines(scene: Scene, is_member: Mask, judge: Judge) -> Lines:
    stretches, terms = list_gaps(scene, is_member)
    # An unlikely gap is closed so that a short piece is not lost. Long ones stand by themselves.
    stand_alone = terms["weaker_side"] >= np.log1p(judge.doubtful_px)
    least = np.where(stand_alone, max(0.5, judge.min_gap), judge.min_gap)
    return close_gaps(stretches, expit(weigh(terms, judge.gap)), least)


def describe_cracks(scene: Scene, lines: Lines) -> Terms:
    length_px = lines.total(scene.points.length_px)
    best = np.full(len(length_px), -np.inf)
    np.maximum.at(best, lines.groups, scene.log_odds[lines.members])
    return {
        "mean": lines.total(scene.log_odds * scene.points.length_px) / length_px,
        "best": best,
        "length": np.log(length_px),
        "picture": lines.total(rate_picture(scene.passes, scene.points) * scene.points.length_px)
        / length_px,
        "sure": np.log1p(lines.total(scene.points.length_px * expit(2 * scene.log_odds - 1))),
    }
