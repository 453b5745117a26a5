//! tifffile's descriptions, each of which gives the shape and the axes of the array that starts at its page.

use super::directory::Directory;
use super::page::{ColourMap, Page};
use super::series::{Axis, Order, Series, Source, sources};
use super::spacing;
use crate::error::{Result, error};
use crate::memory;
use crate::planes::{check_count, check_placed};
use serde_json::Value;
use tiff::tags::Tag;

const METADATA: &str = "its tifffile description";
/// The letter of an axis that has no meaning.
const UNNAMED: char = 'Q';

pub struct Array {
    /// The axes that are longer than 1, from the one that varies fastest.
    axes: Vec<(char, usize)>,
    /// Only its first plane has a directory.
    is_truncated: bool,
}

impl Array {
    pub fn of(directory: &Directory) -> Result<Option<Array>> {
        Ok(directory.texts(Tag::ImageDescription)?.iter().find_map(|text| Array::parse(text)))
    }

    fn parse(text: &str) -> Option<Array> {
        // Early versions wrote only the shape, as a Python tuple.
        let tuple = text.strip_prefix("shape=(").and_then(|rest| rest.trim_end().strip_suffix(')'));
        let rewritten = tuple.map(|lengths| format!(r#"{{"shape": [{}]}}"#, lengths.trim_end_matches(',')));
        let json: Value = serde_json::from_str(rewritten.as_deref().unwrap_or(text)).ok()?;
        let length = |value: &Value| usize::try_from(value.as_u64()?).ok().filter(|&length| length > 0);
        let shape: Vec<_> = json["shape"].as_array()?.iter().map(length).collect::<Option<_>>()?;
        let letters = json["axes"].as_str().filter(|letters| letters.len() == shape.len()).unwrap_or_default();
        let letters = letters.chars().rev().map(|letter| letter.to_ascii_uppercase()).chain(std::iter::repeat(UNNAMED));
        let axes = letters.zip(shape.into_iter().rev()).filter(|&(_, length)| length > 1).collect();
        Some(Array { axes, is_truncated: json["truncated"] == true })
    }

    fn unplaced(&self) -> crate::Error {
        let axes: Vec<_> = self.axes.iter().rev().map(|(letter, length)| format!("{letter} of {length}")).collect();
        let axes = axes.join(", ");
        error!(Unsupported, "{METADATA} has axes that cannot be placed ({axes}); name them from T, C, Z, Y and X")
    }

    /// The order of its planes, and whether each sample of a page is a plane.
    fn order(&self, page: &Page) -> Result<(Order, bool)> {
        let stored = page.chunks.layout;
        let mut within = vec![('X', stored.shape.width), ('Y', stored.shape.height)];
        let is_planar = page.directory().integer(Tag::PlanarConfiguration)? == Some(2);
        within.insert(if is_planar { 2 } else { 0 }, ('S', stored.channels));
        within.retain(|&(_, length)| length > 1);
        let Some((inner, outer)) = self.axes.split_at_checked(within.len()) else { return Err(self.unplaced()) };

        let mut axes = Vec::new();
        for (&(letter, length), &(role, needed)) in inner.iter().zip(&within) {
            match (role, letter) {
                _ if length != needed => return Err(self.unplaced()),
                _ if letter == role || letter == UNNAMED => {}
                ('S', _) => axes.push((letter, length)),
                // A page whose rows are slices or times is a picture as well.
                ('Y', 'Z' | 'T') if self.axes.iter().all(|&(letter, _)| letter != 'Y') => {}
                _ => return Err(self.unplaced()),
            }
        }
        let has_planes_as_samples = !axes.is_empty();
        axes.extend(outer);
        let place = |&(letter, length): &(char, usize)| match letter {
            'Z' | 'I' | UNNAMED => Some((Axis::Z, length)),
            'T' => Some((Axis::Time, length)),
            'C' | 'S' | 'E' => Some((Axis::Channel, length)),
            'R' | 'M' => Some((Axis::Position, length)),
            _ => None,
        };
        let axes: Option<Vec<_>> = axes.iter().map(place).collect();
        let axes = axes.filter(|axes| axes.iter().filter(|(axis, _)| *axis == Axis::Z).count() < 2);
        Ok((Order(axes.ok_or_else(|| self.unplaced())?), has_planes_as_samples))
    }

    /// Programs that crop or scale a picture copy its description, which then says nothing about it.
    pub fn describes(&self, page: &Page) -> bool {
        let stored = page.chunks.layout;
        let has = |extent: usize| extent == 1 || self.axes.iter().any(|&(_, length)| length == extent);
        [stored.shape.width, stored.shape.height, stored.channels].into_iter().all(has)
    }
}

/// Refuses a stack whose description cannot place its pages, but shows that they are no volume.
pub fn check_unused(directories: &[Directory]) -> Result {
    for directory in directories.iter().filter(|_| directories.len() > 1) {
        let axes = Array::of(directory)?.map(|array| array.axes).unwrap_or_default();
        if axes.iter().any(|&(letter, _)| !"XYZSIQ".contains(letter)) {
            return Err(error!(Invalid, "{METADATA} has times or channels, but does not fit its pages"));
        }
    }
    Ok(())
}

pub fn series(directories: &[Directory]) -> Result<Vec<Series>> {
    let mut all = Vec::new();
    let (mut rest, mut listed) = (directories, 0);
    while let Some(array) = rest.first().map(Array::of).transpose()?.flatten() {
        let first = Page::new(&rest[0], ColourMap::Palette)?;
        let (order, has_planes_as_samples) = array.order(&first)?;
        let bands = if has_planes_as_samples { first.layout.channels } else { 1 };
        let count = order.count() / bands;
        let own;
        (own, rest) = rest.split_at(if array.is_truncated { 1 } else { count.min(rest.len()) });
        listed = order.count().saturating_add(listed);
        check_count(listed)?;
        let mut sources = sources(own, &first, count, METADATA)?;
        if has_planes_as_samples {
            let split = |source: Source| (0..bands).map(move |band| Source { band: Some(band), ..source.clone() });
            sources = memory::collected(order.count(), sources.into_iter().flat_map(split))?;
        }
        let series = Series::new(order.planes(sources)?, &first)?;
        all.push(Series { steps: spacing::of_tags(&own[0])?, ..series });
    }
    check_placed(directories.len(), directories.len() - rest.len(), METADATA)?;
    Ok(all)
}
