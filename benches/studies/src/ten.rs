//! The ten workloads as pipelines, which no model is trained on.

use hcv::prelude::*;
use hcv::{Error, Evaluate, Runtime};
use hcv_corpus::{Inputs, Pipeline};

/// From an image on the host to a result on the host.
pub type RoundTrip = fn(&Runtime, &Inputs) -> Result<(), Error>;

trait Fetch: Evaluate {
    fn fetch(&self) -> Result<(), Error>;

    fn fetch_from(&self, runtime: &Runtime) -> Result<(), Error> {
        runtime.eval(self).and_then(|()| self.fetch())
    }
}

impl<T: Pixel> Fetch for Image<T> {
    fn fetch(&self) -> Result<(), Error> {
        self.pixels().map(drop)
    }
}

impl Fetch for Value<[f32; 2]> {
    fn fetch(&self) -> Result<(), Error> {
        self.get().map(drop)
    }
}

macro_rules! ten {
    ($($name:ident)+) => {
        pub const TEN: [Pipeline; 10] = [$(Pipeline {
            name: stringify!($name),
            family: "workloads",
            is_held_out: true,
            apply: |inputs| Box::new(hcv_workloads::$name(&inputs.image(0))),
        }),+];
        pub const ROUND_TRIPS: [RoundTrip; 10] = [$(|runtime, inputs| hcv_workloads::$name(&inputs.image(0)).fetch_from(runtime)),+];
    };
}
ten!(gray_u8 gauss5_u8 gauss5_f32 median3_u8 bilateral5_f32 histogram_u8 moments_f32 unsharp_u8 harris_f32 diffuse4_f32);
