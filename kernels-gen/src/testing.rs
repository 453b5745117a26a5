//! Turns a few lines of source into IR, for unit tests.

use crate::Lowered;
use crate::ir::{Function, Var};
use crate::print::Printer;
use crate::syntax::annotated_functions;

/// Lowers the one annotated function in `source`, and runs no pass.
pub fn try_lower(source: &str) -> syn::Result<Lowered> {
    let [(kind, arguments, function)] = &annotated_functions(source)?[..] else {
        panic!("a test has one annotated function");
    };
    Lowered::new(*kind, arguments.clone(), function, None)
}

pub fn lower(source: &str) -> Lowered {
    try_lower(source).unwrap()
}

/// The function as the passes for the CPU receive it.
pub fn after_shared_passes(source: &str) -> Function {
    let mut lowered = lower(source);
    lowered.run_shared_passes().unwrap();
    lowered.function
}

/// The parameters that have another value at each position.
pub fn varying_parameters(lowered: &Lowered) -> Vec<Var> {
    let parameters = lowered.function.parameters.iter().zip(&lowered.signature.parameters);
    parameters.filter(|(_, parameter)| parameter.role.varies()).map(|(&var, _)| var).collect()
}

/// The printed names of those variables that the source names.
pub fn source_names(function: &Function, vars: impl IntoIterator<Item = Var>) -> Vec<String> {
    let printer = Printer::new(function);
    vars.into_iter().filter(|&var| function.variable(var).name.is_some()).map(|var| printer.name(var)).collect()
}

/// The printed statements that read a window or a table, each without its `let name =`.
pub fn reads(function: &Function) -> Vec<String> {
    let text = function.to_string();
    let values = text.lines().filter_map(|line| Some(line.split_once(" = ")?.1));
    values.filter(|value| value.starts_with("read")).map(String::from).collect()
}
