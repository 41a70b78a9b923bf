"""Focal lengths and lenses. OpenCV's forward projection gives the truth."""

import cv2
import numpy as np
import pytest
from fixtures import save, shaded, table
from PIL import ExifTags, Image

import cracktrace
from cracktrace import UsageError
from cracktrace.calibration.marker import find_markers, marker_cells
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.sources.orientation import turned_upright
from cracktrace.sources.photo import read_photo_and_facts

# A Phantom 4 RTK's lens at a quarter of its size, with the small terms made larger.
SIZE, FX, FY, OFFSET = (1368, 912), 919.0, 917.0, (9.0, -6.0)
TERMS = {"k1": -0.2687, "k2": 0.1108, "p1": 0.002, "p2": -0.001, "k3": -0.0275}
CX, CY = (np.subtract(SIZE, 1) / 2 + OFFSET).tolist()
CAMERA = {"width_px": SIZE[0], "height_px": SIZE[1], "fx": FX, "fy": FY, "cx": CX, "cy": CY} | TERMS
DATA = "2018-09-04;" + ",".join(map(str, (FX, FY, *OFFSET, *TERMS.values())))
DRONE = {"Make": "DJI", "FocalLength": 8.8, "FocalLengthIn35mmFilm": 24}
# Millimetres on a wall 1 m away, from the middle of the view to near its corner.
PLACES_MM = np.array([[0.0, 0], [300, -200], [-780, 0], [780, 100], [-800, 520], [100, -500]])


def xmp(*, as_elements=False, **values):
    attributes = " ".join(f'd:{name}="{value}"' for name, value in values.items())
    elements = "".join(f"<d:{name}>{value}</d:{name}>" for name, value in values.items())
    inner = f">{elements}</rdf:Description>" if as_elements else f"{attributes}/>"
    return f"<x:xmpmeta><rdf:RDF><rdf:Description {inner}</rdf:RDF></x:xmpmeta>\0".encode()


def photo(path, size=SIZE, pixels=None, packet=b"", **tags):
    exif, numbers = Image.Exif(), {tag.name: tag for tag in ExifTags.Base} | {"Xiaomi": 0x9999}
    for name, value in tags.items():
        is_main = name in ("Make", "Orientation", "Software")
        (exif if is_main else exif.get_ifd(ExifTags.IFD.Exif))[numbers[name]] = value
    pixels = Image.new("L", size, 150) if pixels is None else pixels
    return save(path / "a.jpg", pixels, exif=exif, xmp=packet, quality=95)


def scale_of(path, **options):
    rgb, facts = read_photo_and_facts(path)
    return Scaling.parse(**options).scale_of(facts, rgb.shape[1::-1])


def project(places_mm, tilt=(0.0, 0, 0)):
    matrix = np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]])
    on_wall = np.column_stack([places_mm, np.zeros(len(places_mm))])
    pose = np.array(tilt), np.array([0.0, 0, 1000])
    return cv2.projectPoints(on_wall, *pose, matrix, np.array([*TERMS.values()]))[0][:, 0]


def errors(scale, to_pixels=project):
    """Return how far off a millimetre reads at each place, in the worse of two directions."""
    start = scale.on_surface(to_pixels(PLACES_MM))
    read = [np.hypot(*(scale.on_surface(to_pixels(PLACES_MM + s)) - start).T) for s in np.eye(2)]
    return np.abs(1 / np.array(read) - 1).max(axis=0)


