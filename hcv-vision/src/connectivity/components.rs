//! Connected components on the host. Strips of rows are cut into runs and joined in parallel, and then their seams.

use super::Connectivity;
use crate::memory::{extend, make_room, push};
use hcv::{Error, Shape};
use rayon::prelude::*;
use std::ops::Range;

/// A smaller strip does not repay its seam and its task.
const SMALLEST_STRIP: usize = 1 << 15;

/// The first x of a run, and the one after its last.
type Run = [u32; 2];

/// The runs of consecutive rows. Rows are counted on through the slices.
struct Strip {
    edges: Vec<u32>,
    /// Each row's first run, and the end of the last.
    row_starts: Vec<usize>,
    /// The number of runs in earlier strips.
    earlier: usize,
}

impl Strip {
    /// The index of a row's first run, and its runs.
    fn row(&self, row: usize) -> (usize, &[Run]) {
        let (start, end) = (self.row_starts[row], self.row_starts[row + 1]);
        (self.earlier + start, &self.edges.as_chunks().0[start..end])
    }

    fn push_row<T: Copy>(&mut self, row: &[T], is_inside: impl Fn(T) -> bool) -> Result<(), Error> {
        let mut before = 0;
        for (block, first) in row.chunks(64).zip((0..).step_by(64)) {
            let inside = bits(block, &is_inside);
            let mut changes = inside ^ (inside << 1 | before);
            before = inside >> 63;
            let edges = (0..changes.count_ones()).map(|_| {
                let x = first + changes.trailing_zeros();
                changes &= changes - 1;
                x
            });
            extend(&mut self.edges, edges)?;
        }
        if before == 1 {
            push(&mut self.edges, row.len() as u32)?;
        }
        push(&mut self.row_starts, self.edges.len() / 2)
    }
}

/// One bit for each of up to 64 pixels. The tests vectorise, and a product gathers eight of them into its top byte.
#[inline]
fn bits<T: Copy>(block: &[T], is_inside: impl Fn(T) -> bool) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(block).for_each(|(flag, &v)| *flag = u8::from(is_inside(v)));
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gather(eight))
}

/// Sets of runs. A parent never comes after its child, so a root is its component's first run in raster order.
struct Forest {
    parents: Vec<u32>,
    /// 1 if runs touch at a corner.
    slack: u32,
}

impl Forest {
    fn join(&mut self, mut a: usize, mut b: usize) {
        // Rem's algorithm: climbs on the side with the later parent, and splices as it goes.
        while self.parents[a] != self.parents[b] {
            if self.parents[a] < self.parents[b] {
                (a, b) = (b, a);
            }
            let next = self.parents[a] as usize;
            self.parents[a] = self.parents[b];
            a = next;
        }
    }

    fn join_rows(&mut self, (first_a, a): (usize, &[Run]), (first_b, b): (usize, &[Run])) {
        let (mut i, mut j) = (0, 0);
        while let (Some(&[a_start, a_end]), Some(&[b_start, b_end])) = (a.get(i), b.get(j)) {
            if a_start.max(b_start) < a_end.min(b_end) + self.slack {
                self.join(first_a + i, first_b + j);
            }
            i += usize::from(a_end <= b_end);
            j += usize::from(b_end <= a_end);
        }
    }

    /// Replaces each parent with its component's number, and counts those.
    fn into_numbers(mut self) -> (Vec<u32>, usize) {
        let mut count = 0;
        for run in 0..self.parents.len() {
            let parent = self.parents[run] as usize;
            count += u32::from(parent == run);
            self.parents[run] = std::hint::select_unpredictable(parent == run, count, self.parents[parent]);
        }
        (self.parents, count as usize)
    }
}

/// The components of an image with 1 to 2^32 - 1 pixels, numbered from 1 in the raster order of their first pixels.
pub(super) struct Components {
    width: usize,
    strip_rows: usize,
    strips: Vec<Strip>,
    /// For each run.
    numbers: Vec<u32>,
    pub count: usize,
}

impl Components {
    pub fn find<T: Copy + Sync>(
        pixels: &[T],
        shape: Shape,
        connectivity: Connectivity,
        is_inside: impl Fn(T) -> bool + Sync,
    ) -> Result<Components, Error> {
        let seam_rows = if connectivity.joins_slices(shape) { shape.height } else { 1 };
        let share = (shape.height * shape.depth).div_ceil(2 * rayon::current_num_threads());
        let strip_rows = share.max(4 * seam_rows).max(SMALLEST_STRIP / shape.width);
        Components::in_strips(strip_rows, pixels, shape, connectivity, is_inside)
    }

