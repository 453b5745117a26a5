//! The `profiles` command: counts the units of saved timings again, so that a change to what a profile holds needs no
//! new measurement.

use crate::Result;
use crate::programs::{self, Program};
use crate::sweeps::{self, Line, Subject, compress};
use hcv::__private::learning::{Profile, profiles};
use hcv::{Devices, Runtime};
use hcv_corpus::Inputs;
use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "FILE.gz")]
    sweeps: Vec<PathBuf>,
}

/// Gives the profiles that a program's units have now.
pub struct Counter {
    runtime: Runtime,
    programs: Vec<Program>,
    inputs: HashMap<[usize; 2], Inputs>,
    latest: Option<(Subject, Vec<Profile>)>,
}

impl Counter {
    pub fn new() -> Result<Counter> {
        let runtime = Runtime::builder().devices(Devices::Cpu).no_cache().build()?;
        Ok(Counter { runtime, programs: programs::all(), inputs: HashMap::new(), latest: None })
    }

    /// There are none if the program is gone.
    pub fn profiles(&mut self, subject: &Subject) -> Result<&[Profile]> {
        if self.latest.as_ref().is_none_or(|(own, _)| own != subject) {
            let is_it = |program: &&Program| (program.group, &program.name) == (subject.group, &subject.program);
            let Some(program) = self.programs.iter().find(is_it) else { return Ok(&[]) };
            let pending =
                (program.apply)(self.inputs.entry(subject.size).or_insert_with(|| Inputs::of_size(subject.size)))?;
            self.latest = Some((subject.clone(), profiles(&self.runtime, &subject.device, &*pending)?));
        }
        Ok(self.latest.as_ref().map_or(&[], |(_, profiles)| profiles))
    }
}

/// Whether both have the same stages over the same images.
fn is_same_unit(old: &Profile, new: &Profile) -> bool {
    let windows = |profile: &Profile| Vec::from_iter(profile.stages.iter().map(|stage| (stage.reach, stage.radius)));
    (old.domain, &old.images, windows(old)) == (new.domain, &new.images, windows(new))
}

/// Tells units of one outline apart.
fn distance(old: &Profile, new: &Profile) -> f64 {
    let sizes = |profile: &Profile| {
        let all = profile.stages.iter().map(|stage| stage.operations);
        Vec::from_iter(all.map(|own| 1.0 + own.loads + own.math + own.integers.iter().chain(&own.floats).sum::<f64>()))
    };
    let apart: f64 = sizes(old).into_iter().zip(sizes(new)).map(|(old, new)| (old / new).ln().abs()).sum();
    let lines = |profile: &Profile| Vec::from_iter(profile.stages.iter().map(|stage| (stage.scans, stage.folds)));
    apart + f64::from(lines(old) != lines(new)) + f64::from(old != new)
}

pub fn run(options: &Options) -> Result {
    let mut counter = Counter::new()?;
    for path in &options.sweeps {
        let (mut kept, mut gone) = (Vec::new(), 0);
        for mut line in sweeps::lines(path)? {
            if let Line::Sweep(sweep) = &mut line {
                let old = &sweep.record.profile;
                let alike = counter.profiles(&sweep.subject)?.iter().filter(|new| is_same_unit(old, new));
                let Some(new) = alike.min_by(|a, b| distance(old, a).total_cmp(&distance(old, b))) else {
                    gone += 1;
                    continue;
                };
                sweep.record.profile = new.clone();
            }
            kept.push(line);
        }
        let mut file = hcv_output::WholeFile::create(path)?;
        file.write_all(&compress(&kept)?)?;
        file.commit()?;
        println!("{}: {} lines kept; {gone} units are no longer planned", path.display(), kept.len());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::programs::Group;
    use crate::sweeps::Timings;
    use hcv::__private::learning::{Kind, priors};

    #[test]
    fn the_priors_are_not_stale() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("timings");
        let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let timings =
            Timings::read(&Vec::from_iter(paths.filter(|path| path.to_string_lossy().contains("corpus-")))).unwrap();
        for kind in [Kind::Cpu, Kind::Gpu] {
            let is_current = priors(kind).unwrap().were_trained_on(&timings.training(kind));
            assert!(is_current, "the features or the timings of {kind:?} have changed: run `hcv-study train`");
        }

        let mut counter = Counter::new().unwrap();
        // The CPU's blocks were counted for x86-64, and large inputs take long to draw.
        let is_checked = |Subject { device, group, size: [width, height], .. }: &Subject| {
            *group == Group::Corpus
                && width * height < 1 << 20
                && (device.kind == Kind::Gpu || cfg!(target_arch = "x86_64"))
        };
        let mut unmeasured = Vec::from_iter(hcv_corpus::PIPELINES.iter().map(|pipeline| pipeline.name));
        unmeasured.retain(|name| timings.sweeps.iter().all(|sweep| sweep.subject.program != *name));
        assert!(unmeasured.is_empty(), "run `hcv-study measure` for {unmeasured:?}");
        for sweep in timings.sweeps.iter().filter(|sweep| is_checked(&sweep.subject)) {
            let is_current = counter.profiles(&sweep.subject).unwrap().contains(&sweep.record.profile);
            assert!(is_current, "a unit of {} has changed: run `hcv-study profiles`", sweep.subject.program);
        }
    }
}
