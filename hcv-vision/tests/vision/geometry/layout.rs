//! Margins, and planar images.

use crate::support::*;
use hcv::prelude::*;
use hcv_vision::*;

#[test]
fn margins_come_from_the_border() {
    for border in BORDERS {
        let image = noise::<u8>([5, 3, 2], 1).with_border(border);
        let table = image.table().unwrap();
        let expected = Image::from_fn([18, 6, 5], |x, y, z| table.at3(x as i32 - 12, y as i32 - 1, z as i32 - 2));
        let padded = pad(&image, [12, 1, 2], [1, 2, 1]);
        assert_eq!((padded.shape(), padded.border()), (expected.shape(), border));
        assert_eq!(padded.pixels().unwrap(), expected.pixels().unwrap());
    }
    assert_refused(&pad(&row(&[1u8]), usize::MAX, 1), "`pad` needs sides below 2^30");
    assert_refused(&pad(&row::<u8>(&[]), 1, 1), "no pixel to read");
}

#[test]
fn a_planar_image_holds_one_channel_after_another() {
    let planes = [0, 1, 2, 3].map(|seed| noise::<u8>([7, 3, 2], seed));
    let colours: Image<[u8; 4]> = Channels::merge(|channel| planes[channel].clone());
    let planar = to_planar(&colours);
    assert_eq!(planar.shape(), [7, 3, 8].into());
    assert_eq!(planar.pixels().unwrap(), planes.map(|plane| plane.to_vec().unwrap()).concat());
    assert_eq!(to_interleaved::<4, _>(&planar).pixels().unwrap(), colours.pixels().unwrap());
    assert_refused(&to_interleaved::<3, _>(&planar), "a multiple of 3 slices, but has 7x3x8");
}

#[test]
fn each_channel_has_its_own_mean_and_deviation() {
    let planar = noise::<u8>([7, 3, 4], 0);
    let plain = |(index, &v): (usize, &u8)| (f64::from(v) - [10.0, 100.0][index / 42]) / [3.0, 50.0][index / 42];
    let expected = Vec::from_iter(planar.pixels().unwrap().iter().enumerate().map(plain));
    assert_near(normalize_planar(&planar, [10.0, 100.0], [3.0, 50.0]).pixels().unwrap(), &expected, 1e-5);
    assert_refused(&normalize_planar(&planar, [0.0; 3], [1.0; 3]), "a multiple of 3 slices");
    assert_refused(&normalize_planar(&planar, [0.0; 2], [1.0, 0.0]), "deviations above 0");
    assert_refused(&normalize_planar(&planar, [0.0, f32::NAN], [1.0; 2]), "finite means");
}
