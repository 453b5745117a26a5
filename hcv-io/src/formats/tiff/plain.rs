//! Pages that no description orders.

use super::directory::Directory;
use super::page::{ColourMap, Page};
use super::range::MICRO_MANAGER;
use super::series::{Axis, Order, Series, Source};
use super::spacing;
use crate::error::{Result, error};
use crate::formats::Wanted;
use tiff::tags::Tag;

const MAKERS_TAGS: [(u16, &str); 4] =
    [(34412, "Zeiss LSM"), (34361, "Olympus FluoView"), (MICRO_MANAGER, "Micro-Manager"), (65420, "Hamamatsu NDPI")];
const MAKERS_TEXTS: [(&str, &str); 6] = [
    ("state.configPath", "ScanImage"),
    ("scanimage.SI", "ScanImage"),
    ("SI.hChannels", "ScanImage"),
    ("<PerkinElmer-QPI", "PerkinElmer QPI"),
    ("<MetaData>", "MetaSeries"),
    ("SCIFIO=", "SCIFIO"),
];

/// The program whose own metadata, which is not read, says which pages are channels or time points.
fn maker(directory: &Directory) -> Result<Option<&'static str>> {
    let texts = [directory.texts(Tag::ImageDescription)?, directory.texts(Tag::Software)?].concat();
    let by_tag = MAKERS_TAGS.into_iter().find(|&(code, _)| directory.find(Tag::Unknown(code)).is_some());
    let by_text = MAKERS_TEXTS.into_iter().find(|(mark, _)| texts.iter().any(|text| text.contains(mark)));
    Ok(by_tag.map(|(_, name)| name).or(by_text.map(|(_, name)| name)))
}

fn volume(directories: &[Directory]) -> Result<Series> {
    let first = Page::new(&directories[0], ColourMap::Palette)?;
    let planes = Order(vec![(Axis::Z, directories.len())]).planes(directories.iter().map(Source::whole).collect())?;
    let steps = spacing::of_tags(&directories[0])?.or(spacing::of_aperio(&directories[0])?);
    Ok(Series { steps, ..Series::new(planes, &first)? })
}

/// Pages that are alike are a volume, and otherwise each is a series.
pub fn series(directories: &[Directory], wanted: Wanted) -> Result<Vec<Series>> {
    if let (Some(name), count @ 2..) = (maker(&directories[0])?, directories.len()) {
        return Err(error!(Unsupported, "the order of {count} planes in a {name} TIFF file is not supported"));
    }
    let kind = |directory| Page::new(directory, ColourMap::Palette).map(|page| (page.layout, page.has_bands));
    let kinds = directories.iter().map(kind).collect::<Result<Vec<_>>>()?;
    if kinds.iter().all(|kind| *kind == kinds[0]) {
        return Ok(vec![volume(directories)?]);
    }
    wanted.allow(directories.len(), "TIFF pages that differ in size or type")?;
    directories.chunks(1).map(volume).collect()
}
