"""One photo's cracks, looked for in the photos of another visit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.homography import lands_inside, magnification, transform
from cracktrace.core.polylines import find_runs
from cracktrace.registration import Registration
from cracktrace.visits.banks import BankFit, fit_banks
from cracktrace.visits.looks import Look, Movement
from cracktrace.visits.parallax import allow_for_parallax, guess_camera, is_like_relief, view_change
from cracktrace.visits.photos import Line, PhotoLines, VisitPhoto
from cracktrace.visits.pictures import Picture
from cracktrace.visits.second_look import Sight, look_again
from cracktrace.visits.sites import BANK_PX, SITE_PX, Site, cut_site, split_evenly

# In a site's pixels: less of a line cannot be looked at, or have its banks read.
_MIN_LOOK_PX, _MIN_BANKS_PX = 8, 48
_MAX_PHOTOS_PER_SITE = 3
# A photo that is open already saves decoding another.
_OPEN_BONUS = 1.15
_USUAL_MARGIN_PX = 0.5
# A gauge reading has no interval, but its two scales have.
_WIDER_FACTOR = 1.1


@dataclass(frozen=True, eq=False)
class Partner:
    """A photo of the other visit. ``registration`` leads to it from the photo that is examined."""

    pair: int
    photo: VisitPhoto
    registration: Registration

    def covers(self, points_xy: Floats, margin_px: float = 0) -> Mask:
        size_px = self.photo.ref.size_px
        return lands_inside(self.registration.homography, points_xy, size_px, margin_px)

    def pixel_px(self, points_xy: Floats) -> float:
        """Return the size of the coarser photo's pixels, in those of the examined one."""
        return max(1, 1 / float(magnification(self.registration.homography, points_xy).mean()))

    def find_lines(self, line: Line, points: Ints, landed_xy: Floats, look: Look) -> None:
        """Note which of a line's points have landed on a line that was traced here."""
        zoom = magnification(self.registration.homography, line.points_xy[points])
        for other, (on_it, theirs) in self._index.match(landed_xy, line.width_px, zoom).items():
            sight = Sight.REJECTED if other.is_rejected else Sight.TRACED
            look.record(points[on_it], sight, self.pair)
            if not other.is_rejected:
                look.shared[other.crack_id] += len(on_it)
                own = line.readings.take(points[on_it])
                least_px = _WIDER_FACTOR * theirs.width_high_px / zoom[on_it]
                is_wider = own.is_sound & theirs.is_sound & (own.width_low_px > least_px)
                look.is_wider[points[on_it[is_wider]]] = True

    @cached_property
    def _index(self) -> PhotoLines:
        return PhotoLines(self.photo.lines)


class _Piece(NamedTuple):
    """A part of a line, cut out of its own photo and a partner."""

    line: Line
    part: slice
    partner: Partner
    site: Site
    fit: BankFit | None

    def look_again(self, look: Look) -> None:
        line, part, partner, site, fit = self
        points, sights = np.arange(part.start, part.stop), look_again(site, fit)
        sights = sights[np.linspace(0, len(sights) - 1, len(points)).round().astype(int)]
        if partner.photo.record.is_occluded:
            sights[sights == Sight.ABSENT] = Sight.UNLIKE
        if not partner.photo.is_surveyed:  # The fault is the photo's, and not the surface's.
            sights[sights == Sight.UNLIKE] = Sight.UNCLEAR
        look.retract(points[sights == Sight.OUTSIDE], partner.pair)  # A mosaic has no data there.
        look.record(points, sights, partner.pair)
        if fit is not None and len(points := points[look.sights[points] == Sight.SEEN]):
            # Off the plane, the other tracing may lie farther away than the registration said.
            site_xy = site.from_own(line.points_xy[points])
            moved_xy = transform(site.to_own, site_xy + fit.shift_at(site_xy))
            partner.find_lines(line, points, partner.registration.transform(moved_xy), look)


