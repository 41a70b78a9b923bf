"""The bill of quantities: each element's defects, added up by treatment."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from cracktrace.grading.repairs import Measure, Repair
from cracktrace.grading.standard import MM_PER_FOOT
from cracktrace.survey.register import Defect

_UNITS: dict[str, dict[Measure, tuple[str, float]]] = {
    "mm": {"length": ("m", 1e3), "area": ("m²", 1e6), "count": ("each", 1)},
    "in": {"length": ("ft", MM_PER_FOOT), "area": ("sq ft", MM_PER_FOOT**2), "count": ("each", 1)},
}


class BillItem(NamedTuple):
    """Its amount is its quantity times its rate as both are printed. Either may be unknown."""

    element: str
    treatment: str
    defects: list[str]
    quantity: float | None
    unit: str
    rate: float | None
    amount: float | None


def draw_up_bill(defects: Iterable[Defect], units: Literal["mm", "in"]) -> list[BillItem]:
    """A crack is paid for along its whole length. Defects without a size have their own line."""
    items: dict[tuple[str, str, Measure, float | None, bool], list[Defect]] = defaultdict(list)
    for one in (one for one in defects if one.action and one.is_standing):
        measure = one.repair.measure if one.repair else "count"
        rate = _convert_rate(one.repair, _UNITS[units][measure][1])
        items[one.element, one.action, measure, rate, _size(one, measure) is None].append(one)
    bill = []
    for (element, treatment, measure, rate, is_unsized), own in items.items():
        unit, unit_mm = _UNITS[units][measure]
        size = sum(_size(one, measure) or 0 for one in own) / unit_mm
        quantity = None if is_unsized else max(round(size, 2), 0.01)
        amount = None if quantity is None or rate is None else round(quantity * rate, 2)
        bill.append(
            BillItem(element, treatment, [o.number for o in own], quantity, unit, rate, amount)
        )
    return bill


def add_amounts(bill: Iterable[BillItem]) -> float | None:
    amounts = [one.amount for one in bill if one.amount is not None]
    return round(sum(amounts), 2) if amounts else None


def _convert_rate(repair: Repair | None, unit_mm: float) -> float | None:
    if repair is None or repair.rate is None:
        return None
    return round(repair.rate * unit_mm / repair.unit_mm, 2)


def _size(defect: Defect, measure: Measure) -> float | None:
    return {"length": defect.length_mm, "area": defect.area_mm2, "count": 1}[measure]
