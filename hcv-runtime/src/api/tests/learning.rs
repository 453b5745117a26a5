//! Trials, the store and refinement, on a simulated CPU whose timings a test chooses.

use super::simulated::{Event, Simulated, Specification};
use crate::api::Runtime;
use crate::api::runtime::Target;
use crate::device::backend::Backend;
use crate::device::description::Kind;
use crate::device::tuning::Tuning;
use crate::learn::learner::TimingSources;
use crate::learn::store::{Store, export, read_export};
use crate::plan::Planner;
use crate::prelude::*;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[stencil(radius = 1)]
fn blur(w: Window<f32>) -> f32 {
    (w.at(-1, -1) + w.at(1, 0) + w.center() + w.at(0, 1)) / 4.0
}

/// One run of a program.
struct Process {
    runtime: Runtime,
    planner: Arc<Planner>,
    device: Simulated,
}

fn in_folder(folder: &Path) -> TimingSources {
    TimingSources { store: Some(Store::new(folder)), ..TimingSources::default() }
}

fn specification() -> Specification {
    Specification { kind: Kind::Cpu, operations_per_second: 1e9, predicted: Some(1.0), ..Specification::default() }
}

fn pending(width: usize) -> Image<f32> {
    blur::apply(&Image::from_vec([width, 256], vec![0.0; width * 256]).unwrap())
}

/// The first factor is for the `place`th tuning that it ever meets, and the second for the others.
fn favour(place: usize, factors: [f64; 2]) -> impl Fn(Event) -> f64 + Send + Sync {
    let seen = Mutex::new(Vec::new());
    move |event| {
        let mut seen = seen.lock().unwrap();
        if !seen.contains(event.tuning) {
            seen.push(event.tuning.clone());
        }
        factors[usize::from(seen.get(place) != Some(event.tuning))]
    }
}

impl Process {
    fn start(
        timing_sources: &TimingSources,
        learning: bool,
        factor: impl Fn(Event) -> f64 + Send + Sync + 'static,
    ) -> Process {
        let script = Box::new(move |event: Event| Ok(factor(event)));
        Process::on(
            Specification { script, ..specification() },
            &TimingSources { is_frozen: !learning, ..timing_sources.clone() },
        )
    }

    fn on(specification: Specification, timing_sources: &TimingSources) -> Process {
        let device = Simulated::new(specification);
        let planner = Arc::new(Planner::new(Arc::new(device.clone()), timing_sources));
        let runtime =
            Runtime::new(Arc::clone(&planner), Target::One(Arc::clone(&planner), ""), None, Default::default(), None);
        Process { runtime, planner, device }
    }

    /// The `place`th tuning that it ever meets is twice as fast as the others.
    fn favouring(timing_sources: &TimingSources, place: usize) -> Process {
        Process::start(timing_sources, true, favour(place, [0.5, 1.0]))
    }

    fn run(&self, width: usize, times: usize) -> &Process {
        for _ in 0..times {
            self.runtime.eval(&pending(width)).unwrap();
            crate::api::runtime::testing::wait_for_background(&self.runtime);
        }
        self
    }

    fn tried(&self) -> Vec<Tuning> {
        let mut seen = std::collections::HashSet::new();
        self.device.log().tunings.iter().filter(|&tuning| seen.insert(tuning.clone())).cloned().collect()
    }

    fn choice(&self, width: usize) -> String {
        self.runtime.explain(&pending(width)).unwrap().units.remove(0).tuning
    }

    fn predicted(&self, width: usize) -> f64 {
        self.runtime.explain(&pending(width)).unwrap().units[0].predicted.as_secs_f64()
    }
}

#[test]
fn a_new_unit_is_tuned_by_the_model_with_no_trial_run() {
    let process = Process::favouring(&TimingSources::default(), 2);
    let choice = process.choice(2048);
    assert_eq!(process.device.activity().launches, 0);
    assert_eq!(choice, format!("{} (model)", process.run(2048, 3).tried()[0]));
    assert_eq!((process.tried().len(), process.device.activity().launches), (1, 3));
}

