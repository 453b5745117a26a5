//! Tells a file's images from their smaller levels, and both from thumbnails, labels and masks.

use super::directory::Directory;
use crate::error::{Result, error};
use std::collections::{BTreeMap, HashMap, HashSet};
use tiff::tags::Tag;

/// What the descriptions of an SVS file start with.
pub const APERIO: &str = "Aperio";
/// No side can be halved more often.
const MAX_LEVELS: usize = 32;
/// The bits of `NewSubfileType` for a mask, and for the photograph of a whole slide.
const NO_LEVEL: usize = 0b1100;

fn size(directory: &Directory) -> Result<[usize; 2]> {
    Ok([directory.integer(Tag::ImageWidth)?.unwrap_or(0), directory.integer(Tag::ImageLength)?.unwrap_or(0)])
}

fn tile(directory: &Directory) -> Result<Option<[usize; 2]>> {
    Ok(directory.integer(Tag::TileWidth)?.zip(directory.integer(Tag::TileLength)?).map(<[_; 2]>::from))
}

fn starts_with(directory: &Directory, tag: Tag, mark: &str) -> Result<bool> {
    Ok(directory.texts(tag)?.iter().any(|text| text.starts_with(mark)))
}

/// How many pixels a level of this image may be off its true size. Philips pads each level to whole tiles.
fn slack(image: &Directory) -> Result<[f64; 2]> {
    let tile = if starts_with(image, Tag::Software, "Philips")? { tile(image)? } else { None };
    Ok(tile.unwrap_or([1; 2]).map(|side| side as f64))
}

/// Whether `other` shows what `image` does, on a coarser grid.
fn is_reduced(image: &Directory, other: &Directory) -> Result<bool> {
    let (large, small) = (size(image)?, size(other)?);
    if large == small || (0..2).any(|axis| !(1..=large[axis]).contains(&small[axis])) {
        return Ok(false);
    }
    for tag in [Tag::SamplesPerPixel, Tag::BitsPerSample, Tag::SampleFormat] {
        if image.integer(tag)?.unwrap_or(1) != other.integer(tag)?.unwrap_or(1) {
            return Ok(false);
        }
    }
    // Some scale must give both sides, but for their rounding at each halving.
    let slack = slack(image)?;
    let scale = |axis: usize, sign: f64| (small[axis] as f64 + sign * slack[axis]) / large[axis] as f64;
    let is_in_proportion = scale(0, -1.0) <= scale(1, 1.0) && scale(1, -1.0) <= scale(0, 1.0);
    Ok(is_in_proportion && other.integer(Tag::NewSubfileType)?.unwrap_or(0) & NO_LEVEL == 0)
}

/// The directories that are not marked as a level, a thumbnail or a mask. A preview may have its image as a SubIFD.
pub fn images(chain: &[Directory]) -> Result<Vec<Directory>> {
    let width = |directory: &Directory| directory.integer(Tag::ImageWidth);
    let (mut images, mut seen) = (Vec::new(), HashSet::new());
    for parent in chain {
        if parent.find(Tag::SubIfd).is_none() {
            images.extend((!parent.is_auxiliary()?).then(|| parent.clone()));
            continue;
        }
        // Not every writer marks its previews and levels, so the widest of a family is the image.
        let mut family = Vec::new();
        for directory in [parent.clone()].into_iter().chain(parent.children(&mut seen)?) {
            if !directory.is_auxiliary()? {
                family.push((width(&directory)?, directory));
            }
        }
        let widest = family.iter().map(|(width, _)| *width).max();
        family.retain(|(width, _)| Some(*width) == widest);
        if family.len() > 1 {
            return Err(error!(Unsupported, "a TIFF page with several full images in its SubIFDs is not supported"));
        }
        images.extend(family.into_iter().map(|(_, directory)| directory));
    }
    if images.is_empty() {
        // A level that was saved on its own keeps its mark, on each of its planes.
        let widths = chain.iter().map(width).collect::<Result<Vec<_>>>()?;
        let widest = widths.iter().max();
        images
            .extend(chain.iter().zip(&widths).filter(|&(_, width)| Some(width) == widest).map(|(one, _)| one.clone()));
    }
    Ok(images)
}

/// The pages of the main chain that may be levels, by the identity of their image.
#[derive(Default)]
pub struct Pyramids(HashMap<[usize; 2], Vec<Directory>>);

impl Pyramids {
    /// Gives each of `images`, which are alike, a page of each size of which `others` have as many.
    fn share(&mut self, images: &[Directory], others: &[Directory]) -> Result {
        let mut by_size = BTreeMap::<_, Vec<_>>::new();
        for other in others {
            // A tiled image has tiled levels. Scanners store thumbnails and labels in strips.
            if tile(other)?.is_some() || tile(&images[0])?.is_none() {
                by_size.entry(size(other)?).or_default().push(other);
            }
        }
        for level in by_size.values().filter(|level| level.len() == images.len()) {
            for (image, &page) in images.iter().zip(level) {
                self.0.entry(image.identity()).or_default().push(page.clone());
            }
        }
        Ok(())
    }

