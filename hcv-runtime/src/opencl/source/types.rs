//! C types and literals. Every type has the layout of its Rust original, so values cross as bytes.

use super::module::Module;
use crate::Number;
use crate::kernel::ty::{Form, Ty};

/// Where a function's windows point. OpenCL 1.2 has no generic pointers, so each needs its own copy of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// An array of the work-item's, already extended by the border.
    Private,
    /// An array of the work-group's, already extended by the border.
    Local,
    /// The image itself.
    Global,
}

pub fn number_name(number: Number) -> &'static str {
    ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "float", "double"][number as usize]
}

pub fn unsigned_name(bytes: usize) -> &'static str {
    ["uchar", "ushort", "uint", "ulong"][bytes.ilog2() as usize]
}

/// The path from a pixel to one of its channels.
pub fn channel(ty: &Ty, index: usize) -> String {
    if let Form::Array(..) = ty.form { format!(".e[{index}]") } else { String::new() }
}

pub fn integer(number: Number, value: i128) -> String {
    match number {
        Number::I32 if value == i32::MIN.into() => "INT_MIN".into(),
        Number::I64 if value == i64::MIN.into() => "LONG_MIN".into(),
        _ => {
            let suffix = match number {
                Number::U32 => "u",
                Number::U64 => "ul",
                Number::I64 => "l",
                _ => "",
            };
            if value < 0 { format!("({value}{suffix})") } else { format!("{value}{suffix}") }
        }
    }
}

/// `digits` is the shortest decimal that reads back exactly.
fn float(digits: String, suffix: &str) -> String {
    match digits.as_str() {
        "NaN" => format!("(0.0{suffix} / 0.0{suffix})"),
        "inf" | "-inf" => format!("({}.0{suffix} / 0.0{suffix})", digits.replace("inf", "1")),
        _ if digits.starts_with('-') => format!("({digits}{suffix})"),
        _ => format!("{digits}{suffix}"),
    }
}

/// A decimal literal from the user's source, at the type that rustc gave it.
pub fn literal(ty: &Ty, text: &str) -> String {
    const DECIMAL: &str = "the macro writes literals in decimal";
    match ty.number() {
        Number::F32 => float(format!("{:?}", text.parse::<f32>().expect(DECIMAL)), "f"),
        Number::F64 => float(format!("{:?}", text.parse::<f64>().expect(DECIMAL)), ""),
        number => {
            // A literal that is allowed to overflow wraps.
            let (value, spare) = (text.parse::<i128>().expect(DECIMAL), 128 - 8 * number.size());
            integer(
                number,
                if number.is_signed() { value << spare >> spare } else { ((value as u128) << spare >> spare) as i128 },
            )
        }
    }
}

/// An initialiser for the value at `value`.
///
/// # Safety
/// It is a value of this type; it need not be aligned.
pub unsafe fn initialiser(ty: &Ty, value: *const u8) -> String {
    // SAFETY: each part is read at its own offset and type.
    unsafe {
        macro_rules! read {
            ($ty:ty) => {
                value.cast::<$ty>().read_unaligned()
            };
        }
        match ty.form {
            Form::Array(element, length) => {
                let elements = (0..length).map(|index| initialiser(element, value.add(index * element.size())));
                format!("{{{{ {} }}}}", Vec::from_iter(elements).join(", "))
            }
            Form::Tuple(fields) => {
                let field = |(index, &(ty, offset))| format!(".f{index} = {}", initialiser(ty, value.add(offset)));
                format!("{{ {} }}", Vec::from_iter(fields.iter().enumerate().map(field)).join(", "))
            }
            _ => match ty.number() {
                Number::F32 => float(format!("{:?}", read!(f32)), "f"),
                Number::F64 => float(format!("{:?}", read!(f64)), ""),
                Number::U8 => integer(Number::U8, read!(u8).into()),
                Number::I8 => integer(Number::I8, read!(i8).into()),
                Number::U16 => integer(Number::U16, read!(u16).into()),
                Number::I16 => integer(Number::I16, read!(i16).into()),
                Number::U32 => integer(Number::U32, read!(u32).into()),
                Number::I32 => integer(Number::I32, read!(i32).into()),
                Number::U64 => integer(Number::U64, read!(u64).into()),
                Number::I64 => integer(Number::I64, read!(i64).into()),
            },
        }
    }
}

