//! Decides which code may run while no lane does.
//!
//! A test for that costs a branch which may be hard to predict, so short and safe code runs without one. Code that is
//! long, loops or can fault in its scalar part is skipped.

use super::VectorForm;
use crate::ir::{Place, Stmt, Value, Var};
use crate::operations::{Kind, Operation, Risk};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Lifetime;

/// In operations.
const LONGEST_UNGUARDED: usize = 24;

/// What running some statements for no lane would cost.
#[derive(Clone)]
pub struct Idling {
    operations: usize,
    /// Only rustc knows whether these are harmless.
    calls: Vec<usize>,
}

impl Idling {
    pub const HARMLESS: Idling = Idling { operations: 0, calls: Vec::new() };
    pub const HARMFUL: Idling = Idling { operations: LONGEST_UNGUARDED + 1, calls: Vec::new() };
    const CHEAP: Idling = Idling { operations: 1, calls: Vec::new() };

    pub fn and(mut self, other: &Idling) -> Idling {
        self.operations += other.operations;
        if self.operations > LONGEST_UNGUARDED {
            return Idling::HARMFUL;
        }
        self.calls.extend(&other.calls);
        self
    }
}

impl VectorForm<'_> {
    /// Leaves for the label if no lane runs, unless what follows is harmless.
    pub(super) fn guard(&mut self, idling: &Idling, label: &Lifetime) -> TokenStream {
        if idling.operations <= LONGEST_UNGUARDED && idling.calls.is_empty() {
            return TokenStream::new();
        }
        let calls =
            idling.calls.iter().map(|call| quote!(<Self as __hcv::Described>::CODE.helpers[#call].tally.is_harmless()));
        let unless_harmless = (!idling.calls.is_empty()).then(|| quote!(const { !(#(#calls)&&*) } &&));
        let mask = self.mask();
        quote!(if #unless_harmless !__vector::any(#mask) { break #label; })
    }

    pub(super) fn idling_of(&self, statements: &[Stmt]) -> Idling {
        statements.iter().fold(Idling::HARMLESS, |all, statement| all.and(&self.idling(statement)))
    }

    pub(super) fn idling(&self, statement: &Stmt) -> Idling {
        match statement {
            Stmt::Loop { .. } => Idling::HARMFUL,
            Stmt::Let(_, Value::Load(place)) => self.idling_at(place, Idling::HARMLESS),
            Stmt::Assign(place, _) => self.idling_at(place, Idling::CHEAP),
            Stmt::Let(_, Value::Call(call, _)) => Idling { operations: 4, calls: vec![*call] },
            Stmt::Let(_, Value::Apply(operation, operands)) if !self.is_cheap_and_safe(operation, operands) => {
                Idling::HARMFUL
            }
            Stmt::Let(var, Value::Apply(..)) if self.function.variable(*var).bookkeeping => Idling::HARMLESS,
            Stmt::Let(var, Value::Apply(..)) => {
                Idling { calls: Vec::from_iter(self.function.variable(*var).overload), ..Idling::CHEAP }
            }
            _ => statement.children().into_iter().fold(Idling::HARMLESS, |all, child| all.and(&self.idling_of(child))),
        }
    }

    fn idling_at(&self, place: &Place, otherwise: Idling) -> Idling {
        if place.indices().all(|index| self.is_literal(index)) { otherwise } else { Idling::HARMFUL }
    }

    fn is_cheap_and_safe(&self, operation: &Operation, operands: &[Var]) -> bool {
        match (operation.kind, operation.risk) {
            (Kind::Math, _) => false,
            (Kind::Read, _) => operation.name == "read_within" && self.function.parameters.contains(&operands[0]),
            (_, Risk::None | Risk::Cursor) => true,
            // The vector code of the others reports a fault only for lanes that run.
            _ => self.uniformity.any_varies(operands.iter().copied()),
        }
    }

    fn is_literal(&self, var: Var) -> bool {
        self.function.variable(var).literal.is_some()
    }
}
