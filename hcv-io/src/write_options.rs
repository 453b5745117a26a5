//! How a large output is laid out.

use crate::error::{Result, error};

const TILE_SIDES: std::ops::RangeInclusive<usize> = 16..=4096;

/// How [`write_with`](crate::write_with) lays out a TIFF file or an OME-Zarr store.
///
/// With anything but the default, a TIFF file of any size is tiled BigTIFF, and a format without tiles is an error.
///
/// ```
/// use hcv_io::{Pyramid, WriteOptions};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("labels.tif");
/// let labels = hcv::Image::from_fn([100, 60], |x, _, _| x as u32 / 10);
/// # #[cfg(feature = "tiff")]
/// hcv_io::write_with(&path, labels, WriteOptions::default().tile_side(32).pyramid(Pyramid::Nearest))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct WriteOptions {
    pub(crate) pyramid: Option<Pyramid>,
    pub(crate) tile_side: Option<usize>,
    pub(crate) is_uncompressed: bool,
    pub(crate) is_ngff_0_4: bool,
}

/// How a level of a pyramid is made from the one below, which is twice as wide and as high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pyramid {
    /// The mean of four pixels, with a half rounded up. It suits intensities.
    Mean,
    /// The top left one of four pixels. It suits labels and masks, since it makes no new values.
    Nearest,
}

impl WriteOptions {
    /// Adds levels of half the width and height, until one fits in a tile. A volume keeps all its slices.
    pub fn pyramid(self, pyramid: Pyramid) -> WriteOptions {
        WriteOptions { pyramid: Some(pyramid), ..self }
    }

    /// The width and height of a tile or a chunk: a multiple of 16, up to 4096.
    pub fn tile_side(self, side: usize) -> WriteOptions {
        WriteOptions { tile_side: Some(side), ..self }
    }

    /// Stores the samples as they are, which is faster where the disk is.
    pub fn uncompressed(self) -> WriteOptions {
        WriteOptions { is_uncompressed: true, ..self }
    }

    /// Writes OME-Zarr as NGFF 0.4 on Zarr v2, for readers that do not know NGFF 0.5 on Zarr v3. TIFF ignores it.
    pub fn ngff_0_4(self) -> WriteOptions {
        WriteOptions { is_ngff_0_4: true, ..self }
    }

    pub(crate) fn asks_for_tiles(self) -> bool {
        WriteOptions { is_ngff_0_4: false, ..self } != WriteOptions::default()
    }

    pub(crate) fn check(self) -> Result {
        match self.tile_side {
            Some(side) if !TILE_SIDES.contains(&side) || !side.is_multiple_of(16) => {
                Err(error!(Invalid, "a tile's side is a multiple of 16 up to {}, and {side} is not", TILE_SIDES.end()))
            }
            _ => Ok(()),
        }
    }
}
