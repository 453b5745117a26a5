//! The handle of a single value.

use super::Shape;
use super::host::HostBuffer;
use crate::Error;
use crate::graph::node::Cell;
use crate::kernel::ty::Data;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// The result of a reduction, pending or computed. It is immutable and cheap to clone.
pub struct Value<T> {
    pub(crate) cell: Arc<Cell>,
    value: PhantomData<T>,
}

impl<T: Data> Value<T> {
    /// The cell must hold one `T`.
    pub(crate) fn new(cell: Arc<Cell>) -> Value<T> {
        assert!(cell.ty == T::TY);
        Value { cell, value: PhantomData }
    }

    /// The value. Evaluates on the global runtime if it is pending.
    ///
    /// # Errors
    /// Whatever stops the evaluation.
    pub fn get(&self) -> Result<T, Error> {
        // SAFETY: the cell holds one `T`.
        Ok(unsafe { self.cell.evaluated()?.host()?.as_slice::<T>() }[0])
    }
}

impl<T> Clone for Value<T> {
    fn clone(&self) -> Value<T> {
        Value { cell: Arc::clone(&self.cell), value: PhantomData }
    }
}

impl<T> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value<{}>({})", std::any::type_name::<T>(), self.cell.state())
    }
}

/// What `apply` takes for a `#[param]` of type `T`: a `T`, or a `&Value<T>` from a reduction.
pub trait Param<T> {
    #[doc(hidden)]
    fn into_value(self) -> Value<T>;
}

impl<T: Data> Param<T> for T {
    fn into_value(self) -> Value<T> {
        Value::new(Cell::computed(Shape::POINT, T::TY, HostBuffer::from_vec(vec![self])))
    }
}

impl<T: Data> Param<T> for &Value<T> {
    fn into_value(self) -> Value<T> {
        self.clone()
    }
}
