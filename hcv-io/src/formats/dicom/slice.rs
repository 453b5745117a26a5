//! Where each frame of a file lies, and how its values are scaled.

use super::attribute::{Attribute, Frame, all_numbers};
use super::frames::Frames;
use super::instance::Instance;
use super::{mosaic, samples};
use crate::error::{Result, error};
use crate::planes::check_placed;
use crate::raster::{Layout, UNSCALED};
use crate::vector::{Vector, cross, difference, dot, length, scaled, sum, unit};
use dicom_dictionary_std::tags;
use std::sync::Arc;

/// How far the directions, and the relative pixel sizes, of one volume's slices may differ.
const ALIKE: f64 = 1e-3;
const UP: Vector = [0.0, 0.0, 1.0];

/// Positions and directions are DICOM's: to the patient's left, back and top.
#[derive(Clone)]
pub struct Slice<'a> {
    pub instance: &'a Instance,
    pub frames: Arc<Frames>,
    pub frame: Frame<'a>,
    /// Its first pixel in its frame, which is not the frame's own in a mosaic.
    pub corner: [usize; 2],
    /// As it is stored.
    pub layout: Layout,
    pub scale: [f64; 2],
    /// Of the first pixel. Without `axes` it says only how the frames of one file lie to each other.
    pub position: Vector,
    /// The directions of x, y and their normal.
    pub axes: Option<[Vector; 3]>,
    /// Along x and y, and the header's own word on z.
    pub spacing: Option<Vector>,
    /// The colours and the stack, which the slices of one volume have in common.
    kind: (String, Option<String>),
}

/// How the frames of a file follow each other where they have no positions of their own.
enum Succession {
    /// In time, at the header's position.
    Film,
    /// At these heights over the header's position, as in a dose grid.
    Placed(Vec<f64>),
    /// At these heights, in a direction that the header does not give.
    Stacked(Vec<f64>),
    /// By these slice numbers, with no distance.
    Numbered(Vec<f64>),
    /// Nothing says that they make a volume.
    Apart,
}

impl Succession {
    fn of(instance: &Instance, frames: usize) -> Result<Succession> {
        let list = |tag| match all_numbers(&instance.text(tag)) {
            Some(numbers) if numbers.len() >= frames => Ok(numbers),
            _ => Err(error!(Invalid, "DICOM attribute {tag} does not have a number for each of {frames} frames")),
        };
        let first = Frame { header: &instance.header, number: 0 };
        let step = distance(first, tags::SPACING_BETWEEN_SLICES);
        let rates = [tags::FRAME_TIME, tags::FRAME_TIME_VECTOR, tags::CINE_RATE, tags::RECOMMENDED_DISPLAY_FRAME_RATE];
        let is_film = rates.into_iter().any(|tag| instance.has(tag));
        Ok(match step {
            _ if frames == 1 => Succession::Film,
            _ if instance.has(tags::GRID_FRAME_OFFSET_VECTOR) => {
                Succession::Placed(list(tags::GRID_FRAME_OFFSET_VECTOR)?)
            }
            _ if instance.has(tags::SLICE_LOCATION_VECTOR) => Succession::Stacked(list(tags::SLICE_LOCATION_VECTOR)?),
            Some(step) if instance.has(tags::SLICE_VECTOR) => {
                Succession::Stacked(list(tags::SLICE_VECTOR)?.into_iter().map(|number| number * step).collect())
            }
            None if instance.has(tags::SLICE_VECTOR) => Succession::Numbered(list(tags::SLICE_VECTOR)?),
            _ if is_film => Succession::Film,
            Some(step) if !instance.has(tags::FRAME_INCREMENT_POINTER) => {
                Succession::Stacked((0..frames).map(|number| number as f64 * step).collect())
            }
            _ => Succession::Apart,
        })
    }

    /// Takes a slice from the header's position to its frame's.
    fn place(&self, slice: &mut Slice) {
        let number = slice.frame.number;
        match self {
            Succession::Film => {}
            Succession::Placed(heights) => {
                slice.position = sum(slice.position, scaled(slice.normal(), heights[number] - heights[0]));
            }
            Succession::Stacked(heights) => (slice.position, slice.axes) = (scaled(UP, heights[number]), None),
            Succession::Numbered(numbers) => {
                (slice.position, slice.axes, slice.spacing) = (scaled(UP, numbers[number]), None, None);
            }
            Succession::Apart => slice.axes = None,
        }
    }
}

pub fn distance(frame: Frame, tag: dicom_core::Tag) -> Option<f64> {
    let [distance] = frame.numbers(tags::PIXEL_MEASURES_SEQUENCE, tag).ok()??;
    Some(distance.abs()).filter(|&distance| distance > 0.0)
}

fn scale(frame: Frame) -> Result<[f64; 2]> {
    let number = |tag| frame.numbers(tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE, tag);
    let [slope] = number(tags::DOSE_GRID_SCALING)?.or(number(tags::RESCALE_SLOPE)?).unwrap_or([1.0]);
    let [intercept] = number(tags::RESCALE_INTERCEPT)?.unwrap_or([0.0]);
    Ok(if slope == 0.0 { UNSCALED } else { [slope, intercept] })
}

