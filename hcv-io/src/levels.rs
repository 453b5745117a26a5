//! The smaller copies of a picture that its file holds.

use crate::error::{Error, Result, error};
use crate::picture::Picture;
use crate::pixels::Pixels;
use crate::regions::Regions;
use hcv::Shape;
use std::array::from_fn;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Level {
    pub shape: Shape,
    /// The size of its pixels, in those of the full picture. The first edges of the two coincide.
    pub steps: [f64; 3],
    /// A level that cannot be read does not hide the others.
    pub regions: Result<Arc<dyn Regions>>,
}

/// From the largest to the smallest, each with the path that its errors name.
#[derive(Clone, Default)]
pub(crate) struct Levels(Vec<(Level, Arc<Path>)>);

impl Levels {
    pub fn new(levels: Vec<Level>, path: &Path) -> Levels {
        Levels(levels.into_iter().map(|level| (level, path.into())).collect())
    }
}

impl fmt::Debug for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(level, _)| level.shape)).finish()
    }
}

impl Picture {
    /// The shapes of its pyramid, from its own to the smallest. Only a picture from [`open`](crate::open()) and its kin
    /// has more than one.
    pub fn levels(&self) -> Vec<Shape> {
        [self.pixels.shape()].into_iter().chain(self.levels.0.iter().map(|(level, _)| level.shape)).collect()
    }

    /// One of its [`levels`](Self::levels), with pending pixels and with the spacing and the orientation of that grid.
    /// Level 0 is the picture itself.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("slide.png");
    /// # hcv_io::write(&path, hcv::Image::from_fn([64, 48], |_, _, _| 0u8))?;
    /// let slide = hcv_io::open(&path)?;
    /// let overview = slide.level(slide.levels().len() - 1)?;
    /// assert_eq!(overview.levels(), [[64, 48].into()]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn level(&self, number: usize) -> Result<Picture, Error> {
        let Some(skipped) = number.checked_sub(1) else { return Ok(self.clone()) };
        let Some([(Level { steps, regions, .. }, path), smaller @ ..]) = self.levels.0.get(skipped..) else {
            let last = self.levels.0.len();
            return Err(error!(Invalid, "the picture's levels go from 0 to {last}, so there is no {number}"));
        };
        let pixels = regions.clone().and_then(|regions| Pixels::pending(regions, path));
        let pixels = pixels.map_err(|error| error.reading(path))?;
        hcv::in_default_float_mode(|| {
            let rebased = |(level, path): &(Level, Arc<Path>)| {
                (Level { steps: from_fn(|axis| level.steps[axis] / steps[axis]), ..level.clone() }, path.clone())
            };
            Ok(Picture {
                display: self.display.clone(),
                levels: Levels(smaller.iter().map(rebased).collect()),
                ..self.on_grid(steps.map(|step| (step - 1.0) / 2.0), *steps, pixels)
            })
        })
    }
}
