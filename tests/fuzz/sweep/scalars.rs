//! The types that a chain passes through, and their values as 64-bit words.

use hcv::__private::{Data, Ty};

pub struct Type {
    pub name: &'static str,
    /// The name in OpenCL C.
    pub c_name: &'static str,
    pub ty: &'static Ty,
    pub is_float: bool,
    /// Reads a number, or `top` or `max` for an integer with only its top bit set or only that bit clear.
    pub parse: fn(&str) -> u64,
    pub show: fn(u64) -> String,
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        self.name == other.name
    }
}

impl Type {
    /// The values that each input takes.
    pub fn edges(&self) -> Vec<u64> {
        let edges = match self.is_float {
            true => "0 -0 1 -1 0.5 -0.5 1.5 -2.5 1e-42 -1e-310 255.5 -300.5 32768 -32769 3e9 -1e19 3.4e38 inf -inf NaN",
            false => {
                "0 1 2 7 -1 -2 -7 top max 127 128 255 32767 32768 32769 65535 65536 -32768 2147483648 \
                      -7046029254386353131"
            }
        };
        edges.split(' ').map(self.parse).collect()
    }

    /// A NaN's sign and payload are open, so all NaNs count as one.
    pub fn is_same(&self, a: u64, b: u64) -> bool {
        let is_nan = |word: u64| match self.name {
            "f32" => f32::from_word(word).is_nan(),
            _ => self.is_float && f64::from_word(word).is_nan(),
        };
        a == b || is_nan(a) && is_nan(b)
    }
}

/// An integer's word is its value extended to 64 bits, and a float's word is its bits.
pub trait Word: Data {
    const TYPE: &'static Type;
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! word {
    ($ty:ident $c_name:literal, is_float: $is_float:literal, $parse:expr, $from_word:expr, $to_word:expr) => {
        impl Word for $ty {
            const TYPE: &'static Type = &Type {
                name: stringify!($ty),
                c_name: $c_name,
                ty: <$ty as Data>::TY,
                is_float: $is_float,
                parse: |text| $ty::to_word($parse(text)),
                show: |word| format!("{:?}", $ty::from_word(word)),
            };
            fn from_word(word: u64) -> $ty {
                $from_word(word)
            }
            fn to_word(self) -> u64 {
                $to_word(self)
            }
        }
    };
}

fn integer(text: &str, bits: u32) -> i128 {
    match text {
        "top" => 1 << (bits - 1),
        "max" => (1 << (bits - 1)) - 1,
        _ => text.parse().expect("the sweep's own integer"),
    }
}

fn float(text: &str) -> f64 {
    text.parse().expect("the sweep's own float")
}

macro_rules! integers {
    ($($ty:ident $c_name:literal)+) => {$(
        word!($ty $c_name, is_float: false, |text| integer(text, $ty::BITS) as $ty, |word| word as $ty, |v| v as u64);
    )+};
}
integers!(u8 "uchar" i8 "char" u16 "ushort" i16 "short" u32 "uint" i32 "int" u64 "ulong" i64 "long");
word!(f32 "float", is_float: true, |text| float(text) as f32, |word| f32::from_bits(word as u32), |v| f32::to_bits(v).into());
word!(f64 "double", is_float: true, float, f64::from_bits, f64::to_bits);
word!(bool "uchar", is_float: false, |text| text != "0", |word| word != 0, u64::from);

/// The types that an input can have.
pub const SCALARS: [&Type; 10] =
    [u8::TYPE, i8::TYPE, u16::TYPE, i16::TYPE, u32::TYPE, i32::TYPE, u64::TYPE, i64::TYPE, f32::TYPE, f64::TYPE];
