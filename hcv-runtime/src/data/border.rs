//! What lies outside an image.

use super::number::Number;
use super::ty::{Form, Ty};

/// What a window or a table reads outside an image, shown here to the left of the pixels `a b c`.
///
/// ```
/// use hcv::prelude::*;
///
/// let row = Image::from_vec([3, 1], vec![1u8, 2, 3])?;
/// for (border, left) in [(Border::Clamp, 1), (Border::Mirror, 2), (Border::Wrap, 3), (Border::Constant(9.0), 9)] {
///     assert_eq!(row.with_border(border).table()?.get(-1), left);
/// }
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// `a a | a b c`
    #[default]
    Clamp,
    /// `c b | a b c`
    Mirror,
    /// `b a | a b c`
    Reflect,
    /// `b c | a b c`
    Wrap,
    /// This value, cast to each channel with `as`. A `bool` is true unless the value is 0.
    Constant(f64),
}

impl Border {
    /// The coordinate that is read in place of `at`, or `None` for the constant.
    #[inline]
    pub(crate) fn remap(self, at: i64, size: usize) -> Option<usize> {
        let size = size as i64;
        if (0..size).contains(&at) {
            return Some(at as usize);
        }
        let fold =
            |period: i64, turn: i64| Some(at.rem_euclid(period)).map(|at| if at < size { at } else { turn - at });
        let inside = match self {
            _ if size == 0 => None,
            Border::Constant(_) => None,
            Border::Clamp => Some(at.clamp(0, size - 1)),
            Border::Mirror => fold((2 * size - 2).max(1), 2 * size - 2),
            Border::Reflect => fold(2 * size, 2 * size - 1),
            Border::Wrap => Some(at.rem_euclid(size)),
        };
        inside.map(|at| at as usize)
    }

    /// The index of the pixel that is read in place of `at`, or `None` for the constant.
    #[inline]
    pub(crate) fn index(self, at: [i64; 3], size: [usize; 3]) -> Option<usize> {
        let [x, y, z] = [self.remap(at[0], size[0])?, self.remap(at[1], size[1])?, self.remap(at[2], size[2])?];
        Some((z * size[1] + y) * size[0] + x)
    }

    /// The bytes of the constant as a pixel; zeros for the other borders.
    pub(crate) fn pixel(self, ty: &Ty) -> Vec<u8> {
        let mut pixel = vec![0; ty.size()];
        let Border::Constant(value) = self else { return pixel };
        for (leaf, offset) in ty.leaves() {
            let channel = &mut pixel[offset..offset + leaf.size()];
            macro_rules! cast {
                ($($number:ident $ty:ty),+) => { match leaf.form {
                    $(Form::Number(Number::$number) => channel.copy_from_slice(&(value as $ty).to_ne_bytes()),)+
                    _ => channel.fill(u8::from(value != 0.0)),
                } };
            }
            cast!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64);
        }
        pixel
    }

    /// Tells borders apart by their bits, so that -0 and NaN compare as the pixels that they give.
    pub(crate) fn key(self) -> (u8, u64) {
        match self {
            Border::Clamp => (0, 0),
            Border::Mirror => (1, 0),
            Border::Reflect => (2, 0),
            Border::Wrap => (3, 0),
            Border::Constant(value) => (4, value.to_bits()),
        }
    }
}
