//! The `measure` command: times the candidates of every unit, and saves them raw.

use crate::Result;
use crate::programs::{self, Group, Program};
use crate::sweeps::{Graph, Line, Subject, Sweep, compress};
use hcv::__private::learning::{Bench, Cutting, Record, Tuning, devices, measure};
use hcv_bench::Device;
use hcv_bench::inputs::parse_size;
use hcv_corpus::{Inputs, SIZES};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The file to append to. Processes that share it take turns to time, and build side by side.
    #[arg(value_name = "FILE.gz")]
    output: PathBuf,
    #[arg(required = true)]
    groups: Vec<Group>,
    /// Only the programs whose names start with one of these.
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// [default: one for each core]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    threads: usize,
    /// Take only this part of the programs.
    #[arg(long, num_args = 2, value_names = ["PART", "PARTS"], default_values_t = [0, 1])]
    share: Vec<usize>,
    /// The corpus's sizes, from 0 (about 512x512) to 3 (about 8192x8192).
    #[arg(long, value_delimiter = ',', default_value = "0,1,2,3", value_parser = clap::value_parser!(u8).range(..4))]
    sizes: Vec<u8>,
    /// Skip the larger sizes of a pipeline of the corpus where one run of a unit would take longer.
    #[arg(long, value_name = "MS", default_value_t = 15.0)]
    longest: f64,
    /// The size for the workloads and the vision operators.
    #[arg(long, default_value = "3840x2160", value_parser = parse_size)]
    size: [usize; 2],
    /// Time only this many candidates of a unit. An eighth are the models' first, or a third for a real program.
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    /// The runs of each candidate in a series. The smallest size gets twice as many.
    #[arg(long, default_value_t = 3)]
    rounds: usize,
}

struct Sweeper<'a> {
    options: &'a Options,
    file: &'a File,
    subject: Subject,
    /// Of the slowest unit, at its best.
    seconds: f64,
    seen: HashSet<String>,
    is_exhaustive: bool,
    outcome: Result,
}

impl Sweeper<'_> {
    fn save(&mut self, line: Line) {
        if let Err(cause) = compress(&[line]).and_then(|bytes| Ok(self.file.write_all(&bytes)?)) {
            self.outcome = Err(cause);
        }
    }
}

impl Bench for Sweeper<'_> {
    fn wants(&mut self, key: &str) -> bool {
        self.seen.insert(key.into())
    }

    fn choose(&mut self, mut candidates: Vec<Tuning>) -> Vec<Tuning> {
        let count = self.options.sample.unwrap_or(usize::MAX);
        self.is_exhaustive = count >= candidates.len();
        if !self.is_exhaustive {
            let rest = &mut candidates[count.div_ceil(if self.is_study() { 3 } else { 8 })..];
            // The sizes of a program get the same draw, so that they share builds.
            let draw =
                |tuning: &Tuning| BuildHasherDefault::<DefaultHasher>::new().hash_one((&self.subject.program, tuning));
            rest.sort_by_cached_key(draw);
            // Each value of each knob is timed, however few candidates have it.
            let mut seen = HashSet::new();
            rest.sort_by_cached_key(|tuning| tuning.0.iter().filter(|&knob| seen.insert(knob.clone())).count() == 0);
            candidates.truncate(count);
        }
        candidates
    }

    fn start(&mut self) -> usize {
        // Without the lock the timings are only noisier.
        let _ = self.file.lock();
        let [width, height] = self.subject.size;
        self.options.rounds * if width * height < 1 << 20 && !self.is_study() { 2 } else { 1 }
    }

    fn finish(&mut self, mut record: Record, mut again: Vec<f64>) {
        self.seconds = self.seconds.max(record.least_seconds().unwrap_or(0.0));
        again.retain(|_| self.is_study());
        let all = record.timings.iter_mut().map(|timing| &mut timing.seconds).chain(&mut again);
        all.for_each(|seconds| *seconds = (*seconds * 1e8).round() / 1e8);
        let sweep = Sweep { subject: self.subject.clone(), record, again, is_exhaustive: self.is_exhaustive };
        self.save(Line::Sweep(Box::new(sweep)));
        let _ = self.file.unlock();
    }

    fn is_study(&self) -> bool {
        self.subject.group != Group::Corpus
    }

    fn compare(&mut self, stages: usize, cuttings: Vec<Cutting>) {
        if self.is_study() && stages > 0 {
            self.save(Line::Graph(Graph { subject: self.subject.clone(), stages, cuttings }));
        }
    }
}

impl Options {
    fn takes(&self, number: usize, program: &Program) -> bool {
        self.groups.contains(&program.group)
            && (self.only.is_empty() || self.only.iter().any(|name| program.name.starts_with(name)))
            && number % self.share[1].max(1) == self.share[0]
    }

    fn sizes(&self, number: usize, group: Group) -> Vec<[usize; 2]> {
        // Each size has a twin of another shape, and pipelines take turns.
        let twin = |size: usize| SIZES[size + if (number + size).is_multiple_of(2) { 0 } else { 4 }];
        match group {
            Group::Corpus => self.sizes.iter().map(|&size| twin(size.into())).collect(),
            Group::Workloads | Group::Kernels | Group::Vision => vec![self.size],
            Group::Photo | Group::Applications => vec![[0, 0]],
        }
    }
}

pub fn run(options: &Options) -> Result {
    let runtime = options.device.builder().threads(options.threads).no_cache().learning(false).build()?;
    let file = File::options().create(true).append(true).open(&options.output);
    let file = &file.map_err(|cause| format!("cannot write {}: {cause}", options.output.display()))?;
    let device = devices(&runtime).remove(0);
    let mut drawn = HashMap::new();
    for (number, program) in programs::all().iter().enumerate().filter(|(number, own)| options.takes(*number, own)) {
        let mut seconds_per_pixel = 0.0;
        for size @ [width, height] in options.sizes(number, program.group) {
            let pixels = (width * height) as f64;
            if seconds_per_pixel * pixels * 1e3 > options.longest {
                break;
            }
            let subject = Subject { device: device.clone(), group: program.group, program: program.name.clone(), size };
            let mut sweeper = Sweeper {
                options,
                file,
                subject,
                seconds: 0.0,
                seen: HashSet::new(),
                is_exhaustive: true,
                outcome: Ok(()),
            };
            let pending = (program.apply)(drawn.entry(size).or_insert_with(|| Inputs::of_size(size)))?;
            // The largest inputs would fill the memory if all were kept.
            drawn.retain(|[width, height], _| width * height < 1 << 24);
            measure(&runtime, 0, &*pending, &mut sweeper)?;
            sweeper.outcome?;
            seconds_per_pixel = sweeper.seconds / pixels;
        }
        eprintln!("measured {}", program.name);
    }
    Ok(())
}