    /// Parts a chain into runs of images of one size, each with the pages that `belong` to its first. It gives the images.
    fn part(
        &mut self,
        chain: &[Directory],
        belongs: impl Fn(&Directory, &Directory) -> Result<bool>,
    ) -> Result<Vec<Directory>> {
        let (mut images, mut others, mut first) = (Vec::new(), Vec::new(), 0);
        for page in chain {
            if let Some(image) = images.get(first) {
                if belongs(image, page)? {
                    others.push(page.clone());
                    continue;
                } else if size(image)? != size(page)? {
                    self.share(&images[first..], &std::mem::take(&mut others))?;
                    first = images.len();
                }
            }
            images.push(page.clone());
        }
        self.share(&images[first..], &others)?;
        Ok(images)
    }

    /// Notes the levels that are marked as such, as those of libvips are.
    pub fn add_marked(&mut self, chain: &[Directory]) -> Result {
        if chain.iter().any(|page| page.is_auxiliary().unwrap_or(false)) {
            self.part(chain, |image, page| Ok(page.is_auxiliary()? && size(page)? != size(image)?))?;
        }
        Ok(())
    }

    /// Notes the levels that scanners leave unmarked, and leaves out those and Aperio's thumbnail and label.
    pub fn without_unmarked(&mut self, pages: Vec<Directory>) -> Result<Vec<Directory>> {
        if tile(&pages[0])?.is_none() {
            return Ok(pages);
        }
        let is_aperio = starts_with(&pages[0], Tag::ImageDescription, APERIO)?;
        let images = self.part(&pages, |image, page| match (tile(image)?, tile(page)?) {
            (Some(_), Some(_)) => Ok(size(page)?[0] <= size(image)?[0].div_ceil(2) && is_reduced(image, page)?),
            (_, own) => Ok(is_aperio && own.is_none()),
        })?;
        let images: HashSet<_> = images.iter().map(Directory::identity).collect();
        let levels: HashSet<_> = self.0.values().flatten().map(Directory::identity).collect();
        let mut kept = Vec::new();
        for page in pages {
            // Smaller pages that are too many or too few to be levels are images.
            if images.contains(&page.identity()) || tile(&page)?.is_some() && !levels.contains(&page.identity()) {
                kept.push(page);
            }
        }
        Ok(kept)
    }

    /// An image's levels, from the largest: among its SubIFDs, and in the main chain.
    pub fn levels(&self, image: &Directory) -> Result<Vec<Directory>> {
        let mut candidates = self.0.get(&image.identity()).cloned().unwrap_or_default();
        let listed = image.list(Tag::SubIfd)?;
        for &start in listed.iter().filter(|&&start| start != 0).take(MAX_LEVELS) {
            candidates.push(Directory::at(&image.file, start)?);
        }
        // SubIFDs may be chained and not listed, and the chain may go on to those of the next page.
        while let ([_], Some(last)) = (&listed[..], candidates.last())
            && candidates.len() < MAX_LEVELS
            && let Some(next) = last.next()?
            && size(&next)? < size(last)?
        {
            candidates.push(next);
        }
        let mut by_size = BTreeMap::new();
        for candidate in candidates {
            if is_reduced(image, &candidate)? {
                by_size.entry(size(&candidate)?).or_insert(candidate);
            }
        }
        Ok(by_size.into_values().rev().collect())
    }
}

/// The stored size of each level, and the size of its pixels in the image's.
///
/// Writers shrink by whole factors and round the sides, so the ratio of the sides is right only if no such factor fits.
pub fn grids(image: &Directory, levels: &[Directory]) -> Result<Vec<([usize; 2], [f64; 2])>> {
    let (full, slack) = (size(image)?.map(|side| side as f64), slack(image)?);
    let longer = usize::from(full[1] > full[0]);
    let (mut before, mut steps) = (full, [1.0; 2]);
    let mut grids = Vec::new();
    for level in levels {
        let own = size(level)?;
        let sides = own.map(|side| side as f64);
        let factor = (before[longer] / sides[longer]).round();
        let fits = factor > 1.0 && (0..2).all(|axis| (before[axis] / factor - sides[axis]).abs() < slack[axis]);
        steps = [0, 1].map(|axis| if fits { steps[axis] * factor } else { full[axis] / sides[axis] });
        before = sides;
        grids.push((own, steps));
    }
    Ok(grids)
}
