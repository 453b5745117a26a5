//! Results of any type, as words to compare.

use hcv::Evaluate;
use hcv::prelude::*;

/// An image, a value, or what a value holds, as one word for each channel.
pub trait Bits {
    fn append_to(&self, words: &mut Vec<u64>);

    fn bits(&self) -> Vec<u64> {
        let mut words = Vec::new();
        self.append_to(&mut words);
        words
    }
}

macro_rules! bits {
    ($(impl[$($generics:tt)*] $ty:ty, |$this:ident, $words:ident| $body:expr;)+) => {$(
        impl<$($generics)*> Bits for $ty {
            fn append_to(&self, $words: &mut Vec<u64>) {
                let $this = self;
                $body;
            }
        }
    )+};
}
bits! {
    // A NaN's sign and payload are open.
    impl[] f32, |v, words| words.push(if v.is_nan() { u64::MAX } else { v.to_bits().into() });
    impl[] f64, |v, words| words.push(if v.is_nan() { u64::MAX } else { v.to_bits() });
    impl[T: Bits, const N: usize] [T; N], |array, words| array.iter().for_each(|v| v.append_to(words));
    impl[A: Bits, B: Bits] (A, B), |pair, words| { pair.0.append_to(words); pair.1.append_to(words) };
    impl[T: Pixel + Bits] Image<T>, |image, words| image.pixels().unwrap().iter().for_each(|v| v.append_to(words));
    impl[T: hcv::__private::Data + Bits] Value<T>, |value, words| value.get().unwrap().append_to(words);
}

macro_rules! integers {
    ($($ty:ty)+) => {
        bits!($(impl[] $ty, |v, words| words.push(*v as u64);)+);
    };
}
integers!(bool u8 i8 u16 i16 u32 i32 u64 i64);

/// Pending work of any type.
pub trait Output: Bits + Evaluate {}
impl<T: Bits + Evaluate> Output for T {}
