//! Random images, each made on first use and then shared, so that it is uploaded once.

use hcv::prelude::*;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;

/// A pixel that can be made from random bits.
pub trait Noise: Pixel {
    fn from_bits(bits: u64) -> Self;
}

macro_rules! noise {
    ($($ty:ty: |$bits:ident| $value:expr;)+) => {$(
        impl Noise for $ty {
            fn from_bits($bits: u64) -> $ty {
                $value
            }
        }
    )+};
}
// Floats have 256 levels from 0 to 1, as those of a photograph do.
noise! {
    u8: |bits| bits as u8;
    u16: |bits| bits as u16;
    i16: |bits| bits as i16;
    i32: |bits| bits as i32;
    f32: |bits| f32::from(bits as u8) / 255.0;
    f64: |bits| f64::from(bits as u8) / 255.0;
    [u8; 3]: |bits| [0, 8, 16].map(|shift| (bits >> shift) as u8);
    [u8; 4]: |bits| (bits as u32).to_le_bytes();
    [u16; 3]: |bits| [0, 16, 32].map(|shift| (bits >> shift) as u16);
    [f32; 3]: |bits| [0, 8, 16].map(|shift| <f32 as Noise>::from_bits(bits >> shift));
    [f32; 4]: |bits| [0, 8, 16, 24].map(|shift| <f32 as Noise>::from_bits(bits >> shift));
    [f32; 2]: |bits| [bits, bits >> 8].map(<f32 as Noise>::from_bits);
}

/// About as far as a photograph's colours stay in one cell of a lookup table.
const PATCH_SIDE: usize = 24;

/// A pixel type, a shape, which of the images with both, and the side of its squares of equal pixels.
type Key = (TypeId, [usize; 3], usize, usize);

trait Made: Any {
    fn renewed(self: Box<Self>) -> Box<dyn Made>;
}

impl<T: Noise> Made for Image<T> {
    fn renewed(self: Box<Self>) -> Box<dyn Made> {
        let image = Image::from_vec(self.shape(), self.into_vec().expect("it is on the host"));
        Box::new(image.expect("the pixels had this shape"))
    }
}

pub struct Inputs {
    pub size: [usize; 2],
    pub volume_size: [usize; 3],
    made: RefCell<HashMap<Key, Box<dyn Made>>>,
}

impl Inputs {
    pub fn new(size: [usize; 2], volume_size: [usize; 3]) -> Inputs {
        Inputs { size, volume_size, made: RefCell::default() }
    }

    /// With a volume of about as many pixels as the images.
    pub fn of_size([width, height]: [usize; 2]) -> Inputs {
        let side = if width * height >= 1 << 22 { 8 } else { 4 };
        Inputs::new([width, height], [width.div_ceil(side), height.div_ceil(side), side * side])
    }

    pub fn image<T: Noise>(&self, index: usize) -> Image<T> {
        self.noise([self.size[0], self.size[1], 1], index)
    }

    /// An image whose pixels are alike within small squares.
    pub fn patches<T: Noise>(&self) -> Image<T> {
        self.drawn::<T, PATCH_SIDE>([self.size[0], self.size[1], 1], 0)
    }

    pub fn volume<T: Noise>(&self) -> Image<T> {
        self.noise(self.volume_size, 0)
    }

    pub fn table<T: Noise>(&self, entries: usize) -> Image<T> {
        self.noise([entries, 1, 1], 0)
    }

    pub fn cube<T: Noise>(&self, side: usize) -> Image<T> {
        self.noise([side; 3], 0)
    }

    /// The choice for this class of size, from the smallest. One kernel then meets several radii or lengths.
    pub fn by_size<T: Copy>(&self, choices: [T; 3]) -> T {
        choices[[1 << 20, 1 << 22].partition_point(|&pixels| pixels <= self.size[0] * self.size[1])]
    }

    /// Makes each image anew from its own memory, so that no device has a copy of it.
    pub fn renew(&self) {
        self.made.replace_with(|made| made.drain().map(|(key, image)| (key, image.renewed())).collect());
    }

    /// `from_fn` asks for huge pages, as NumPy does for the inputs of the benchmark's peers.
    fn noise<T: Noise>(&self, shape: [usize; 3], index: usize) -> Image<T> {
        self.drawn::<T, 1>(shape, index)
    }

    fn drawn<T: Noise, const SIDE: usize>(&self, shape: [usize; 3], index: usize) -> Image<T> {
        let pixel = |x: usize, y: usize, z: usize| {
            T::from_bits(splitmix((((index * shape[2] + z) * shape[1] + y / SIDE) * shape[0] + x / SIDE) as u64))
        };
        let mut made = self.made.borrow_mut();
        let image = made
            .entry((TypeId::of::<T>(), shape, index, SIDE))
            .or_insert_with(|| Box::new(Image::from_fn(shape, pixel)));
        (&**image as &dyn Any).downcast_ref::<Image<T>>().expect("the key has the type").clone()
    }
}

fn splitmix(index: u64) -> u64 {
    let z = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
