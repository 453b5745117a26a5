//! The rows of a kernel that upsamples along x.
//!
//! The lanes are neighbouring columns of the input, and the kernel runs once for each phase. So its reads are plain
//! loads, and a choice on `p.x % factor` is the same in all lanes. For a factor of 2:
//!
//! ```text
//! input      a  b  c  d
//! phase 0    a0 b0 c0 d0
//! phase 1    a1 b1 c1 d1
//! output     a0 a1 b0 b1 c0 c1 d0 d1
//! ```

use super::registers::Registers;
use super::shuffle::{Channels, Interleaved, MOST_CHANNELS, can_shuffle, store_channels};
use super::{Mask, Register, Simd, Varying, first_columns, is_bool};
use crate::data::Pos;
use crate::kernel::access::{Binder, Nearby, Span};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;
use crate::kernel::outputs::Store;
use crate::kernel::rows::{Body, exact};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Larger vectors of results are stored lane by lane, since all phases together would take too much stack.
const LARGEST_ZIPPED: usize = 4096;

type Outputs<K> = <<K as Body>::Store as Store<<K as Body>::Output>>::Rows;

trait Upsampler {
    const FACTOR: usize;
}

impl<K: Body> Upsampler for K {
    const FACTOR: usize = K::STATS.upsample[0];
}

/// The phases of one number, as channels.
struct Phases<K, P>(PhantomData<(K, P)>);

impl<K: Upsampler, P> Interleaved for Phases<K, P> {
    const SIZE: usize = size_of::<P>();
    const CHANNELS: usize = K::FACTOR;
    const SHUFFLES: bool = can_shuffle(K::FACTOR);
}

/// The scalar form takes the few positions at each end of the span that do not make up all the phases of a column.
pub(in crate::kernel) unsafe fn vector<K: Body, S: Simd>(span: &Span, row: usize) -> bool {
    let first = span.position.x as usize;
    let start = (first.next_multiple_of(K::FACTOR) - first).min(span.length);
    let end = span.length - (span.length - start) % K::FACTOR;
    let part = |range: Range<usize>| {
        let position = Pos { x: (first + range.start) as i32, ..span.position };
        (!range.is_empty()).then_some(Span { position, length: range.len(), ..*span })
    };
    // SAFETY: the back end bound the span, and these are parts of it.
    unsafe {
        [0..start, end..span.length].into_iter().filter_map(part).any(|end| exact::<K>(&end, row).is_some())
            || part(start..end).is_some_and(|middle| {
                S::Set::outlined(
                    #[inline(always)]
                    move || blocks::<K, S>(&middle, row),
                )
            })
    }
}

/// The span has all the phases of its columns.
#[inline(always)]
unsafe fn blocks<K: Body, S: Simd>(span: &Span, row: usize) -> bool {
    let mut nearby: Nearby = [MaybeUninit::uninit(); _];
    let mut cursor = Cursor { factor: K::FACTOR, ..Cursor::START };
    let columns = span.length / K::FACTOR;
    let mask = first_columns::<S>(columns);
    let last = columns.saturating_sub(S::LANES);
    // SAFETY: the back end bound the span, with room for a block to be read from each `x` below.
    unsafe {
        let inputs = K::bind(&mut Binder::new(span, row, &mut nearby));
        let outputs = K::Store::bind(span, row, 1);
        loop {
            let x = cursor.x;
            if const { can_shuffle(K::FACTOR) && size_of::<Varying<K::Output, S>>() <= LARGEST_ZIPPED } {
                zipped_block::<K, S>(&inputs, &outputs, mask, columns, &mut cursor);
            } else {
                for phase in 0..K::FACTOR {
                    cursor.phase = phase;
                    store_lanes::<K, S>(K::block(&inputs, mask, &mut cursor), outputs, x * K::FACTOR + phase, columns);
                }
            }
            if x == last {
                return cursor.trouble;
            }
            cursor.x = (x + S::LANES).min(last);
        }
    }
}

