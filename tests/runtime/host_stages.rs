//! `on_host`: what runs around it, how often, and what a panic in it does.

use super::devices::{both, builder, cpu};
use hcv::__private::testing::activity;
use hcv::Error;
use hcv::prelude::*;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};

#[map]
fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[map]
fn share(v: i32) -> i32 {
    60 / v
}

fn row(pixels: &[i32]) -> Image<i32> {
    Image::from_vec([pixels.len(), 1], pixels.to_vec()).unwrap()
}

fn reversed(image: &Image<i32>) -> Image<i32> {
    image.on_host(image.shape(), |input, output: &mut [i32]| {
        output.copy_from_slice(input);
        output.reverse();
    })
}

#[test]
fn what_both_sides_of_a_host_stage_need_is_computed_once() {
    for runtime in both() {
        let shared = share::apply(&row(&[1, 2, 3]));
        let result = add::apply(&reversed(&add::apply(&shared, &shared)), &shared);
        let plan = runtime.explain(&result).unwrap();
        let kernels = Vec::from_iter(plan.units.iter().map(|unit| unit.kernels.join(" ")));
        assert_eq!(kernels, ["share add", "on_host", "add"]);
        runtime.eval(&result).unwrap();
        assert_eq!((result.to_vec().unwrap(), activity(&runtime).stored), (vec![100, 90, 140], 3));
    }
}

#[test]
fn a_long_chain_of_host_stages_is_run_and_dropped_without_recursion() {
    let chain = || (0..20_001).fold(row(&[1, 2]), |image, _| reversed(&image));
    drop(chain());
    assert_eq!(chain().to_vec().unwrap(), [2, 1]);
}

#[test]
fn a_panic_is_an_error_each_time_and_a_stream_goes_on() {
    let checked = |level: i32| {
        row(&[level]).on_host([1, 1], |input, output: &mut [i32]| {
            assert!(input[0] != 2, "level {} is refused", input[0]);
            output[0] = input[0];
        })
    };
    let refused = checked(2);
    for error in [refused.to_vec().unwrap_err(), share::apply(&refused).to_vec().unwrap_err()] {
        let text = error.to_string();
        assert!(matches!(error, Error::Fault { .. }) && text.contains("level 2") && text.contains("host_stages.rs"));
    }
    let results = cpu().stream(1..=3, |level| share::apply(&checked(level)));
    assert_eq!(Vec::from_iter(results.map(|result| Some(result.ok()?.pixels().ok()?[0]))), [Some(60), None, Some(20)]);
}

#[test]
fn the_fault_of_the_earliest_call_is_reported_across_a_host_stage() {
    let first = share::apply(&row(&[1, 1, 0]));
    let error = add::apply(&first, &reversed(&share::apply(&row(&[0, 1, 1])))).to_vec().unwrap_err();
    assert!(error.to_string().contains("(2, 0)"), "{error}");
}

#[test]
fn rayon_jobs_share_one_run_of_a_stage_that_uses_rayon_too() {
    let runs = Arc::new(AtomicUsize::new(0));
    for round in 1..=20 {
        let counter = Arc::clone(&runs);
        let squares = row(&[5; 4096]).on_host([4096, 1], move |input, output: &mut [i32]| {
            counter.fetch_add(1, Ordering::Relaxed);
            output.par_iter_mut().zip(input).with_max_len(8).for_each(|(square, v)| *square = v * v);
        });
        assert!((0..64).into_par_iter().with_max_len(1).all(|at| squares.pixels().unwrap()[at] == 25));
        assert_eq!(runs.load(Ordering::Relaxed), round);
    }
}

/// Fails where a plain call would never return.
fn within_two_minutes(job: impl FnOnce() + Send + 'static) {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        job();
        sender.send(())
    });
    receiver.recv_timeout(std::time::Duration::from_secs(120)).expect("it hangs, or has panicked");
}

fn squared(image: &Image<i32>) -> Image<i32> {
    image.on_host(image.shape(), |input, output: &mut [i32]| {
        output.par_iter_mut().zip(input).with_max_len(8).for_each(|(square, v)| *square = v * v);
    })
}

