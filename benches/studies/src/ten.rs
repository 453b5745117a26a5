//! The ten workloads as pipelines, which no model is trained on.

use crate::workloads;
use hcv_corpus::Pipeline;

macro_rules! ten {
    ($($name:ident)+) => {
        pub const TEN: [Pipeline; 10] = [$(Pipeline {
            name: stringify!($name),
            family: "workloads",
            is_held_out: true,
            apply: |inputs| Box::new(workloads::$name(&inputs.image(0))),
        }),+];
    };
}
ten!(gray_u8 gauss5_u8 gauss5_f32 median3_u8 bilateral5_f32 histogram_u8 moments_f32 unsharp_u8 harris_f32 diffuse4_f32);
