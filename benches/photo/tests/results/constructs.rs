//! Both kernels of each pair give the same pixels, so their times can be compared.

use crate::check::CPU;
use hcv::prelude::*;
use hcv_bench::Result;
use hcv_photo::constructs::{Program, Visitor, visit_pairs};

struct Comparison;

impl Visitor for Comparison {
    fn pair<T: Pixel>(&mut self, name: &str, natural: Program<T>, plain: Program<T>) -> Result {
        let (natural, plain) = (natural(), plain());
        CPU.eval((&natural, &plain))?;
        let pixels = natural.pixels()?;
        assert_eq!(pixels, plain.pixels()?, "{name}");
        assert!(pixels.iter().any(|pixel| *pixel != pixels[0]), "{name} gives one value");
        Ok(())
    }
}

#[test]
fn each_construct_gives_the_pixels_of_its_loops() {
    visit_pairs([139, 17], &mut Comparison).unwrap();
}