#[test]
fn repeated_work_tries_three_tunings_and_keeps_the_fastest() {
    let process = Process::favouring(&TimingSources::default(), 2);
    let tried = process.run(2048, 100).tried();
    assert_eq!((tried.len(), process.choice(2048)), (3, format!("{} (measured)", tried[2])));
}

#[test]
fn tune_goes_further_down_the_ranks() {
    let process = Process::favouring(&TimingSources::default(), 8);
    process.runtime.tune(&pending(2048)).unwrap();
    assert_eq!(process.choice(2048), format!("{} (measured)", process.tried()[8]));
}

#[test]
fn spikes_change_neither_the_choice_nor_the_time() {
    let folder = tempfile::tempdir().unwrap();
    let first = std::sync::OnceLock::new();
    let process = Process::start(&in_folder(folder.path()), true, move |event| {
        let usual = if first.get_or_init(|| event.tuning.clone()) == event.tuning { 1.0 } else { 1.1 };
        if event.number % 4 == 1 { 1000.0 } else { usual }
    });
    let steady = Process::start(&TimingSources::default(), true, |_| 1.0);
    assert_eq!(process.run(2048, 100).choice(2048), format!("{} (measured)", process.tried()[0]));
    assert_eq!(process.predicted(2048), steady.run(2048, 10).predicted(2048));
}

#[test]
fn the_next_process_starts_where_the_last_one_ended() {
    let folder = tempfile::tempdir().unwrap();
    let best = Process::favouring(&in_folder(folder.path()), 1).run(2048, 100).tried().remove(1);
    let fastest = best.clone();
    let next =
        Process::start(&in_folder(folder.path()), true, move |event| if *event.tuning == fastest { 0.5 } else { 1.0 });
    assert_eq!(next.choice(2048), format!("{best} (measured)"));
    assert_eq!(next.run(2048, 1).tried(), [best]);
}

#[test]
fn real_runs_correct_the_time_of_units_that_have_never_run() {
    let folder = tempfile::tempdir().unwrap();
    let slow = || Process::on(Specification { predicted: None, ..specification() }, &in_folder(folder.path()));
    let truth = slow().predicted(1500);
    let teacher = slow();
    let measured = Process::start(&TimingSources::default(), true, |_| 1.0).run(1500, 6).predicted(1500);
    assert!(measured > 4.0 * truth, "the priors must start far off");
    [1024, 1280, 1792, 2048].into_iter().for_each(|width| _ = teacher.run(width, 6));
    assert!((0.7..1.4).contains(&(slow().predicted(1500) / measured)), "{} for {measured}", slow().predicted(1500));
}

#[test]
fn one_wild_unit_does_not_move_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let start = |factor: f64| Process::start(&in_folder(folder.path()), true, move |_| factor);
    [1024, 1280, 1792, 2048].into_iter().for_each(|width| _ = start(1.0).run(width, 6));
    let before = start(1.0).predicted(1500);
    start(1000.0).run(1600, 6);
    assert!((0.8..1.25).contains(&(start(1.0).predicted(1500) / before)));
}

#[test]
fn without_learning_nothing_is_tried_or_stored() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(Process::start(&in_folder(folder.path()), false, |_| 1.0).run(2048, 100).tried().len(), 1);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn an_export_is_used_where_no_store_can_be_written() {
    let folder = tempfile::tempdir().unwrap();
    let best = Process::favouring(&in_folder(folder.path()), 2).run(2048, 100).tried().remove(2);
    let file = folder.path().join("shipped.json");
    std::fs::write(&file, export(&Store::new(folder.path()).contents())).unwrap();
    // Not even the superuser can make a folder below a file.
    let timing_sources = TimingSources { imported: read_export(&file).unwrap().into(), ..in_folder(&file) };
    let shipped = Process::start(&timing_sources, true, |_| 1.0);
    assert_eq!(shipped.choice(2048), format!("{best} (measured)"));
    assert_eq!(shipped.run(1024, 100).tried().len(), 3);
}

