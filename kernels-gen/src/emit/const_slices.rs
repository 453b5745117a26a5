//! Lets a `const` slice stand where a `const` array does. A macro cannot tell the two apart, so both are converted.

use crate::ir::{Function, Place, Root, Step, Stmt, Value, walk};
use crate::syntax::Signature;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};
use syn::Path;

/// The function with each constant that is indexed or measured spelled as an array.
pub fn as_arrays(signature: &Signature, mut function: Function) -> Function {
    let mut loaded = BTreeMap::new();
    let mut sequences = BTreeSet::new();
    for statement in walk(&function.body) {
        match statement {
            Stmt::Let(var, Value::Load(Place { root: Root::Constant(index), steps })) => match steps.first() {
                None => _ = loaded.insert(*var, *index),
                Some(Step::Index(..)) => _ = sequences.insert(*index),
                Some(_) => {}
            },
            Stmt::Let(_, Value::Apply(operation, operands)) if operation.name == "len" => {
                sequences.extend(loaded.get(&operands[0]));
            }
            _ => {}
        }
    }
    // A length in a type cannot depend on generic parameters.
    let is_fixed = |path: &Path| {
        path.segments.iter().all(|segment| segment.arguments.is_none())
            && signature.generics.type_params().all(|own| own.ident != path.segments[0].ident)
    };
    for index in sequences {
        if let Some(path) = syn::parse2(function.constants[index].clone()).ok().filter(is_fixed) {
            function.constants[index] = quote!(*__hcv::standard::whole::<_, { #path.len() }>(&#path));
        }
    }
    function
}
