//! The `kernels` command: times each single kernel beside its twin in `peers/newcomer.py`.

use crate::halide::{Timing, best_of, print_summary};
use crate::measure::{self, Bench, WARM_UP, is_selected};
use clap::builder::PossibleValuesParser;
use hcv::prelude::*;
use hcv_bench::peers::Peers;
use hcv_bench::timing::median;
use hcv_bench::{Device, Result};
use hcv_photo::input::{hash, photo, unit};
use hcv_photo::kernels::{colour, lookups, searches, sensor, warps};
use std::array::from_fn;
use std::fs::File;
use std::io::Write;

const SIZE: [usize; 2] = [3840, 2160];
const TURNED: [usize; 2] = [2160, 3840];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The kernels to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(ALL.map(|(name, _)| name)))]
    names: Vec<String>,
    #[command(flatten)]
    bench: measure::Options,
    #[command(flatten)]
    peers: Peers,
}

/// Gives hcv's warm milliseconds, and the peer's best schedule.
type Kernel = fn(&Trial) -> Result<(f64, Option<Timing>)>;

/// The twins make the same inputs.
const ALL: [(&str, Kernel); 14] = [
    ("alpha_blend", |trial| {
        let (top, bottom) = (channels(SIZE, byte), channels(SIZE, |x, y, c| byte(x, y, c + 4)));
        trial.time(&|| colour::alpha_blend::apply(&top, &bottom))
    }),
    ("rgb_to_hsv", |trial| {
        let rgb = channels(SIZE, byte);
        trial.time(&|| colour::rgb_to_hsv::apply(&rgb))
    }),
    ("box_blur", |trial| {
        let rgb = channels(SIZE, byte);
        trial.time(&|| colour::box_blur::apply(&rgb))
    }),
    ("sepia", |trial| {
        let rgb = channels(SIZE, byte);
        trial.time(&|| colour::sepia::apply(&rgb))
    }),
    ("demosaic", |trial| {
        let mosaic = Image::from_fn(SIZE, |x, y, _| byte(x, y, x % 2 + y % 2));
        trial.time(&|| sensor::demosaic::apply(&mosaic))
    }),
    ("nv12_to_rgb", |trial| {
        let (luma, chroma) = (Image::from_fn(SIZE, byte), channels(SIZE.map(|side| side / 2), byte));
        trial.time(&|| sensor::nv12_to_rgb::apply(&luma, &chroma))
    }),
    ("transpose", |trial| {
        let gray = Image::from_fn(TURNED, unit);
        trial.time(&|| warps::transpose::apply(SIZE, &gray))
    }),
    ("rotate", |trial| {
        let rgb = channels(TURNED, byte);
        trial.time(&|| warps::rotate::apply(SIZE, &rgb))
    }),
    ("resize", |trial| {
        let rgb = channels([2800, 1575], byte);
        trial.time(&|| warps::resize::apply(SIZE, &rgb))
    }),
    ("lens_warp", |trial| {
        let gray = Image::from_fn(SIZE, byte);
        trial.time(&|| warps::lens_warp::apply(SIZE, &gray, -0.12, 0.03))
    }),
    ("nearest_colour", |trial| {
        let (rgb, palette) = (channels(SIZE, byte), from_fn(|i| from_fn(|c| hash(i, 1, c) as u8)));
        trial.time(&|| searches::nearest_colour::apply(&rgb, palette))
    }),
    ("disparity", |trial| {
        let (left, right) = (Image::from_fn(SIZE, byte), Image::from_fn(SIZE, |x, y, _| byte(x + y / 135, y, 0)));
        trial.time(&|| searches::disparity::apply(&left, &right))
    }),
    ("srgb_gamma", |trial| {
        let linear = channels(SIZE, |x, y, c| unit(x, y, c).powi(2) * unit(x, y, c));
        trial.time(&|| lookups::srgb_gamma::apply(&linear))
    }),
    ("colour_cube", |trial| {
        let cube = Image::from_fn([17; 3], |r, g, b| from_fn(|c| (hash(r, g, 3 * b + c) % 256) as f32 / 255.0));
        let rgb = channels(SIZE, byte);
        trial.time(&|| lookups::colour_cube::apply(&rgb, &cube))
    }),
];

pub fn run(options: &Options) -> Result {
    if options.bench.device != Device::Cpu && !options.peers.no_peers {
        return Err("the kernels have peers only on the CPU; pass --no-peers".into());
    }
    let bench = Bench::new(&options.bench, None)?;
    let mut ratios = Vec::new();
    println!("{:16} {:>10} {:>10} {:>7}", "kernel", "warm ms", "Halide ms", "ratio");
    for (name, kernel) in ALL.into_iter().filter(|(name, _)| is_selected(&options.names, name)) {
        let (warm_ms, peer) = kernel(&Trial { name, bench: &bench, peers: &options.peers })?;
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
    peers: &'a Peers,
}

impl Trial<'_> {
    fn time<T: Pixel + Bytes>(&self, program: &dyn Fn() -> Image<T>) -> Result<(f64, Option<Timing>)> {
        // The peer may have to build first, so this order times the two back to back.
        let peer = if self.peers.no_peers { None } else { Some(self.peer(&self.bench.pixels(program())?)?) };
        Ok((median(self.bench.times(self.name, program)?.split_off(WARM_UP)), peer))
    }

    /// The twin gets hcv's picture, so that it cannot do other work unnoticed.
    fn peer(&self, picture: &[impl Bytes]) -> Result<Timing> {
        let bytes = Vec::from_iter(picture.iter().flat_map(|pixel| pixel.bytes()));
        let path = std::env::temp_dir().join(format!("hcv-photo-{}.raw", std::process::id()));
        let unwritable = |error| format!("cannot write {}: {error}", path.display());
        let written = File::create_new(&path).map_err(unwritable)?.write_all(&bytes).map_err(unwritable);
        let args = [self.name.into(), path.clone().into()];
        let best = written.map_err(Into::into).and_then(|()| best_of(self.peers, "newcomer.py", &args, self.name));
        std::fs::remove_file(&path)?;
        best
    }
}

trait Bytes: Copy {
    fn bytes(self) -> impl Iterator<Item = u8>;
}

impl Bytes for u8 {
    fn bytes(self) -> impl Iterator<Item = u8> {
        std::iter::once(self)
    }
}

impl Bytes for f32 {
    fn bytes(self) -> impl Iterator<Item = u8> {
        self.to_ne_bytes().into_iter()
    }
}

impl<T: Bytes, const N: usize> Bytes for [T; N] {
    fn bytes(self) -> impl Iterator<Item = u8> {
        self.into_iter().flat_map(T::bytes)
    }
}

fn byte(x: usize, y: usize, c: usize) -> u8 {
    (photo(x, y, c) >> 8) as u8
}

fn channels<T: Scalar, const N: usize>(size: [usize; 2], value: fn(usize, usize, usize) -> T) -> Image<[T; N]> {
    Image::from_fn(size, |x, y, _| from_fn(|c| value(x, y, c)))
}
