//! Makes the wanted pictures from the planes of a file's series.

use super::page::Page;
use super::pyramid::{self, Pyramids};
use super::range;
use super::series::{Series, Source};
use super::stack::{SharedPlane, Slice, Stack};
use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::formats::Wanted;
use crate::levels::Level;
use crate::memory;
use crate::picture::Picture;
use crate::planes::{self, Index, Volume};
use crate::raster::{Layout, Number};
use crate::regions::Regions;
use std::collections::HashMap;
use std::sync::Arc;

/// What the pictures of a file share.
#[derive(Default)]
struct Known {
    pages: HashMap<[usize; 2], Arc<Page>>,
    planes: HashMap<([usize; 2], usize), SharedPlane>,
}

/// Checks every size before it decodes a pixel.
pub fn pictures(mut all: Vec<Series>, pyramids: &Pyramids, wanted: Wanted) -> Result<Vec<Picture>> {
    let mut volumes = Vec::new();
    let mut first_position = 0;
    for series in &mut all {
        let mut planes = std::mem::take(&mut series.planes);
        planes.iter_mut().for_each(|plane| plane.index.series += first_position);
        let own = planes::volumes(planes)?;
        first_position = own.last().map_or(first_position, |last| last.index.series + 1);
        memory::grow(&mut volumes, own.len())?;
        let series = &*series;
        volumes.extend(own.into_iter().map(|volume| (series, volume)));
    }
    wanted.allow_indices(volumes.iter().map(|(_, volume)| volume.index))?;
    let has_several = volumes.len() > 1;
    let volumes = wanted.select(volumes, |(_, volume)| volume.index)?;

    let mut known = Known::default();
    let mut stacks = memory::room(volumes.len())?;
    for (series, Volume { index, slices }) in &volumes {
        let slices = slices.iter().map(|source| known.slice(series, source, wanted.at_once)).collect::<Result<_>>()?;
        stacks.push(Stack::new(slices, series.calibration.as_ref(), has_several.then(|| name(*index)))?);
    }
    drop(known);
    // A shared plane holds all its bands, which is waste if only one is wanted.
    for slice in stacks.iter_mut().flat_map(|stack| &mut stack.slices) {
        slice.shared.take_if(|plane| Arc::strong_count(plane) == 1);
    }
    wanted.check_size(stacks.iter().map(Stack::layout))?;

    let mut pictures = memory::room(volumes.len())?;
    for ((series, volume), stack) in volumes.iter().zip(stacks) {
        let name = has_several.then(|| name(volume.index));
        let levels = if wanted.at_once { Vec::new() } else { levels(&stack, pyramids, name)? };
        pictures.push(Picture { levels: wanted.levels(levels), ..picture(series, volume, stack, wanted)? });
    }
    Ok(pictures)
}

fn name(Index { series, time, channel }: Index) -> String {
    format!("series {series}, time {time}, channel {channel}")
}

impl Known {
    fn slice(&mut self, series: &Series, source: &Source, shares: bool) -> Result<Slice> {
        let (identity, shift, band) = (source.directory.identity(), source.shift, source.band);
        let page = match self.pages.get(&identity) {
            Some(page) => page.clone(),
            None => Arc::new(Page::new(&source.directory, series.map)?),
        };
        self.pages.insert(identity, page.clone());
        let shape = page.chunks.layout.shape;
        if series
            .size
            .into_iter()
            .zip([shape.width, shape.height])
            .any(|(said, found)| said.is_some_and(|s| s != found))
        {
            return Err(error!(Invalid, "a page of {shape} contradicts the SizeX and SizeY of its OME-XML"));
        } else if series.bands.map_or(page.has_bands, |bands| bands != page.layout.channels) {
            return Err(error!(Invalid, "a page of {} has other channels than the first of its series", page.layout));
        }
        let shares = shares && band.is_some() && !page.has_separate_bands();
        Ok(Slice {
            shared: shares.then(|| self.planes.entry((identity, shift)).or_default().clone()),
            page,
            shift,
            band,
        })
    }
}