def render(wall, tilt=(0.0, 0, 0)):
    """Photograph a function of millimetres on the wall through the lens."""
    matrix = np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]])
    turn = cv2.Rodrigues(np.array(tilt))[0]
    to_wall = np.linalg.inv(np.column_stack([turn[:, :2], [0, 0, 1000]]))
    # Where the middles of 8 px blocks lie, enlarged to two samples a pixel.
    blocks = np.dstack(np.meshgrid(*(np.arange(3.5, side, 8) for side in SIZE)))
    terms, stop = np.array([*TERMS.values()]), (cv2.TERM_CRITERIA_COUNT, 60, 0)
    places = cv2.undistortPoints(blocks.reshape(-1, 1, 2), matrix, terms, criteria=stop)
    places = cv2.perspectiveTransform(places, to_wall).reshape(blocks.shape).astype(np.float32)
    x, y = cv2.split(cv2.resize(places, None, fx=16, fy=16))
    return cv2.resize(wall(x, y).astype(np.float32), SIZE, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(
    ("size", "focal_mm", "sensor_px"),
    [
        ((800, 600), 4.5, (800, 600)),
        ((800, 450), 4.5, (800, 600)),
        ((450, 800), 4.5, (800, 600)),
        ((800, 360), 4.5, (800, 600)),
        ((600, 600), 4.5, (800, 600)),
        ((800, 533), 4.5, (800, 600)),
        ((800, 600), 16.0, (900, 600)),
        ((900, 506), 24.0, (900, 600)),
        ((600, 600), 16.0, (900, 600)),
    ],
)
def test_an_aspect_mode_keeps_the_sensors_scale(tmp_path, size, focal_mm, sensor_px):
    path = photo(tmp_path, size, FocalLength=focal_mm, FocalLengthIn35mmFilm=24)
    focal_px = 24 * np.hypot(*sensor_px) / np.hypot(36, 24)

    assert scale_of(path, distance_m=0.5).mm_per_px == pytest.approx(500 / focal_px, rel=1e-3)


@pytest.mark.parametrize(
    ("size", "focal_mm", "sensors_px"),
    [((800, 600), 8.8, [(800, 600), (900, 600)]), ((600, 600), 4.5, [(800, 600), (600, 600)])],
)
def test_the_interval_holds_every_sensor_that_fits_the_tags(tmp_path, size, focal_mm, sensors_px):
    path = photo(tmp_path, size, FocalLength=focal_mm, FocalLengthIn35mmFilm=24)
    scale = scale_of(path, distance_m=5)
    truths = 5000 * np.hypot(36, 24) / 24 / np.hypot(*np.transpose(sensors_px))

    assert np.abs(truths / scale.mm_per_px - 1).max() < scale.margin - 0.04


def test_the_real_drones_focal_length(data):
    facts = read_photo_and_facts(data / "field/photos/drone-16x9.JPG")[1]

    assert facts.focal_px == pytest.approx(2311, abs=1)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"Xiaomi": '{"mirror":false,"zoomMultiple":1}'}, None),
        ({"Xiaomi": '{"mirror": false, "zoomMultiple": 2.0}'}, "zoomed"),
        ({"Xiaomi": b'{"zoomMultiple":"1.3"}'}, "zoomed"),
        ({"packet": xmp(DigitalZoomRatio="100/100")}, None),
        ({"packet": xmp(DigitalZoomRatio="3/2")}, "zoomed"),
        ({"packet": xmp(ProjectionType="equirectangular")}, "panorama"),
        ({"packet": xmp(HasCrop="True")}, "cropped"),
        ({"packet": b"<broken"}, None),
        ({"size": (700, 600)}, "cropped"),
        ({"size": (1437, 1078)}, "cropped"),
        ({"Software": "GIMP 2.10"}, "editor"),
        ({"packet": xmp(CreatorTool="Adobe Photoshop 25", as_elements=True)}, "editor"),
        ({"Software": "Lightroom", "packet": xmp(HasCrop="False", AlreadyApplied="True")}, None),
    ],
)
def test_a_zoomed_or_edited_photo_gets_no_scale_by_distance(tmp_path, more, cause):
    tags = {"size": (800, 600), "FocalLength": 4.5, "FocalLengthIn35mmFilm": 24} | more
    scale = scale_of(photo(tmp_path, **tags), distance_m=0.5)

    assert cause in scale if cause else scale.mm_per_px == pytest.approx(0.901, abs=0.001)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("given_by", ["file", "user"])
def test_a_known_lens_is_corrected_whichever_way_up(tmp_path, orientation, given_by):
    packet = xmp(DewarpFlag=0, DewarpData=DATA, as_elements=orientation > 4)
    packet, camera = (packet, None) if given_by == "file" else (b"", CAMERA)
    path = photo(tmp_path, packet=packet, Orientation=orientation, **DRONE)
    stored_xy = turned_upright(np.dstack(np.meshgrid(*map(range, SIZE))), orientation)
    origin = stored_xy[0, 0]
    to_upright = np.array([stored_xy[0, 1] - origin, stored_xy[1, 0] - origin]).T
    scale = scale_of(path, distance_m=1, camera=camera)

    assert errors(scale, lambda mm: (project(mm) - origin) @ to_upright).max() < 0.002


@pytest.mark.parametrize(
    ("size", "factor", "tags", "more"),
    [
        ((684, 456), 0.5, DRONE, {}),
        ((684, 456), 0.5, {"ExifImageWidth": 1368, "ExifImageHeight": 912}, {}),
        ((684, 456), 0.5, DRONE, {"CalibratedOpticalCenterX": 684}),
        ((1368, 770), 1, DRONE, {}),
        ((1216, 912), 1, DRONE, {}),
    ],
)
def test_the_makers_lens_follows_a_resized_copy_and_an_aspect_mode(
    tmp_path, size, factor, tags, more
):
    path = photo(tmp_path, size, packet=xmp(DewarpFlag=0, DewarpData=DATA, **more), **tags)

    def to_pixels(places_mm):
        return (project(places_mm) + 0.5 - np.divide(SIZE, 2)) * factor + np.divide(size, 2) - 0.5

    assert errors(scale_of(path, distance_m=1), to_pixels)[:4].max() < 0.02


