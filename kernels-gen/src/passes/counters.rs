//! Gives a loop a uniform copy of each counter that varies only because lanes leave at different trips.
//!
//! ```text
//! before                          after
//! let mut i = 0                   let first = 0
//!                                 let mut i = first
//! 'b1: {                          'b1: {
//!                                     let mut copy = first
//!     loop {                          loop {
//!         …leave if w.at(i, 0) > 9        …leave if w.at(copy, 0) > 9
//!         let t1 = add(i, 1)              let t1 = add(copy, 1)
//!                                         copy = t1
//!         i = t1                          i = t1
//! ```
//!
//! The lanes that still run have all made the same trips. So a `while` loop reads with loads, as a `for` loop does.

use super::Uniformity;
use crate::ir::{Function, Place, Stmt, Value, Var, Variable, assigned, renamed, walk};
use std::collections::{BTreeMap, BTreeSet};

struct Rewriter<'a> {
    function: Function,
    uniformity: &'a Uniformity,
    /// Variables whose copies turned out to vary.
    refused: &'a BTreeSet<Var>,
    /// Each copy, with its variable.
    copies: Vec<(Var, Var)>,
}

pub fn share_counters(function: &Function, varying_parameters: &[Var]) -> Function {
    if !walk(&function.body).iter().any(|statement| matches!(statement, Stmt::Loop { .. })) {
        return function.clone();
    }
    let uniformity = &Uniformity::of(function, varying_parameters.iter().copied());
    let mut refused = BTreeSet::new();
    loop {
        let mut rewriter = Rewriter { function: function.clone(), uniformity, refused: &refused, copies: Vec::new() };
        let body = rewriter.statements(function.body.clone());
        let Rewriter { function: rewritten, copies, .. } = rewriter;
        let rewritten = Function { body, ..rewritten };
        let after = Uniformity::of(&rewritten, varying_parameters.iter().copied());
        let before = refused.len();
        refused.extend(copies.into_iter().filter(|&(copy, _)| after.any_varies([copy])).map(|(_, var)| var));
        if refused.len() == before {
            return rewritten;
        }
    }
}

impl Rewriter<'_> {
    fn statements(&mut self, statements: Vec<Stmt>) -> Vec<Stmt> {
        let mut rewritten: Vec<Stmt> = Vec::new();
        for mut statement in statements {
            let diverges = self.uniformity.diverges(&statement);
            if let Stmt::Block(_, body) = &mut statement
                && diverges
                && walk(body).iter().any(|inner| matches!(inner, Stmt::Loop { .. }))
            {
                for &var in assigned(body).difference(self.refused) {
                    self.copy_into(body, var, &mut rewritten);
                }
            }
            for child in statement.children_mut() {
                *child = self.statements(std::mem::take(child));
            }
            rewritten.push(statement);
        }
        rewritten
    }

    /// Copies the variable, if the earlier statements declare it and leave it as it is.
    fn copy_into(&mut self, body: &mut Vec<Stmt>, var: Var, earlier: &mut Vec<Stmt>) {
        let Some(place) = earlier.iter().position(|statement| matches!(statement, Stmt::Let(own, _) if *own == var))
        else {
            return;
        };
        let is_part =
            |inner: &&Stmt| matches!(inner, Stmt::Assign(to, _) if to.variable() == Some(var) && !to.steps.is_empty());
        let Stmt::Let(_, value) = earlier[place].clone() else { return };
        if matches!(value, Value::Zero)
            || assigned(&earlier[place + 1..]).contains(&var)
            || walk(body).iter().any(is_part)
        {
            return;
        }
        let variable = self.function.variable(var).clone();
        let first = self.function.add_variable(Variable { mutable: false, ..variable.clone() });
        let copy = self.function.add_variable(Variable { literal: None, ..variable });
        earlier.splice(place..=place, [Stmt::Let(first, value), Stmt::Let(var, Value::Load(Place::of(first)))]);
        *body = assigning_both(renamed(body, &BTreeMap::from([(var, copy)])), copy, var);
        body.insert(0, Stmt::Let(copy, Value::Load(Place::of(first))));
        self.copies.push((copy, var));
    }
}

fn assigning_both(statements: Vec<Stmt>, copy: Var, var: Var) -> Vec<Stmt> {
    let mut rewritten = Vec::new();
    for mut statement in statements {
        statement
            .children_mut()
            .into_iter()
            .for_each(|child| *child = assigning_both(std::mem::take(child), copy, var));
        if let Stmt::Assign(place, value) = &statement
            && place.variable() == Some(copy)
        {
            rewritten.push(Stmt::Assign(Place::of(var), *value));
        }
        rewritten.push(statement);
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, varying_parameters};

    fn reads_with_loads(body: &str) -> bool {
        let lowered = lower(&format!("#[stencil(radius = 9)] fn f(v: i32, w: Window<i32>) -> i32 {{ {body} }}"));
        let varying = varying_parameters(&lowered);
        let function = share_counters(&lowered.function, &varying);
        let uniformity = Uniformity::of(&function, varying);
        walk(&function.body).into_iter().all(|statement| match statement {
            Stmt::Let(_, Value::Apply(read, at)) if read.name == "read" => !uniformity.any_varies(at.iter().copied()),
            _ => true,
        })
    }

    #[test]
    fn a_counter_that_every_trip_steps_is_shared() {
        assert!(reads_with_loads("let mut i = 0; while i < 9 && w.at(i, 0) < v { i += 1; } i"));
        assert!(reads_with_loads("let (mut i, mut s) = (1, 0); while s < v { s += w.at(i, 0); i *= 2; } s + i"));
    }

    #[test]
    fn other_variables_still_vary() {
        let starts_apart = "let mut i = v; while w.at(i, 0) < v { i += 1; } i";
        let is_set_apart = "let mut i = 0; if v > 0 { i = 1; } while w.at(i, 0) < v { i += 1; } i";
        let steps_apart = "let mut i = 0; while w.at(i, 0) < v { if v > 9 { i += 1; } i += 1; } i";
        let resumes = "let mut i = 0; for _ in 0..v { while w.at(i, 0) < v { i += 1; } } i";
        for body in [starts_apart, is_set_apart, steps_apart, resumes] {
            assert!(!reads_with_loads(body), "{body}");
        }
    }
}
