//! Compares the first run of a program with the CPU, since drivers' compilers get some programs wrong.
//!
//! The CPU computes a few small boxes from the run's own input, and then larger ones for as long as that adds little to
//! the time of the build. Of images that are on the device, only the parts that the boxes need are fetched.

mod compare;
mod sample;

use super::job::Job;
use super::program_file::Verdict;
use super::transfer::DeviceImage;
use crate::Border;
use crate::backend::{Backend, Outcome, Piece, Prepared, Region};
use crate::cpu::{Cpu, Workers};
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::error::Result;
use crate::float_mode::makes_nan;
use crate::graph::{Buffer, Stage};
use crate::plan::partition::Buffers;
use crate::plan::unit::Unit;
use crate::threads::with_stack;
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

pub enum Finding {
    Agrees,
    Differs,
    /// Both fault, so nothing was compared.
    Faults,
    /// They differ, but a kernel may have looked at the sign or payload of a NaN, which are open.
    Excused,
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
        for round in 0.. {
            let (round_start, boxes) = (Instant::now(), sample::boxes(&job.unit, round, as_pieces));
            let is_whole = boxes.len() == 1;
            for region in &boxes {
                match check.region(region, outputs.filter(|_| is_whole || !as_pieces))? {
                    Finding::Agrees => {}
                    finding => return Ok(finding),
                }
            }
            if is_whole || start.elapsed() + growth * round_start.elapsed() > cold_time.mul_f64(TIME_SHARE) {
                break;
            }
        }
        Ok(Finding::Agrees)
    })?
}

struct Check<'a> {
    /// The job, with counters of its own.
    job: Job,
    cpu: Arc<dyn Prepared>,
    sources: &'a [Option<Arc<Storage>>],
    /// The same on the host: whole where they were there, and otherwise in the parts that were fetched.
    host_sources: Buffers,
    is_whole_on_host: Vec<bool>,
}

impl<'a> Check<'a> {
    fn new(job: &Job, sources: &'a [Option<Arc<Storage>>]) -> Result<Check<'a>> {
        let unit = &job.unit;
        // The flag that tells of a NaN belongs to one thread.
        let cpu = Cpu::new(Arc::new(Workers::new(1)));
        let cpu = cpu.prepare(unit, &cpu.space(unit).seeds[0])?;
        let mut host_sources = sources.to_vec();
        let mut is_whole_on_host = vec![true; sources.len()];
        for (index, buffer) in unit.sources() {
            if sources[index].as_ref().is_some_and(|source| source.host.get().is_none()) {
                host_sources[index] = Some(Arc::new(Storage::on_host(sparse(buffer)?)));
                is_whole_on_host[index] = false;
            }
        }
        Ok(Check { job: Job { counters: Arc::default(), ..job.clone() }, cpu, sources, host_sources, is_whole_on_host })
    }

    fn fault(&mut self, region: &Region) -> Result<Finding> {
        let (expected, made_nan) = self.expected(region, *region != self.job.unit.region())?;
        if expected.is_none() { Ok(Finding::Faults) } else { self.difference(region, made_nan) }
    }

    /// Without `outputs` of the whole unit, the device runs the region as a piece.
    fn region(&mut self, region: &Region, outputs: Option<&[Storage]>) -> Result<Finding> {
        let is_piece = outputs.is_none() || *region != self.job.unit.region();
        let (expected, made_nan) = self.expected(region, is_piece)?;
        let unit = &*self.job.unit;
        let piece_outputs = match outputs {
            Some(_) => None,
            None => results(unit, Some(region), |piece| self.job.execute(self.sources, piece))?,
        };
        let (found, expected) = match (outputs.or(piece_outputs.as_deref()), expected) {
            (Some(found), Some(expected)) => (found, expected),
            (None, None) => return Ok(Finding::Faults),
            _ => return self.difference(region, made_nan),
        };
        for (((index, buffer), found), expected) in unit.kept().zip(found).zip(&expected) {
            let part = sample::written_to(unit, index, region);
            let fetched;
            let found = if let Some(pixels) = found.host.get() {
                pixels
            } else {
                fetched = sparse(buffer)?;
                self.fetch(found, &part, &fetched)?;
                &fetched
            };
            // SAFETY: both hold that part of this output.
            if !unsafe { compare::agree(buffer, &part, [found, expected.host()?], self.job.is_approximate) } {
                return self.difference(region, made_nan);
            }
        }
        Ok(Finding::Agrees)
    }

    /// The CPU's outputs, or None after a fault, and whether it made a NaN on the way.
    fn expected(&mut self, region: &Region, is_piece: bool) -> Result<(Option<Vec<Storage>>, bool)> {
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
        let run = |piece: Option<&Piece>| self.cpu.run(&self.host_sources, piece);
        let (outputs, made_nan) = makes_nan(|| results(unit, is_piece.then_some(region), run));
        Ok((outputs?, made_nan))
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

/// Every output of a run over a region or over the whole unit, or None after a fault.
fn results(
    unit: &Unit,
    region: Option<&Region>,
    run: impl FnOnce(Option<&Piece>) -> Result<Outcome>,
) -> Result<Option<Vec<Storage>>> {
    let image = |(index, buffer): (usize, &Buffer)| {
        (region.is_some() && unit.is_image(index)).then(|| sparse(buffer)).transpose()
    };
    let mut images = unit.graph.buffers.iter().enumerate().map(image).collect::<Result<Vec<_>>>()?;
    let piece = region.map(|region| Piece { region: region.clone(), images: &images });
    let Outcome::Done(rest, _) = run(piece.as_ref())? else { return Ok(None) };
    let mut rest = rest.into_iter();
    Ok(unit.kept().map(|(index, _)| images[index].take().map(Storage::on_host).or_else(|| rest.next())).collect())
}
