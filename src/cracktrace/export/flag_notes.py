"""What each of a photo's flags is called in a report."""

from cracktrace.core.cracks import PhotoFlag

PHOTO_FLAG_NAMES = {
    PhotoFlag.BLURRED: "Blurred",
    PhotoFlag.DARK: "Dark",
    PhotoFlag.KEPT: "Kept from before",
    PhotoFlag.LOW_RESOLUTION: "Too coarse",
    PhotoFlag.NO_SCALE: "No scale",
    PhotoFlag.OCCLUDED: "Occluded",
    PhotoFlag.OVEREXPOSED: "Overexposed",
}
