"""The properties in a photo's XMP packet."""

from contextlib import suppress
from xml.parsers import expat

# A packet in a JPEG holds 64 kB at most.
_MAX_BYTES = 1_000_000


def xmp_properties(packet: bytes | str) -> dict[str, str]:
    """Return values by name, without the namespace. A list's items are joined by commas.

    Cameras write attributes, and editors turn them into elements. A damaged packet gives what
    came before the damage.
    """
    values: dict[str, str] = {}
    texts: dict[str, list[str]] = {}
    owners = [""]

    def start(name: str, attributes: dict[str, str]) -> None:
        values.update({key.rpartition(":")[2]: value for key, value in attributes.items()})
        owners.append(owners[-1] if name.startswith("rdf:") else name.rpartition(":")[2])

    def add_text(text: str) -> None:
        if text.strip():
            texts.setdefault(owners[-1], []).append(text.strip())

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda _: owners.pop()
    with suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(packet[:_MAX_BYTES].strip(), True)
    return values | {name: ",".join(parts) for name, parts in texts.items()}