#[test]
fn streams_of_host_stages_end_inside_every_thread_of_the_global_rayon_pool() {
    within_two_minutes(|| {
        rayon::broadcast(|_| {
            let results = hcv::stream(0..9, |level| squared(&row(&[level; 999])));
            assert!(results.map(|result| result.unwrap().pixels().unwrap()[998]).eq((0..9).map(|level| level * level)));
        });
    });
}

#[test]
fn a_plain_thread_and_rayon_jobs_read_one_pending_stage() {
    within_two_minutes(|| {
        for _ in 0..50 {
            let squares = squared(&row(&[5; 4096]));
            std::thread::scope(|scope| {
                scope.spawn(|| assert_eq!(squares.pixels().unwrap()[0], 25));
                rayon::broadcast(|_| assert_eq!(squares.pixels().unwrap()[1], 25));
            });
        }
    });
}

#[test]
fn a_stage_may_evaluate_another_in_its_parallel_loop() {
    within_two_minutes(|| {
        for _ in 0..20 {
            let inner = squared(&row(&[3; 512]));
            let outer = row(&[1; 512]).on_host([512, 1], move |_, output: &mut [i32]| {
                output.par_iter_mut().with_max_len(1).for_each(|pixel| *pixel = inner.pixels().unwrap()[7]);
            });
            assert_eq!(outer.to_vec().unwrap(), [9; 512]);
        }
    });
}

#[test]
fn a_stage_that_waits_holds_up_no_other() {
    within_two_minutes(|| {
        let runtime = builder().threads(1).build().unwrap();
        let barrier = Arc::new(Barrier::new(5));
        std::thread::scope(|scope| {
            for barrier in std::iter::repeat_n(barrier, 5) {
                scope.spawn(|| {
                    runtime.eval(&row(&[1]).on_host([1, 1], move |_, _: &mut [u8]| _ = barrier.wait())).unwrap()
                });
            }
        });
    });
}

#[test]
fn stages_share_a_few_threads_of_the_runtime_and_obey_its_setting() {
    for threads in [1, 3, 8] {
        let runtime = builder().threads(threads).build().unwrap();
        let seen = Arc::new(Mutex::new(HashSet::new()));
        let evaluate = || {
            let seen = Arc::clone(&seen);
            let width = row(&[0]).on_host([1, 1], move |_, output: &mut [u32]| {
                rayon::broadcast(|_| {
                    assert!(std::thread::current().name().unwrap().starts_with("hcv-"));
                    seen.lock().unwrap().insert(std::thread::current().id());
                });
                output[0] = rayon::current_num_threads() as u32;
            });
            runtime.eval(&width).unwrap();
            width.pixels().unwrap()[0] as usize
        };
        assert_eq!(evaluate(), threads);
        let users = rayon::ThreadPoolBuilder::new().num_threads(6).build().unwrap();
        assert!(users.install(|| (0..300).into_par_iter().all(|_| evaluate() <= threads)));
        assert!(seen.lock().unwrap().len() < 2 * threads + 6);
    }
}

#[test]
fn a_stage_that_fails_gives_its_error_and_is_tried_again() {
    let mut wanted = [usize::MAX, 1].into_iter();
    let result = row(&[4]).try_on_host([1, 1], move |input, output: &mut [i32]| {
        output[0] += input[0];
        hcv::reserve(&mut Vec::<u8>::new(), wanted.next().unwrap())
    });
    assert!(matches!(result.pixels(), Err(Error::Limit { .. })));
    assert_eq!(result.pixels().unwrap(), [4]);
}

#[test]
fn state_that_only_feeds_host_stages_costs_the_same_for_every_frame() {
    let runtime = cpu();
    let mut state = row(&[0, 1]);
    for frame in 1..=20 {
        let fed = add::apply(&state, &row(&[1, 1]));
        let result = reversed(&fed);
        state = add::apply(&fed, &row(&[0, 0]));
        drop(fed);
        let kernels: usize = runtime.explain(&result).unwrap().units.iter().map(|unit| unit.kernels.len()).sum();
        runtime.eval(&result).unwrap();
        assert_eq!(result.pixels().unwrap(), [frame + 1, frame]);
        assert!(kernels <= 6, "frame {frame} runs {kernels} kernels");
    }
}
