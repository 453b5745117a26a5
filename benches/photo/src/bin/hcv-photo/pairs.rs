//! The `spellings` command: the time of each pair's first spelling over that of its second.

use crate::measure::{self, Bench, is_selected};
use clap::builder::PossibleValuesParser;
use hcv::Element;
use hcv::prelude::*;
use hcv_bench::Result;
use hcv_photo::spellings::*;

pub const SIZE: [usize; 2] = [2592, 1968];
const ROUNDS: usize = 3;
const HALF: [usize; 2] = [1296, 984];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The pairs to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(ALL.map(|(name, _)| name)))]
    names: Vec<String>,
    /// The CPU's threads.
    #[arg(long, default_value = "1")]
    threads: usize,
    #[command(flatten)]
    bench: measure::Options,
}

/// Gives the milliseconds of both spellings.
type Pair = fn(&Bench) -> Result<[f64; 2]>;

const ALL: [(&str, Pair); 6] = [
    ("table_border", |bench| {
        let (words, grid) = (words(), Image::from_fn([128, 4, 4], |x, _, _| x as f32));
        both(bench, &|| lookup::apply(&words, &grid.with_border(Border::Mirror)), &|| lookup::apply(&words, &grid))
    }),
    ("helper_in_branch", |bench| {
        let words = words();
        both(bench, &|| call_in_branch::apply(&words), &|| call_before_branch::apply(&words))
    }),
    ("array_param", |bench| {
        let (words, curve) = (words(), Image::from_fn([1024, 1], |x, _, _| x as u8));
        both(bench, &|| curve_as_param::apply(&words, [7; 1024]), &|| curve_as_table::apply(&words, &curve))
    }),
    ("array_pixel", |bench| {
        let wide = Image::from_fn([512, 512], |_, _, _| [1.0; 8]);
        let flat = Image::from_fn([4096, 512], |_, _, _| [1.0]);
        both(bench, &|| tent::apply(&wide), &|| tent::apply(&flat))
    }),
    ("array_index", |bench| {
        let quads = Image::from_fn(HALF, |x, _, _| [x as u16; 4]);
        let plane = Image::from_fn(HALF, |x, _, _| x as u16);
        let by_branch = || pick_by_branch::apply(SIZE, &plane, &plane, &plane, &plane);
        both(bench, &|| pick_by_index::apply(SIZE, &quads), &by_branch)
    }),
    ("thin_image", |bench| {
        let tall = Image::from_fn([1, 4_000_000], |_, _, _| 1.0);
        let long = Image::from_fn([4_000_000, 1], |_, _, _| 1.0);
        both(bench, &|| halve::apply(&tall), &|| halve::apply(&long))
    }),
];

pub fn run(options: &Options) -> Result {
    let bench = Bench::new(&options.bench, Some(options.threads))?;
    println!("{:16} {:>10} {:>10} {:>7}", "pair", "one ms", "other ms", "ratio");
    for (name, pair) in ALL.iter().filter(|(name, _)| is_selected(&options.names, name)) {
        let [one, other] = pair(&bench)?;
        println!("{name:16} {one:10.3} {other:10.3} {:6.2}x", one / other);
    }
    Ok(())
}

fn words() -> Image<u16> {
    Image::from_fn(SIZE, |x, y, _| (x * y % 500) as u16)
}

pub fn both<A: Element, B: Element>(
    bench: &Bench,
    one: &dyn Fn() -> Image<A>,
    other: &dyn Fn() -> Image<B>,
) -> Result<[f64; 2]> {
    // They take turns, so that a slow spell of the machine meets both.
    (0..ROUNDS).try_fold([f64::MAX; 2], |best, _| {
        let times = [bench.times("one spelling", one)?, bench.times("the other spelling", other)?];
        Ok(std::array::from_fn(|which| times[which].iter().copied().fold(best[which], f64::min)))
    })
}
