//! Random inputs, each made on first use and then shared, so that it is uploaded once.

use hcv::prelude::*;
use std::cell::OnceCell;

pub const UHD: [usize; 2] = [3840, 2160];

#[derive(Default)]
pub struct Inputs {
    pub size: [usize; 2],
    pub volume_size: [usize; 3],
    u8: OnceCell<Image<u8>>,
    u16: OnceCell<Image<u16>>,
    f32: OnceCell<Image<f32>>,
    rgb: OnceCell<Image<[u8; 3]>>,
    volume: OnceCell<Image<f32>>,
}

impl Inputs {
    pub fn new(size: [usize; 2], volume_size: [usize; 3]) -> Self {
        Self { size, volume_size, ..Self::default() }
    }

    /// With a volume of about as many pixels as the images.
    pub fn of_size([width, height]: [usize; 2]) -> Self {
        Self::new([width, height], [width.div_ceil(4), height.div_ceil(4), 16])
    }

    pub fn u8(&self) -> &Image<u8> {
        self.u8.get_or_init(|| noise(self.plane(), |bytes| bytes[0]))
    }

    pub fn u16(&self) -> &Image<u16> {
        self.u16.get_or_init(|| noise(self.plane(), |[a, b, ..]| u16::from_le_bytes([a, b])))
    }

    pub fn f32(&self) -> &Image<f32> {
        self.f32.get_or_init(|| noise(self.plane(), unit_float))
    }

    pub fn rgb(&self) -> &Image<[u8; 3]> {
        self.rgb.get_or_init(|| noise(self.plane(), |[r, g, b, ..]| [r, g, b]))
    }

    pub fn volume(&self) -> &Image<f32> {
        self.volume.get_or_init(|| noise(self.volume_size, unit_float))
    }

    fn plane(&self) -> [usize; 3] {
        [self.size[0], self.size[1], 1]
    }
}

/// The same 256 levels as the peers' floats.
fn unit_float(bytes: [u8; 8]) -> f32 {
    f32::from(bytes[0]) / 255.0
}

/// `from_fn` asks for huge pages, as NumPy does for the peers' inputs.
fn noise<T: Pixel>(shape: [usize; 3], pixel: impl Fn([u8; 8]) -> T) -> Image<T> {
    Image::from_fn(shape, |x, y, z| pixel(splitmix(((z * shape[1] + y) * shape[0] + x) as u64).to_le_bytes()))
}

fn splitmix(index: u64) -> u64 {
    let z = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

pub fn parse_size(text: &str) -> Result<[usize; 2], String> {
    let side = |n: &str| n.parse().ok().filter(|&n: &usize| n > 0);
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| "expected WIDTHxHEIGHT, such as 3840x2160".into())
}

pub fn format_size(sides: &[usize]) -> String {
    sides.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}
