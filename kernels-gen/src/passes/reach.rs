//! Finds the window reads that stay within the radius, as in `for dx in -r..=r`, and takes their checks out.

use crate::ir::{Function, Place, Root, Stmt, Value, Var, walk};
use crate::operations::named;
use crate::syntax::{Attribute, Role, Signature, integer_literal};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::Expr;

/// Whether a value is known to be at least `-radius`, and at most `radius`.
type Bounds = [bool; 2];

struct Axis<'a> {
    function: &'a Function,
    definitions: &'a BTreeMap<Var, &'a Value>,
    /// Each loop counter with its last value, and whether it rises.
    counters: &'a BTreeMap<Var, (Var, bool)>,
    radius: &'a Expr,
    parameter: Option<Var>,
}

pub fn prove_reads(attribute: &Attribute, signature: &Signature, function: &mut Function) {
    let Some(radius) = &attribute.radius else { return };
    let (mut definitions, mut counters) = (BTreeMap::new(), BTreeMap::new());
    for statement in walk(&function.body) {
        match statement {
            Stmt::Let(var, value) => drop(definitions.insert(*var, value)),
            Stmt::Loop { latch, .. } => {
                if let [Stmt::Let(_, Value::Apply(_, ends)), .., Stmt::Let(_, Value::Apply(step, _)), _] = &latch[..] {
                    counters.insert(ends[0], (ends[1], step.name == "add"));
                }
            }
            _ => {}
        }
    }
    let is_window = |var: Var| {
        function
            .parameters
            .iter()
            .zip(&signature.parameters)
            .any(|(&own, parameter)| own == var && parameter.role == Role::Window)
    };
    let is_within = |(radius, &offset): (&Expr, &Var)| {
        let parameter = signature.parameter_named(radius).map(|index| function.parameters[index]);
        Axis { function, definitions: &definitions, counters: &counters, radius, parameter }.bounds(offset, 8)
            == [true; 2]
    };
    let is_proven = |value: &Value| {
        matches!(value, Value::Apply(operation, operands)
            if operation.name == "read" && is_window(operands[0]) && radius.iter().zip(&operands[1..]).all(is_within))
    };
    let proven = definitions.iter().filter(|(_, value)| is_proven(value)).map(|(&var, _)| var).collect();
    mark(&mut function.body, &proven);
}

fn mark(statements: &mut [Stmt], proven: &BTreeSet<Var>) {
    for statement in statements {
        statement.children_mut().into_iter().for_each(|child| mark(child, proven));
        if let Stmt::Let(var, Value::Apply(operation, _)) = statement
            && proven.contains(var)
        {
            *operation = named("read_within");
        }
    }
}

impl Axis<'_> {
    /// Every value on the way is an `i32`, since no cast is followed.
    fn bounds(&self, var: Var, depth: usize) -> Bounds {
        let (variable, literal_radius) = (self.function.variable(var), integer_literal(self.radius).unwrap_or(0));
        if Some(var) == self.parameter
            || variable.interval.is_some_and(|(low, high)| -literal_radius <= low && high <= literal_radius)
        {
            return [true; 2];
        }
        let inner = |var: Var| if depth == 0 { [false; 2] } else { self.bounds(var, depth - 1) };
        let Some(&definition) = self.definitions.get(&var) else { return [false; 2] };
        match (definition, self.counters.get(&var)) {
            // A counter stays between its ends, since its loop runs only when they are in order.
            (Value::Load(Place { root: Root::Variable(first), .. }), Some(&(last, rises))) => {
                let (low, high) = if rises { (*first, last) } else { (last, *first) };
                [inner(low)[0], inner(high)[1]]
            }
            _ if variable.mutable => [false; 2],
            (Value::Load(Place { root, steps }), _) if steps.is_empty() => match *root {
                Root::Variable(source) => inner(source),
                Root::Constant(index) => {
                    [self.function.constants[index].to_string() == self.radius.to_token_stream().to_string(); 2]
                }
            },
            (Value::Apply(operation, operands), _) if inner(operands[0]) == [true; 2] => match operation.name {
                "neg" => [true; 2],
                "sub" => [false, self.function.variable(operands[1]).exact() == Some(1)],
                _ => [false; 2],
            },
            _ => [false; 2],
        }
    }
}
