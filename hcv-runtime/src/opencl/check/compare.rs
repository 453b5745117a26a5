//! Compares pixels and values of any type, number by number.

use crate::data::host::HostBuffer;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::graph::{Buffer, Region};

/// `fast_math` divides within a few ULP. This leaves room for what a kernel then does with the quotient.
const TOLERANCE: f64 = 1.0 / 4096.0;
/// It may also lose denormals.
const TINY: f64 = f32::MIN_POSITIVE as f64 / TOLERANCE;

/// Whether both have the same bits in a region, but for the sign and payload of a NaN. With `roughly`, floats may
/// differ by the tolerance, and integers by one more.
///
/// # Safety
/// Both hold this buffer's pixels in the region.
pub unsafe fn agree(buffer: &Buffer, region: &Region, both: [&HostBuffer; 2], roughly: bool) -> bool {
    let row_bytes = region[0].len() * buffer.ty.size();
    // SAFETY: these are the bytes of a row of the region, which has no padding if it is made of channels.
    let row =
        |pixels: &HostBuffer, offset| unsafe { std::slice::from_raw_parts(address(buffer, pixels, offset), row_bytes) };
    let is_identical =
        buffer.ty.has_channels() && row_offsets(buffer, region).all(|at| row(both[0], at) == row(both[1], at));
    is_identical
        || all_numbers(buffer, region, &|number, offset| {
            // SAFETY: there is a number of this type at this offset of the region.
            let [(bits, value), (other_bits, other)] =
                both.map(|pixels| unsafe { read(address(buffer, pixels, offset), number) });
            let allowed = TOLERANCE * value.abs().min(other.abs()) + if number.is_float() { TINY } else { 1.0 };
            bits == other_bits || (value.is_nan() && other.is_nan()) || (roughly && (value - other).abs() <= allowed)
        })
}

/// # Safety
/// `pixels` holds this buffer's in the region.
pub unsafe fn has_nan(buffer: &Buffer, region: &Region, pixels: &HostBuffer) -> bool {
    // SAFETY: there is a number of this type at this offset of the region.
    !all_numbers(buffer, region, &|number, offset| !unsafe { read(address(buffer, pixels, offset), number) }.1.is_nan())
}

/// Takes a number's type and its offset in bytes.
type Test<'a> = &'a dyn Fn(Number, usize) -> bool;

/// Offsets count as if the rows were dense, but a result that was gathered in the caller's memory may have gaps.
fn address(buffer: &Buffer, pixels: &HostBuffer, offset: usize) -> *const u8 {
    let row_bytes = buffer.shape.width * buffer.ty.size();
    let gaps = pixels.strided().map_or(0, |strided| offset / row_bytes * (strided.pitch - row_bytes));
    pixels.as_ptr().wrapping_add(offset + gaps)
}

fn row_offsets(buffer: &Buffer, [columns, rows, slices]: &Region) -> impl Iterator<Item = usize> {
    let [width, height, _] = buffer.shape.axes();
    let offset = move |y: usize, z: usize| ((z * height + y) * width + columns.start) * buffer.ty.size();
    slices.clone().flat_map(move |z| rows.clone().map(move |y| offset(y, z)))
}

fn all_numbers(buffer: &Buffer, region: &Region, test: Test) -> bool {
    let in_row = |row: usize| (0..region[0].len()).all(|x| all_in_value(buffer.ty, row + x * buffer.ty.size(), test));
    row_offsets(buffer, region).all(in_row)
}

/// Whether every number in a value passes `test`. A tuple's padding is skipped.
fn all_in_value(ty: &Ty, offset: usize, test: Test) -> bool {
    match ty.form {
        Form::Array(part, length) => (0..length).all(|index| all_in_value(part, offset + index * part.size(), test)),
        Form::Tuple(fields) => fields.iter().all(|&(field, own)| all_in_value(field, offset + own, test)),
        _ => test(ty.number(), offset),
    }
}

/// Gives a number's bits and its value.
unsafe fn read(address: *const u8, number: Number) -> (u64, f64) {
    macro_rules! read {
        ($($number:ident $ty:ty, $bits:ty;)+) => {
            match number {
                // SAFETY: the caller has such a number there.
                $(Number::$number => unsafe { (address.cast::<$bits>().read() as u64, address.cast::<$ty>().read() as f64) },)+
            }
        };
    }
    read! {
        U8 u8, u8; I8 i8, u8; U16 u16, u16; I16 i16, u16; U32 u32, u32; I32 i32, u32; U64 u64, u64; I64 i64, u64;
        F32 f32, u32; F64 f64, u64;
    }
}
