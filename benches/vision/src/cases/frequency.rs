use super::neighbourhood::mask;
use super::{Case, case};
use hcv::prelude::*;
use hcv_vision::Axis::{X, Y, Z};
use hcv_vision::*;

fn template<P: Pixel>(image: &Image<P>, side: usize) -> Image<P> {
    image.crop([200, 100, 0], [side, side])
}

pub fn cases() -> Vec<Case> {
    let wide = mask([63, 63, 1]);
    let wide_too = wide.clone();
    vec![
        case("fft_2d", |i| fft(&i.float, &[X, Y])),
        case("fft_rows_f64", |i| fft(&convert::<f64, _>(&i.float), &[X])),
        case("fft_one_row", |i| fft(&i.float.crop([0; 3], [i.float.shape().width, 1]), &[X])),
        case("fft_3d", |i| fft(&i.volume, &[X, Y, Z])),
        case("inverse_fft_2d", |i| inverse_fft(&<[f32; 2]>::merge(|part| [&i.float, &i.map_x][part].clone()), &[X, Y])),
        case("fft_convolve_63x63", move |i| fft_convolve(&i.gray, &wide)),
        case("fft_convolve_63x63_f32", move |i| fft_convolve(&i.float, &wide_too)),
        case("fft_convolve_10x9x5", |i| fft_convolve(&i.volume.with_border(Border::Wrap), &mask([10, 9, 5]))),
        case("fft_convolve_3x601", |i| fft_convolve(&i.float, &mask([3, 601, 1]))),
        case("match_template_64", |i| match_template(&i.gray, &template(&i.gray, 64))),
        case("match_template_128", |i| match_template(&i.gray, &template(&i.gray, 128))),
        case("match_template_64_rgb", |i| match_template(&i.rgb, &template(&i.rgb, 64))),
        case("match_template_64_f32", |i| match_template(&i.float, &template(&i.float, 64))),
    ]
}
