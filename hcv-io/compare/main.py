"""Compares what hcv-io reads and writes with Pillow, tifffile, nibabel, pydicom and FFmpeg.

Each file goes through the `convert` example, to TIFF for its values and to NIfTI for its place in the world. A copy that
is cut in half must be refused. The exit status is 1 if anything differs.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import nibabel
import numpy as np
import tifffile

import variants
from references import reference

ENDINGS = {".png", ".jpg", ".pbm", ".pgm", ".ppm", ".pfm", ".tif", ".tiff", ".nii", ".gz", ".dcm", ".y4m"}
MILLIMETRES = 1e-3


def compare(convert: Path, path: Path, out: Path) -> tuple[str, str]:
    """A verdict and its detail."""

    def run(source: Path, name: str) -> str:
        return subprocess.run([convert, source, out / name], capture_output=True, text=True).stderr.strip()

    if refusal := run(path, "values.tif"):
        return "refused" if "not supported" in refusal else "WRONG", refusal.split(f"{path}: ")[-1]
    expected = reference(path)
    found = [tifffile.imread(file).squeeze() for file in sorted(out.glob("*values.tif"))]
    if [values.shape for values in found] != [values.squeeze().shape for values in expected.pictures]:
        return "WRONG", f"{len(found)} of {found[0].shape}, not {len(expected.pictures)} of {expected.pictures[0].shape}"
    difference = max(np.abs(ours.astype(float) - theirs.squeeze()).max() for ours, theirs in zip(found, expected.pictures))
    if not difference <= expected.tolerance:
        return "WRONG", f"differs from {expected.peer} by {difference:.3g}"
    if expected.affine is not None:
        run(min(out.glob("*values.tif")), "place.nii.gz")
        saved = nibabel.load(out / "place.nii.gz")
        if not all(np.allclose(form[:3], expected.affine[:3], 0, MILLIMETRES) for form in (saved.get_sform(), saved.get_qform())):
            return "WRONG", f"lies elsewhere than {expected.peer} says"
        if not np.array_equal(saved.get_fdata().T.squeeze(), found[0]):
            return "WRONG", "changes when saved as NIfTI"
    if path.is_file():
        cut = out / f"half{path.suffix}"
        cut.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        if not run(cut, "cut.tif").startswith("error: cannot read"):
            return "WRONG", "is not refused when cut in half"
    return ("exact", expected.peer) if difference == 0 else ("close", f"within {difference:.3g} of {expected.peer}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convert", type=Path, help="the built example")
    parser.add_argument("data", type=Path, nargs="?", help="a folder of files; DICOM series are in folders named series*")
    options = parser.parse_args()
    is_right = True
    with tempfile.TemporaryDirectory() as simulated:
        variants.write_all(Path(simulated))
        for title, folder in [("simulated", Path(simulated)), *([("given", options.data)] if options.data else [])]:
            verdicts: Counter[str] = Counter()
            for path in sorted(folder.rglob("*")):
                if path.suffix in ENDINGS or path.is_dir() and path.name.startswith("series"):
                    with tempfile.TemporaryDirectory() as out:
                        verdict, detail = compare(options.convert, path, Path(out))
                    verdicts[verdict] += 1
                    print(f"{verdict:8}{path.relative_to(folder)}: {detail}")
            print(f"{title} files: {dict(verdicts)}\n")
            is_right &= not verdicts["WRONG"]
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
