//! Operators, conversions and methods that a user's type may define under the names that numbers have.
//!
//! The IR keeps the operation of numbers, which the passes understand. Where an operand may be of a user's type, the
//! variable also gets a call, and rustc picks one of the two. That search slows the user's build, so it is dropped
//! wherever the function shows that the operands are plain:
//!
//! ```text
//! let t1 = mul(v, const { GAIN })      `GAIN` might be a struct, so this is a candidate
//! let t2: u8 = cast(t1)                but the product is a number, and so its factors are taken for numbers
//! ```

use super::Lowering;
use super::known::Known;
use crate::ir::{Callee, Place, Stmt, Value, Var, Variable, walk};
use crate::operations::{Kind, Operation, named};
use crate::syntax::OPERATORS;
use proc_macro2::Span;
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Ident, Type};

#[derive(Clone)]
pub struct Candidate {
    var: Var,
    callee: Callee,
    /// The operands whose types decide.
    deciding: Vec<Var>,
    /// A plain result shows that they are plain. That is not so for a dot product, or for the `abs` of a complex number.
    keeps_type: bool,
}

impl Lowering<'_> {
    /// Applies the operator of the trait with this name.
    pub(super) fn operator(&mut self, name: &'static str, operands: &[Var], references: [bool; 2], span: Span) -> Var {
        let operator = OPERATORS.iter().find(|operator| operator.name == name).expect("the table has every operator");
        // A user's type on the right of a number is common in a product, and unheard of in these.
        let left_decides = name.ends_with("Assign") || matches!(name, "Shl" | "Shr");
        let deciding = if left_decides { &operands[..1] } else { operands };
        // Two vectors may have a dot product, and a matrix may turn an array into another.
        let may_be_vector =
            |&operand: &Var| !matches!(self.known(operand), Known::Primitive | Known::Integer | Known::Generic);
        // `fast_math` could not fuse a product that stayed open.
        let keeps_type = name != "Mul" || self.signature.has_fast_math || !operands.iter().all(may_be_vector);
        let callee = Callee::Operator(name, references);
        self.overloadable(named(operator.operation), operands, deciding, callee, keeps_type, span)
    }

    pub(super) fn numbers_method(&mut self, name: &Ident, operation: &'static Operation, operands: &[Var]) -> Var {
        let text = name.to_string();
        let gives_number =
            ["abs", "is_", "to_", "count_", "leading_", "trailing_"].iter().any(|start| text.starts_with(start));
        let callee = Callee::NumbersMethod(name.clone(), operation);
        self.overloadable(operation, operands, &operands[..1], callee, !gives_number, name.span())
    }

    /// `Target::from(source)`
    pub(super) fn converted_from(&mut self, source: Var, target: Option<Type>, span: Span) -> Var {
        let Some(ty) = target.as_ref().filter(|ty| self.known_type(ty).is_named()) else {
            let is_open = target.is_none();
            let var = self.converted("convert", source, target, span);
            let (callee, deciding) =
                if is_open { (Callee::Into, vec![source, var]) } else { (Callee::Conversion(None), vec![source]) };
            self.candidates.push(Candidate { var, callee, deciding, keeps_type: false });
            return var;
        };
        let owner = if ty.to_token_stream().to_string().contains('<') { quote!(<#ty>) } else { quote!(#ty) };
        let overload = Some(self.function.add_callee(Callee::Conversion(Some(owner))));
        let var = self
            .define(Variable { overload, ..Variable::temporary(span) }, Value::Apply(named("convert"), vec![source]));
        self.learn(&Place::of(var), self.known_type(ty));
        var
    }

    /// `source.into()`, with the type that it must give if that is written down.
    pub(super) fn converted_into(&mut self, source: Var, target: Option<&Type>, span: Span) -> Var {
        let target = target.filter(|ty| self.known_type(ty).is_named() && !self.known(source).is_named());
        self.converted_from(source, target.and_then(crate::syntax::held_type), span)
    }

    fn overloadable(
        &mut self,
        operation: &'static Operation,
        operands: &[Var],
        deciding: &[Var],
        callee: Callee,
        keeps_type: bool,
        span: Span,
    ) -> Var {
        let var = self.temporary(Value::Apply(operation, operands.to_vec()), span);
        if !self.frame.is_library && !deciding.iter().all(|&operand| self.known(operand).is_plain()) {
            let is_named = deciding.iter().any(|&operand| self.known(operand).is_named());
            self.known.insert(var, if is_named { Known::Named } else { Known::Nothing });
            self.candidates.push(Candidate {
                var,
                callee,
                deciding: deciding.to_vec(),
                keeps_type: keeps_type && !is_named,
            });
        }
        var
    }

    /// Gives a call to each candidate that may need one, and lists the comparisons that may be a user's.
    pub(super) fn settle_overloads(&mut self) {
        let mut open = BTreeMap::from_iter(self.candidates.drain(..).map(|candidate| (candidate.var, candidate)));
        let mut plain =
            BTreeSet::from_iter(self.known.iter().filter(|(_, known)| known.is_plain()).map(|(&var, _)| var));
        let statements = walk(&self.function.body);
        loop {
            let before = (open.len(), plain.len());
            open.retain(|var, Candidate { deciding, keeps_type, .. }| {
                !(deciding.iter().all(|operand| plain.contains(operand)) || *keeps_type && plain.contains(var))
            });
            for statement in statements.iter().chain(statements.iter().rev()) {
                if !matches!(statement, Stmt::Let(var, _) if open.contains_key(var)) {
                    spread(statement, &mut plain);
                }
            }
            if (open.len(), plain.len()) == before {
                break;
            }
        }
        // A type parameter may stand for a user's type.
        let is_open = |var: &Var| !plain.contains(var) || self.known(*var).is_generic();
        let compared = statements.iter().filter_map(|statement| match statement {
            Stmt::Let(_, Value::Apply(operation, operands)) if operands.iter().all(is_open) => {
                let orders = matches!(operation.name, "lt" | "le" | "gt" | "ge");
                (orders || matches!(operation.name, "eq" | "ne")).then_some((operands[0], orders))
            }
            _ => None,
        });
        self.function.compared = compared.collect();
        for (var, candidate) in open {
            self.function.variables[var.0].overload = Some(self.function.add_callee(candidate.callee));
        }
    }
}

/// Adds the variables that the statement shows to hold no type of the user's.
fn spread(statement: &Stmt, plain: &mut BTreeSet<Var>) {
    let (alike, whole, parts): (Vec<Var>, Option<Var>, Vec<Var>) = match statement {
        Stmt::Let(var, Value::Load(place)) | Stmt::Assign(place, var) => {
            plain.extend(place.indices());
            let alike = place.variable().filter(|_| place.steps.is_empty()).map_or(Vec::new(), |root| vec![root, *var]);
            (alike, place.variable(), vec![*var])
        }
        Stmt::Let(var, value @ (Value::Tuple(_) | Value::Array(_) | Value::Repeat(..))) => {
            (Vec::new(), Some(*var), value.operands())
        }
        Stmt::Let(var, Value::Apply(operation, operands)) => match operation.name {
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "matches" | "same_type" => (operands.clone(), None, Vec::new()),
            _ if operation.kind == Kind::Read || operation.name == "item" => return plain.extend(&operands[1..]),
            name if name == "convert" || operation.kind == Kind::Free && crate::operations::method(name).is_none() => {
                return;
            }
            "len" | "width" | "height" | "depth" => return,
            _ => return plain.extend(operands.iter().chain([var])),
        },
        Stmt::If { condition, .. } => return plain.extend([condition]),
        _ => return,
    };
    if alike.iter().any(|var| plain.contains(var)) {
        plain.extend(alike);
    }
    if whole.is_some_and(|whole| plain.contains(&whole)) {
        plain.extend(parts);
    }
}
