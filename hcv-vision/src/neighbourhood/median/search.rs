//! The median of any type, found bit by bit. Each bit reads the whole window.

use crate::channels::Channel;
use hcv::prelude::*;

/// Finds the greatest value that over half of the window reaches. All lanes take the same steps, whatever they hold.
#[stencil(radius = (rx, ry, rz))]
fn search_integers<T: Scalar>(
    w: Window<T>,
    #[param] bits: u32,
    #[param] rx: i32,
    #[param] ry: i32,
    #[param] rz: i32,
) -> T {
    let half = ((2 * rx + 1) * (2 * ry + 1) * (2 * rz + 1) / 2) as u16;
    let mut median = T::MIN;
    for bit in (0..bits).rev() {
        let trial = median + (1u64 << bit).cast();
        let mut reaching = 0u16;
        for dz in -rz..=rz {
            for dy in -ry..=ry {
                for dx in -rx..=rx {
                    reaching += (w.at3(dx, dy, dz) >= trial) as u16;
                }
            }
        }
        median = if reaching > half { trial } else { median };
    }
    median
}

/// The floats in rising order, by their number. NaNs lie beyond both infinities, and count as those.
#[helper]
fn nth_f32<T: Scalar>(number: u64) -> T {
    let (number, sign) = (number as u32, 1 << 31);
    let magnitude = (if number < sign { !number } else { number } & !sign).min(f32::INFINITY.to_bits());
    f32::from_bits(magnitude | (!number & sign)).cast()
}

#[helper]
fn nth_f64<T: Scalar>(number: u64) -> T {
    let sign = 1 << 63;
    let magnitude = (if number < sign { !number } else { number } & !sign).min(f64::INFINITY.to_bits());
    f64::from_bits(magnitude | (!number & sign)).cast()
}

/// The same search, among the numbers of the floats.
macro_rules! searches {
    ($($name:ident $nth:ident)+) => {$(
        #[stencil(radius = (rx, ry, rz))]
        fn $name<T: Scalar>(
            w: Window<T>,
            #[param] bits: u32,
            #[param] rx: i32,
            #[param] ry: i32,
            #[param] rz: i32,
        ) -> T {
            let (mut number, half) = (0u64, ((2 * rx + 1) * (2 * ry + 1) * (2 * rz + 1) / 2) as u16);
            for bit in (0..bits).rev() {
                let (trial, mut reaching) = ($nth::<T>(number | 1 << bit), 0u16);
                for dz in -rz..=rz {
                    for dy in -ry..=ry {
                        for dx in -rx..=rx {
                            reaching += (w.at3(dx, dy, dz) >= trial) as u16;
                        }
                    }
                }
                number |= ((reaching > half) as u64) << bit;
            }
            $nth(number)
        }
    )+};
}
searches!(search_f32 nth_f32 search_f64 nth_f64);

pub(super) fn median<T: Channel>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    let (bits, [rx, ry, rz]) = (8 * size_of::<T>() as u32, radius.map(|radius| radius as i32));
    // A constant, so that each type compiles only its own kernel.
    match const { if T::IS_FLOAT { size_of::<T>() } else { 0 } } {
        4 => search_f32::apply(plane, bits, rx, ry, rz),
        8 => search_f64::apply(plane, bits, rx, ry, rz),
        _ => search_integers::apply(plane, bits, rx, ry, rz),
    }
}
