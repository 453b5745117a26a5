//! An image of any size, as tiles that are segmented one by one with what is known of the whole.

use crate::census::Census;
use crate::field::{Field, Light};
use crate::overview::is_held;
use crate::pieces::Pieces;
use crate::signal::{Signal, Survey};
use crate::tiling::{Tile, Tiling};
use hcv::prelude::*;
use hcv_io::Pixels;

/// The side of a core, unless its halo is wide.
const CORE: usize = 1536;
/// A halo is this many diameters wide, and `HALO_PIXELS` more. The filters reach about two diameters, and the rest is
/// for the neighbours that decide where a nucleus ends.
const HALO: f32 = 4.0;
const HALO_PIXELS: usize = 16;
/// A window with more pixels is not segmented beside others, to save memory.
const MOST_OVERLAPPED: usize = 1 << 22;

/// The tiles of one image. An image of up to 4096x4096 pixels is one tile.
///
/// ```
/// use nuclei::{Field, Signal, Slide, sample};
///
/// let signal = Signal::new(&sample::draw([2, 1]).into(), None)?;
/// let field = Field::new(&signal.brightness());
/// let slide = Slide::new(signal, field, 18.0, Some(64));
/// let mut census = slide.census();
/// for tile in 0..slide.tiles() {
///     let (labels, finish) = slide.cut(tile)?.segment()?;
///     for (label, measures) in census.add(finish(labels)?)? {
///         println!("{label}: {} pixels at {:?}", measures.area, measures.centroid());
///     }
/// }
/// assert_eq!(census.finish().0, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Slide {
    /// The stain that it measures.
    pub signal: Signal,
    /// The width of a typical nucleus.
    pub diameter: f32,
    field: Field,
    side: Option<usize>,
    tiling: Tiling,
}

/// All that a [`Slide`] knows of its image as a whole. It is small.
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimates {
    survey: Survey,
    light: Light,
    diameter: f32,
    side: Option<usize>,
}

/// The pixels of one tile.
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Cut {
    tile: Tile,
    field: Field,
    intensity: Image<f32>,
    diameter: f32,
}

impl Slide {
    /// `field` is that of the signal's brightness. `side` bounds the tiles' width and height, without their halos.
    pub fn new(signal: Signal, field: Field, diameter: f32, side: Option<usize>) -> Slide {
        let (area, halo) = (signal.survey.frame.area, (HALO * diameter) as usize + HALO_PIXELS);
        let usual = if is_held(area.extent().into()) { usize::MAX } else { CORE.max(halo) };
        Slide { tiling: Tiling::new(area, side.unwrap_or(usual).max(1), halo), signal, field, diameter, side }
    }

    /// For [`with_estimates`](Self::with_estimates) in another process.
    pub fn estimates(&self) -> Estimates {
        let (survey, light) = (self.signal.survey.clone(), self.field.light.clone());
        Estimates { survey, light, diameter: self.diameter, side: self.side }
    }

    /// The same slide again, with no pass over its pixels.
    pub fn with_estimates(pixels: &Pixels, estimates: Estimates) -> Result<Slide, Box<dyn std::error::Error>> {
        let Estimates { survey, light, diameter, side } = estimates;
        let signal = Signal::surveyed(pixels, Some(survey.stain), Some(survey))?;
        let field = Field::lit(&signal.brightness(), Some(light));
        Ok(Slide::new(signal, field, diameter, side))
    }

    /// How many there are.
    pub fn tiles(&self) -> usize {
        self.tiling.count()
    }

    /// Reads a tile, counted in raster order.
    pub fn cut(&self, tile: usize) -> Result<Cut, hcv::Error> {
        self.field.settle()?;
        let tile = self.tiling.tile(tile);
        let field = self.field.part(tile.window.within(self.tiling.area));
        let intensity = tile.window.cut(&self.signal.intensity);
        hcv::eval((field.planes(), &intensity))?;
        Ok(Cut { tile, field, intensity, diameter: self.diameter })
    }

    /// What joins the pieces of all tiles.
    pub fn census(&self) -> Census {
        Census::new(self.signal.intensity.shape(), self.tiling)
    }

    /// The plan from the signal to the first tile's labels.
    pub fn explain(&self) -> Result<hcv::Plan, hcv::Error> {
        let part = Field::new(&self.signal.brightness()).part(self.tiling.tile(0).window.within(self.tiling.area));
        hcv::Runtime::global()?.explain(&part.segment(self.diameter))
    }
}

impl Cut {
    /// The labels, which are mostly pending so that a stream can overlap several, and what makes pieces of them.
    #[expect(clippy::type_complexity, reason = "a closure's type has no name")]
    pub fn segment(self) -> Result<(Image<u32>, impl FnOnce(Image<u32>) -> Result<Pieces, hcv::Error>), hcv::Error> {
        let Cut { tile, field, intensity, diameter } = self;
        let labels = field.segment(diameter);
        // Only the record may hold the planes, so that they are freed after their last reader.
        drop(field);
        if tile.window != tile.core && tile.window.extent().iter().product::<usize>() > MOST_OVERLAPPED {
            hcv::eval(&labels)?;
        }
        Ok((labels, move |labels: Image<u32>| Pieces::new(tile, labels.pixels()?, intensity.pixels()?)))
    }
}
