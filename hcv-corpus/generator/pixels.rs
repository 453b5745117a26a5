//! Pixel types, and the fragments of source that depend on them.

use crate::dice::Dice;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub struct Pixel {
    pub scalar: &'static str,
    pub channels: usize,
}

const fn gray(scalar: &'static str) -> Pixel {
    Pixel { scalar, channels: 1 }
}

pub const U8: Pixel = gray("u8");
pub const U16: Pixel = gray("u16");
pub const I16: Pixel = gray("i16");
pub const I32: Pixel = gray("i32");
pub const F32: Pixel = gray("f32");
pub const F64: Pixel = gray("f64");
pub const RGB: Pixel = Pixel { scalar: "u8", channels: 3 };
pub const RGBA: Pixel = Pixel { scalar: "u8", channels: 4 };
pub const DEEP_RGB: Pixel = Pixel { scalar: "u16", channels: 3 };
pub const LINEAR_RGB: Pixel = Pixel { scalar: "f32", channels: 3 };
pub const LINEAR_RGBA: Pixel = Pixel { scalar: "f32", channels: 4 };
pub const COMPLEX: Pixel = Pixel { scalar: "f32", channels: 2 };

impl fmt::Display for Pixel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.channels == 1 { f.write_str(self.scalar) } else { write!(f, "[{}; {}]", self.scalar, self.channels) }
    }
}

impl Pixel {
    pub fn is_float(self) -> bool {
        self.scalar.starts_with('f')
    }

    /// The type that sums of this one are kept in.
    pub fn wide(self) -> Pixel {
        match self.scalar {
            "u8" => U16,
            "f32" | "f64" => gray(self.scalar),
            _ => I32,
        }
    }

    /// The `index`th image of this type.
    pub fn input(self, index: usize) -> String {
        format!("&inputs.image::<{self}>({index})")
    }

    pub fn channel(self, value: &str, channel: usize) -> String {
        if self.channels == 1 { value.into() } else { format!("{value}[{}]", channel % self.channels) }
    }

    /// A pixel from an expression for each channel.
    pub fn build(self, mut channel: impl FnMut(usize) -> String) -> String {
        let channels = list(0..self.channels, ", ", |index| format!("({}) as {}", channel(index), self.scalar));
        if self.channels == 1 { channels } else { format!("[{channels}]") }
    }

    /// A small weight. Floats stay far from denormals, which are slow on a CPU.
    pub fn weight(self, dice: &mut Dice) -> String {
        if self.is_float() { format!("0.{}", dice.roll(11..=97)) } else { dice.roll(1..=7).to_string() }
    }

    /// Brings a sum back into the range of its terms.
    pub fn scale(self, sum: &str) -> String {
        if self.is_float() { format!("({sum}) * 0.125") } else { format!("({sum}) >> 4") }
    }
}

pub fn list<T>(items: impl IntoIterator<Item = T>, separator: &str, text: impl FnMut(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(text)).join(separator)
}
