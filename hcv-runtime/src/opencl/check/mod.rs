//! Compares the first run of a program with the CPU, since drivers' compilers get some programs wrong.
//!
//! The CPU computes a few small boxes from the run's own input, and then larger ones for as long as that adds little to
//! the time of the build. Of images that are on the device, only the parts that the boxes need are fetched.

mod compare;
mod sample;

use super::job::Job;
use super::program_file::Verdict;
use super::transfer::DeviceImage;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::float_mode::makes_nan;
use crate::base::threads::with_stack;
use crate::data::Border;
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::device::backend::{Outcome, Piece, Prepared};
use crate::device::combine::finish_value;
use crate::graph::unit::Unit;
use crate::graph::{Buffer, Region, Stage};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Beyond its first boxes, a check takes at most this share of the time of the build and the run.
const TIME_SHARE: f64 = 0.05;
/// With fewer positions, the border may be all that a program runs.
const FEWEST_TELLING_POSITIONS: usize = 1 << 12;

/// The verdict that a check of this unit gives to a program that passes.
pub fn verdict_if_right(unit: &Unit) -> Verdict {
    if unit.domain.pixels() < FEWEST_TELLING_POSITIONS { Verdict::RightWhenSmall } else { Verdict::Right }
}

/// What a comparison with the CPU found. Where boxes give different findings, the one that is listed later counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Agrees,
    /// They differ, but a kernel may have looked at the sign or payload of a NaN, which are unspecified.
    Excused,
    /// Both fault, so nothing was compared.
    Faults,
    Differs,
}

/// `outcome` is that of the job's run over these sources, and `cold_time` what the build and that run took.
pub fn check(
    job: &Job,
    sources: &[Option<Arc<Storage>>],
    piece: Option<&Piece>,
    outcome: &Outcome,
    cold_time: Duration,
) -> Result<Finding> {
    with_stack(job.unit.stack_bytes, || {
        let start = Instant::now();
        let mut check = Check::new(job, sources)?;
        let outputs = match outcome {
            Outcome::Done(outputs, _) => piece.is_none().then_some(&outputs[..]),
            Outcome::Faulted(_) => return check.fault(&piece.map_or(job.unit.region(), |piece| piece.region.clone())),
        };
        // A reduction's result says nothing of a part, so the device runs the parts again.
        let as_pieces = outputs.is_none() || job.unit.reductions().next().is_some();
        let growth = if job.unit.domain.depth > 1 { 8 } else { 4 };
        let mut overall = Finding::Agrees;
        for round in 0.. {
            let round_start = Instant::now();
            let boxes = sample::boxes(&job.unit, round, as_pieces.then_some(job.settings.tile[2]));
            let is_whole = boxes.len() == 1;
            let pieces = boxes.iter().filter(|_| as_pieces && (round == 0 || !is_whole || outputs.is_none()));
            let parts = boxes.iter().filter(|_| outputs.is_some() && (is_whole || !as_pieces));
            for (region, outputs) in pieces.map(|piece| (piece, None)).chain(parts.map(|part| (part, outputs))) {
                overall = overall.max(check.region(region, outputs)?);
            }
            if is_whole
                || overall == Finding::Differs
                || start.elapsed() + growth * round_start.elapsed() > cold_time.mul_f64(TIME_SHARE)
            {
                break;
            }
        }
        Ok(overall)
    })?
}

struct Check<'a> {
    /// The job, as it runs pieces for the check.
    job: Job,
    cpu: Arc<dyn Prepared>,
    sources: &'a [Option<Arc<Storage>>],
    /// The sources on the host. One that was only on the device holds just the parts that have been fetched.
    host_sources: Buffers,
    is_whole_on_host: Vec<bool>,
    /// For each buffer that is an image among the outputs: the parts that the CPU and the device have given.
    expected_images: Images,
    found_images: Images,
}

type Images = Vec<Option<HostBuffer>>;

