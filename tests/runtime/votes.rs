//! Reductions by key that take several votes from one position.

use super::devices::{FUSED, GLOBAL, REGISTERS, both, cpu, opencl};
use super::plain::noise;
use hcv::__private::testing::{activity, eval_as};
use hcv::prelude::*;
use hcv::{Error, Runtime};

const BINS: usize = 300;

/// Some of its keys are beyond the bins.
#[mapreduce(sum, by_key)]
fn spread<const N: usize>(v: u8, p: Pos) -> [(u32, [u32; 2]); N] {
    std::array::from_fn(|vote| (v as u32 + 3 * vote as u32, [1, (p.x + vote as i32) as u32]))
}

#[mapreduce(min, by_key)]
fn both_ends(v: u8) -> [(u32, i8); 2] {
    [(v as u32, v as i8), (255 - v as u32, 7)]
}

fn bytes(shape: [usize; 2]) -> Image<u8> {
    noise(shape, Border::Clamp, |bits| (bits >> 8) as u8)
}

#[track_caller]
fn check<const N: usize>(runtime: &Runtime, shape: [usize; 2], settings: &[(&str, usize)]) {
    let image = bytes(shape);
    let mut expected = [[0; 2]; BINS];
    for (index, &v) in image.pixels().unwrap().iter().enumerate() {
        let votes = spread::<N>(v, Pos::new([index % shape[0], index / shape[0], 0], shape));
        for (key, [count, weight]) in votes.into_iter().filter(|&(key, _)| key < BINS as u32) {
            expected[key as usize][0] += count;
            expected[key as usize][1] += weight;
        }
    }
    let bins = spread::<N>::apply([BINS, 1], &image);
    eval_as(runtime, &bins, FUSED, settings).unwrap().unwrap();
    assert!(bins.pixels().unwrap() == expected, "{N} votes at {shape:?} with {settings:?}");
}

#[test]
fn every_vote_counts_once_on_the_cpu() {
    let runtime = cpu();
    for shape in [[1, 1], [5, 9], [64, 3], [127, 2], [1500, 3], [0, 2]] {
        for settings in [&[][..], &[("strip", 256), ("chunk", 128), ("rows", 1), ("threads", 3)]] {
            check::<1>(&runtime, shape, settings);
            check::<3>(&runtime, shape, settings);
            check::<40>(&runtime, shape, settings);
        }
    }
    // These votes are too many for vector code.
    check::<200>(&runtime, [130, 2], &[]);
}

#[test]
fn every_vote_counts_once_on_opencl() {
    let Some(runtime) = opencl() else { return };
    check::<3>(&runtime, [70, 9], &[("memory", REGISTERS), ("tile_x", 2), ("tile_y", 1), ("local_bins", 1)]);
    check::<40>(&runtime, [70, 9], &[("memory", GLOBAL), ("local_bins", 0)]);
    assert_eq!(activity(&runtime).wrong_programs, 0);
}

#[test]
fn a_short_kernel_gives_all_its_votes_too() {
    let image = bytes([20, 3]);
    let mut expected = [i8::MAX; 256];
    for (key, value) in image.pixels().unwrap().iter().flat_map(|&v| both_ends(v)) {
        expected[key as usize] = value.min(expected[key as usize]);
    }
    for runtime in both() {
        let bins = both_ends::apply([16, 16], &image);
        runtime.eval(&bins).unwrap();
        assert_eq!(bins.pixels().unwrap(), expected);
    }
}

#[test]
fn a_fault_in_any_vote_is_reported() {
    #[mapreduce(sum, by_key)]
    fn shares(p: Pos) -> [(u32, u32); 2] {
        [(0, 1), ((10 / (p.x - 70)) as u32, 1)]
    }
    let fault = shares::apply([4, 1], [100, 1]).to_vec().unwrap_err();
    assert!(matches!(fault, Error::Fault { .. }) && fault.to_string().contains("(70, 0)"), "{fault}");
}
