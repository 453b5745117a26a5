//! The first line of a video.

use crate::error::{Error, error};
use crate::raster::{Layout, Number};
use hcv::Shape;

pub(super) const MAGIC: &str = "YUV4MPEG2 ";

/// How densely colour is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Chroma {
    /// Not at all.
    Mono,
    /// At half the width and half the height, rounded up.
    C420,
    /// At half the width, rounded up.
    C422,
    /// At every pixel.
    C444,
    /// At a quarter of the width, rounded up.
    C411,
    /// At half the height, rounded up.
    C440,
    /// At every pixel, and followed by a plane of alpha.
    C444Alpha,
}

/// The sampling and the bits that the value of a `C` tag stands for.
fn colour_space(name: &str) -> Option<(Chroma, u32)> {
    let (family, bits) = match name {
        "420jpeg" | "420mpeg2" | "420paldv" => return Some((Chroma::C420, 8)),
        "444alpha" => return Some((Chroma::C444Alpha, 8)),
        _ if name.starts_with("mono") => name.split_at("mono".len()),
        _ => name.split_once('p').unwrap_or((name, "")),
    };
    let chroma = match family {
        "mono" => Chroma::Mono,
        "411" => Chroma::C411,
        "420" => Chroma::C420,
        "422" => Chroma::C422,
        "440" => Chroma::C440,
        "444" => Chroma::C444,
        _ => return None,
    };
    let bits = if bits.is_empty() { 8 } else { bits.parse().ok().filter(|bits| (9..=16).contains(bits))? };
    Some((chroma, bits))
}

fn ratio(text: &str) -> Option<(u32, u32)> {
    let (above, below) = text.split_once(':')?;
    Some((above.parse().ok()?, below.parse().ok()?))
}

/// What all frames of a video share. It keeps every tag as it was read, so a writer given it repeats them.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The line after the magic word.
    pub(super) tags: Vec<u8>,
    shape: Shape,
    chroma: Chroma,
    bits: u32,
    frame_rate: (u32, u32),
}

