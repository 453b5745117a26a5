//! Every workload by name, behind one interface.

use crate::inputs::Inputs;
use crate::{Result, general};
use hcv::__private::testing::eval_as;
use hcv::Runtime;
use hcv::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Ten,
    General,
}

impl Group {
    pub const ALL: [Self; 2] = [Self::Ten, Self::General];

    pub fn title(self) -> &'static str {
        match self {
            Self::Ten => "the ten workloads",
            Self::General => "general kernels",
        }
    }
}

pub struct Workload {
    pub name: &'static str,
    pub group: Group,
    pub apply: fn(&Inputs) -> Box<dyn Pending>,
    pub input_bytes: fn(&Inputs) -> usize,
}

macro_rules! workload {
    ($group:ident, $module:ident::$name:ident($input:ident::<$pixel:ty>($($index:literal)?))) => {
        Workload {
            name: stringify!($name),
            group: Group::$group,
            apply: |inputs| Box::new($module::$name(&inputs.$input::<$pixel>($($index)?))),
            input_bytes: |inputs| image_bytes(&inputs.$input::<$pixel>($($index)?)),
        }
    };
}

pub const ALL: &[Workload] = &[
    workload!(Ten, hcv_workloads::gray_u8(image::<[u8; 3]>(0))),
    workload!(Ten, hcv_workloads::gauss5_u8(image::<u8>(0))),
    workload!(Ten, hcv_workloads::gauss5_f32(image::<f32>(0))),
    workload!(Ten, hcv_workloads::median3_u8(image::<u8>(0))),
    workload!(Ten, hcv_workloads::bilateral5_f32(image::<f32>(0))),
    workload!(Ten, hcv_workloads::histogram_u8(image::<u8>(0))),
    workload!(Ten, hcv_workloads::moments_f32(image::<f32>(0))),
    workload!(Ten, hcv_workloads::unsharp_u8(image::<u8>(0))),
    workload!(Ten, hcv_workloads::harris_f32(image::<f32>(0))),
    workload!(Ten, hcv_workloads::diffuse4_f32(image::<f32>(0))),
    workload!(General, general::blur25_u8(image::<u8>(0))),
    workload!(General, general::blur25_f32(image::<f32>(0))),
    workload!(General, general::box7_f32(image::<f32>(0))),
    workload!(General, general::dilate9_u8(image::<u8>(0))),
    workload!(General, general::conv9_f32(image::<f32>(0))),
    workload!(General, general::box_radius_f32(image::<f32>(0))),
    workload!(General, general::sobel_u16(image::<u16>(0))),
    workload!(General, general::blur3_rgb(image::<[u8; 3]>(0))),
    workload!(General, general::laplacian3d_f32(volume::<f32>())),
    workload!(General, general::warp_f32(image::<f32>(0))),
    Workload {
        name: "mandelbrot",
        group: Group::General,
        apply: |inputs| Box::new(general::mandelbrot(inputs.size)),
        input_bytes: |_| 0,
    },
];

/// A workload's result, whatever its type.
pub trait Pending {
    fn eval_on(&self, runtime: &Runtime) -> Result;
    fn tune_on(&self, runtime: &Runtime) -> Result;
    fn plan_on(&self, runtime: &Runtime) -> Result<String>;
    /// Evaluates with these cuts and knobs, unless the device holds them for no unit.
    fn seconds_as(&self, runtime: &Runtime, cuts: usize, settings: &[(&str, usize)]) -> Result<Option<f64>>;
    fn output_bytes(&self) -> usize;
    /// Equal exactly when the bits are, but for a NaN's sign and payload: `Debug` round-trips floats.
    fn contents(&self) -> Result<String>;
}

macro_rules! pending {
    ($bytes:expr, $read:ident: $($type:ty),+) => {$(
        impl Pending for $type {
            fn eval_on(&self, runtime: &Runtime) -> Result {
                runtime.eval(self)?;
                Ok(())
            }
            fn tune_on(&self, runtime: &Runtime) -> Result {
                runtime.tune(self)?;
                Ok(())
            }
            fn plan_on(&self, runtime: &Runtime) -> Result<String> {
                Ok(runtime.explain(self)?.to_string())
            }
            fn seconds_as(&self, runtime: &Runtime, cuts: usize, settings: &[(&str, usize)]) -> Result<Option<f64>> {
                Ok(eval_as(runtime, self, cuts, settings)?.and_then(|(units, seconds)| (units > 0).then_some(seconds)))
            }
            fn output_bytes(&self) -> usize {
                $bytes(self)
            }
            fn contents(&self) -> Result<String> {
                Ok(format!("{:?}", self.$read()?))
            }
        }
    )+};
}

pending!(image_bytes, pixels: Image<u8>, Image<u16>, Image<u32>, Image<f32>, Image<[u8; 3]>);
pending!(|_| size_of::<[f32; 2]>(), get: Value<[f32; 2]>);

pub fn image_bytes<T: Pixel>(image: &Image<T>) -> usize {
    let shape = image.shape();
    shape.width * shape.height * shape.depth * size_of::<T>()
}
