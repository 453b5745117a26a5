//! Where each frame of a file lies, and how its values are scaled.

use super::instance::{Instance, Source};
use crate::error::{Result, error};
use crate::raster::{Layout, UNSCALED};
use crate::vector::{Vector, cross, difference, length, unit};
use dicom_dictionary_std::tags;
use dicom_object::{InMemDicomObject, Tag};

/// How far the directions, and the relative pixel sizes, of one volume's slices may differ.
const ALIKE: f64 = 1e-3;

/// Positions and directions are DICOM's: to the patient's left, back and top.
pub struct Slice<'a> {
    pub instance: &'a Instance,
    pub frame: usize,
    pub scale: [f64; 2],
    /// The position of the first pixel, and the directions of x, y and their normal.
    pub plane: Option<(Vector, [Vector; 3])>,
    /// Along x and y, and the header's own word on z.
    pub spacing: Option<Vector>,
    /// What the slices of one volume have exactly in common.
    kind: (String, String, Layout),
}

fn item(set: &InMemDicomObject, sequence: Tag, index: usize) -> Option<&InMemDicomObject> {
    set.get(sequence)?.items()?.get(index)
}

/// An enhanced file keeps an attribute in a group, for one frame or for all. A classic file keeps it at the top.
fn numbers<const N: usize>(header: &InMemDicomObject, frame: usize, group: Tag, tag: Tag) -> Result<Option<[f64; N]>> {
    let own = item(header, tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, frame);
    let groups = own.into_iter().chain(item(header, tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, 0));
    let elements = groups.filter_map(|groups| item(groups, group, 0)).chain([header]).filter_map(|set| set.get(tag));
    let Some(text) = elements.filter_map(|element| element.to_str().ok()).find(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };
    let values =
        text.split('\\').map(|part| part.trim_matches([' ', '\0']).parse().ok().filter(|v: &f64| v.is_finite()));
    let values = values.collect::<Option<Vec<_>>>().and_then(|values| values.try_into().ok());
    values.map(Some).ok_or_else(|| error!(Invalid, "DICOM attribute {tag} is {text:?}, which is not {N} number(s)"))
}

pub fn of(instance: &Instance) -> Result<Vec<Slice<'_>>> {
    let (header, layout) = (&*instance.header, instance.layout()?);
    let flat = layout.with_depth(1);
    // Each frame gets a record here, before any of its pixels have been seen.
    if layout.shape.depth > 1 << 20 {
        return Err(error!(Limit, "{} frames are past the limit of 2^20 in a file", layout.shape.depth));
    }
    // One position at the top says nothing about the frames after the first.
    let is_placed = layout.shape.depth == 1 || header.get(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).is_some();
    let slice = |frame| {
        let scale = |tag| numbers(header, frame, tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE, tag);
        let ([slope], [intercept]) =
            (scale(tags::RESCALE_SLOPE)?.unwrap_or([1.0]), scale(tags::RESCALE_INTERCEPT)?.unwrap_or([0.0]));
        let scale = if layout.channels == 1 && slope != 0.0 { [slope, intercept] } else { UNSCALED };

        let position = numbers(header, frame, tags::PLANE_POSITION_SEQUENCE, tags::IMAGE_POSITION_PATIENT)?;
        let cosines = numbers(header, frame, tags::PLANE_ORIENTATION_SEQUENCE, tags::IMAGE_ORIENTATION_PATIENT)?;
        let axes = cosines.map(|[a, b, c, d, e, f]| [[a, b, c], [d, e, f], cross([a, b, c], [d, e, f])]);
        let axes = axes.filter(|axes| is_placed && length(axes[2]) > 0.5).map(|axes| axes.map(unit));

        let measure = |tag| numbers(header, frame, tags::PIXEL_MEASURES_SEQUENCE, tag);
        let pitch = measure(tags::PIXEL_SPACING)?.or(measure(tags::IMAGER_PIXEL_SPACING)?);
        let depth = |tag| numbers(header, frame, tags::PIXEL_MEASURES_SEQUENCE, tag).ok()?.filter(|&[z]| z != 0.0);
        let z = depth(tags::SPACING_BETWEEN_SLICES).or(depth(tags::SLICE_THICKNESS));
        let spacing = pitch.map(|[y, x]| [x, y, z.map_or(x, |[z]| z.abs())]).filter(crate::picture::usable);

        let kind = (instance.text(tags::SERIES_INSTANCE_UID), instance.text(tags::PHOTOMETRIC_INTERPRETATION), flat);
        Ok(Slice { instance, frame, scale, plane: position.zip(axes), spacing, kind })
    };
    (0..layout.shape.depth).map(slice).collect()
}

impl Slice<'_> {
    /// Whether the two can be slices of one volume.
    pub fn is_like(&self, other: &Slice) -> bool {
        let parallel = match (self.plane, other.plane) {
            (Some((_, ours)), Some((_, theirs))) => (0..2).all(|i| length(difference(ours[i], theirs[i])) < ALIKE),
            (None, None) => std::ptr::eq(self.instance, other.instance),
            _ => false,
        };
        let [ours, theirs] = [self, other].map(|slice| slice.spacing.unwrap_or([1.0; 3]));
        self.kind == other.kind && parallel && (0..2).all(|i| (ours[i] / theirs[i] - 1.0).abs() < ALIKE)
    }

    pub fn position(&self) -> Vector {
        self.plane.map_or([0.0; 3], |(position, _)| position)
    }

    pub fn name(&self) -> String {
        match &self.instance.source {
            Source::File(_, name) if self.frame == 0 => name.clone(),
            Source::File(_, name) => format!("frame {} of {name}", self.frame + 1),
            Source::Memory(_) => format!("frame {}", self.frame + 1),
        }
    }
}
