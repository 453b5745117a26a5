//! The limit on images whose pixels are counted or numbered in a `u32`.

use hcv::Shape;

/// Saturates, since a pending image's shape is not yet checked.
pub(crate) fn pixel_count(shape: Shape) -> usize {
    shape.width.saturating_mul(shape.height).saturating_mul(shape.depth)
}

pub(crate) fn is_countable(shape: Shape) -> bool {
    u32::try_from(pixel_count(shape)).is_ok()
}

/// `require_countable!(shape, result_shape, "operator")` returns a refusal if `shape` has 2^32 pixels or more.
macro_rules! require_countable {
    ($shape:expr, $result:expr, $operator:literal) => {
        $crate::arguments::require!(
            $crate::counting::is_countable($shape),
            $result,
            "`{}` needs fewer than 2^32 pixels, but has {}",
            $operator,
            $shape
        );
    };
}
pub(crate) use require_countable;
