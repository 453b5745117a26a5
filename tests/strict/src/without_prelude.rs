//! Kernels that a macro writes, in a module that imports nothing.

macro_rules! difference {
    ($name:ident, $ty:ty, $radius:expr) => {
        /// The step to a pixel further along the row.
        #[hcv::stencil(radius = $radius)]
        #[must_use]
        pub fn $name(w: hcv::Window<$ty>) -> $ty {
            w.at($radius, 0).abs_diff(w.center())
        }
    };
}
difference!(near_step, u8, 1);
difference!(far_step, u16, 1 + 2);

#[hcv::helper]
fn digits(mut v: u32) -> u32 {
    let mut count = 0;
    while v > 0 {
        (v, count) = (v / 10, count + 1);
    }
    count
}

/// The length of the longest number.
#[hcv::mapreduce(max)]
#[must_use]
pub fn most_digits(v: u32) -> u32 {
    digits(v)
}

/// The number of digits, times a factor.
#[hcv::map]
#[must_use]
pub fn scaled_digits(v: u32, #[param] factor: u32) -> u32 {
    digits(v) * factor
}
