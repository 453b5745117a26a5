//! Builds the `Ty` of a compound.
//!
//! A type keeps the layout that rustc gave it, unless it holds an enum, whose layout rustc does not disclose. Its parts
//! then follow each other as in C, and `Data::flatten` writes a value in that form.

#![allow(missing_docs)]

use super::names::{Names, Variant};
use super::ty::{Form, Ty};
use std::alloc::Layout;

/// A type with its offset.
type Field = (&'static Ty, usize);

const fn are_flat(mut fields: &[Field]) -> bool {
    while let [(ty, _), rest @ ..] = fields {
        if !ty.is_flat {
            return false;
        }
        fields = rest;
    }
    true
}

const fn layout(size: usize, align: usize) -> Layout {
    match Layout::from_size_align(size.next_multiple_of(align), align) {
        Ok(layout) => layout,
        Err(_) => panic!("the type is too large"),
    }
}

/// The fields, one after the other.
#[must_use]
pub const fn in_order<const N: usize>(mut fields: [Field; N]) -> [Field; N] {
    let mut end = 0usize;
    let mut index = 0;
    while index < N {
        let (ty, offset) = &mut fields[index];
        *offset = end.next_multiple_of(ty.layout.align());
        end = *offset + ty.size();
        index += 1;
    }
    fields
}

/// The fields at the offsets that rustc gave them, if those are of any use.
#[must_use]
pub const fn arranged<const N: usize>(fields: [Field; N]) -> [Field; N] {
    if are_flat(&fields) { fields } else { in_order(fields) }
}

impl Ty {
    /// A tuple or a struct, from fields that are `arranged`.
    pub const fn of_fields<T>(fields: &'static [Field], names: Names) -> Ty {
        if are_flat(fields) { Ty { names, ..Ty::new::<T>(Form::Tuple(fields)) } } else { Ty::flattened(fields, names) }
    }

    /// Any compound, from fields that are `in_order`.
    pub const fn flattened(fields: &'static [Field], names: Names) -> Ty {
        let mut size = 0;
        let mut align = 1;
        let mut rest = fields;
        while let [(ty, offset), later @ ..] = rest {
            size = *offset + ty.size();
            align = if ty.layout.align() > align { ty.layout.align() } else { align };
            rest = later;
        }
        Ty { form: Form::Tuple(fields), layout: layout(size, align), names, is_flat: false }
    }

    /// An enum without payloads.
    pub const fn of_tags(tag: &Ty, variants: &'static [Variant]) -> Ty {
        Ty { form: Form::Number(tag.number()), layout: tag.layout, names: Names::Variants(variants), is_flat: false }
    }

    pub(crate) const fn of_array(element: &'static Ty, length: usize) -> Ty {
        let layout = layout(element.size() * length, element.layout.align());
        Ty { form: Form::Array(element, length), layout, names: Names::None, is_flat: element.is_flat }
    }
}
