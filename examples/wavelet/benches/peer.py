"""Times PyWavelets on the volume at the start of a file of f32, and checks the bands that follow it.

Arguments: the file, the levels, and the volume's depth, height and width.
"""

import math
import statistics
import sys
import timeit

import numpy as np
import pywt


def main() -> None:
    levels, *shape = map(int, sys.argv[2:])
    volume, ours = np.split(np.fromfile(sys.argv[1], np.float32), [math.prod(shape)])
    volume = volume.reshape(shape)
    times = timeit.repeat(lambda: pywt.wavedecn(volume, "db2", "periodization", levels), number=1, repeat=5)
    lowest, *details = pywt.wavedecn(volume, "db2", "periodization", levels)
    bands = [lowest] + [level[name] for level in details for name in sorted(level)]
    theirs = np.concatenate([band.ravel() for band in bands])
    print(statistics.median(times) * 1e3, abs(ours - theirs).max() / abs(theirs).max())


if __name__ == "__main__":
    main()
