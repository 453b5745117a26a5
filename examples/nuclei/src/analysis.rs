//! One image, from its file to its results.

use crate::jobs::Job;
use crate::options::Options;
use crate::ranks::{Ranks, Stamp, stamp};
use crate::table::Rows;
use crate::{Result, overlay};
use app_support::{Output, Progress, in_temporary_file, which_picture};
use hcv::prelude::*;
use hcv_io::{Picture, Pixels};
use hcv_vision::convert;
use nuclei::{Field, Pieces, Signal, Slide, Stain};
use std::time::{Duration, Instant};

const TIMED_RUNS: usize = 11;

/// Rough shares of a slide's time, for the bar.
const SURVEY: f64 = 0.04;
const LIGHT: f64 = 0.12;
const TILES: f64 = 0.70;
const WRITING: f64 = 0.14;

type Finish = Box<dyn FnOnce(Image<u32>) -> std::result::Result<Pieces, hcv::Error>>;

pub struct Analysis<'a> {
    pub picture: Picture,
    stamp: Option<Stamp>,
    job: &'a Job,
    options: &'a Options,
    progress: &'a Progress,
    slide: Slide,
    /// The labels first, and then the overlay if there is one.
    outputs: Vec<Output>,
    /// An image of one tile is segmented while the one before it is written.
    ahead: Option<(Image<u32>, Finish)>,
}

/// The user speaks of the picture as it shows, and the pipeline of its values. This leads from either to the other.
fn translated(stain: Stain, picture: &Picture) -> Stain {
    if picture.display.inverted { stain.inverted() } else { stain }
}

fn estimate(picture: &Picture, options: &Options, progress: &Progress, share: f64) -> Result<Slide> {
    let stain = options.stain.map(|stain| translated(stain, picture));
    let signal = progress.follow("surveying", share * SURVEY, || Signal::new(&picture.pixels, stain))?;
    let field = Field::new(&signal.brightness());
    progress.follow("finding the background", share * LIGHT, || field.settle())?;
    let diameter = options.diameter.map_or_else(|| field.diameter(), Ok)?;
    Ok(Slide::new(signal, field, diameter, options.tile))
}

impl<'a> Analysis<'a> {
    /// Finds what holds for the whole image, once its files are known to be writable.
    pub fn start(job: &'a Job, options: &'a Options, progress: &'a Progress) -> Result<Analysis<'a>> {
        let stamp = job.input.as_deref().and_then(stamp);
        let picture = job.open(options)?;
        job.check_overlay(picture.pixels.shape())?;
        let outputs = [&job.labels].into_iter().chain(&job.overlay).map(|path| Ok(Output::create(path)?));
        let outputs = outputs.collect::<Result<_>>()?;
        let slide = estimate(&picture, options, progress, 1.0).map_err(|error| job.blamed(error))?;
        let ahead = (slide.tiles() == 1).then(|| slide.cut(0)?.segment()).transpose();
        let ahead = ahead.map_err(|error| job.blamed(error))?;
        let ahead = ahead.map(|(labels, finish)| (labels, Box::new(finish) as Finish));
        Ok(Analysis { picture, stamp, job, options, progress, slide, outputs, ahead })
    }

    pub fn labels_ahead(&self) -> Option<Image<u32>> {
        self.ahead.as_ref().map(|(labels, _)| labels.clone())
    }

    /// Says what was found, and gives the job's images, encoded but not yet committed.
    pub fn finish(mut self, ranks: &mut Ranks, rows: Option<&mut Rows>) -> Result<(String, Vec<Output>)> {
        let (count, labels) = self.find(ranks, rows).map_err(|error| self.job.blamed(error))?;
        // More programs open 16 bits than 32.
        let is_few = u16::try_from(count).is_ok();
        let stored: Pixels = if is_few { convert::<u16, _>(&labels).into() } else { (&labels).into() };
        let mut pictures = vec![self.picture.with_pixels(stored)];
        if self.job.overlay.is_some() {
            pictures.push(overlay::draw(&self.picture, self.slide.signal.range, &labels)?.into());
        }
        let share = WRITING / pictures.len() as f64;
        for (output, picture) in self.outputs.iter_mut().zip(pictures) {
            self.progress.follow("writing", share, || output.write_picture(picture))?;
        }
        Ok((self.describe(count)?, self.outputs))
    }

    fn find(&mut self, ranks: &mut Ranks, mut rows: Option<&mut Rows>) -> Result<(u32, Image<u32>)> {
        let mut census = self.slide.census();
        let mut take = |pieces| {
            for (label, measures) in census.add(pieces).map_err(in_temporary_file)? {
                rows.iter_mut().try_for_each(|rows| rows.add(label, &measures))?;
            }
            self.progress.advance("segmenting", TILES / self.slide.tiles() as f64);
            Ok(())
        };
        match self.ahead.take() {
            Some((labels, finish)) => take(finish(labels)?)?,
            None => {
                let file = self.job.input.as_deref().zip(self.stamp);
                let file = file.map(|(path, stamp)| (path, stamp, self.picture.index, self.options.level));
                ranks.segment(&self.slide, file, take)?;
            }
        }
        Ok(census.finish())
    }

    fn describe(&self, count: u32) -> Result<String> {
        let Analysis { picture, options, slide, .. } = self;
        let stain = format!("{:?}", translated(slide.signal.stain, picture)).to_lowercase();
        let shape = picture.pixels.shape();
        let mut text = format!("{count} nuclei in {shape} pixels (stain {stain}, diameter {:.1})", slide.diameter);
        if options.level > 0 {
            text += &format!(" at level {}", options.level);
        }
        if let Some(which) = which_picture(picture, options.choice.is_made()) {
            text += &format!(" of {which}");
        }
        if options.time {
            text += &format!("\nmedian of {TIMED_RUNS} runs: {:.2} ms", self.median_time()?.as_secs_f64() * 1e3);
        }
        if options.explain {
            text += &format!("\n{}", slide.explain()?);
        }
        Ok(text)
    }

    fn median_time(&self) -> Result<Duration> {
        let timed_run = |_| {
            let start = Instant::now();
            let slide = estimate(&self.picture, self.options, self.progress, 0.0)?;
            for tile in 0..slide.tiles() {
                slide.cut(tile)?.segment()?.0.pixels()?;
            }
            Ok(start.elapsed())
        };
        let mut times = (0..TIMED_RUNS).map(timed_run).collect::<Result<Vec<_>>>()?;
        times.sort();
        Ok(times[TIMED_RUNS / 2])
    }
}
