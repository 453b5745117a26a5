//! Frames that are transformed together: one volume for each plane.

use crate::Result;
use hcv::prelude::*;
use hcv_io::y4m::{Chroma, Frame, Header, Reader, Sample, Writer};
use std::io::{Read, Write};
use wavelet::transform::{forward, samples};

#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Group {
    /// Of 8 bits.
    Narrow(Vec<Image<u8>>),
    Wide(Vec<Image<u16>>),
}

#[map]
fn to_sample<T: Scalar>(v: f32, #[param] peak: f32) -> T {
    v.round_ties_even().min(peak).cast()
}

/// Deeper samples might not come back exactly from coefficients in `f32`.
const MOST_BITS: u32 = 12;

pub fn check_layout(video: &Header) -> Result {
    match (video.chroma(), video.bits()) {
        (Chroma::C444Alpha, _) => Err("video with alpha is not supported".into()),
        (_, bits) if bits > MOST_BITS => {
            Err(format!("video of {bits} bits is not supported, only of 8 to {MOST_BITS}").into())
        }
        _ => Ok(()),
    }
}

/// Luma first.
pub fn plane_shapes(video: &Header, frames: usize) -> Vec<Shape> {
    let planes = [Some(video.shape()), video.chroma_shape(), video.chroma_shape()];
    planes.into_iter().flatten().map(|plane| Shape { depth: frames, ..plane }).collect()
}

pub fn planes_of<T>(frame: &Frame<T>) -> impl Iterator<Item = &Image<T>> {
    std::iter::once(&frame.luma).chain(frame.chroma.iter().flatten())
}

pub fn peak(video: &Header) -> u16 {
    u16::MAX >> (16 - video.bits())
}

pub fn samples_in_frame(video: &Header) -> usize {
    plane_shapes(video, 1).into_iter().map(samples).sum()
}

fn read_volumes<T: Sample>(reader: &mut Reader<impl Read>, most: usize) -> Result<Vec<Image<T>>> {
    let shapes = plane_shapes(reader.header(), most);
    let mut volumes = vec![Vec::new(); shapes.len()];
    let mut frames = 0;
    for frame in reader.frames::<T>().take(most) {
        for ((volume, &shape), plane) in volumes.iter_mut().zip(&shapes).zip(planes_of(&frame?)) {
            hcv::reserve(volume, samples(shape) - volume.len())?;
            volume.extend_from_slice(plane.pixels()?);
        }
        frames += 1;
    }
    let volume = |(shape, samples)| Ok(Image::from_vec(Shape { depth: frames, ..shape }, samples)?);
    shapes.into_iter().zip(volumes).map(volume).collect()
}

fn write_volumes<T: Sample>(volumes: &[Image<T>], writer: &mut Writer<impl Write>) -> Result {
    for z in 0..volumes[0].shape().depth {
        let plane = |volume: &Image<T>| {
            let Shape { width, height, .. } = volume.shape();
            Image::from_strided([width, height], &volume.pixels()?[z * width * height..], width)
        };
        let chroma = if let [_, blue, red] = volumes { Some([plane(blue)?, plane(red)?]) } else { None };
        writer.write_frame(&Frame::new(plane(&volumes[0])?, chroma))?;
    }
    Ok(())
}

fn checksum<T: Pixel + bytemuck::Pod>(volumes: &[Image<T>]) -> Result<u32> {
    let mut checksum = crc32fast::Hasher::new();
    for volume in volumes {
        checksum.update(bytemuck::cast_slice(volume.pixels()?));
    }
    Ok(checksum.finalize())
}

impl Group {
    /// It has fewer frames than `most`, or none, where the video ends.
    pub fn read(reader: &mut Reader<impl Read>, most: usize) -> Result<Group> {
        match reader.header().bits() {
            8 => read_volumes(reader, most).map(Group::Narrow),
            _ => read_volumes(reader, most).map(Group::Wide),
        }
    }

    /// Pending.
    pub fn from_floats(volumes: &[Image<f32>], video: &Header) -> Group {
        let peak = f32::from(peak(video));
        match video.bits() {
            8 => Group::Narrow(volumes.iter().map(|volume| to_sample::<u8>::apply(volume, peak)).collect()),
            _ => Group::Wide(volumes.iter().map(|volume| to_sample::<u16>::apply(volume, peak)).collect()),
        }
    }

    /// Of each plane, pending.
    pub fn bands(&self, levels: usize) -> Vec<Vec<Image<f32>>> {
        match self {
            Group::Narrow(volumes) => volumes.iter().map(|volume| forward(volume, levels)).collect(),
            Group::Wide(volumes) => volumes.iter().map(|volume| forward(volume, levels)).collect(),
        }
    }

    /// The volumes in a form that a stream can evaluate.
    pub fn work(&self) -> (Vec<Image<u8>>, Vec<Image<u16>>) {
        match self {
            Group::Narrow(volumes) => (volumes.clone(), Vec::new()),
            Group::Wide(volumes) => (Vec::new(), volumes.clone()),
        }
    }

    pub fn frames(&self) -> usize {
        match self {
            Group::Narrow(volumes) => volumes[0].shape().depth,
            Group::Wide(volumes) => volumes[0].shape().depth,
        }
    }

    pub fn checksum(&self) -> Result<u32> {
        match self {
            Group::Narrow(volumes) => checksum(volumes),
            Group::Wide(volumes) => checksum(volumes),
        }
    }

    pub fn write(&self, writer: &mut Writer<impl Write>) -> Result {
        match self {
            Group::Narrow(volumes) => write_volumes(volumes, writer),
            Group::Wide(volumes) => write_volumes(volumes, writer),
        }
    }
}
