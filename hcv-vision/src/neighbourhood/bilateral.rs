//! The bilateral filter.

use super::element::{ball, offsets};
use crate::arguments::{PerAxis, require};
use crate::channels::Channels;
use crate::point::convert_plane;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// A neighbour whose weight is below this power of 2 is left out. Its products could be denormal, which is slow.
const FAINTEST: f32 = -60.0;

/// 2 to a power from `FAINTEST` to 0, within 4 parts in a million, in half the operations of `exp2`.
#[helper]
fn weight(power: f32) -> f32 {
    // The sum's last bits are the nearest whole number, with the bias of an exponent.
    const ROUNDER: f32 = 12582912.0 + 127.0;
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    let near = rest.mul_add(0.009570102, 0.05591786).mul_add(rest, 0.24024744).mul_add(rest, 0.6931218);
    near.mul_add(rest, 0.9999993) * f32::from_bits(rounded.to_bits() << 23)
}

macro_rules! kernel {
    ($name:ident: $($w:ident $v:ident $sum:ident $ty:ident),+) => {
        /// `neighbours` leaves out the centre, whose weight is 1. `falloff` has the powers of 2 for a step in value and
        /// for a step in space.
        #[stencil(radius = (reach[0], reach[1], reach[2]))]
        fn $name<T: Scalar>(
            $($w: Window<T>,)+
            #[param] neighbours: &[[i32; 3]],
            #[param] falloff: [f32; 2],
            #[param] reach: [i32; 3],
        ) -> ($($ty,)+) {
            // Steps from the centre are summed, since sums of the values themselves could overflow.
            $(let mut $sum = 0.0;)+
            let mut total = 1.0;
            for &[dx, dy, dz] in neighbours {
                let away = (dx * dx + dy * dy + dz * dz) as f32 * falloff[1];
                $(let $v = $w.at3(dx, dy, dz).cast::<f32>() - $w.center().cast::<f32>();)+
                let step = -0.0 $(+ $v.abs())+;
                let power = (step * step).mul_add(falloff[0], away);
                let counts = power > FAINTEST;
                let share = if counts { weight(power) } else { 0.0 };
                $($sum = (if counts { $v } else { 0.0 }).mul_add(share, $sum);)+
                total += share;
            }
            ($($w.center().cast::<f32>() + $sum / total,)+)
        }
    };
}
kernel!(of_1: a va sum_a f32);
kernel!(of_2: a va sum_a f32, b vb sum_b f32);
kernel!(of_3: a va sum_a f32, b vb sum_b f32, c vc sum_c f32);
kernel!(of_4: a va sum_a f32, b vb sum_b f32, c vc sum_c f32, d vd sum_d f32);

/// A blur that keeps edges: the mean of the [`ball`] of this radius, weighted by two Gaussians.
///
/// `sigma_space` is in pixels. `sigma_value` is in the image's own units, and applies to the sum of the channels'
/// absolute differences from the centre. A neighbour that is not finite has no weight.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::bilateral;
///
/// let noisy_step = Image::from_vec([6, 1], vec![10u8, 16, 10, 200, 206, 200])?;
/// assert_eq!(bilateral(&noisy_step, [1, 0], 10.0, 20.0).pixels()?, [12, 12, 13, 203, 202, 202]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn bilateral<P: Channels>(
    image: &Image<P>,
    radius: impl PerAxis<usize>,
    sigma_space: f32,
    sigma_value: f32,
) -> Image<P> {
    let falloff = in_default_float_mode(|| {
        [sigma_value, sigma_space].map(|sigma| -0.5 * std::f32::consts::LOG2_E / (sigma * sigma))
    });
    require!(
        sigma_space > 0.0 && sigma_value > 0.0 && falloff.iter().all(|falloff| falloff.is_finite()),
        image.shape(),
        "`bilateral` needs sigmas above 0, but has {sigma_space} and {sigma_value}"
    );
    let radius = radius.per_axis();
    let mut neighbours = match offsets(&ball(radius)) {
        Ok(offsets) => offsets,
        Err(cause) => return Image::refused(image.shape(), format_args!("`bilateral` {cause}")),
    };
    neighbours.retain(|&offset| offset != [0; 3]);
    let reach = radius.map(|radius| radius as i32);
    let p: Vec<Image<f32>> = P::split(image).iter().map(convert_plane).collect();
    // A constant, so that only one of the kernels is compiled.
    let means = match const { size_of::<P>() / size_of::<P::Channel>() } {
        1 => Vec::from(<[_; 1]>::from(of_1::apply(&p[0], &neighbours, falloff, reach))),
        2 => <[_; 2]>::from(of_2::apply(&p[0], &p[1], &neighbours, falloff, reach)).into(),
        3 => <[_; 3]>::from(of_3::apply(&p[0], &p[1], &p[2], &neighbours, falloff, reach)).into(),
        _ => <[_; 4]>::from(of_4::apply(&p[0], &p[1], &p[2], &p[3], &neighbours, falloff, reach)).into(),
    };
    P::merge(|channel| convert_plane::<f32, _>(&means[channel])).with_border(image.border())
}
