//! Which resolutions measure the object.

use super::directory::Directory;
use super::pyramid::APERIO;
use crate::error::Result;
use crate::units::{CENTIMETRE, INCH, MICROMETRE};
use tiff::tags::Tag;

/// The dots per inch of screens, printers and office scanners.
const CUSTOMARY: [u16; 20] =
    [72, 75, 90, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 360, 400, 600, 720, 1200, 2400, 4800];

/// Millimetres from one pixel to the next, as far as a file says.
#[derive(Clone, Copy)]
pub struct Steps {
    pub across: [f64; 2],
    pub z: Option<f64>,
}

impl Steps {
    pub fn flat(across: [f64; 2]) -> Steps {
        Steps { across, z: None }
    }

    /// A volume has no spacing without its z, since any value for that would be invented.
    pub fn spacing(self, depth: usize) -> Option<[f64; 3]> {
        let [x, y] = self.across;
        let z = self.z.map(f64::abs).filter(|z| z.is_normal()).or((depth == 1).then_some(x))?;
        Some([x, y, z]).filter(crate::picture::usable)
    }
}

/// The reciprocals of the page's resolutions.
pub fn pitch(directory: &Directory) -> Result<Option<[f64; 2]>> {
    let resolutions = directory.ratio(Tag::XResolution)?.zip(directory.ratio(Tag::YResolution)?);
    Ok(resolutions.map(|(x, y)| [x.recip(), y.recip()]))
}

/// The millimetres in the page's `ResolutionUnit`, if that is metric. tifffile adds the last two.
pub fn metric_unit(directory: &Directory) -> Result<Option<f64>> {
    Ok(match directory.integer(Tag::ResolutionUnit)? {
        Some(3) => Some(CENTIMETRE),
        Some(4) => Some(1.0),
        Some(5) => Some(MICROMETRE),
        _ => None,
    })
}

/// Whether a step in millimetres is a printer's dots per inch, perhaps rounded to whole dots per centimetre.
pub fn is_for_print(step: f64) -> bool {
    let (per_inch, per_centimetre) = (INCH / step, CENTIMETRE / step);
    let is_whole = |value: f64| (value - value.round()).abs() < 0.02;
    let slack = if is_whole(per_centimetre) { 2.54 } else { 0.1 };
    let is_customary = CUSTOMARY.iter().any(|&dots| (per_inch - f64::from(dots)).abs() < slack);
    is_customary || (50.0..1200.0).contains(&per_inch) && is_whole(per_inch) && !is_whole(per_centimetre)
}

/// What the resolution tags alone say. Dots per inch are a wish for the printer, and a resolution of 1 is a writer's
/// default.
pub fn of_tags(directory: &Directory) -> Result<Option<Steps>> {
    let measured = pitch(directory)?.filter(|&pitch| pitch != [1.0; 2]).zip(metric_unit(directory)?);
    let across = measured.map(|(pitch, unit)| pitch.map(|step| step * unit));
    Ok(across.filter(|across| !across.iter().all(|&step| is_for_print(step))).map(Steps::flat))
}

/// Aperio's scanners give the micrometres per pixel among the fields of their description.
pub fn of_aperio(directory: &Directory) -> Result<Option<Steps>> {
    let texts = directory.texts(Tag::ImageDescription)?;
    // Programs that scale a slide copy its description, which then names another size.
    let side = |tag| directory.integer(tag).map(Option::unwrap_or_default);
    let size = format!("{}x{}", side(Tag::ImageWidth)?, side(Tag::ImageLength)?);
    let names_size = |text: &str| text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == size);
    let fields =
        texts.iter().filter(|text| text.starts_with(APERIO) && names_size(text)).flat_map(|text| text.split('|'));
    let value = fields.filter_map(|field| field.split_once('=')).find(|(key, _)| key.trim() == "MPP");
    Ok(value.and_then(|(_, value)| value.trim().parse().ok()).map(|step: f64| Steps::flat([step * MICROMETRE; 2])))
}
