//! The one model of a file's planes. Each has a series, a time, a channel and a z, and only z makes a volume.

use crate::error::{Result, error};

/// The most planes of a file.
pub(crate) const MAX_PLANES: usize = 1 << 20;

/// Which picture of its file or folder a [`Picture`](crate::Picture) is. Each part counts from 0, and
/// [`read_all`](crate::read_all) sorts by series, then by time, then by channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Index {
    /// The series, or the position of a microscope's stage.
    pub series: usize,
    /// The time point, or the frame of an animation.
    pub time: usize,
    /// The channel, or the echo of an MR series.
    pub channel: usize,
}

impl Index {
    /// The index to give to [`open_at`](crate::open_at) or [`read_at`](crate::read_at).
    pub fn new(series: usize, time: usize, channel: usize) -> Index {
        Index { series, time, channel }
    }
}

/// A flat image in its place. `source` is whatever its format needs to decode it.
pub(crate) struct Plane<T> {
    pub index: Index,
    pub z: usize,
    pub source: T,
}

/// The planes of one picture, by z.
pub(crate) struct Volume<T> {
    pub index: Index,
    pub slices: Vec<T>,
}

/// Sorts planes into pictures. A place that is taken twice, or a gap in z, is an error.
pub(crate) fn volumes<T>(mut planes: Vec<Plane<T>>) -> Result<Vec<Volume<T>>> {
    planes.sort_by_key(|plane| (plane.index, plane.z));
    let mut volumes: Vec<Volume<T>> = Vec::new();
    for Plane { index, z, source } in planes {
        let mut volume = volumes.pop_if(|last| last.index == index).unwrap_or(Volume { index, slices: Vec::new() });
        let (Index { series, time, channel }, next) = (index, volume.slices.len());
        if z != next {
            let fault = if z < next { format!("two planes at z {z}") } else { format!("no plane at z {next}") };
            return Err(error!(Invalid, "series {series}, time {time}, channel {channel} has {fault}"));
        }
        volume.slices.push(source);
        volumes.push(volume);
    }
    Ok(volumes)
}

/// Refuses a file that shows more planes than its metadata places, as any order of them would be a guess.
pub(crate) fn check_placed(shown: usize, placed: usize, metadata: &str) -> Result {
    if shown > placed {
        return Err(error!(Unsupported, "it has {shown} planes, but {metadata} places only {placed}"));
    }
    Ok(())
}

/// Decoders ask before they list the planes, as a header can claim anything.
pub(crate) fn check_count(planes: usize) -> Result {
    if planes > MAX_PLANES {
        return Err(error!(Limit, "{planes} planes are past the limit of 2^{}", MAX_PLANES.ilog2()));
    }
    Ok(())
}
