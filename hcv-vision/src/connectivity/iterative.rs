//! Component labelling for GPUs.
//!
//! Each pixel links to an earlier one of its component, or to itself if it is a root. A round shortens every link to
//! its root, and then hooks each root under the earliest one that its tree touches. A tree that is not done merges
//! within two rounds, so the rounds grow with the logarithm of a component's size, however it winds.

use super::Connectivity;
use crate::arguments::require;
use crate::channels::Channel;
use crate::global::integral::{sum_across, sum_down, sum_through};
use crate::{Axis, project_sum};
use hcv::prelude::*;
use hcv::{Error, Runtime};

/// The link of the background, which is later than any other.
const NONE: u32 = u32::MAX;
/// The most links that one pass follows, and so the factor by which it shortens a chain.
const HOPS: i32 = 16;

/// A link holds x, y and z in fields of bits, which keeps raster order and needs no division. These are the shifts of
/// y and z.
type Shifts = [u32; 2];

/// The labels of [`label`](crate::label), from kernels alone, so that a mask on a GPU never leaves it.
///
/// This evaluates a few passes on `runtime`, since their number depends on the mask. Only the last step is pending.
/// On a CPU, `label` is much faster.
///
/// # Errors
/// Whatever stops the evaluation, or an error if the axes, each rounded up to a power of two, span over 2^31 pixels.
///
/// ```
/// use hcv::{Image, Runtime};
/// use hcv_vision::{Connectivity, label_iteratively};
///
/// let mask = Image::from_vec([4, 1], vec![9u8, 0, 9, 9])?;
/// let labels = label_iteratively(Runtime::global()?, &mask, Connectivity::Four)?;
/// assert_eq!(labels.pixels()?, [1, 0, 2, 2]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[track_caller]
pub fn label_iteratively<T: Channel>(
    runtime: &Runtime,
    mask: &Image<T>,
    connectivity: Connectivity,
) -> Result<Image<u32>, Error> {
    let (roots, shifts, _) = find_roots(runtime, mask, connectivity)?;
    let is_root = is_root::apply(&roots, shifts);
    let in_rows = project_sum::<u32, _>(&is_root, Axis::X).with_border(Border::Constant(0.0));
    let in_slices = project_sum::<u32, _>(&in_rows, Axis::Y);
    let (row, rows, slices) =
        (sum_across::<u8, u32>::apply(&is_root), sum_down::apply(&in_rows), sum_through::apply(&in_slices));
    Ok(number::apply(&roots, &row, &rows, &slices, shifts).with_border(mask.border()))
}

/// Links each pixel to the first of its component. Also gives the number of passes.
#[track_caller]
fn find_roots<T: Channel>(
    runtime: &Runtime,
    mask: &Image<T>,
    connectivity: Connectivity,
) -> Result<(Image<u32>, Shifts, usize), Error> {
    let (places, shifts) = places(mask);
    let (mut links, mut passes) = (first_link::apply(&places, &earliest_nearby(&places, connectivity)), 0);
    loop {
        links = shortened::apply(&links, &links, shifts);
        let nearby = earliest_nearby(&links, connectivity);
        let state = unfinished::apply(&links, &nearby, &links, shifts);
        runtime.eval((&links, &state))?;
        passes += 1;
        match state.get()? {
            DONE => return Ok((links, shifts, passes)),
            APART => links = hooked::apply(&links, &offer::apply(mask.shape(), &links, &nearby, shifts)),
            _ => {}
        }
    }
}

/// The foreground, linked to itself.
#[track_caller]
fn places<T: Channel>(mask: &Image<T>) -> (Image<u32>, Shifts) {
    let shape = mask.shape();
    let [x, y, z] =
        [shape.width, shape.height, shape.depth].map(|axis| usize::BITS - axis.saturating_sub(1).leading_zeros());
    #[track_caller]
    fn checked(places: Image<u32>, bits: u32) -> Image<u32> {
        let shape = places.shape();
        require!(bits < 32, shape, "`label_iteratively` needs axes that fit in 31 bits together, but has {shape}");
        places
    }
    let places = own_place::apply(mask, [x, x + y]).with_border(Border::Constant(NONE as f64));
    (checked(places, x + y + z), [x, x + y])
}

fn earliest_nearby(links: &Image<u32>, connectivity: Connectivity) -> Image<u32> {
    let in_slice = earliest_in_slice::apply(links, connectivity.has_corners());
    if !connectivity.joins_slices(links.shape()) {
        return in_slice;
    }
    earliest_in_volume::apply(&in_slice, if connectivity.has_corners() { &in_slice } else { links })
}

