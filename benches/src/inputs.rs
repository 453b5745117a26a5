//! The sizes of the inputs.

pub use hcv_corpus::Inputs;

pub const UHD: [usize; 2] = [3840, 2160];

pub fn parse_size(text: &str) -> Result<[usize; 2], String> {
    let side = |n: &str| n.parse().ok().filter(|&n: &usize| n > 0);
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| "expected WIDTHxHEIGHT, such as 3840x2160".into())
}

pub fn format_size(sides: &[usize]) -> String {
    sides.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}
