//! What can be told about a type from its spelling. rustc checks the rest, aliases included.

use super::{Role, integer_literal, refuse};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, PathSegment, Type};

const PRIMITIVES: [&str; 13] =
    ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64", "usize", "isize", "bool"];

pub const ESCAPING: &str =
    "a closure or an iterator cannot leave the function that makes it; pass values, or an enum that chooses";

pub fn is_primitive(name: &str) -> bool {
    PRIMITIVES.contains(&name)
}

/// Looks through parentheses and the invisible groups that `macro_rules` leaves.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare_type(&inner.elem),
        Type::Group(inner) => bare_type(&inner.elem),
        _ => ty,
    }
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(path) = bare_type(ty) { path.path.segments.last() } else { None }
}

/// The types between a path's angle brackets.
pub fn type_arguments(ty: &Type) -> impl Iterator<Item = &Type> {
    let list = last_segment(ty).and_then(|segment| match &segment.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    });
    list.into_iter()
        .flatten()
        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// The role of a `Window<T>`, a `Table<T>` or a `Pos`, with `T` or the type itself.
pub fn handle_of(ty: &Type) -> Option<(Role, &Type)> {
    if let Type::Reference(reference) = bare_type(ty) {
        return handle_of(&reference.elem);
    }
    let role = match last_segment(ty)?.ident.to_string().as_str() {
        "Window" => Role::Window,
        "Table" => Role::Table,
        "Pos" => return Some((Role::Pos, ty)),
        _ => return None,
    };
    type_arguments(ty).next().map(|pixel| (role, pixel))
}

/// The `T` of an `Option<T>`.
pub fn optional_type(ty: &Type) -> Option<&Type> {
    type_arguments(ty).next().filter(|_| last_segment(ty).is_some_and(|segment| segment.ident == "Option"))
}

/// The element of an array, or else the type itself.
pub fn element_type(ty: &Type) -> &Type {
    if let Type::Array(array) = bare_type(ty) { bare_type(&array.elem) } else { bare_type(ty) }
}

/// The type as generated code holds it, with values for references. A slice, a range or a handle has no such spelling.
pub fn held_type(ty: &Type) -> Option<Type> {
    struct Dereferencing {
        is_held: bool,
    }
    impl VisitMut for Dereferencing {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            while let Type::Reference(reference) = ty {
                *ty = (*reference.elem).clone();
            }
            let is_range = last_segment(ty).is_some_and(|last| last.ident == "Range" || last.ident == "RangeInclusive");
            let is_view = handle_of(ty).is_some() || is_range && type_arguments(ty).next().is_some();
            self.is_held &= !(is_view || matches!(ty, Type::Slice(_)));
            visit_mut::visit_type_mut(self, ty);
        }
    }
    let mut held = ty.clone();
    let mut visitor = Dereferencing { is_held: true };
    visitor.visit_type_mut(&mut held);
    visitor.is_held.then_some(held)
}

/// Refuses the type of a local name or of a closure's parameter, if nothing in a kernel can have it.
pub fn check_ascription(ty: &Type) -> syn::Result<()> {
    held_type(ty).map_or(Ok(()), |held| check_value_type(&held))
}

/// Refuses what no device can hold in a variable.
pub fn check_value_type(ty: &Type) -> syn::Result<()> {
    const VALUES: &str = "use numbers, `bool`, arrays, tuples, `Option`, and types with `#[derive(Data)]`";
    match bare_type(ty) {
        Type::Array(array) => check_value_type(&array.elem),
        Type::Tuple(tuple) if tuple.elems.len() > 12 => refuse(ty, "a tuple has at most 12 fields here; use an array"),
        Type::Tuple(tuple) => tuple.elems.iter().try_for_each(check_value_type),
        Type::Infer(_) => Ok(()),
        Type::Reference(_) | Type::Slice(_) => {
            refuse(ty, "a kernel cannot return or store this reference; use the value itself, or an index")
        }
        Type::ImplTrait(_) | Type::FnPtr(_) => refuse(ty, ESCAPING),
        Type::TraitObject(_) => refuse(ty, "kernels have no trait objects; use an enum with `#[derive(Data)]`"),
        Type::Path(_) if handle_of(ty).is_some() => {
            refuse(ty, "a `Window`, `Table` or `Pos` can only be a whole parameter; pass it on its own")
        }
        Type::Path(_) => match last_segment(ty).map(|segment| segment.ident.to_string()).unwrap_or_default().as_str() {
            "Vec" | "Box" | "String" | "Image" => {
                refuse(ty, "kernels have no heap: use a fixed-size array, a `#[param]` of type `&[T]`, or a `Table<T>`")
            }
            "Result" => refuse(ty, "kernels have no `Result`: use an `Option`, or an enum with `#[derive(Data)]`"),
            "Option" => type_arguments(ty).try_for_each(check_value_type),
            name @ ("u128" | "i128" | "char" | "str") => refuse(ty, format!("kernels have no `{name}`: {VALUES}")),
            _ => Ok(()),
        },
        _ => refuse(ty, format!("kernels cannot hold this type: {VALUES}")),
    }
}

/// Refuses what an image cannot hold.
pub fn check_pixel_type(ty: &Type) -> syn::Result<()> {
    check_value_type(ty)?;
    let scalar = element_type(ty);
    match (scalar, last_segment(scalar).map(|segment| segment.ident.to_string()).as_deref()) {
        (Type::Array(_) | Type::Tuple(_), _) => {
            refuse(ty, "a pixel is a number, a flat array or a struct; take one image per part, or add `#[param]`")
        }
        (_, Some("Option")) => refuse(scalar, "an image cannot hold an `Option`; use a second image of `bool`"),
        (_, Some("usize" | "isize")) => refuse(scalar, "a pixel has a fixed width: use `u32`, `i32`, `u64` or `i64`"),
        _ => Ok(()),
    }
}

/// Whether the type names only primitives. It then hides nothing behind an alias from the checks in this file.
pub fn is_spelled_out(ty: &Type) -> bool {
    match bare_type(ty) {
        Type::Array(array) => is_spelled_out(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_spelled_out),
        _ => last_segment(ty).is_some_and(|segment| is_primitive(&segment.ident.to_string())),
    }
}

/// An array that may have more elements than a pixel usually has channels.
pub fn is_long_array(ty: &Type) -> bool {
    let Type::Array(array) = bare_type(ty) else { return false };
    matches!(bare_type(&array.elem), Type::Array(_)) || integer_literal(&array.len).is_none_or(|length| length > 4)
}

pub fn is_spelled_float(ty: &Type) -> bool {
    match bare_type(ty) {
        Type::Array(array) => is_spelled_float(&array.elem),
        _ => last_segment(ty).is_some_and(|segment| segment.ident == "f32" || segment.ident == "f64"),
    }
}
