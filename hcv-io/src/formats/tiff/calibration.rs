//! ImageJ's functions from stored values to measured ones.

use crate::error::{Result, error};
use crate::memory;
use crate::raster::{Layout, Number, Raster};

/// ImageJ holds signed samples as unsigned ones with this added.
const BIAS: f64 = 32768.0;
/// The code of no function.
const NONE: usize = 20;

/// From the coefficients and a stored value to the measured one.
type Function = fn(&[f64], f64) -> f64;

#[derive(Clone)]
pub struct Calibration {
    function: Function,
    coefficients: Vec<f64>,
    /// It only takes the bias off.
    is_signed: bool,
    /// Negative results become 0, which ImageJ does only for samples of 8 bits.
    is_clipped: bool,
}

impl Calibration {
    /// `code` is the description's `cf`, and the coefficients are its `c0`, `c1` and so on.
    pub fn new(code: usize, mut coefficients: Vec<f64>, is_clipped: bool) -> Result<Option<Calibration>> {
        let (count, function): (usize, Function) = match code {
            0..=3 => (code + 2, |c, x| c.iter().rfold(0.0, |sum, coefficient| sum * x + coefficient)),
            4 => (2, |c, x| c[0] * (c[1] * x).exp()),
            5 => (2, |c, x| c[0] * x.powf(c[1])),
            6 => (2, |c, x| c[0] * (c[1] * x).ln()),
            7 => (4, |c, x| c[3] + (c[0] - c[3]) / (1.0 + (x / c[2]).powf(c[1]))),
            NONE => return Ok(None),
            _ => return Err(error!(Unsupported, "ImageJ's calibration function {code} is not supported")),
        };
        if coefficients.len() < count {
            return Err(error!(Invalid, "ImageJ's calibration function {code} needs {count} coefficients"));
        }
        coefficients.truncate(count);
        Ok(Some(Calibration {
            function,
            is_signed: code == 0 && coefficients == [-BIAS, 1.0],
            is_clipped,
            coefficients,
        }))
    }

    pub fn value(&self, stored: f64) -> f64 {
        (self.function)(&self.coefficients, stored)
    }

    /// What it makes of such samples. ImageJ calibrates only grey of 8 or 16 bits.
    pub fn layout(&self, stored: Layout) -> Option<Layout> {
        let number = if self.is_signed && stored.number.size() == 2 { Number::I16 } else { Number::F32 };
        let applies = stored.channels == 1 && matches!(stored.number, Number::U8 | Number::U16 | Number::I16);
        applies.then_some(Layout { number, ..stored })
    }

    pub fn applied(&self, stored: Raster<'static>) -> Result<Raster<'static>> {
        let Some(layout) = self.layout(stored.layout) else { return Ok(stored) };
        let bias = if stored.layout.number == Number::I16 { BIAS } else { 0.0 };
        let is_clipped = self.is_clipped && stored.layout.number == Number::U8;
        let values = stored.values().map(|value| self.value(value + bias));
        let values = values.map(|value| if is_clipped && value < 0.0 { 0.0 } else { value });
        let count = layout.checked_size(1)? / layout.number.size();
        let bytes = match layout.number {
            Number::I16 => memory::collected(count, values.map(|value| (value as i16).to_ne_bytes()))?.into_flattened(),
            _ => memory::collected(count, values.map(|value| (value as f32).to_ne_bytes()))?.into_flattened(),
        };
        Ok(Raster::new(layout, bytes))
    }
}
