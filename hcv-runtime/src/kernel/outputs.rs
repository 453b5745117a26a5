//! What a kernel can return, and how a row function stores it.

use super::data::{Data, for_each_tuple};
use super::pixel::Pixel;
use super::rows::Planes;
use crate::data::ty::Ty;

/// What a map or a stencil can return: a pixel, which gives an image, or a tuple of pixels, which gives a tuple of them.
#[diagnostic::on_unimplemented(
    message = "an image cannot hold a `{Self}`",
    label = "return a number, an array of one, or a tuple of those"
)]
pub trait Storable: Data {
    const PLANES: &'static [&'static Ty];
    /// # Safety
    /// The planes are rows of the types in `PLANES`, with room at `x`.
    unsafe fn store(&self, planes: &Planes, x: usize);
}

#[diagnostic::do_not_recommend]
impl<T: Pixel> Storable for T {
    const PLANES: &'static [&'static Ty] = &[T::TY];

    #[inline(always)]
    unsafe fn store(&self, planes: &Planes, x: usize) {
        // SAFETY: the plane holds a row of `T`, and `x` is inside it.
        unsafe { *planes[0].cast::<T>().add(x) = *self }
    }
}

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($name: Pixel),+> Storable for ($($name,)+) {
            const PLANES: &'static [&'static Ty] = &[$($name::TY),+];
            #[inline(always)]
            unsafe fn store(&self, planes: &Planes, x: usize) {
                // SAFETY: each plane holds a row of its field's type, and `x` is inside it.
                unsafe { $(*planes[$field].cast::<$name>().add(x) = self.$field;)+ }
            }
        }
    };
}
for_each_tuple!(tuple);

#[diagnostic::on_unimplemented(message = "a `by_key` kernel returns `(u32, T)`, not `{Self}`")]
pub trait Keyed {
    type Item: Pixel;
}

#[diagnostic::do_not_recommend]
impl<T: Pixel> Keyed for (u32, T) {
    type Item = T;
}
