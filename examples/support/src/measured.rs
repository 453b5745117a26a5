//! For pipelines that take bytes.

use hcv_io::Picture;

/// The picture without its colour table and inversion, so that its bytes are its measured values, scaled to its range.
pub fn measured(picture: &Picture) -> Picture {
    let mut plain = picture.with_pixels(picture.pixels.clone());
    plain.display.range = picture.display.range;
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_range_changes_the_bytes() {
        let mut picture = Picture::from(hcv::Image::from_vec([3, 1], vec![0u16, 819, 4095]).unwrap());
        picture.display.range = Some([0.0, 4095.0]);
        picture.display.inverted = true;
        picture.display.table = Some(Box::new([[9, 0, 0]; 256]));
        assert_eq!(measured(&picture).to_rgb8().unwrap().pixels().unwrap(), [[0; 3], [51; 3], [255; 3]]);
    }
}
