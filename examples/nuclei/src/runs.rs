//! Label images as runs, so that host stages do their work once for a run, and not for each pixel.

use std::ops::Range;

/// The stretches of one label within a row, in raster order, without those of label 0.
pub fn runs<T>(pixels: &[T], width: usize, label_of: impl Fn(&T) -> u32) -> Vec<(Range<usize>, usize)> {
    let mut runs = Vec::new();
    for (row, first) in pixels.chunks(width.max(1)).zip((0..).step_by(width.max(1))) {
        let mut start = 0;
        while let Some(pixel) = row.get(start) {
            let (label, mut end) = (label_of(pixel), start + 1);
            // A block's test has no branch, and vectorises.
            let is_same =
                |block: &[T; 8]| block.iter().fold(true, |is_same, pixel| is_same & (label_of(pixel) == label));
            while row[end..].first_chunk().is_some_and(is_same) {
                end += 8;
            }
            end += row[end..].iter().take_while(|pixel| label_of(pixel) == label).count();
            if label != 0 {
                runs.push((first + start..first + end, label as usize));
            }
            start = end;
        }
    }
    runs
}
