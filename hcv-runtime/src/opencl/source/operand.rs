//! What an operation is applied to. It keeps its type and its value, so that nothing has to be read back from C text.

use super::types;
use crate::base::float_mode::Denormals;
use crate::data::ty::Ty;
use crate::kernel::code::Code;
use crate::kernel::ir::{Function, Literal, Op, Stmt, Value, Var};
use std::fmt;

/// It displays as C.
#[derive(Clone)]
pub struct Operand {
    pub ty: &'static Ty,
    /// It is a coordinate of the position, perhaps plus a literal.
    pub is_coordinate: bool,
    term: Term,
}

#[derive(Clone)]
enum Term {
    Named(Var, &'static str),
    Result,
    Temporary(Var),
    Literal(Literal),
    Expression(String),
}

impl Operand {
    pub fn expression(text: String, ty: &'static Ty) -> Operand {
        Operand { ty, is_coordinate: false, term: Term::Expression(text) }
    }

    /// The operand that stands for each of a function's variables.
    pub fn of_variables(code: &Code, denormals: Denormals) -> Vec<Operand> {
        let operand = |(var, &ty)| Operand { ty, is_coordinate: false, term: variable(code.function, var) };
        let mut operands = Vec::from_iter((0..).zip(code.types).map(operand));
        let assigned = code.function.assigned();
        for statement in code.function.statements() {
            let Stmt::Let(var, value) = *statement else { continue };
            if let Value::Literal(literal) = value {
                operands[var as usize].term = Term::Literal(types::settled(literal, denormals));
            }
            operands[var as usize].is_coordinate = !assigned.contains(&var)
                && match value {
                    Value::Unary(Op::PosX | Op::PosY | Op::PosZ, _) => true,
                    Value::Variable(source) => operands[source as usize].is_coordinate,
                    Value::Binary(Op::Add | Op::Sub, left, right) => {
                        operands[left as usize].is_coordinate && operands[right as usize].literal().is_some()
                    }
                    _ => false,
                };
        }
        operands
    }

    pub fn literal(&self) -> Option<Literal> {
        if let Term::Literal(literal) = self.term { Some(literal) } else { None }
    }
}

fn variable(function: &Function, var: Var) -> Term {
    // C reserves many names that start with an underscore or a capital.
    let suits_c = |name: &&str| name.is_ascii() && name.starts_with(|first: char| first.is_ascii_lowercase());
    match function.name_of(var).filter(suits_c) {
        Some(name) => Term::Named(var, name),
        None if var == function.result => Term::Result,
        None => Term::Temporary(var),
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.term {
            // The number keeps a name clear of OpenCL's keywords and of the names that it shadows.
            Term::Named(var, name) => write!(f, "{name}_{var}"),
            Term::Result => f.write_str("result"),
            Term::Temporary(var) => write!(f, "t{var}"),
            Term::Literal(literal) => f.write_str(&types::literal(self.ty.number(), *literal)),
            Term::Expression(text) => f.write_str(text),
        }
    }
}
