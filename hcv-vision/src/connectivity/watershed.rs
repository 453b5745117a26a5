//! Flooding from markers.

use super::Connectivity;
use super::components::Components;
use crate::channels::Channel;
use crate::counting::require_countable;
use hcv::prelude::*;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// A height, as an integer in the same order, and a marker.
type Site = [u32; 2];

/// The height of what the mask leaves out.
const OUTSIDE: u32 = u32::MAX;

/// Floods `relief` upwards from the pixels of `markers` that are not 0, and gives each pixel the label that reaches it
/// first. The flood stays where `mask`, if there is one, is not 0. What it does not reach is 0.
///
/// Heights are compared as `f32`, with NaN as infinity. Of equal heights the one reached earlier spreads first, and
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
    let sites = site::apply(relief, markers);
    let sites = mask.map_or_else(|| sites.clone(), |mask| masked::apply(&sites, mask));
    sites.on_host(shape, move |sites: &[Site], labels: &mut [u32]| {
        if !sites.is_empty() {
            flood_parts(sites, shape, connectivity, labels);
        }
    })
}

#[map]
fn site<T: Scalar>(height: T, marker: u32) -> Site {
    // The sum turns -0 into 0.
    let bits = (height.cast::<f32>().min(f32::INFINITY) + 0.0).to_bits();
    [if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }, marker]
}

#[map]
fn masked(site: Site, mask: u8) -> Site {
    if mask == 0 { [OUTSIDE, 0] } else { site }
}

fn flood_parts(sites: &[Site], shape: Shape, connectivity: Connectivity, labels: &mut [u32]) {
    let parts = Components::find(sites, shape, connectivity, |[height, _]| height != OUTSIDE);
    let mut seeds = vec![Vec::new(); parts.count + 1];
    for (row, first) in (0..sites.len()).step_by(shape.width).enumerate() {
        for (run, part) in parts.row(row) {
            seeds[part as usize].extend((first + run.start..first + run.end).filter(|&index| sites[index][1] != 0));
        }
    }
    // A part with one label needs no flood.
    let only_label = |seeds: &[usize]| {
        let first = seeds.first().map_or(0, |&seed| sites[seed][1]);
        seeds.iter().all(|&seed| sites[seed][1] == first).then_some(first)
    };
    let only_labels: Vec<_> = seeds.iter().map(|seeds| only_label(seeds)).collect();
    parts.paint(labels, |part| only_labels[part as usize].unwrap_or(0));

    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the types have one layout, and the borrow is exclusive.
    let labels = unsafe { &*(std::ptr::from_mut(labels) as *const [AtomicU32]) };
    let steps = connectivity.steps(shape);
    let contested = seeds.par_iter().zip(&only_labels).filter(|(_, only)| only.is_none());
    contested.for_each(|(seeds, _)| flood(sites, shape, &steps, seeds, labels));
}

/// Touches only the labels of the seeds' own part.
fn flood(sites: &[Site], shape: Shape, steps: &[[isize; 3]], seeds: &[usize], labels: &[AtomicU32]) {
    let mut front = Front::default();
    for &seed in seeds {
        labels[seed].store(sites[seed][1], Relaxed);
        front.push(sites[seed][0], seed);
    }
    let Shape { width, height, depth } = shape;
    while let Some(index) = front.pop() {
        let (label, row) = (labels[index].load(Relaxed), index / width);
        let (x, y, z) = (index % width, row % height, row / height);
        for &[dx, dy, dz] in steps {
            let (x, y, z) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy), z.wrapping_add_signed(dz));
            if x < width && y < height && z < depth {
                let next = (z * height + y) * width + x;
                if labels[next].load(Relaxed) == 0 && sites[next][0] != OUTSIDE {
                    labels[next].store(label, Relaxed);
                    front.push(sites[next][0], next);
                }
            }
        }
    }
}

/// The pixels that have a label to spread, by height and then by arrival. The water never falls.
#[derive(Default)]
struct Front {
    water: u32,
    /// In order of arrival.
    pixels: Vec<u32>,
    /// Those that were above the water when they arrived: the height in the upper half, and the arrival in the lower.
    dry: BinaryHeap<Reverse<u64>>,
    submerged: VecDeque<u32>,
}

impl Front {
    fn push(&mut self, height: u32, pixel: usize) {
        if height <= self.water {
            self.submerged.push_back(pixel as u32);
        } else {
            self.dry.push(Reverse((height as u64) << 32 | self.pixels.len() as u64));
            self.pixels.push(pixel as u32);
        }
    }

    fn pop(&mut self) -> Option<usize> {
        if self.submerged.is_empty() {
            self.water = (self.dry.peek()?.0 >> 32) as u32;
            while let Some(&Reverse(key)) = self.dry.peek().filter(|key| (key.0 >> 32) as u32 == self.water) {
                self.submerged.push_back(self.pixels[key as u32 as usize]);
                self.dry.pop();
            }
        }
        self.submerged.pop_front().map(|pixel| pixel as usize)
    }
}
