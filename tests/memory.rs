//! How much the runtime allocates, what it gives back, and what it does when there is no more. The allocator counts.

use hcv::prelude::*;
use hcv::{Devices, Error, Evaluate, Runtime};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MIB: usize = 1 << 20;
const SIZE: [usize; 2] = [2000, 2000];
const STEPS: usize = 100;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on to the system's allocator, or refuses it.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // An error's message and the harness need a little memory whatever happens.
        let cap = if layout.size() < MIB { usize::MAX } else { CAP.load(SeqCst) };
        let fits = |total: usize| total.checked_add(layout.size()).filter(|&total| total <= cap);
        let Ok(before) = ALLOCATED.fetch_update(SeqCst, SeqCst, fits) else { return std::ptr::null_mut() };
        PEAK.fetch_max(before + layout.size(), SeqCst);
        // SAFETY: the caller's condition is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, first: *mut u8, layout: Layout) {
        ALLOCATED.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the caller's condition is the same.
        unsafe { System.dealloc(first, layout) }
    }
}

fn empty_the_pools() {
    hcv::reserve(&mut Vec::<u8>::new(), usize::MAX).unwrap_err();
}

/// The counts belong to the process, so tests take turns. Each starts with empty pools.
fn alone() -> (MutexGuard<'static, ()>, Runtime) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    CAP.store(usize::MAX, SeqCst);
    empty_the_pools();
    (turn, Runtime::builder().devices(Devices::Cpu).threads(2).no_cache().build().unwrap())
}

#[stencil(radius = 1)]
fn step(w: Window<f32>, #[param] rise: f32) -> f32 {
    (w.at(-1, 0) + w.at(1, 0) + w.at(0, -1) + w.at(0, 1)) * 0.25 + rise
}

#[map]
fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[scan(axis = y, init = 0.0)]
fn highest_above(highest: f32, v: f32) -> (f32, f32) {
    (highest.max(v), highest.max(v))
}

#[mapreduce(sum)]
fn total(v: f32) -> f64 {
    v as f64
}

#[map]
fn reciprocal(v: f32) -> f32 {
    (1000 / v as i32) as f32
}

fn zeros() -> Image<f32> {
    Image::from_fn(SIZE, |_, _, _| 0.0)
}

fn copied(image: &Image<f32>) -> Image<f32> {
    image.on_host(image.shape(), |input, output: &mut [f32]| output.copy_from_slice(input))
}

/// Step `i` is `i + 1` everywhere.
fn steps() -> Vec<Image<f32>> {
    std::iter::successors(Some(zeros()), |image| Some(step::apply(image, 1.0))).skip(1).take(STEPS).collect()
}

/// Branch `i` is `i + 1` everywhere.
fn branches() -> Vec<Image<f32>> {
    let input = zeros();
    (1..=STEPS).map(|rise| step::apply(&input, rise as f32)).collect()
}

fn folded(images: impl IntoIterator<Item = Image<f32>>) -> Image<f32> {
    images.into_iter().reduce(|sum, image| add::apply(&sum, &image)).unwrap()
}

/// The input counts too.
#[track_caller]
fn assert_frugal(runtime: &Runtime, pending: impl Evaluate + Copy) {
    PEAK.store(0, SeqCst);
    runtime.eval(pending).unwrap();
    assert!(PEAK.load(SeqCst) < 130 * MIB, "{} MiB", PEAK.load(SeqCst) / MIB);
}

