import json
import shutil

import cv2
import numpy as np
import pytest
from fixtures import bar, cracked_concrete, labelled_set, save, sound_concrete

from cracktrace.research.datasets.audit import likeness
from cracktrace.research.datasets.audit.likeness import find_near_duplicates, make_thumbnail


@pytest.fixture
def audit(cli, tmp_path):
    labelled_set(tmp_path / "set/train", 4)
    labelled_set(tmp_path / "set/test", 2, first_seed=4)

    def run(*options):
        result = cli("audit", tmp_path / "set", "--out", tmp_path / "out", "--json", *options)
        return result.status, json.loads(result.out)

    return run


def kinds(findings):
    return sorted(finding["kind"] for finding in findings)


def test_a_clean_set_has_no_finding(audit):
    status, report = audit()

    assert (status, report["faults"], report["warnings"]) == (0, [], [])
    assert [split["photos"] for split in report["splits"]] == [4, 2]


def test_masks_that_disagree_are_told_with_every_value_that_must_be_named(audit, tmp_path):
    masks = sorted((tmp_path / "set/train/masks").iterdir())
    for path, value in zip(masks, (1, 128), strict=False):
        save(path, (cv2.imread(str(path), 0) > 0).astype(np.uint8) * value)
    (fault,) = audit()[1]["faults"]

    assert all(f" {value} (in " in fault["message"] for value in (1, 128, 255))


@pytest.mark.parametrize(
    "change",
    [
        lambda a: np.rot90(a),
        lambda a: a[::-1],
        lambda a: np.rot90(a, 3)[:, ::-1],
        lambda a: cv2.resize(a, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA),
    ],
)
def test_a_changed_copy_across_splits_is_a_fault_shown_on_the_page(audit, tmp_path, change):
    photo, mask, _ = cracked_concrete(1, (96, 128))
    save(tmp_path / "set/test/images/<b>.jpg", change(photo), quality=80)
    save(tmp_path / "set/test/masks/<b>.png", change(mask * np.uint8(255)) > 127)
    status, report = audit()
    page = (tmp_path / "out/audit.html").read_text(encoding="utf-8")

    assert (status, kinds(report["faults"])) == (1, ["near-duplicate"])
    assert [p["path"][-5:] for p in report["faults"][0]["photos"]] == ["1.png", ">.jpg"]
    assert page.count("data:image/jpeg") == 2
    assert "<b>" not in page


@pytest.mark.parametrize(("split", "expected"), [("train", 0), ("test", 1)])
def test_an_exact_copy_is_a_fault_only_across_splits(audit, tmp_path, split, expected):
    for folder in ("images", "masks"):
        shutil.copy(
            tmp_path / f"set/train/{folder}/0.png", tmp_path / f"set/{split}/{folder}/x.png"
        )
    status, report = audit()

    assert (status, kinds(report["faults"] + report["warnings"])) == (expected, ["duplicate"])


def test_every_bad_file_is_reported_in_one_run(audit, tmp_path):
    train = tmp_path / "set/train"
    (train / "images/0.png").write_text("not a photo")
    (train / "masks/1.png").rename(train / "masks/9.png")
    save(train / "masks/2.png", np.zeros((48, 64), bool))
    save(train / "masks/3.png", np.zeros((96, 128), bool))
    save(tmp_path / "set/test/masks/4.png", np.indices((96, 128))[1] < 60)
    status, report = audit()

    assert status == 1
    assert kinds(report["faults"]) == ["size-mismatch", "unpaired", "unpaired", "unreadable"]
    assert kinds(report["warnings"]) == ["empty-mask", "full-mask"]


def test_a_group_that_spans_splits_is_a_fault_if_given_and_a_warning_if_guessed(audit, tmp_path):
    for folder in ("images", "masks"):
        (tmp_path / f"set/test/{folder}/4.png").rename(tmp_path / f"set/test/{folder}/2-1.png")

    assert kinds(audit("--group", "^[^-]+")[1]["faults"]) == ["shared-group"]
    assert kinds(audit()[1]["warnings"]) == ["shared-group"]