#[test]
fn damaged_files_count_as_absent_and_are_written_again() {
    let damages: [fn(&str) -> String; 4] = [
        |text| text[..text.len() / 2].into(),
        |_| "\0\0\0".into(),
        |text| text.replace("\"seconds\":", "\"seconds\":-"),
        |text| {
            text.replace("isa=", "isa=7")
                .replace("\"questions\":[[", "\"questions\":[[99")
                .replace("\"leaves\":[", "\"leaves\":[],\"_\":[")
        },
    ];
    for damage in damages {
        let folder = tempfile::tempdir().unwrap();
        Process::favouring(&in_folder(folder.path()), 1).run(2048, 40);
        let mut paths = vec![folder.path().to_owned()];
        while let Some(path) = paths.pop() {
            match path.read_dir() {
                Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => std::fs::write(&path, damage(&std::fs::read_to_string(&path).unwrap())).unwrap(),
            }
        }
        let next = Process::favouring(&in_folder(folder.path()), 1);
        assert!(next.choice(2048).ends_with("(model)"));
        let best = next.run(2048, 40).choice(2048);
        assert_eq!(Process::favouring(&in_folder(folder.path()), 0).choice(2048), best);
    }
}

#[test]
fn a_timed_run_holds_up_no_other_and_its_timing_is_dropped() {
    let (started, has_started) = std::sync::mpsc::channel();
    let (end, may_end) = std::sync::mpsc::channel();
    let may_end = Mutex::new(may_end);
    let process = Process::start(&TimingSources::default(), true, move |event| {
        if event.number == 0 {
            started.send(()).unwrap();
            may_end.lock().unwrap().recv_timeout(Duration::from_secs(60)).expect("the small run waits for this one");
        }
        1.0
    });
    std::thread::scope(|scope| {
        scope.spawn(|| process.run(2048, 1));
        has_started.recv().unwrap();
        process.run(8, 1).run(2048, 10);
        end.send(()).unwrap();
    });
    assert!(process.choice(2048).ends_with("(model)"));
    assert!(process.run(2048, 6).choice(2048).ends_with("(measured)"));
}

#[test]
fn tune_ends_while_other_work_keeps_the_device_busy() {
    let process = Process::start(&TimingSources::default(), true, |_| 1.0);
    let _other = process.planner.runs.start();
    process.runtime.tune(&pending(2048)).unwrap();
    assert!(process.choice(2048).ends_with("(model)"));
}

#[test]
fn a_stream_learns_although_its_frames_overlap() {
    let process = Process::start(&TimingSources::default(), true, |_| {
        std::thread::sleep(Duration::from_millis(2));
        1.0
    });
    let frames = Vec::from_iter((0..60).map(|_| pending(1024)));
    process.runtime.stream(frames, |frame| frame).for_each(|frame| drop(frame.unwrap()));
    assert!(process.choice(1024).ends_with("(measured)"));
}

#[test]
fn a_trial_is_neither_built_nor_checked_on_the_callers_thread() {
    let slow_to_build =
        Specification { operations_per_second: 1e8, build_seconds: 0.02, checks_first_runs: true, ..specification() };
    let process = Process::on(slow_to_build, &TimingSources::default());
    process.run(2048, 200);
    assert_eq!(process.tried().len(), 3);
    let log = process.device.log();
    for threads in [&log.builders, &log.checkers] {
        let own = threads.iter().filter(|&&thread| thread == std::thread::current().id()).count();
        assert_eq!((threads.len(), own), (3, 1));
    }
}

#[test]
fn a_unit_that_is_far_slower_than_it_should_be_is_searched_at_once() {
    // The first is slow beside its prediction, and the second beside its operations alone.
    for (predicted, slow) in [(Some(1.0), 4.0), (Some(10.0), 10.0)] {
        let factor = favour(7, [1.0, slow]);
        let script = Box::new(move |event: Event| Ok(factor(event)));
        // The savings of so few runs would not pay for one such build.
        let process = Process::on(
            Specification { script, predicted, build_seconds: 5.0, ..specification() },
            &TimingSources::default(),
        );
        let tried = process.run(2048, 60).tried();
        assert_eq!((tried.len(), process.choice(2048)), (8, format!("{} (measured)", tried[7])));
        let builders = process.device.log().builders.clone();
        assert_eq!(builders.iter().filter(|&&thread| thread == std::thread::current().id()).count(), 1);
    }
}

