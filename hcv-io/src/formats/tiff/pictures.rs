//! Decodes the planes of a file's series into pictures.

use super::range;
use super::series::{Series, Source};
use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::formats::Wanted;
use crate::memory;
use crate::picture::Picture;
use crate::planes::{self, Volume};
use crate::raster::{Layout, MAX_BYTES, Number, Raster};
use std::rc::Rc;

/// Checks every size before it decodes a pixel.
pub fn pictures(mut all: Vec<Series>, wanted: Wanted) -> Result<Vec<Picture>> {
    let mut sorted = Vec::new();
    let mut first_position = 0;
    for series in &mut all {
        let mut planes = std::mem::take(&mut series.planes);
        planes.iter_mut().for_each(|plane| plane.index.series += first_position);
        let volumes = planes::volumes(planes)?;
        first_position = volumes.last().map_or(first_position, |last| last.index.series + 1);
        sorted.push((&*series, volumes));
    }
    let mut bytes = 0;
    for (series, volumes) in &sorted {
        for stored in volumes.iter().map(layout) {
            let stored = stored?;
            let calibrated = series.calibration.as_ref().and_then(|calibration| calibration.layout(stored));
            bytes += calibrated.unwrap_or(stored).checked_size(1)? as u64;
        }
    }
    if bytes > MAX_BYTES {
        return Err(error!(Limit, "its pages are past the limit of {} GiB", MAX_BYTES >> 30));
    }
    wanted.allow_indices(sorted.iter().flat_map(|(_, volumes)| volumes).map(|volume| volume.index))?;

    let mut pictures = Vec::new();
    for (series, volumes) in &sorted {
        memory::grow(&mut pictures, volumes.len())?;
        for (volume, bytes) in volumes.iter().zip(samples(volumes)?) {
            pictures.push(picture(series, volume, Raster::new(layout(volume)?, bytes))?);
        }
    }
    Ok(pictures)
}

fn layout(volume: &Volume<Source>) -> Result<Layout> {
    let first = volume.slices[0].layout();
    match volume.slices.iter().map(Source::layout).find(|&other| other != first) {
        Some(other) => Err(error!(Invalid, "one volume has a slice of {first} and a slice of {other}")),
        None => Ok(first.with_depth(volume.slices.len())),
    }
}

/// The samples of each volume. A page is decoded once, however many volumes take a band of it.
fn samples(volumes: &[Volume<Source>]) -> Result<Vec<Vec<u8>>> {
    let mut uses = memory::room(volumes.iter().map(|volume| volume.slices.len()).sum())?;
    for (index, volume) in volumes.iter().enumerate() {
        uses.extend(volume.slices.iter().enumerate().map(|(z, source)| (source, index, z)));
    }
    let plane = |source: &Source| (Rc::as_ptr(&source.page), source.shift);
    uses.sort_unstable_by_key(|&(source, ..)| plane(source));

    let mut all = memory::collected(volumes.len(), volumes.iter().map(|_| Vec::new()))?;
    for group in uses.chunk_by(|a, b| plane(a.0) == plane(b.0)) {
        let (first, index, _) = group[0];
        let raster = first.page.decode(first.shift)?;
        if group.len() == 1 && first.band.is_none() && volumes[index].slices.len() == 1 {
            all[index] = raster.bytes.into_owned();
            continue;
        }
        for &(source, index, z) in group {
            let length = source.layout().checked_size(1)?;
            if all[index].is_empty() {
                all[index] = memory::zeroed(length * volumes[index].slices.len())?;
            }
            copy(&raster, source.band, &mut all[index][z * length..][..length]);
        }
    }
    Ok(all)
}

fn copy(raster: &Raster, band: Option<usize>, slice: &mut [u8]) {
    let Some(band) = band else { return slice.copy_from_slice(&raster.bytes) };
    let size = raster.layout.number.size();
    for (sample, pixel) in slice.chunks_exact_mut(size).zip(raster.bytes.chunks_exact(raster.layout.pixel_size())) {
        sample.copy_from_slice(&pixel[band * size..][..size]);
    }
}

fn picture(series: &Series, volume: &Volume<Source>, mut raster: Raster<'static>) -> Result<Picture> {
    let page = &volume.slices[0].page;
    let channel = series.channels.get(volume.index.channel).cloned().unwrap_or_default();
    let own = page.display(series.map)?;
    let range =
        channel.range.or(series.range).or_else(|| range::stated(series.depth, &volume.slices, &raster)).or(own.range);
    let mut display = DisplayHints { range, ..channel.colours.unwrap_or(own) };
    if let Some(calibration) = series.calibration.as_ref().filter(|function| function.layout(raster.layout).is_some()) {
        // ImageJ shows the stored values, so the hints follow them through the function.
        let range = range.or((raster.layout.number == Number::U8).then_some([0.0, 255.0]));
        let ends = range.map(|range| range.map(|stored| calibration.value(stored)));
        raster = calibration.applied(raster)?;
        display.inverted ^= calibration.value(1.0) > calibration.value(255.0);
        display.range = ends.map(|[a, b]| [a.min(b), a.max(b)]).filter(|[a, b]| (b - a).is_normal());
    }
    let spacing = series.steps.and_then(|steps| steps.spacing(volume.slices.len()));
    Ok(Picture {
        spacing: spacing.map(|[x, y, z]| if page.is_transposed() { [y, x, z] } else { [x, y, z] }),
        orientation: series.orientation,
        index: volume.index,
        series: series.name.clone(),
        channel_name: channel.name,
        display,
        ..Picture::from_raster(raster)?
    })
}
