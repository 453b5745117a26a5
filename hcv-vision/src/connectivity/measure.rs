//! The size, place, shape and brightness of each label.

use super::outline::steps;
use super::sums::Sums;
use crate::channels::Channels;
use crate::counting::pixel_count;
use crate::memory::{collected, extend, filled, push};
use hcv::Error;
use hcv::in_default_float_mode;
use hcv::prelude::*;
use rayon::prelude::*;
use std::sync::mpsc;

/// The pixels of one strip. It does not depend on the threads, so neither does the order of a float sum.
const STRIP: usize = 1 << 16;
/// With many labels, only this share of them has running sums at a time, which are larger than a [`Region`].
const SHARE_IN_WORK: usize = 16;
/// Fewer labels do not repay a task of their own, which may have to read every strip.
const SMALLEST_BATCH: usize = 1 << 10;

/// The measures of one label. Positions are `[x, y, z]` in pixels, and a pixel's centre is a whole number.
///
/// `I` is an intensity: `f64` for an image of one channel, and an array of those for several.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region<I = f64> {
    /// The label, which is never 0.
    pub label: u32,
    /// The number of pixels.
    pub area: u64,
    /// The length of the outline through the centres of the outermost pixels, around holes too. It is scikit-image's
    /// `perimeter`. In a volume it is the sum over the slices.
    pub perimeter: f64,
    /// The first corner of the bounding box.
    pub origin: [usize; 3],
    /// The extent of the bounding box, so that `image.crop(region.origin, region.shape)` cuts it out.
    pub shape: Shape,
    /// The mean position.
    pub centroid: [f64; 3],
    /// The covariance of the positions.
    pub covariance: [[f64; 3]; 3],
    /// The least intensity that is not NaN.
    pub min: I,
    /// The greatest intensity that is not NaN.
    pub max: I,
    /// The mean intensity.
    pub mean: I,
}

impl<I> Region<I> {
    /// The lengths of the major and the minor axis of the ellipse that has the same covariance in x and y.
    ///
    /// ```
    /// use hcv::Image;
    /// use hcv_vision::measure;
    ///
    /// let is_inside = |x: usize, y: usize| (x as f32 - 9.5).hypot(2.0 * (y as f32 - 4.5)) < 10.0;
    /// let labels = Image::from_fn([20, 10], |x, y, _| u32::from(is_inside(x, y)));
    /// let ellipse = &measure(&labels, &Image::from_fn([20, 10], |_, _, _| 0u8))?[0];
    /// assert_eq!(ellipse.ellipse_axes().map(f64::round), [20.0, 10.0]);
    /// # Ok::<(), hcv::Error>(())
    /// ```
    #[must_use]
    pub fn ellipse_axes(&self) -> [f64; 2] {
        let [[xx, xy, _], [_, yy, _], _] = self.covariance;
        in_default_float_mode(|| {
            let (middle, spread) = ((xx + yy) / 2.0, ((xx - yy) * (xx - yy) / 4.0 + xy * xy).sqrt());
            [middle + spread, middle - spread].map(|variance| 4.0 * variance.max(0.0).sqrt())
        })
    }
}

/// Measures each label that occurs, but for 0, in rising order. Labels may have gaps, and need not be connected.
///
/// Both images are evaluated on the global runtime if they are pending, and read on the host.
///
/// # Errors
/// Whatever stops the evaluation, [`Error::Argument`] if the shapes differ or have 2^32 pixels or more, or
/// [`Error::Limit`] if there is no memory for the regions.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::measure;
///
/// let labels = Image::from_vec([3, 1], vec![0u32, 7, 7])?;
/// let photo = Image::from_vec([3, 1], vec![9u8, 10, 20])?;
/// let region = &measure(&labels, &photo)?[0];
/// assert_eq!((region.label, region.area, region.centroid[0], region.mean), (7, 2, 1.5, 15.0));
///
/// let colours = Image::from_vec([3, 1], vec![[9u8; 3], [10, 0, 4], [20, 0, 2]])?;
/// assert_eq!(measure(&labels, &colours)?[0].mean, [15.0, 0.0, 3.0]);
///
/// let square = Image::from_fn([4, 4], |_, _, _| 1u32);
/// assert_eq!(measure(&square, &square)?[0].perimeter, 12.0);
/// # Ok::<(), hcv::Error>(())
/// ```
#[track_caller]
pub fn measure<P: Channels>(labels: &Image<u32>, intensity: &Image<P>) -> Result<Vec<Region<P::With<f64>>>, Error> {
    let (shape, other) = (labels.shape(), intensity.shape());
    if shape != other || u32::try_from(pixel_count(shape)).is_err() {
        let cause = format!("`measure` needs images of one shape, below 2^32 pixels, but has {shape} and {other}");
        Image::<u8>::refused(shape, cause).pixels()?;
    }
    let steps = steps(labels);
    hcv::eval((labels, intensity, &steps))?;
    intensity.pixels()?;
    steps.pixels()?;
    // A host stage has the runtime's threads. Its result is no image, so it leaves through a channel.
    let (sender, receiver) = mpsc::channel();
    let intensity = intensity.clone();
    let stage = labels.try_on_host([1, 1], move |labels: &[u32], _: &mut [u8]| {
        sender.send(regions(labels, steps.pixels()?, intensity.pixels()?, shape)?).expect("`measure` waits for it");
        Ok(())
    });
    stage.pixels()?;
    Ok(receiver.try_recv().expect("the stage has run"))
}

