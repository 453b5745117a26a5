//! The outlines of the nuclei, over their picture.

use crate::Result;
use hcv::prelude::*;
use hcv_io::Pixels;
use hcv_vision::rescale;

/// Green stands out from the pink, blue and brown of a slide.
const OUTLINE: [u8; 3] = [0, 220, 0];

#[stencil(radius = 1)]
fn outlined(labels: Window<u32>, colour: [u8; 3]) -> [u8; 3] {
    let own = labels.center();
    let differs =
        labels.at(-1, 0) != own || labels.at(1, 0) != own || labels.at(0, -1) != own || labels.at(0, 1) != own;
    if own != 0 && differs { OUTLINE } else { colour }
}

/// The picture is stretched from `black` to `white`, since a camera seldom fills its 16 bits.
pub fn draw(pixels: &Pixels, [black, white]: [f32; 2], labels: &Image<u32>) -> Result<Image<[u8; 3]>> {
    let gain = Some(255.0 / (white - black)).filter(|gain| gain.is_finite()).unwrap_or(0.0);
    Ok(outlined::apply(labels, &rescale::<u8, _>(&pixels.to_rgb_f32()?, gain, -gain * black)))
}