fn spacing(frame: Frame) -> Result<Option<Vector>> {
    let measure = |tag| frame.numbers(tags::PIXEL_MEASURES_SEQUENCE, tag);
    let pitch = measure(tags::PIXEL_SPACING)?.or(measure(tags::IMAGER_PIXEL_SPACING)?);
    let z = distance(frame, tags::SPACING_BETWEEN_SLICES).or(distance(frame, tags::SLICE_THICKNESS));
    Ok(pitch.map(|[y, x]| [x, y, z.unwrap_or(x)]).filter(crate::picture::usable))
}

pub fn axes(frame: Frame) -> Result<Option<[Vector; 3]>> {
    let cosines = frame.numbers(tags::PLANE_ORIENTATION_SEQUENCE, tags::IMAGE_ORIENTATION_PATIENT)?;
    let axes = cosines.map(|[a, b, c, d, e, f]| [[a, b, c], [d, e, f], cross([a, b, c], [d, e, f])]);
    Ok(axes.filter(|axes| length(axes[2]) > 0.5).map(|axes| axes.map(unit)))
}

pub fn position(frame: Frame) -> Result<Option<Vector>> {
    frame.numbers(tags::PLANE_POSITION_SEQUENCE, tags::IMAGE_POSITION_PATIENT)
}

/// Each frame gets a record before any of its pixels have been seen, so a count that cannot be true is refused first.
fn frame_count(instance: &Instance) -> Result<usize> {
    let layout = instance.layout()?;
    layout.with_depth(1).checked_size(1)?;
    let frames = layout.shape.depth;
    if frames > 1 << 20 {
        return Err(error!(Limit, "{frames} frames are past the limit of 2^20 in a file"));
    }
    if frames > instance.size {
        return Err(error!(Invalid, "the file is truncated or damaged: it is too short for {frames} frames"));
    }
    if let Some(described) = instance.header.get(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).and_then(|e| e.items())
        && !described.is_empty()
    {
        check_placed(frames, described.len(), "its list of frames")?;
    }
    Ok(frames)
}

pub fn of(instance: &Instance) -> Result<Vec<Slice<'_>>> {
    samples::check(instance)?;
    let count = frame_count(instance)?;
    let frames = Arc::new(Frames::new(instance)?);
    let layout = instance.layout()?.with_depth(1);
    let succession = Succession::of(instance, count)?;
    let colours = instance.text(tags::PHOTOMETRIC_INTERPRETATION);
    let is_grey = layout.channels == 1 && colours != "PALETTE COLOR";

    let mut slices = Vec::new();
    for number in 0..count {
        let frame = Frame { header: &instance.header, number };
        let position = position(frame)?;
        let mut slice = Slice {
            instance,
            frames: frames.clone(),
            frame,
            corner: [0, 0],
            layout,
            scale: if is_grey { scale(frame)? } else { UNSCALED },
            position: position.unwrap_or_default(),
            axes: position.and(axes(frame)?),
            spacing: spacing(frame)?,
            kind: (colours.clone(), frame.text(&[tags::FRAME_CONTENT_SEQUENCE], Attribute::Standard(tags::STACK_ID))),
        };
        if slice.axes.is_none() || frame.own_groups().is_none_or(|own| own.get(tags::PLANE_POSITION_SEQUENCE).is_none())
        {
            slice.position = if slice.axes.is_some() { slice.position } else { Vector::default() };
            succession.place(&mut slice);
        }
        slices.extend(mosaic::unpacked(slice)?);
    }
    Ok(slices)
}

impl Slice<'_> {
    /// Whether the two, of one series, can be slices of one volume.
    pub fn is_like(&self, other: &Slice) -> bool {
        let parallel = match (self.axes, other.axes) {
            (Some(ours), Some(theirs)) => (0..2).all(|i| length(difference(ours[i], theirs[i])) < ALIKE),
            (None, None) => std::ptr::eq(self.instance, other.instance),
            _ => false,
        };
        let [ours, theirs] = [self, other].map(|slice| slice.spacing.unwrap_or([1.0; 3]));
        let is_same_size = self.layout == other.layout && (0..2).all(|i| (ours[i] / theirs[i] - 1.0).abs() < ALIKE);
        parallel && is_same_size && self.kind == other.kind
    }

    pub fn normal(&self) -> Vector {
        self.axes.map_or(UP, |[.., normal]| normal)
    }

    pub fn height(&self, normal: Vector) -> f64 {
        dot(self.position, normal)
    }

    pub fn name(&self) -> String {
        let number = self.frame.number + 1;
        match &self.instance.name {
            Some(name) if number == 1 => name.clone(),
            Some(name) => format!("frame {number} of {name}"),
            None => format!("frame {number}"),
        }
    }
}
