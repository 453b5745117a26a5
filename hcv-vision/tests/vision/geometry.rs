mod antialiasing;
mod layout;

use crate::support::*;
use hcv::prelude::*;
use hcv_vision::Interpolation::{Area, Cubic, Lanczos, Linear, Nearest};
use hcv_vision::*;

/// The weight of a pixel that lies this far after the position.
fn weight(interpolation: Interpolation, away: f64) -> f64 {
    match (interpolation, away.abs()) {
        (Nearest, _) => f64::from(-0.5 < away && away <= 0.5),
        (Linear, d) => (1.0 - d).max(0.0),
        (_, d @ ..1.0) => 1.25 * d.powi(3) - 2.25 * d * d + 1.0,
        (_, d @ ..2.0) => -0.75 * (d.powi(3) - 5.0 * d * d + 8.0 * d - 4.0),
        _ => 0.0,
    }
}

fn sampled(image: &Image<u8>, shape: [usize; 3], how: Interpolation, at: impl Fn([f64; 3]) -> [f64; 3]) -> Vec<f64> {
    let table = image.table().unwrap();
    let samples = Image::from_fn(shape, |x, y, z| {
        let at = at([x, y, z].map(|at| at as f64));
        let term = |tap: i32| {
            let pixel = [0, 1, 2].map(|axis| at[axis].floor() as i32 - 1 + (tap >> (2 * axis) & 3));
            let share: f64 = (0..3).map(|axis| weight(how, f64::from(pixel[axis]) - at[axis])).product();
            share * f64::from(table.at3(pixel[0], pixel[1], pixel[2]))
        };
        (0..64).map(term).sum::<f64>().clamp(0.0, 255.0)
    });
    samples.into_vec().unwrap()
}

fn each_way(check: impl Fn(&Image<u8>, Interpolation)) {
    for border in BORDERS {
        [Nearest, Linear, Cubic].into_iter().for_each(|how| check(&noise([6, 5, 3], 1).with_border(border), how));
    }
}

#[test]
fn resizing_aligns_the_outer_edges() {
    each_way(|image, how| {
        for shape in [[16, 4, 3], [3, 8, 2]] {
            let at = |at: [f64; 3]| {
                [0, 1, 2].map(|axis| (at[axis] + 0.5) * [6.0, 5.0, 3.0][axis] / shape[axis] as f64 - 0.5)
            };
            let resized = resize(image, shape, how);
            assert_near(resized.pixels().unwrap(), &sampled(image, shape, how, at), 0.501);
            assert_eq!(resized.border(), image.border());
        }
    });
}

#[test]
fn signed_bytes_are_resized_as_floats_are() {
    for border in [Border::Wrap, Border::Constant(-7.0)] {
        for (from, to) in [([66, 14, 2], [67, 23, 2]), ([9, 20, 1], [5, 7, 1]), ([66, 18, 1], [33, 9, 1])] {
            let bytes = noise::<i8>(from, 1).with_border(border);
            let exact = convert::<f64, _>(&resize(&convert::<f32, _>(&bytes), to, Linear));
            assert_near(resize(&bytes, to, Linear).pixels().unwrap(), exact.pixels().unwrap(), 0.501);
        }
    }
}

#[test]
fn colours_are_resized_as_their_channels_are() {
    let planes = [1, 2, 3].map(|seed| noise::<u8>([90, 5, 1], seed).into_vec().unwrap());
    let colours = Image::from_fn([90, 5], |x, y, _| planes.each_ref().map(|plane| plane[y * 90 + x]));
    for border in BORDERS {
        let colours = colours.with_border(border);
        let resized = resize(&colours, [70, 7], Linear);
        for index in 0..3 {
            let alone = resize(&channel(&colours, index), [70, 7], Linear);
            assert_eq!(channel(&resized, index).pixels().unwrap(), alone.pixels().unwrap());
        }
    }
}

#[test]
fn the_nearest_pixel_is_exact_along_a_long_row() {
    let (from, to) = (30_000, 7_001);
    let found = resize(&Image::from_fn([from, 1], |x, _, _| x as u8), [to, 1], Nearest).into_vec().unwrap();
    assert!(found == Vec::from_iter((0..to).map(|x| ((2 * x + 1) * from / (2 * to)) as u8)));
}

