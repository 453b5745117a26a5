use super::{Case, case};
use hcv::prelude::*;
use hcv_vision::{Frangi, Ridges, anisotropic_diffusion, frangi};

const SIGMAS: [f32; 3] = [1.0, 2.0, 3.0];

pub fn cases() -> Vec<Case> {
    let mut bright = Frangi::default();
    bright.ridges = Ridges::Bright;
    vec![
        case("diffusion_2d", |i| anisotropic_diffusion(&i.float, 5, 0.05, 1.0)),
        case("diffusion_3d", |i| anisotropic_diffusion(&i.volume, 5, 0.05, [0.7, 1.0, 2.5])),
        case("frangi_2d", |i| frangi(&i.float.with_border(Border::Reflect), &SIGMAS, 1.0, &Frangi::default())),
        case("frangi_3d", move |i| frangi(&i.volume.with_border(Border::Reflect), &SIGMAS, [1.0; 3], &bright)),
    ]
}