/// Computes every phase of a block, and stores them in whole vectors.
#[inline(always)]
unsafe fn zipped_block<K: Body, S: Simd>(
    inputs: &K::Inputs,
    outputs: &Outputs<K>,
    mask: Mask<S>,
    columns: usize,
    cursor: &mut Cursor<false>,
) {
    let x = cursor.x * K::FACTOR;
    let mut all = [MaybeUninit::<Varying<K::Output, S>>::uninit(); MOST_CHANNELS];
    // SAFETY: the block can be read. The factor is at most `MOST_CHANNELS`, and that many results are written first.
    unsafe {
        // LLVM would not unroll a long kernel, and the usual factor gains most from constant phases.
        if const { K::FACTOR == 2 } {
            cursor.phase = 0;
            all[0].write(K::block(inputs, mask, cursor));
            cursor.phase = 1;
            all[1].write(K::block(inputs, mask, cursor));
        } else {
            for (phase, results) in all.iter_mut().enumerate().take(K::FACTOR) {
                cursor.phase = phase;
                results.write(K::block(inputs, mask, cursor));
            }
        }
        if columns < S::LANES {
            return (0..K::FACTOR)
                .for_each(|phase| store_lanes::<K, S>(all[phase].assume_init(), *outputs, phase, columns));
        }
        inlined!(S, zip::<K::Output, K, S>(all.as_mut_ptr().cast()));
        if const { K::FACTOR == 2 } {
            K::Store::store_block(all[0].assume_init_ref(), outputs, x);
            K::Store::store_block(all[1].assume_init_ref(), outputs, x + S::LANES);
        } else {
            for (index, results) in all.iter().enumerate().take(K::FACTOR) {
                K::Store::store_block(results.assume_init_ref(), outputs, x + index * S::LANES);
            }
        }
    }
}

/// Each pixel of the first half of the lanes, twice.
#[inline(always)]
pub(super) fn doubled<T: Data, S: Simd>(pixels: Varying<T, S>) -> Varying<T, S> {
    struct Twice;
    impl Upsampler for Twice {
        const FACTOR: usize = 2;
    }
    let mut both = [pixels; 2];
    // SAFETY: there is a vector for each phase.
    inlined!(S, unsafe { zip::<T, Twice, S>(both.as_mut_ptr().cast()) });
    both[0]
}

/// Turns a vector for each phase into as many vectors of neighbouring pixels.
#[inline(always)]
unsafe fn zip<T: Data, K: Upsampler, S: Simd>(vectors: *mut u8) {
    let step = size_of::<Varying<T, S>>();
    for_each_part!(<T, S, K: Upsampler> [vectors: *mut u8, step: usize] |P, _, in_vector| {
        // SAFETY: a pixel's part is a number, or a `bool` whose vector is one of flags.
        unsafe {
            if const { is_bool::<P>() } {
                zip_numbers::<S::Flag, K, S>(vectors.add(in_vector), step)
            } else {
                zip_numbers::<P, K, S>(vectors.add(in_vector), step)
            }
        }
    });
}

/// The same for one number, whose vectors are `step` bytes apart.
#[inline(always)]
unsafe fn zip_numbers<P: Data, K: Upsampler, S: Simd>(vectors: *mut u8, step: usize) {
    let mut row = MaybeUninit::<[Varying<P, S>; MOST_CHANNELS]>::uninit();
    let row = row.as_mut_ptr().cast::<u8>();
    // SAFETY: the vectors are registers, and the row has room for all of those.
    unsafe {
        for index in 0..size_of::<Varying<P, S>>() / S::Set::BYTES {
            let mut channels: Channels<S::Set> = std::mem::zeroed();
            for (phase, register) in channels.iter_mut().enumerate().take(K::FACTOR) {
                *register = *vectors.add(phase * step).cast::<Register<S>>().add(index);
            }
            store_channels::<S::Set, Phases<K, P>>(channels, row.add(index * K::FACTOR * S::Set::BYTES), usize::MAX);
        }
        for index in 0..K::FACTOR {
            let pixels = row.add(index * S::LANES * size_of::<P>()).cast::<Varying<P, S>>();
            vectors.add(index * step).cast::<Varying<P, S>>().write(pixels.read_unaligned());
        }
    }
}

/// Stores one phase of a block, from `x` on.
#[inline(never)]
unsafe fn store_lanes<K: Body, S: Simd>(results: Varying<K::Output, S>, outputs: Outputs<K>, x: usize, columns: usize) {
    for lane in 0..columns.min(S::LANES) {
        // SAFETY: the row has that many columns, each with all its phases.
        unsafe { K::Store::store(&results.lane(lane), &outputs, x + lane * K::FACTOR) };
    }
}
