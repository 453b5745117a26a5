//! The mapper on simulated devices. The host does a million operations a second, so a test's image takes it about 40 ms.

use super::simulated::{Script, Simulated, Specification};
use crate::api::runtime::Target;
use crate::api::{Evaluate, Runtime};
use crate::base::error::{Error, error};
use crate::base::sync::lock;
use crate::device::backend::Backend;
use crate::device::link::Link;
use crate::learn::learner::TimingSources;
use crate::learn::store::Store;
use crate::mapper::{DeviceSet, Mapper, UnopenedDevices};
use crate::plan::Planner;
use crate::prelude::*;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

#[stencil(radius = 1)]
fn blur(w: Window<u32>) -> u32 {
    (w.at(-1, -1) + w.at(1, 0) + w.center() + w.at(0, 1)) / 4
}

#[map]
fn reciprocal(v: u32) -> u32 {
    1_000_000 / v
}

#[mapreduce(sum)]
fn energy(v: u32) -> f32 {
    (v as f32).sqrt()
}

/// One row cannot be shared.
const ROW: [usize; 2] = [2048, 1];
const TALL: [usize; 2] = [8, 256];

fn image(shape: [usize; 2]) -> Image<u32> {
    Image::from_fn(shape, |x, y, _| 1 + (x * 37 + y * 101) as u32 % 251)
}

/// Blurs in units of their own, since nothing fuses through a wrapping window.
fn chain(input: &Image<u32>, stages: usize) -> Image<u32> {
    (0..stages).fold(input.clone(), |image, _| blur::apply(&image.with_border(Border::Wrap)))
}

fn gpu(slot: usize, speed: f64) -> Specification {
    let name = ["first", "second"][slot];
    Specification { name, slot: Some(slot), operations_per_second: speed * 1e6, ..Specification::default() }
}

struct Rig {
    runtime: Runtime,
    mapper: Arc<Mapper>,
    /// The host first.
    devices: Vec<Simulated>,
}

impl Rig {
    fn asleep(host: Specification, others: impl IntoIterator<Item = Specification>, start_up_seconds: f64) -> Rig {
        Rig::with_store(host, others, start_up_seconds, None)
    }

    fn with_store(
        host: Specification,
        others: impl IntoIterator<Item = Specification>,
        start_up_seconds: f64,
        store: Option<Store>,
    ) -> Rig {
        let devices = Vec::from_iter([host].into_iter().chain(others).map(Simulated::new));
        let timing_sources = TimingSources { store, ..TimingSources::default() };
        let others = devices[1..].to_vec();
        let host = Arc::new(Planner::new(Arc::new(devices[0].clone()), &timing_sources));
        let open = Box::new(move || others.iter().map(|device| Arc::new(device.clone()) as Arc<dyn Backend>).collect());
        let unopened = UnopenedDevices { open, start_up_seconds, build_seconds: 0.0, link: Link::default() };
        let mapper = Mapper::new(DeviceSet::new(Arc::clone(&host), unopened, timing_sources));
        Rig {
            runtime: Runtime::new(host, Target::Any(Arc::clone(&mapper)), None, Default::default(), None),
            mapper,
            devices,
        }
    }

    fn awake(host: Specification, others: impl IntoIterator<Item = Specification>) -> Rig {
        let rig = Rig::asleep(host, others, 0.0);
        rig.mapper.device_set.open();
        rig
    }

    fn with(other: Specification) -> Rig {
        Rig::awake(Specification::default(), [other])
    }

    fn launches(&self) -> Vec<u64> {
        self.devices.iter().map(|device| device.activity().launches).collect()
    }

    fn places(&self, pending: impl Evaluate + Copy) -> Vec<String> {
        self.runtime.explain(pending).unwrap().units.into_iter().map(|unit| unit.device).collect()
    }

    fn check(&self, shape: [usize; 2], stages: usize) {
        let result = chain(&image(shape), stages);
        self.runtime.eval(&result).unwrap();
        crate::api::runtime::testing::wait_for_background(&self.runtime);
        assert_eq!(result.pixels().unwrap(), chain(&image(shape), stages).pixels().unwrap());
    }
}

