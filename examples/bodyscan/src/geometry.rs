//! The description of a scanner, as users write it. Lengths are in metres; x points right, y down and z away.

use crate::Result;
use crate::compression::Bins;
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::Path;

/// A planar scanner, with 128x256x64 voxels from 4,096 antenna positions.
pub const SAMPLE: &str = include_str!("../planar.toml");

const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;
const MOST_STEPS: usize = 4096;
const MOST_ANTENNAS: f64 = (1 << 20) as f64;
const MOST_ECHOES: f64 = (1 << 26) as f64;
const MOST_VOXELS: f64 = (1 << 27) as f64;
const LONGEST_AXIS: f64 = 4096.0;
/// No length or angle is larger.
pub const LARGEST_NUMBER: f64 = 1000.0;
const SPEED_OF_LIGHT: f64 = 299_792_458.0;

/// The frequencies, the antenna positions and the space to image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Geometry {
    version: u32,
    /// Whether the echoes are simulated, so that results must be labelled.
    #[serde(default)]
    pub simulated: bool,
    /// The frequencies.
    pub sweep: Sweep,
    /// The antenna positions.
    pub aperture: Aperture,
    /// The space to image.
    pub volume: Volume,
}

/// Evenly stepped frequencies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    start_ghz: f64,
    stop_ghz: f64,
    /// How many there are, with both ends.
    pub steps: usize,
}

/// A grid of antenna positions. Each pair gives the first column's or row's place, and the last one's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "shape", rename_all = "lowercase", deny_unknown_fields)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Aperture {
    /// In the plane z = 0.
    Planar { columns: usize, rows: usize, x: [f64; 2], y: [f64; 2] },
    /// Around the upright line through z = `radius`. Angle 0 is at the origin, and angles grow towards x.
    Cylindrical { columns: usize, rows: usize, radius: f64, degrees: [f64; 2], y: [f64; 2] },
}

/// A box, and the size of its finest voxels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Volume {
    x: [f64; 2],
    y: [f64; 2],
    z: [f64; 2],
    /// The distance between voxels.
    pub pitch: f64,
}

/// Voxels that fill a [`Volume`], centred in it.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The centre of the first voxel.
    pub origin: [f64; 3],
    /// The distance between voxels.
    pub pitch: f64,
    /// How many there are along x, y and z.
    pub size: [usize; 3],
}

fn require(holds: bool, rule: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(rule.into().into()) }
}

impl Geometry {
    /// Reads and checks a TOML file.
    pub fn read(path: &Path) -> Result<Geometry> {
        let read = || {
            let mut text = String::new();
            let length = std::fs::File::open(path)?.take(LARGEST_FILE + 1).read_to_string(&mut text)?;
            require(length as u64 <= LARGEST_FILE, "it is over the limit of 1 MiB")?;
            Geometry::parse(&text)
        };
        read().map_err(|cause| format!("cannot read the geometry {}: {cause}", path.display()).into())
    }

    /// Parses and checks TOML.
    pub fn parse(text: &str) -> Result<Geometry> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Header { version } = toml::from_str(text)?;
        require(version == VERSION, format!("it has version {version}, and this release reads version {VERSION}"))?;
        let geometry: Geometry = toml::from_str(text)?;
        geometry.check()?;
        Ok(geometry)
    }

    fn check(&self) -> Result {
        let Sweep { start_ghz, stop_ghz, steps } = self.sweep;
        let is_rising = 0.0 < start_ghz && start_ghz + 0.001 <= stop_ghz && stop_ghz <= 1000.0;
        require(is_rising, "the sweep must rise by 0.001 GHz or more, from above 0 to at most 1000 GHz")?;
        require((2..=MOST_STEPS).contains(&steps), format!("the sweep needs 2 to {MOST_STEPS} steps, not {steps}"))?;
        let [columns, rows] = self.aperture.size();
        require(columns > 0 && rows > 0, "the aperture needs at least one column and one row")?;
        let antennas = columns as f64 * rows as f64;
        require(antennas <= MOST_ANTENNAS, format!("{antennas} antennas are over the limit of {MOST_ANTENNAS}"))?;
        let echoes = antennas * steps as f64;
        require(echoes <= MOST_ECHOES, format!("{echoes} echoes are over the limit of {MOST_ECHOES}"))?;
        let aperture = match self.aperture {
            Aperture::Planar { x, y, .. } => [x, y].concat(),
            Aperture::Cylindrical { radius, degrees, y, .. } => {
                require(radius > 0.0, "the aperture's radius must be above 0")?;
                [&[radius][..], &degrees, &y].concat()
            }
        };
        for number in aperture.iter().chain(self.volume.bounds().as_flattened()) {
            let rule = format!("{number} is not within ±{LARGEST_NUMBER}; lengths are in metres");
            require(number.abs() <= LARGEST_NUMBER, rule)?;
        }
        for (axis, [low, high]) in ["x", "y", "z"].into_iter().zip(self.volume.bounds()) {
            require(low < high, format!("the volume's {axis} must be [least, greatest]"))?;
        }
        self.volume.grid(self.volume.pitch)?;
        Bins::of(self).map(drop)
    }
}

