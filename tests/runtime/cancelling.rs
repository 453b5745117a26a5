//! Evaluations that a token stops. Work here that is not stopped would run for minutes.

use super::devices::{both, builder, cpu, opencl, opencl_from};
use super::kernels::skew;
use super::plain::{filter, floats};
use hcv::__private::testing::{activity, eval_split};
use hcv::prelude::*;
use hcv::{CancelToken, Devices, Error, Runtime};
use std::fmt::Debug;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const LARGE: [usize; 2] = [2048, 8192];
/// Trips for each position of a large image.
const ENDLESS: u32 = 20_000;

#[helper]
fn stir(seed: u32, trips: u32) -> u32 {
    (0..trips).fold(seed, |state, trip| (state ^ (state >> 7)).wrapping_mul(0x2545_f491).wrapping_add(trip))
}

#[map]
fn stirred(p: Pos, #[param] trips: u32) -> u32 {
    stir((p.x + 5000 * p.y) as u32, trips)
}

#[scan(axis = x, init = 1)]
fn along(state: u32, _p: Pos, #[param] trips: u32) -> (u32, u32) {
    (stir(state, trips), state)
}

#[scan(axis = y, init = 1)]
fn down(state: u32, p: Pos, #[param] trips: u32) -> (u32, u32) {
    (stir(state ^ p.x as u32, trips), state)
}

#[mapreduce(sum)]
fn total(v: u32) -> u32 {
    v
}

#[mapreduce(sum, by_key)]
fn counts(v: u32) -> (u32, u32) {
    (v % 8, 1)
}

fn soon() -> CancelToken {
    CancelToken::with_timeout(Duration::from_millis(20))
}

#[track_caller]
fn assert_cancelled<T: Debug>(outcome: Result<T, Error>) {
    assert!(matches!(outcome, Err(Error::Cancelled { .. })), "{outcome:?}");
}

#[track_caller]
fn assert_usable(runtime: &Runtime) {
    let result = stirred::apply([300, 40], 9);
    // A token that never fires still shortens the calls and the launches.
    CancelToken::with_timeout(Duration::MAX).run(|| runtime.eval(&result)).unwrap();
    let expected = (0..40).flat_map(|y| (0..300).map(move |x| stir(x + 5000 * y, 9)));
    assert_eq!(result.pixels().unwrap(), Vec::from_iter(expected));
}

#[test]
fn a_deadline_stops_every_pattern_on_the_cpu() {
    let runtime = cpu();
    let heavy = stirred::apply(LARGE, ENDLESS);
    assert_cancelled(soon().run(|| runtime.eval(&heavy)));
    assert_cancelled(soon().run(|| runtime.eval(&total::apply(&stirred::apply(LARGE, ENDLESS)))));
    assert_cancelled(soon().run(|| runtime.eval(&counts::apply([8, 1], &stirred::apply(LARGE, ENDLESS)))));
    assert_cancelled(soon().run(|| runtime.eval(&along::apply([64, 1 << 18], ENDLESS))));
    assert_cancelled(soon().run(|| runtime.eval(&down::apply(LARGE, ENDLESS))));
    assert_cancelled(soon().run(|| runtime.eval(&stirred::apply([1 << 24, 1], ENDLESS))));
    assert_cancelled(soon().run(|| runtime.tune(&heavy).and_then(|()| runtime.eval(&heavy))));
    let error = soon().run(|| runtime.eval_into(&heavy, &mut vec![0; LARGE[0] * LARGE[1]], LARGE[0])).unwrap_err();
    assert!(error.to_string().contains("deadline"), "{error}");
    assert_usable(&runtime);
}

#[test]
fn another_thread_stops_a_long_kernel_and_only_that() {
    // A GPU needs more work to stay busy.
    for (runtime, trips) in both().into_iter().zip([ENDLESS, 20 * ENDLESS]) {
        assert_usable(&runtime);
        let token = CancelToken::new();
        std::thread::scope(|scope| {
            let stopped = scope.spawn(|| token.run(|| runtime.eval(&stirred::apply(LARGE, trips))));
            std::thread::sleep(Duration::from_millis(30));
            token.cancel();
            assert_usable(&runtime);
            assert_cancelled(stopped.join().unwrap());
        });
    }
}

#[test]
fn devices_that_share_a_unit_all_stop() {
    let Some(runtime) = opencl() else { return };
    assert_usable(&runtime);
    let heavy = stirred::apply(LARGE, ENDLESS);
    assert_cancelled(soon().run(|| eval_split(&runtime, &heavy, 1024, |piece| piece % 2 == 0)));
    assert_usable(&runtime);
}

