//! Colour deconvolution, after Ruifrok and Johnston (2001).

use super::colour::{cross, dot, inverse, to_unit};
use crate::arguments::require;
use crate::channels::Channel;
use crate::order::greater;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The share of light below which a pixel counts as opaque. Its optical density is the unit of the result.
const OPAQUE: f32 = 1e-6;

/// Three stains, each as its optical density in red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stains([[f32; 3]; 3]);

impl Stains {
    /// Haematoxylin, eosin and DAB.
    pub const HED: Stains = Stains::new([0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]);
    /// Haematoxylin, DAB, and what neither explains.
    pub const HDX: Stains = Stains::pair([0.650, 0.704, 0.286], [0.268, 0.570, 0.776]);

    /// Three stains, of which none is a mixture of the others.
    ///
    /// ```
    /// use hcv::Image;
    /// use hcv_vision::{Stains, separate_stains};
    ///
    /// let cyan_magenta_yellow = Stains::new([1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]);
    /// let blue = Image::from_vec([1, 1], vec![[0u8, 0, 255]])?;
    /// assert_eq!(separate_stains(&blue, cyan_magenta_yellow).pixels()?[0].map(f32::round), [1.0, 1.0, 0.0]);
    /// # Ok::<(), hcv::Error>(())
    /// ```
    #[must_use]
    pub const fn new(first: [f32; 3], second: [f32; 3], third: [f32; 3]) -> Stains {
        Stains([first, second, third])
    }

    /// Two stains. The third channel holds what neither explains.
    ///
    /// ```
    /// use hcv_vision::Stains;
    ///
    /// let [cyan, magenta, yellow] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    /// assert_eq!(Stains::pair(cyan, magenta), Stains::new(cyan, magenta, yellow));
    /// ```
    #[must_use]
    pub const fn pair(first: [f32; 3], second: [f32; 3]) -> Stains {
        Stains::new(first, second, cross(first, second))
    }
}

#[map]
fn amounts<T: Scalar>(rgb: [T; 3], #[param] unmix: [[f32; 3]; 3]) -> [f32; 3] {
    let logs = to_unit(rgb).map(|v| greater(v, OPAQUE).ln());
    unmix.map(|row| greater(dot(row, logs), 0.0))
}

/// The amount of each stain in a bright-field image, from 0. An amount of 1 lets a millionth of the light through.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Stains, separate_stains};
///
/// let purple = Image::from_vec([1, 1], vec![[70u8, 60, 140]])?;
/// let [haematoxylin, eosin, _] = separate_stains(&purple, Stains::HED).pixels()?[0];
/// assert!(haematoxylin > 10.0 * eosin);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn separate_stains<T: Channel>(image: &Image<[T; 3]>, stains: Stains) -> Image<[f32; 3]> {
    let inverse = in_default_float_mode(|| inverse(stains.0));
    // Stains that mix to one another but for rounding give a huge inverse in place of an infinite one.
    let largest = stains.0.as_flattened().iter().fold(0.0, |largest, v| v.abs().max(largest));
    require!(
        inverse.as_flattened().iter().all(|v| v.abs() * largest < 1e5),
        image.shape(),
        "`separate_stains` needs finite stains of which none is a mixture of the others, but has {:?}",
        stains.0
    );
    // A literal, since the standard library's `ln` may differ from one system to the next.
    const LN_OPAQUE: f32 = -6.0 * std::f32::consts::LN_10;
    amounts::apply(image, in_default_float_mode(|| [0, 1, 2].map(|stain| inverse.map(|row| row[stain] / LN_OPAQUE))))
}
