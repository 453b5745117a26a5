//! The vector form: Rust for a block of pixels, one in each lane.
//!
//! A variable that can differ between lanes is a `Varying`, and the rest stay scalars. This file writes the control
//! flow. `mask` holds the lanes that run. A branch on a varying condition runs both arms, each under its own mask. A
//! lane that leaves a block early drops out of the mask until that block ends, and a loop goes on while any lane runs.
//!
//! ```text
//! if v > 0 { level = gain }        let bright = gt(v, splat(0));
//!                                  level = select(bright, splat(gain), level);
//! ```

mod guards;
mod places;
mod values;

use super::scalar::{Scalar, label_name, local, scalar_name};
use crate::ir::{Function, Label, Stmt, Var, escapes, walk};
use crate::passes::{
    Neighbour, Origin, Uniformity, choose_extremes, find_neighbours, hold_small_integers, read_along_rows,
    read_single_channels, share_counters, shorten_casts,
};
use guards::Idling;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};
use syn::Lifetime;

/// The body of a function that returns a vector.
///
/// `mask`, `stride`, `cursor` and the type `__S` must be in scope, and each parameter: a varying one as a vector, and
/// any other as a reference.
pub fn body(function: &Function, varying_parameters: &[Var], origin: Origin) -> TokenStream {
    let function = share_counters(function, varying_parameters);
    let function = read_along_rows(&function, varying_parameters, origin).unwrap_or(function);
    let function = choose_extremes(read_single_channels(function, varying_parameters), varying_parameters);
    let function = &hold_small_integers(shorten_casts(function, varying_parameters), varying_parameters);
    let shared = function.parameters.iter().copied().filter(|var| !varying_parameters.contains(var));
    let uniformity = Uniformity::of(function, varying_parameters.iter().copied());
    let mut form = VectorForm {
        function,
        scalar: Scalar { by_reference: shared.collect(), ..Scalar::new(function) },
        neighbours: find_neighbours(function, &uniformity),
        uniformity,
        levels: Vec::new(),
        declared_at: BTreeMap::new(),
        names: 0,
        mask_uses: 0,
    };
    let statements = form.list(&function.body, Idling::HARMLESS);
    let result = form.vector(function.result);
    let mask = local("mask");
    quote!(let mut #mask = #mask; unsafe { #statements #result })
}

/// One level of the control flow around a statement.
enum Level<'a> {
    /// An arm of a varying `if`, with the name of the lanes that take it.
    Arm {
        lanes: Ident,
        label: Lifetime,
    },
    /// A block that some lanes may leave before others. They gather in `left`, unless all of them come to its end.
    Divergent {
        label: Label,
        body: &'a [Stmt],
        left: Option<Ident>,
    },
    Loop,
    Uniform,
}

struct VectorForm<'a> {
    function: &'a Function,
    /// Writes what is the same in all lanes.
    scalar: Scalar<'a>,
    uniformity: Uniformity,
    neighbours: BTreeMap<Var, Neighbour>,
    levels: Vec<Level<'a>>,
    /// How many levels surround each variable's definition.
    declared_at: BTreeMap<Var, usize>,
    names: usize,
    /// An arm that never names the mask is spared the code that sets it.
    mask_uses: usize,
}

impl<'a> VectorForm<'a> {
    fn varies(&self, var: Var) -> bool {
        self.uniformity.varying.contains(&var)
    }

    fn mask(&mut self) -> Ident {
        self.mask_uses += 1;
        local("mask")
    }

    fn fresh(&mut self, name: &str) -> Ident {
        self.names += 1;
        local(format!("{name}{}", self.names))
    }

    /// `after` is what follows the list, up to the end of the innermost arm or divergent block.
    fn list(&mut self, statements: &'a [Stmt], after: Idling) -> TokenStream {
        let mut rests = vec![after];
        for statement in statements.iter().skip(1).rev() {
            rests.push(self.idling(statement).and(&rests[rests.len() - 1]));
        }
        statements
            .iter()
            .zip(rests.into_iter().rev())
            .map(|(statement, rest)| self.statement(statement, rest))
            .collect()
    }

    fn nested(&mut self, level: Level<'a>, statements: &'a [Stmt], after: Idling) -> TokenStream {
        self.levels.push(level);
        let code = self.list(statements, after);
        self.levels.pop();
        code
    }

