//! Reads single elements of a large array pixel from its image. A driver would first copy the whole pixel.
//!
//! ```text
//! let t1 = read(w, dx, 0, 0)      Found t1 = find(w.table, w.at.x + dx, …);
//! let t2 = t1[i]                  float t2 = element_of(t1, i, fault);
//! ```

use super::module::Module;
use super::operand::Operand;
use super::types::Place;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::{Function, Op, Root, Step, Stmt, Value, Var};
use std::collections::HashSet;

/// In bytes. A smaller pixel takes few accesses, and stays in registers.
const LARGEST_COPIED: usize = 64;

/// The variables that hold a large pixel from global memory, and are only ever indexed.
pub fn only_indexed(function: &Function, operands: &[Operand], place: Place) -> HashSet<Var> {
    let ty = |var: Var| operands[var as usize].ty;
    let is_large =
        |ty: &Ty| matches!(ty.form, Form::Array(Ty { form: Form::Number(_), .. }, _)) && ty.size() > LARGEST_COPIED;
    let is_global = |source: Var| place == Place::Global || matches!(ty(source).form, Form::Table(_));
    let mut found = HashSet::new();
    for statement in function.statements() {
        match *statement {
            Stmt::Let(var, Value::Nary(Op::Read | Op::ReadWithin, &[source, ..]))
                if is_large(ty(var)) && is_global(source) =>
            {
                found.insert(var);
            }
            Stmt::Let(_, Value::Load(at)) if matches!((at.root, at.steps), (Root::Variable(_), [Step::Index(_)])) => {}
            _ => statement.uses().iter().for_each(|var| _ = found.remove(var)),
        }
    }
    found.remove(&function.result);
    found
}

impl Module {
    /// The type that says where a pixel is.
    pub(super) fn found_pixel(&mut self, pixel: &Ty) -> String {
        let table = self.table(pixel);
        let element = self.plain(pixel.part(0));
        self.define(format!("Found_{table}"), |_, name| {
            let text = include_str!("elements.cl").replace("NAME", name).replace("TABLE", &table);
            text.replace("NUMBER", &element).replace("COUNT", &pixel.length().to_string())
        })
    }
}

/// An expression that finds the pixel of a read, which has the source and three coordinates as its operands.
pub fn find(found_type: &str, op: Op, operands: &[&Operand]) -> String {
    let source = operands[0];
    let is_table = matches!(source.ty.form, Form::Table(_));
    let coordinates = ["x", "y", "z"].into_iter().zip(&operands[1..]).map(|(axis, at)| match op {
        _ if is_table => format!("{at}, "),
        Op::ReadWithin => format!("{source}.at.{axis} + {at}, "),
        _ => format!("{source}.at.{axis} + within({at}, {source}.radius.{axis}, fault), "),
    });
    format!(
        "find_{found_type}({source}{}, {}fault)",
        if is_table { "" } else { ".table" },
        String::from_iter(coordinates)
    )
}
