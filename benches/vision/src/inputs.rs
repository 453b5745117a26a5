//! The simulated images that the cases read. `peers/cases.py` has the same fields, and `peers/derived.py` the rest.

use crate::Result;
use hcv::prelude::*;
use hcv_vision::Channels;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

/// Odd, so that no row is a whole number of vectors.
pub const SMALL: [usize; 2] = [643, 481];
pub const UHD: [usize; 2] = [3840, 2160];

pub struct Inputs {
    /// Smooth blobs some tens of pixels wide, with noise.
    pub gray: Image<u8>,
    /// Other such blobs.
    pub other: Image<u8>,
    /// `gray` from 0 to 1, before it was rounded.
    pub float: Image<f32>,
    /// `gray` in 16 bits.
    pub deep: Image<u16>,
    pub rgb: Image<[u8; 3]>,
    /// 255 on the bright blobs of `gray`, whose edges are ragged, and 0 elsewhere.
    pub mask: Image<u8>,
    /// Blobs from 0 to 1, in 48 slices with an eighth of the width and of the height.
    pub volume: Image<f32>,
    /// 255 on the bright blobs of `volume`.
    pub volume_mask: Image<u8>,
    /// The coordinates of a ripple.
    pub map_x: Image<f32>,
    pub map_y: Image<f32>,
    /// `rgb`, with `other` for its alpha.
    pub rgba: Image<[u8; 4]>,
    /// The channels of `rgb` as three slices.
    pub planar: Image<u8>,
    pub frame: Frame,
    /// A frame of half the width and height.
    pub camera: Frame,
}

/// A 4:2:0 frame of even size. Its luma comes from `gray`, and its chroma from the green and the blue of `rgb`.
#[derive(Clone)]
pub struct Frame {
    pub luma: Image<u8>,
    pub chroma: Image<[u8; 2]>,
    pub u: Image<u8>,
    pub v: Image<u8>,
}

/// Every `step`th pixel of every `step`th row.
fn sampled<P: Pixel, Q: Pixel>(image: &Image<P>, shape: [usize; 2], step: usize, part: fn(P) -> Q) -> Image<Q> {
    let pixels = image.pixels().expect("the pixels are computed");
    Image::from_fn(shape, |x, y, _| part(pixels[step * (y * image.shape().width + x)]))
}

impl Frame {
    fn new(gray: &Image<u8>, rgb: &Image<[u8; 3]>, step: usize) -> Frame {
        let half = [gray.shape().width, gray.shape().height].map(|side| side / (2 * step));
        Frame {
            luma: sampled(gray, half.map(|side| 2 * side), step, |v| v),
            chroma: sampled(rgb, half, 2 * step, |[_, u, v]| [u, v]),
            u: sampled(rgb, half, 2 * step, |[_, u, _]| u),
            v: sampled(rgb, half, 2 * step, |[_, _, v]| v),
        }
    }
}

fn blobs(shape: impl Into<Shape>, seed: u64) -> Image<f32> {
    let (mut random, phase) = (fastrand::Rng::with_seed(seed), seed as f32);
    Image::from_fn(shape, |x, y, z| {
        let (x, y, z) = (x as f32, y as f32, z as f32);
        let waves = (0.081 * x + 0.023 * y + 0.11 * z + phase).sin() * (0.067 * y - 0.019 * x + 0.17 * z).sin();
        0.5 + 0.44 * waves + 0.12 * (random.f32() - 0.5)
    })
}

/// Made by `from_fn`, which asks for huge pages as NumPy does.
fn mapped<P: Pixel, const N: usize>(images: [&Image<f32>; N], pixel: impl Fn([f32; N]) -> P) -> Image<P> {
    let (shape, planes) = (images[0].shape(), images.map(|image| image.pixels().expect("the pixels are computed")));
    Image::from_fn(shape, |x, y, z| pixel(planes.map(|plane| plane[(z * shape.height + y) * shape.width + x])))
}

impl Inputs {
    pub fn new([width, height]: [usize; 2]) -> Result<Inputs> {
        let (flat, solid) = ([width, height], [width / 8, height / 8, 48]);
        let ([first, second, third], volume) = ([0, 2, 4].map(|seed| blobs(flat, seed)), blobs(solid, 0));
        let (byte, bright) = (|v: f32| (v * 255.0).round() as u8, |[v]: [f32; 1]| if v > 0.6 { 255 } else { 0 });
        let ripple = |along: usize, across: usize| along as f32 + 9.0 * (0.03 * across as f32).sin();
        let rgb = mapped([&first, &second, &third], |rgb| rgb.map(byte));
        let gray = mapped([&first], |[v]| byte(v));
        let colours = rgb.pixels()?;
        Ok(Inputs {
            rgba: mapped([&first, &second, &third, &second], |rgba| rgba.map(byte)),
            planar: Image::from_fn([width, height, 3], |x, y, channel| colours[y * width + x][channel]),
            frame: Frame::new(&gray, &rgb, 1),
            camera: Frame::new(&gray, &rgb, 2),
            rgb,
            gray,
            other: mapped([&second], |[v]| byte(v)),
            deep: mapped([&first], |[v]| (v * 65535.0).round() as u16),
            mask: mapped([&first], bright),
            float: first,
            volume_mask: mapped([&volume], bright),
            volume,
            map_x: Image::from_fn(flat, |x, y, _| ripple(x, y)),
            map_y: Image::from_fn(flat, |x, y, _| ripple(y, x)),
        })
    }

    pub fn save(&self, folder: &Path) -> Result {
        macro_rules! save {
            ($($field:ident)+) => {
                let Inputs { $($field,)+ .. } = self;
                $(save($field, &folder.join(concat!(stringify!($field), ".npy")))?;)+
            };
        }
        save!(gray other float deep rgb mask volume volume_mask map_x map_y);
        Ok(())
    }
}

fn save<P: Channels<Channel: AutoSerialize>>(image: &Image<P>, path: &Path) -> Result {
    let (Shape { width, height, depth }, pixels) = (image.shape(), image.pixels()?);
    let axes = [depth, height, width, pixels[0].channels().len()];
    let shape = Vec::from_iter(axes.into_iter().filter(|&side| side > 1).map(|side| side as u64));
    let file = BufWriter::new(File::create(path)?);
    let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
    writer.extend(pixels.iter().flat_map(Channels::channels).copied())?;
    Ok(writer.finish()?)
}
