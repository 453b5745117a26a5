//! The names of fields and variants. A macro cannot see a type's definition, so generated code finds its parts by name.

#![allow(missing_docs)]

use super::ty::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Names {
    None,
    Fields(&'static [&'static str]),
    /// An enum without payloads is its tag. Any other is a tuple of its tag and of every payload.
    Variants(&'static [Variant]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub name: &'static str,
    pub tag: i128,
    /// The field of the tuple that holds its payload, if it has one.
    pub payload: Option<usize>,
}

/// A name as a generic argument, which cannot be text. It is the FNV-1a hash.
#[must_use]
pub const fn key(name: &str) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    let mut bytes = name.as_bytes();
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        bytes = rest;
    }
    hash
}

impl Ty {
    /// Whether it is a struct or an enum.
    pub(crate) const fn is_named(&self) -> bool {
        !matches!(self.names, Names::None)
    }

    /// `None` for a struct, which a pattern may call by any name.
    pub(crate) const fn variant(&self, name: u64) -> Option<Variant> {
        let Names::Variants(mut variants) = self.names else { return None };
        while let [variant, rest @ ..] = variants {
            if key(variant.name) == name {
                return Some(*variant);
            }
            variants = rest;
        }
        panic!("a kernel finds a variant by its name; write the name that the enum gives it");
    }

    /// The struct that holds a variant's fields. That of a struct is the struct itself.
    pub const fn payload(&'static self, variant: &str) -> &'static Ty {
        match self.variant(key(variant)) {
            Some(Variant { payload: Some(field), .. }) => self.part(field),
            _ => self,
        }
    }

    pub(crate) const fn field_index(&self, name: &str) -> usize {
        let Names::Fields(names) = self.names else { panic!("only a struct has named fields") };
        let mut index = 0;
        while key(names[index]) != key(name) {
            index += 1;
        }
        index
    }

    pub const fn field(&self, name: &str) -> &'static Ty {
        self.part(self.field_index(name))
    }
}
