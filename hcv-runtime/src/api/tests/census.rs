//! What is counted of a stage, against what its source does.

use crate::api::Evaluate;
use crate::api::lazy::collect::Evaluation;
use crate::graph::Graph;
use crate::graph::census::{Census, Count};
use crate::prelude::*;

fn graph(pending: impl Evaluate) -> Graph {
    Evaluation::collect(&pending.hcv_cells()).unwrap().work.graph
}

fn census(pending: impl Evaluate) -> Census {
    let graph = graph(pending);
    *graph.census(graph.stages.last().unwrap())
}

fn image() -> Image<f32> {
    Image::from_fn([64, 48], |x, y, _| (x + y) as f32)
}

#[track_caller]
fn assert_near(count: f64, truth: f64) {
    assert!((0.85..1.15).contains(&(count / truth)), "{count} for {truth}");
}

#[stencil(radius = r)]
fn disc(w: Window<f32>, #[param] r: i32) -> f32 {
    let mut sum = 0.0;
    for dy in -r..=r {
        for dx in -r..=r {
            if dx * dx + dy * dy <= r * r {
                sum += w.at(dx, dy);
            }
        }
    }
    sum
}

#[helper]
fn halved(mut v: f32, times: u32) -> f32 {
    let mut done = 0;
    while done < times {
        v *= 0.5;
        done += 1;
    }
    v
}

#[map]
fn repeated(v: f32, #[param] times: u32, #[param] gain: f32) -> f32 {
    gain * halved(v, times)
}

#[test]
fn loops_take_their_trips_from_params() {
    assert_eq!(census(disc::apply(&image(), 1))[Count::Loads], 5.0);
    assert_near(census(disc::apply(&image(), 26))[Count::Loads], 2121.0);
    for times in [0, 5, 1000] {
        assert_eq!(census(repeated::apply(&image(), times, 2.0))[Count::Singles].round(), f64::from(times + 1));
    }
}

#[test]
fn loops_take_their_trips_from_the_lengths_and_contents_of_tables() {
    #[map]
    fn nearest(v: f32, levels: Table<f32>) -> f32 {
        (0..levels.width()).step_by(2).map(|i| (levels.get(i) - v).exp()).sum()
    }
    #[stencil(radius = 40)]
    fn in_runs(w: Window<f32>, #[param] runs: &[[i32; 3]]) -> f32 {
        runs.iter().flat_map(|&[first, last, dy]| (first..=last).map(move |dx| w.at(dx, dy))).sum()
    }
    let levels = Image::from_fn([100_000, 1], |x, _, _| x as f32);
    assert_near(census(nearest::apply(&image(), &levels))[Count::Math], 50_000.0);
    let triangle = Vec::from_iter((0..40).map(|row| [-row, row, row]));
    assert_near(census(in_runs::apply(&image(), &triangle))[Count::Loads], 1600.0);
}

#[test]
fn a_generous_bound_and_a_doubling_counter_are_not_taken_for_long_loops() {
    #[map]
    fn bounded(mut v: f32, #[param] n: u32) -> f32 {
        for i in 0..1_000_000 {
            if i >= n {
                break;
            }
            v = v.sqrt();
        }
        let mut span = 1;
        while span < n {
            span *= 2;
            v = v.exp();
        }
        v
    }
    for n in [3, 10, 500_000] {
        let census = census(bounded::apply(&image(), n));
        assert_near(census[Count::Divisions], n.into());
        assert!((2.0..40.0).contains(&census[Count::Math]));
    }
}

#[test]
fn only_a_large_change_of_work_makes_another_graph() {
    let of = |times, gain| graph(repeated::apply(&image(), times, gain));
    assert!(of(100, 1.0) == of(100, 7.0));
    assert!(of(100, 1.0) != of(200, 1.0));
    let distinct = std::collections::HashSet::<Graph>::from_iter((100..200).map(|times| of(times, 1.0)));
    assert!(distinct.len() <= 3);
}

#[test]
fn a_loop_that_pixels_end_is_a_guess_within_its_bound() {
    #[map]
    fn escape(v: f32) -> u32 {
        let (mut z, mut steps) = (v, 0);
        while steps < 400 && z < 2.0 {
            z = z.sqrt() + v;
            steps += 1;
        }
        steps
    }
    let census = census(escape::apply(&image()));
    assert!((20.0..400.0).contains(&census[Count::Divisions]) && census[Count::Guessed] > 0.9 * census.additions());
}

#[test]
fn reads_of_a_table_are_classed_by_what_their_coordinates_follow() {
    #[map]
    fn reads(v: f32, t: Table<f32>, p: Pos) -> f32 {
        let shifted = t.at(p.x + 1, p.y) + t.at(p.x / 2, 0);
        let turned = t.at(p.x + p.y, p.y - p.x) + t.at(p.x + p.y, p.x) + t.at(p.x, p.x);
        shifted + t.at(p.x * 5 / 3, p.y) + turned + t.at(p.y, p.x) + t.get(v as i32) + t.at(3, p.y)
    }
    let census = census(reads::apply(&image(), &image()));
    let kinds = [Count::Loads, Count::Permutations, Count::Slopes, Count::Columns, Count::Lookups];
    assert_eq!(kinds.map(|kind| census[kind]), [3.0, 1.0, 3.0, 1.0, 1.0]);
}

#[test]
fn what_a_row_shares_is_not_counted_for_each_pixel() {
    const TAPS: [f32; 40] = [0.5; 40];
    #[map]
    fn scaled(v: f32, #[param] gamma: f32) -> [f32; 3] {
        let mut result = [0.0; 3];
        for (channel, value) in result.iter_mut().enumerate() {
            *value = v * (gamma.ln() * TAPS[channel]);
        }
        result
    }
    let census = census(scaled::apply(&image(), 2.0));
    assert_eq!([Count::Singles, Count::Math, Count::Trips].map(|kind| census[kind]), [3.0, 0.0, 0.0]);
}

#[test]
fn counting_ends_soon_however_long_the_kernel_would_run() {
    #[map]
    fn endless(v: u32, #[param] n: u64) -> u32 {
        let mut sum = v;
        for _ in 0..n {
            for _ in 0..n {
                for _ in 0..n {
                    while sum != 7 {
                        sum = sum.wrapping_mul(3);
                    }
                }
            }
        }
        sum
    }
    let work = census(endless::apply(&Image::from_fn([4, 4], |_, _, _| 7), 1 << 40)).additions();
    assert!(work > 1e15 && work.is_finite());
}