/// The levels that the first slice has. One that another slice lacks is an error when it is asked for.
fn levels(stack: &Stack, pyramids: &Pyramids, name: Option<String>) -> Result<Vec<Level>> {
    let first = &stack.slices[0].page;
    let own = pyramids.levels(first.directory())?;
    if own.is_empty() || stack.slices.iter().any(|slice| slice.shift > 0) {
        return Ok(Vec::new());
    }
    let all = stack.slices.iter().map(|slice| pyramids.levels(slice.page.directory())).collect::<Result<Vec<_>>>()?;
    let level = |(place, (mut size, mut steps)): (usize, ([usize; 2], [f64; 2]))| {
        if first.is_transposed() {
            size.reverse();
            steps.reverse();
        }
        let shape = [size[0], size[1], stack.slices.len()].into();
        let label = Vec::from_iter(name.clone().into_iter().chain([format!("level {}", place + 1)])).join(", ");
        let slice = |(slice, levels): (&Slice, &Vec<_>)| {
            let page = slice.page.level(levels.get(place).ok_or_else(|| error!(Invalid, "a slice lacks it"))?)?;
            Ok(Slice { page: page.into(), shift: 0, band: slice.band, shared: None })
        };
        let slices = stack.slices.iter().zip(&all).map(slice).collect::<Result<Vec<_>>>();
        let regions = slices.map_err(|error| error.within(&label)).and_then(|slices| {
            let level = Stack::new(slices, stack.calibration.as_ref(), Some(label.clone()))?;
            if level.layout() != (Layout { shape, ..stack.layout() }) {
                return Err(error!(Invalid, "{label} is {}, which does not fit {}", level.layout(), stack.layout()));
            }
            Ok(Arc::new(level) as Arc<dyn Regions>)
        });
        Level { shape, steps: [steps[0], steps[1], 1.0], regions }
    };
    Ok(pyramid::grids(first.directory(), &own)?.into_iter().enumerate().map(level).collect())
}

fn display(series: &Series, volume: &Volume<Source>, stack: &Stack) -> Result<DisplayHints> {
    let channel = series.channels.get(volume.index.channel).cloned().unwrap_or_default();
    let own = stack.slices[0].page.display()?;
    let (mut range, mut claims) = (channel.range.or(series.range), Vec::new());
    if range.is_none() {
        claims = range::claims(series.depth, &volume.slices, stack.stored.number);
        if claims.is_empty() { range = own.range } else { claims.extend(own.range) }
    }
    let mut display = DisplayHints { range, claims, ..channel.colours.unwrap_or(own) };
    if let Some(calibration) = &stack.calibration {
        // ImageJ shows the stored values, so the hints follow them through the function.
        let calibrated = |range: [f64; 2]| {
            let [a, b] = range.map(|stored| calibration.value(stored));
            Some([a.min(b), a.max(b)]).filter(|[a, b]| (b - a).is_normal())
        };
        display.inverted ^= calibration.value(1.0) > calibration.value(255.0);
        display.range = range.or((stack.stored.number == Number::U8).then_some([0.0, 255.0])).and_then(calibrated);
        // The ends are rounded as the pixels are, so that they hold the same samples.
        let rounded = |range: [f64; 2]| range.map(|end| f64::from(end as f32));
        display.claims = display.claims.into_iter().filter_map(calibrated).map(rounded).collect();
    }
    Ok(display)
}

fn picture(series: &Series, volume: &Volume<Source>, stack: Stack, wanted: Wanted) -> Result<Picture> {
    let mut display = display(series, volume, &stack)?;
    let spacing = series.steps.and_then(|steps| steps.spacing(volume.slices.len()));
    let spacing = spacing.map(|[x, y, z]| if stack.slices[0].page.is_transposed() { [y, x, z] } else { [x, y, z] });
    let picture = wanted.picture(Arc::new(stack))?;
    if wanted.at_once && !display.claims.is_empty() {
        let raster = picture.pixels.raster()?;
        let holds = |&[least, greatest]: &[f64; 2]| !raster.values().any(|value| value < least || value > greatest);
        display.range = std::mem::take(&mut display.claims).into_iter().find(holds);
    }
    Ok(Picture {
        spacing,
        orientation: series.orientation,
        index: volume.index,
        series: series.name.clone(),
        channel_name: series.channels.get(volume.index.channel).and_then(|channel| channel.name.clone()),
        display,
        ..picture
    })
}
