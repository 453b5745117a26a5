use super::{Case, case};
use crate::letterbox::{DEVIATIONS, MEANS, letterboxing};
use hcv::prelude::*;
use hcv_vision::Interpolation::{Area, Cubic, Lanczos, Linear, Nearest, Triangle};
use hcv_vision::*;

/// A turn and a shift, in few enough bits that coordinates are exact in `f32`, and never half way between pixels.
const TURN: [[f32; 3]; 2] = [[0.96875, -0.25, 100.015625], [0.25, 0.96875, -90.015625]];
const TURN_3D: [[f32; 4]; 3] = [[0.875, 0.0, 0.25, 1.0625], [0.125, 1.0, 0.0, -2.0625], [-0.25, 0.0, 0.875, 9.0625]];
const TILT: [[f32; 3]; 3] = [[0.875, 0.125, 10.25], [-0.0625, 1.0, 20.5], [-1.0 / 32768.0, 1.0 / 16384.0, 1.0]];

fn size<P: Pixel>(image: &Image<P>, percent: usize) -> [usize; 2] {
    [image.shape().width, image.shape().height].map(|side| side * percent / 100)
}

pub fn cases() -> Vec<Case> {
    vec![
        case("resize_nearest", |i| resize(&i.gray, size(&i.gray, 60), Nearest)),
        case("resize_linear_down", |i| resize(&i.gray, size(&i.gray, 60), Linear)),
        case("resize_linear_up", |i| resize(&i.gray, size(&i.gray, 130), Linear)),
        case("resize_linear_rgb", |i| resize(&i.rgb, size(&i.rgb, 60), Linear)),
        case("resize_linear_half", |i| resize(&i.gray, size(&i.gray, 50), Linear)),
        case("resize_linear_u16", |i| resize(&i.deep, size(&i.deep, 60), Linear)),
        case("resize_cubic_up", |i| resize(&i.gray, size(&i.gray, 130), Cubic)),
        case("resize_cubic_up_rgb", |i| resize(&i.rgb, size(&i.rgb, 130), Cubic)),
        case("resize_cubic_f32", |i| resize(&i.float, size(&i.float, 60), Cubic)),
        case("resize_area", |i| resize(&i.gray, size(&i.gray, 30), Area)),
        case("resize_triangle_rgb", |i| resize(&i.rgb, size(&i.rgb, 30), Triangle)),
        case("resize_lanczos_rgb", |i| resize(&i.rgb, size(&i.rgb, 30), Lanczos)),
        case("resize_lanczos_up", |i| resize(&i.gray, size(&i.gray, 130), Lanczos)),
        case("resize_lanczos_f32", |i| resize(&i.float, size(&i.float, 60), Lanczos)),
        case("resize_with_alpha", |i| resize_with_alpha(&i.rgba, size(&i.rgba, 30), Lanczos)),
        case("resize_3d", |i| resize(&i.volume, [50, 70, 60], Linear)),
        case("warp_affine_nearest", |i| warp_affine(&i.gray, size(&i.gray, 100), TURN, Nearest)),
        case("warp_affine_linear", |i| warp_affine(&i.gray, size(&i.gray, 100), TURN, Linear)),
        case("warp_affine_cubic_f32", |i| warp_affine(&i.float, size(&i.float, 100), TURN, Cubic)),
        case("warp_affine_3d", |i| warp_affine_3d(&i.volume, i.volume.shape(), TURN_3D, Linear)),
        case("warp_perspective", |i| warp_perspective(&i.gray, size(&i.gray, 100), TILT, Linear)),
        case("pad_constant", |i| pad(&i.rgb.with_border(Border::Constant(114.0)), [16, 140], [48, 100])),
        case("pad_mirror", |i| pad(&i.gray.with_border(Border::Mirror), 7, 7)),
        case("to_planar", |i| to_planar(&i.rgb)),
        case("to_interleaved", |i| to_interleaved::<3, _>(&i.planar)),
        case("normalize_planar", |i| normalize_planar(&i.planar, MEANS, DEVIATIONS)),
        case("pyramid_down", |i| pyramid_down(&i.gray.with_border(Border::Mirror))),
        case("pyramid_up", |i| pyramid_up(&i.gray.with_border(Border::Mirror), size(&i.gray, 200))),
        case("gaussian_pyramid", |i| gaussian_pyramid(&i.float.with_border(Border::Mirror), 5)),
        case("laplacian_pyramid", |i| laplacian_pyramid(&i.gray.with_border(Border::Mirror), 4)),
        case("collapse_pyramid", |i| collapse_pyramid(&laplacian_pyramid(&i.gray, 4))),
        case("remap", |i| remap(&i.gray, &i.map_x, &i.map_y, Linear)),
        case("letterbox", letterboxing()),
        case("letterbox_coarse_peer", letterboxing()),
    ]
}