/// Scripts whose first runs wait for each other, and fail if they do not all run at once.
fn meeting<const N: usize>() -> [Script; N] {
    let place = Arc::new((Mutex::new(0), Condvar::new()));
    std::array::from_fn(|_| -> Script {
        let place = Arc::clone(&place);
        Box::new(move |event| {
            *lock(&place.0) += usize::from(event.number == 0);
            place.1.notify_all();
            let waited = place.1.wait_timeout_while(lock(&place.0), Duration::from_secs(60), |arrived| *arrived < N);
            assert!(!waited.unwrap().1.timed_out(), "a device never started");
            Ok(1.0)
        })
    })
}

fn failing_from(first: u64) -> Script {
    Box::new(move |event| if event.number < first { Ok(1.0) } else { Err(error!(Device, "it fell off the bus")) })
}

#[test]
fn a_faster_device_gets_the_work_and_the_plan_says_why() {
    let rig = Rig::with(gpu(0, 10.0));
    let plan = rig.runtime.explain(&chain(&image(ROW), 1)).unwrap();
    let unit = &plan.units[0];
    assert!(unit.device == "first" && unit.transfers == 1, "{plan}");
    assert!(unit.reason.starts_with("finishes first") && unit.reason.contains("host: "), "{plan}");
    rig.check(ROW, 1);
    assert_eq!(rig.launches(), [0, 1]);
}

#[test]
fn a_slow_link_is_crossed_only_for_a_long_chain() {
    let rig = Rig::with(Specification { bytes_per_second: 1e5, ..gpu(0, 100.0) });
    rig.check(ROW, 1);
    assert_eq!(rig.launches(), [1, 0]);
    rig.check(ROW, 8);
    let transfers = rig.devices[1].activity();
    assert_eq!((rig.launches(), transfers.uploads, transfers.downloads), (vec![1, 8], 1, 1));
}

#[test]
fn an_image_that_is_read_again_and_again_is_uploaded_once() {
    let rig = Rig::with(Specification { bytes_per_second: 1e5, ..gpu(0, 100.0) });
    let input = image(ROW);
    (0..20).for_each(|_| rig.runtime.eval(&energy::apply(&input)).unwrap());
    assert!(rig.launches()[0] > 0 && rig.launches()[1] > 12 && rig.devices[1].activity().uploads == 1);
}

#[test]
fn short_work_is_not_placed_at_all() {
    let rig =
        Rig::asleep(Specification { operations_per_second: 1e10, ..Specification::default() }, [gpu(0, 1e6)], 0.0);
    (0..50).for_each(|_| rig.check(ROW, 1));
    assert!(!rig.mapper.device_set.is_open());
    assert!(rig.runtime.explain(&chain(&image(ROW), 1)).unwrap().units[0].reason.contains("before a GPU could answer"));
}

#[test]
fn a_device_is_woken_once_the_savings_pay_for_it() {
    let rig = Rig::asleep(Specification::default(), [gpu(0, 1000.0)], 0.3);
    let plan = rig.runtime.explain(&chain(&image(ROW), 1)).unwrap();
    assert!(plan.units[0].reason.contains("would save"), "{plan}");
    let runs_asleep = (0.3 / plan.units[0].predicted.as_secs_f64()) as u64;
    (0..runs_asleep).for_each(|_| rig.check(ROW, 1));
    assert!(runs_asleep > 3 && !rig.mapper.device_set.is_open());
    (0..10).for_each(|_| rig.check(ROW, 1));
    assert_eq!(rig.launches(), [runs_asleep + 1, 9]);
}

#[test]
fn work_that_pays_for_a_start_up_alone_wakes_the_device_at_once() {
    let rig = Rig::asleep(Specification::default(), [gpu(0, 1000.0)], 0.01);
    assert_eq!(rig.places(&chain(&image(ROW), 1)), ["a GPU, not yet started"]);
    rig.check(ROW, 1);
    assert_eq!(rig.launches(), [0, 1]);
}

