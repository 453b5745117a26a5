//! Contrast-limited adaptive histogram equalisation.

use super::histogram::{Level, level, level_count, nearest_value};
use crate::arguments::require;
use crate::counting::{pixel_count, require_countable};
use crate::memory::extend;
use hcv::in_default_float_mode;
use hcv::prelude::*;
use rayon::prelude::*;

/// Each thread counts into bins of its own.
const MOST_BINS: usize = 1 << 26;
/// With no more pixels than this for each bin, a tile's counts are about as large as its pixels. So the host takes the
/// pixels, and counts one tile at a time in its cache.
const SPARSE_TILE: usize = 4;
/// The host's threads then share whole tiles.
const FEWEST_HOST_TILES: usize = 4;
/// The host needs all the pixels at once, where a kernel can count them part by part.
const MOST_HOST_PIXELS: usize = 1 << 25;

/// Equalises each of `tiles` across and down, and blends between the tiles' centres. A volume goes slice by slice.
///
/// `clip_limit` is the most that a bin may hold, as a multiple of the mean, and so about the greatest gain in contrast.
/// 2 is usual, and infinity sets no limit. It is rounded down to whole pixels, but to one at least. Unless the tiles
/// divide both axes, they cover the image mirrored up to the next multiple on each, as in OpenCV.
///
/// All tiles of all slices may have 2^26 bins, which is 262144 tiles of 8 bits or 1024 of 16.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::clahe;
///
/// let dark_and_bright = Image::from_vec([6, 1], vec![10u8, 11, 12, 202, 201, 200])?;
/// let even = clahe(&dark_and_bright, [2, 1], f32::INFINITY).into_vec()?;
/// assert_eq!((even[0], even[5]), (85, 85)); // each is the darkest third of its own tile
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn clahe<T: Level>(image: &Image<T>, tiles: [usize; 2], clip_limit: f32) -> Image<T> {
    let (shape, [across, down], levels) = (image.shape(), tiles, level_count::<T>());
    let bins = [across, down, shape.depth.max(1)].into_iter().fold(levels, usize::saturating_mul);
    require!(clip_limit > 0.0, shape, "`clahe` needs a clip limit above 0, but has {clip_limit}");
    require!(
        (1..=MOST_BINS).contains(&bins),
        shape,
        "`clahe` needs 1 to {} tiles in all, but has {across}x{down} on {shape}",
        MOST_BINS / levels
    );
    if pixel_count(shape) == 0 {
        return image.clone();
    }
    let divides = shape.width % across == 0 && shape.height % down == 0;
    let size = [shape.width / across, shape.height / down].map(|size| size + usize::from(!divides));
    let covered = Shape { width: size[0] * across, height: size[1] * down, ..shape };
    require_countable!(covered, shape, "clahe");
    let cover = if divides { image.clone() } else { extended::apply(covered, &image.with_border(Border::Mirror)) };

    let grid = tiles.map(|count| count as i32);
    let inverse = in_default_float_mode(|| size.map(|size| 1.0 / size as f32));
    let is_sparse = size[0] * size[1] <= SPARSE_TILE * levels && bins >= FEWEST_HOST_TILES * levels;
    let curves = if is_sparse && pixel_count(covered) <= MOST_HOST_PIXELS {
        cover.try_on_host([bins, 1], move |pixels: &[T], curves: &mut [T]| {
            let token = hcv::CancelToken::current();
            curves.par_chunks_mut(levels).enumerate().try_for_each_init(Vec::new, |counts, (tile, curve)| {
                token.check()?;
                counts.clear();
                extend(counts, std::iter::repeat_n(0, levels))?;
                for row in pixels[tile / across * size[1] * covered.width..].chunks(covered.width).take(size[1]) {
                    row[tile % across * size[0]..][..size[0]].iter().for_each(|&v| counts[level(v) as usize] += 1);
                }
                fill_curve(counts, clip_limit, curve);
                Ok(())
            })
        })
    } else {
        let counts = by_tile::apply([bins, 1], &cover, grid, size.map(|size| size as i32), inverse);
        counts.on_host([bins, 1], move |counts: &[u32], curves: &mut [T]| {
            let tiles = counts.par_chunks(levels).zip(curves.par_chunks_mut(levels));
            tiles.for_each(|(counts, curve)| fill_curve(counts, clip_limit, curve));
        })
    };
    blended::apply(image, &curves, grid, inverse)
}