#[test]
fn resizing_by_area_takes_the_mean_of_what_is_covered() {
    let image = Image::from_vec([5, 2], vec![0u8, 10, 20, 30, 40, 100, 110, 120, 130, 140]).unwrap();
    assert_eq!(resize(&image, [2, 1], Area).pixels().unwrap(), [58, 82]);
    assert_eq!(resize(&image.crop([0; 3], [4, 2]), [2, 1], Area).pixels().unwrap(), [55, 75]);
    let ties = Image::from_vec([4, 2], vec![2u8, 3, 2, 2, 2, 3, 2, 3]).unwrap();
    assert_eq!(resize(&ties, [2, 1], Area).pixels().unwrap(), [3, 2]);
    assert_eq!(resize(&row(&[0u8, 100]), [5, 1], Area).pixels().unwrap(), [0, 0, 50, 100, 100]);
}

#[test]
fn warps_read_where_their_coordinates_lead() {
    each_way(|image, how| {
        let expected = sampled(image, [9, 4, 3], how, |[x, y, z]| [0.75 * x - 0.5 * y - 1.0, 0.375 * x + y - 2.5, z]);
        let warped = warp_affine(image, [9, 4], [[0.75, -0.5, -1.0], [0.375, 1.0, -2.5]], how);
        assert_near(warped.pixels().unwrap(), &expected, 0.501);
        let x = Image::from_fn([9, 4, 3], |x, y, _| 0.75 * x as f32 - 0.5 * y as f32 - 1.0);
        let y = Image::from_fn([9, 4, 3], |x, y, _| 0.375 * x as f32 + y as f32 - 2.5);
        assert_eq!(remap(image, &x, &y, how).pixels().unwrap(), warped.pixels().unwrap());

        let expected = sampled(image, [4, 3, 2], how, |[x, y, z]| [y + 0.25, 1.5 * z, 0.875 * x - 0.5]);
        let matrix = [[0.0, 1.0, 0.0, 0.25], [0.0, 0.0, 1.5, 0.0], [0.875, 0.0, 0.0, -0.5]];
        assert_near(warp_affine_3d(image, [4, 3, 2], matrix, how).pixels().unwrap(), &expected, 0.501);
    });
}

#[test]
fn a_perspective_warp_divides_by_the_third_coordinate() {
    each_way(|image, how| {
        let at = |[x, y, z]: [f64; 3]| {
            let distance = 0.125 * x - 0.0625 * y + 1.0;
            [(1.5 * x - 0.5 * y - 1.03125) / distance, (0.375 * x + y + 0.0078125) / distance, z]
        };
        let matrix = [[1.5, -0.5, -1.03125], [0.375, 1.0, 0.0078125], [0.125, -0.0625, 1.0]];
        let warped = warp_perspective(image, [9, 4], matrix, how);
        assert_near(warped.pixels().unwrap(), &sampled(image, [9, 4, 3], how, at), 0.501);
    });
    let horizon = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, -1.0]];
    let image = row(&[1u8, 2, 3]).with_border(Border::Constant(9.0));
    assert_eq!(warp_perspective(&image, [3, 1], horizon, Linear).pixels().unwrap(), [1, 9, 3]);
}

#[test]
fn wide_pixels_keep_their_low_bits() {
    let flat = Image::from_fn([5, 4], |_, _, _| -2_000_000_001i32);
    for how in [Linear, Cubic, Area, Lanczos] {
        assert_eq!(resize(&flat, [3, 1], how).pixels().unwrap(), [-2_000_000_001; 3]);
    }
    let warped = warp_affine(&flat, [3, 1], [[0.7, 0.1, 0.3], [0.2, 0.9, 0.6]], Cubic);
    assert_eq!(warped.pixels().unwrap(), [-2_000_000_001; 3]);
    assert_eq!(pyramid_up(&pyramid_down(&flat), [5, 4]).pixels().unwrap(), flat.pixels().unwrap());
}

