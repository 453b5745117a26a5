//! Operations on arrays, windows, tables and positions, and those that only steer type inference.

use super::{Cursor, Site};
use crate::data::Pos;
use crate::kernel::access::{Readable, Taps};
use crate::kernel::data::Data;
use crate::kernel::fold::Combine;
use crate::kernel::lookup::Lookup;
use crate::kernel::reducible::Reducible;

#[inline(always)]
pub fn zero<T: Data>() -> T {
    T::BLANK
}

/// Gives a literal the type of another value.
#[inline(always)]
pub fn like<T>(_: T, literal: T) -> T {
    literal
}

#[inline(always)]
pub fn len<T, const N: usize>(_: [T; N]) -> usize {
    N
}

#[inline(always)]
fn checked<const N: usize, const E: bool>(index: usize, site: Site, cursor: &mut Cursor<E>) -> usize {
    cursor.check(index >= N, "an index out of range", site);
    if index < N { index } else { 0 }
}

#[inline(always)]
pub fn index<'a, T, const N: usize, const E: bool>(
    array: &'a [T; N],
    at: usize,
    site: Site,
    cursor: &mut Cursor<E>,
) -> &'a T {
    &array[checked::<N, E>(at, site, cursor)]
}

#[inline(always)]
pub fn index_mut<'a, T, const N: usize, const E: bool>(
    array: &'a mut [T; N],
    at: usize,
    site: Site,
    cursor: &mut Cursor<E>,
) -> &'a mut T {
    &mut array[checked::<N, E>(at, site, cursor)]
}

#[inline(always)]
pub fn from_end<T, const N: usize>(array: &[T; N], back: usize) -> &T {
    &array[N - back]
}

#[inline(always)]
pub unsafe fn read<R: Readable, const E: bool>(
    source: R,
    x: i32,
    y: i32,
    z: i32,
    site: Site,
    cursor: &mut Cursor<E>,
) -> R::Pixel {
    // SAFETY: the source is bound, and the cursor is inside the row.
    unsafe { source.read([x, y, z], site, cursor) }
}

#[inline(always)]
pub unsafe fn read_within<T: Data, const E: bool>(
    window: Taps<T>,
    x: i32,
    y: i32,
    z: i32,
    _: Site,
    cursor: &mut Cursor<E>,
) -> T {
    // SAFETY: the window is bound, the compiler has proved the offsets to be within its radius, and the cursor is
    // inside the row.
    unsafe { window.within([x, y, z], cursor.row, 1).fetch(cursor.x) }
}

/// A `Pos` in generated code is that of the row's first pixel.
#[inline(always)]
pub fn pos_x<const E: bool>(position: Pos, _: Site, cursor: &mut Cursor<E>) -> i32 {
    cursor.column(position)
}

macro_rules! shorthands {
    ($(fn $name:ident $(<$generic:ident: $bound:path>)? ($($argument:ident: $ty:ty),+) -> $result:ty = $body:expr;)+) => {$(
        #[inline(always)]
        pub fn $name $(<$generic: $bound>)? ($($argument: $ty),+) -> $result {
            $body
        }
    )+};
}
shorthands! {
    fn pos_y(position: Pos) -> i32 = position.y;
    fn pos_z(position: Pos) -> i32 = position.z;
    fn pos_width(position: Pos) -> i32 = position.width;
    fn pos_height(position: Pos) -> i32 = position.height;
    fn pos_depth(position: Pos) -> i32 = position.depth;
    fn width<T: Data>(table: Lookup<T>) -> i32 = table.whole[0];
    fn height<T: Data>(table: Lookup<T>) -> i32 = table.whole[1];
    fn depth<T: Data>(table: Lookup<T>) -> i32 = table.whole[2];
    fn total<T: Reducible>(a: T, b: T) -> T = T::reduce(a, b, Combine::Sum);
    fn least<T: Reducible>(a: T, b: T) -> T = T::reduce(a, b, Combine::Min);
    fn greatest<T: Reducible>(a: T, b: T) -> T = T::reduce(a, b, Combine::Max);
}
