//! The Canny edge detector.

use super::derivatives::slopes;
use crate::arguments::require;
use crate::channels::Channel;
use crate::memory::push;
use crate::rounding::is_float;
use hcv::Error;
use hcv::in_default_float_mode;
use hcv::prelude::*;
use rayon::prelude::*;

const WEAK: u8 = 1;
const STRONG: u8 = 2;
const EDGE: u8 = 255;
const STRIP_ROWS: usize = 128;

/// tan(22.5°) in 15 bits, so that its products with the slopes of bytes are exact.
const TANGENT: f32 = 13573.0 / 32768.0;

#[map]
fn strength<W: Scalar>(gx: W, gy: W) -> f32 {
    gx.cast::<f32>().mul_add(gx.cast(), gy.cast::<f32>() * gy.cast::<f32>())
}

/// Keeps what is stronger than both neighbours along its gradient. In a level or upright tie, the first wins.
#[stencil(radius = 1)]
fn thin<W: Scalar>(gx: W, gy: W, w: Window<f32>, #[param] low: f32, #[param] high: f32) -> u8 {
    let (own, gx, gy) = (w.center(), gx.cast::<f32>(), gy.cast::<f32>());
    let (run, rise) = (gx.abs(), gy.abs());
    let (is_level, is_upright) = (rise < run * TANGENT, rise - 2.0 * run > run * TANGENT);
    let is_falling = (gx < 0.0) == (gy < 0.0);
    // Without branches, since every lane takes another.
    let across = is_level & (own > w.at(-1, 0)) & (own >= w.at(1, 0));
    let down = is_upright & (own > w.at(0, -1)) & (own >= w.at(0, 1));
    let falling = is_falling & (own > w.at(-1, -1)) & (own > w.at(1, 1));
    let rising = !is_falling & (own > w.at(1, -1)) & (own > w.at(-1, 1));
    let is_peak = (across | down | (!(is_level | is_upright) & (falling | rising))) & (own > low);
    // An infinite gradient would make an edge of every weak chain that touches it.
    let is_peak = is_peak & (!is_float::<W>() | own.is_finite());
    is_peak as u8 * WEAK + (is_peak & (own > high)) as u8 * (STRONG - WEAK)
}

/// Marks the strong pixels of one slice, and the weak ones that a chain of 8-neighbours joins to them: in each strip,
/// and then from the seams.
fn trace(peaks: &[u8], edges: &mut [u8], width: usize) -> Result<(), Error> {
    let strips = peaks.par_chunks(STRIP_ROWS * width).zip(edges.par_chunks_mut(STRIP_ROWS * width));
    strips.try_for_each(|(peaks, edges)| {
        for (edge, &peak) in edges.iter_mut().zip(peaks) {
            *edge = if peak == STRONG { EDGE } else { 0 };
        }
        extend(peaks, edges, width, 0..peaks.len() / width)
    })?;
    extend(peaks, edges, width, (STRIP_ROWS..peaks.len() / width).step_by(STRIP_ROWS).flat_map(|y| [y - 1, y]))
}

/// Follows the weak pixels of these rows that touch an edge. A strong pixel costs nothing here.
fn extend(peaks: &[u8], edges: &mut [u8], width: usize, seed_rows: impl Iterator<Item = usize>) -> Result<(), Error> {
    let (height, mut open) = (peaks.len() / width, Vec::new());
    for y in seed_rows {
        for x in memchr::memchr_iter(WEAK, &peaks[y * width..][..width]) {
            let around = |x: usize, y: usize| (x.max(1) - 1..width.min(x + 2), y.max(1) - 1..height.min(y + 2));
            let (columns, mut rows) = around(x, y);
            if edges[y * width + x] == EDGE || !rows.any(|y| edges[y * width..][columns.clone()].contains(&EDGE)) {
                continue;
            }
            edges[y * width + x] = EDGE;
            push(&mut open, (x, y))?;
            while let Some((x, y)) = open.pop() {
                let (columns, rows) = around(x, y);
                for y in rows {
                    for x in columns.clone() {
                        if peaks[y * width + x] == WEAK && edges[y * width + x] != EDGE {
                            edges[y * width + x] = EDGE;
                            push(&mut open, (x, y))?;
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

/// 255 on edges one pixel thin and 0 elsewhere, slice by slice. Blur a noisy image first.
///
/// An edge's [`sobel`](crate::sobel) gradient is longer than `low` all along it, and longer than `high` somewhere.
/// Edges are traced on the host.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::canny;
///
/// let step = Image::from_vec([5, 1], vec![0u8, 0, 50, 100, 100])?; // gradients of 0, 200, 400, 200 and 0
/// assert_eq!(canny(&step, 100.0, 300.0).pixels()?, [0, 0, 255, 0, 0]);
/// assert_eq!(canny(&step, 100.0, 500.0).pixels()?, [0; 5]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn canny<T: Channel>(image: &Image<T>, low: f32, high: f32) -> Image<u8> {
    let shape = image.shape();
    require!(0.0 <= low && low <= high, shape, "`canny` needs 0 <= low <= high, but has {low} and {high}");
    let (gx, gy) = slopes::<T, T::Wide>::apply(image);
    let strength = strength::apply(&gx, &gy).with_border(Border::Constant(0.0));
    let [low, high] = in_default_float_mode(|| [low * low, high * high]);
    thin::apply(&gx, &gy, &strength, low, high).try_on_host(shape, move |peaks: &[u8], edges: &mut [u8]| {
        let slice = (shape.width * shape.height).max(1);
        peaks.chunks(slice).zip(edges.chunks_mut(slice)).try_for_each(|(peaks, edges)| trace(peaks, edges, shape.width))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_is_followed_across_seams() {
        let mut peaks = [[WEAK, 0, WEAK]; 3 * STRIP_ROWS];
        peaks[STRIP_ROWS + 5][0] = STRONG;
        let mut edges = [[0; 3]; 3 * STRIP_ROWS];
        trace(peaks.as_flattened(), edges.as_flattened_mut(), 3).unwrap();
        assert!(edges == [[EDGE, 0, 0]; 3 * STRIP_ROWS]);
    }
}