impl<'a> Check<'a> {
    fn new(job: &Job, sources: &'a [Option<Arc<Storage>>]) -> Result<Check<'a>> {
        let unit = &job.unit;
        let cpu = job.reference.prepare(unit, &job.reference.defaults(unit)[0])?;
        let mut host_sources = sources.to_vec();
        // The CPU must not write to the destination of the device's result.
        unit.kept().for_each(|(index, _)| host_sources[index] = None);
        let mut is_whole_on_host = vec![true; sources.len()];
        for (index, buffer) in unit.sources() {
            if sources[index].as_ref().is_some_and(|source| !source.is_on_host()) {
                host_sources[index] = Some(Arc::new(Storage::on_host(sparse(buffer)?)));
                is_whole_on_host[index] = false;
            }
        }
        let images = || {
            let image = |(index, buffer)| unit.is_image(index).then(|| sparse(buffer)).transpose();
            unit.graph.buffers.iter().enumerate().map(image).collect::<Result<Images>>()
        };
        Ok(Check {
            job: Job {
                counters: Arc::default(),
                takes_long_paths: true,
                pace: job.pace.as_ref().map(|_| Arc::default()),
                ..job.clone()
            },
            cpu,
            sources,
            host_sources,
            is_whole_on_host,
            expected_images: images()?,
            found_images: images()?,
        })
    }

    fn fault(&mut self, region: &Region) -> Result<Finding> {
        match self.run_on_cpu(region, *region != self.job.unit.region())? {
            (Outcome::Faulted(_), _) => Ok(Finding::Faults),
            (Outcome::Done(..), made_nan) => self.difference(region, made_nan),
        }
    }

    /// Without `outputs` of the whole unit, the device runs the region as a piece.
    fn region(&mut self, region: &Region, outputs: Option<&[Storage]>) -> Result<Finding> {
        // A piece's value lacks the identity, which that of the whole has.
        let is_piece = outputs.is_none() || self.job.unit.reductions().next().is_none();
        let (expected, made_nan) = self.run_on_cpu(region, is_piece)?;
        let piece = Piece { region: region.clone(), images: &self.found_images };
        let again = outputs.is_none().then(|| self.job.execute(self.sources, Some(&piece))).transpose()?;
        let found = if let Some(Outcome::Done(reduced, _)) = &again { Some(&reduced[..]) } else { outputs };
        let (mut found, mut expected) = match (found, &expected) {
            (Some(found), Outcome::Done(expected, _)) => (found.iter(), expected.iter()),
            (None, Outcome::Faulted(_)) => return Ok(Finding::Faults),
            _ => return self.difference(region, made_nan),
        };
        let unit = &*self.job.unit;
        for (index, buffer) in unit.kept() {
            let part = unit.written_to(index, region);
            let expected = match &self.expected_images[index] {
                Some(image) if is_piece => image,
                _ => expected.next().expect("a run gives every output").host()?,
            };
            let mut bins = None;
            let found = match &self.found_images[index] {
                Some(image) if again.is_some() => image,
                image => {
                    let room = if let Some(image) = image { image } else { bins.insert(sparse(buffer)?) };
                    self.on_host(found.next().expect("a run gives every output"), &part, room)?
                }
            };
            let settled = (with_identity(unit, index, found)?, with_identity(unit, index, expected)?);
            let both = [settled.0.as_ref().unwrap_or(found), settled.1.as_ref().unwrap_or(expected)];
            // SAFETY: both hold that part of this output.
            if !unsafe { compare::agree(buffer, &part, both, self.job.is_approximate) } {
                return self.difference(region, made_nan);
            }
        }
        Ok(Finding::Agrees)
    }

    /// Also says whether the CPU made a NaN on the way.
    fn run_on_cpu(&mut self, region: &Region, is_piece: bool) -> Result<(Outcome, bool)> {
        let unit = &*self.job.unit;
        for (index, buffer) in unit.sources() {
            if let (false, Some(source), Some(copy)) =
                (self.is_whole_on_host[index], &self.sources[index], &self.host_sources[index])
            {
                for part in sample::read_from(unit, index, region) {
                    self.fetch(source, &part, copy.host()?)?;
                    self.is_whole_on_host[index] |= part == buffer.shape.axes().map(|size| 0..size);
                }
            }
        }
        let piece = is_piece.then(|| Piece { region: region.clone(), images: &self.expected_images });
        // Work that fits the memory limit must not fail only because its program is new.
        let run = || Context::current().with_budget(&None).during(|| self.cpu.run(&self.host_sources, piece.as_ref()));
        let (outcome, made_nan) = makes_nan(run);
        Ok((outcome?, made_nan))
    }

    /// Pixels that hold at least this part: the storage's own, or else `room` once the part has been fetched.
    fn on_host<'b>(&self, storage: &'b Storage, part: &Region, room: &'b HostBuffer) -> Result<&'b HostBuffer> {
        storage.host.get().map_or_else(|| self.fetch(storage, part, room).map(|()| room), Ok)
    }

    fn fetch(&self, storage: &Storage, part: &Region, whole: &HostBuffer) -> Result<()> {
        let image = DeviceImage::of(&self.job.memory, storage).expect("the run left it on its device");
        image.download_part(&self.job.memory.channel()?.queue, part, whole)
    }

    /// What it means that the two differ in this region.
    fn difference(&self, region: &Region, made_nan: bool) -> Result<Finding> {
        let unit = &*self.job.unit;
        if !unit.any_code(|tally| tally.reads_float_bits) {
            return Ok(Finding::Differs);
        }
        let mut inputs = unit.graph.stages.iter().flat_map(Stage::reads);
        let mut meets_nan = made_nan || inputs.any(|input| matches!(input.border, Border::Constant(v) if v.is_nan()));
        for (index, buffer) in unit.sources() {
            let pixels = self.host_sources[index].as_ref().expect("a source has storage").host()?;
            // SAFETY: these are the parts that the CPU has read.
            let has_nan = |part: &Region| unsafe { compare::has_nan(buffer, part, pixels) };
            meets_nan |= sample::read_from(unit, index, region).iter().any(has_nan);
        }
        Ok(if meets_nan { Finding::Excused } else { Finding::Differs })
    }
}

fn sparse(buffer: &Buffer) -> Result<HostBuffer> {
    HostBuffer::sparse(buffer.ty, buffer.shape.pixels())
}

/// For a value that is reduced in any order. A device may have met the identity in a piece, where the CPU has not, and
/// that shows in the `max` of nothing but NaN.
fn with_identity(unit: &Unit, output: usize, value: &HostBuffer) -> Result<Option<HostBuffer>> {
    let stage =
        unit.reductions().map(|(_, stage)| stage).find(|stage| stage.outputs.start == output && !stage.is_keyed());
    let reduction = stage.and_then(|stage| stage.kernel.reduction.as_ref()).filter(|own| own.is_order_free());
    // SAFETY: the value is one item, which a fold of one leaves as it is.
    let finished = reduction.map(|own| unsafe { finish_value(own, 0, value.as_ptr(), 1, 1, 1, false) });
    Ok(finished.transpose()?.and_then(std::result::Result::ok))
}