#[test]
fn a_build_waits_for_its_savings_whatever_the_sizes() {
    let rig = Rig::with(Specification { build_seconds: 0.2, ..gpu(0, 1000.0) });
    (0..3).for_each(|extra| rig.check([2048 + extra, 1], 1));
    assert_eq!((rig.launches(), rig.devices[1].activity().builds), (vec![3, 0], 0));
    (3..20).for_each(|extra| rig.check([2048 + extra, 1], 1));
    assert!(rig.launches()[1] >= 10, "{:?}", rig.launches());
}

#[test]
fn the_costliest_unit_is_built_first_and_used_before_the_rest_are() {
    #[stencil(radius = 1)]
    fn heavy(w: Window<u32>) -> u32 {
        (0..20).fold(w.at(1, 0), |v, i| v.wrapping_mul(3) ^ i)
    }
    let rig = Rig::with(Specification { build_seconds: 0.5, ..gpu(0, 1000.0) });
    let pipeline = || chain(&heavy::apply(&chain(&image(ROW), 1).with_border(Border::Wrap)), 1);
    let run = || {
        rig.runtime.eval(&pipeline()).unwrap();
        crate::api::runtime::testing::wait_for_background(&rig.runtime);
        rig.places(&pipeline())
    };
    let mut places = Vec::from_iter((0..8).map(|_| run()));
    places.dedup();
    assert_eq!(places, [["host"; 3], ["host", "first", "host"]]);
    assert_eq!(rig.devices[1].log().built, [["heavy"]]);
    assert!(rig.launches()[1] > 0);
}

#[test]
fn a_warm_up_builds_side_by_side_on_a_quarter_of_the_cores() {
    // Those under way, and the most that there have been.
    let builds = Arc::new((Mutex::new([0, 0]), Condvar::new()));
    let shared = Arc::clone(&builds);
    let build = Box::new(move || {
        let (counts, changed) = &*shared;
        let mut own = counts.lock().unwrap();
        *own = [own[0] + 1, own[1].max(own[0] + 1)];
        changed.notify_all();
        let patience = Duration::from_secs(20);
        changed.wait_timeout_while(own, patience, |[_, most]| *most < 2).unwrap().0[0] -= 1;
    });
    let other = Specification { build_seconds: 0.3, builds_at_once: 8, build, ..gpu(0, 1000.0) };
    let rig = Rig::awake(Specification { cores: 8, ..Specification::default() }, [other]);
    let pipeline = || Vec::from_iter((2048..2052).map(|width| chain(&image([width, 1]), 1)));
    for _ in 0..8 {
        rig.runtime.eval(&pipeline()).unwrap();
        crate::api::runtime::testing::wait_for_background(&rig.runtime);
    }
    assert_eq!(*builds.0.lock().unwrap(), [0, 2]);
    assert_eq!(rig.devices[1].log().built.len(), 4);
}

/// A process whose GPU takes 0.1 s to start, after it has run a blur this often.
fn process(folder: &std::path::Path, build_seconds: f64, runs: usize) -> Rig {
    let other = Specification { build_seconds, ..gpu(0, 1000.0) };
    let rig = Rig::with_store(Specification::default(), [other], 0.1, Some(Store::new(folder)));
    (0..runs).for_each(|_| rig.check(ROW, 1));
    rig
}

#[test]
fn the_losses_of_short_processes_add_up_to_a_build() {
    let folder = tempfile::tempdir().unwrap();
    let builds = Vec::from_iter((0..20).map(|_| process(folder.path(), 1.0, 5).devices[1].activity().builds));
    assert!(builds[..3] == [0; 3] && builds[19] == 1, "{builds:?}");
}

#[test]
fn a_process_starts_the_gpu_at_once_if_the_one_before_repaid_that() {
    let folder = tempfile::tempdir().unwrap();
    assert!(process(folder.path(), 0.4, 30).launches()[0] > 10);
    assert_eq!(process(folder.path(), 0.4, 10).launches(), [1, 9]);
    assert!(process(folder.path(), 0.4, 1).mapper.device_set.is_open());
    // None of these lives long enough to gain from a GPU, however many there are.
    assert!((0..50).all(|_| !process(folder.path(), 0.4, 1).mapper.device_set.is_open()));
}