#[map]
fn extended<T: Scalar>(image: Table<T>, p: Pos) -> T {
    image.at3(p.x, p.y, p.z)
}

/// `at / size`, for which there is no vector instruction. The estimate is off by one at most.
#[helper]
fn tile_of(at: i32, size: i32, inverse: f32) -> i32 {
    let estimate = (at as f32 * inverse) as i32;
    let rest = at - estimate * size;
    estimate + (rest >= size) as i32 - (rest < 0) as i32
}

#[mapreduce(sum, by_key)]
fn by_tile<T: Scalar>(
    v: T,
    p: Pos,
    #[param] grid: [i32; 2],
    #[param] size: [i32; 2],
    #[param] inverse: [f32; 2],
) -> (u32, u32) {
    let tile = (p.z * grid[1] + tile_of(p.y, size[1], inverse[1])) * grid[0] + tile_of(p.x, size[0], inverse[0]);
    ((tile * (level(T::MAX) + 1) + level(v)) as u32, 1)
}

/// One tile's new value for each level. What is clipped from the bins is dealt out evenly among them.
fn fill_curve<T: Level>(counts: &[u32], clip_limit: f32, curve: &mut [T]) {
    let (area, levels) = (counts.iter().sum::<u32>(), counts.len() as u32);
    let limit = ((clip_limit as f64 * area as f64 / levels as f64) as u32).max(1);
    let clipped: u32 = counts.iter().map(|count| count.saturating_sub(limit)).sum();
    let scale = (levels - 1) as f32 / area as f32;
    let deals_whole = levels == 256 && is_nearly_even(clipped % levels, levels, area);
    let share = f64::from(clipped) / f64::from(levels);
    let mut kept = 0;
    for ((values, counts), first) in curve.chunks_mut(256).zip(counts.chunks(256)).zip((1i32..).step_by(256)) {
        // The running sum has a loop of its own, so that the other one runs in vectors.
        let mut sums = [0; 256];
        for (sum, &count) in sums.iter_mut().zip(counts) {
            kept += count.min(limit);
            *sum = kept;
        }
        for ((value, kept), bins) in values.iter_mut().zip(sums).zip(first..first + 256) {
            let dealt =
                if deals_whole { dealt_whole(clipped, levels, bins as u32).into() } else { share * f64::from(bins) };
            *value = nearest_value((f64::from(kept) + dealt) as f32 * scale);
        }
    }
}

/// What the first `bins` get in whole pixels, as in OpenCV: those that do not divide go to bins a whole gap apart.
#[inline]
fn dealt_whole(clipped: u32, levels: u32, bins: u32) -> u32 {
    let rest = clipped % levels;
    clipped / levels * bins + rest.min(bins.div_ceil(levels / rest.max(1)))
}

/// Whole gaps stop short of the last bins, which favours the others. That may cost one pixel or a 64th of the range.
#[inline]
fn is_nearly_even(rest: u32, levels: u32, area: u32) -> bool {
    let passed_over = levels % rest.max(1);
    rest * passed_over / levels <= (area / 64).max(1)
}

#[map]
fn blended<T: Scalar>(v: T, p: Pos, curves: Table<T>, #[param] grid: [i32; 2], #[param] inverse: [f32; 2]) -> T {
    let (x, y) = (p.x as f32 * inverse[0] - 0.5, p.y as f32 * inverse[1] - 0.5);
    let (right, below, column, row) = (x - x.floor(), y - y.floor(), x.floor() as i32, y.floor() as i32);
    let columns = [column.max(0), (column + 1).min(grid[0] - 1)];
    let rows = [row, row + 1].map(|row| {
        let first = (p.z * grid[1] + row.max(0).min(grid[1] - 1)) * grid[0];
        let [a, b] = columns.map(|column| curves.get((first + column) * (level(T::MAX) + 1) + level(v)).cast::<f32>());
        a * (1.0 - right) + b * right
    });
    crate::saturate(rows[0] * (1.0 - below) + rows[1] * below)
}
