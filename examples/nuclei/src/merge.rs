//! A watershed cuts a long nucleus at every ripple of its outline. This keeps only the cuts at a real waist.

use crate::runs::{Run, by_label, runs};
use hcv::prelude::*;
use std::ops::Range;

/// Two basins are two nuclei if the waist between them is below this share of the thinner one's thickness.
const WAIST: f32 = 0.92;

/// A basin's label, and the bits of the thickness there.
type Site = [u32; 2];

#[map]
fn site(basin: u32, thickness: f32) -> Site {
    [basin, thickness.to_bits()]
}

#[derive(Clone, Copy)]
struct Basin {
    parent: usize,
    thickness: f32,
    area: u64,
    label: u32,
}

/// A place where two basins touch.
struct Waist {
    thickness: f32,
    basins: [usize; 2],
    /// Its rank in raster order, which settles ties.
    order: usize,
}

/// Joins basins that have no waist between them, drops what is then too small, and numbers the rest in raster order.
pub fn merge_basins(basins: &Image<u32>, thickness: &Image<f32>, smallest_area: f32) -> Image<u32> {
    let shape = basins.shape();
    site::apply(basins, thickness).try_on_host(shape, move |sites: &[Site], labels: &mut [u32]| {
        let runs = runs(sites, shape.width, |site| site[0])?;
        let (mut basins, mut waists) = survey(sites, &runs, shape.width)?;
        // A stable sort would need memory of its own.
        waists.sort_unstable_by(|a, b| b.thickness.total_cmp(&a.thickness).then(a.order.cmp(&b.order)));
        for Waist { thickness: waist, basins: [a, b], .. } in waists {
            let (a, b) = (root(&mut basins, a), root(&mut basins, b));
            if a != b && waist > WAIST * basins[a].thickness.min(basins[b].thickness) {
                basins[b].parent = a;
                basins[a].thickness = basins[a].thickness.max(basins[b].thickness);
                basins[a].area += basins[b].area;
            }
        }
        let mut count = 0;
        for (run, basin) in runs {
            let root = root(&mut basins, basin);
            let nucleus = &mut basins[root];
            if nucleus.label == 0 && nucleus.area as f32 >= smallest_area {
                count += 1;
                nucleus.label = count;
            }
            labels[run].fill(nucleus.label);
        }
        Ok(())
    })
}

/// The basins by label, and the thickness at each place where two touch.
fn survey(sites: &[Site], runs: &[Run], width: usize) -> Result<(Vec<Basin>, Vec<Waist>), hcv::Error> {
    let mut basins = by_label(runs, |parent| Basin { parent, thickness: 0.0, area: 0, label: 0 })?;
    let mut waists = Vec::new();
    for &(Range { start, end }, own) in runs {
        // Thicknesses are not negative, so their bits are in their order.
        let thickest = sites[start..end].iter().fold(0, |thickest, site| site[1].max(thickest));
        basins[own].thickness = basins[own].thickness.max(f32::from_bits(thickest));
        basins[own].area += (end - start) as u64;
        let below = sites[start..end].iter().zip(sites.get(start + width..).unwrap_or_default());
        let beside = (end % width != 0).then(|| (&sites[end - 1], &sites[end]));
        for (&[basin, bits], &[other, other_bits]) in beside.into_iter().chain(below) {
            if other != basin && other != 0 {
                let thickness = f32::from_bits(bits.min(other_bits));
                hcv::reserve(&mut waists, 1)?;
                waists.push(Waist { thickness, basins: [own, other as usize], order: waists.len() });
            }
        }
    }
    Ok((basins, waists))
}

fn root(basins: &mut [Basin], mut basin: usize) -> usize {
    while basins[basin].parent != basin {
        basins[basin].parent = basins[basins[basin].parent].parent;
        basin = basins[basin].parent;
    }
    basin
}
