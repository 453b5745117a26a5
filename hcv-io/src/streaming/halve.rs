//! From two rows of a pyramid's level to one row of the next.

use crate::raster::{Layout, Number};
use crate::write_options::Pyramid;

/// `half` has half the pixels of a row, rounded up. The last pixel of an odd row stands for its missing neighbour too.
pub fn halve_rows(pyramid: Pyramid, layout: Layout, rows: [&[u8]; 2], half: &mut [u8]) {
    macro_rules! by {
        ($number:ty, $combine:expr) => {{
            const COMBINE: fn([$number; 4]) -> $number = $combine;
            let on_bytes = |four: [_; 4]| COMBINE(four.map(<$number>::from_ne_bytes)).to_ne_bytes();
            match layout.channels {
                1 => halve::<_, 1>(rows, half, on_bytes),
                2 => halve::<_, 2>(rows, half, on_bytes),
                3 => halve::<_, 3>(rows, half, on_bytes),
                _ => halve::<_, 4>(rows, half, on_bytes),
            }
        }};
    }
    macro_rules! integers {
        ($number:ty, $wide:ty) => {
            by!($number, |four| ((four.map(<$wide>::from).iter().sum::<$wide>() + 2) >> 2) as $number)
        };
    }
    match (pyramid, layout.number) {
        (Pyramid::Mean, Number::U8) => integers!(u8, u16),
        (Pyramid::Mean, Number::I8) => integers!(i8, i16),
        (Pyramid::Mean, Number::U16) => integers!(u16, u32),
        (Pyramid::Mean, Number::I16) => integers!(i16, i32),
        (Pyramid::Mean, Number::U32) => integers!(u32, u64),
        (Pyramid::Mean, Number::I32) => integers!(i32, i64),
        (Pyramid::Mean, Number::U64) => integers!(u64, u128),
        (Pyramid::Mean, Number::I64) => integers!(i64, i128),
        // A sum of the values themselves could overflow.
        (Pyramid::Mean, Number::F32) => by!(f32, |[a, b, c, d]| (a / 4.0 + b / 4.0) + (c / 4.0 + d / 4.0)),
        (Pyramid::Mean, Number::F64) => by!(f64, |[a, b, c, d]| (a / 4.0 + b / 4.0) + (c / 4.0 + d / 4.0)),
        (Pyramid::Nearest, Number::U8 | Number::I8) => by!(u8, |[first, ..]| first),
        (Pyramid::Nearest, Number::U16 | Number::I16) => by!(u16, |[first, ..]| first),
        (Pyramid::Nearest, Number::U32 | Number::I32 | Number::F32) => by!(u32, |[first, ..]| first),
        (Pyramid::Nearest, Number::U64 | Number::I64 | Number::F64) => by!(u64, |[first, ..]| first),
    }
}

fn halve<const SIZE: usize, const CHANNELS: usize>(
    rows: [&[u8]; 2],
    half: &mut [u8],
    combine: impl Fn([[u8; SIZE]; 4]) -> [u8; SIZE],
) {
    let [(upper, last_upper), (lower, last_lower)] =
        rows.map(|row| row.as_chunks::<SIZE>().0.as_chunks::<CHANNELS>().0.as_chunks::<2>());
    let half = half.as_chunks_mut::<SIZE>().0.as_chunks_mut::<CHANNELS>().0;
    for ((pixel, [a, b]), [c, d]) in half.iter_mut().zip(upper).zip(lower) {
        *pixel = std::array::from_fn(|channel| combine([a[channel], b[channel], c[channel], d[channel]]));
    }
    if let ([a], [c], [.., pixel]) = (last_upper, last_lower, half) {
        *pixel = std::array::from_fn(|channel| combine([a[channel], a[channel], c[channel], c[channel]]));
    }
}
