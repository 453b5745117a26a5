//! Label images as runs, so that host stages do their work once for a run, and not for each pixel.

use std::ops::Range;

/// Its pixels, and their label.
pub type Run = (Range<usize>, usize);

/// The stretches of one label within a row, in raster order, without those of label 0.
pub fn runs<T>(pixels: &[T], width: usize, label_of: impl Fn(&T) -> u32) -> Result<Vec<Run>, hcv::Error> {
    let mut runs = Vec::new();
    for (row, first) in pixels.chunks(width.max(1)).zip((0..).step_by(width.max(1))) {
        hcv::reserve(&mut runs, row.len())?;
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
    Ok(runs)
}

/// An entry for each label from 0 to the greatest of the runs.
pub fn by_label<T>(runs: &[Run], entry: impl Fn(usize) -> T) -> Result<Vec<T>, hcv::Error> {
    let count = runs.iter().map(|(_, label)| label + 1).max().unwrap_or(0);
    let mut entries = Vec::new();
    hcv::reserve(&mut entries, count)?;
    entries.extend((0..count).map(entry));
    Ok(entries)
}