#[helper]
fn link_to(p: Pos, shifts: Shifts) -> u32 {
    p.x as u32 | (p.y as u32) << shifts[0] | (p.z as u32) << shifts[1]
}

#[helper]
fn target(link: u32, shifts: Shifts) -> (i32, i32, i32) {
    let in_slice = link & ((1 << shifts[1]) - 1);
    ((link & ((1 << shifts[0]) - 1)) as i32, (in_slice >> shifts[0]) as i32, (link >> shifts[1]) as i32)
}

#[helper]
fn follow(link: u32, links: Table<u32>, shifts: Shifts) -> u32 {
    let (x, y, z) = target(link, shifts);
    if link == NONE { NONE } else { links.at3(x, y, z) }
}

#[map]
fn own_place<T: Scalar>(v: T, p: Pos, #[param] shifts: Shifts) -> u32 {
    if v != T::ZERO { link_to(p, shifts) } else { NONE }
}

#[stencil(radius = 1)]
fn earliest_in_slice(w: Window<u32>, #[param] has_corners: bool) -> u32 {
    let sides = w.center().min(w.at(-1, 0)).min(w.at(1, 0)).min(w.at(0, -1)).min(w.at(0, 1));
    let corners = w.at(-1, -1).min(w.at(1, -1)).min(w.at(-1, 1)).min(w.at(1, 1));
    if has_corners { sides.min(corners) } else { sides }
}

#[stencil(radius = (0, 0, 1))]
fn earliest_in_volume(in_slice: u32, w: Window<u32>) -> u32 {
    in_slice.min(w.at3(0, 0, -1)).min(w.at3(0, 0, 1))
}

#[map]
fn first_link(place: u32, nearby: u32) -> u32 {
    if place == NONE { NONE } else { nearby }
}

#[map]
fn shortened(link: u32, links: Table<u32>, #[param] shifts: Shifts) -> u32 {
    let (mut link, mut next, mut hops) = (link, follow(link, links, shifts), 1);
    while next != link && hops < HOPS {
        (link, next, hops) = (next, follow(next, links, shifts), hops + 1);
    }
    next
}

const DONE: u32 = 0;
/// Two trees touch.
const APART: u32 = 1;
/// A link does not reach its root yet.
const DEEP: u32 = 2;

#[mapreduce(max)]
fn unfinished(link: u32, nearby: u32, links: Table<u32>, #[param] shifts: Shifts) -> u32 {
    if follow(link, links, shifts) != link {
        DEEP
    } else if link != NONE && nearby < link {
        APART
    } else {
        DONE
    }
}

#[mapreduce(min, by_key)]
fn offer(root: u32, nearby: u32, p: Pos, #[param] shifts: Shifts) -> (u32, u32) {
    let (x, y, z) = target(root, shifts);
    (if root != NONE && nearby < root { ((z * p.height + y) * p.width + x) as u32 } else { NONE }, nearby)
}

#[map]
fn hooked(link: u32, offered: u32) -> u32 {
    link.min(offered)
}

#[map]
fn is_root(root: u32, p: Pos, #[param] shifts: Shifts) -> u8 {
    (root == link_to(p, shifts)) as u8
}

/// A root's rank in raster order, from running counts of roots along its row, of rows and of slices.
#[map]
fn number(root: u32, row: Table<u32>, rows: Table<u32>, slices: Table<u32>, #[param] shifts: Shifts) -> u32 {
    let (x, y, z) = target(root, shifts);
    if root == NONE { 0 } else { row.at3(x, y, z) + rows.at3(0, y - 1, z) + slices.at3(0, 0, z - 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spiral_takes_few_passes() {
        const SIDE: usize = 101;
        // Nested square rings, each cut on its left side and joined there to the next.
        let spiral = Image::from_fn([SIDE, SIDE], |x, y, _| {
            let ring = x.min(y).min(SIDE - 1 - x).min(SIDE - 1 - y);
            u8::from((ring % 2 == 0) != (y == x + 1 && x == ring))
        });
        let runtime = Runtime::builder().devices(hcv::Devices::Cpu).build().unwrap();
        let (roots, _, passes) = find_roots(&runtime, &spiral, Connectivity::Four).unwrap();
        // A label that spread from neighbour to neighbour would need a pass for each of these.
        assert!(roots.pixels().unwrap().iter().filter(|&&root| root == 0).count() > 5000);
        assert!(roots.pixels().unwrap().iter().all(|&root| root == 0 || root == NONE));
        assert!(passes <= 6, "{passes}");
    }
}