impl Module {
    /// The name of a type that holds no window.
    pub fn plain(&mut self, ty: &Ty) -> String {
        self.ty(ty, Place::Private)
    }

    /// The name of a type, which is defined on first use.
    pub fn ty(&mut self, ty: &Ty, place: Place) -> String {
        match ty.form {
            Form::Number(number) => {
                self.needs.singles |= number == Number::F32;
                self.needs.doubles |= number == Number::F64;
                number_name(number).into()
            }
            Form::Bool => "uchar".into(),
            Form::Pos => "Pos".into(),
            Form::Array(element, length) => {
                let element = self.ty(element, place);
                self.define(format!("Array{length}_{element}"), |_, name| {
                    format!("typedef struct {{ {element} e[{length}]; }} {name};")
                })
            }
            Form::Tuple(fields) => {
                let mut fields: Vec<_> = fields
                    .iter()
                    .enumerate()
                    .map(|(index, &(ty, offset))| (offset, index, self.ty(ty, place)))
                    .collect();
                let name = format!(
                    "Tuple{}{}",
                    fields.len(),
                    String::from_iter(fields.iter().map(|(.., ty)| format!("_{ty}")))
                );
                fields.sort();
                // rustc may order a `bool` and a `u8` differently, so the order is part of the name.
                let is_reordered = !fields.is_sorted_by_key(|&(_, index, _)| index);
                let order = fields.iter().filter(|_| is_reordered).map(|(_, index, _)| format!("_{index}"));
                let members = String::from_iter(fields.iter().map(|(_, index, ty)| format!("{ty} f{index}; ")));
                self.define(name + &String::from_iter(order), |_, name| {
                    format!("typedef struct {{ {members}}} {name};")
                })
            }
            Form::Window(pixel) => self.window(pixel, place),
            Form::Table(pixel) => self.table(pixel),
        }
    }

    /// A table's type. Its reader is `read_` and that name.
    pub fn table(&mut self, pixel: &Ty) -> String {
        let pixel = self.plain(pixel);
        self.define(format!("Table_{pixel}"), |_, name| {
            format!(
                "typedef struct {{ const __global {pixel}* pixels; Layout image; int border; {pixel} outside; int empty; }} {name};
INLINE {pixel} read_{name}({name} t, int x, int y, int z, int* fault) {{
    *fault |= t.empty;
    if (t.empty || (t.border == CONSTANT && is_outside(x, y, z, t.image.width, t.image.height, t.image.depth))) return t.outside;
    return t.pixels[bordered_offset(t.image, x, y, z, t.border)];
}}"
            )
        })
    }

    /// A window's type. Its reader is `read_` and that name.
    pub fn window(&mut self, pixel_type: &Ty, place: Place) -> String {
        let pixel = self.plain(pixel_type);
        let (members, read) = match place {
            Place::Global => {
                let table = self.table(pixel_type);
                let read = format!(
                    "if (!w.is_inside) return read_{table}(w.table, w.at.x + dx, w.at.y + dy, w.at.z + dz, fault);
    return w.table.pixels[offset(w.table.image, w.at.x + dx, w.at.y + dy, w.at.z + dz)];"
                );
                (format!("{table} table; Point at; int is_inside;"), read)
            }
            Place::Private | Place::Local => {
                let space = if place == Place::Local { "__local " } else { "" };
                (
                    format!("const {space}{pixel}* center; int row, slice;"),
                    "return w.center[dz * w.slice + dy * w.row + dx];".into(),
                )
            }
        };
        self.define(format!("{place:?}Window_{pixel}"), |_, name| {
            format!(
                "typedef struct {{ Point radius; {members} }} {name};
INLINE {pixel} read_{name}({name} w, int dx, int dy, int dz, int* fault) {{
    int beyond = (dx < -w.radius.x) | (dx > w.radius.x) | (dy < -w.radius.y) | (dy > w.radius.y) | (dz < -w.radius.z) | (dz > w.radius.z);
    *fault |= beyond;
    if (beyond) dx = dy = dz = 0;
    {read}
}}"
            )
        })
    }
}
