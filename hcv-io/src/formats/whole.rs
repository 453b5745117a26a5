//! The formats whose pictures can only be decoded whole.

use super::Wanted;
use crate::display::DisplayHints;
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::memory;
use crate::picture::Picture;
use crate::planes::{Index, check_count};
use crate::raster::{Layout, Raster};
use crate::regions::Regions;
use hcv::Shape;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

type Frames = Result<Vec<Raster<'static>>>;

#[derive(Clone, Copy)]
pub struct Codec {
    pub header: fn(&Input) -> Result<Header>,
    /// Gives these frames, upright.
    pub decode: fn(&Input, Range<usize>) -> Frames,
}

pub struct Header {
    /// That of an upright frame.
    pub layout: Layout,
    /// Each is a time point.
    pub frames: usize,
    pub display: DisplayHints,
}

impl Header {
    /// A still image. `orientation` is EXIF's code.
    pub fn new(stored: Layout, orientation: u8) -> Header {
        Header { layout: stored.upright(orientation), frames: 1, display: DisplayHints::default() }
    }
}

struct Frame {
    input: Input,
    codec: Codec,
    layout: Layout,
    time: usize,
    /// Each frame is drawn on those before it, so those that were opened together are decoded together.
    together: Option<(usize, Arc<OnceLock<Frames>>)>,
}

impl Regions for Frame {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn block(&self) -> Option<Shape> {
        Some(self.layout.shape)
    }

    fn read(&self, origin: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result {
        let decode = |times| self.input.unchanged(|input| (self.codec.decode)(input, times));
        let frame = match &self.together {
            Some((count, all)) => &all.get_or_init(|| decode(0..*count)).as_ref().map_err(Error::clone)?[self.time],
            None => &decode(self.time..self.time + 1)?[0],
        };
        if frame.layout != self.layout {
            return Err(error!(Invalid, "it decodes to {}, and its header says {}", frame.layout, self.layout));
        }
        frame.copy_region(origin, shape, bytes);
        Ok(())
    }
}

pub fn open(input: &Input, codec: Codec, wanted: Wanted) -> Result<Vec<Picture>> {
    let Header { layout, frames, display } = (codec.header)(input)?;
    if frames == 0 {
        return Err(error!(Invalid, "it is an animation with no frame"));
    }
    layout.checked_size(1)?;
    wanted.allow(frames, "frames of an animation")?;
    check_count(frames)?;
    let times = wanted.select(Vec::from_iter(0..frames), |&time| Index::new(0, time, 0))?;
    layout.checked_size(times.len())?;

    let mut decoded =
        if wanted.at_once { (codec.decode)(input, times[0]..times[0] + times.len())? } else { Vec::new() };
    let mut decoded = decoded.drain(..);
    let together = (times.len() > 1).then(|| (frames, Arc::default()));
    let mut pictures = memory::room(times.len())?;
    for time in times {
        let picture = match decoded.next() {
            Some(raster) => Picture::from_raster(raster)?,
            None => wanted.picture(Arc::new(Frame {
                input: input.clone(),
                codec,
                layout,
                time,
                together: together.clone(),
            }))?,
        };
        pictures.push(Picture { index: Index::new(0, time, 0), display: display.clone(), ..picture });
    }
    Ok(pictures)
}
