//! Integer types as the source spells them, and the values that an operation can give.

use quote::format_ident;
use syn::{Type, parse_quote};

#[derive(Clone, Copy, PartialEq)]
pub struct Integer {
    is_signed: bool,
    pub bits: u32,
    /// It is `usize` or `isize`.
    is_size: bool,
}

pub const U16: Integer = Integer { is_signed: false, bits: 16, is_size: false };
pub const I16: Integer = Integer { is_signed: true, ..U16 };

impl Integer {
    /// The type itself, or what its arrays hold.
    pub fn inside(ty: &Type) -> Option<Integer> {
        let name = match ty {
            Type::Array(array) => return Integer::inside(&array.elem),
            Type::Group(group) => return Integer::inside(&group.elem),
            Type::Path(path) => path.path.get_ident()?.to_string(),
            _ => return None,
        };
        let (sign @ ("i" | "u"), size @ ("8" | "16" | "32" | "64" | "size")) = name.split_at_checked(1)? else {
            return None;
        };
        Some(Integer { is_signed: sign == "i", bits: size.parse().unwrap_or(64), is_size: size == "size" })
    }

    pub fn spelt(self) -> Type {
        let size = if self.is_size { "size".into() } else { self.bits.to_string() };
        let name = format_ident!("{}{size}", if self.is_signed { "i" } else { "u" });
        parse_quote!(::core::primitive::#name)
    }

    pub fn unsigned(self) -> Integer {
        Integer { is_signed: false, ..self }
    }

    pub fn range(self) -> Range {
        let least = if self.is_signed { -1 << (self.bits - 1) } else { 0 };
        Range(least, least + (1 << self.bits) - 1)
    }
}

/// The least and the greatest value.
#[derive(Clone, Copy, PartialEq)]
pub struct Range(pub i128, pub i128);

impl Range {
    pub fn holds(self, other: Range) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    pub fn exact(self) -> Option<i128> {
        (self.0 == self.1).then_some(self.0)
    }

    pub fn narrow_type(self) -> Option<Integer> {
        Range::common_type([self].into_iter())
    }

    /// The type of 16 bits that holds them all.
    pub fn common_type(ranges: impl Iterator<Item = Range> + Clone) -> Option<Integer> {
        [U16, I16].into_iter().find(|ty| ranges.clone().all(|range| ty.range().holds(range)))
    }

    /// The values of an operation that cannot fault, and the type of 16 bits in which it gives them too.
    pub fn of_operation(name: &str, operands: &[Range]) -> Option<(Range, Integer)> {
        let distance = |by: Range| by.exact().filter(|by| (0..16).contains(by));
        let divisor = |by: Range| by.exact().filter(|&by| by > 0);
        let magnitude = |Range(low, high)| Range(0, high.max(-low));
        let range = match (name, operands) {
            ("add", &[a, b]) => Range(a.0 + b.0, a.1 + b.1),
            ("sub", &[a, b]) => Range(a.0 - b.1, a.1 - b.0),
            ("mul", &[a, b]) => {
                let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
                Range(corners.into_iter().min()?, corners.into_iter().max()?)
            }
            ("shl", &[a, by]) => Range(a.0 << distance(by)?, a.1 << distance(by)?),
            ("shr", &[a, by]) => Range(a.0 >> distance(by)?, a.1 >> distance(by)?),
            ("div", &[a, by]) => Range(a.0 / divisor(by)?, a.1 / divisor(by)?),
            ("div_ceil", &[a, by]) if a.0 >= 0 => Range(0, (a.1 + by.1 - 1) / divisor(by)?),
            ("rem", &[a, by]) if a.0 >= 0 => Range(0, divisor(by)? - 1),
            ("and", &[a, b]) if a.0 >= 0 && b.0 >= 0 => Range(0, a.1.min(b.1)),
            ("min", &[a, b]) => Range(a.0.min(b.0), a.1.min(b.1)),
            ("max", &[a, b]) => Range(a.0.max(b.0), a.1.max(b.1)),
            ("clamp", &[a, low, high]) if low.1 <= high.0 => {
                Range(a.0.max(low.0).min(high.0), a.1.max(low.1).min(high.1))
            }
            ("abs" | "unsigned_abs", &[a]) if a.0 < 0 => magnitude(a),
            ("abs_diff", &[a, b]) => magnitude(Range(a.0 - b.1, a.1 - b.0)),
            _ => return None,
        };
        let ty = match name {
            // The low bits of these results depend only on the low bits of the operands.
            "add" | "sub" | "mul" | "shl" => range.narrow_type(),
            _ => Range::common_type(operands.iter().copied().chain([range])),
        };
        Some((range, ty?))
    }
}