/// Runs a loop that reads a sum at each step, and gives the launches and the GPU's transfers.
fn solve(reads_each_image: bool, evaluates_apart: bool) -> (Vec<u64>, [u64; 2]) {
    let rig = Rig::with(Specification { bytes_per_second: 1e5, ..gpu(0, 100.0) });
    let mut state = image(ROW);
    for _ in 0..40 {
        state = chain(&state, 1);
        let residual = energy::apply(&state);
        if evaluates_apart {
            rig.runtime.eval(&state).unwrap();
        }
        rig.runtime.eval((&state, &residual)).unwrap();
        residual.get().unwrap();
        reads_each_image.then(|| state.pixels().unwrap());
    }
    let transfers = rig.devices[1].activity();
    assert_eq!(state.pixels().unwrap(), chain(&image(ROW), 40).pixels().unwrap());
    (rig.launches(), [transfers.uploads, transfers.downloads])
}

#[test]
fn a_solver_moves_to_the_gpu_and_stays_there() {
    for evaluates_apart in [false, true] {
        let (launches, [uploads, downloads]) = solve(false, evaluates_apart);
        assert!(launches[1] > 4 * launches[0] && uploads == 1 && downloads <= 40, "{launches:?} {uploads} {downloads}");
    }
}

#[test]
fn a_solver_that_starts_again_moves_at_its_first_step() {
    let rig = Rig::with(Specification { bytes_per_second: 1e5, ..gpu(0, 100.0) });
    let steps_on_the_host = [(); 2].map(|()| {
        let before = rig.launches()[0];
        let mut state = image(ROW);
        for _ in 0..40 {
            state = chain(&state, 1);
            rig.runtime.eval(&state).unwrap();
        }
        rig.launches()[0] - before
    });
    assert!(matches!(steps_on_the_host, [3..20, 0]), "{steps_on_the_host:?}");
}

#[test]
fn a_loop_whose_images_are_all_read_stays_on_the_host() {
    let (launches, transfers) = solve(true, false);
    assert_eq!((launches[1], transfers), (0, [0, 0]));
}

#[test]
fn without_a_gpu_the_host_does_everything() {
    let rig = Rig::asleep(Specification::default(), [], 0.0);
    rig.check(TALL, 2);
    assert!(rig.launches() == [2] && rig.mapper.device_set.has_only_the_host());
}

#[test]
fn independent_branches_run_on_different_devices_at_once() {
    let [a, b, c] = meeting();
    let others = [Specification { script: b, ..gpu(0, 1.1) }, Specification { script: c, ..gpu(1, 1.2) }];
    let rig = Rig::awake(Specification { script: a, ..Specification::default() }, others);
    let branches = [(); 3].map(|()| chain(&image(ROW), 1));
    rig.runtime.eval(&branches).unwrap();
    assert_eq!(rig.launches(), [1, 1, 1]);
    assert!(branches.iter().all(|branch| branch.pixels().unwrap() == chain(&image(ROW), 1).pixels().unwrap()));
}

fn two_branches() -> Image<u32> {
    #[map]
    fn difference(a: Table<u32>, b: Table<u32>, p: Pos) -> u32 {
        a.get(p.x).abs_diff(b.get(p.x + 1))
    }
    difference::apply(ROW, &chain(&image(ROW), 3), &chain(&image(ROW), 2))
}

#[test]
#[should_panic(expected = "a scoped thread panicked")]
fn a_panic_on_one_device_leaves_no_other_waiting() {
    let broken = Specification { script: Box::new(|_| panic!("a bug in a back end")), ..gpu(1, 1.4) };
    _ = Rig::awake(Specification::default(), [gpu(0, 1.5), broken]).runtime.eval(&two_branches());
}

#[test]
fn branches_meet_again_across_devices() {
    let rig = Rig::awake(Specification::default(), [gpu(0, 1.5), gpu(1, 1.4)]);
    let result = two_branches();
    rig.runtime.eval(&result).unwrap();
    assert!(rig.launches()[1..].iter().all(|&launches| launches > 0), "{:?}", rig.launches());
    assert_eq!(result.pixels().unwrap(), two_branches().pixels().unwrap());
}

