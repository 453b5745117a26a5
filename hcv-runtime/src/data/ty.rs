//! A type that a kernel can hold, as a value that the runtime can look into.

#![allow(missing_docs)]

use super::number::Number;
use std::alloc::Layout;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub(crate) form: Form,
    pub(crate) layout: Layout,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Number(Number),
    Bool,
    Array(&'static Ty, usize),
    /// Each field with its offset.
    Tuple(&'static [(&'static Ty, usize)]),
    Window(&'static Ty),
    Table(&'static Ty),
    Pos,
}

impl Ty {
    pub const UNIT: &'static Ty = &Ty::new::<()>(Form::Tuple(&[]));

    pub(crate) const fn new<T>(form: Form) -> Ty {
        Ty { form, layout: Layout::new::<T>() }
    }

    pub const fn length(&self) -> usize {
        if let Form::Array(_, length) = self.form { length } else { 0 }
    }

    /// A tuple's field, or what an array, window or table holds.
    pub const fn part(&self, field: usize) -> &'static Ty {
        match self.form {
            Form::Array(part, _) | Form::Window(part) | Form::Table(part) => part,
            Form::Tuple(fields) => fields[field].0,
            Form::Number(_) | Form::Bool | Form::Pos => Ty::UNIT,
        }
    }

    /// Of a tuple's field; 0 in anything else.
    pub(crate) const fn offset(&self, field: usize) -> usize {
        if let Form::Tuple(fields) = self.form { fields[field].1 } else { 0 }
    }

    pub const fn has_floats(&self) -> bool {
        self.has_singles() || self.holds(Number::F64)
    }

    pub const fn has_singles(&self) -> bool {
        self.holds(Number::F32)
    }

    pub(crate) const fn holds(&self, wanted: Number) -> bool {
        match self.form {
            Form::Number(number) => number as u8 == wanted as u8,
            Form::Array(part, _) | Form::Window(part) | Form::Table(part) => part.holds(wanted),
            Form::Tuple(mut fields) => {
                while let [(field, _), rest @ ..] = fields {
                    if field.holds(wanted) {
                        return true;
                    }
                    fields = rest;
                }
                false
            }
            Form::Bool | Form::Pos => false,
        }
    }

    /// The number that a pixel's channels hold; `bool` and the rest count as bytes.
    pub(crate) const fn number(&self) -> Number {
        match self.form {
            Form::Number(number) => number,
            Form::Array(part, _) => part.number(),
            _ => Number::U8,
        }
    }

    /// Whether it is a number or a flat array of numbers.
    pub(crate) const fn is_pixel(&self) -> bool {
        matches!(self.form, Form::Number(_) | Form::Array(Ty { form: Form::Number(_), .. }, _))
    }

    pub(crate) const fn size(&self) -> usize {
        self.layout.size()
    }

    pub(crate) const fn unpadded_size(&self) -> usize {
        let Form::Tuple(mut fields) = self.form else { return self.size() };
        let mut size = 0;
        while let [(field, _), rest @ ..] = fields {
            (size, fields) = (size + field.unpadded_size(), rest);
        }
        size
    }

    pub(crate) const fn channels(&self) -> usize {
        self.size() / self.number().size()
    }
}
