import shutil
import subprocess

import numpy as np
import pytest
from fixtures import save, sound_concrete, table

from cracktrace.research.evaluation.typesetting import Bold, ResultTable, latex_document


def stripe(length_px):
    mask = np.zeros((32, 100), bool)
    mask[10:20, :length_px] = True
    return mask


@pytest.fixture
def folders(tmp_path):
    """Each label is 100 px long, so a stripe's IoU is its length in hundredths."""
    for n in range(8):
        save(tmp_path / f"set/images/{n}.png", sound_concrete(n, (32, 100)))
        save(tmp_path / f"set/masks/{n}.png", stripe(100))
        save(tmp_path / f"ours/pred/seed-1/{n}.png", stripe(80 + n))
        save(tmp_path / f"ours/pred/Seed_2/{n}.png", stripe(60 + n))
        save(tmp_path / f"theirs/pred/{n}_pred.png", stripe(50))
    return tmp_path / "set", tmp_path / "ours/pred", tmp_path / "theirs/pred"


def test_folders_of_predictions_are_compared_image_by_image(cli, folders, tmp_path):
    command = ("paired", *folders, "--protocol", "bgcrack", "--out", tmp_path / "out")
    assert cli(*command).status == 0
    result = cli(*command)
    gain = table(tmp_path / "out/comparisons.csv")[0]
    seeds = {(r["variant"], r["seed"]): r["mi_iou"] for r in table(tmp_path / "out/per-seed.csv")}

    assert (gain["reference"], gain["against"], gain["score"]) == (
        "ours/pred",
        "theirs/pred",
        "mi_iou",
    )
    assert [float(gain[key]) for key in ("gain", "p", "p_holm")] == pytest.approx(
        [0.235, 2 / 256, 4 / 256]
    )
    assert {key: float(value) for key, value in seeds.items()} == pytest.approx(
        {("ours/pred", "1"): 0.835, ("ours/pred", "2"): 0.635, ("theirs/pred", "1"): 0.5}
    )
    assert "0.7350 ± 0.1414" in result.out
    assert "better" in result.out
    assert "on masks it is a binary Dice" in result.out
    assert "| **0.7350 ± 0.1414** |" in (tmp_path / "out/results.md").read_text("utf-8")
    assert (tmp_path / "out/results.tex").read_text("utf-8").count(r"\textbf{0.") == 2


def test_no_image_is_left_out_and_no_folder_written_over(cli, folders):
    assert "not empty" in cli("paired", *folders, "--out", folders[0]).err
    assert "two or more" in cli("paired", *folders[:2], folders[1]).err

    (folders[2] / "3_pred.png").unlink()
    result = cli("paired", *folders)

    assert (result.status, result.out) == (1, "")
    assert f"3.png in {folders[2]}" in result.err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("main", ["tables", "paper"])
def test_the_latex_compiles_alone_and_inside_a_paper(tmp_path, main):
    names = ["\\input{x} & 5% #1 $a_b^c~", "[a] <b> | *", "* λ 0.01 ± τ", "Özgenel", "裂缝 --x\n\n"]
    letters = "".join(map(chr, range(0x500)))
    names += [letters[start : start + 8] for start in range(0, len(letters), 8)]
    rows = [["Variant", "F1"], *([name, Bold(name)] for name in names)]
    wide = ResultTable(names[4], [["A wide heading"] * 20] * 2)
    notes = [f"{name} {'and more ' * 12}" for name in names[:12]]
    text = latex_document([ResultTable(names[0], rows), wide], notes)
    (tmp_path / "tables.tex").write_text(text, "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\input{tables}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", main]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")

    assert done.returncode == 0, done.stdout
    assert "too large" not in done.stdout
    assert ("Overfull" in done.stdout) == (main == "paper")  # That one has no graphicx.
