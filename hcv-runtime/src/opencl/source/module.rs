//! A program's definitions, each written once and before its first use.

use super::function;
use super::types::{self, Place};
use crate::base::float_mode::Denormals;
use crate::data::ty::{Form, Ty};
use crate::kernel::code::{Code, Datum};
use crate::opencl::coordinates::Staging;
use crate::opencl::remedies::Remedies;
use std::collections::{HashMap, HashSet};

/// In bytes.
const LARGEST_LITERAL: usize = 64;

/// The extensions that a program enables.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub doubles: bool,
    pub wide_atomics: bool,
}

/// How a program divides `f32`s in a `fast_math` kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Division {
    Approximate,
    Exact,
}

pub struct Module {
    pub remedies: Remedies,
    pub division: Division,
    /// Whether the device rounds `f32` quotients and roots correctly.
    pub has_exact_division: bool,
    pub denormals: Denormals,
    /// Whether tables can have copies in local memory.
    pub stages_tables: bool,
    /// Tuples that are defined from now on never reach memory, so they hold narrow integers as variables do.
    pub widens_fields: bool,
    pub needs: Needs,
    text: String,
    defined: HashSet<String>,
    functions: HashMap<(*const Code, Place), String>,
    /// By the text around the name: a `Code` can have several addresses, which must not show in the source.
    numbered: HashMap<[String; 2], String>,
}

impl Module {
    pub fn new(remedies: Remedies, division: Division) -> Module {
        Module {
            remedies,
            division,
            has_exact_division: true,
            denormals: Denormals::Kept,
            stages_tables: false,
            widens_fields: false,
            needs: Needs::default(),
            text: String::new(),
            defined: HashSet::new(),
            functions: HashMap::new(),
            numbered: HashMap::new(),
        }
    }

    pub fn define(&mut self, name: String, definition: impl FnOnce(&mut Module, &str) -> String) -> String {
        if self.defined.insert(name.clone()) {
            let definition = definition(self, &name);
            self.text.extend(["\n", &definition, "\n"]);
        }
        name
    }

    pub fn finish(self) -> String {
        let extensions = [
            (self.needs.doubles, "cl_khr_fp64"),
            (self.needs.wide_atomics, "cl_khr_int64_base_atomics"),
            (self.needs.wide_atomics, "cl_khr_int64_extended_atomics"),
        ];
        let pragmas = extensions
            .iter()
            .filter(|(needed, _)| *needed)
            .map(|(_, name)| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
        String::from_iter(pragmas) + include_str!("prelude.cl") + &self.remedies.definitions() + &self.text
    }

    /// The name of a function, which is defined on first use. Its last parameter is `int* fault`.
    pub fn function(&mut self, code: &'static Code, place: Place) -> String {
        if let Some(name) = self.functions.get(&(code as *const Code, place)) {
            return name.clone();
        }
        let definition = function::definition(self, code, place, None);
        let name = self.define_numbered(&function_stem(code.name), definition);
        self.functions.insert((code as *const Code, place), name.clone());
        name
    }

    /// The name of a kernel's function whose shared loop copies tables, in work-groups of this size.
    pub fn staged_function(&mut self, code: &'static Code, staging: &Staging, group: usize) -> String {
        let definition = function::definition(self, code, Place::Private, Some((staging, group)));
        self.define_numbered(&function_stem(code.name), definition)
    }

    /// An expression for the value at `value`. Mesa crashes on a copy of a whole `__constant` struct, so only a table that
    /// `is_indexed`, or that is large, becomes one.
    ///
    /// # Safety
    /// It is a value of this type.
    pub unsafe fn constant(&mut self, ty: &Ty, value: *const u8, is_indexed: bool) -> String {
        // SAFETY: as the caller promises.
        let initialiser = unsafe { types::initialiser(ty, value, self.denormals) };
        let type_name = self.plain(ty);
        if let Form::Number(_) | Form::Bool = ty.form {
            return initialiser;
        }
        if !is_indexed && ty.size() <= LARGEST_LITERAL {
            return format!("(({type_name}){initialiser})");
        }
        self.define_numbered("CONSTANT", [format!("__constant {type_name} "), format!(" = {initialiser};")])
    }

    pub fn datum(&mut self, datum: &Datum, is_indexed: bool) -> String {
        // SAFETY: a datum is a value of its type.
        unsafe { self.constant(datum.ty, datum.as_ptr(), is_indexed) }
    }

    /// Takes the text before a name and after it. Equal texts share one name, which is the stem and a number.
    fn define_numbered(&mut self, stem: &str, text: [String; 2]) -> String {
        let fresh = format!("{stem}{}", self.numbered.len());
        let name = self.numbered.entry(text.clone()).or_insert(fresh).clone();
        self.define(name, |_, name| text.join(name))
    }
}

/// The user's name as C can spell it. The suffix keeps it clear of OpenCL's own names.
fn function_stem(name: &str) -> String {
    let stem = name.trim_start_matches("r#").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{}_fn", stem.trim_start_matches('_').trim_start_matches(char::is_numeric))
}