impl Sweep {
    /// The phase that the way out and back adds for each metre of range, at a step that may be fractional.
    pub fn phase_per_metre(&self, step: f64) -> f64 {
        let ghz = self.start_ghz + (self.stop_ghz - self.start_ghz) * step / (self.steps - 1) as f64;
        4.0 * std::f64::consts::PI * ghz * 1e9 / SPEED_OF_LIGHT
    }

    /// What each step adds to [`phase_per_metre`](Self::phase_per_metre).
    pub fn phase_step(&self) -> f64 {
        self.phase_per_metre(1.0) - self.phase_per_metre(0.0)
    }
}

impl Aperture {
    /// The columns and the rows.
    pub fn size(&self) -> [usize; 2] {
        let (Aperture::Planar { columns, rows, .. } | Aperture::Cylindrical { columns, rows, .. }) = *self;
        [columns, rows]
    }

    /// Where an antenna is.
    pub fn position(&self, column: usize, row: usize) -> [f64; 3] {
        let along = |[first, last]: [f64; 2], at: usize, count: usize| {
            first + (last - first) * at as f64 / (count - 1).max(1) as f64
        };
        match *self {
            Aperture::Planar { columns, rows, x, y } => [along(x, column, columns), along(y, row, rows), 0.0],
            Aperture::Cylindrical { columns, rows, radius, degrees, y } => {
                let (sin, cos) = along(degrees, column, columns).to_radians().sin_cos();
                [radius * sin, along(y, row, rows), radius * (1.0 - cos)]
            }
        }
    }

    /// One antenna in `subsample`, each with its number in raster order.
    ///
    /// Rows are staggered, so that the gaps are about as wide in every direction.
    pub fn antennas(&self, subsample: usize) -> Vec<(usize, [f64; 3])> {
        let ([columns, rows], stagger) = (self.size(), (subsample as f64).sqrt().round() as usize);
        let all = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
        let kept = all.filter(|(column, row)| (column + stagger * row).is_multiple_of(subsample));
        kept.map(|(column, row)| (row * columns + column, self.position(column, row))).collect()
    }
}

impl Volume {
    /// The least and the greatest x, y and z.
    pub fn bounds(&self) -> [[f64; 2]; 3] {
        [self.x, self.y, self.z]
    }

    /// Fails for a pitch that is not a length, or gives too many voxels.
    pub fn grid(&self, pitch: f64) -> Result<Grid> {
        let rule = format!("the pitch must be above 0 and at most {LARGEST_NUMBER} m, not {pitch}");
        require(pitch > 0.0 && pitch <= LARGEST_NUMBER, rule)?;
        let size = self.bounds().map(|[low, high]| ((high - low) / pitch).round().max(1.0));
        let [width, height, depth] = size;
        require(
            width * height * depth <= MOST_VOXELS && width.max(height).max(depth) <= LONGEST_AXIS,
            format!(
                "{width}x{height}x{depth} voxels are over the limit of {MOST_VOXELS}, or of {LONGEST_AXIS} on an axis; \
                 lengths are in metres"
            ),
        )?;
        let first = |axis: usize| (self.bounds()[axis].iter().sum::<f64>() - (size[axis] - 1.0) * pitch) / 2.0;
        Ok(Grid { origin: std::array::from_fn(first), pitch, size: size.map(|count| count as usize) })
    }

    /// The least and the greatest distance from `point` to the box.
    pub fn ranges(&self, point: [f64; 3]) -> [f64; 2] {
        let gaps = self.bounds().into_iter().zip(point);
        let squares = gaps.fold([0.0; 2], |[near, far], ([low, high], at)| {
            [near + (at - at.clamp(low, high)).powi(2), far + (at - low).max(high - at).powi(2)]
        });
        squares.map(f64::sqrt)
    }
}

impl Grid {
    /// The centre of the voxel with this number in raster order.
    pub fn centre(&self, voxel: usize) -> [f64; 3] {
        let [width, height, _] = self.size;
        let at = [voxel % width, voxel / width % height, voxel / (width * height)];
        std::array::from_fn(|axis| self.origin[axis] + self.pitch * at[axis] as f64)
    }
}
