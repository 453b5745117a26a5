//! A program's definitions, each written once and before its first use.

use super::types;
use super::types::Place;
use crate::data::ty::{Form, Ty};
use crate::kernel::code::Code;
use std::collections::{HashMap, HashSet};

/// Above this many operations, unrolling costs more in build time than it can win.
const MOST_UNROLLED: u64 = 4000;

/// What a device must have to give a program's exact bits.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub singles: bool,
    pub doubles: bool,
    pub exact_division: bool,
    pub wide_atomics: bool,
}

#[derive(Default)]
pub struct Module {
    pub needs: Needs,
    text: String,
    defined: HashSet<String>,
    functions: HashMap<(*const Code, Place), String>,
    /// By their text with the name left open: a constant can have several addresses, which must not show in the source.
    bodies: HashMap<String, String>,
}

/// Stands for a function's own name until its text is known.
const OWN_NAME: &str = "\0";

impl Module {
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
        String::from_iter(pragmas) + include_str!("prelude.cl") + "\n" + include_str!("remedies.cl") + &self.text
    }

    /// The name of a function, which is defined on first use. Its last parameter is `int* fault`.
    pub fn function(&mut self, code: &'static Code, place: Place) -> String {
        if let Some(name) = self.functions.get(&(code as *const Code, place)) {
            return name.clone();
        }
        let mut pieces = code.template.split("$(");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let mut constants = Vec::new();
        (code.constants)(&mut constants);
        for (hole, rest) in pieces.map(|piece| piece.split_once(')').expect("a hole is closed")) {
            let words: Vec<&str> = hole.split(' ').collect();
            let numbers: Vec<usize> = words.iter().filter_map(|word| word.parse().ok()).collect();
            let ty = || code.variables[numbers[0]].1;
            text += &match words[0] {
                "name" => OWN_NAME.into(),
                "helper" => self.function(code.helpers[numbers[0]], place),
                "var" => variable(code, numbers[0]),
                "stored" => self.stored(&(variable(code, numbers[0]), ty())),
                "type" => self.held(ty(), place),
                "zero" => match ty().form {
                    Form::Number(_) | Form::Bool => "0".into(),
                    _ => "{}".into(),
                },
                "constant" => {
                    // SAFETY: a datum is a value of its type.
                    unsafe { self.constant(constants[numbers[0]].ty, constants[numbers[0]].as_ptr()) }
                }
                "unroll" if code.tally.size() <= MOST_UNROLLED => "UNROLL ".into(),
                "unroll" => String::new(),
                _ => {
                    let operands: Vec<_> =
                        numbers[1..].iter().map(|&var| (variable(code, var), code.variables[var].1)).collect();
                    self.operation(words[1], ty(), &operands, place)
                }
            };
            text += rest;
        }
        // The suffix keeps a user's name clear of OpenCL's own and of other functions'.
        let stem = code.name.trim_start_matches("r#").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem = format!("{}_fn", stem.trim_start_matches('_').trim_start_matches(char::is_numeric));
        let name = self.define_numbered(&stem, text.trim_end());
        self.functions.insert((code as *const Code, place), name.clone());
        name
    }

    /// An expression for the value at `value`.
    ///
    /// # Safety
    /// It is a value of this type.
    pub unsafe fn constant(&mut self, ty: &Ty, value: *const u8) -> String {
        // SAFETY: as the caller promises.
        let (initialiser, name) = (unsafe { types::initialiser(ty, value) }, self.plain(ty));
        if let Form::Number(_) | Form::Bool = ty.form {
            return initialiser;
        }
        self.define_numbered("CONSTANT", &format!("__constant {name} {OWN_NAME} = {initialiser};"))
    }

    /// Equal texts share one name, which is the stem and a number.
    fn define_numbered(&mut self, stem: &str, text: &str) -> String {
        let fresh = format!("{stem}{}", self.bodies.len());
        let name = self.bodies.entry(text.into()).or_insert(fresh).clone();
        self.define(name, |_, name| text.replace(OWN_NAME, name))
    }
}

fn variable(code: &Code, var: usize) -> String {
    let (text, ty) = code.variables[var];
    if text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) { types::literal(ty, text) } else { text.into() }
}
