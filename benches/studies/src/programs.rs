//! What is measured: the corpus, which trains the models, and real programs, which never do.

use crate::Result;
use bodyscan::geometry::{Geometry, SAMPLE};
use bodyscan::scan::{Knobs, Scan};
use hcv::Evaluate;
use hcv::prelude::*;
use hcv_bench::general;
use hcv_corpus::{Inputs, Noise, PIPELINES};
use hcv_photo::input::{CAMERA, hash, photo, raw, sparse, unit};
use hcv_photo::kernels::{colour, lookups, searches, sensor, warps};
use hcv_photo::{bilateral_grid, camera_pipe, iir_blur, interpolate, local_laplacian, nl_means};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Corpus,
    Photo,
    Workloads,
    Kernels,
    Vision,
    Applications,
}

type Pending = Result<Box<dyn Evaluate>>;

pub struct Program {
    pub name: String,
    pub group: Group,
    /// Photo pipelines and applications have sizes of their own, and pass the inputs over.
    pub apply: Box<dyn Fn(&Inputs) -> Pending>,
}

fn program<E: Evaluate + 'static>(group: Group, name: &str, apply: fn(&Inputs) -> E) -> Program {
    Program { name: name.into(), group, apply: Box::new(move |inputs| Ok(Box::new(apply(inputs)))) }
}

pub fn all() -> Vec<Program> {
    let corpus = PIPELINES.iter().map(|pipeline| Program {
        name: pipeline.name.into(),
        group: Group::Corpus,
        apply: Box::new(|inputs| Ok((pipeline.apply)(inputs))),
    });
    corpus
        .chain(photo_pipelines())
        .chain(workloads())
        .chain(kernels())
        .chain(operators())
        .chain(applications())
        .collect()
}

fn photo_pipelines() -> [Program; 6] {
    const PHOTO: [usize; 2] = [1536, 2560];
    fn colour<T: Scalar, const N: usize>(value: fn(usize, usize, usize) -> T) -> Image<[T; N]> {
        Image::from_fn(PHOTO, |x, y, _| std::array::from_fn(|c| value(x, y, c)))
    }
    let group = Group::Photo;
    [
        program(group, "local_laplacian", |_| local_laplacian::local_laplacian(&colour(photo), 8, 1.0 / 7.0, 1.0)),
        program(group, "bilateral_grid", |_| bilateral_grid::bilateral_grid(&Image::from_fn(PHOTO, unit), 0.1)),
        program(group, "nl_means", |_| nl_means::nl_means::<3>(&colour(unit), 3, 0.12)),
        program(group, "camera_pipe", |_| camera_pipe::camera_pipe(&Image::from_fn([2592, 1968], raw), &CAMERA)),
        program(group, "iir_blur", |_| iir_blur::iir_blur(&colour::<f32, 3>(unit), 0.5)),
        program(group, "interpolate", |_| interpolate::interpolate(&colour(sparse), 10)),
    ]
}

fn workloads() -> Vec<Program> {
    macro_rules! of_images {
        ($($module:ident: $($name:ident)+;)+) => {
            vec![$($(program(Group::Workloads, stringify!($name), |inputs| $module::$name(&inputs.image(0))),)+)+]
        };
    }
    let mut all = of_images! {
        hcv_workloads: gray_u8 gauss5_u8 gauss5_f32 median3_u8 bilateral5_f32 histogram_u8 moments_f32 unsharp_u8
            harris_f32 diffuse4_f32;
        general: blur25_u8 blur25_f32 box7_f32 dilate9_u8 conv9_f32 box_radius_f32 sobel_u16 blur3_rgb warp_f32;
    };
    all.push(program(Group::Workloads, "laplacian3d_f32", |inputs| general::laplacian3d_f32(&inputs.volume())));
    all.push(program(Group::Workloads, "mandelbrot", |inputs| general::mandelbrot(inputs.size)));
    all
}

