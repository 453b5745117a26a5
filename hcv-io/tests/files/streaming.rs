//! Outputs that are written tile by tile.

use crate::support::{assert_near, assert_same, ramp};
use hcv_io::{Orientation, Picture, Pyramid, WriteOptions};
use tempfile::tempdir;

#[test]
fn tiles_keep_the_pixels_the_geometry_and_the_hints() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.tif");
    let tiled = WriteOptions::default().tile_side(16);
    for pixels in [
        ramp([37, 50, 1], |v| v as u8),
        ramp([37, 20, 3], |v| v as i16),
        ramp([33, 17, 2], |v| v as f64),
        ramp([20, 35, 1], |v| [v as u8, 3, (v >> 3) as u8]),
        ramp([20, 35, 1], |v| [v as u16, 3, (v >> 3) as u16, 9]),
    ] {
        let mut picture = Picture::from(pixels);
        picture.spacing = Some([25.4 / 300.0, 0.00025, 2.5]);
        picture.orientation = Some(Orientation::new([1.0, 2.0, 3.0], [[0., 1., 0.], [1., 0., 0.], [0., 0., -1.]]));
        picture.display.range = Some([2.0, 90.0]);
        picture.display.inverted = picture.pixels.channels() == 1;
        for options in [tiled, tiled.uncompressed(), tiled.pyramid(Pyramid::Mean)] {
            hcv_io::write_with(&path, &picture, options).unwrap();
            assert_eq!(std::fs::read(&path).unwrap()[2..4], 43u16.to_ne_bytes());
            let found = hcv_io::read(&path).unwrap();
            assert_same(&found.pixels, &picture.pixels);
            assert_near(&found.spacing.unwrap(), &picture.spacing.unwrap());
            assert_eq!((found.orientation, &found.display), (picture.orientation, &picture.display));
        }
    }
}
