//! Where graphs are cut, how often they are planned, and what `explain` and `tune` do.

use super::case::Bits;
use super::devices::{UNFUSED, both, builder, cpu, opencl_from};
use super::kernels::*;
use super::plain::{filter, floats};
use hcv::__private::testing::{activity, eval_as, with_device_memory};
use hcv::prelude::*;
use hcv::{Devices, Evaluate, Runtime};

#[map]
fn warp(source: Table<f32>, p: Pos) -> f32 {
    source.at(p.y, p.x)
}

#[map]
fn normalise(v: f32, #[param] sums: [f32; 2]) -> f32 {
    v / sums[0]
}

fn units(runtime: &Runtime, pending: impl Evaluate + Copy) -> Vec<String> {
    runtime.explain(pending).unwrap().units.iter().map(|unit| unit.kernels.join(" + ")).collect()
}

#[test]
fn a_reduction_fuses_onto_its_producer() {
    let input = floats([40, 30], Border::Clamp);
    for runtime in both() {
        assert_eq!(units(&runtime, &energy::apply(&skew::apply(&input))), ["skew + energy"]);
        assert_eq!(units(&runtime, &tally::apply([8, 1], &skew::apply(&input))), ["skew + tally"]);
    }
}

#[test]
fn loops_stay_apart_from_scans_and_reductions_on_opencl() {
    #[stencil(radius = (r, 0))]
    fn span(w: Window<f32>, #[param] r: i32) -> f32 {
        (-r..=r).map(|dx| w.at(dx, 0)).sum()
    }
    #[map]
    fn gap(a: f32, b: f32) -> f32 {
        a - b
    }
    #[scan(axis = x, init = 0.0)]
    fn running(sum: f32, v: f32) -> (f32, f32) {
        (sum + v, sum)
    }
    let input = floats([40, 30], Border::Clamp);
    for (runtime, expected) in both().into_iter().zip([1, 2]) {
        assert_eq!(units(&runtime, &running::apply(&span::apply(&input, 2))).len(), expected);
        assert_eq!(units(&runtime, &energy::apply(&span::apply(&input, 2))).len(), 1);
        let gaps = gap::apply(&span::apply(&input, 2), &span::apply(&input, 5));
        assert_eq!(units(&runtime, &gaps).len(), 1);
        assert_eq!(units(&runtime, &energy::apply(&gaps)).len(), 1);
        assert_eq!(units(&runtime, &energy::apply(&span::apply(&input, 13))).len(), expected);
        let gaps = gap::apply(&span::apply(&input, 7), &span::apply(&input, 5));
        assert_eq!(units(&runtime, &energy::apply(&gaps)).len(), expected);
    }
}

#[test]
fn a_loop_fuses_with_a_scan_of_many_columns() {
    #[map]
    fn halved(v: f32, #[param] times: u32) -> f32 {
        (0..times).fold(v, |v, _| 0.5 * v)
    }
    #[scan(axis = z, init = 0.0)]
    fn through(sum: f32, v: f32) -> (f32, f32) {
        (sum + v, sum)
    }
    let Some(runtime) = opencl_from(builder()) else { return };
    for (shape, expected) in [([40, 30, 2], 2), ([512, 256, 2], 1)] {
        let sums = through::apply(&halved::apply(&floats(shape, Border::Clamp), 3));
        assert_eq!(units(&runtime, &sums).len(), expected);
    }
}

#[test]
fn a_graph_is_cut_at_tables_wrapping_windows_and_values() {
    let input = floats([40, 30], Border::Clamp);
    for runtime in both() {
        let first = skew::apply(&input);
        assert_eq!(units(&runtime, &wide::apply(&first)), ["skew + wide"]);
        assert_eq!(units(&runtime, &wide::apply(&first.with_border(Border::Wrap))), ["skew", "wide"]);
        assert_eq!(units(&runtime, &shade::apply(&first.with_border(Border::Wrap))), ["skew + shade"]);
        assert_eq!(units(&runtime, &shade::apply(&warp::apply([30, 40], &first))), ["skew", "warp + shade"]);
        assert_eq!(units(&runtime, &normalise::apply(&first, &energy::apply(&first))), ["skew + energy", "normalise"]);
    }
}

#[test]
fn only_what_is_asked_for_is_stored() {
    let (runtime, input) = (cpu(), floats([40, 30], Border::Clamp));
    let first = skew::apply(&input);
    let second = tall::apply(&first);
    runtime.eval((&second, &wide::apply(&second))).unwrap();
    let done = activity(&runtime);
    assert_eq!((done.units, done.stored), (1, 2));
    assert_eq!((units(&runtime, &first).len(), units(&runtime, &second).len()), (1, 0));
}

#[test]
fn a_repeated_pipeline_is_planned_once() {
    for runtime in both() {
        for level in 0..20 {
            runtime.eval(&skew::apply(&Image::from_fn([40, 30], |_, _, _| level as f32))).unwrap();
        }
        assert_eq!((activity(&runtime).plans, activity(&runtime).units), (1, 20));
        runtime.eval(&skew::apply(&floats([41, 30], Border::Clamp))).unwrap();
        assert_eq!(activity(&runtime).plans, 2);
    }
}