def test_the_lens_tags_of_mapping_cameras_are_read(tmp_path):
    terms = "".join(f"<rdf:li>{TERMS[name]}</rdf:li>" for name in ("k1", "k2", "k3", "p1", "p2"))
    packet = xmp(
        PerspectiveFocalLength=918 / 200,
        PrincipalPoint=f"{(CX + 0.5) / 200},{(CY + 0.5) / 200}",
        PerspectiveDistortion=f"<rdf:Seq>{terms}</rdf:Seq>",
        as_elements=True,
    )
    path = photo(tmp_path, packet=packet, FocalPlaneXResolution=200.0, FocalPlaneResolutionUnit=4)

    assert errors(scale_of(path, distance_m=1)).max() < 0.01


def test_a_photo_that_the_drone_corrected_is_not_corrected_again(tmp_path):
    path = photo(tmp_path, packet=xmp(DewarpFlag=1, DewarpData=DATA), **DRONE)
    scale, places_xy = scale_of(path, distance_m=1), project(PLACES_MM)

    assert scale.pixel_area_mm2(places_xy) ** 0.5 == pytest.approx(1000 / 912, rel=0.001)
    assert scale.margin_at(places_xy).max() < 0.2


@pytest.mark.parametrize("given", [{"distance_m": 1}, {"mm_per_px": 1000 / 918}])
def test_an_unknown_lens_widens_the_interval_towards_the_edges(tmp_path, given):
    scale = scale_of(photo(tmp_path, **DRONE), **given)
    margins = scale.margin_at(project(PLACES_MM))

    assert errors(scale).max() > 0.4
    assert (errors(scale) < margins).all()
    assert margins[0] < 0.11


@pytest.mark.parametrize(
    ("centre_mm", "tilt"), [((0, 0), (0.0, 0, 0)), ((450, 200), (0.2, 0.1, 0))]
)
def test_the_marker_scale_is_corrected_or_allows_for_the_lens(centre_mm, tilt):
    cells = np.pad(marker_cells(number=7), 1, constant_values=255)

    def wall(x, y):
        column, row = (
            np.clip((mm - middle) / 30 + 4, 0, 7).astype(int)
            for mm, middle in zip((x, y), centre_mm, strict=True)
        )
        return cells[row, column]

    grey = cv2.GaussianBlur(render(wall, tilt), (0, 0), 0.7).astype(np.uint8)
    markers = find_markers(grey)
    facts = PhotoFacts(marker_xy=markers.corners_xy.tolist(), marker_code=markers.code)
    known, unknown = (
        Scaling.parse(marker_mm=180, camera=camera).scale_of(facts, SIZE)
        for camera in (CAMERA, None)
    )

    def to_pixels(places_mm):
        return project(places_mm, tilt)

    assert errors(known, to_pixels).max() < 0.02
    assert errors(unknown, to_pixels).max() > 0.3
    assert (errors(unknown, to_pixels) < unknown.margin_at(to_pixels(PLACES_MM))).all()


def test_a_crack_at_the_edge_reads_true_and_a_report_takes_a_calibration(cli, tmp_path):
    cover = render(lambda x, y: (np.abs(x - 800) < 6) & (np.abs(y) < 150))
    save(tmp_path / "masks/a.png", cover > 0.5)
    path = photo(tmp_path / "in", pixels=shaded(cover), **DRONE)
    camera, out = tmp_path / "camera.toml", tmp_path / "out"
    camera.write_text("".join(f"{key} = {value}\n" for key, value in CAMERA.items()))

    def width_mm(*command):
        assert cli(*command).status == 0
        return float(table(out / "cracks.csv")[0]["width_mean_mm"])

    before = width_mm(
        "inspect", path, "--out", out, "--masks", tmp_path / "masks", "--distance-m", 1
    )
    (crack,) = cracktrace.inspect(path, mask=cover > 0.5, distance_m=1, camera=camera).cracks

    assert before < 9
    assert (crack.width_mean_mm, crack.length_mm) == pytest.approx((12, 300), rel=0.04)
    assert width_mm("report", out, "--camera", camera) == pytest.approx(12, rel=0.04)
    assert width_mm("report", out, "--distance-m", 2) == pytest.approx(24, rel=0.04)
    assert width_mm("report", out, "--distance-m", 1, "--camera", "none") == before


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"size": (1000, 750)}, "1000 x 750 px"),
        ({"size": (684, 456)}, "684 x 456 px"),
        ({"FocalLengthIn35mmFilm": 70}, "another lens"),
        ({"DigitalZoomRatio": 2.0}, "zoomed"),
    ],
)
def test_a_calibration_is_not_used_for_another_view(tmp_path, tags, cause):
    assert cause in scale_of(photo(tmp_path, **tags), distance_m=1, camera=CAMERA)


@pytest.mark.parametrize(
    ("change", "cause"), [({"fx": 8.8}, "fx"), ({"cx": 9}, "top left"), ({"k4": 1}, "unknown key")]
)
def test_a_faulty_calibration_is_named(change, cause):
    with pytest.raises(UsageError, match=cause):
        Scaling.parse(distance_m=1, camera=CAMERA | change)
