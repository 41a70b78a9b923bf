"""When a video began, as far as its tags say."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

# The formats call for UTC, but these makers' cameras, or some of them, write their own clock.
_LOCAL_CLOCK = re.compile(
    r"gopro|niko|caep|\bcanon|pana|fujifilm|olympus|pentax|\bdji|insta360|ambarella|novatek",
    re.IGNORECASE,
)
_DEVICE_TAG = re.compile(
    r"(.*\.)?(make|model|encoder|handler_name|major_brand|compatible_brands|comment|"
    r"original_format|manufacturer)(-\w+)?",
    re.IGNORECASE,
)
_GOPRO_FIRMWARE = re.compile(r"H(D\d+|\d\d)\.\d\d\.")


def start_of_video(tags: Sequence[Mapping[str, str]], duration_s: float | None) -> datetime | None:
    """Take the file's tags, then its streams'. The result has a zone only if that is known."""
    # Of a repeated tag, FFmpeg keeps the last value, or from PyAV 19 all, joined by semicolons.
    file_tags = {key.lower(): text.rpartition(";")[2] for key, text in tags[0].items()}
    for key in ("com.apple.quicktime.creationdate", "date"):
        if (started := _moment(file_tags.get(key))) and started.tzinfo:
            return started
    created = _moment(file_tags.get("creation_time"))
    if created is None:
        return None
    if any(key.startswith("com.android.") for key in file_tags):
        # Android writes the time at which recording stopped.
        return None if duration_s is None else created - timedelta(seconds=duration_s)
    device = [text for own in tags for key, text in own.items() if _DEVICE_TAG.fullmatch(key)]
    if any(map(_LOCAL_CLOCK.search, device)) or _GOPRO_FIRMWARE.match(
        file_tags.get("firmware", "")
    ):
        return created.replace(tzinfo=None)
    return created


def _moment(text: str | None) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text or "")
        # A clock that was never set shows the start of its count.
        return moment if moment.year > 1980 else None
    return None