fn kernels() -> [Program; 14] {
    fn sized<T: Noise>(inputs: &Inputs, size: fn(usize, usize) -> [usize; 2]) -> Image<T> {
        Inputs::of_size(size(inputs.size[0], inputs.size[1])).image(0)
    }
    let group = Group::Kernels;
    [
        program(group, "alpha_blend", |inputs| colour::alpha_blend::apply(&inputs.image(0), &inputs.image(1))),
        program(group, "rgb_to_hsv", |inputs| colour::rgb_to_hsv::apply(&inputs.image(0))),
        program(group, "box_blur", |inputs| colour::box_blur::apply(&inputs.image(0))),
        program(group, "sepia", |inputs| colour::sepia::apply(&inputs.image(0))),
        program(group, "demosaic", |inputs| sensor::demosaic::apply(&inputs.image(0))),
        program(group, "nv12_to_rgb", |inputs| {
            let chroma =
                Image::from_fn(inputs.size.map(|side| side / 2), |x, y, _| [0, 1].map(|c| hash(x, y, c) as u8));
            sensor::nv12_to_rgb::apply(&inputs.image(0), &chroma)
        }),
        program(group, "transpose", |inputs| warps::transpose::apply(inputs.size, &sized(inputs, |x, y| [y, x]))),
        program(group, "rotate", |inputs| warps::rotate::apply(inputs.size, &sized(inputs, |x, y| [y, x]))),
        program(group, "resize", |inputs| {
            warps::resize::apply(inputs.size, &sized(inputs, |x, y| [x * 35 / 48, y * 35 / 48]))
        }),
        program(group, "lens_warp", |inputs| warps::lens_warp::apply(inputs.size, &inputs.image(0), -0.12, 0.03)),
        program(group, "nearest_colour", |inputs| {
            let palette = std::array::from_fn(|i| std::array::from_fn(|c| hash(i, 1, c) as u8));
            searches::nearest_colour::apply(&inputs.image(0), palette)
        }),
        program(group, "disparity", |inputs| searches::disparity::apply(&inputs.image(0), &inputs.image(1))),
        program(group, "srgb_gamma", |inputs| lookups::srgb_gamma::apply(&inputs.image(0))),
        program(group, "colour_cube", |inputs| {
            let cube = Image::from_fn([17; 3], |r, g, b| std::array::from_fn(|c| unit(r, g, 3 * b + c)));
            let rgb = Image::from_fn(inputs.size, |x, y, _| std::array::from_fn(|c| (photo(x, y, c) >> 8) as u8));
            lookups::colour_cube::apply(&rgb, &cube)
        }),
    ]
}

fn operators() -> Vec<Program> {
    use hcv_vision_bench::cases::{Case, all};
    let drawn = Rc::new(RefCell::new(HashMap::new()));
    let operator = |case: Case| {
        let (name, drawn) = (case.name.clone(), Rc::clone(&drawn));
        let apply = move |&Inputs { size, .. }: &Inputs| -> Pending {
            let mut drawn = drawn.borrow_mut();
            if let Entry::Vacant(place) = drawn.entry(size) {
                place.insert(hcv_vision_bench::inputs::Inputs::new(size)?);
            }
            Ok(case.pending(&drawn[&size]).ok_or("the operator has failed")?)
        };
        Program { name, group: Group::Vision, apply: Box::new(apply) }
    };
    let disc = program(Group::Vision, "dilate_with_disc_53", |inputs| {
        hcv_vision::dilate_with(&inputs.image::<u8>(0), &hcv_vision::ball(26))
    });
    all().into_iter().map(operator).chain([disc]).collect()
}

fn applications() -> [Program; 6] {
    fn vessels_in(shape: [usize; 3]) -> impl Evaluate {
        let image = vessels::sample::draw(shape);
        vessels::vesselness(&image, &vessels::Settings::new(image.shape(), vessels::sample::SPACING))
    }
    let group = Group::Applications;
    let fallible =
        |name: &str, apply: fn(&Inputs) -> Pending| Program { name: name.into(), group, apply: Box::new(apply) };
    [
        program(group, "nuclei, 2016x2016", |_| {
            nuclei::Field::new(&hcv_vision::convert(&nuclei::sample::draw([36, 36]))).segment(20.0)
        }),
        program(group, "vessels, 2048x2048", |_| vessels_in([2048, 2048, 1])),
        program(group, "vessels, 256x256x64", |_| vessels_in([256, 256, 64])),
        program(group, "wavelet", |_| wavelet::transform::forward(&Image::from_fn([512, 512, 16], photo), 3)),
        fallible("stereo", |_| {
            let (pair, _) = stereo::scene::frame(stereo::scene::SIZE, 0);
            Ok(Box::new(pair.disparity(&stereo::Settings::DEFAULT).map_err(|cause| cause.to_string())?))
        }),
        fallible("bodyscan", |_| Ok(Box::new(body_scan().map_err(|cause| cause.to_string())?))),
    ]
}

/// A coarse reconstruction, since each of its candidates must run several times.
fn body_scan() -> bodyscan::Result<Image<f32>> {
    let geometry = Geometry::parse(SAMPLE)?;
    let knobs = Knobs { pitch: 2.0 * geometry.volume.pitch, subsample: 8 };
    let scan: Scan = bodyscan::simulation::simulate(&geometry, vec![[0.0, 0.0, 0.0, 1.0]])?;
    Ok(scan.reconstruct(knobs)?.voxels)
}
