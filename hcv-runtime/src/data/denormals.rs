//! Turns the denormals in pixels into zeros of the same sign.
//!
//! A processor that flushes treats them as zeros in arithmetic, but lets them through a copy or a choice. Which of the
//! two a kernel's code has is up to each compiler, so they must be gone from every image that a kernel reads or gives.

use super::host::HostBuffer;
use super::number::Number;
use super::storage::Storage;
use super::ty::{Form, Ty};
use crate::base::error::Result;
use std::ops::Range;
use std::sync::Arc;

/// Calls `single` or `double` with each run of floats in these pixels, as an address and a length.
pub fn each_run(
    ty: &Ty,
    first: *mut u8,
    pixels: Range<usize>,
    single: &mut dyn FnMut(*mut u32, usize),
    double: &mut dyn FnMut(*mut u64, usize),
) {
    // The address of no pixels need not be aligned.
    if pixels.is_empty() {
        return;
    }
    let mut visit = |number: Number, offset: usize, length: usize| match number {
        Number::F32 => single(first.wrapping_add(offset).cast(), length),
        Number::F64 => double(first.wrapping_add(offset).cast(), length),
        _ => {}
    };
    if ty.has_channels() {
        return visit(ty.number(), pixels.start * ty.size(), pixels.len() * ty.channels());
    }
    for (leaf, offset) in ty.leaves() {
        if let Form::Number(number @ (Number::F32 | Number::F64)) = leaf.form {
            pixels.clone().for_each(|pixel| visit(number, pixel * ty.size() + offset, 1));
        }
    }
}

macro_rules! bits {
    ($($bits:ident $float:ident $has:ident $flush:ident;)+) => {$(
        fn $has(run: &[$bits]) -> bool {
            // The smallest magnitude that is not zero. This has no branch, and so is vector code.
            let least = run.iter().map(|bits| (bits << 1).wrapping_sub(1)).min();
            least.is_some_and(|least| least < ($float::MIN_POSITIVE.to_bits() << 1) - 1)
        }

        fn $flush(run: &mut [$bits]) {
            if $has(run) {
                let denormals = run.iter_mut().filter(|bits| **bits & $float::INFINITY.to_bits() == 0);
                denormals.for_each(|bits| *bits &= !($bits::MAX >> 1));
            }
        }
    )+};
}

bits! {
    u32 f32 has_singles flush_singles;
    u64 f64 has_doubles flush_doubles;
}

/// # Safety
/// These pixels of the values at `first` have been written, and nothing else uses them.
pub unsafe fn flush(ty: &Ty, first: *mut u8, pixels: Range<usize>) {
    use std::slice::from_raw_parts_mut;
    // SAFETY: each run is within those pixels.
    unsafe {
        let single = &mut |first, length| flush_singles(from_raw_parts_mut(first, length));
        each_run(ty, first, pixels, single, &mut |first, length| flush_doubles(from_raw_parts_mut(first, length)));
    }
}

/// The storage itself, unless it has a denormal. Its pixels are looked at once.
pub fn without_denormals(storage: &Arc<Storage>, ty: &Ty) -> Result<Arc<Storage>> {
    if ty.has_floats() && storage.flushed.get().is_none() {
        let copy = flushed_copy(&*storage.read()?, ty)?;
        storage.flushed.get_or_init(|| copy.map(Storage::on_host).map(Arc::new));
    }
    Ok(Arc::clone(storage.flushed.get().and_then(Option::as_ref).unwrap_or(storage)))
}

fn flushed_copy(pixels: &HostBuffer, ty: &Ty) -> Result<Option<HostBuffer>> {
    use std::slice::from_raw_parts;
    let count = pixels.count();
    let [mut singles, mut doubles] = [false; 2];
    // SAFETY: the buffer holds that many pixels of this type, and the copy is new.
    unsafe {
        let single = &mut |first: *mut u32, length| singles |= has_singles(from_raw_parts(first, length));
        let double = &mut |first: *mut u64, length| doubles |= has_doubles(from_raw_parts(first, length));
        pixels.runs().for_each(|(first, length)| each_run(ty, first, 0..length, single, double));
        if !(singles || doubles) {
            return Ok(None);
        }
        let copy = HostBuffer::allocate(ty, count)?;
        copy.copy_from(pixels, ty);
        flush(ty, copy.as_ptr(), 0..count);
        Ok(Some(copy))
    }
}