#[test]
fn wild_coordinates_read_the_border() {
    let (image, x) = (row(&[1u8, 2]).with_border(Border::Constant(9.0)), row(&[f32::NAN, f32::INFINITY, -1e30]));
    for how in [Nearest, Linear, Cubic] {
        assert_eq!(remap(&image, &x, &row(&[0.0; 3]), how).pixels().unwrap(), [9; 3]);
    }
}

#[test]
fn pyramid_steps_are_the_binomial_filter() {
    let binomial = |offset: i32| [6.0, 4.0, 1.0].get(offset.unsigned_abs() as usize).copied().unwrap_or(0.0);
    for border in BORDERS {
        let image = noise::<u8>([7, 6, 2], 2).with_border(border);
        let table = image.table().unwrap();
        // `away` leads from a coordinate of the result and one of the image to a tap.
        let filtered = |shape: [usize; 3], total: f64, away: fn(i32, i32) -> i32| {
            let pixel = |x, y, z| {
                let share = |u, v| binomial(away(x as i32, u)) * binomial(away(y as i32, v)) / total;
                let terms = (-2..9).flat_map(|v| (-2..9).map(move |u| (u, v)));
                terms.map(|(u, v)| share(u, v) * f64::from(table.at3(u, v, z as i32))).sum::<f64>().round() as u8
            };
            Image::from_fn(shape, pixel).into_vec().unwrap()
        };
        assert_eq!(pyramid_down(&image).pixels().unwrap(), filtered([4, 3, 2], 256.0, |x, u| 2 * x - u));
        assert_eq!(pyramid_up(&image, [13, 12, 2]).pixels().unwrap(), filtered([13, 12, 2], 64.0, |x, u| x - 2 * u));
    }
}

#[test]
fn a_laplacian_pyramid_collapses_to_its_image() {
    let image = noise::<u8>([9, 4], 3);
    let levels = laplacian_pyramid(&image, usize::MAX);
    assert_eq!(Vec::from_iter(levels.iter().map(|level| level.shape().width)), [9, 5, 3, 2, 1]);
    let expected = convert::<f64, _>(&image);
    assert_near(collapse_pyramid(&levels).pixels().unwrap(), expected.pixels().unwrap(), 1e-4);
    assert_eq!(gaussian_pyramid(&image, 2)[1].pixels().unwrap(), pyramid_down(&image).pixels().unwrap());
    assert_refused(&collapse_pyramid(&levels[..0]), "needs a level");
    assert_refused(&pyramid_up(&image, [19, 8]), "halves to 9x4");
}

#[test]
fn bad_geometry_is_refused() {
    let image = noise::<u8>([4, 4], 0);
    assert_refused(&resize(&image, [0, 4], Linear), "`resize` needs");
    assert_refused(&warp_affine(&image, [4, 4], [[f32::NAN; 3]; 2], Linear), "finite matrix");
    assert_refused(&warp_affine(&image, [4, 4], [[1.0; 3]; 2], Area), "by area");
    assert_refused(&warp_perspective(&image, [4, 4], [[1.0; 3]; 3], Lanczos), "cannot use Lanczos");
    assert_refused(&warp_perspective(&image, [4, 4], [[f32::INFINITY; 3]; 3], Linear), "finite matrix");
    assert_refused(&warp_perspective(&image, [4, 4], [[1.0; 3], [1.0; 3], [0.0; 3]], Linear), "last row is not 0");
    assert_refused(&warp_affine(&row::<u8>(&[]), [4, 4], [[1.0; 3]; 2], Linear), "no pixel to read");
    assert_refused(&remap(&image, &row(&[0.0]), &row(&[0.0; 2]), Linear), "one shape");
}

#[test]
fn geometry_agrees_on_opencl() {
    assert_same_on_opencl("geometry", || {
        let resized = resize(&noise::<u8>([30, 9], 6).with_border(Border::Reflect), [67, 7], Cubic);
        warp_affine(
            &pyramid_up(&pyramid_down(&resized), [67, 7]),
            [66, 5],
            [[0.9, 0.3, -2.0], [-0.1, 0.8, 3.3]],
            Linear,
        )
    });
}
