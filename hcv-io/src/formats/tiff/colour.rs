//! Palettes, display tables and premultiplied alpha.

use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::memory;
use crate::raster::{Layout, Number, Raster};

/// The colours of a `ColorMap` tag, which lists every red, then every green, then every blue.
pub fn palette(map: &[usize]) -> Vec<[u8; 3]> {
    // Entries have 16 bits, but some writers store 8.
    let shift = if map.iter().all(|&entry| entry < 256) { 0 } else { 8 };
    let count = map.len() / 3;
    (0..count).map(|index| [0, 1, 2].map(|channel| (map[channel * count + index] >> shift) as u8)).collect()
}

/// The hints that show these colours from the least value to the greatest. A grey ramp needs no table.
pub fn hints(colours: &[[u8; 3]]) -> DisplayHints {
    let Some(last) = colours.len().checked_sub(1) else { return DisplayHints::default() };
    let table: [[u8; 3]; 256] = std::array::from_fn(|level| colours[level * last / 255]);
    let is_ramp = |flip: u8| (0..=255).zip(table).all(|(level, colour)| colour == [level ^ flip; 3]);
    let inverted = is_ramp(u8::MAX);
    DisplayHints { inverted, table: (!inverted && !is_ramp(0)).then(|| Box::new(table)), ..DisplayHints::default() }
}

/// A palette with a colour for every index of `bits`.
pub fn full_palette(map: &[usize], bits: usize) -> Result<Vec<[u8; 3]>> {
    if map.len() != 3 << bits {
        return Err(error!(Invalid, "the TIFF palette has {} entries where {} are needed", map.len(), 3 << bits));
    }
    Ok(palette(map))
}

pub fn looked_up(indices: &Raster, colours: &[[u8; 3]]) -> Result<Raster<'static>> {
    let shape = indices.layout.shape;
    let pixels = memory::collected(indices.layout.pixels(), indices.values().map(|index| colours[index as usize]))?;
    Ok(Raster::new(Layout::new(shape, Number::U8, 3), pixels.into_flattened()))
}

/// Divides colours by their alpha, which is the last sample and is `opaque` at most.
pub fn unmultiply(raster: &mut Raster, opaque: f64) {
    let Layout { number, channels, .. } = raster.layout;
    for pixel in raster.bytes.to_mut().chunks_exact_mut(number.size() * channels) {
        let (colours, alpha) = pixel.split_at_mut(number.size() * (channels - 1));
        let alpha = number.value(alpha);
        for sample in colours.chunks_exact_mut(number.size()).filter(|_| alpha > 0.0) {
            let value = number.value(sample) * opaque / alpha;
            match number {
                Number::U8 => sample[0] = value.round().min(opaque) as u8,
                Number::U16 => sample.copy_from_slice(&(value.round().min(opaque) as u16).to_ne_bytes()),
                _ => sample.copy_from_slice(&(value as f32).to_ne_bytes()),
            }
        }
    }
}
