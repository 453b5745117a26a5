//! The ten workloads and a solver, from the host to the host.

use hcv::prelude::*;
use hcv::{Error, Evaluate, Runtime};
use hcv_corpus::Inputs;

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

pub struct Workload {
    pub name: &'static str,
    pub apply: fn(&Inputs) -> Box<dyn Evaluate>,
    pub round_trip: RoundTrip,
}

macro_rules! ten {
    ($($name:ident)+) => {
        pub const TEN: [Workload; 10] = [$(Workload {
            name: stringify!($name),
            apply: |inputs| Box::new(hcv_workloads::$name(&inputs.image(0))),
            round_trip: |runtime, inputs| hcv_workloads::$name(&inputs.image(0)).fetch_from(runtime),
        }),+];
    };
}
ten!(gray_u8 gauss5_u8 gauss5_f32 median3_u8 bilateral5_f32 histogram_u8 moments_f32 unsharp_u8 harris_f32 diffuse4_f32);

#[stencil(radius = 1)]
fn relax(w: Window<f32>, source: f32) -> f32 {
    0.25 * (w.at(-1, 0) + w.at(1, 0) + w.at(0, -1) + w.at(0, 1) + source)
}

#[mapreduce(max)]
fn change(old: f32, new: f32) -> f32 {
    (new - old).abs()
}

fn step(guess: &Image<f32>, inputs: &Inputs) -> (Image<f32>, Value<f32>) {
    let next = relax::apply(guess, &inputs.image(1));
    (next.clone(), change::apply(guess, &next))
}

/// Jacobi's method, which reads its residual after each of its steps.
pub const SOLVER: Workload = Workload {
    name: "solver",
    apply: |inputs| Box::new(step(&inputs.image(0), inputs)),
    round_trip: |runtime, inputs| {
        let mut guess = inputs.image(0);
        for _ in 0..100 {
            let (next, residual) = step(&guess, inputs);
            runtime.eval((&next, &residual))?;
            std::hint::black_box(residual.get()?);
            guess = next;
        }
        guess.fetch()
    },
};
