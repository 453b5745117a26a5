//! What a walk knows of a variable.

use super::range::Range;
use crate::data::ty::{Form, Ty};
use std::rc::Rc;

/// The parts of a larger value are not told apart.
pub const MOST_PARTS: usize = 32;

#[derive(Clone)]
pub enum Value {
    Any,
    /// Every number in it is 0.
    Zeros,
    Number(Range),
    Parts(Rc<[Value]>),
    /// An array or a tuple that is in memory for the whole walk.
    Memory(*const u8, &'static Ty),
    /// The kernel's parameter of this index.
    Table(usize),
    Pos,
}

/// The type and the offset of each part of an array or a tuple.
fn part_of(ty: &Ty, index: usize) -> (&'static Ty, usize) {
    match ty.form {
        Form::Tuple(fields) => fields[index],
        _ => (ty.part(0), index * ty.part(0).size()),
    }
}

pub fn count_parts(ty: &Ty) -> usize {
    match ty.form {
        Form::Tuple(fields) => fields.len(),
        Form::Array(_, length) => length,
        _ => 0,
    }
}

pub fn is_number(ty: &Ty) -> bool {
    matches!(ty.form, Form::Number(_) | Form::Bool)
}

impl Value {
    /// # Safety
    /// A value of this type is at the address, and stays there while the result is used.
    pub unsafe fn at(address: *const u8, ty: &'static Ty) -> Value {
        match is_number(ty) {
            // SAFETY: as the caller promises.
            true => Value::Number(unsafe { Range::at(address, ty) }),
            false => Value::Memory(address, ty),
        }
    }

    /// Any of the values at some addresses, of which there is at least one.
    ///
    /// # Safety
    /// A value of this type is `offset` bytes after each.
    pub unsafe fn any_of(addresses: &[*const u8], offset: usize, ty: &'static Ty) -> Value {
        // SAFETY: as the caller promises, and each part is inside its value.
        unsafe {
            if is_number(ty) {
                let each = addresses.iter().map(|address| Range::at(address.add(offset), ty));
                return each.reduce(Range::either).map_or(Value::Any, Value::Number);
            }
            let part = |(part, within): (&'static Ty, usize)| Value::any_of(addresses, offset + within, part);
            match count_parts(ty) {
                count @ ..=MOST_PARTS if ty.is_flat => {
                    Value::Parts((0..count).map(|at| part(part_of(ty, at))).collect())
                }
                _ => Value::Any,
            }
        }
    }

    pub fn range(&self, ty: &Ty) -> Range {
        match *self {
            Value::Number(range) => range,
            Value::Zeros => Range::point(0.0),
            _ => Range::any(ty),
        }
    }

    /// A field or an element that its type has.
    pub fn part(&self, index: usize) -> Value {
        match *self {
            Value::Zeros => Value::Zeros,
            Value::Parts(ref parts) => parts.get(index).cloned().unwrap_or(Value::Any),
            Value::Memory(address, ty) if index < count_parts(ty) => {
                let (part, offset) = part_of(ty, index);
                // SAFETY: the part is inside the value.
                unsafe { Value::at(address.add(offset), part) }
            }
            _ => Value::Any,
        }
    }

    pub fn either(&self, other: &Value) -> Value {
        let count = |value: &Value| match value {
            Value::Parts(parts) => Some(parts.len()),
            Value::Memory(_, ty) => Some(count_parts(ty)).filter(|&count| count <= MOST_PARTS && ty.is_flat),
            _ => None,
        };
        match (self, other) {
            (Value::Any, _) | (_, Value::Any) => Value::Any,
            (Value::Zeros, Value::Zeros) | (Value::Pos, Value::Pos) => self.clone(),
            (Value::Table(a), Value::Table(b)) if a == b => self.clone(),
            (Value::Parts(a), Value::Parts(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Value::Memory(a, _), Value::Memory(b, _)) if a == b => self.clone(),
            (Value::Number(a), Value::Number(b)) => Value::Number(a.either(*b)),
            (Value::Number(a), Value::Zeros) | (Value::Zeros, Value::Number(a)) => {
                Value::Number(a.either(Range::point(0.0)))
            }
            _ => count(self).or(count(other)).map_or(Value::Any, |count| {
                Value::Parts((0..count).map(|index| self.part(index).either(&other.part(index))).collect())
            }),
        }
    }
}