#[track_caller]
fn assert_frugal_fold(runtime: &Runtime, sum: Image<f32>) {
    assert_frugal(runtime, &sum);
    assert!(sum.pixels().unwrap().iter().all(|&v| v == (STEPS * (STEPS + 1) / 2) as f32));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow without optimisation")]
fn a_sum_of_each_step_keeps_few_steps_alive() {
    type Probe = fn(&Image<f32>) -> Value<f64>;
    let probes: [Probe; 4] = [
        |image| total::apply(image),
        |image| total::apply(&highest_above::apply(image)),
        |image| total::apply(&copied(image)),
        |image| total::apply(&highest_above::apply(&step::apply(image, 0.0))),
    ];
    for (probe, is_reversed) in probes.into_iter().flat_map(|probe| [(probe, false), (probe, true)]) {
        let (_turn, runtime) = alone();
        let mut steps = steps();
        if is_reversed {
            steps.reverse();
        }
        let sums = Vec::from_iter(steps.iter().map(probe));
        assert_frugal(&runtime, &sums);
        for (index, sum) in sums.iter().enumerate() {
            assert_eq!(sum.get().unwrap(), 4e6 * if is_reversed { STEPS - index } else { index + 1 } as f64);
        }
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow without optimisation")]
fn sums_that_only_follow_a_host_stage_do_not_pile_up_before_it() {
    let (_turn, runtime) = alone();
    let steps = steps();
    let results = (Vec::from_iter(steps.iter().map(total::apply)), copied(&steps[STEPS - 1]));
    assert_frugal(&runtime, &results);
    assert_eq!((results.0[6].get().unwrap(), results.1.pixels().unwrap()[0]), (28e6, STEPS as f32));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow without optimisation")]
fn a_pending_handle_does_not_keep_the_inputs_of_host_stages_alive() {
    let (_turn, runtime) = alone();
    let mut handles = vec![copied(&zeros())];
    let mut sums = Vec::new();
    for index in 0..STEPS {
        let between = step::apply(&handles[index], 1.0);
        sums.push(total::apply(&copied(&between)));
        handles.push(step::apply(&between, 0.0));
    }
    assert_frugal(&runtime, &sums);
    assert_eq!(sums[STEPS - 1].get().unwrap(), 4e8);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow without optimisation")]
fn folds_keep_few_images_alive() {
    type Fold = fn(&[Image<f32>]) -> Image<f32>;
    let folds: [Fold; 7] = [
        |images| folded(images.iter().cloned()),
        |images| folded(images.iter().rev().cloned()),
        |images| folded(Vec::from_iter(images.iter().map(highest_above::apply))),
        |images| folded(images.iter().map(copied)),
        |images| folded(Vec::from_iter(images.iter().map(copied))),
        |images| folded(Vec::from_iter(images.iter().map(|image| step::apply(&copied(image), 0.0)))),
        |images| images.iter().cloned().reduce(|sum, image| copied(&add::apply(&sum, &image))).unwrap(),
    ];
    for (index, fold) in folds.into_iter().enumerate() {
        // A chain that is folded from its far end needs all its steps at once.
        for images in [branches, steps].into_iter().take(if index == 1 { 1 } else { 2 }) {
            for keeps_handles in [false, true] {
                let (_turn, runtime) = alone();
                let images = images();
                let sum = fold(&images);
                let _handles = keeps_handles.then_some(images);
                println!("fold {index}, with handles: {keeps_handles}");
                assert_frugal_fold(&runtime, sum);
            }
        }
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow without optimisation")]
fn the_first_fault_is_found_in_little_memory_whatever_the_order_of_the_work() {
    for through_host in [false, true] {
        let (_turn, runtime) = alone();
        let mut images = branches();
        let faulty = |x: usize| reciprocal::apply(&Image::from_fn(SIZE, |own, _, _| f32::from(own != x)));
        (images[90], images[10]) = (faulty(7), faulty(3));
        let sum = folded(images.into_iter().map(|image| if through_host { copied(&image) } else { image }));
        PEAK.store(0, SeqCst);
        let error = runtime.eval(&sum).unwrap_err().to_string();
        assert!(error.contains("(7, 0)") && PEAK.load(SeqCst) < 200 * MIB, "{error}, {} MiB", PEAK.load(SeqCst) / MIB);
    }
}

/// Leaves 64 MiB in the pool, and gives what was allocated before.
fn fill_the_pool(runtime: &Runtime) -> usize {
    let before = ALLOCATED.load(SeqCst);
    let point = Image::from_vec([1, 1], vec![0u8]).unwrap();
    let results = [(); 4].map(|()| point.on_host([4096, 4096], |_, _: &mut [u8]| ()));
    runtime.eval(&results).unwrap();
    drop(results);
    assert!(ALLOCATED.load(SeqCst) >= before + 63 * MIB);
    before
}

#[test]
fn the_pool_gives_back_what_has_been_idle() {
    let (_turn, runtime) = alone();
    let before = fill_the_pool(&runtime);
    let is_back = || {
        std::thread::sleep(Duration::from_millis(100));
        ALLOCATED.load(SeqCst) < before + 8 * MIB
    };
    assert!((0..1200).any(|_| is_back()));
}

#[test]
fn a_pooled_block_serves_a_somewhat_smaller_image() {
    let (_turn, runtime) = alone();
    fill_the_pool(&runtime);
    let capacity = |height: usize| {
        let result = Image::from_vec([1, 1], vec![0u8]).unwrap().on_host([4096, height], |_, _: &mut [u8]| ());
        runtime.eval(&result).unwrap();
        result.into_vec().unwrap().capacity()
    };
    assert_eq!([3072, 2048].map(capacity), [16 * MIB, 8 * MIB]);
}

#[test]
fn the_pool_gives_back_everything_before_an_allocation_is_refused() {
    let (_turn, runtime) = alone();
    let large = Image::from_vec([40 * MIB, 1], vec![7u8; 40 * MIB]).unwrap();
    let allocations: [&dyn Fn() -> Result<(), Error>; 5] = [
        &|| large.to_vec().map(drop),
        &|| large.clone().into_vec().map(drop),
        &|| Image::from_strided(large.shape(), large.pixels()?, 40 * MIB).map(drop),
        &|| runtime.eval(&large.on_host(large.shape(), |_, _: &mut [u8]| ())),
        &|| runtime.eval(&large.try_on_host([1, 1], |_, _: &mut [u8]| hcv::reserve(&mut Vec::<u8>::new(), 40 * MIB))),
    ];
    let before = ALLOCATED.load(SeqCst);
    for allocate in allocations {
        CAP.store(usize::MAX, SeqCst);
        empty_the_pools();
        fill_the_pool(&runtime);
        CAP.store(before + 70 * MIB, SeqCst);
        allocate().unwrap();
        CAP.store(before + 30 * MIB, SeqCst);
        empty_the_pools();
        assert!(matches!(allocate(), Err(Error::Limit { .. })));
    }
    CAP.store(usize::MAX, SeqCst);
}

#[test]
fn borrowed_rows_become_the_caller_s_with_no_image_in_between() {
    let (_turn, runtime) = alone();
    let [width, height] = SIZE;
    let rows = vec![2.0; (width + 5) * height];
    let mut out = vec![0.0; (width + 3) * height];
    let before = ALLOCATED.load(SeqCst);
    PEAK.store(0, SeqCst);
    hcv::scope(|scope| {
        let image = scope.image(SIZE, &rows, width + 5)?;
        // A crop reads a table.
        let part = image.crop([0, 1, 0], [width, height - 1]);
        runtime.eval_into(&step::apply(&part, 1.0), &mut out, width + 3)?;
        runtime.eval_into(&step::apply(&image, 2.0), &mut out, width + 3)
    })
    .unwrap();
    assert!(PEAK.load(SeqCst) < before + 4 * MIB, "{} MiB", (PEAK.load(SeqCst) - before) / MIB);
    assert_eq!(out[width - 1..width + 4], [4.0, 0.0, 0.0, 0.0, 4.0]);
}

#[test]
fn a_limit_bounds_results_and_pools_together() {
    let _turn = alone();
    let runtime =
        Runtime::builder().devices(Devices::Cpu).threads(2).memory_limit(10 * MIB).no_cache().build().unwrap();
    let input = Image::from_fn([1000, 1000], |_, _, _| 0.0);
    let result = |rows: usize| {
        let result = input.on_host([1000, rows], |_, output: &mut [f32]| output.fill(1.0));
        runtime.eval(&result).map(|()| result)
    };
    let before = ALLOCATED.load(SeqCst);
    PEAK.store(0, SeqCst);
    // Each size would leave a block of its own in the pool.
    (980..1000).for_each(|rows| drop(result(rows).unwrap()));
    let [first, second] = [1000; 2].map(|rows| result(rows).unwrap());
    let third = add::apply(&first, &second);
    let error = runtime.eval(&third).unwrap_err();
    assert!(matches!(error, Error::Limit { .. }) && error.to_string().contains("limit is 10485760"), "{error}");
    assert!(runtime.stream([()], |()| third.clone()).all(|frame| matches!(frame, Err(Error::Limit { .. }))));
    assert!(PEAK.load(SeqCst) < before + 11 * MIB, "{} MiB", (PEAK.load(SeqCst) - before) / MIB);

    drop(third);
    let _own = second.into_vec().unwrap();
    let double = add::apply(&first, &first);
    runtime.eval(&double).unwrap();
    assert_eq!(double.pixels().unwrap()[999_999], 2.0);
}