#[test]
fn explain_describes_the_work_and_does_none_of_it() {
    for (runtime, transfers) in both().into_iter().zip([0, 1]) {
        let pending = halve::apply(&skew::apply(&floats([400, 300], Border::Clamp)).with_border(Border::Wrap));
        let plan = runtime.explain(&pending).unwrap();
        let [first, second] = &plan.units[..] else { panic!("{plan}") };
        assert_eq!((first.shape, second.shape), ([400, 300].into(), [200, 150].into()));
        assert_eq!((first.transfers, first.transfer_bytes, second.transfers), (transfers, transfers * 480_000, 0));
        assert!(first.device == runtime.device_name() && first.tuning.contains('=') && !first.predicted.is_zero());

        let text = Vec::from_iter(plan.to_string().split_whitespace()).join(" ");
        for part in ["unit 1 skew runs 400x300 in", "unit 2 halve", &first.device, &first.tuning, &first.cuts[0]] {
            assert!(text.contains(&Vec::from_iter(part.split_whitespace()).join(" ")), "{part}\n{plan}");
        }
        assert_eq!(text.matches("copies 1 image, 0.5 MB").count(), transfers, "{plan}");
        let done = activity(&runtime);
        assert_eq!((done.units, done.uploads, done.builds), (0, 0, 0));
    }
}

#[test]
fn a_long_plan_fits_a_terminal() {
    let chain = (0..70).fold(floats([40, 30], Border::Clamp), |image, _| shade::apply(&image));
    for runtime in both() {
        let text = runtime.explain(&chain).unwrap().to_string();
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        let words = Vec::from_iter(text.split_whitespace());
        let counts = words.windows(3).filter(|words| words[2] == "shade");
        let counts = counts.map(|words| if words[1] == "x" { words[0].parse().unwrap() } else { 1 });
        assert_eq!(counts.sum::<usize>(), 70, "{text}");
    }
}

#[test]
fn explain_says_why_each_unit_was_cut() {
    fn cuts(pending: impl Evaluate + Copy) -> Vec<String> {
        cpu().explain(pending).unwrap().units.into_iter().flat_map(|unit| unit.cuts).collect()
    }
    let first = skew::apply(&floats([40, 30], Border::Clamp));
    assert!(cuts(&wide::apply(&first)).is_empty());
    assert_eq!(cuts(&warp::apply([30, 40], &first)), ["`skew` is stored for `warp`: a table can be read anywhere"]);
    assert_eq!(
        cuts(&wide::apply(&first.with_border(Border::Wrap))),
        ["`skew` is stored for `wide`: a window that wraps also reads the far edge"]
    );
    assert_eq!(
        cuts(&normalise::apply(&first, &energy::apply(&first))),
        [
            "`skew` is stored for `normalise`: the reader must wait for another unit",
            "`energy` is stored for `normalise`: a reduction must end before its result is read"
        ]
    );
    let borders = (wide::apply(&first), tall::apply(&first.with_border(Border::Mirror)));
    assert_eq!(cuts(&borders), ["`skew` is stored for `tall`: its readers have different borders"]);
    let chain = (0..257).fold(first, |image, _| shade::apply(&image));
    assert_eq!(cuts(&chain), ["`shade` is stored for `shade`: the reader's unit has as many kernels as one can hold"]);
}

/// Gives the number of units that the search ran.
fn tune_ends_and_leaves_the_work_pending(runtime: &Runtime) -> u64 {
    // A smaller unit has no candidates to try.
    let input = floats([300, 256], Border::Mirror);
    let pending = tall::apply(&skew::apply(&input));
    runtime.tune(&pending).unwrap();
    assert!(!units(runtime, &pending).is_empty());
    let runs = activity(runtime).units;
    runtime.tune(&pending).unwrap();
    assert_eq!(activity(runtime).units, runs, "a settled search has nothing left to run");
    runtime.eval(&pending).unwrap();
    assert_eq!(pending.bits(), filter(&filter(&input, skew), tall).bits());
    runtime.tune(&pending).unwrap();
    runs
}

#[test]
fn tune_ends_on_the_cpu() {
    let runs = tune_ends_and_leaves_the_work_pending(&builder().devices(Devices::Cpu).no_cache().build().unwrap());
    // Each of twelve candidates runs at least three times, but unoptimised kernels are not tuned.
    assert!(cfg!(debug_assertions) || runs >= 36, "{runs}");
}

#[test]
#[ignore = "too many builds for a CPU device"]
fn tune_ends_on_opencl() {
    let Some(runtime) = opencl_from(builder().no_cache()) else { return };
    assert!(tune_ends_and_leaves_the_work_pending(&runtime) > 0);
}

#[test]
fn cuts_that_cannot_run_are_dropped_from_the_search() {
    #[map]
    fn expand(v: u32) -> [u32; 64] {
        [v; 64]
    }
    #[map]
    fn contract(copies: [u32; 64]) -> u32 {
        copies[5] + copies[9]
    }
    // Only fused do they fit.
    let Some(runtime) = opencl_from(with_device_memory(builder(), 200)) else { return };
    let pending = contract::apply(&expand::apply(&Image::from_fn([1, 1], |_, _, _| 21)));
    assert!(eval_as(&runtime, &pending, UNFUSED, &[]).is_err());
    runtime.tune(&pending).unwrap();
    runtime.eval(&pending).unwrap();
    assert_eq!(pending.pixels().unwrap(), [42]);
}
