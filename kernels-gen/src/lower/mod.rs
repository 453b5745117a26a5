//! Checks a body against the kernel language and lowers it to the IR.

mod calls;
mod control;
mod expressions;
mod facts;
mod loops;
mod patterns;
#[cfg(test)]
mod tests;

use crate::ir::{Function, Label, Place, Stmt, Value, Var, Variable, leaves};
use crate::operations;
use crate::syntax::{Parameter, Role, Signature};
use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, Ident, Lifetime, Type};

/// Why an expression gave no value.
enum Stop {
    /// Control left by `break`, `continue` or `return`, so what follows is dead.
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
struct Target {
    name: Option<Lifetime>,
    exit: Label,
    /// Where `continue` goes; a labelled block has none.
    next: Option<Label>,
    result: Option<Var>,
}

struct Lowering {
    /// Its `body` is the innermost list of statements that is being written.
    function: Function,
    bindings: Vec<(Ident, Var)>,
    targets: Vec<Target>,
    /// The block that `return` leaves.
    exit: Label,
}

pub fn function(signature: &Signature, block: &Block) -> syn::Result<Function> {
    let mut lowering = Lowering::new(&signature.name);
    let result = lowering.declare(signature.result.span(), Some(signature.result.clone()));
    lowering.function.result = result;
    let lowered = lowering.labelled(lowering.exit, |this| {
        for parameter in &signature.parameters {
            this.parameter(parameter)?;
        }
        this.block(block, Some(result))
    });
    match lowered {
        Err(Stop::Refused(error)) => Err(error),
        Ok(()) | Err(Stop::Diverged) => Ok(lowering.finish()),
    }
}

/// The body of a built-in reduction's combiner: one operation on two parameters.
pub fn binary_function(name: &Ident, operation: &str, ty: &Type) -> Function {
    let mut lowering = Lowering::new(name);
    let parameters = [(); 2].map(|()| lowering.function.add_variable(Variable::temporary(ty.span())));
    lowering.function.result = lowering.apply(operation, &parameters, ty.span());
    lowering.function.parameters = parameters.into();
    lowering.finish()
}

impl Lowering {
    fn new(name: &Ident) -> Lowering {
        let mut function = Function {
            name: name.clone(),
            parameters: Vec::new(),
            result: Var(0),
            body: Vec::new(),
            variables: Vec::new(),
            constants: Vec::new(),
            callees: Vec::new(),
            match_bindings: Vec::new(),
            labels: 0,
        };
        let exit = function.add_label();
        Lowering { function, bindings: Vec::new(), targets: Vec::new(), exit }
    }

    fn parameter(&mut self, parameter: &Parameter) -> Lowered {
        let var = self.function.add_variable(Variable {
            name: parameter.name().map(Ident::to_string),
            spatial: matches!(parameter.role, Role::Window | Role::Pos),
            ..Variable::temporary(parameter.pattern.span())
        });
        self.function.parameters.push(var);
        self.bind(&parameter.pattern, &Place::of(var))
    }

    /// Drops the placeholders that nothing uses, because rustc could not infer their types.
    fn finish(mut self) -> Function {
        fn prune(statements: &mut Vec<Stmt>, mentions: &[usize]) {
            statements.retain(|statement| !matches!(statement, Stmt::Let(var, Value::Zero) if mentions[var.0] == 1));
            statements.iter_mut().flat_map(Stmt::children_mut).for_each(|child| prune(child, mentions));
        }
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
        let var = self.function.add_variable(variable);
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

    fn apply(&mut self, operation: &str, operands: &[Var], span: Span) -> Var {
        self.temporary(Value::Apply(operations::named(operation), operands.to_vec()), span)
    }

    fn integer(&mut self, value: i128, like: Option<Var>, span: Span) -> Var {
        self.define(Variable::integer(value, span), Value::Literal(like))
    }

    /// The value of a place at this moment, whatever is assigned to it later.
    fn load(&mut self, place: &Place, span: Span) -> Var {
        match place.variable() {
            Some(var) if place.steps.is_empty() && !self.function.variable(var).mutable => var,
            _ => self.temporary(Value::Load(place.clone()), span),
        }
    }

    fn assign(&mut self, place: Place, value: Var) {
        if let Some(var) = place.variable() {
            self.function.variables[var.0].spatial |= self.function.variable(value).spatial;
        }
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

    fn leave(&mut self, label: Label) -> Lowered {
        self.push(Stmt::Break(label));
        Err(Stop::Diverged)
    }
}
