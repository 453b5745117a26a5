//! The outlines of the nuclei, over their picture.

use crate::Result;
use hcv::prelude::*;
use hcv_io::Picture;

/// Green stands out from the pink, blue and brown of a slide.
const OUTLINE: [u8; 3] = [0, 220, 0];

#[stencil(radius = 1)]
fn outlined(labels: Window<u32>, colour: [u8; 3]) -> [u8; 3] {
    let own = labels.center();
    let differs =
        labels.at(-1, 0) != own || labels.at(1, 0) != own || labels.at(0, -1) != own || labels.at(0, 1) != own;
    if own != 0 && differs { OUTLINE } else { colour }
}

/// The picture keeps its colour table and inversion, but is stretched to `range`, since a camera seldom fills its 16 bits.
pub fn draw(picture: &Picture, range: [f32; 2], labels: &Image<u32>) -> Result<Image<[u8; 3]>> {
    let mut stretched = picture.clone();
    stretched.display.range = Some(range.map(f64::from));
    Ok(outlined::apply(labels, &stretched.to_rgb8()?))
}
