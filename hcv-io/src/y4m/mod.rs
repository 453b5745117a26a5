//! Y4M video, from and to files and pipes. `ffmpeg -f yuv4mpegpipe` converts from and to everything else.
//!
//! ```
//! use hcv::Image;
//! use hcv_io::y4m::{Chroma, Frame, Header, Reader, Writer};
//!
//! let header = Header::new([3, 1], Chroma::Mono, 8, (25, 1))?;
//! let mut writer = Writer::new(Vec::new(), &header)?;
//! writer.write_frame(&Frame::new(Image::from_vec([3, 1], vec![1u8, 2, 3])?, None))?;
//! let video = writer.finish()?;
//!
//! let mut reader = Reader::new(&video[..])?;
//! for frame in reader.frames::<u8>() {
//!     assert_eq!(frame?.luma.pixels()?, [1, 2, 3]);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod header;
mod reader;
mod writer;

pub use header::{Chroma, Header};
pub use reader::Reader;
pub use writer::Writer;

use hcv::{Image, Scalar};

/// One frame, with samples as they are stored: 0 to 1023 at 10 bits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame<T> {
    /// Y, of [`Header::shape`].
    pub luma: Image<T>,
    /// Cb and Cr, of [`Header::chroma_shape`]. A monochrome video has none.
    pub chroma: Option<[Image<T>; 2]>,
    /// Opacity, of [`Header::shape`]. Only [`Chroma::C444Alpha`] has it.
    pub alpha: Option<Image<T>>,
}

impl<T> Frame<T> {
    /// A frame of these planes, with no alpha.
    pub fn new(luma: Image<T>, chroma: Option<[Image<T>; 2]>) -> Frame<T> {
        Frame { luma, chroma, alpha: None }
    }
}

/// `u8`, for video of 8 bits, or `u16`, for any video. Sealed.
pub trait Sample: Scalar + sealed::Sealed {}

impl Sample for u8 {}
impl Sample for u16 {}

mod sealed {
    pub trait Sealed: Sized {
        /// A sample for each byte.
        #[doc(hidden)]
        fn from_bytes(bytes: Vec<u8>) -> Result<Vec<Self>, crate::Error>;

        /// The samples themselves, if they are bytes.
        #[doc(hidden)]
        fn as_bytes(samples: &[Self]) -> Option<&[u8]>;
    }

    impl Sealed for u8 {
        fn from_bytes(bytes: Vec<u8>) -> Result<Vec<u8>, crate::Error> {
            Ok(bytes)
        }

        fn as_bytes(samples: &[u8]) -> Option<&[u8]> {
            Some(samples)
        }
    }

    impl Sealed for u16 {
        fn from_bytes(bytes: Vec<u8>) -> Result<Vec<u16>, crate::Error> {
            crate::memory::collected(bytes.len(), bytes.into_iter().map(u16::from))
        }

        fn as_bytes(_: &[u16]) -> Option<&[u8]> {
            None
        }
    }
}
