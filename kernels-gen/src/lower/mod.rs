//! Checks a body against the kernel language and lowers it to the IR.
//!
//! Closures, iterators and references leave no trace in the IR. An expression gives an [`Object`], which says how to
//! get at a thing, and the code for that is written where the thing is used.

mod arrays;
mod calls;
mod checked;
mod closures;
mod conditions;
mod consumers;
mod control;
mod expressions;
mod facts;
mod iterators;
mod known;
mod library;
mod loops;
mod macros;
mod methods;
mod objects;
mod options;
mod orderings;
mod overloads;
mod patterns;
mod places;
mod sequences;
mod sorting;
mod structs;
#[cfg(test)]
mod tests;
mod traversal;
mod walks;

pub use macros::DEBUG_ASSERTIONS;
pub use options::is_option;
pub use patterns::{is_camel_case, is_surely_variant};

use crate::ir::{Function, Label, Place, Step, Stmt, Value, Var, Variable, leaves};
use crate::operations;
use crate::syntax::{Parameter, Passing, Role, Signature};
use known::Known;
use objects::Object;
use overloads::Candidate;
use proc_macro2::Span;
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::spanned::Spanned;
use syn::{Block, Ident, Lifetime, Type};

/// Why an expression gave no value.
enum Stop {
    /// Control left by `break`, `continue` or `return`, or a fault has made the result moot. What follows is dead.
    Diverged,
    Refused(syn::Error),
}

impl From<syn::Error> for Stop {
    fn from(error: syn::Error) -> Stop {
        Stop::Refused(error)
    }
}

type Lowered<T = ()> = Result<T, Stop>;

fn refuse<T>(tokens: impl ToTokens, message: impl std::fmt::Display) -> Lowered<T> {
    Ok(crate::syntax::refuse(tokens, message)?)
}

fn refuse_at<T>(span: Span, message: impl std::fmt::Display) -> Lowered<T> {
    Err(syn::Error::new(span, message).into())
}

/// The latest of the candidates with this name.
///
/// `macro_rules` keeps its own names apart from its caller's, so two equal names can be different variables. Stable
/// Rust shows that only in a span's debug text, which starts with the context's number, as in `#7 bytes(…)`. If no
/// candidate has the same context, the spelling alone decides.
fn resolve<'a, T>(name: &Ident, candidates: impl DoubleEndedIterator<Item = (&'a Ident, T)>) -> Option<T> {
    let context = |name: &Ident| format!("{:?}", name.span()).split_once(' ').map(|(context, _)| context.to_owned());
    let wanted = context(name);
    let same_name = candidates.rev().filter(|(candidate, _)| *candidate == name);
    same_name.min_by_key(|(candidate, _)| context(candidate) != wanted).map(|(_, found)| found)
}

/// A loop or a labelled block that `break` can leave.
#[derive(Clone)]
struct Target {
    name: Option<Lifetime>,
    exit: Label,
    /// Where `continue` goes; a labelled block has none.
    next: Option<Label>,
    result: Option<Var>,
}

/// The function or the closure whose body is being lowered.
#[derive(Clone, Copy)]
struct Frame {
    /// The block that `return` leaves, and the variable that it assigns.
    exit: Label,
    result: Var,
    /// It is one of the compiler's own definitions, whose operators are those of numbers.
    is_library: bool,
    /// It is a closure, whose caller may drop its result.
    is_closure: bool,
}

#[derive(Clone)]
struct Lowering<'a> {
    /// Its `body` is the innermost list of statements that is being written.
    function: Function,
    signature: &'a Signature,
    bindings: Vec<(Ident, Object)>,
    targets: Vec<Target>,
    frame: Frame,
    known: BTreeMap<Var, Known>,
    candidates: Vec<Candidate>,
    /// The trips of each counted loop around the current statement, where they are literals.
    trips: Vec<Option<i128>>,
    sequences: BTreeSet<String>,
}

pub fn function(signature: &Signature, block: &Block) -> syn::Result<Function> {
    let mut lowering = Lowering { sequences: sequences::sequences(block), ..Lowering::new(signature) };
    match lowering.body(block) {
        Err(Stop::Refused(error)) => Err(error),
        Ok(()) | Err(Stop::Diverged) => Ok(lowering.finish()),
    }
}

