//! The `lists` command: lists and votes, beside the host code that they replace.

use crate::Result;
use crate::timing::{RUNS, median_ms};
use hcv::prelude::*;
use hcv_bench::Device;
use rayon::prelude::*;

const SIZE: [usize; 2] = [1920, 1080];
const ANGLES: usize = 180;
/// No line through the image is further than this from its corner.
const REACH: i32 = 2204;
const DISTANCES: usize = 2 * REACH as usize;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "cpu")]
    device: Device,
}

#[map]
fn noise(p: Pos) -> f32 {
    let mixed = ((p.x + p.width * p.y) as u32).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) as f32 / u32::MAX as f32
}

#[map]
fn point(v: f32, p: Pos, #[param] share: f32) -> Option<[u16; 2]> {
    (v < share).then_some([p.x as u16, p.y as u16])
}

#[map]
fn mask(v: f32, #[param] share: f32) -> bool {
    v < share
}

#[helper]
fn distance([x, y]: [u16; 2], (sin, cos): (f32, f32)) -> i32 {
    REACH + (x as f32 * cos + y as f32 * sin).round_ties_even() as i32
}

#[mapreduce(sum, by_key)]
fn votes(point: [u16; 2], #[param] normals: &[(f32, f32)]) -> [(u32, u32); ANGLES] {
    std::array::from_fn(|angle| ((angle as i32 * 2 * REACH + distance(point, normals[angle])) as u32, 1))
}

/// A kernel makes a mask, and all cores go through its rows.
fn points_on_host(input: &Image<f32>, share: f32) -> Result<Vec<[u16; 2]>> {
    let mask = mask::apply(input, share);
    let rows = mask.pixels()?.par_chunks(SIZE[0]).enumerate();
    let points = rows.flat_map_iter(|(y, row)| {
        row.iter().enumerate().filter(|&(_, &is_set)| is_set).map(move |(x, _)| [x as u16, y as u16])
    });
    Ok(points.collect())
}

/// Each core takes some of the angles.
fn votes_on_host(points: &[[u16; 2]], normals: &[(f32, f32)]) -> Vec<u32> {
    let mut bins = vec![0; ANGLES * DISTANCES];
    bins.par_chunks_mut(DISTANCES).zip(normals).for_each(|(row, &normal)| {
        points.iter().for_each(|&point| row[distance(point, normal) as usize] += 1);
    });
    bins
}

fn compare<T: PartialEq>(name: &str, own: impl Fn() -> Result<T>, host: impl Fn() -> Result<T>) -> Result {
    if own()? != host()? {
        return Err(format!("the results of {name} differ").into());
    }
    let own = median_ms(RUNS, own)?;
    let host = median_ms(RUNS, host)?;
    println!("{name:<34}{own:>9.2}{host:>9.2}{:>8.2}x", host / own);
    Ok(())
}

pub fn run(options: &Options) -> Result {
    let runtime = options.device.builder().build()?.install()?;
    let input = noise::apply(SIZE);
    runtime.eval(&input)?;
    println!("ms at 1920x1080 on {}\n{:<34}{:>9}{:>9}{:>9}", runtime.device_name(), "", "hcv", "host", "speed");
    for share in [0.001, 0.02, 0.5] {
        let own = || Ok(point::apply(&input, share).to_vec()?);
        compare(&format!("a list of {}% of the positions", 100.0 * share), own, || points_on_host(&input, share))?;
    }
    let normals = Vec::from_iter((0..ANGLES).map(|angle| (angle as f32).to_radians().sin_cos()));
    compare(
        "a Hough transform of 2% of them",
        || Ok(votes::apply([DISTANCES, ANGLES], &point::apply(&input, 0.02).to_image()?, &normals).into_vec()?),
        || Ok(votes_on_host(&points_on_host(&input, 0.02)?, &normals)),
    )
}
