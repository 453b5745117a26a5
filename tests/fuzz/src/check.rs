//! Runs one case in random ways, and compares each with its plain twin.

use crate::inputs::Inputs;
use crate::twins::{axes, fault};
use fastrand::Rng;
use hcv::__private::testing::{CUTS, activity, eval_as, eval_split, with_tile_shape};
use hcv::Runtime;
use hcv_tests::{Bits, Output};
use std::panic::{AssertUnwindSafe, catch_unwind};

const SHAPES: usize = 4;
const INSTRUCTION_SETS: usize = 3;

/// Each back end ignores the other's knobs, and a unit keeps its first choice if it cannot take these.
const KNOBS: [(&str, &[usize]); 18] = [
    ("strip", &[4, 16, 128, 1024]),
    ("rows", &[1, 3, 16, 32]),
    ("slices", &[1, 2, 8]),
    ("chunk", &[128, 1024]),
    ("prefetch", &[0, 2]),
    ("streaming", &[0, 1]),
    ("stacking", &[0, 1]),
    ("short_blocks", &[0, 0, 1]),
    ("planes", &[0, 0, 1]),
    ("threads", &[1, 3]),
    ("memory", &[0, 1, 2, 3]),
    ("tile_x", &[1, 2, 4]),
    ("tile_y", &[1, 2]),
    ("tile_z", &[1, 1, 2]),
    ("access", &[4, 8, 16]),
    ("group", &[32, 64]),
    ("across", &[4, 8, 32]),
    ("local_bins", &[0, 1]),
];

pub struct Case {
    pub seed: u64,
    pub kernels: usize,
    pub apply: fn(&mut Inputs) -> Vec<Box<dyn Output>>,
    pub plain: fn(&mut Inputs) -> Vec<Box<dyn Bits>>,
}

#[derive(Clone, Debug)]
enum Way {
    Tuned {
        cuts: usize,
        settings: Vec<(&'static str, usize)>,
    },
    /// Pieces of this many rows or slices, with a bit for each that the CPU takes.
    Split {
        thickness: usize,
        on_cpu: u64,
    },
    /// From sources, in about this many tiles on each axis.
    Tiled([usize; 3]),
}

/// The words of each result, or how the error of a fault starts.
type Outcome = Result<Vec<Vec<u64>>, String>;

#[derive(Default)]
pub struct Findings {
    pub runs: usize,
    /// The runs that must fault, and those whose results all hold one value, which both show little.
    pub faulted: usize,
    pub constant: usize,
    pub differences: Vec<String>,
}

fn tuned(dice: &mut Rng, isa: Option<usize>) -> Way {
    let settings = KNOBS.iter().map(|(knob, values)| (*knob, values[dice.usize(..values.len())]));
    let settings = settings.chain(isa.map(|isa| ("isa", isa))).collect();
    Way::Tuned { cuts: dice.usize(..CUTS), settings }
}

fn tiled(dice: &mut Rng) -> Way {
    Way::Tiled([dice.usize(1..7), dice.usize(1..5), dice.usize(1..3)])
}

impl Case {
    /// An `oracle` gives the expected results in the place of the plain twin.
    pub fn check(
        &self,
        cpu: Option<&Runtime>,
        opencl: Option<&Runtime>,
        oracle: Option<&Runtime>,
        findings: &mut Findings,
    ) {
        let mut dice = Rng::with_seed(self.seed);
        // Every other tuning or split costs builds.
        let split = Way::Split { thickness: [16, 32][dice.usize(..2)], on_cpu: dice.u64(..) };
        let on_opencl = match dice.usize(..6) {
            0 => split,
            1 => tiled(&mut dice),
            _ => tuned(&mut dice, None),
        };
        for _ in 0..SHAPES {
            let inputs = Inputs::new(self.seed, &mut dice);
            let plain = || Vec::from_iter((self.plain)(&mut inputs.clone()).iter().map(|result| result.bits()));
            let expected = match oracle {
                Some(oracle) => self.run(oracle, &Way::Tuned { cuts: 0, settings: Vec::new() }, inputs.clone()),
                None => catch_unwind(AssertUnwindSafe(plain)).map_err(|_| fault()),
            };
            let on_cpu = Vec::from_iter((0..INSTRUCTION_SETS).map(|isa| (cpu, tuned(&mut dice, Some(isa)))));
            for (runtime, way) in on_cpu.into_iter().chain([(cpu, tiled(&mut dice)), (opencl, on_opencl.clone())]) {
                let Some(runtime) = runtime else { continue };
                let run = AssertUnwindSafe(|| self.run(runtime, &way, inputs.clone()));
                findings.count(&expected);
                // Tiles report a fault of the first tile that has one.
                let any_fault = expected.clone().map_err(|_| "kernel `".into());
                let expected = if matches!(way, Way::Tiled(_)) { &any_fault } else { &expected };
                if let Some(cause) = difference(expected, &catch_unwind(run).unwrap_or(Err("a panic".into()))) {
                    let (seed, shape) = (self.seed, inputs.shape);
                    findings.differences.push(format!("seed {seed} at {shape} on {runtime:?}: {cause}; {way:?}"));
                }
            }
        }
    }

    fn run(&self, runtime: &Runtime, way: &Way, mut inputs: Inputs) -> Outcome {
        inputs.are_supplied = matches!(way, Way::Tiled(_));
        let results = (self.apply)(&mut inputs);
        let pending = Vec::from_iter(results.iter().map(|result| &**result));
        let wrong_programs = activity(runtime).wrong_programs;
        let is_done = match way {
            Way::Tuned { cuts, settings } => eval_as(runtime, &pending, *cuts, settings).map(|held| held.is_some()),
            Way::Split { thickness, on_cpu } => {
                eval_split(runtime, &pending, *thickness, |piece| on_cpu >> (piece % 64) & 1 == 1).map(|_| true)
            }
            Way::Tiled(counts) => {
                let tile = [0, 1, 2].map(|axis| axes(inputs.shape)[axis].div_ceil(counts[axis]));
                with_tile_shape(runtime, tile).eval(&pending).map(|()| true)
            }
        };
        is_done.and_then(|is_done| if is_done { Ok(()) } else { runtime.eval(&pending) }).map_err(|e| e.to_string())?;
        if activity(runtime).wrong_programs > wrong_programs {
            return Err("a program differed from the CPU, and another did its work".into());
        }
        Ok(results.iter().map(|result| result.bits()).collect())
    }
}

impl Findings {
    fn count(&mut self, expected: &Outcome) {
        let is_constant = |words: &Vec<u64>| words.len() > 1 && words.iter().all(|word| *word == words[0]);
        self.runs += 1;
        self.faulted += usize::from(expected.is_err());
        self.constant += usize::from(expected.as_ref().is_ok_and(|results| results.iter().all(is_constant)));
    }
}

fn difference(expected: &Outcome, found: &Outcome) -> Option<String> {
    match (expected, found) {
        (Err(fault), Err(error)) => (!error.starts_with(fault)).then(|| format!("\"{error}\", not \"{fault}\"")),
        (Err(fault), Ok(_)) => Some(format!("a result, not \"{fault}\"")),
        (Ok(_), Err(error)) => Some(error.clone()),
        (Ok(expected), Ok(found)) => {
            let result = (0..expected.len()).find(|&result| expected[result] != found[result])?;
            let at = expected[result].iter().zip(&found[result]).position(|(a, b)| a != b);
            let [expected, found] = [expected, found].map(|results| at.map(|at| results[result][at]));
            Some(format!("word {at:?} of result {result} is {found:x?}, not {expected:x?}"))
        }
    }
}