/// The body of a built-in reduction's combiner: one operation on two parameters.
pub fn binary_function(signature: &Signature, operation: &str) -> Function {
    let span = signature.result.span();
    let mut lowering = Lowering::new(signature);
    let parameters = [(); 2].map(|()| lowering.function.add_variable(Variable::temporary(span)));
    lowering.function.result = lowering.apply(operation, &parameters, span);
    lowering.function.parameters = parameters.into();
    lowering.finish()
}

impl<'a> Lowering<'a> {
    fn new(signature: &'a Signature) -> Lowering<'a> {
        let mut function = Function {
            name: signature.name.clone(),
            parameters: Vec::new(),
            result: Var(0),
            body: Vec::new(),
            variables: Vec::new(),
            constants: Vec::new(),
            callees: Vec::new(),
            match_bindings: Vec::new(),
            compared: Vec::new(),
            labels: 0,
        };
        let frame = Frame { exit: function.add_label(), result: function.result, is_library: false, is_closure: false };
        Lowering {
            function,
            signature,
            bindings: Vec::new(),
            targets: Vec::new(),
            frame,
            known: BTreeMap::new(),
            candidates: Vec::new(),
            trips: Vec::new(),
            sequences: BTreeSet::new(),
        }
    }

    fn body(&mut self, block: &Block) -> Lowered {
        let signature = self.signature;
        let span = signature.written_result.span();
        self.function.result = self.declare(span, Some(signature.result.clone()));
        self.frame.result = match signature.changes_arguments() {
            true => self.declare(span, Some(signature.written_result.clone())),
            false => self.function.result,
        };
        let mut arguments = Vec::new();
        for parameter in &signature.parameters {
            arguments.push(self.argument(parameter));
            self.bind(&parameter.pattern, arguments.last().expect("it was just added"))?;
        }
        let result = self.frame.result;
        // Without a result, the last expression is a statement, as `self.at.clamp(0, 9)` may be.
        let result = Some(result).filter(|_| self.known(result) != Known::Tuple(Vec::new()));
        self.labelled(self.frame.exit, |this| this.block(block, result))?;
        if signature.changes_arguments() {
            self.return_changes(&arguments, span)?;
        }
        Ok(())
    }

    fn argument(&mut self, parameter: &Parameter) -> Object {
        let span = parameter.pattern.span();
        let var = self.function.add_variable(Variable {
            name: parameter.name().map(Ident::to_string),
            spatial: matches!(parameter.role, Role::Window | Role::Pos),
            ..Variable::temporary(span)
        });
        self.function.parameters.push(var);
        self.learn(&Place::of(var), self.known_type(&parameter.written_type));
        match parameter.passing {
            Passing::Value | Passing::Shared => Object::of(var),
            Passing::Mutable => Object::Borrowed(Place::of(self.mutable_copy(var, span))),
            Passing::Slice => Object::whole_slice(var),
        }
    }

    /// Joins the value with the new values of the `&mut` parameters, as the runtime's `Changes` describes.
    fn return_changes(&mut self, arguments: &[Object], span: Span) -> Lowered {
        let entry = |argument: &Object| match argument {
            Object::Borrowed(place) => Object::Tuple(vec![Object::Place(place.clone())]),
            _ => Object::UNIT,
        };
        let entries = Object::Tuple(arguments.iter().map(entry).collect());
        let mark = self.declare(span, None);
        let outcome = Object::Tuple(vec![Object::of(self.frame.result), entries, Object::of(mark)]);
        let outcome = self.stored(&outcome, span)?;
        self.assign(Place::of(self.function.result), outcome);
        Ok(())
    }

    /// Drops the placeholders that nothing uses, because rustc could not infer their types.
    fn finish(mut self) -> Function {
        fn prune(statements: &mut Vec<Stmt>, mentions: &[usize]) {
            statements.retain(|statement| !matches!(statement, Stmt::Let(var, Value::Zero) if mentions[var.0] == 1));
            statements.iter_mut().flat_map(Stmt::children_mut).for_each(|child| prune(child, mentions));
        }
        self.settle_overloads();
        let mut mentions = self.function.mentions();
        mentions[self.function.result.0] += 1;
        prune(&mut self.function.body, &mentions);
        self.function
    }

    fn push(&mut self, statement: Stmt) {
        self.function.body.push(statement);
    }

    fn define(&mut self, mut variable: Variable, value: Value) -> Var {
        facts::infer(&self.function, &mut variable, &value);
        let known = self.known_definition(&variable, &value);
        let var = self.function.add_variable(variable);
        self.learn(&Place::of(var), known);
        self.push(Stmt::Let(var, value));
        var
    }

    fn temporary(&mut self, value: Value, span: Span) -> Var {
        self.define(Variable::temporary(span), value)
    }

    /// A variable that later statements assign.
    fn declare(&mut self, span: Span, declared_type: Option<Type>) -> Var {
        self.define(Variable { mutable: true, declared_type, ..Variable::temporary(span) }, Value::Zero)
    }

    fn mutable_copy(&mut self, var: Var, span: Span) -> Var {
        self.define(Variable { mutable: true, ..Variable::temporary(span) }, Value::Load(Place::of(var)))
    }

    fn apply(&mut self, operation: &str, operands: &[Var], span: Span) -> Var {
        self.temporary(Value::Apply(operations::named(operation), operands.to_vec()), span)
    }

    fn integer(&mut self, value: i128, like: Option<Var>, span: Span) -> Var {
        self.define(Variable::integer(value, span), Value::Literal(like))
    }

    /// A `usize` literal.
    fn size(&mut self, value: i128, span: Span) -> Var {
        let variable = Variable { declared_type: Some(syn::parse_quote!(usize)), ..Variable::integer(value, span) };
        self.define(variable, Value::Literal(None))
    }

    fn flag(&mut self, value: bool, span: Span) -> Var {
        let token = syn::Lit::Bool(syn::LitBool::new(value, span));
        self.define(Variable::literal(crate::ir::Literal { negative: false, token }), Value::Literal(None))
    }

    fn exact(&self, var: Var) -> Option<i128> {
        self.function.variable(var).exact()
    }

    /// The value of a place at this moment, whatever is assigned to it later.
    fn load(&mut self, place: &Place, span: Span) -> Var {
        // Lanes find their elements by address, and a variant's fields have none. So the element is loaded first.
        let variant = place.steps.iter().rposition(|step| matches!(step, Step::Payload(..) | Step::Is(_)));
        if let Some((before, after)) = variant.map(|at| place.steps.split_at(at))
            && before.iter().any(|step| matches!(step, Step::Index(..)))
        {
            let element = self.load(&Place { root: place.root, steps: before.to_vec() }, span);
            return self.load(&Place { steps: after.to_vec(), ..Place::of(element) }, span);
        }
        match place.variable() {
            Some(var) if place.steps.is_empty() && !self.function.variable(var).mutable => var,
            _ => self.temporary(Value::Load(place.clone()), span),
        }
    }

    fn assign(&mut self, place: Place, value: Var) {
        if let Some(var) = place.variable() {
            self.function.variables[var.0].spatial |= self.function.variable(value).spatial;
        }
        self.learn(&place, self.known(value));
        self.push(Stmt::Assign(place, value));
    }

    /// Lowers into a list of its own, and says whether control reaches its end.
    fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered<(Vec<Stmt>, bool)> {
        let outer = std::mem::take(&mut self.function.body);
        let outer_bindings = self.bindings.len();
        let outcome = lower(self);
        self.bindings.truncate(outer_bindings);
        let statements = std::mem::replace(&mut self.function.body, outer);
        match outcome {
            Err(Stop::Refused(error)) => Err(Stop::Refused(error)),
            reached => Ok((statements, reached.is_ok())),
        }
    }

    /// Lowers into a block with this label. If nothing jumps to the label, the statements need no block.
    fn labelled(&mut self, label: Label, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        let (statements, reaches_end) = self.nested(lower)?;
        if leaves(&statements, label) {
            self.push(Stmt::Block(label, statements));
            return Ok(());
        }
        self.function.body.extend(statements);
        if reaches_end { Ok(()) } else { Err(Stop::Diverged) }
    }

    fn branch(
        &mut self,
        condition: Var,
        then: impl FnOnce(&mut Self) -> Lowered,
        otherwise: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let (then, then_continues) = self.nested(then)?;
        let (otherwise, otherwise_continues) = self.nested(otherwise)?;
        self.push(Stmt::If { condition, then, otherwise });
        if then_continues || otherwise_continues { Ok(()) } else { Err(Stop::Diverged) }
    }

    /// A branch with nothing in its other arm.
    fn when(&mut self, condition: Var, then: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        self.branch(condition, then, |_| Ok(()))
    }

    fn unless(&mut self, condition: Var, otherwise: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        self.branch(condition, |_| Ok(()), otherwise)
    }

    fn leave(&mut self, label: Label) -> Lowered {
        self.push(Stmt::Break(label));
        Err(Stop::Diverged)
    }
}
