//! Reads of windows and tables. The macro cannot tell the two apart, so the source's type chooses the code.

use super::memory::Stride;
use super::operations::pos_x;
use super::phases::doubled;
use super::{Mask, Operand, Shared, Simd, Varying};
use crate::data::Pos;
use crate::kernel::access::{Readable, Taps};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;

/// What a read needs to know of its block.
pub struct Block<'a, S: Simd, const STRIDE: usize>(pub Mask<S>, pub Stride<STRIDE>, pub &'a mut Cursor<false>);

pub trait BlockReadable: Readable<Pixel: Data> {
    /// `NEAR` says that the coordinates follow from the position, so those of a block may lie close together.
    unsafe fn read_block<
        S: Simd,
        X: Operand<i32, S>,
        Y: Operand<i32, S>,
        Z: Operand<i32, S>,
        const STRIDE: usize,
        const NEAR: bool,
    >(
        self,
        x: X,
        y: Y,
        z: Z,
        block: Block<'_, S, STRIDE>,
    ) -> Varying<Self::Pixel, S>;

    /// Every `step`th pixel from `at` onwards, if they can be loaded together.
    #[inline(always)]
    unsafe fn read_row<S: Simd>(self, _at: [i32; 3], _step: usize) -> Option<Varying<Self::Pixel, S>> {
        None
    }

    /// The pixels from `at` onwards where some are outside, if there is a quicker way than to gather them.
    #[inline(always)]
    unsafe fn read_edge<S: Simd>(self, _at: [i32; 3]) -> Option<Varying<Self::Pixel, S>> {
        None
    }

    /// One channel of the pixels at shared coordinates, if that can be loaded alone.
    #[inline(always)]
    unsafe fn read_plane<E: Data, S: Simd, const STRIDE: usize>(
        self,
        _at: [i32; 3],
        _is_within: bool,
        _channel: usize,
        _block: &mut Block<'_, S, STRIDE>,
    ) -> Option<Varying<E, S>> {
        None
    }
}

macro_rules! reads {
    ($($name:ident $near:literal)+) => {$(
        #[inline(always)]
        pub unsafe fn $name<R: BlockReadable, S: Simd, const STRIDE: usize>(
            source: R,
            x: impl Operand<i32, S>,
            y: impl Operand<i32, S>,
            z: impl Operand<i32, S>,
            block: Block<'_, S, STRIDE>,
        ) -> Varying<R::Pixel, S> {
            // SAFETY: the source is bound.
            unsafe { source.read_block::<S, _, _, _, STRIDE, $near>(x, y, z, block) }
        }
    )+};
}
reads!(read false read_near true);

/// A read at shared offsets that the compiler has proved to be within the radius.
#[inline(always)]
pub unsafe fn read_within<T: Data, S: Simd, const STRIDE: usize>(
    window: Taps<T>,
    [x, y, z]: [i32; 3],
    stride: Stride<STRIDE>,
    cursor: &Cursor<false>,
) -> Varying<T, S> {
    // SAFETY: the window is bound.
    unsafe { window.within([x, y, z], 0, S::ROWS).planar_block(cursor.x, stride) }
}

/// A read at `position.x + shift`, or if `HALVED` at `position.x / 2 + shift`.
#[inline(always)]
pub unsafe fn read_along<R: BlockReadable, S: Simd, const STRIDE: usize, const HALVED: bool>(
    source: R,
    position: Pos,
    [shift, y, z]: [i32; 3],
    Block(mask, stride, cursor): Block<'_, S, STRIDE>,
) -> Varying<R::Pixel, S> {
    let first = cursor.column(position);
    // SAFETY: the source is bound.
    unsafe {
        let at = [(first >> HALVED as u32).wrapping_add(shift), y, z];
        if const { !HALVED } {
            if let Some(pixels) = source.read_row(at, cursor.factor) {
                return pixels;
            }
        } else if (cursor.factor == 2 || (cursor.factor == 1 && first % 2 == 0))
            && let Some(pixels) = source.read_row(at, 1)
        {
            return if cursor.factor == 2 { pixels } else { doubled(pixels) };
        }
        let here = cursor.afresh();
        let (pixels, trouble) = apart!(S, {
            let mut cursor = here;
            if const { !HALVED }
                && cursor.factor == 1
                && let Some(pixels) = source.read_edge(at)
            {
                return (pixels, false);
            }
            let columns = pos_x::<S>(position, &cursor).shift_right(HALVED as u32).plus(Varying::filled(shift));
            // At half the column, the last blocks of every row come here.
            let block = Block(mask, stride, &mut cursor);
            (source.read_block::<S, _, _, _, STRIDE, HALVED>(&columns, Shared(&y), Shared(&z), block), cursor.trouble)
        });
        cursor.trouble |= trouble;
        pixels
    }
}

/// `source.at3(x, y, z)[channel]`, with all four shared. In a loop over the channels, it spares each trip the others.
/// `is_within` says that the compiler has proved the offsets to be within the radius.
#[inline(always)]
pub unsafe fn read_channel<R, E: Data, S: Simd, const N: usize, const STRIDE: usize>(
    source: R,
    at: [i32; 3],
    is_within: bool,
    channel: usize,
    mut block: Block<'_, S, STRIDE>,
) -> Varying<E, S>
where
    R: BlockReadable<Pixel = [E; N]>,
{
    block.2.trouble |= channel >= N;
    let channel = channel.min(N - 1);
    // SAFETY: the source is bound, and the channel is one of the pixel's.
    unsafe {
        if let Some(plane) = source.read_plane(at, is_within, channel, &mut block) {
            return plane;
        }
        channel_of(&read(source, Shared(&at[0]), Shared(&at[1]), Shared(&at[2]), block), channel)
    }
}

#[inline(always)]
fn channel_of<E: Data, S: Simd, const N: usize>(pixels: &Varying<[E; N], S>, channel: usize) -> Varying<E, S> {
    pixels.0[channel]
}
