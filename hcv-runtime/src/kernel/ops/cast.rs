//! `as` and `From`.

/// A type on either side of `as`. Every cast goes through the widest type of its kind, which LLVM narrows again.
#[diagnostic::on_unimplemented(message = "kernels cannot cast to or from `{Self}`", label = "use a number")]
pub trait Cast: Copy {
    #[doc(hidden)]
    fn cast_to<U: Cast>(value: Self) -> U;
    #[doc(hidden)]
    fn cast_u64(value: u64) -> Self;
    #[doc(hidden)]
    fn cast_i64(value: i64) -> Self;
    #[doc(hidden)]
    fn cast_f32(value: f32) -> Self;
    #[doc(hidden)]
    fn cast_f64(value: f64) -> Self;
}

/// `value as Self` in a form that vectorises: LLVM turns Rust's own saturating cast into a branch for each lane.
macro_rules! saturate {
    ($value:ident: $float:ident) => {{
        let (bottom, top) = (Self::MIN as $float, Self::MAX as $float);
        let is_exact = Self::BITS <= $float::MANTISSA_DIGITS;
        let highest = if is_exact { top } else { top.next_down() };
        let raised = if $value > bottom { $value } else { bottom };
        let bounded = if raised < highest { raised } else { highest };
        // SAFETY: `bounded` is finite and within the range of `Self`, and so of `i32` when `Self` is narrower.
        let whole = unsafe {
            if Self::BITS < 32 { bounded.to_int_unchecked::<i32>() as Self } else { bounded.to_int_unchecked() }
        };
        match () {
            () if !is_exact && $value >= top => Self::MAX,
            () if Self::MIN != 0 && $value.is_nan() => 0,
            () => whole,
        }
    }};
}

macro_rules! round {
    ($value:ident: $float:ident) => {
        $value as Self
    };
}

macro_rules! casts {
    ($($through:ident $from_float:ident: $($ty:ty)+;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl Cast for $ty {
            #[inline(always)]
            fn cast_to<U: Cast>(value: Self) -> U {
                U::$through(value as _)
            }
            #[inline(always)]
            fn cast_u64(value: u64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn cast_i64(value: i64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn cast_f32(value: f32) -> Self {
                $from_float!(value: f32)
            }
            #[inline(always)]
            fn cast_f64(value: f64) -> Self {
                $from_float!(value: f64)
            }
        }
    )+)+};
}
casts! {
    cast_u64 saturate: u8 u16 u32 u64 usize;
    cast_i64 saturate: i8 i16 i32 i64 isize;
    cast_f32 round: f32;
    cast_f64 round: f64;
}

#[diagnostic::do_not_recommend]
impl Cast for bool {
    #[inline(always)]
    fn cast_to<U: Cast>(value: bool) -> U {
        U::cast_u64(value.into())
    }
    fn cast_u64(value: u64) -> bool {
        value != 0
    }
    fn cast_i64(value: i64) -> bool {
        value != 0
    }
    fn cast_f32(value: f32) -> bool {
        value != 0.0
    }
    fn cast_f64(value: f64) -> bool {
        value != 0.0
    }
}

#[inline(always)]
pub fn cast<T: Cast, U: Cast>(value: T) -> U {
    T::cast_to(value)
}

#[inline(always)]
pub fn cast_like<T: Cast, U: Cast>(value: T, _: U) -> U {
    T::cast_to(value)
}

#[inline(always)]
pub fn convert<T: Into<U>, U>(value: T) -> U {
    value.into()
}