/// Whole rows of the images.
struct Strip<'a, P> {
    labels: &'a [u32],
    steps: &'a [u8],
    values: &'a [P],
    first_row: usize,
    /// The labels that occur in it, in rising order.
    present: Vec<u32>,
}

fn regions<P: Channels>(
    labels: &[u32],
    steps: &[u8],
    values: &[P],
    shape: Shape,
) -> Result<Vec<Region<P::With<f64>>>, Error> {
    let rows = STRIP.div_ceil(shape.width.max(1));
    let length = rows * shape.width.max(1);
    let parts = labels.chunks(length).zip(steps.chunks(length)).zip(values.chunks(length)).enumerate();
    let mut strips = collected(parts.map(|(index, ((labels, steps), values))| Strip {
        labels,
        steps,
        values,
        first_row: index * rows,
        present: Vec::new(),
    }))?;
    strips.par_iter_mut().try_for_each_init(Vec::new, |scratch, strip| strip.list_labels(scratch))?;
    let mut present = Vec::new();
    strips.iter().try_for_each(|strip| extend(&mut present, strip.present.iter().copied()))?;
    present.par_sort_unstable();
    present.dedup();

    let for_each_thread = present.len().div_ceil(rayon::current_num_threads()).max(1);
    let batch = (for_each_thread / SHARE_IN_WORK).max(SMALLEST_BATCH).min(for_each_thread);
    let mut regions = filled(Sums::blank_region(), present.len())?;
    present.par_chunks(batch).zip(regions.par_chunks_mut(batch)).try_for_each(|(wanted, regions)| {
        let mut sums = filled(Sums::none(), wanted.len())?;
        strips.iter().filter(|strip| strip.has_any(wanted)).for_each(|strip| strip.add_runs(shape, wanted, &mut sums));
        for ((region, sums), &label) in regions.iter_mut().zip(&sums).zip(wanted) {
            *region = sums.region(label);
        }
        Ok::<(), Error>(())
    })?;
    Ok(regions)
}

impl<P: Channels> Strip<'_, P> {
    fn list_labels(&mut self, scratch: &mut Vec<u32>) -> Result<(), Error> {
        scratch.clear();
        for (_, label, _) in runs(self.labels) {
            if scratch.last() != Some(&label) {
                push(scratch, label)?;
            }
        }
        scratch.sort_unstable();
        scratch.dedup();
        extend(&mut self.present, scratch.iter().copied())
    }

    /// `wanted` is a stretch of all labels, in rising order.
    fn has_any(&self, wanted: &[u32]) -> bool {
        let first = self.present.partition_point(|&label| label < wanted[0]);
        self.present.get(first).is_some_and(|&label| label <= wanted[wanted.len() - 1])
    }

    fn add_runs(&self, shape: Shape, wanted: &[u32], sums: &mut [Sums<P::With<f64>>]) {
        let range = wanted[0]..=wanted[wanted.len() - 1];
        let rows =
            self.labels.chunks(shape.width).zip(self.steps.chunks(shape.width)).zip(self.values.chunks(shape.width));
        for (((labels, steps), values), row) in rows.zip(self.first_row..) {
            let (y, z) = (row % shape.height, row / shape.height);
            for (x, label, length) in runs(labels).filter(|(_, label, _)| range.contains(label)) {
                let index = wanted.partition_point(|&other| other < label);
                sums[index]
                    .add(&Sums::of_run([x, y, z], &steps[x..][..length], &values[x..][..length]), self.first_row);
            }
        }
    }
}

/// The start, the label and the length of each run of a label other than 0.
#[inline]
fn runs(labels: &[u32]) -> impl Iterator<Item = (usize, u32, usize)> {
    let mut end = 0;
    let all = std::iter::from_fn(move || {
        let (start, label) = (end, *labels.get(end)?);
        // Blocks without an early exit are compared as vectors.
        let is_alike = |block: &&[u32; 16]| block.iter().fold(true, |all, &other| all & (other == label));
        end += 16 * labels[end..].as_chunks().0.iter().take_while(is_alike).count();
        end += labels[end..].iter().take_while(|&&other| other == label).count();
        Some((start, label, end - start))
    });
    all.filter(|&(_, label, _)| label != 0)
}
