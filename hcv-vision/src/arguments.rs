//! How operators take their arguments, and how they refuse them.

/// A setting for x, y and z. One number sets x and y, and z is 0 unless given, so a volume goes slice by slice.
///
/// It is a `T`, a `[T; 2]` or a `[T; 3]`, and is sealed.
pub trait PerAxis<T>: Axes<T> {}

pub trait Axes<T> {
    #[doc(hidden)]
    fn per_axis(self) -> [T; 3];
}

macro_rules! per_axis {
    ($($ty:ty)+) => {$(
        impl PerAxis<$ty> for $ty {}
        impl PerAxis<$ty> for [$ty; 2] {}
        impl PerAxis<$ty> for [$ty; 3] {}
        impl Axes<$ty> for $ty {
            fn per_axis(self) -> [$ty; 3] {
                [self, self].per_axis()
            }
        }
        impl Axes<$ty> for [$ty; 2] {
            fn per_axis(self) -> [$ty; 3] {
                [self[0], self[1], 0 as $ty]
            }
        }
        impl Axes<$ty> for [$ty; 3] {
            fn per_axis(self) -> [$ty; 3] {
                self
            }
        }
    )+};
}
per_axis!(f32 usize);

/// The sides of a pixel that count: two where slices are kept apart. None unless all are finite and above 0.
pub(crate) fn used_sides(spacing: &[f32; 3], shape: hcv::Shape) -> Option<&[f32]> {
    let used = &spacing[..if spacing[2] == 0.0 || shape.depth == 1 { 2 } else { 3 }];
    used.iter().all(is_positive).then_some(used)
}

/// Also false where its square is out of range.
pub(crate) fn is_positive(value: &f32) -> bool {
    *value > 0.0 && (value * value).is_normal()
}

/// The longest radius that `hcv` takes. Operators check it before they allocate for one.
pub(crate) const LONGEST_RADIUS: usize = 1 << 14;

/// `require!(condition, shape, "`operator` needs …, but has {value}")` returns a refusal unless the condition holds.
/// With `#[track_caller]` on the operator, it names the user's line.
macro_rules! require {
    ($condition:expr, $shape:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return hcv::Image::refused($shape, format_args!($($cause)+));
        }
    };
}
pub(crate) use require;
