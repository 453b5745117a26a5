//! C types and literals. A type that reaches memory has the layout of its Rust original, so values cross as bytes.

use super::module::Module;
use super::planes::Planes;
use crate::base::float_mode::Denormals;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::Literal;
use crate::opencl::coordinates::cell_bytes;
use std::fmt::Debug;

/// A larger struct is moved field by field, so that the fields that a kernel ignores are not loaded.
const LARGEST_MOVED_WHOLE: usize = 64;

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
    match ty.form {
        Form::Array(part, _) => format!(".e[{}]{}", index / part.channels(), channel(part, index % part.channels())),
        Form::Tuple(fields) => {
            let size = ty.number().size();
            let holds = |&(part, start): &(&Ty, usize)| (start..start + part.size()).contains(&(index * size));
            let field = fields.iter().position(holds).expect("a pixel with channels has no padding");
            format!(".f{field}{}", channel(ty.part(field), index - ty.offset(field) / size))
        }
        _ => String::new(),
    }
}

/// The path from a value to each number in it.
fn paths(ty: &Ty) -> Vec<String> {
    let below = |step: String, part: &Ty| paths(part).into_iter().map(move |rest| format!("{step}{rest}"));
    match ty.form {
        Form::Array(part, length) => (0..length).flat_map(|index| below(format!(".e[{index}]"), part)).collect(),
        Form::Tuple(fields) => {
            (0..fields.len()).flat_map(|index| below(format!(".f{index}"), ty.part(index))).collect()
        }
        _ => vec![String::new()],
    }
}