#[test]
fn a_cancelled_image_stays_pending_and_a_computed_one_readable() {
    let input = floats([40, 30], Border::Clamp);
    let token = CancelToken::with_deadline(Instant::now());
    for runtime in both() {
        let result = skew::apply(&input);
        assert_cancelled(token.run(|| runtime.eval(&result)));
        assert_cancelled(CancelToken::new().run(|| token.run(|| runtime.eval(&result))));
        assert_cancelled(token.run(|| CancelToken::new().run(|| runtime.eval(&result))));
        assert_eq!(activity(&runtime).units, 0);
        runtime.eval(&result).unwrap();
        assert_eq!(token.run(|| result.to_vec()).unwrap(), filter(&input, skew).pixels().unwrap());
    }
}

#[test]
fn a_build_that_is_not_waited_for_serves_a_later_evaluation() {
    let Some(runtime) = opencl_from(builder().no_cache()) else { return };
    let before = activity(&runtime).builds;
    let token = CancelToken::new();
    std::thread::scope(|scope| {
        let stopped = scope.spawn(|| token.run(|| runtime.eval(&stirred::apply([300, 40], 9))));
        while activity(&runtime).builds == before {
            std::thread::yield_now();
        }
        token.cancel();
        // A driver with a cache of its own may have finished first.
        assert!(matches!(stopped.join().unwrap(), Ok(()) | Err(Error::Cancelled { .. })));
    });
    assert_usable(&runtime);
    assert_eq!(activity(&runtime).builds, before + 1);
}

#[test]
fn a_host_stage_that_looks_stops_and_runs_again() {
    let (started, has_started) = mpsc::channel();
    let mut is_first = true;
    let stage = floats([4, 4], Border::Clamp).try_on_host([1, 1], move |_, output: &mut [u8]| {
        let token = CancelToken::current();
        started.send(()).unwrap();
        if std::mem::take(&mut is_first) {
            loop {
                token.check()?;
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        output[0] = 7;
        Ok(())
    });
    let token = CancelToken::new();
    std::thread::scope(|scope| {
        let first = scope.spawn(|| token.run(|| stage.to_vec()));
        has_started.recv().unwrap();
        // This one waits for the first, and gives up alone.
        assert_cancelled(soon().run(|| stage.to_vec()));
        token.cancel();
        assert_cancelled(first.join().unwrap());
    });
    assert_eq!(stage.pixels().unwrap(), [7]);
}

#[test]
fn a_host_stage_that_cannot_fail_runs_to_its_end_and_is_kept() {
    let token = CancelToken::new();
    let inner = token.clone();
    let stage = floats([4, 4], Border::Clamp).on_host([1, 1], move |_, output: &mut [u32]| {
        inner.cancel();
        output[0] = stirred::apply([2, 1], 3).pixels().unwrap()[1];
    });
    let sum = total::apply(&stage);
    assert_cancelled(token.run(|| sum.get()));
    assert_eq!(sum.get().unwrap(), stir(1, 3));
}

#[test]
fn an_endless_stream_ends_with_the_error() {
    let runtime = cpu();
    let token = CancelToken::new();
    let frame = |number: usize| if number < 2 { stirred::apply([8, 8], 1) } else { stirred::apply(LARGE, ENDLESS) };
    let mut results = token.run(|| runtime.stream(0.., frame));
    assert!(results.by_ref().take(2).all(|result| result.is_ok()));
    token.cancel();
    let rest = Vec::from_iter(results);
    assert_eq!(rest.len(), 4);
    rest.into_iter().for_each(assert_cancelled);
    assert_usable(&runtime);
}

#[test]
fn the_units_of_a_cancelled_run_are_not_learned_from() {
    #[map]
    fn from_table(table: Table<u32>, p: Pos, #[param] trips: u32) -> u32 {
        stir(table.at(p.x, p.y), trips)
    }
    let cache = tempfile::tempdir().unwrap();
    let runtime = builder().learning(true).cache_dir(cache.path()).devices(Devices::Cpu).build().unwrap();
    let first = || stirred::apply([256, 256], 8);
    let both = || from_table::apply(LARGE, &first(), ENDLESS);
    let plan = || runtime.explain(&both()).unwrap().to_string();
    let before = plan();
    for round in 1..=8 {
        let token = CancelToken::new();
        std::thread::scope(|scope| {
            let stopped = scope.spawn(|| token.run(|| runtime.eval(&both())));
            while activity(&runtime).units < round {
                std::thread::sleep(Duration::from_millis(1));
            }
            token.cancel();
            assert_cancelled(stopped.join().unwrap());
        });
    }
    assert_eq!(plan(), before);
    // Runs that end do teach, under a token too. Unoptimised kernels are never timed.
    (0..8).for_each(|_| CancelToken::new().run(|| runtime.eval(&first())).unwrap());
    assert_eq!(plan().contains("(measured)"), before.contains("(model)"), "{before}");
}
