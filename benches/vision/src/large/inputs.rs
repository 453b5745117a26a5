//! Simulated slides and recordings, which are computed tile by tile as they are written.

use hcv::{Image, Pixel, Shape, Source, SourceError};
use hcv_bench::Result;
use hcv_io::{Pixels, WriteOptions};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

/// The side of a frame, which has 8 MiB.
pub const FRAME: usize = 2048;
/// Each square of this side has one bright spot.
const PITCH: usize = 64;

/// Spots of different sizes and places on a dark ground, with a camera's noise.
struct Spots<T> {
    shape: Shape,
    /// From a brightness of 12 bits and random bits.
    pixel: fn(u32, u32) -> T,
}

fn hash(x: usize, y: usize, z: usize) -> u32 {
    let mixed = (x as u32).wrapping_mul(0x9e37_79b1)
        ^ (y as u32).wrapping_mul(0x85eb_ca6b)
        ^ (z as u32).wrapping_mul(0xc2b2_ae35);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d);
    mixed ^ mixed >> 13
}

impl<T: Pixel> Source for Spots<T> {
    type Pixel = T;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn read(&self, origin: [usize; 3], shape: Shape, pixels: &mut [T]) -> std::result::Result<(), SourceError> {
        for (at, row) in pixels.chunks_mut(shape.width).enumerate() {
            let (y, z) = (origin[1] + at % shape.height, origin[2] + at / shape.height);
            for (x, pixel) in (origin[0]..).zip(row) {
                let spot = hash(x / PITCH, y / PITCH, z);
                let [dx, dy] =
                    [(x, spot), (y, spot >> 4)].map(|(at, bits)| ((at % PITCH) as u32).abs_diff(24 + bits % 16));
                let glow = (100 + (spot >> 8) % 400).saturating_sub(dx * dx + dy * dy);
                *pixel = (self.pixel)(300 + (16 * glow).min(3200), hash(x, y, z + 1));
            }
        }
        Ok(())
    }
}

pub fn grey(shape: impl Into<Shape>) -> Image<u16> {
    Image::from_source(Spots { shape: shape.into(), pixel: |light, noise| (light + noise % 32) as u16 })
}

pub fn colour(shape: impl Into<Shape>) -> Image<[u8; 3]> {
    let pixel = |light: u32, noise: u32| {
        [(20, 0), (17, 8), (32, 16)].map(|(dimming, shift)| (245 - light / dimming + (noise >> shift) % 4) as u8)
    };
    Image::from_source(Spots { shape: shape.into(), pixel })
}

/// Tiled BigTIFF, as every input and every output of the pipeline is.
pub fn layout(is_compressed: bool) -> WriteOptions {
    let tiled = WriteOptions::default().tile_side(512);
    if is_compressed { tiled } else { tiled.uncompressed() }
}

/// A file that an earlier run has left is used again.
pub fn save(path: &Path, pixels: impl Into<Pixels>, is_compressed: bool) -> Result {
    if !path.exists() {
        hcv_io::write_with(path, pixels.into(), layout(is_compressed))?;
    }
    Ok(())
}

/// `hcv-io` writes pages only as slices, so their description is then changed to call them frames.
pub fn save_recording(path: &Path, frames: usize) -> Result {
    save(path, grey([FRAME, FRAME, frames]), false)?;
    let mut file = File::options().read(true).write(true).open(path)?;
    // The directories come last, and take under a kilobyte each.
    let start = file.seek(SeekFrom::End(-1024 * frames as i64))?;
    let mut end = Vec::new();
    file.read_to_end(&mut end)?;
    if let Some(at) = end.windows(8).rposition(|text| text == b"\nslices=") {
        file.seek(SeekFrom::Start(start + at as u64))?;
        file.write_all(b"\nframes=")?;
    }
    Ok(())
}