@pytest.mark.parametrize("degrees", [0, 22, 41])
def test_crack_share_and_label_width_are_those_drawn(cli, tmp_path, degrees):
    save(tmp_path / "set/images/a.png", sound_concrete(shape=(400, 400)))
    save(tmp_path / "set/masks/a.png", bar(340, 8, degrees, side_px=400) > 0.5)
    (row,) = json.loads(cli("audit", tmp_path / "set", "--out", tmp_path, "--json").out)["splits"]

    assert row["crack_share"] == pytest.approx(340 * 8 / 400**2, rel=0.02)
    assert row["label_width_px"] == pytest.approx(8, abs=0.4)


def test_someone_elses_page_is_left_alone(cli, tmp_path):
    (tmp_path / "audit.html").write_text("mine")

    assert cli("audit", labelled_set(tmp_path / "set"), "--out", tmp_path).status == 2
    assert (tmp_path / "audit.html").read_text() == "mine"


def test_comparisons_grow_with_the_photos_and_not_with_their_pairs(monkeypatch):
    rng, calls, compare = np.random.default_rng(0), [], likeness.measure_likeness
    monkeypatch.setattr(
        likeness, "measure_likeness", lambda *pair: calls.append(1) or compare(*pair)
    )
    distinct = rng.integers(0, 256, (1500, 48, 48), np.uint8)
    still = np.clip(distinct[0] + rng.normal(0, 4, (500, 48, 48)), 0, 255).astype(np.uint8)
    pairs = list(find_near_duplicates(np.concatenate([distinct, still])))

    assert {photo for pair in pairs for photo in pair} == {0, *range(1500, 2000)}
    assert len(calls) < 600


def test_different_photos_of_one_straight_joint_are_not_duplicates():
    photos = [sound_concrete(seed, (200, 200)) for seed in range(12)]
    for photo in photos:
        photo[97:103] = 30

    assert list(find_near_duplicates(np.array(list(map(make_thumbnail, photos))))) == []


def test_deepcracks_three_shared_photos_are_found(cli, data, tmp_path):
    result = cli(
        "audit", data / "research/deepcrack", "--group", "^[^-]+", "--out", tmp_path, "--json"
    )
    shared = [f["message"] for f in json.loads(result.out)["faults"] if f["kind"] == "shared-group"]

    assert [message.split()[2] for message in shared] == ["11142", "11289", "IMG_6536"]


@pytest.mark.parametrize(
    ("owners", "named"),
    [((0, 2, 1, 3), "12"), ((1, 2, 3, 0), "0123"), ((0, None, 1, 3), "2")],
    ids=["swapped", "off by one", "swapped with an empty one"],
)
def test_masks_of_other_photos_are_named(audit, tmp_path, owners, named):
    for number, owner in enumerate(owners):
        mask = cracked_concrete(owner or 0, (96, 128))[1] & (owner is not None)
        save(tmp_path / f"set/train/masks/{number}.png", mask)
    status, report = audit()

    assert (status, set(kinds(report["faults"]))) == (1, {"misplaced-label"})
    assert "".join(fault["photos"][0]["path"][-5] for fault in report["faults"]) == named


def test_a_mask_from_elsewhere_is_warned_of_and_a_pale_crack_is_not(audit, tmp_path):
    save(tmp_path / "set/train/masks/1.png", np.roll(cracked_concrete(1, (96, 128))[1], 35, axis=0))
    save(tmp_path / "set/train/images/2.png", 255 - cracked_concrete(2, (96, 128))[0])
    (warning,) = audit()[1]["warnings"]

    assert (warning["kind"], warning["photos"][0]["path"][-5:]) == ("misplaced-label", "1.png")
