//! The `pipelines` command: times each pipeline beside Halide, and checks its bits.

use crate::halide::{Halide, print_summary};
use crate::measure::{self, Bench, WARM_UP, is_selected};
use clap::builder::PossibleValuesParser;
use hcv::prelude::*;
use hcv_bench::Result;
use hcv_bench::timing::median;
use hcv_photo::input::{CAMERA, photo, raw, sparse, unit};
use hcv_photo::{bilateral_grid, camera_pipe, iir_blur, interpolate, local_laplacian, nl_means};

const PHOTO: [usize; 2] = [1536, 2560];
const SENSOR: [usize; 2] = [2592, 1968];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The pipelines to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(ALL.map(|pipeline| pipeline.name)))]
    names: Vec<String>,
    #[command(flatten)]
    bench: measure::Options,
    #[command(flatten)]
    halide: Halide,
}

struct Pipeline {
    name: &'static str,
    /// Of the result's bits, which are the same on every device.
    digest: u64,
    measure: fn(&Bench, &str) -> Result<Outcome>,
}

struct Outcome {
    first_ms: f64,
    warm_ms: f64,
    digest: u64,
}

const ALL: [Pipeline; 6] = [
    Pipeline {
        name: "local_laplacian",
        digest: 0x49a8_10ad_e508_638c,
        measure: |bench, name| {
            let words = colour(photo);
            outcome(bench, name, planes, &|| local_laplacian::local_laplacian(&words, 8, 1.0 / 7.0, 1.0))
        },
    },
    Pipeline {
        name: "bilateral_grid",
        digest: 0x9d3f_163f_12cd_a0e1,
        measure: |bench, name| {
            let gray = Image::from_fn(PHOTO, unit);
            outcome(bench, name, <[f32]>::to_vec, &|| bilateral_grid::bilateral_grid(&gray, 0.1))
        },
    },
    Pipeline {
        name: "nl_means",
        digest: 0xa9a2_e0a6_cb98_fe40,
        measure: |bench, name| {
            let floats = colour(unit);
            outcome(bench, name, planes, &|| nl_means::nl_means::<3>(&floats, 3, 0.12))
        },
    },
    Pipeline {
        name: "camera_pipe",
        digest: 0x3dd2_c719_f10b_20e0,
        measure: |bench, name| {
            let sensor = Image::from_fn(SENSOR, raw);
            outcome(bench, name, planes, &|| camera_pipe::camera_pipe(&sensor, &CAMERA))
        },
    },
    Pipeline {
        name: "iir_blur",
        digest: 0xab02_3b6f_28ca_e951,
        measure: |bench, name| {
            let floats = colour::<f32, 3>(unit);
            outcome(bench, name, planes, &|| iir_blur::iir_blur(&floats, 0.5))
        },
    },
    Pipeline {
        name: "interpolate",
        digest: 0x2e86_636b_532f_ad61,
        measure: |bench, name| {
            let holes = colour(sparse);
            outcome(bench, name, planes, &|| interpolate::interpolate(&holes, 10))
        },
    },
];

pub fn run(options: &Options) -> Result {
    let bench = Bench::new(&options.bench, None)?;
    let (mut ratios, mut wrong) = (Vec::new(), Vec::new());
    println!("{:16} {:>10} {:>10} {:>10} {:>7}", "pipeline", "first ms", "warm ms", "Halide ms", "ratio");
    for Pipeline { name, digest, measure } in ALL.iter().filter(|pipeline| is_selected(&options.names, pipeline.name)) {
        // The peer may have to build first, so this order times the two back to back.
        let peer = options.halide.time("photo.py", name, options.bench.device, || Ok(Vec::new()))?;
        let ours = measure(&bench, name)?;
        print!("{name:16} {:10.3} {:10.3}", ours.first_ms, ours.warm_ms);
        if let Some(peer) = peer {
            let ratio = peer.ms / ours.warm_ms;
            print!(" {:10.3} {ratio:6.2}x  {}", peer.ms, peer.scheduler);
            ratios.push((ratio, *name));
        }
        println!();
        if ours.digest != *digest {
            wrong.push(format!("{name} has the digest {:#018x}, not {digest:#018x}", ours.digest));
        }
    }
    print_summary(&ratios);
    if wrong.is_empty() { Ok(()) } else { Err(wrong.join("; ").into()) }
}

fn outcome<T: Pixel>(
    bench: &Bench,
    name: &str,
    values: fn(&[T]) -> Vec<f32>,
    pipeline: &dyn Fn() -> Image<T>,
) -> Result<Outcome> {
    let times = bench.times(name, pipeline)?;
    let mix = |sum: u64, v: &f32| (sum ^ u64::from(v.to_bits())).wrapping_mul(0x100_0000_01b3).rotate_left(23);
    let digest = values(&bench.pixels(pipeline())?).iter().fold(0xcbf2_9ce4_8422_2325, mix);
    Ok(Outcome { first_ms: times[0], warm_ms: median(times[WARM_UP..].to_vec()), digest })
}

fn colour<T: Scalar, const N: usize>(value: fn(usize, usize, usize) -> T) -> Image<[T; N]> {
    Image::from_fn(PHOTO, |x, y, _| std::array::from_fn(|c| value(x, y, c)))
}

fn planes<T: Copy + Into<f32>, const N: usize>(pixels: &[[T; N]]) -> Vec<f32> {
    (0..N).flat_map(|c| pixels.iter().map(move |pixel| pixel[c].into())).collect()
}
