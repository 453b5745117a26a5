//! What a file says of the greatest value that its unsigned samples can have.

use super::directory::Directory;
use super::series::Source;
use crate::raster::Number;
use serde_json::Value;
use tiff::tags::Tag;

/// The JSON that Micro-Manager gives each page.
pub const MICRO_MANAGER: u16 = 51123;

fn camera_depth(directory: &Directory) -> Option<usize> {
    let json: Value = serde_json::from_str(directory.texts(Tag::Unknown(MICRO_MANAGER)).ok()?.first()?).ok()?;
    match &json["BitDepth"] {
        Value::String(text) => text.parse().ok(),
        number => number.as_u64()?.try_into().ok(),
    }
}

/// Some writers give each page its own `MaxSampleValue`, some put 255 for any depth, and some put no integer.
fn greatest_sample(slices: &[Source]) -> Option<f64> {
    let of_page = |source: &Source| source.directory.list(Tag::MaxSampleValue).ok()?.into_iter().max();
    let greatest = slices.iter().try_fold(0, |greatest, source| Some(of_page(source)?.max(greatest)))?;
    (256..65535).contains(&greatest).then_some(greatest as f64)
}

/// From `depth` bits, and then from the tags of the slices. Each counts only if no sample exceeds it, since some
/// cameras put their bits at the top of a word.
pub fn claims(depth: Option<usize>, slices: &[Source], number: Number) -> Vec<[f64; 2]> {
    if !matches!(number, Number::U16 | Number::U32) {
        return Vec::new();
    }
    let depths = [depth, camera_depth(&slices[0].directory)].into_iter().flatten();
    let shallow = depths.filter(|bits| (1..8 * number.size()).contains(bits));
    let claims = shallow.map(|bits| f64::from((1u32 << bits) - 1)).chain(greatest_sample(slices));
    claims.map(|greatest| [0.0, greatest]).collect()
}
