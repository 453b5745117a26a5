//! Pending work of any type, beside the bits that it must give.

use super::devices::FUSED;
use hcv::__private::testing::{eval_as, eval_split, knobs};
use hcv::prelude::*;
use hcv::{Evaluate, Runtime};
pub use hcv_tests::Bits;
use hcv_tests::Output;

/// The CPU's own choice, a tile that is narrower than any block, and an odd one that holds blocks and stacks.
pub const TILES: [&[(&str, usize)]; 3] = [
    &[],
    &[("strip", 7), ("rows", 3), ("slices", 2), ("stacking", 0)],
    &[("strip", 77), ("rows", 9), ("slices", 3), ("stacking", 1), ("streaming", 1)],
];

pub struct Case {
    label: String,
    apply: Box<dyn Fn() -> Box<dyn Output>>,
    expected: Vec<u64>,
    /// Held, so that no pool hands a later run a buffer that has the right answer in it.
    results: Vec<Box<dyn Output>>,
}

impl Case {
    pub fn new<T: Pixel, R: Bits + Evaluate + 'static>(
        input: Image<T>,
        expected: impl Bits,
        apply: impl Fn(&Image<T>) -> R + 'static,
    ) -> Case {
        let (label, expected) = (format!("{input:?}"), expected.bits());
        Case { label, apply: Box::new(move || Box::new(apply(&input))), expected, results: Vec::new() }
    }

    pub fn knobs(&self, runtime: &Runtime) -> Vec<(&'static str, Vec<usize>)> {
        knobs(runtime, &*(self.apply)()).unwrap()
    }

    /// Evaluates as a user would.
    pub fn check(&mut self, runtime: &Runtime) {
        let result = (self.apply)();
        runtime.eval(&*result).unwrap_or_else(|error| panic!("{} on {runtime:?}: {error}", self.label));
        self.compare(result, format_args!("{runtime:?}"));
    }

    /// Gives the number of units that took the settings.
    pub fn check_as(&mut self, runtime: &Runtime, cuts: usize, settings: &[(&str, usize)]) -> usize {
        let (result, how) = ((self.apply)(), format_args!("{runtime:?} with cuts {cuts} and {settings:?}"));
        let outcome = eval_as(runtime, &*result, cuts, settings);
        let outcome = outcome.unwrap_or_else(|error| panic!("{} on {how}: {error}", self.label));
        self.compare(result, how);
        outcome.expect("the device holds the cuts").0
    }

    /// Runs on the CPU in each of the `TILES` with every instruction set, fused into this many units.
    #[track_caller]
    pub fn check_every_set(&mut self, runtime: &Runtime, units: usize) {
        let (_, sets) = self.knobs(runtime).into_iter().find(|(knob, _)| *knob == "isa").unwrap();
        for (isa, tile) in sets.into_iter().flat_map(|isa| TILES.map(|tile| (isa, tile))) {
            let found = self.check_as(runtime, FUSED, &[tile, &[("isa", isa)]].concat());
            assert_eq!(found, units, "the units of {}", self.label);
        }
    }

    /// Says which of a test's cases failed.
    pub fn named(self, name: impl std::fmt::Debug) -> Case {
        Case { label: format!("{name:?} of {}", self.label), ..self }
    }

    /// For a driver that builds nothing.
    #[cfg(target_os = "linux")]
    pub fn fail_as(&self, runtime: &Runtime, cuts: usize, settings: &[(&str, usize)]) {
        let error = eval_as(runtime, &*(self.apply)(), cuts, settings).unwrap_err();
        assert!(error.to_string().contains("build a program"), "{}: {error}", self.label);
    }

    /// Gives the number of units that the CPU and OpenCL shared.
    pub fn check_split(
        &mut self,
        runtime: &Runtime,
        thickness: usize,
        is_on_cpu: impl Fn(usize) -> bool + Sync,
    ) -> usize {
        let (result, on_cpu) = ((self.apply)(), Vec::from_iter((0..24).filter(|&piece| is_on_cpu(piece))));
        let units = eval_split(runtime, &*result, thickness, is_on_cpu).unwrap();
        self.compare(result, format_args!("{runtime:?} with pieces {on_cpu:?} of {thickness} on the CPU"));
        units
    }

    fn compare(&mut self, result: Box<dyn Output>, how: std::fmt::Arguments) {
        let (found, label) = (result.bits(), &self.label);
        assert_eq!(found.len(), self.expected.len(), "{label} on {how}");
        let wrong = Vec::from_iter((0..found.len()).filter(|&index| found[index] != self.expected[index]));
        let first = &wrong[..wrong.len().min(8)];
        assert!(wrong.is_empty(), "{label} on {how}: {} of {} words differ, from {first:?}", wrong.len(), found.len());
        self.results.push(result);
    }
}
