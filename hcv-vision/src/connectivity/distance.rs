//! The exact Euclidean distance transform: two scans along the slowest axis, and then an envelope along each other.

use super::envelope::Envelope;
use crate::arguments::{PerAxis, require};
use crate::channels::Channel;
use crate::memory::{extend, filled};
use hcv::Error;
use hcv::prelude::*;
use rayon::prelude::*;

/// The steps on a line that has no background.
const NEVER: u32 = u32::MAX;

/// The Euclidean distance from each pixel to the nearest one that is 0, or infinity if there is none. It is computed in
/// `f64` and rounded once.
///
/// `spacing` is the size of a pixel: `1.0` measures in pixels, and keeps a volume's slices apart. `[x, y, z]` measures
/// through them. The last step is a host stage.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::distance_transform;
///
/// let mask = Image::from_vec([5, 1], vec![0u8, 1, 1, 1, 0])?;
/// assert_eq!(distance_transform(&mask, 0.5).pixels()?, [0.0, 0.5, 1.0, 0.5, 0.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn distance_transform<T: Channel>(mask: &Image<T>, spacing: impl PerAxis<f32>) -> Image<f32> {
    let (shape, spacing) = (mask.shape(), spacing.per_axis());
    let [x, y, z] = spacing.map(f64::from);
    require!(
        x > 0.0 && y > 0.0 && z >= 0.0 && (x + y + z).is_finite(),
        shape,
        "`distance_transform` needs a finite spacing above 0, but has {spacing:?}"
    );
    let width = shape.width.max(1);
    if z == 0.0 || shape.depth == 1 {
        steps_up::apply(&steps_down::apply(mask)).try_on_host(shape, move |steps: &[u32], distances: &mut [f32]| {
            steps.par_chunks(width).zip(distances.par_chunks_mut(width)).try_for_each_init(
                || Envelope::new(x),
                |across, (steps, row)| finish_row(across, steps, |steps| square(steps, y), row),
            )
        })
    } else {
        steps_back::apply(&steps_through::apply(mask)).try_on_host(
            shape,
            move |steps: &[u32], distances: &mut [f32]| {
                let area = (width * shape.height).max(1);
                let slices = steps.par_chunks(area).zip(distances.par_chunks_mut(area));
                slices.try_for_each(|(steps, slice)| finish_slice(steps, width, [x, y, z], slice))
            },
        )
    }
}

#[inline]
fn square(steps: u32, spacing: f64) -> f64 {
    if steps == NEVER { f64::INFINITY } else { (steps as f64 * spacing) * (steps as f64 * spacing) }
}

fn finish_row<T: Scalar>(
    across: &mut Envelope,
    line: &[T],
    square: impl Fn(T) -> f64,
    row: &mut [f32],
) -> Result<(), Error> {
    across.lower(line, square, |x, square| row[x] = square.sqrt() as f32)
}

fn finish_slice(steps: &[u32], width: usize, [x, y, z]: [f64; 3], slice: &mut [f32]) -> Result<(), Error> {
    let (mut across, mut down) = (Envelope::new(x), Envelope::new(y));
    let mut squares = filled(0.0, steps.len())?;
    let mut column = Vec::new();
    for x in 0..width {
        column.clear();
        extend(&mut column, steps[x..].iter().copied().step_by(width))?;
        down.lower(&column, |steps| square(steps, z), |y, square| squares[y * width + x] = square)?;
    }
    for (squares, row) in squares.chunks(width).zip(slice.chunks_mut(width)) {
        finish_row(&mut across, squares, |square| square, row)?;
    }
    Ok(())
}

/// The steps since the background, and then the fewer of those and the steps until it.
macro_rules! steps {
    ($axis:ident, $forward:ident, $backward:ident) => {
        #[scan(axis = $axis, init = NEVER)]
        fn $forward<T: Scalar>(steps: u32, v: T) -> (u32, u32) {
            let steps = if v == T::ZERO { 0 } else { steps.saturating_add(1) };
            (steps, steps)
        }

        #[scan(axis = $axis, init = NEVER, rev)]
        fn $backward(steps: u32, since: u32) -> (u32, u32) {
            let steps = steps.saturating_add(1).min(since);
            (steps, steps)
        }
    };
}
steps!(y, steps_down, steps_up);
steps!(z, steps_through, steps_back);
