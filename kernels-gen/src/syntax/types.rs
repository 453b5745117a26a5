//! What can be told about a type from its spelling. rustc checks the rest, aliases included.

use super::{Role, integer_literal, refuse};
use syn::{GenericArgument, PathArguments, PathSegment, Type};

const PRIMITIVES: [&str; 13] =
    ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64", "usize", "isize", "bool"];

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

/// The role of a `Window<T>`, a `Table<T>` or a `Pos`, with `T` or the type itself.
pub fn handle_of(ty: &Type) -> Option<(Role, &Type)> {
    let segment = last_segment(ty)?;
    let role = match segment.ident.to_string().as_str() {
        "Window" => Role::Window,
        "Table" => Role::Table,
        "Pos" => return Some((Role::Pos, ty)),
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(pixel) => Some((role, pixel)),
        _ => None,
    })
}

/// Refuses what no device can hold in a variable.
pub fn check_value_type(ty: &Type) -> syn::Result<()> {
    const VALUES: &str = "use numbers, `bool`, and arrays and tuples of them";
    match bare_type(ty) {
        Type::Array(array) => check_value_type(&array.elem),
        Type::Tuple(tuple) if tuple.elems.len() > 12 => refuse(ty, "a tuple has at most 12 fields here; use an array"),
        Type::Tuple(tuple) => tuple.elems.iter().try_for_each(check_value_type),
        Type::Infer(_) => Ok(()),
        Type::Reference(_) | Type::Ptr(_) | Type::Slice(_) => {
            refuse(ty, "kernels have no references: pass a value, a fixed-size array, or a `Table<T>` for long data")
        }
        Type::Path(_) if handle_of(ty).is_some() => {
            refuse(ty, "a `Window`, `Table` or `Pos` can only be a whole parameter; pass it on its own")
        }
        Type::Path(_) => match last_segment(ty).map(|segment| segment.ident.to_string()).unwrap_or_default().as_str() {
            "Vec" | "Box" | "String" | "Image" => {
                refuse(ty, "kernels have no heap: use a fixed-size array, or a `Table<T>` for long data")
            }
            "Option" | "Result" => refuse(ty, "kernels have no enums: pair the value with a `bool` instead"),
            name @ ("u128" | "i128" | "char" | "str") => refuse(ty, format!("kernels have no `{name}`: {VALUES}")),
            _ => Ok(()),
        },
        _ => refuse(ty, format!("kernels cannot hold this type: {VALUES}")),
    }
}

/// Refuses what an image cannot hold.
pub fn check_pixel_type(ty: &Type) -> syn::Result<()> {
    check_value_type(ty)?;
    let scalar = if let Type::Array(array) = bare_type(ty) { bare_type(&array.elem) } else { bare_type(ty) };
    match (scalar, last_segment(scalar).map(|segment| segment.ident.to_string()).as_deref()) {
        (Type::Array(_) | Type::Tuple(_), _) => {
            refuse(ty, "a pixel is a number or a flat array of one; take one image per part, or add `#[param]`")
        }
        (_, Some("bool")) => refuse(scalar, "`bool` is not a pixel type: use `u8`, or add `#[param]` for a flag"),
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
