//! Pixels into and out of images.

use super::devices::{both, cpu};
use hcv::Error;
use hcv::prelude::*;
use image::{GrayImage, ImageBuffer, LumaA, Rgb, RgbImage, Rgba};

#[map]
fn swap([r, g, b]: [u8; 3]) -> [u8; 3] {
    [b, g, r]
}

#[test]
fn strided_rows_go_in_and_out_without_their_padding() {
    // The last row has no padding after it.
    let data = Vec::from_iter((0..5 * 20 + 17).map(|index| [index, 0, 255 - index]));
    for runtime in both() {
        let swapped = swap::apply(&Image::from_strided([17, 3, 2], &data, 20).unwrap());
        runtime.eval(&swapped).unwrap();
        let mut out = vec![[9; 3]; data.len()];
        swapped.eval_into(&mut out, 20).unwrap();
        let expected = data.iter().enumerate().map(|(index, &v)| if index % 20 < 17 { swap(v) } else { [9; 3] });
        assert_eq!(out, Vec::from_iter(expected));
    }
}

#[test]
fn rows_that_overlap_or_run_out_are_refused() {
    let image = Image::from_fn([4, 3], |_, _, _| 1u8);
    for (length, stride) in [(12, 3), (13, 5), (0, 4), (100, usize::MAX)] {
        let mut data = vec![0; length];
        assert!(matches!(Image::from_strided([4, 3], &data, stride), Err(Error::Shape { .. })));
        assert!(matches!(image.eval_into(&mut data, stride), Err(Error::Shape { .. })));
        assert!(!data.contains(&1));
    }
    for empty in [[0, 3], [3, 0]] {
        Image::<u8>::from_strided(empty, &[], 0).unwrap().eval_into(&mut [], 0).unwrap();
    }
}

#[test]
fn into_vec_copies_only_while_another_handle_lives() {
    let image = swap::apply(&Image::from_fn([5, 4], |x, y, _| [x as u8, y as u8, 7]));
    cpu().eval(&image).unwrap();
    let (address, copy) = (image.pixels().unwrap().as_ptr(), image.clone().into_vec().unwrap());
    let mut own = image.into_vec().unwrap();
    assert!(own.as_ptr() == address && copy.as_ptr() != address && own == copy);
    own.extend_from_slice(&copy);
    assert_eq!((own[19], own[39]), ([7, 3, 4], [7, 3, 4]));
}

#[test]
fn image_buffers_go_in_and_out_without_a_copy() {
    macro_rules! round_trip {
        ($($pixel:expr),+) => {$(
            let buffer = ImageBuffer::from_fn(5, 3, $pixel);
            let (copy, address) = (buffer.clone(), buffer.as_ptr());
            let back = ImageBuffer::try_from(Image::from(buffer)).unwrap();
            assert!(copy == back && back.as_ptr() == address);
        )+};
    }
    round_trip!(
        |x, y| image::Luma([(x + 9 * y) as u8]),
        |x, y| LumaA([x as u16, y as u16]),
        |x, y| Rgb([x as f32, y as f32, 0.5]),
        |x, y| Rgba([x as u8, y as u8, 1, 2])
    );
}

#[test]
fn a_buffer_with_spare_room_converts_and_a_volume_does_not() {
    for runtime in both() {
        let swapped = swap::apply(&Image::from(RgbImage::from_raw(2, 1, vec![1, 2, 3, 4, 5, 6, 7]).unwrap()));
        runtime.eval(&swapped).unwrap();
        assert_eq!(RgbImage::try_from(swapped).unwrap().into_raw(), [3, 2, 1, 6, 5, 4]);
    }
    assert!(matches!(GrayImage::try_from(Image::from_fn([2, 2, 2], |_, _, _| 0u8)), Err(Error::Shape { .. })));
}

#[test]
fn arrays_cross_without_a_copy_where_their_layout_allows() {
    let array = ndarray::Array3::from_shape_fn((2, 3, 4), |(z, y, x)| (100 * z + 10 * y + x) as u16);
    let (address, copy) = (array.as_ptr(), array.clone());
    let image = Image::from(array);
    assert_eq!((image.shape(), image.window(3, 2, 1).unwrap().center()), ([4, 3, 2].into(), 123));
    assert!(ndarray::Array2::try_from(image.clone()).is_err());
    let back = ndarray::Array3::try_from(image).unwrap();
    assert_eq!((back.as_ptr(), &back), (address, &copy));

    let slice = copy.index_axis_move(ndarray::Axis(0), 1);
    assert_eq!(Image::from(slice.clone().reversed_axes()).pixels().unwrap()[..4], [100, 110, 120, 101]);
    assert_eq!(ndarray::Array2::try_from(Image::from(slice.clone())).unwrap(), slice);
}

#[test]
fn arrays_of_both_versions_convert() {
    let older = ndarray16::array![[1u8, 2, 3], [4, 5, 6]];
    let newer = ndarray::Array2::try_from(Image::from(older.clone())).unwrap();
    assert_eq!(newer, ndarray::array![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(ndarray16::Array2::try_from(Image::from(newer)).unwrap(), older);
}
