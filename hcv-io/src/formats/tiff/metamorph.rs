//! MetaMorph's STK files, which have one directory and a record for each plane.

use super::directory::{Directory, text};
use super::page::{ColourMap, Page};
use super::series::{Series, sources};
use super::spacing::Steps;
use crate::error::{Result, error};
use crate::memory;
use crate::planes::{Index, Plane};
use crate::units::{MICROMETRE, millimetres};
use std::collections::HashMap;
use tiff::tags::Tag;

/// Pairs of a setting's code and its value or offset.
const SETTINGS: Tag = Tag::Unknown(33628);
/// For each plane, its distance from the one before and two time stamps.
pub const RECORDS: Tag = Tag::Unknown(33629);
const RECORD_SIZE: usize = 24;
const WAVELENGTHS: Tag = Tag::Unknown(33630);

const IS_CALIBRATED: u64 = 3;
const X_STEP: u64 = 4;
const Y_STEP: u64 = 5;
const UNIT: u64 = 6;

fn across(directory: &Directory) -> Result<Option<[f64; 2]>> {
    let file = &directory.file;
    let Some(entry) = directory.find(SETTINGS) else { return Ok(None) };
    let pairs = file.bytes(entry.offset(), entry.count.saturating_mul(8))?;
    let setting = |code| {
        let pair = pairs.chunks_exact(8).find(|pair| file.number(&pair[..4]) == code)?;
        Some(file.number(&pair[4..]) as usize)
    };
    let [Some(1..), Some(x), Some(y), Some(name)] = [IS_CALIBRATED, X_STEP, Y_STEP, UNIT].map(setting) else {
        return Ok(None);
    };
    let length = file.size_at(name, 4)?;
    let unit = millimetres(&text(&file.bytes(name + 4, length)?));
    let steps = [file.ratio(&file.bytes(x, 8)?), file.ratio(&file.bytes(y, 8)?)];
    Ok(unit.map(|unit| steps.map(|step| step * unit)))
}

pub fn series(directories: &[Directory]) -> Result<Series> {
    let first = &directories[0];
    let file = &first.file;
    let entry = first.find(RECORDS).filter(|entry| entry.count > 0);
    let entry = entry.ok_or_else(|| error!(Invalid, "its MetaMorph tag lists no plane"))?;
    let page = Page::new(first, ColourMap::Display)?;
    let sources = sources(directories, &page, entry.count, "its MetaMorph tag")?;
    let records = file.bytes(entry.offset(), entry.count * RECORD_SIZE)?;

    // The distance is signed, and the first plane has no plane before it.
    let distance = |record: &[u8]| f64::from(file.number(&record[..4]) as i32) / file.number(&record[4..8]) as f64;
    let distances: Vec<_> = records.chunks_exact(RECORD_SIZE).skip(1).map(distance).collect();
    let is_volume = distances.iter().any(|distance| distance.is_normal());
    let wavelengths = first.find(WAVELENGTHS).map(|entry| entry.bytes()).transpose()?.unwrap_or_default();

    // Each wavelength has its channel, and the count of its planes so far.
    let mut seen = HashMap::new();
    let mut planes = memory::room(sources.len())?;
    for (turn, source) in sources.into_iter().enumerate() {
        let wavelength = wavelengths.get(8 * turn..8 * turn + 8).map(|bytes| file.ratio(bytes).to_bits());
        let known = seen.len();
        let (channel, count) = seen.entry(wavelength).or_insert((known, 0));
        let (time, z) = if is_volume { (0, *count) } else { (*count, 0) };
        planes.push(Plane { index: Index { series: 0, time, channel: *channel }, z, source });
        *count += 1;
    }
    let is_even = seen.len() == 1 && distances.windows(2).all(|two| (two[0] - two[1]).abs() <= 0.05 * two[0].abs());
    let z = is_even.then(|| MICROMETRE * distances.iter().sum::<f64>() / distances.len() as f64);
    Ok(Series { steps: across(first)?.map(|across| Steps { across, z }), ..Series::new(planes, &page)? })
}
