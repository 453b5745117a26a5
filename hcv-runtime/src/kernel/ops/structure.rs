//! Operations on arrays, windows, tables and positions, and those that only steer type inference.

use super::{Cursor, Site};
use crate::data::Pos;
use crate::kernel::access::{Fetch, Plane, Readable, Taps};
use crate::kernel::data::Data;
use crate::kernel::fold::{Combine, Reducible};
use crate::kernel::lanes::Lanes;
use crate::kernel::lookup::{Lookup, Spill};
use crate::kernel::pick::{Picked, Room};
use std::mem::MaybeUninit;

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
pub unsafe fn locate<R: Readable, const E: bool>(
    source: R,
    x: i32,
    y: i32,
    z: i32,
    site: Site,
    cursor: &mut Cursor<E>,
) -> R::Located {
    // SAFETY: the source is bound.
    unsafe { source.locate([x, y, z], site, cursor) }
}

#[inline(always)]
pub unsafe fn fetch<F: Fetch, const E: bool>(located: F, cursor: &mut Cursor<E>) -> F::Pixel {
    // SAFETY: the cursor is inside the row.
    unsafe { located.fetch(cursor.x) }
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
    unsafe { source.locate([x, y, z], site, cursor).fetch(cursor.x) }
}

#[inline(always)]
pub unsafe fn locate_within<T, const E: bool>(
    window: Taps<T>,
    x: i32,
    y: i32,
    z: i32,
    _: Site,
    _: &mut Cursor<E>,
) -> Plane<T> {
    // SAFETY: the window is bound, and the compiler has proved the offsets to be within its radius.
    unsafe { window.within(x, y, z) }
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
    // SAFETY: as for `locate_within`, and the cursor is inside the row.
    unsafe { window.within(x, y, z).fetch(cursor.x) }
}

#[inline(always)]
#[allow(clippy::too_many_arguments)]
pub unsafe fn locate_along<T: Data>(
    table: Lookup<T>,
    position: Pos,
    offset: i32,
    y: i32,
    z: i32,
    spill: &mut Spill<T>,
    _: Site,
    cursor: &mut Cursor<false>,
) -> Plane<T> {
    let x = position.x.wrapping_add(cursor.block as i32).wrapping_add(offset);
    // SAFETY: the table is bound.
    unsafe { table.run_from([x, y, z], spill, cursor) }
}

#[inline(always)]
pub unsafe fn read_along<T: Data>(
    table: Lookup<T>,
    position: Pos,
    offset: i32,
    y: i32,
    z: i32,
    site: Site,
    cursor: &mut Cursor<false>,
) -> T {
    // SAFETY: the table is bound.
    unsafe { read(table, pos_x(position, site, cursor).wrapping_add(offset), y, z, site, cursor) }
}

#[inline(always)]
pub unsafe fn locate_in_row<T: Data>(
    table: Lookup<T>,
    columns: &Lanes<i32>,
    y: i32,
    z: i32,
    room: &mut MaybeUninit<Room<T>>,
    cursor: &mut Cursor<false>,
) -> Picked<T> {
    // SAFETY: the table is bound.
    unsafe { table.pick(columns, [y, z], room, cursor) }
}

/// A `Pos` in generated code is that of the row's first pixel.
#[inline(always)]
pub fn pos_x<const E: bool>(position: Pos, _: Site, cursor: &mut Cursor<E>) -> i32 {
    position.x.wrapping_add(cursor.x as i32)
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
    fn width<T: Data>(table: Lookup<T>) -> i32 = table.size[0];
    fn height<T: Data>(table: Lookup<T>) -> i32 = table.size[1];
    fn depth<T: Data>(table: Lookup<T>) -> i32 = table.size[2];
    fn total<T: Reducible>(a: T, b: T) -> T = T::reduce(a, b, Combine::Sum);
    fn least<T: Reducible>(a: T, b: T) -> T = T::reduce(a, b, Combine::Min);
    fn greatest<T: Reducible>(a: T, b: T) -> T = T::reduce(a, b, Combine::Max);
}