impl Header {
    /// A progressive video of 8 to 16 bits (with alpha: 8), at `frame_rate.0 / frame_rate.1` frames a second.
    ///
    /// ```
    /// use hcv_io::y4m::{Chroma, Header};
    ///
    /// let header = Header::new([5, 3], Chroma::C420, 10, (25, 1))?;
    /// assert_eq!((header.shape(), header.chroma_shape()), ([5, 3].into(), Some([3, 2].into())));
    /// assert_eq!((header.chroma(), header.bits(), header.frame_rate()), (Chroma::C420, 10, (25, 1)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(shape: impl Into<Shape>, chroma: Chroma, bits: u32, frame_rate: (u32, u32)) -> Result<Header, Error> {
        let (shape, (frames, seconds)) = (shape.into(), frame_rate);
        if shape.depth != 1 {
            return Err(error!(Invalid, "a frame is flat, and {shape} is not"));
        }
        let colours = match (chroma, bits) {
            (Chroma::Mono, 8) => "Cmono".into(),
            (Chroma::Mono, _) => format!("Cmono{bits}"),
            (Chroma::C420, 8) => "C420jpeg".into(),
            (Chroma::C444Alpha, 8) => "C444alpha".into(),
            (_, 8) => format!("{chroma:?}"),
            _ => format!("{chroma:?}p{bits}"),
        };
        Header::parse(format!("W{} H{} F{frames}:{seconds} Ip A1:1 {colours}", shape.width, shape.height).into())
    }

    pub(super) fn parse(tags: Vec<u8>) -> Result<Header, Error> {
        let text = String::from_utf8_lossy(&tags);
        let tag = |name: char| text.rsplit(' ').find_map(|tag| tag.strip_prefix(name));
        let invalid = || error!(Invalid, "the Y4M header {text:?} is not valid");
        let extent = |name| tag(name)?.parse::<usize>().ok().filter(|&extent| extent > 0);
        let shape = Shape::from([extent('W').ok_or_else(invalid)?, extent('H').ok_or_else(invalid)?]);
        Layout::new(shape, Number::U16, 3).checked_size(1)?;
        tag('A').map_or(Some((1, 1)), ratio).ok_or_else(invalid)?;
        let frame_rate = tag('F').map_or(Some((25, 1)), ratio).ok_or_else(invalid)?;
        let colours = tag('C').unwrap_or("420");
        let (chroma, bits) =
            colour_space(colours).ok_or_else(|| error!(Unsupported, "Y4M colour space C{colours} is not supported"))?;
        Ok(Header { tags, shape, chroma, bits, frame_rate })
    }

    /// The same tags, with this one in place of any of its kind: `"W640"`, `"F30:1"` or `"XCOLORRANGE=FULL"`.
    ///
    /// ```
    /// use hcv_io::y4m::{Chroma, Header};
    ///
    /// let header = Header::new([4, 2], Chroma::Mono, 8, (25, 1))?.with_tag("F30:1")?;
    /// assert_eq!(header.frame_rate(), (30, 1));
    /// assert_eq!(Vec::from_iter(header.tags()), ["W4", "H2", "F30:1", "Ip", "A1:1", "Cmono"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_tag(&self, tag: &str) -> Result<Header, Error> {
        if tag.is_empty() || tag.contains([' ', '\n']) {
            return Err(error!(Invalid, "a Y4M tag is one word, and {tag:?} is not"));
        }
        let kind = if tag.starts_with('X') { tag.find('=').map_or(tag.len(), |equals| equals + 1) } else { 1 };
        let mut tags: Vec<_> = self.tags.split(|&byte| byte == b' ').collect();
        match tags.iter_mut().rfind(|old| old.starts_with(&tag.as_bytes()[..kind])) {
            Some(old) => *old = tag.as_bytes(),
            None => tags.push(tag.as_bytes()),
        }
        // It repeats the colour space, and would contradict a new one.
        tags.retain(|old| !(tag.starts_with('C') && old.starts_with(b"XYSCSS=")));
        Header::parse(tags.join(&b' '))
    }

    /// Every tag that is text, such as `"Ip"` or `"XCOLORRANGE=LIMITED"`, in order.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.split(|&byte| byte == b' ').filter_map(|tag| str::from_utf8(tag).ok()).filter(|tag| !tag.is_empty())
    }

    /// The shape of the luma plane.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The shape of each chroma plane, if there are any.
    pub fn chroma_shape(&self) -> Option<Shape> {
        let Shape { width, height, .. } = self.shape;
        match self.chroma {
            Chroma::Mono => None,
            Chroma::C420 => Some([width.div_ceil(2), height.div_ceil(2)].into()),
            Chroma::C422 => Some([width.div_ceil(2), height].into()),
            Chroma::C411 => Some([width.div_ceil(4), height].into()),
            Chroma::C440 => Some([width, height.div_ceil(2)].into()),
            Chroma::C444 | Chroma::C444Alpha => Some(self.shape),
        }
    }

    pub(super) fn alpha_shape(&self) -> Option<Shape> {
        (self.chroma == Chroma::C444Alpha).then_some(self.shape)
    }

    /// In the order in which a frame stores them.
    pub(super) fn plane_shapes(&self) -> impl Iterator<Item = Shape> {
        [Some(self.shape), self.chroma_shape(), self.chroma_shape(), self.alpha_shape()].into_iter().flatten()
    }

    /// How densely colour is sampled.
    pub fn chroma(&self) -> Chroma {
        self.chroma
    }

    /// The bits of a sample: 8 to 16.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// Frames, and the seconds that they take.
    pub fn frame_rate(&self) -> (u32, u32) {
        self.frame_rate
    }

    pub(super) fn sample_size(&self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub(super) fn frame_size(&self) -> u64 {
        self.plane_shapes().map(|shape| (shape.width * shape.height * self.sample_size()) as u64).sum()
    }
}
