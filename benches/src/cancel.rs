//! The `cancel` command: the time from cancelling an evaluation to its return.

use crate::Result;
use crate::timing::{median, median_ms};
use hcv::prelude::*;
use hcv::{CancelToken, Error, Runtime};
use hcv_bench::Device;
use std::time::{Duration, Instant};

const SIZE: [usize; 2] = [3840, 2160];
const ROUNDS: u32 = 15;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "cpu")]
    device: Device,
}

#[map]
fn ramp(p: Pos) -> f32 {
    (p.x + 3 * p.y) as f32 / 4096.0
}

#[stencil(radius = 1)]
fn smooth(w: Window<f32>) -> f32 {
    0.5 * w.center() + 0.125 * (w.at(-1, 0) + w.at(1, 0) + w.at(0, -1) + w.at(0, 1))
}

#[stencil(radius = reach)]
fn wide_sum(w: Window<f32>, #[param] reach: i32) -> f32 {
    (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| w.at(dx, dy))).sum()
}

/// Only the pixels say how long this loop runs, which is about 100,000 trips.
#[map]
fn climb(v: f32) -> u32 {
    let mut height = v;
    let mut trips = 0;
    while height < 450.0 {
        height = (height * height + 2.0).sqrt();
        trips += 1;
    }
    trips
}

#[helper]
fn stir(v: f32) -> f32 {
    (0..200).fold(v, |v, _| (v + 2.0).sqrt())
}

#[scan(axis = x, init = 0.0)]
fn along(state: f32, v: f32) -> (f32, f32) {
    (stir(state + v), state)
}

#[scan(axis = y, init = 0.0)]
fn down(state: f32, v: f32) -> (f32, f32) {
    (stir(state + v), state)
}

#[mapreduce(sum)]
fn total(v: f32) -> f32 {
    stir(v)
}

#[mapreduce(sum, by_key)]
fn scattered(v: f32, p: Pos) -> (u32, u32) {
    ((stir(v).to_bits() ^ (p.x * p.y) as u32).wrapping_mul(0x2545_f491) >> 10, 1)
}

fn smoothed(input: &Image<f32>, steps: usize) -> Image<f32> {
    (0..steps).fold(input.clone(), |image, _| smooth::apply(&image))
}

/// The milliseconds from the moment that a token is cancelled, by its deadline or by another thread, to the return.
fn delay(wait: Duration, by_deadline: bool, work: &dyn Fn() -> std::result::Result<(), Error>) -> Result<f64> {
    let deadline = Instant::now() + wait;
    let token = if by_deadline { CancelToken::with_deadline(deadline) } else { CancelToken::new() };
    std::thread::scope(|scope| {
        let cancelling = scope.spawn(|| {
            if by_deadline {
                return deadline;
            }
            std::thread::sleep(wait);
            let now = Instant::now();
            token.cancel();
            now
        });
        // Work that ends early starts again, so that the token always meets an evaluation.
        let error = token.run(|| std::iter::repeat_with(work).find_map(std::result::Result::err));
        let end = Instant::now();
        let start = cancelling.join().map_err(|_| "the cancelling thread panicked")?;
        match error.expect("the work repeats until it fails") {
            Error::Cancelled { .. } => Ok(end.duration_since(start).as_secs_f64() * 1e3),
            other => Err(other.into()),
        }
    })
}

fn report(name: &str, work: &dyn Fn() -> std::result::Result<(), Error>) -> Result {
    print!("{name:<34}");
    for by_deadline in [false, true] {
        let waits = (0..ROUNDS).map(|round| Duration::from_micros(20_000 + 3_700 * u64::from(round)));
        let delays = waits.map(|wait| delay(wait, by_deadline, work)).collect::<Result<Vec<_>>>()?;
        let worst = delays.iter().copied().fold(0.0, f64::max);
        print!("{:>10.2}{worst:>8.2}", median(delays));
    }
    println!();
    Ok(())
}

/// How many times as long some light work takes under a deadline that is far away.
fn cost_of_a_token(runtime: &Runtime, input: &Image<f32>) -> Result<f64> {
    let token = CancelToken::with_timeout(Duration::from_secs(3600));
    let time = || median_ms(5, || Ok(runtime.eval(&smoothed(input, 4))?));
    let ratios = (0..ROUNDS).map(|_| Ok(token.run(time)? / time()?));
    Ok(median(ratios.collect::<Result<_>>()?))
}

pub fn run(options: &Options) -> Result {
    let runtime = options.device.builder().build()?;
    let input = ramp::apply(SIZE);
    runtime.eval(&input)?;
    println!("ms from cancelling to the return, at 4K on {}", runtime.device_name());
    println!("{:<34}{:>18}{:>18}", "", "another thread", "a deadline");
    println!("{:<34}{}", "", "    median   worst".repeat(2));
    report("100 light stencils", &|| runtime.eval(&smoothed(&input, 100)))?;
    report("a window of 201x201", &|| runtime.eval(&wide_sum::apply(&input, 100)))?;
    report("100,000 trips that pixels decide", &|| runtime.eval(&climb::apply(&input)))?;
    report("a heavy scan along x", &|| runtime.eval(&along::apply(&input)))?;
    report("a heavy scan along y", &|| runtime.eval(&down::apply(&input)))?;
    report("a heavy sum", &|| runtime.eval(&total::apply(&input)))?;
    report("4 million bins", &|| runtime.eval(&scattered::apply([1 << 22, 1], &input)))?;
    let frame = |_| wide_sum::apply(&input, 10);
    report("a stream", &|| runtime.stream(0.., frame).try_for_each(|result| result.map(drop)))?;
    println!("four light stencils take {:.3}x as long under a token", cost_of_a_token(&runtime, &input)?);
    Ok(())
}
