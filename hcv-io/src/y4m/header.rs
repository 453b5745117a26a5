//! The first line of a video.

use crate::error::{Error, error, without_panic};
use crate::raster::{Layout, Number};
use hcv::Shape;
use y4m::Colorspace as Colours;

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
    /// A progressive video of 8, 10 or 12 bits (monochrome: 8 or 12), at `frame_rate.0 / frame_rate.1` frames a second.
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
            (_, 8) => format!("{chroma:?}"),
            _ => format!("{chroma:?}p{bits}"),
        };
        Header::parse(format!("W{} H{} F{frames}:{seconds} Ip A1:1 {colours}", shape.width, shape.height).into())
    }

    pub(super) fn parse(tags: Vec<u8>) -> Result<Header, Error> {
        let text = String::from_utf8_lossy(&tags);
        let tag = |name: char| text.rsplit(' ').find_map(|tag| tag.strip_prefix(name)).unwrap_or_default();
        let size = ['W', 'H'].map(|name| tag(name).parse::<usize>().ok());
        if let [Some(width), Some(height)] = size {
            Layout::new([width, height], Number::U16, 3).checked_size(1)?;
        }
        // The library allocates a frame as it reads a header, so it is shown one of a single pixel.
        let shrunk = tags.split(|&byte| byte == b' ').map(|tag| match tag {
            [b'W', ..] if size[0].is_some() => b"W1",
            [b'H', ..] if size[1].is_some() => b"H1",
            _ => tag,
        });
        let line = [MAGIC.as_bytes(), &Vec::from_iter(shrunk).join(&b' '), b"\n"].concat();
        let decoder = without_panic(|| {
            y4m::Decoder::new_with_limits(&line[..], y4m::Limits { bytes: usize::MAX }).map_err(|error| match error {
                y4m::Error::UnknownColorspace => error!(Unsupported, "Y4M colour space C{} is not supported", tag('C')),
                _ => error!(Invalid, "the Y4M header {text:?} is not valid"),
            })
        })?;
        let chroma = match decoder.get_colorspace() {
            Colours::Cmono | Colours::Cmono12 => Chroma::Mono,
            Colours::C422 | Colours::C422p10 | Colours::C422p12 => Chroma::C422,
            Colours::C444 | Colours::C444p10 | Colours::C444p12 => Chroma::C444,
            _ => Chroma::C420,
        };
        let (shape, rate) = (size.map(Option::unwrap_or_default).into(), decoder.get_framerate());
        let (bits, frame_rate) = (decoder.get_bit_depth() as u32, (rate.num as u32, rate.den as u32));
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
            Chroma::C444 => Some(self.shape),
        }
    }

    /// How densely colour is sampled.
    pub fn chroma(&self) -> Chroma {
        self.chroma
    }

    /// The bits of a sample: 8, 10 or 12.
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
        let area = |shape: Shape| shape.width * shape.height;
        ((area(self.shape) + 2 * self.chroma_shape().map_or(0, area)) * self.sample_size()) as u64
    }
}
