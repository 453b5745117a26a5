//! The `kernels` command: times each single kernel beside its twin in `peers/newcomer.py`.

use crate::halide::{Halide, Timing, print_summary};
use crate::measure::{self, Bench, WARM_UP, is_selected};
use bytemuck::{Pod, cast_slice};
use clap::builder::PossibleValuesParser;
use hcv::prelude::*;
use hcv_bench::timing::median;
use hcv_bench::{Device, Result};
use hcv_photo::input::{hash, photo, unit};
use hcv_photo::kernels::{colour, lookups, searches, sensor, warps};
use std::array::from_fn;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The kernels to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(ALL.map(|(name, _)| name)))]
    names: Vec<String>,
    #[command(flatten)]
    bench: measure::Options,
    #[command(flatten)]
    halide: Halide,
}

/// Gives hcv's warm milliseconds, and the peer's best schedule.
type Kernel = fn(&Trial) -> Result<(f64, Option<Timing>)>;

const ALL: [(&str, Kernel); 14] = [
    ("alpha_blend", |trial| {
        let (top, bottom) = (channels(trial.size(), byte), channels(trial.size(), |x, y, c| byte(x, y, c + 4)));
        trial.time(&[bytes(&top)?, bytes(&bottom)?], &|| colour::alpha_blend::apply(&top, &bottom))
    }),
    ("rgb_to_hsv", |trial| {
        let rgb = channels(trial.size(), byte);
        trial.time(&[bytes(&rgb)?], &|| colour::rgb_to_hsv::apply(&rgb))
    }),
    ("box_blur", |trial| {
        let rgb = channels(trial.size(), byte);
        trial.time(&[bytes(&rgb)?], &|| colour::box_blur::apply(&rgb))
    }),
    ("sepia", |trial| {
        let rgb = channels(trial.size(), byte);
        trial.time(&[bytes(&rgb)?], &|| colour::sepia::apply(&rgb))
    }),
    ("demosaic", |trial| {
        let mosaic = Image::from_fn(trial.size(), |x, y, _| byte(x, y, x % 2 + y % 2));
        trial.time(&[bytes(&mosaic)?], &|| sensor::demosaic::apply(&mosaic))
    }),
    ("nv12_to_rgb", |trial| {
        let (luma, chroma) = (Image::from_fn(trial.size(), byte), channels(trial.scaled([1920, 1080]), byte));
        trial.time(&[bytes(&luma)?, bytes(&chroma)?], &|| sensor::nv12_to_rgb::apply(&luma, &chroma))
    }),
    ("transpose", |trial| {
        let gray = Image::from_fn(trial.scaled([2160, 3840]), unit);
        trial.time(&[bytes(&gray)?], &|| warps::transpose::apply(trial.size(), &gray))
    }),
    ("rotate", |trial| {
        let rgb = channels(trial.scaled([2160, 3840]), byte);
        trial.time(&[bytes(&rgb)?], &|| warps::rotate::apply(trial.size(), &rgb))
    }),
    ("resize", |trial| {
        let rgb = channels(trial.scaled([2800, 1575]), byte);
        trial.time(&[bytes(&rgb)?], &|| warps::resize::apply(trial.size(), &rgb))
    }),
    ("lens_warp", |trial| {
        let gray = Image::from_fn(trial.size(), byte);
        trial.time(&[bytes(&gray)?], &|| warps::lens_warp::apply(trial.size(), &gray, -0.12, 0.03))
    }),
    ("nearest_colour", |trial| {
        let (rgb, palette) = (channels(trial.size(), byte), from_fn(|i| from_fn(|c| hash(i, 1, c) as u8)));
        trial.time(&[bytes(&rgb)?], &|| searches::nearest_colour::apply(&rgb, palette))
    }),
    ("disparity", |trial| {
        let (left, right) =
            (Image::from_fn(trial.size(), byte), Image::from_fn(trial.size(), |x, y, _| byte(x + y / 135, y, 0)));
        trial.time(&[bytes(&left)?, bytes(&right)?], &|| searches::disparity::apply(&left, &right))
    }),
    ("srgb_gamma", |trial| {
        let linear = channels(trial.size(), |x, y, c| unit(x, y, c).powi(2) * unit(x, y, c));
        trial.time(&[bytes(&linear)?], &|| lookups::srgb_gamma::apply(&linear))
    }),
    ("colour_cube", |trial| {
        let cube = Image::from_fn([17; 3], |r, g, b| from_fn(|c| (hash(r, g, 3 * b + c) % 256) as f32 / 255.0));
        let rgb = channels(trial.size(), byte);
        trial.time(&[bytes(&rgb)?, bytes(&cube)?], &|| lookups::colour_cube::apply(&rgb, &cube))
    }),
];

pub fn run(options: &Options) -> Result {
    let bench = Bench::new(&options.bench, None)?;
    let mut ratios = Vec::new();
    println!("{:16} {:>10} {:>10} {:>7}", "kernel", "warm ms", "Halide ms", "ratio");
    for (name, kernel) in ALL.into_iter().filter(|(name, _)| is_selected(&options.names, name)) {
        let (warm_ms, peer) = kernel(&Trial { name, bench: &bench, options })?;
        print!("{name:16} {warm_ms:10.3}");
        if let Some(peer) = peer {
            let ratio = peer.ms / warm_ms;
            print!(" {:10.3} {ratio:6.2}x  {}", peer.ms, peer.scheduler);
            ratios.push((ratio, name));
        }
        println!();
    }
    print_summary(&ratios);
    Ok(())
}

struct Trial<'a> {
    name: &'a str,
    bench: &'a Bench,
    options: &'a Options,
}

impl Trial<'_> {
    fn size(&self) -> [usize; 2] {
        self.scaled([3840, 2160])
    }

    /// A GPU would finish a CPU's image in about the time of a launch.
    fn scaled(&self, size: [usize; 2]) -> [usize; 2] {
        size.map(|side| if self.options.bench.device == Device::Cpu { side } else { 2 * side })
    }

    /// The twin gets hcv's picture beside its inputs, so that it cannot do other work unnoticed.
    fn time<T: Pixel + Pod>(&self, inputs: &[&[u8]], program: &dyn Fn() -> Image<T>) -> Result<(f64, Option<Timing>)> {
        let folder = tempfile::tempdir()?;
        let files = || {
            let picture = self.bench.pixels(program())?;
            let write = |(index, bytes): (usize, &&[u8])| {
                let path = folder.path().join(index.to_string());
                std::fs::write(&path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
                Ok(path)
            };
            [cast_slice(&picture)].iter().chain(inputs).enumerate().map(write).collect()
        };
        // The peer may have to build first, so this order times the two back to back.
        let peer = self.options.halide.time("newcomer.py", self.name, self.options.bench.device, files)?;
        Ok((median(self.bench.times(self.name, program)?.split_off(WARM_UP)), peer))
    }
}

fn bytes<T: Pixel + Pod>(image: &Image<T>) -> Result<&[u8]> {
    Ok(cast_slice(image.pixels()?))
}

fn byte(x: usize, y: usize, c: usize) -> u8 {
    (photo(x, y, c) >> 8) as u8
}

fn channels<T: Scalar, const N: usize>(size: [usize; 2], value: fn(usize, usize, usize) -> T) -> Image<[T; N]> {
    Image::from_fn(size, |x, y, _| from_fn(|c| value(x, y, c)))
}
