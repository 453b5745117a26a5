//! Evaluation from many threads at once.

use super::case::Bits;
use super::devices::{FUSED, both};
use super::kernels::skew;
use super::pipelines::chain;
use super::plain::{filter, floats};
use hcv::prelude::*;
use rayon::prelude::*;
use std::sync::Barrier;

#[test]
fn inside_the_users_rayon_jobs() {
    for runtime in both() {
        for threads in [1, 4] {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                (0..24).into_par_iter().for_each(|job| {
                    let mut case = chain([30 + job % 3, 20].into(), Border::Clamp);
                    assert_eq!(case.check_as(&runtime, FUSED, &[("threads", 3), ("rows", 2)]), 1);
                });
            });
        }
    }
}

#[test]
fn threads_that_race_for_the_same_images_agree() {
    for runtime in both() {
        for round in 0..30 {
            let input = floats([20 + round, 10], Border::Clamp);
            let (shared, expected, barrier) = (skew::apply(&input), filter(&input, skew).bits(), Barrier::new(4));
            let race = || {
                barrier.wait();
                runtime.eval(&shared).unwrap();
                (shared.bits(), shared.pixels().unwrap().as_ptr().addr())
            };
            let seen =
                std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
            assert!(seen.iter().all(|(bits, address)| *bits == expected && *address == seen[0].1));
        }
    }
}
