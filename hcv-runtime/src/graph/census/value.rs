//! What a walk knows of a variable: what its value follows, and the value itself where no pixel decides it.

use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use std::rc::Rc;

/// A set of the flags below. A value with none is a constant.
pub type Causes = u8;

/// A param, a shape or a table that all positions read alike.
pub const CALL: Causes = 1;
/// The counter of a loop that is not unrolled.
pub const TRIP: Causes = 2;
/// The position's y or z.
pub const ROW: Causes = 4;
/// The position's x. Without `UNEVEN`, neighbouring pixels have equal or neighbouring values.
pub const COLUMN: Causes = 8;
pub const UNEVEN: Causes = 16;
pub const PIXEL: Causes = 32;
/// Values with any of these differ between the lanes of a block.
pub const VARYING: Causes = COLUMN | PIXEL;

#[derive(Clone)]
pub struct Value {
    pub causes: Causes,
    pub known: Known,
}

#[derive(Clone)]
pub enum Known {
    Nothing,
    /// At the middle of the image. A `bool` is 0 or 1.
    Number(f64),
    /// An array or a tuple that is in memory for the whole walk.
    Memory(*const u8, &'static Ty),
    Parts(Rc<[Value]>),
    /// The kernel's parameter of this index.
    Table(usize),
}

impl Known {
    /// # Safety
    /// A value of this type is at the address, and stays there while the result is used.
    pub unsafe fn at(address: *const u8, ty: &'static Ty) -> Known {
        if !matches!(ty.form, Form::Number(_) | Form::Bool) {
            return Known::Memory(address, ty);
        }
        // SAFETY: as the caller promises.
        Known::Number(unsafe {
            match ty.number() {
                Number::F32 => address.cast::<f32>().read().into(),
                Number::F64 => address.cast::<f64>().read(),
                integer => integer.read(address) as f64,
            }
        })
    }
}

impl Value {
    pub const CONSTANT: Value = Value::unknown(0);

    pub const fn unknown(causes: Causes) -> Value {
        Value { causes, known: Known::Nothing }
    }

    pub fn new(causes: Causes, number: Option<f64>) -> Value {
        Value { causes, known: number.filter(|number| number.is_finite()).map_or(Known::Nothing, Known::Number) }
    }

    pub fn of_parts(parts: Vec<Value>) -> Value {
        Value { causes: causes(&parts), known: Known::Parts(parts.into()) }
    }

    pub fn varies(&self) -> bool {
        self.causes & VARYING != 0
    }

    pub fn number(&self) -> Option<f64> {
        if let Known::Number(number) = self.known { Some(number) } else { None }
    }

    /// The number, if all positions have it.
    pub fn certain(&self) -> Option<f64> {
        self.number().filter(|_| self.causes & (VARYING | ROW) == 0)
    }

    /// A field or an element.
    pub fn part(&self, index: usize) -> Value {
        let known = match self.known {
            Known::Parts(ref parts) if index < parts.len() => return parts[index].clone(),
            Known::Memory(address, ty) => {
                let place = match ty.form {
                    Form::Array(element, length) if index < length => Some((element, index * element.size())),
                    Form::Tuple(fields) => fields.get(index).copied(),
                    _ => None,
                };
                // SAFETY: the part is inside the value.
                place.map_or(Known::Nothing, |(part, offset)| unsafe { Known::at(address.add(offset), part) })
            }
            _ => Known::Nothing,
        };
        Value { causes: self.causes, known }
    }

    /// One of two values, as a condition with these causes decides.
    pub fn either(&self, other: &Value, condition: Causes) -> Value {
        match (&self.known, &other.known) {
            (Known::Parts(a), Known::Parts(b)) if a.len() == b.len() => {
                Value::of_parts(a.iter().zip(&**b).map(|(a, b)| a.either(b, condition)).collect())
            }
            _ => Value::unknown(uneven(condition) | self.causes | other.causes),
        }
    }
}

pub fn causes(values: &[Value]) -> Causes {
    values.iter().fold(0, |all, value| all | value.causes)
}

/// The causes of a function of a value that does not keep neighbours together.
pub fn uneven(causes: Causes) -> Causes {
    if causes & COLUMN == 0 { causes } else { causes | UNEVEN }
}
