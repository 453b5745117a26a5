//! The `applications` command: exhaustive search over the units of the nuclei and vessels pipelines.

use crate::Result;
use crate::measure::{Plan, Setup};
use hcv::Evaluate;
use hcv_corpus::{Inputs, Pipeline};
use nuclei::Field;
use vessels::{Settings, sample, vesselness};

pub const FAMILY: &str = "applications";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
}

const fn application(name: &'static str, apply: fn(&Inputs) -> Box<dyn Evaluate>) -> Pipeline {
    Pipeline { name, family: FAMILY, is_held_out: true, apply }
}

fn vessels_in(shape: [usize; 3]) -> Box<dyn Evaluate> {
    let image = sample::draw(shape);
    Box::new(vesselness(&image, &Settings::new(image.shape(), sample::SPACING)))
}

fn nuclei_in(tiles: [usize; 2]) -> Box<dyn Evaluate> {
    let image = nuclei::sample::draw(tiles);
    Box::new(Field::new(&hcv_vision::convert(&image)).segment(20.0))
}

const APPLICATIONS: [Pipeline; 3] = [
    application("nuclei, 2016x2016", |_| nuclei_in([36, 36])),
    application("vessels, 2048x2048", |_| vessels_in([2048, 2048, 1])),
    application("vessels, 256x256x64", |_| vessels_in([256, 256, 64])),
];

pub fn run(Options { setup }: &Options) -> Result {
    let opened = setup.open()?;
    for pipeline in &APPLICATIONS {
        // The applications draw their own samples.
        let plan = Plan { pipeline, rounds: 2, sample: None, takes_unit: &|number| setup.takes(number) };
        plan.sweep(&opened, &Inputs::of_size([0, 0]))?;
        eprintln!("measured {}", pipeline.name);
    }
    Ok(())
}
