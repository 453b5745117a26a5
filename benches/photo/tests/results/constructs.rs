//! Both kernels of each pair give the same pixels, so their times can be compared.

use crate::check::CPU;
use hcv::prelude::*;
use hcv_bench::Result;
use hcv_photo::constructs::{Program, Shown, Visitor, visit_pairs};

struct Comparison;

/// The numbers of each pixel, without the names and brackets around them.
fn numbers(image: &Image<impl Shown>) -> Result<Vec<String>> {
    let text = |pixel| format!("{pixel:?}").replace("true", "1").replace("false", "0");
    Ok(image.pixels()?.iter().map(|pixel| text(pixel).replace(|c: char| !"0123456789.,-".contains(c), "")).collect())
}

impl Visitor for Comparison {
    fn pair(&mut self, name: &str, natural: Program<impl Shown>, plain: Program<impl Shown>) -> Result {
        let (natural, plain) = (natural(), plain());
        CPU.eval((&natural, &plain))?;
        let pixels = numbers(&natural)?;
        assert_eq!(pixels, numbers(&plain)?, "{name}");
        assert!(pixels.iter().any(|pixel| *pixel != pixels[0]), "{name} gives one value");
        Ok(())
    }
}

#[test]
fn each_construct_gives_the_pixels_of_its_loops() {
    visit_pairs([139, 17], &mut Comparison).unwrap();
}
