use hcv::prelude::*;

pub struct Filter;

impl Filter {
    #[map]
    pub fn gain(&self, v: f32) -> f32 {
        v
    }
}

fn main() {
    Filter.gain(1.0);
}
