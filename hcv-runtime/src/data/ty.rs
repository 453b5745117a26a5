//! A type that a kernel can hold, as a value that the runtime can look into.

#![allow(missing_docs)]

use super::names::Names;
use super::number::Number;
use std::alloc::Layout;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub(crate) form: Form,
    pub(crate) layout: Layout,
    pub(crate) names: Names,
    /// Whether Rust's own value has this layout. One that holds an enum does not, and is flattened for a device.
    pub is_flat: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Number(Number),
    Bool,
    Array(&'static Ty, usize),
    /// Each field with its offset. A struct has this form too, and so has an enum with payloads.
    Tuple(&'static [(&'static Ty, usize)]),
    Window(&'static Ty),
    Table(&'static Ty),
    Pos,
}

/// In bytes. A copy of anything larger in every lane could overflow a worker's stack.
pub(crate) const LARGEST_IN_LANES: usize = 2048;

impl Ty {
    pub const UNIT: &'static Ty = &Ty::new::<()>(Form::Tuple(&[]));

    pub(crate) const fn new<T>(form: Form) -> Ty {
        Ty { form, layout: Layout::new::<T>(), names: Names::None, is_flat: true }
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
    pub const fn offset(&self, field: usize) -> usize {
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

    /// The number that a pixel's channels hold; `bool`, a mixed struct and the rest count as bytes.
    pub(crate) const fn number(&self) -> Number {
        match self.form {
            Form::Number(number) => number,
            Form::Array(part, _) => part.number(),
            Form::Tuple([(first, _), ..]) if self.is_named() && self.has_channels() => first.number(),
            _ => Number::U8,
        }
    }

    /// Whether it is a run of equal channels, with no padding. A tuple is not, since it stands for several images.
    pub(crate) const fn has_channels(&self) -> bool {
        match self.form {
            Form::Number(_) | Form::Bool => true,
            Form::Array(part, _) => part.has_channels(),
            Form::Tuple(mut fields @ [(first, _), ..]) if self.is_named() && self.is_flat => {
                while let [(field, _), rest @ ..] = fields {
                    let is_alike =
                        field.number() as u8 == first.number() as u8 && field.has_bools() == first.has_bools();
                    if !(is_alike && field.has_channels()) {
                        return false;
                    }
                    fields = rest;
                }
                true
            }
            _ => false,
        }
    }

    /// Whether both have the same size, and the same kind of number first. Two structs may differ in their operators.
    pub const fn is_like(&self, other: &Ty) -> bool {
        self.size() == other.size()
            && self.number() as u8 == other.number() as u8
            && !self.is_named()
            && !other.is_named()
    }

    pub(crate) const fn has_bools(&self) -> bool {
        self.census().has_bools
    }

    /// Each number and `bool` in a value, with its offset. Padding is left out.
    pub(crate) fn leaves(&self) -> Vec<(&Ty, usize)> {
        let parts = match self.form {
            Form::Array(part, length) => Vec::from_iter((0..length).map(|index| (part, index * part.size()))),
            Form::Tuple(fields) => fields.to_vec(),
            _ => return vec![(self, 0)],
        };
        let leaves =
            |(part, start): (&'static Ty, usize)| part.leaves().into_iter().map(move |(ty, at)| (ty, start + at));
        parts.into_iter().flat_map(leaves).collect()
    }

    pub const fn size(&self) -> usize {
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

    const fn census(&self) -> Census {
        match self.form {
            Form::Number(number) => {
                Census { parts: 1, number_bytes: number.size(), widest: number.size(), ..Census::EMPTY }
            }
            Form::Bool => Census { parts: 1, has_bools: true, ..Census::EMPTY },
            Form::Window(_) | Form::Table(_) | Form::Pos => Census { parts: 1, has_handles: true, ..Census::EMPTY },
            Form::Array(part, length) => {
                let one = part.census();
                Census { parts: one.parts * length, number_bytes: one.number_bytes * length, ..one }
            }
            Form::Tuple(mut fields) => {
                let mut all = Census::EMPTY;
                while let [(field, _), rest @ ..] = fields {
                    let one = field.census();
                    all.parts += one.parts;
                    all.number_bytes += one.number_bytes;
                    all.widest = if one.widest > all.widest { one.widest } else { all.widest };
                    all.has_handles |= one.has_handles;
                    all.has_bools |= one.has_bools;
                    fields = rest;
                }
                all
            }
        }
    }

    pub(crate) const fn parts(&self) -> usize {
        self.census().parts
    }

    /// In bytes, and 1 if it has no number.
    pub(crate) const fn widest_number(&self) -> usize {
        self.census().widest
    }

    /// Whether it holds a window, a table or a position.
    pub(crate) const fn has_handles(&self) -> bool {
        self.census().has_handles
    }

    /// Whether it is made of numbers of one size, with no padding.
    pub(crate) const fn is_packed(&self) -> bool {
        let Census { parts, number_bytes, widest, .. } = self.census();
        number_bytes == parts * widest && number_bytes == self.size()
    }

    pub const fn fits_lanes(&self) -> bool {
        self.size() <= LARGEST_IN_LANES
    }

    /// Whether rows between stages keep each of its parts in a plane of its own. A ring's planes are all alike.
    pub(crate) const fn can_be_planar(&self) -> bool {
        self.parts() > 1 && self.fits_lanes() && (self.has_channels() || !self.is_named())
    }

    pub(crate) const fn channels(&self) -> usize {
        self.size() / self.number().size()
    }
}

/// What a type is made of.
#[derive(Clone, Copy)]
struct Census {
    /// Numbers, `bool`s and handles.
    parts: usize,
    number_bytes: usize,
    widest: usize,
    has_handles: bool,
    has_bools: bool,
}

impl Census {
    const EMPTY: Census = Census { parts: 0, number_bytes: 0, widest: 1, has_handles: false, has_bools: false };
}
