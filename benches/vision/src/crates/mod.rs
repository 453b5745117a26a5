//! Times against those of the Rust crates that do the same work.

mod blurs;
mod frames;
mod resizing;

use crate::Result;
use crate::inputs::{Inputs, UHD};
use crate::peer::threads;
use crate::speed::{ROUNDS, summarise};
use crate::timing::{RUNS, median, median_ms};
use hcv::prelude::*;
use hcv_vision::Channels;
use hcv_vision_bench::outcome::Outcome;

#[derive(clap::Args)]
pub struct Options {
    /// Only the races whose names hold one of these [default: all]
    names: Vec<String>,
}

/// One way in which a crate does a race's work.
trait Setting {
    /// It writes to a buffer that it keeps, so it pays for no allocation of the result.
    fn run(&mut self, inputs: &Inputs) -> Result;

    /// The latest result, in the order of [`Outcome::numbers`].
    fn numbers(&self) -> Vec<f64>;
}

struct Buffered<T, F> {
    result: Vec<T>,
    fill: F,
}

impl<T: Scalar, F: FnMut(&Inputs, &mut Vec<T>) -> Result> Setting for Buffered<T, F> {
    fn run(&mut self, inputs: &Inputs) -> Result {
        (self.fill)(inputs, &mut self.result)
    }

    fn numbers(&self) -> Vec<f64> {
        self.result.iter().map(|v| v.cast()).collect()
    }
}

type Build = dyn Fn(&Inputs) -> Box<dyn Outcome>;

struct Race {
    name: String,
    own: Box<Build>,
    settings: Vec<(&'static str, Box<dyn Setting>)>,
}

impl Race {
    fn new<O: Outcome + 'static>(name: impl Into<String>, own: impl Fn(&Inputs) -> O + 'static) -> Race {
        Race { name: name.into(), own: Box::new(move |inputs| Box::new(own(inputs))), settings: Vec::new() }
    }

    fn against<T: Scalar>(
        mut self,
        name: &'static str,
        fill: impl FnMut(&Inputs, &mut Vec<T>) -> Result + 'static,
    ) -> Race {
        self.settings.push((name, Box::new(Buffered { result: Vec::new(), fill })));
        self
    }

    /// Prints a row for each setting, and gives the ratio to the fastest.
    fn run(&mut self, inputs: &Inputs) -> Result<f64> {
        let mut own = Vec::new();
        let mut others = vec![Vec::new(); self.settings.len()];
        for _ in 0..ROUNDS {
            own.push(median_ms(RUNS / ROUNDS, || {
                let outcome = (self.own)(inputs);
                outcome.evaluate().map(|()| outcome)
            })?);
            for ((_, setting), times) in self.settings.iter_mut().zip(&mut others) {
                times.push(median_ms(RUNS / ROUNDS, || setting.run(inputs))?);
            }
        }
        let name = &self.name;
        let own = median(own);
        let found = (self.own)(inputs).numbers()?;
        let mut lowest = f64::INFINITY;
        for ((peer, setting), other) in self.settings.iter().zip(others.into_iter().map(median)) {
            let expected = setting.numbers();
            if found.len() != expected.len() {
                return Err(format!("{name} has {} numbers, and {peer} has {}", found.len(), expected.len()).into());
            }
            let difference = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            println!("| {name} | {peer} | {own:.3} | {other:.3} | {:.2}x | {difference:.3} |", other / own);
            lowest = lowest.min(other / own);
        }
        Ok(lowest)
    }
}

/// The channels of all pixels, without a copy.
fn channels<P: Channels>(image: &Image<P>) -> Result<&[P::Channel]> {
    let pixels = image.pixels()?;
    // SAFETY: `Channels` is sealed to numbers and arrays of them, which have no padding.
    Ok(unsafe { std::slice::from_raw_parts(pixels.as_ptr().cast(), size_of_val(pixels) / size_of::<P::Channel>()) })
}

fn sides<P: Pixel>(image: &Image<P>) -> [u32; 2] {
    [image.shape().width as u32, image.shape().height as u32]
}

pub fn run(Options { names }: &Options) -> Result {
    let threads = threads()?;
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let mut races = Vec::from_iter([resizing::races(), blurs::races(threads)?, frames::races()].into_iter().flatten());
    if let Some(unknown) = names.iter().find(|name| !races.iter().any(|race| race.name.contains(*name))) {
        return Err(format!("no race has `{unknown}` in its name").into());
    }
    races.retain(|race| names.is_empty() || names.iter().any(|name| race.name.contains(name)));
    let inputs = Inputs::new(UHD)?;
    println!("{}x{}, {threads} threads. The mean takes each peer at its fastest setting.\n", UHD[0], UHD[1]);
    println!("| case | peer | hcv ms | peer ms | ratio | largest difference |\n|---|---|--:|--:|--:|--:|");
    let ratios = races.iter_mut().map(|race| Ok((race.run(&inputs)?, &race.name)));
    summarise(&ratios.collect::<Result<Vec<_>>>()?);
    Ok(())
}
