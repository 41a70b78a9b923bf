"""What each EXIF orientation does to the stored pixels."""

_TURNS = {
    2: (False, (1,)),
    3: (False, (0, 1)),
    4: (False, (0,)),
    5: (True, ()),
    6: (True, (1,)),
    7: (True, (0, 1)),
    8: (True, (0,)),
}


def upright_turn(orientation: int) -> tuple[bool, tuple[int, ...]]:
    """Return whether stored pixels are transposed, and then which array axes are reversed."""
    return _TURNS.get(orientation, (False, ()))