/// The widest access that divides a pixel, in bytes.
fn widest_access(pixel: &Ty) -> usize {
    1 << pixel.size().trailing_zeros().min(4)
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

/// `Debug` gives the shortest decimal that reads back exactly.
fn float(value: impl Copy + Debug + Into<f64>, suffix: &str) -> String {
    match value.into() {
        wide if wide.is_nan() => format!("(0.0{suffix} / 0.0{suffix})"),
        wide if wide.is_infinite() => format!("({:?}{suffix} / 0.0{suffix})", wide.signum()),
        wide if wide.is_sign_negative() => format!("({value:?}{suffix})"),
        _ => format!("{value:?}{suffix}"),
    }
}

/// A literal from the user's source, at the type that rustc gave it.
pub fn literal(number: Number, literal: Literal) -> String {
    match literal {
        Literal::Float(single, _) if number == Number::F32 => float(single, "f"),
        Literal::Float(_, double) => float(double, ""),
        Literal::Bool(flag) => integer(number, flag.into()),
        Literal::Integer(value) => integer(number, number.wrapped(value)),
    }
}

/// A denormal becomes a zero, if they are flushed.
pub fn settled(literal: Literal, denormals: Denormals) -> Literal {
    match literal {
        Literal::Float(single, double) if denormals == Denormals::Flushed => Literal::Float(
            if single.is_subnormal() { 0f32.copysign(single) } else { single },
            if double.is_subnormal() { 0f64.copysign(double) } else { double },
        ),
        _ => literal,
    }
}

/// An initialiser for the value at `value`.
///
/// # Safety
/// It is a value of this type; it need not be aligned.
pub unsafe fn initialiser(ty: &Ty, value: *const u8, denormals: Denormals) -> String {
    // SAFETY: each part is read at its own offset and type.
    unsafe {
        macro_rules! read {
            ($ty:ty) => {
                value.cast::<$ty>().read_unaligned()
            };
        }
        match ty.form {
            Form::Array(element, length) => {
                let elements =
                    (0..length).map(|index| initialiser(element, value.add(index * element.size()), denormals));
                format!("{{{{ {} }}}}", Vec::from_iter(elements).join(", "))
            }
            Form::Tuple(fields) => {
                let field =
                    |(index, &(ty, offset))| format!(".f{index} = {}", initialiser(ty, value.add(offset), denormals));
                format!("{{ {} }}", Vec::from_iter(fields.iter().enumerate().map(field)).join(", "))
            }
            _ => match ty.number() {
                Number::F32 => literal(Number::F32, settled(Literal::Float(read!(f32), 0.0), denormals)),
                Number::F64 => literal(Number::F64, settled(Literal::Float(0.0, read!(f64)), denormals)),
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
                let member = |(_, index, name): &(usize, usize, String)| {
                    let name = if self.widens_fields { &self.held(ty.part(*index), place) } else { name };
                    format!("{name} f{index}; ")
                };
                let members = String::from_iter(fields.iter().map(member));
                self.define(name + &String::from_iter(order), |_, name| {
                    format!("typedef struct {{ {members}}} {name};")
                })
            }
            Form::Window(pixel) => self.window(pixel, place),
            Form::Table(pixel) => self.table(pixel),
        }
    }

    /// The type of a variable. Narrow integers are held as `int`: a GPU emulates narrow arithmetic with extra
    /// instructions after every step, where masks that nothing needs simply fold away.
    pub fn held(&mut self, ty: &Ty, place: Place) -> String {
        match ty.form {
            Form::Number(_) | Form::Bool if ty.size() < 4 => "int".into(),
            _ => self.ty(ty, place),
        }
    }

    /// The pixel at an address in an image.
    pub fn load(&mut self, pixel: &Ty, address: &str) -> String {
        match self.mixed(pixel) {
            Some(mixed) => format!("load_{mixed}({address})"),
            None => self.pixel_at(pixel, address),
        }
    }

    pub fn store(&mut self, pixel: &Ty, address: &str, value: &str) -> String {
        match self.mixed(pixel) {
            Some(mixed) => format!("store_{mixed}({address}, {value})"),
            None => format!("{} = {value}", self.pixel_at(pixel, address)),
        }
    }

    /// The union through which a struct of mixed fields is moved.
    fn mixed(&mut self, pixel: &Ty) -> Option<String> {
        if pixel.has_channels() || !(1..=LARGEST_MOVED_WHOLE).contains(&pixel.size()) {
            return None;
        }
        let (plain, bytes) = (self.plain(pixel), widest_access(pixel));
        let word = if bytes <= 4 { unsigned_name(bytes).into() } else { format!("uint{}", bytes / 4) };
        Some(self.define(format!("Mixed_{plain}"), |_, name| {
            let fields = Vec::from_iter(paths(pixel).iter().map(|path| format!("moved.pixel{path} = pixel{path};")));
            let text = include_str!("mixed.cl").replace("FIELDS", &fields.join(" ")).replace("WORD", &word);
            text.replace("COUNT", &(pixel.size() / bytes).to_string()).replace("NAME", name).replace("PIXEL", &plain)
        }))
    }

    /// A compiler that knows a pixel's alignment moves all its channels in one access.
    fn pixel_at(&mut self, pixel: &Ty, address: &str) -> String {
        let alignment = widest_access(pixel);
        if alignment <= pixel.layout.align() {
            return format!("(*({address}))");
        }
        let pixel = self.plain(pixel);
        let aligned = self.define(format!("Aligned_{pixel}"), |_, name| {
            format!("typedef struct __attribute__((aligned({alignment}))) {{ {pixel} pixel; }} {name};")
        });
        format!("((__global {aligned}*)({address}))->pixel")
    }

    /// A table's type. Its reader is `read_` and that name.
    pub fn table(&mut self, pixel: &Ty) -> String {
        let offset = "bordered_offset(t.image, x, y, z, t.border)";
        let mut read = self.load(pixel, &format!("t.pixels + {offset}"));
        if pixel.has_channels() && pixel.channels() == 3 && pixel.size() <= 6 {
            let plain = self.plain(pixel);
            let from_words = self.define(format!("from_words_{plain}"), |_, name| {
                include_str!("words.cl").replace("NAME", name).replace("PIXEL", &plain)
            });
            read = format!("t.is_in_words ? {from_words}(t.pixels, {offset}) : {read}");
        }
        let (cell, text) = match self.stages_tables {
            true => (self.cell(pixel), include_str!("staged_table.cl")),
            false => (String::new(), include_str!("table.cl")),
        };
        let (pixel, held) = (self.plain(pixel), self.held(pixel, Place::Private));
        self.define(format!("Table_{pixel}"), |_, name| {
            let text = text.replace("NAME", name).replace("PIXEL", &pixel).replace("HELD", &held);
            text.replace("CELL", &cell).replace("READ", &read)
        })
    }

    /// The type that holds a pixel in a copy of a table.
    pub fn cell(&mut self, pixel: &Ty) -> String {
        self.define("Box".into(), |_, _| include_str!("box.cl").into());
        match cell_bytes(pixel) {
            _ if matches!(pixel.form, Form::Number(_)) => self.plain(pixel),
            bytes @ ..=4 => unsigned_name(bytes).into(),
            bytes @ ..=16 => format!("uint{}", bytes / 4),
            _ => self.plain(pixel),
        }
    }

    /// A window's type. Its readers are `read_` and `read_within_` and that name.
    pub fn window(&mut self, pixel_type: &Ty, place: Place) -> String {
        let (pixel, held) = (self.plain(pixel_type), self.held(pixel_type, Place::Private));
        let offset = "dz * w.slice + dy * w.row + dx";
        let (members, read) = match place {
            Place::Private => (format!("const {held}* center; int row, slice;"), format!("w.center[{offset}]")),
            Place::Local => {
                let Planes { word, load, .. } = self.planes(pixel_type);
                (
                    format!("const __local {word}* center; int row, slice, plane;"),
                    format!("{load}(w.center + ({offset}), w.plane)"),
                )
            }
            Place::Global => {
                let (table, at) = (self.table(pixel_type), "w.at.x + dx, w.at.y + dy, w.at.z + dz");
                let inside = self.load(pixel_type, &format!("w.table.pixels + offset(w.table.image, {at})"));
                let read = format!("w.is_inside ? {inside} : read_{table}(w.table, {at}, fault)");
                (format!("{table} table; Point at; int is_inside;"), read)
            }
        };
        self.define(format!("{place:?}Window_{pixel}"), |_, name| {
            let text = include_str!("window.cl").replace("NAME", name).replace("HELD", &held);
            text.replace("MEMBERS", &members).replace("READ", &read)
        })
    }
}
