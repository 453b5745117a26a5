//! What can be evaluated.

use super::node::Cell;
use crate::api::{Image, List, Value};
use crate::kernel::data::for_each_tuple;
use std::sync::Arc;

/// An [`Image`], a [`Value`] or a [`List`], or a reference, tuple, array, slice, `Vec` or `Option` of them. Sealed.
///
/// See [`eval`](crate::eval) for an example.
pub trait Evaluate: Roots {}

/// Not exported, but a bound on `Evaluate` still brings its methods into scope.
#[doc(hidden)]
pub trait Roots {
    fn add_cells(&self, cells: &mut Vec<Arc<Cell>>);

    fn hcv_cells(&self) -> Vec<Arc<Cell>> {
        let mut cells = Vec::new();
        self.add_cells(&mut cells);
        cells
    }
}

macro_rules! evaluate {
    ($(impl[$($generics:tt)+] $ty:ty, |$this:ident, $cells:ident| $body:expr;)+) => {$(
        impl<$($generics)+> Evaluate for $ty {}
        impl<$($generics)+> Roots for $ty {
            fn add_cells(&self, $cells: &mut Vec<Arc<Cell>>) {
                let $this = self;
                $body;
            }
        }
    )+};
}
evaluate! {
    impl[T] Image<T>, |image, cells| cells.push(Arc::clone(&image.cell));
    impl[T] Value<T>, |value, cells| cells.push(Arc::clone(&value.cell));
    impl[T] List<T>, |list, cells| list.parts().add_cells(cells);
    impl[E: Evaluate + ?Sized] &E, |inner, cells| E::add_cells(inner, cells);
    impl[E: Evaluate] [E], |items, cells| items.iter().for_each(|item| item.add_cells(cells));
    impl[E: Evaluate, const N: usize] [E; N], |items, cells| items[..].add_cells(cells);
    impl[E: Evaluate] Vec<E>, |items, cells| items[..].add_cells(cells);
    impl[E: Evaluate] Option<E>, |item, cells| item.as_slice().add_cells(cells);
}

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        evaluate!(impl[$($name: Evaluate),+] ($($name,)+), |tuple, cells| { $(tuple.$field.add_cells(cells);)+ };);
    };
}
for_each_tuple!(tuple);