#[test]
fn a_large_unit_is_shared_by_all_devices_in_proportion_to_their_speeds() {
    let [a, b, c] = meeting();
    let others = [Specification { script: b, ..gpu(0, 3.0) }, Specification { script: c, ..gpu(1, 4.0) }];
    let rig = Rig::awake(Specification { script: a, operations_per_second: 3e6, ..Specification::default() }, others);
    assert_eq!(rig.places(&chain(&image([16, 1024]), 1)), ["30% host + 30% first + 40% second"]);
    rig.check([16, 1024], 1);
    let total = energy::apply(&image([16, 1024]));
    rig.runtime.eval(&total).unwrap();
    assert_eq!(total.get().unwrap().to_bits(), energy::apply(&image([16, 1024])).get().unwrap().to_bits());
}

#[test]
fn a_stream_is_shared_by_whole_frames() {
    let [a, b] = meeting();
    let rig = Rig::awake(
        Specification { script: a, ..Specification::default() },
        [Specification { script: b, ..gpu(0, 1.5) }],
    );
    let expected = chain(&image(TALL), 1);
    for frame in rig.runtime.stream(0..40, |_| chain(&image(TALL), 1)) {
        assert_eq!(frame.unwrap().pixels().unwrap(), expected.pixels().unwrap());
    }
    assert_eq!(rig.launches().iter().sum::<u64>(), 40);
}

#[test]
fn a_backlog_sends_work_to_a_slower_device() {
    let rig = Rig::with(gpu(0, 2.0));
    let booking = rig.mapper.device_set.devices()[1].reserve(1.0);
    assert_eq!(rig.places(&chain(&image(ROW), 1)), ["host"]);
    drop(booking);
    assert_eq!(rig.places(&chain(&image(ROW), 1)), ["first"]);
}

#[test]
fn a_spike_moves_nothing_but_a_lasting_slowdown_does() {
    let script = Box::new(|event: crate::api::tests::simulated::Event| {
        Ok(if [3, 9].contains(&event.number) || event.number >= 20 { 100.0 } else { 1.0 })
    });
    let rig = Rig::with(Specification { script, ..gpu(0, 4.0) });
    (0..20).for_each(|_| rig.check(ROW, 1));
    assert_eq!(rig.launches(), [0, 20]);
    (0..10).for_each(|_| rig.check(ROW, 1));
    assert_eq!(rig.launches(), [7, 23]);
}

#[test]
fn a_device_that_was_slow_for_a_while_gets_another_chance() {
    let script = Box::new(|event: crate::api::tests::simulated::Event| Ok(if event.number < 4 { 100.0 } else { 1.0 }));
    let rig = Rig::with(Specification { script, ..gpu(0, 4.0) });
    (0..1200).for_each(|_| rig.runtime.eval(&chain(&image([256, 1]), 1)).unwrap());
    assert!(rig.launches()[0] > 900 && rig.launches()[1] > 150, "{:?}", rig.launches());
}

#[test]
fn a_device_that_fails_in_mid_run_is_dropped_and_its_work_is_done_elsewhere() {
    let rig = Rig::with(Specification { script: failing_from(2), ..gpu(0, 10.0) });
    (0..3).for_each(|_| rig.check(ROW, 4));
    assert!(rig.launches() == [12, 3] && rig.mapper.device_set.has_only_the_host());
}

#[test]
fn the_other_devices_finish_a_shared_unit_when_one_fails() {
    let rig =
        Rig::awake(Specification::default(), [Specification { script: failing_from(0), ..gpu(0, 50.0) }, gpu(1, 2.0)]);
    (0..200).take_while(|_| !rig.mapper.device_set.devices()[1].is_lost()).for_each(|_| rig.check(TALL, 1));
    let plan = rig.runtime.explain(&chain(&image(ROW), 1)).unwrap();
    assert!(plan.units[0].device == "second" && plan.units[0].reason.contains("first: failed"), "{plan}");
}

