//! The `constructs` command: the time of a kernel with each construct over that of one with loops and tuples.

use crate::measure::{self, Bench, is_selected};
use crate::pairs::{SIZE, both};
use hcv_bench::Result;
use hcv_photo::constructs::{Program, Shown, Visitor, visit_pairs};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The constructs to run [default: all]
    names: Vec<String>,
    /// The CPU's threads.
    #[arg(long, default_value = "1")]
    threads: usize,
    /// The width and the height. A GPU needs a large image, or the launch is all that is timed.
    #[arg(long, num_args = 2, default_values_t = SIZE)]
    size: Vec<usize>,
    #[command(flatten)]
    bench: measure::Options,
}

struct Timer<'a> {
    bench: Bench,
    selected: &'a [String],
    seen: Vec<String>,
}

impl Visitor for Timer<'_> {
    fn pair(&mut self, name: &str, natural: Program<impl Shown>, plain: Program<impl Shown>) -> Result {
        self.seen.push(name.into());
        if is_selected(self.selected, name) {
            let [natural, plain] = both(&self.bench, natural, plain)?;
            println!("{name:16} {natural:10.3} {plain:10.3} {:6.2}x", natural / plain);
        }
        Ok(())
    }
}

pub fn run(options: &Options) -> Result {
    let bench = Bench::new(&options.bench, Some(options.threads))?;
    let mut timer = Timer { bench, selected: &options.names, seen: Vec::new() };
    println!("{:16} {:>10} {:>10} {:>7}", "construct", "with ms", "without ms", "ratio");
    visit_pairs([options.size[0], options.size[1]], &mut timer)?;
    match options.names.iter().find(|name| !timer.seen.contains(name)) {
        Some(name) => Err(format!("no construct is called `{name}`; there are {}", timer.seen.join(", ")).into()),
        None => Ok(()),
    }
}
