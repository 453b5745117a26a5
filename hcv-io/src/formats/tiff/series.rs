//! What each convention for stacks fills in: the planes of a series, and what is known of them.

use super::calibration::Calibration;
use super::directory::Directory;
use super::page::{ColourMap, Page};
use super::spacing::Steps;
use crate::display::DisplayHints;
use crate::error::{Error, Result, error};
use crate::memory;
use crate::picture::Orientation;
use crate::planes::{Index, Plane, check_count, check_placed};

/// Where a plane's samples are. Its page is parsed only if its picture is wanted.
#[derive(Clone)]
pub struct Source {
    pub directory: Directory,
    /// How many bytes behind the page's own plane it lies.
    pub shift: usize,
    /// The one sample of each pixel that it takes, or else it takes all.
    pub band: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Channel {
    pub name: Option<String>,
    /// It replaces the page's range.
    pub range: Option<[f64; 2]>,
    /// Its table and its inversion replace the page's.
    pub colours: Option<DisplayHints>,
}

pub struct Series {
    pub planes: Vec<Plane<Source>>,
    pub map: ColourMap,
    /// How many channels each page gives, if its samples are split.
    pub bands: Option<usize>,
    /// The width and the height that the metadata gives each page.
    pub size: [Option<usize>; 2],
    pub name: Option<String>,
    pub steps: Option<Steps>,
    pub orientation: Option<Orientation>,
    pub calibration: Option<Calibration>,
    /// The range of a channel that has none of its own.
    pub range: Option<[f64; 2]>,
    /// How many bits of a sample the instrument fills.
    pub depth: Option<usize>,
    /// It may be shorter than the number of channels.
    pub channels: Vec<Channel>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Position,
    Time,
    Channel,
    Z,
}

/// Axes with their lengths, from the one that varies fastest.
pub struct Order(pub Vec<(Axis, usize)>);

impl Source {
    pub fn whole(directory: &Directory) -> Source {
        Source { directory: directory.clone(), shift: 0, band: None }
    }
}

impl Order {
    pub fn count(&self) -> usize {
        self.0.iter().map(|&(_, length)| length).fold(1, usize::saturating_mul)
    }

    /// Places the plane that comes at this turn.
    pub fn plane(&self, mut turn: usize, source: Source) -> Plane<Source> {
        let (mut places, mut strides) = ([0; 4], [1; 4]);
        for &(axis, length) in &self.0 {
            places[axis as usize] += turn % length * strides[axis as usize];
            strides[axis as usize] *= length;
            turn /= length;
        }
        let [series, time, channel, z] = places;
        Plane { index: Index { series, time, channel }, z, source }
    }

    pub fn planes(&self, sources: Vec<Source>) -> Result<Vec<Plane<Source>>> {
        memory::collected(sources.len(), sources.into_iter().enumerate().map(|(turn, source)| self.plane(turn, source)))
    }
}

impl Series {
    /// Pages with bands, as the `first` shows them, give a channel for each.
    pub fn new(planes: Vec<Plane<Source>>, first: &Page) -> Result<Series> {
        let was_split = planes[0].source.band.is_some();
        let is_split = first.has_bands && !was_split;
        let bands = if is_split { first.layout.channels } else { 1 };
        check_count(planes.len() * bands)?;
        let mut split = memory::room(planes.len() * bands)?;
        for plane in planes {
            split.extend((0..bands).map(|band| Plane {
                index: Index { channel: plane.index.channel * bands + band, ..plane.index },
                z: plane.z,
                source: Source { band: is_split.then_some(band).or(plane.source.band), ..plane.source.clone() },
            }));
        }
        let channels = Vec::new();
        Ok(Series {
            planes: split,
            map: first.map,
            bands: (is_split || was_split).then_some(first.layout.channels),
            size: [None; 2],
            name: None,
            steps: None,
            orientation: None,
            calibration: None,
            range: None,
            depth: None,
            channels,
        })
    }
}

/// The `count` planes that `metadata` describes: one for each page, or all in one piece behind the only page.
pub fn sources(pages: &[Directory], first: &Page, count: usize, metadata: &str) -> Result<Vec<Source>> {
    check_placed(pages.len(), count, metadata)?;
    check_count(count)?;
    if pages.len() == count {
        return memory::collected(count, pages.iter().map(Source::whole));
    }
    let too_few = || error!(Unsupported, "{metadata} has {count} pages, but the file has {}", pages.len());
    let [page] = pages else { return Err(too_few()) };
    let block = first.chunks.extent()?.ok_or_else(too_few)?;
    let others = block.end..block.start.saturating_add(count.saturating_mul(block.len()));
    if page.lies_in(&others) {
        return Err(too_few());
    } else if others.end > page.file.input.len() {
        return Err(Error::truncated().within(format_args!("{metadata} has {count} pages")));
    }
    memory::collected(count, (0..count).map(|turn| Source { shift: turn * block.len(), ..Source::whole(page) }))
}