class Examination:
    """Pictures are opened only when a site needs them."""

    def __init__(
        self,
        photo: VisitPhoto,
        partners: Sequence[Partner],
        open_picture: Callable[[VisitPhoto], Picture],
    ) -> None:
        self._photo, self._partners, self._open = photo, partners, open_picture
        self._is_later = photo.ref.visit > partners[0].photo.ref.visit
        self._index = PhotoLines(photo.cracks)
        self._used: set[int] = set()

    def look_for(self, line: Line) -> Look:
        look = Look.blank(line)
        is_covered = np.zeros(len(line.points_xy), bool)
        for partner in self._partners:
            if len(points := np.flatnonzero(partner.covers(line.points_xy))):
                landed_xy = partner.registration.transform(line.points_xy[points])
                look.record(points, Sight.UNLIKE, partner.pair)
                partner.find_lines(line, points, landed_xy, look)
                is_covered[points] = True
        for run in find_runs(is_covered & line.is_counted):
            run_xy = line.points_xy[run]
            pixel_px = min(p.pixel_px(run_xy) for p in self._partners if p.covers(run_xy).any())
            for part in split_evenly(run, SITE_PX * pixel_px):
                self._examine_part(line, part, look)
        return look

    def _examine_part(self, line: Line, part: slice, look: Look) -> None:
        """Try one photo after another, until the part is seen and its banks are read."""
        # Where both visits have a line, the banks are read from the later one.
        wants_banks = self._is_later or np.mean(look.sights[part] == Sight.TRACED) < 0.5
        for partner in self._rank_partners(line.points_xy[part])[:_MAX_PHOTOS_PER_SITE]:
            inside = np.flatnonzero(partner.covers(line.points_xy[part])).tolist()
            shown = slice(part.start + inside[0], part.start + inside[-1] + 1)
            pixel_px = partner.pixel_px(line.points_xy[shown])
            reads_banks = wants_banks and len(inside) >= _MIN_BANKS_PX * pixel_px
            unseen_px = np.count_nonzero(look.sights[shown] < Sight.SEEN) / pixel_px
            if reads_banks or unseen_px >= _MIN_LOOK_PX:
                piece = self._cut_piece(line, shown, partner)
                if unseen_px:
                    piece.look_again(look)
                if reads_banks and (movement := self._read_movement(piece, look)):
                    look.movements.append(movement)
                    wants_banks = False

    def _rank_partners(self, points_xy: Floats) -> list[Partner]:
        """Prefer photos that show a part and its banks, finely and from the same spot."""

        def merit(partner: Partner) -> float:
            share = np.mean([partner.covers(points_xy, px).mean() for px in (0, BANK_PX)])
            bonus = _OPEN_BONUS if partner.pair in self._used else 1
            parallax_px = allow_for_parallax(self._find_change_of_view(points_xy, partner), 0)
            return float(
                bonus * share / partner.pixel_px(points_xy) / (_USUAL_MARGIN_PX + parallax_px)
            )

        covering = [partner for partner in self._partners if partner.covers(points_xy).any()]
        return sorted(covering, key=merit, reverse=True)

    def _find_change_of_view(self, points_xy: Floats, partner: Partner) -> Floats | None:
        if self._photo.is_mosaic:
            return None
        cameras = guess_camera(self._photo), guess_camera(partner.photo)
        return view_change(partner.registration.homography, cameras, points_xy.mean(axis=0))

    def _cut_piece(self, line: Line, part: slice, partner: Partner) -> _Piece:
        self._used.add(partner.pair)
        pictures = self._open(self._photo), self._open(partner.photo)
        line_xy, warp = line.points_xy[part], partner.registration.transform
        site = cut_site(*pictures, warp, line_xy, line.width_px, partner.pixel_px(line_xy))
        radius_px = site.pixel_px * np.hypot(*site.own.shape) / 2
        neighbours_xy = self._index.find_others(line, line_xy.mean(axis=0), radius_px)
        return _Piece(line, part, partner, site, fit_banks(site, site.from_own(neighbours_xy)))

    def _read_movement(self, piece: _Piece, look: Look) -> Movement | None:
        line, part, partner, site, fit = piece
        if fit is None or fit.step is None:
            return None
        change_xy = self._find_change_of_view(line.points_xy[part], partner)
        parallax_px = allow_for_parallax(change_xy, site.width_px)
        # A line that only one visit has traced is often no crack, but an edge in other light.
        if change_xy is not None and np.mean(look.sights[part] == Sight.TRACED) < 0.5:
            in_site_xy = site.pixel_px * np.linalg.solve(site.to_own[:2, :2], change_xy)
            if is_like_relief(fit.step.shift_px, in_site_xy):
                parallax_px = max(parallax_px, float(np.hypot(*fit.step.shift_px)))
        # The step leads from this photo to the other, and the far bank's right is the site's left.
        signs = (1, -1) if self._is_later else (-1, 1)
        return Movement(
            part,
            partner.pair,
            site.pixel_px * fit.step.shift_px * signs,
            site.pixel_px * fit.step.error_px,
            site.pixel_px,
            site.pixel_px * parallax_px,
        )
