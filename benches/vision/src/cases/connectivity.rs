use super::{Case, case};
use crate::inputs::Inputs;
use hcv::prelude::*;
use hcv::{Error, Runtime};
use hcv_vision::Connectivity::{Eight, Four, Six, TwentySix};
use hcv_vision::*;

/// A row for each label: the area, the perimeter, the bounding box, the centroid, the ellipse's axes and the intensities.
fn measures<P: Channels>(mask: &Image<u8>, intensity: &Image<P>) -> Result<Image<f64>, Error> {
    let row = |region: &Region<P::With<f64>>| {
        let ([left, top, _], Shape { width, height, .. }) = (region.origin, region.shape);
        let ([x, y, _], [major, minor]) = (region.centroid, region.ellipse_axes());
        let [left, top, right, bottom] = [left, top, left + width, top + height].map(|edge| edge as f64);
        let geometry = [region.area as f64, region.perimeter, top, left, bottom, right, y, x, major, minor];
        [&geometry, region.min.channels(), region.max.channels(), region.mean.channels()].concat()
    };
    let rows = Vec::from_iter(measure(&label(mask, Eight), intensity)?.iter().map(row));
    Image::from_vec([rows.first().map_or(0, Vec::len), rows.len()], rows.concat())
}

/// Floods downwards from the brightest parts.
fn basins(image: &Image<f32>, mask: Option<&Image<u8>>, connectivity: Connectivity) -> Image<u32> {
    watershed(&rescale::<f32, _>(image, -1.0, 0.0), &label(&threshold(image, 0.96875), Six), mask, connectivity)
}

pub fn cases() -> Vec<Case> {
    let mut cases = vec![
        case("measure", |i| measures(&i.mask, &i.gray)),
        case("measure_rgb", |i| measures(&i.mask, &i.rgb)),
        case("fill_holes", |i| fill_holes(&i.mask, Four)),
        case("fill_holes_volume", |i| fill_holes(&i.volume_mask, Six)),
        case("distance", |i| distance_transform(&i.mask, 1.0)),
        case("distance_volume", |i| distance_transform(&i.volume_mask, [0.75, 1.25, 2.5])),
        case("watershed", |i| basins(&i.float, None, Four)),
        case("watershed_volume", |i| basins(&i.volume, Some(&i.volume_mask), TwentySix)),
    ];
    for (neighbours, connectivity) in [(4, Four), (8, Eight), (6, Six), (26, TwentySix)] {
        let mask =
            move |i: &Inputs| if matches!(connectivity, Four | Eight) { &i.mask } else { &i.volume_mask }.clone();
        cases.push(case(format!("label_{neighbours}"), move |i| label(&mask(i), connectivity)));
        let iterated = move |i: &Inputs| label_iteratively(Runtime::global()?, &mask(i), connectivity);
        cases.push(case(format!("label_iteratively_{neighbours}"), iterated));
    }
    cases
}