    fn in_strips<T: Copy + Sync>(
        strip_rows: usize,
        pixels: &[T],
        shape: Shape,
        connectivity: Connectivity,
        is_inside: impl Fn(T) -> bool + Sync,
    ) -> Result<Components, Error> {
        let steps = &connectivity.steps(shape);
        let rows_touching = |row: usize| {
            let backwards = steps.iter().filter(|&&[dx, dy, dz]| dx == 0 && (dz, dy) < (0, 0));
            backwards.filter_map(move |&[_, dy, dz]| {
                let y = (row % shape.height).checked_add_signed(dy).filter(|&y| y < shape.height)?;
                Some((row / shape.height).checked_add_signed(dz)? * shape.height + y)
            })
        };
        let slack = u32::from(connectivity.has_corners());

        let join_strip = |(index, pixels): (usize, &[T])| {
            let mut strip = Strip { edges: Vec::new(), row_starts: vec![0], earlier: 0 };
            let (mut forest, top) = (Forest { parents: Vec::new(), slack }, index * strip_rows);
            for (row, pixels) in pixels.chunks(shape.width).enumerate() {
                strip.push_row(pixels, &is_inside)?;
                let new_runs = forest.parents.len() as u32..(strip.edges.len() / 2) as u32;
                extend(&mut forest.parents, new_runs)?;
                for other in rows_touching(top + row).filter_map(|other| other.checked_sub(top)) {
                    forest.join_rows(strip.row(row), strip.row(other));
                }
            }
            Ok((strip, forest))
        };
        let (mut strips, forests): (Vec<_>, Vec<_>) =
            pixels.par_chunks(strip_rows * shape.width).enumerate().map(join_strip).collect::<Result<_, Error>>()?;

        let runs = forests.iter().map(|forest| forest.parents.len()).sum();
        let mut whole = Forest { parents: Vec::new(), slack };
        make_room(&mut whole.parents, runs)?;
        for (strip, forest) in strips.iter_mut().zip(forests) {
            strip.earlier = whole.parents.len();
            whole.parents.extend(forest.parents.iter().map(|parent| parent + strip.earlier as u32));
        }
        let runs_of = |row: usize| strips[row / strip_rows].row(row % strip_rows);
        for row in strip_rows..shape.height * shape.depth {
            for other in rows_touching(row).filter(|other| other / strip_rows < row / strip_rows) {
                whole.join_rows(runs_of(row), runs_of(other));
            }
        }
        let (numbers, count) = whole.into_numbers();
        Ok(Components { width: shape.width, strip_rows, strips, numbers, count })
    }

    /// The runs of a row, each with its component's number.
    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (Range<usize>, u32)> {
        let (first, runs) = self.strips[row / self.strip_rows].row(row % self.strip_rows);
        runs.iter().zip(&self.numbers[first..]).map(|(&[start, end], &number)| (start as usize..end as usize, number))
    }

    /// Fills each run with the value for its component's number.
    pub fn paint<U: Copy + Send>(&self, output: &mut [U], value: impl Fn(u32) -> U + Sync) {
        output
            .par_chunks_mut(self.width)
            .with_min_len(SMALLEST_STRIP / self.width)
            .enumerate()
            .for_each(|(row, output)| self.row(row).for_each(|(run, number)| output[run].fill(value(number))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_height_of_strip_gives_the_same_numbers() {
        let (shape, mut random) = (Shape::from([9, 4, 3]), fastrand::Rng::with_seed(1));
        let pixels: Vec<u8> = (0..9 * 4 * 3).map(|_| random.u8(..)).collect();
        for (connectivity, density) in [
            (Connectivity::Four, 150),
            (Connectivity::Eight, 100),
            (Connectivity::Six, 90),
            (Connectivity::TwentySix, 40),
        ] {
            let numbers =
                |rows| Components::in_strips(rows, &pixels, shape, connectivity, |v| v < density).unwrap().numbers;
            assert!(numbers(12).contains(&2), "{connectivity:?}");
            (1..12).for_each(|rows| assert_eq!(numbers(rows), numbers(12), "{connectivity:?}, {rows} rows"));
        }
    }
}
