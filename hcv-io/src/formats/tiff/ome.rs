//! OME-XML, which places each plane of each image in a directory of this file or of another.

use super::directory::Directory;
use super::imagej;
use super::ome_set::{Set, children, parse};
use super::page::{ColourMap, Page};
use super::series::{Axis, Channel, Order, Series, Source};
use super::spacing::Steps;
use crate::error::{Result, error};
use crate::memory;
use crate::units::millimetres;
use roxmltree::Node;
use std::path::Path;

/// `directories` are those of the file at `path`, and none if that is a companion file.
pub fn series(xml: &str, path: &Path, directories: Vec<Directory>) -> Result<Vec<Series>> {
    let own = parse(xml)?;
    let mut set = Set::new(path, own.root_element(), directories);
    let Some(pointer) = children(own.root_element(), "BinaryOnly").next() else {
        return images(own.root_element(), set);
    };
    let xml = set.metadata(pointer)?;
    images(parse(&xml)?.root_element(), set)
}

fn images(root: Node, mut set: Set) -> Result<Vec<Series>> {
    if root.descendants().any(|node| node.tag_name().name() == "ModuloAlongZ") {
        return Err(error!(Unsupported, "OME-XML that folds another axis into z (ModuloAlongZ) is not supported"));
    }
    let is_stored =
        |pixels: &Node| pixels.tag_name().name() == "Pixels" && children(*pixels, "MetadataOnly").count() == 0;
    let all: Vec<_> =
        root.descendants().filter(is_stored).map(|pixels| image(pixels, &mut set)).collect::<Result<_>>()?;
    if all.is_empty() {
        return Err(error!(Invalid, "its OME-XML has no image"));
    }
    set.check_placed()?;
    Ok(all)
}

fn number(node: Node, name: &str) -> Result<Option<usize>> {
    let invalid = |text| error!(Invalid, "its OME-XML has {name}=\"{text}\", which is no count");
    node.attribute(name).map(|text| text.trim().parse().map_err(|_| invalid(text))).transpose()
}

/// `SizeC` counts samples, of which a page may hold several.
fn order(pixels: Node, samples: usize) -> Result<Order> {
    let letters = pixels.attribute("DimensionOrder").unwrap_or_default();
    if !["XYZCT", "XYZTC", "XYCZT", "XYCTZ", "XYTZC", "XYTCZ"].contains(&letters) {
        return Err(error!(Invalid, "its OME-XML has DimensionOrder=\"{letters}\", which is no order"));
    }
    let axis = |letter: char| {
        let length = number(pixels, &format!("Size{letter}"))?.unwrap_or(1).max(1);
        Ok(match letter {
            'Z' => (Axis::Z, length),
            'T' => (Axis::Time, length),
            _ => (Axis::Channel, length.div_ceil(samples)),
        })
    };
    Ok(Order(letters[2..].chars().map(axis).collect::<Result<_>>()?))
}

/// The turn of the first plane of a `TiffData` element.
fn first_turn(data: Node, order: &Order) -> Result<usize> {
    order.0.iter().try_rfold(0usize, |turn, &(axis, length)| {
        let name = match axis {
            Axis::Z => "FirstZ",
            Axis::Time => "FirstT",
            _ => "FirstC",
        };
        match number(data, name)?.unwrap_or(0) {
            place if place < length => Ok(turn.saturating_mul(length).saturating_add(place)),
            place => Err(error!(Invalid, "its OME-XML has {name}=\"{place}\" on an axis of {length}")),
        }
    })
}

/// Directories of one file that hold successive planes.
struct Run<'a> {
    data: Node<'a, 'a>,
    file: usize,
    first: usize,
    /// Without it, the run goes on while there are directories and planes.
    count: Option<usize>,
}

fn runs<'a>(pixels: Node<'a, 'a>, set: &mut Set) -> Result<Vec<Run<'a>>> {
    let mut runs = Vec::new();
    for data in children(pixels, "TiffData") {
        let first = number(data, "IFD")?;
        let count = number(data, "PlaneCount")?.or(number(data, "NumPlanes")?).or(first.map(|_| 1));
        if count != Some(0) {
            runs.push(Run { data, file: set.file(children(data, "UUID").next())?, first: first.unwrap_or(0), count });
        }
    }
    if runs.is_empty() {
        runs.push(Run { data: pixels, file: set.file(None)?, first: set.first_unused(), count: None });
    }
    Ok(runs)
}

fn steps(pixels: Node) -> Option<Steps> {
    let step = |axis: char| {
        let unit = pixels.attribute(&*format!("PhysicalSize{axis}Unit")).unwrap_or("um");
        Some(pixels.attribute(&*format!("PhysicalSize{axis}"))?.trim().parse::<f64>().ok()? * millimetres(unit)?)
    };
    Some(Steps { across: [step('X')?, step('Y')?], z: step('Z') })
}

fn image(pixels: Node, set: &mut Set) -> Result<Series> {
    let runs = runs(pixels, set)?;
    let first = Page::new(&set.take(runs[0].file, runs[0].first)?, ColourMap::Display)?;
    let stored = first.chunks.layout;
    let order = order(pixels, stored.channels)?;
    set.count_planes(order.count())?;

    let mut planes = Vec::new();
    for run in runs {
        let turns = first_turn(run.data, &order)?..order.count();
        let count = run.count.unwrap_or(turns.len().min(set.length(run.file).saturating_sub(run.first)));
        if count > turns.len() {
            return Err(error!(Invalid, "a TiffData of its OME-XML has {count} planes, and {} fit", turns.len()));
        }
        for (turn, index) in turns.zip(run.first..).take(count) {
            memory::grow(&mut planes, 1)?;
            planes.push(order.plane(turn, Source::whole(&set.take(run.file, index)?)));
        }
    }
    if planes.len() < order.count() {
        return Err(error!(
            Unsupported,
            "its OME-XML has {} pages, but only {} are there",
            order.count(),
            planes.len()
        ));
    }

    let name = |node: Node| node.attribute("Name").filter(|name| !name.is_empty()).map(String::from);
    let bands = if first.has_bands { stored.channels } else { 1 };
    let mut names = Vec::new();
    for channel in children(pixels, "Channel") {
        names.extend(std::iter::repeat_n(name(channel), number(channel, "SamplesPerPixel")?.unwrap_or(1).min(bands)));
    }
    // Micro-Manager gives the ranges in ImageJ's tags.
    let mut ranges = imagej::ranges(first.directory())?.into_iter();
    let channels = names.into_iter().map(|name| Channel { name, range: ranges.next().flatten(), colours: None });
    Ok(Series {
        name: pixels.parent_element().and_then(name),
        steps: steps(pixels),
        depth: number(pixels, "SignificantBits")?,
        channels: channels.collect(),
        size: [number(pixels, "SizeX")?, number(pixels, "SizeY")?],
        ..Series::new(planes, &first)?
    })
}
