use super::{Case, case};
use hcv::prelude::*;
use hcv_vision::YuvMatrix::{Bt601, Bt709};
use hcv_vision::YuvRange::{Full, Limited};
use hcv_vision::*;

fn squares() -> Image<u8> {
    Image::from_fn([256, 1], |i, _, _| (i * i / 255) as u8)
}

/// OpenCV has no 4:2:0 of odd size.
fn even<P: Pixel>(image: &Image<P>) -> Image<P> {
    image.crop([0; 3], [image.shape().width & !1, image.shape().height & !1])
}

pub fn cases() -> Vec<Case> {
    vec![
        case("convert", |i| convert::<f32, _>(&i.gray)),
        case("rescale", |i| rescale::<u8, _>(&i.float, 300.0, 2.0)),
        case("add", |i| add(&i.gray, &i.other)),
        case("add_rgb", |i| add(&i.rgb, &i.rgb)),
        case("subtract", |i| subtract(&i.gray, &i.other)),
        case("abs_diff", |i| abs_diff(&i.gray, &i.other)),
        case("minimum", |i| minimum(&i.gray, &i.other)),
        case("maximum", |i| maximum(&i.gray, &i.other)),
        case("multiply", |i| multiply(&i.gray, &i.other, 1.0 / 128.0)),
        case("divide", |i| divide(&i.gray, &i.other, 64.0)),
        case("blend", |i| blend(&i.gray, 0.75, &i.other, 0.375)),
        case("threshold", |i| threshold(&i.gray, 127)),
        case("in_range", |i| in_range(&i.rgb, [40, 60, 80], [160, 180, 200])),
        case("select", |i| select(&i.mask, &i.gray, &i.other)),
        case("channel", |i| channel(&i.rgb, 1)),
        case("lookup", |i| lookup(&i.gray, &squares())),
        case("palette", |i| palette(&i.gray, &Image::from_fn([256, 1], |i, _, _| [i as u8, !i as u8, (3 * i) as u8]))),
        case("rgb_to_gray", |i| rgb_to_gray(&i.rgb)),
        case("gray_to_rgb", |i| gray_to_rgb(&i.gray)),
        case("rgb_to_ycbcr", |i| rgb_to_ycbcr(&i.rgb)),
        case("rgb_to_hsv", |i| rgb_to_hsv(&i.rgb)),
        case("rgb_to_lab", |i| rgb_to_lab(&i.rgb)),
        case("ycbcr_to_rgb", |i| ycbcr_to_rgb::<f32>(&rescale::<f32, _>(&i.rgb, 1.0 / 256.0, 0.0))),
        case("hsv_to_rgb", |i| hsv_to_rgb::<f32>(&rescale::<f32, _>(&i.rgb, 1.0 / 256.0, 0.0))),
        case("lab_to_rgb", |i| lab_to_rgb::<f32>(&rescale::<f32, _>(&i.rgb, 0.25, 0.0))),
        case("nv12_to_rgb", |i| nv12_to_rgb(&i.frame.luma, &i.frame.chroma, Bt601, Limited)),
        case("nv12_to_rgb_bt709", |i| nv12_to_rgb(&i.frame.luma, &i.frame.chroma, Bt709, Full)),
        case("i420_to_rgb", |i| i420_to_rgb([&i.frame.luma, &i.frame.u, &i.frame.v], Bt601, Limited)),
        case("rgb_to_nv12", |i| rgb_to_nv12(&i.rgb, Bt601, Full)),
        case("rgb_to_i420", |i| rgb_to_i420(&even(&i.rgb), Bt601, Limited).to_vec()),
        case("separate_stains_hed", |i| separate_stains(&i.rgb, Stains::HED)),
        case("separate_stains_hdx", |i| separate_stains(&i.rgb, Stains::HDX)),
    ]
}