#[test]
fn a_stream_loses_no_frame_with_its_device() {
    let rig = Rig::with(Specification { script: failing_from(5), ..gpu(0, 100.0) });
    let expected = chain(&image(ROW), 1);
    for frame in rig.runtime.stream(0..20, |_| chain(&image(ROW), 1)) {
        assert_eq!(frame.unwrap().pixels().unwrap(), expected.pixels().unwrap());
    }
    assert!(rig.mapper.device_set.has_only_the_host());
}

#[test]
fn pixels_that_only_a_failed_device_held_are_an_error() {
    let rig = Rig::with(Specification { script: failing_from(1), ..gpu(0, 10.0) });
    let held = chain(&image(ROW), 1);
    rig.runtime.eval(&held).unwrap();
    assert!(matches!(rig.runtime.eval(&chain(&held, 1)), Err(Error::Device { .. })));
    rig.check(ROW, 1);
}

#[test]
fn a_device_with_too_little_memory_keeps_the_work_that_fits() {
    let rig = Rig::with(Specification { memory: 10_000, ..gpu(0, 10.0) });
    (0..2).for_each(|_| rig.check(ROW, 1));
    rig.check([1000, 1], 1);
    assert_eq!(rig.launches(), [2, 1]);
}

#[test]
fn a_device_that_cannot_build_a_program_is_not_asked_again() {
    for shape in [ROW, TALL] {
        let rig = Rig::with(Specification { can_build: false, ..gpu(0, 10.0) });
        rig.check(shape, 1);
        let builds = rig.devices[1].activity().builds;
        rig.check(shape, 1);
        assert!(builds > 0 && rig.devices[1].activity().builds == builds && rig.launches()[1] == 0);
        assert!(!rig.mapper.device_set.has_only_the_host());
    }
}

#[test]
fn a_fault_on_any_device_is_the_kernels_and_not_the_devices() {
    let rig = Rig::with(gpu(0, 2.0));
    for shape @ [width, height] in [ROW, TALL] {
        let input = Image::from_fn(shape, |x, y, _| u32::from((x, y) != (width - 1, height - 1)));
        let error = rig.runtime.eval(&reciprocal::apply(&input)).unwrap_err();
        assert!(error.to_string().contains(&format!("({}, {})", width - 1, height - 1)), "{error}");
    }
    assert!(!rig.mapper.device_set.has_only_the_host());
}

#[test]
fn a_cancelled_run_is_no_failure_of_its_device() {
    let script: Script = Box::new(|event| {
        if event.number == 0 {
            crate::CancelToken::current().cancel();
        }
        Ok(1.0)
    });
    let rig = Rig::with(Specification { script, ..gpu(0, 10.0) });
    let outcome = crate::CancelToken::new().run(|| rig.runtime.eval(&chain(&image(ROW), 2)));
    assert!(matches!(outcome, Err(Error::Cancelled { .. })), "{outcome:?}");
    assert_eq!(rig.launches(), [0, 1]);
    rig.check(ROW, 2);
    assert_eq!(rig.launches(), [0, 3]);
}

#[test]
fn a_result_reaches_the_caller_s_rows_from_wherever_it_was_placed() {
    let failing = Specification { script: failing_from(1), ..gpu(0, 10.0) };
    let shared = gpu(0, 1.0);
    for (other, shape) in [(gpu(0, 10.0), ROW), (gpu(0, 10.0), TALL), (shared, TALL), (failing, ROW)] {
        let rig = Rig::with(other);
        let input = image(shape);
        let [width, height] = shape;
        let mut out = vec![0; (width + 1) * height];
        crate::scope(|scope| {
            let borrowed = scope.image(shape, input.pixels()?, width)?;
            rig.runtime.eval_into(&chain(&borrowed, 2), &mut out, width + 1)
        })
        .unwrap();
        let expected = chain(&input, 2);
        let rows = expected.pixels().unwrap().chunks(width).flat_map(|row| row.iter().chain(&[0]));
        assert!(out.iter().eq(rows));
    }
}