    fn statement(&mut self, statement: &'a Stmt, rest: Idling) -> TokenStream {
        match statement {
            Stmt::Let(var, value) => {
                self.declared_at.insert(*var, self.levels.len());
                self.definition(*var, value)
            }
            Stmt::Assign(place, value) if place.variable().is_some_and(|var| self.varies(var)) => {
                self.assignment(place, *value)
            }
            Stmt::If { condition, then, otherwise } if self.varies(*condition) => {
                let branch = self.branch(*condition, then, otherwise);
                self.skipping_rest(branch, statement, &rest)
            }
            Stmt::If { condition, then, otherwise } => {
                let condition = self.scalar.operand(*condition);
                let then = self.nested(Level::Uniform, then, rest.clone());
                let otherwise = self.nested(Level::Uniform, otherwise, rest);
                quote!(if #condition { #then } else { #otherwise })
            }
            Stmt::Block(label, body) if self.uniformity.divergent.contains(label) => {
                let block = self.divergent_block(*label, body, statement);
                self.skipping_rest(block, statement, &rest)
            }
            Stmt::Block(label, body) => {
                let name = label_name(*label);
                let body = self.nested(Level::Uniform, body, rest);
                quote!(#name: { #body })
            }
            Stmt::Break(label) if self.uniformity.divergent.contains(label) => self.leave(*label),
            Stmt::Loop { body, latch, trips } => {
                let body = self.nested(Level::Loop, body, Idling::HARMFUL);
                let latch = self.nested(Level::Loop, latch, Idling::HARMFUL);
                let bail = self.scalar.bail(trips, quote!(__vector::splat(__ops::zero())));
                quote!(loop { #bail { #body } #latch })
            }
            Stmt::Assign(..) | Stmt::Break(_) => self.scalar.statement(statement),
        }
    }

    fn branch(&mut self, condition: Var, then: &'a [Stmt], otherwise: &'a [Stmt]) -> TokenStream {
        let mask = local("mask");
        let condition = scalar_name(condition);
        let entered = self.fresh("entered");
        let remaining = self.fresh("remaining");
        let uses = self.mask_uses;
        let (then_lanes, first) = self.arm(then);
        let (other_lanes, second) = self.arm(otherwise);
        let lanes = quote!(let #then_lanes = #condition; let #other_lanes = __vector::not(#condition););
        if self.mask_uses == uses {
            return quote!(#lanes #first #second);
        }
        let rejoined = match escapes(then).is_empty() && escapes(otherwise).is_empty() {
            true => quote!(#entered),
            false => quote!(__vector::or(#remaining, #mask)),
        };
        quote! {
            #lanes
            let #entered = #mask;
            #mask = __vector::and(#entered, #then_lanes);
            #first
            let #remaining = #mask;
            #mask = __vector::and(#entered, #other_lanes);
            #second
            #mask = #rejoined;
        }
    }

    /// Gives the name that the arm expects its lanes to have, and its code.
    fn arm(&mut self, statements: &'a [Stmt]) -> (Ident, TokenStream) {
        let lanes = self.fresh("lanes");
        let label = Lifetime::new(&format!("'arm{}", self.names), Span::mixed_site());
        let idling = self.idling_of(statements);
        let guard = self.guard(&idling, &label);
        let body = self.nested(Level::Arm { lanes: lanes.clone(), label: label.clone() }, statements, Idling::HARMLESS);
        (lanes, quote!(#label: { #guard #body }))
    }

    fn divergent_block(&mut self, label: Label, body: &'a [Stmt], block: &Stmt) -> TokenStream {
        let mask = self.mask();
        let name = label_name(label);
        let lanes = self.fresh("lanes");
        let loses_lanes = !escapes(std::slice::from_ref(block)).is_empty();
        let left = loses_lanes.then(|| lanes.clone());
        let body = self.nested(Level::Divergent { label, body, left }, body, Idling::HARMLESS);
        if loses_lanes {
            quote!(let mut #lanes = __vector::none::<__S>(); #name: { #body } #mask = __vector::or(#mask, #lanes);)
        } else {
            quote!(let #lanes = #mask; #name: { #body } #mask = #lanes;)
        }
    }

    /// The lanes that run leave a divergent block, so nothing more happens until the nearest place where others resume.
    fn leave(&mut self, target: Label) -> TokenStream {
        let mask = self.mask();
        let left = self.levels.iter().filter_map(|level| match level {
            Level::Divergent { label, left, .. } if *label == target => left.as_ref(),
            _ => None,
        });
        let left: Vec<_> = left.collect();
        let nearest = self.nearest_resumption();
        quote!(#(#left = __vector::or(#left, #mask);)* #mask = __vector::none(); break #nearest;)
    }

    fn nearest_resumption(&self) -> Lifetime {
        let nearest = self.levels.iter().rev().find_map(|level| match level {
            Level::Arm { label, .. } => Some(label.clone()),
            Level::Divergent { label, .. } => Some(label_name(*label)),
            Level::Loop | Level::Uniform => None,
        });
        nearest.expect("lanes leave only a divergent block")
    }

    /// Follows the code of a statement that all lanes may have left with a test that skips the rest.
    fn skipping_rest(&mut self, code: TokenStream, statement: &Stmt, rest: &Idling) -> TokenStream {
        if escapes(std::slice::from_ref(statement)).is_empty() {
            return code;
        }
        let guard = self.guard(rest, &self.nearest_resumption());
        quote!(#code #guard)
    }

    /// The lanes in which an assignment takes effect, unless it may do so in all.
    ///
    /// Lanes that were off when the variable was declared never read it, and neither do lanes that have left a block
    /// which it does not outlive. Leaving those out of the mask keeps it cheap, or spares it altogether.
    fn assigned_lanes(&mut self, var: Var) -> Option<TokenStream> {
        let mut arms = Vec::new();
        let mut is_in_loop = false;
        for level in &self.levels[self.declared_at[&var]..] {
            match level {
                Level::Arm { lanes, .. } => arms.push(quote!(#lanes)),
                Level::Divergent { body, .. } if is_in_loop || self.outlives(var, body) => {
                    let mask = self.mask();
                    return Some(quote!(#mask));
                }
                Level::Loop => is_in_loop = true,
                Level::Divergent { .. } | Level::Uniform => {}
            }
        }
        arms.into_iter().reduce(|outer, inner| quote!(__vector::and(#outer, #inner)))
    }

    /// Whether a statement after these names the variable.
    fn outlives(&self, var: Var, statements: &[Stmt]) -> bool {
        let inside: BTreeSet<*const Stmt> = walk(statements).into_iter().map(std::ptr::from_ref).collect();
        let later = walk(&self.function.body).into_iter().rev().take_while(|&own| !inside.contains(&(own as *const _)));
        var == self.function.result || later.flat_map(Stmt::variables).any(|named| named == var)
    }
}