#[test]
fn the_search_of_a_slow_unit_ends_and_is_not_repeated_by_the_next_process() {
    let folder = tempfile::tempdir().unwrap();
    let process = Process::start(&in_folder(folder.path()), true, |_| 100.0);
    assert_eq!(process.run(2048, 200).tried().len(), 12);
    assert_eq!(Process::start(&in_folder(folder.path()), true, |_| 100.0).run(2048, 20).tried().len(), 1);
}

#[test]
fn a_trial_that_misses_a_deadline_costs_only_one_frame() {
    let is_trial = favour(0, [0.0, 1.0]);
    let script = Box::new(move |event: Event| {
        if is_trial(event) == 1.0 {
            // The best tuning is said to take far less than this.
            std::thread::sleep(std::time::Duration::from_millis(20));
            crate::CancelToken::current().cancel();
        }
        crate::base::cancel::check().map(|()| 1.0)
    });
    let specification = Specification { script, operations_per_second: 1e11, ..specification() };
    let process = Process::on(specification, &TimingSources::default());
    let frame = |_| crate::CancelToken::new().run(|| process.runtime.eval(&pending(2048)));
    assert_eq!((0..60).map(frame).filter(Result::is_err).count(), 2);
}

#[test]
fn a_single_run_leaves_its_timing() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Process::start(&in_folder(folder.path()), true, |_| 1.0);
    let truth = Process::start(&TimingSources::default(), true, |_| 1.0).run(2048, 6).predicted(2048);
    start().run(2048, 1);
    assert!(start().choice(2048).ends_with("(measured)") && start().predicted(2048) == truth);
    [1024, 1280, 1792].into_iter().for_each(|width| _ = start().run(width, 1));
    assert!((0.7..1.4).contains(&(start().predicted(1500) / (truth * 1500.0 / 2048.0))));
}

#[test]
fn processes_of_one_run_each_find_the_fastest_tuning_and_then_stop_writing() {
    let folder = tempfile::tempdir().unwrap();
    let factor = Arc::new(favour(2, [0.8, 1.0]));
    let once = || {
        let factor = Arc::clone(&factor);
        let jitter = 1.0 + 1e-3 * fastrand::f64();
        Process::start(&in_folder(folder.path()), true, move |event| jitter * factor(event))
            .run(2048, 1)
            .tried()
            .remove(0)
    };
    let mut tunings = Vec::from_iter((0..15).map(|_| once()));
    let stored = Store::new(folder.path()).contents();
    tunings.dedup();
    assert_eq!((tunings.len(), once()), (3, tunings[2].clone()));
    assert_eq!(Store::new(folder.path()).contents(), stored);
}

#[test]
fn more_trips_change_the_prediction_and_not_the_program() {
    #[map]
    fn halved(mut v: f32, #[param] times: u32) -> f32 {
        (0..times).for_each(|_| v *= 0.5);
        v
    }
    let factor = favour(2, [0.5, 1.0]);
    let script = Box::new(move |event: Event| Ok(factor(event)));
    let process =
        Process::on(Specification { script, build_seconds: 0.02, ..specification() }, &TimingSources::default());
    let input = Image::from_fn([512, 256], |_, _, _| 1.0);
    process.runtime.tune(&halved::apply(&input, 10)).unwrap();
    let [few, many] =
        [10, 1000].map(|times| process.runtime.explain(&halved::apply(&input, times)).unwrap().units.remove(0));
    assert_eq!(many.tuning, format!("{} (model)", process.tried()[2]));
    assert!(many.predicted > 50 * few.predicted);
}
