//! The handle of a single value.

use super::lazy::node::{Cell, Handle};
use crate::base::error::Error;
use crate::data::Shape;
use crate::data::host::HostBuffer;
use crate::kernel::data::Data;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// The result of a reduction, pending or computed. It is immutable and cheap to clone.
///
/// ```
/// use hcv::prelude::*;
///
/// #[mapreduce(max)]
/// fn peak(v: f32) -> f32 {
///     v
/// }
///
/// #[map]
/// fn scale(v: f32, #[param] peak: f32) -> f32 {
///     v / peak
/// }
///
/// let row = Image::from_vec([2, 1], vec![1.0, 4.0])?;
/// let highest: Value<f32> = peak::apply(&row);
/// assert_eq!(scale::apply(&row, &highest).pixels()?, [0.25, 1.0]); // a `Param`, while it is still pending
/// assert_eq!(highest.get()?, 4.0);
/// # Ok::<(), hcv::Error>(())
/// ```
pub struct Value<T> {
    pub(crate) cell: Handle,
    /// Gives the `T` from the layout of its `Ty`.
    read: unsafe fn(*const u8) -> T,
    value: PhantomData<T>,
}

impl<T: Data> Value<T> {
    /// The cell must hold one `T`.
    pub(crate) fn new(cell: Arc<Cell>) -> Value<T> {
        assert!(cell.ty == T::TY);
        Value { cell: Handle::new(cell), read: T::unflatten, value: PhantomData }
    }
}

impl<T: Copy> Value<T> {
    /// The value. Evaluates on the global runtime if it is pending.
    ///
    /// # Errors
    /// Whatever stops the evaluation.
    pub fn get(&self) -> Result<T, Error> {
        // SAFETY: the cell holds one `T`.
        Ok(unsafe { (self.read)(self.cell.evaluated()?.host()?.as_ptr()) })
    }
}

impl<T> Clone for Value<T> {
    fn clone(&self) -> Value<T> {
        Value { cell: self.cell.clone(), read: self.read, value: PhantomData }
    }
}

impl<T> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value<{}>({})", std::any::type_name::<T>(), self.cell.state())
    }
}

/// What `apply` takes for a `#[param]` of type `T`: a `T`, or a `&Value<T>` from a reduction. Sealed.
pub trait Param<T>: IntoValue<T> {}

impl<T: Data> Param<T> for T {}
impl<T: Data> Param<T> for &Value<T> {}

pub trait IntoValue<T> {
    #[doc(hidden)]
    fn into_value(self) -> Value<T>;
}

impl<T: Data> IntoValue<T> for T {
    fn into_value(self) -> Value<T> {
        if T::TY.is_flat {
            return Value::new(Cell::computed(Shape::POINT, T::TY, HostBuffer::from_vec(vec![self])));
        }
        Value::new(row_of(&[self]))
    }
}

/// A cell with a copy of the values in one row, each in the layout of its `Ty`.
pub(super) fn row_of<T: Data>(values: &[T]) -> Arc<Cell> {
    let shape = Shape::from([values.len(), 1]);
    match shape.checked().and_then(|_| HostBuffer::zeroed(T::TY, values.len())) {
        Ok(buffer) => {
            for (index, value) in values.iter().enumerate() {
                // SAFETY: the buffer is new, and has a place for each value.
                unsafe { T::flatten(value, buffer.as_ptr().add(index * T::TY.size())) };
            }
            Cell::computed(shape, T::TY, buffer)
        }
        Err(error) => Cell::failed(shape, T::TY, error),
    }
}

impl<T: Data> IntoValue<T> for &Value<T> {
    fn into_value(self) -> Value<T> {
        self.clone()
    }
}
