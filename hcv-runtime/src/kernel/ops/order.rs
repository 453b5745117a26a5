//! The comparisons that order two values.

use crate::kernel::data::Data;

macro_rules! orders {
    ($($name:ident $operator:tt)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + PartialOrd>(a: T, b: T) -> bool {
            veiled(a) $operator veiled(b)
        }
    )+};
}
orders!(lt < le <= gt > ge >=);

/// The same value. For ARM, LLVM turns `if v < 0.0 { v } else { 0.0 }` into a minimum, which gives -0.0 for -0.0. It
/// cannot if it does not know that a branch chooses between the floats that were compared.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn veiled<T: Data>(mut value: T) -> T {
    use crate::data::number::Number;
    use crate::data::ty::Form;
    let float = &raw mut value;
    // SAFETY: the pointer is cast to the value's own type, and there is no instruction.
    unsafe {
        if const { matches!(T::TY.form, Form::Number(Number::F32)) } {
            std::arch::asm!("/* {0:s} */", inout(vreg) * float.cast::<f32>(), options(pure, nomem, nostack));
        } else if const { matches!(T::TY.form, Form::Number(Number::F64)) } {
            std::arch::asm!("/* {0:d} */", inout(vreg) * float.cast::<f64>(), options(pure, nomem, nostack));
        }
    }
    value
}

#[cfg(not(target_arch = "aarch64"))]
#[inline(always)]
fn veiled<T>(value: T) -> T {
    value
}
