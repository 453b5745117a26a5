//! Flooding from markers.

use super::Connectivity;
use super::components::Components;
use super::front::{Front, Height};
use crate::channels::Channel;
use crate::counting::require_countable;
use crate::memory::{filled, push};
use crate::rounding::is_float;
use hcv::Error;
use hcv::prelude::*;
use rayon::prelude::*;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// A height, as an integer in the same order, and a marker.
type Site<H> = [H; 2];

/// Floods `relief` upwards from the pixels of `markers` that are not 0, and gives each pixel the label that reaches it
/// first. The flood stays where `mask`, if there is one, is not 0. What it does not reach is 0.
///
/// Heights are compared exactly, with NaN as infinity. Of equal heights the one reached earlier spreads first, and
/// markers count as reached in raster order. This is a host stage, which floods separate parts of the mask in parallel.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Connectivity, watershed};
///
/// let relief = Image::from_vec([5, 1], vec![0u8, 1, 2, 9, 5])?;
/// let markers = Image::from_vec([5, 1], vec![1u32, 0, 0, 0, 2])?;
/// assert_eq!(watershed(&relief, &markers, None, Connectivity::Four).pixels()?, [1, 1, 1, 1, 2]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn watershed<T: Channel>(
    relief: &Image<T>,
    markers: &Image<u32>,
    mask: Option<&Image<u8>>,
    connectivity: Connectivity,
) -> Image<u32> {
    let shape = relief.shape();
    require_countable!(shape, shape, "watershed");
    // A constant, so that each type compiles only its own flood.
    if const { size_of::<T::Real>() == 4 } {
        flooded(&narrow_site::apply(relief, markers), mask, connectivity)
    } else {
        flooded(&wide_site::apply(relief, markers), mask, connectivity)
    }
}

#[track_caller]
fn flooded<H: Height>(sites: &Image<Site<H>>, mask: Option<&Image<u8>>, connectivity: Connectivity) -> Image<u32> {
    let shape = sites.shape();
    let sites = mask.map_or_else(|| sites.clone(), |mask| masked::apply(sites, mask));
    sites.try_on_host(
        shape,
        move |sites: &[Site<H>], labels: &mut [u32]| {
            if sites.is_empty() { Ok(()) } else { flood_parts(sites, shape, connectivity, labels) }
        },
    )
}

/// For the types whose values an `f32` holds.
#[map]
fn narrow_site<T: Scalar>(height: T, marker: u32) -> Site<u32> {
    // The sum turns -0 into 0.
    let bits = (height.cast::<f32>().min(f32::INFINITY) + 0.0).to_bits();
    [if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }, marker]
}

#[map]
fn wide_site<T: Scalar>(height: T, marker: u32) -> Site<u64> {
    if is_float::<T>() {
        let bits = (height.cast::<f64>().min(f64::INFINITY) + 0.0).to_bits();
        [if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }, marker as u64]
    } else {
        [height.cast::<u64>().wrapping_sub(T::MIN.cast::<u64>()), marker as u64]
    }
}

/// No pixel has the mark of the outside: a narrow height never has all bits set, nor has a wide marker.
#[map]
fn masked<H: Scalar>(site: Site<H>, mask: u8) -> Site<H> {
    if mask == 0 { [H::MAX; 2] } else { site }
}

fn is_inside<H: Height>(site: Site<H>) -> bool {
    site != [H::MAX; 2]
}

fn flood_parts<H: Height>(
    sites: &[Site<H>],
    shape: Shape,
    connectivity: Connectivity,
    labels: &mut [u32],
) -> Result<(), Error> {
    let parts = Components::find(sites, shape, connectivity, is_inside)?;
    // The part and the index of each marked pixel.
    let mut seeds = Vec::new();
    for (row, first) in (0..sites.len()).step_by(shape.width).enumerate() {
        for (run, part) in parts.row(row) {
            let mut marked = (first + run.start..first + run.end).filter(|&index| sites[index][1] != H::ZERO);
            marked.try_for_each(|index| push(&mut seeds, (part, index as u32)))?;
        }
    }
    seeds.par_sort_unstable();

    // A part with one label needs no flood.
    let marker = |&(_, index): &(u32, u32)| sites[index as usize][1].cast::<u32>();
    let mut only_labels = filled(0, parts.count + 1)?;
    let mut contested = Vec::new();
    for seeds in seeds.chunk_by(|a, b| a.0 == b.0) {
        if seeds.iter().all(|seed| marker(seed) == marker(&seeds[0])) {
            only_labels[seeds[0].0 as usize] = marker(&seeds[0]);
        } else {
            push(&mut contested, seeds)?;
        }
    }
    parts.paint(labels, |part| only_labels[part as usize]);

    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the types have one layout, and the borrow is exclusive.
    let labels = unsafe { &*(std::ptr::from_mut(labels) as *const [AtomicU32]) };
    let steps = connectivity.steps(shape);
    contested
        .par_iter()
        .try_for_each(|seeds| flood(sites, shape, &steps, seeds.iter().map(|&(_, index)| index as usize), labels))
}

/// Touches only the labels of the seeds' own part.
fn flood<H: Height>(
    sites: &[Site<H>],
    shape: Shape,
    steps: &[[isize; 3]],
    seeds: impl Iterator<Item = usize>,
    labels: &[AtomicU32],
) -> Result<(), Error> {
    let mut front = Front::default();
    for seed in seeds {
        labels[seed].store(sites[seed][1].cast(), Relaxed);
        front.push(sites[seed][0], seed)?;
    }
    let Shape { width, height, depth } = shape;
    while let Some(index) = front.pop()? {
        let (label, row) = (labels[index].load(Relaxed), index / width);
        let (x, y, z) = (index % width, row % height, row / height);
        for &[dx, dy, dz] in steps {
            let (x, y, z) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy), z.wrapping_add_signed(dz));
            if x < width && y < height && z < depth {
                let next = (z * height + y) * width + x;
                if labels[next].load(Relaxed) == 0 && is_inside(sites[next]) {
                    labels[next].store(label, Relaxed);
                    front.push(sites[next][0], next)?;
                }
            }
        }
    }
    Ok(())
}
