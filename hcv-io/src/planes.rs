//! The one model of a file's planes. Each has a series, a time, a channel and a z, and only z makes a volume.

use crate::error::{Result, error};
use crate::formats::Wanted;
use std::collections::BTreeSet;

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

impl Wanted {
    /// As [`allow`](Wanted::allow), with an error that counts the series, the time points and the channels.
    pub(crate) fn allow_indices(self, indices: impl IntoIterator<Item = Index>) -> Result {
        let indices: Vec<_> = indices.into_iter().collect();
        let count = |part: fn(&Index) -> usize| indices.iter().map(part).collect::<BTreeSet<_>>().len();
        let counts =
            [(count(|i| i.series), "series"), (count(|i| i.time), "time points"), (count(|i| i.channel), "channels")];
        let parts: Vec<_> = counts.iter().filter(|(n, _)| *n > 1).map(|(n, name)| format!("{n} {name}")).collect();
        self.allow(indices.len(), format_args!("pictures ({})", parts.join(", ")))
    }
}
