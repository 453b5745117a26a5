//! Constant code that counts what one pixel costs, and notes whether it can fault.

use super::callees::callee_code;
use super::scalar::{at, local, slot_name};
use crate::ir::{
    Formula, Function, Place, Root, Step, Stmt, Trips, Value, Var, assigned, member_name, variant_name, walk,
};
use crate::lower::DEBUG_ASSERTIONS;
use crate::operations::{Kind, Operation, Risk};
use crate::passes::{Origin, Uniformity, computed_by_twins, read_along_rows, treats_channels_alike, unrolls};
use crate::syntax::Signature;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::ext::IdentExt;

/// What the vector form computes for each lane.
struct Lanes {
    uniformity: Uniformity,
    by_twins: BTreeSet<Var>,
}

impl Lanes {
    fn pays_for(&self, var: Var) -> bool {
        self.uniformity.varying.contains(&var) && !self.by_twins.contains(&var)
    }
}

/// `own_radius` is what the unchecked reads of a stencil count on.
pub fn tally(signature: &Signature, function: &Function, own_radius: Option<TokenStream>) -> TokenStream {
    let tally = local("tally");
    let times = local("times");
    let varying = super::varying_parameters(signature, function);
    let is_alike = treats_channels_alike(function, signature).map(|twins| {
        let (first, second): (Vec<_>, Vec<_>) = twins.into_iter().map(|(a, b)| (slot_name(a), slot_name(b))).unzip();
        quote!(#tally.treats_channels_alike = true #(&& #first.ty().is_like(#second.ty()))*;)
    });
    let scatters = scatters(function, &varying).then(|| quote!(#tally.scatters = true;));
    let counts = statements(
        function,
        &Lanes { uniformity: Uniformity::of(function, varying), by_twins: computed_by_twins(function) },
        &function.body,
    );
    let has_fast_math = signature.has_fast_math.then(|| quote!(#tally.has_fast_math = true;));
    let trials = trials(function);
    let own_radius = own_radius.map(|radius| quote!(#tally.own_radius = #radius;));
    quote!({ let mut #tally = __hcv::Tally::NOTHING; let #times = 1; #has_fast_math #is_alike #scatters #own_radius #(#tally.has_trials |= #trials.is_some();)* #counts #tally })
}

/// Whether a table is read at coordinates that differ between lanes, other than along a row.
fn scatters(function: &Function, varying: &[Var]) -> bool {
    let along = read_along_rows(function, varying, Origin::Pixels);
    let function = along.as_ref().unwrap_or(function);
    let uniformity = Uniformity::of(function, varying.iter().copied());
    walk(&function.body).into_iter().any(|statement| {
        matches!(statement, Stmt::Let(var, Value::Apply(operation, operands))
            if matches!(operation.name, "read" | "read_near")
                && !function.variable(operands[0]).spatial
                && uniformity.varying.contains(var))
    })
}

/// For each comparison that may be a user's, the runtime's check that it is the derived one.
pub fn trials(function: &Function) -> Vec<TokenStream> {
    let trial = |&(var, orders): &(Var, bool)| {
        let slot = slot_name(var);
        if orders { quote!(#slot.order()) } else { quote!(#slot.equality()) }
    };
    function.compared.iter().map(trial).collect()
}

fn statements(function: &Function, lanes: &Lanes, list: &[Stmt]) -> TokenStream {
    list.iter().map(|one| statement(function, lanes, one)).collect()
}

fn statement(function: &Function, lanes: &Lanes, one: &Stmt) -> TokenStream {
    let tally = local("tally");
    let times = local("times");
    match one {
        Stmt::Let(var, _) if function.variable(*var).bookkeeping => TokenStream::new(),
        Stmt::If { condition, then, .. } if function.variable(*condition).bookkeeping => {
            statements(function, lanes, then)
        }
        Stmt::If { condition, then, .. } if is_debug_switch(function, *condition) => {
            let switch = format_ident!("{DEBUG_ASSERTIONS}");
            let then = statements(function, lanes, then);
            quote!(if #switch { #then })
        }
        Stmt::Let(_, Value::Load(place)) => index_risks(function, place),
        Stmt::Assign(place, _) => {
            let checks = index_risks(function, place);
            let target = place.variable().map(slot_name).into_iter();
            quote!(#checks #(#tally.copy(#target.ty());)*)
        }
        Stmt::Let(var, Value::Apply(operation, operands)) => {
            let risk = operand_risk(function, operation, operands);
            let inexactness = inexactness(operation, operands);
            let count = count(function, *var, operation, operands, lanes.pays_for(*var));
            let overload = overload(function, *var, operation, operands);
            quote!(#risk #inexactness #count #overload)
        }
        Stmt::Let(_, Value::Call(call, _)) => {
            let code = callee_code(function, *call);
            quote!(#tally.call(#code, #times);)
        }
        Stmt::Let(var, Value::Repeat(..)) => {
            let array = slot_name(*var);
            quote!(#tally.hold(#array.ty());)
        }
        Stmt::Let(var, Value::Tuple(_) | Value::Array(_)) if lanes.uniformity.varying.contains(var) => {
            let value = slot_name(*var);
            quote!(#tally.copy(#value.ty());)
        }
        Stmt::Let(..) | Stmt::Break(_) => TokenStream::new(),
        Stmt::If { then, otherwise, .. } => {
            let then = statements(function, lanes, then);
            let otherwise = statements(function, lanes, otherwise);
            quote!(#tally.branch(#times); #then #otherwise)
        }
        Stmt::Block(_, body) => {
            let stays = |inner: &Stmt| matches!(inner, Stmt::Loop { body, trips, .. } if !unrolls(body, trips));
            let is_divergent = lanes.uniformity.diverges(one) && walk(body).into_iter().any(stays);
            let note = is_divergent.then(|| quote!(#tally.has_divergent_loops = true;));
            let body = statements(function, lanes, body);
            quote!(#note #body)
        }
        Stmt::Loop { body, trips, .. } => {
            let count = trip_count(function, trips);
            let stays = !unrolls(body, trips);
            let carried =
                assigned(body).into_iter().filter(|var| lanes.uniformity.varying.contains(var)).map(slot_name);
            let carry = stays.then(|| quote!(#tally.carry(0 #(+ #carried.ty().size())*);));
            let body = statements(function, lanes, body);
            quote!({ let #times = #tally.repeat(#times, #count, #stays); #carry #body })
        }
    }
}

fn is_debug_switch(function: &Function, condition: Var) -> bool {
    let formula = &function.variable(condition).formula;
    matches!(formula, Some(Formula::Constant(index)) if function.constants[*index].to_string() == DEBUG_ASSERTIONS)
}

/// Counts the user's function that may stand for an operation. A conversion that found none must be the language's.
fn overload(function: &Function, result: Var, operation: &Operation, operands: &[Var]) -> TokenStream {
    let [tally, times] = ["tally", "times"].map(local);
    let [from, to] = [operands[0], result].map(slot_name);
    let span = at(function.variable(result).span);
    let check =
        (operation.name == "convert").then(|| quote_spanned!(span=> __hcv::Tally::convert(#from.ty(), #to.ty());));
    let Some(call) = function.variable(result).overload else { return quote!(#check) };
    let code = callee_code(function, call);
    let check = check.map(|check| quote!(if #code.name.is_empty() { #check }));
    quote!(#check #tally.call(#code, #times);)
}

/// An expression of type `Option<i128>`.
fn trip_count(function: &Function, trips: &Trips) -> TokenStream {
    match trips {
        Trips::Literal { count, .. } => quote!(::core::option::Option::Some(#count)),
        Trips::Constant { count, .. } => {
            let count = count.tokens(function, &length);
            quote!(::core::option::Option::Some(#count))
        }
        Trips::Open => quote!(::core::option::Option::None),
    }
}

fn length(array: Var) -> TokenStream {
    let slot = slot_name(array);
    quote!((#slot.ty().length() as i128))
}

/// Notes a possible fault for each index that is not known to be inside its array.
fn index_risks(function: &Function, place: &Place) -> TokenStream {
    let tally = local("tally");
    let mut ty = match place.root {
        Root::Variable(var) => {
            let slot = slot_name(var);
            quote!(#slot.ty())
        }
        Root::Constant(index) => {
            let constant = &function.constants[index];
            quote!(__hcv::Ty::of(#constant))
        }
    };
    let mut checks = TokenStream::new();
    for step in &place.steps {
        if let Step::Index(index, _) = step {
            let highest =
                function.variable(*index).interval.filter(|&(low, _)| low >= 0).map_or(i128::MAX, |(_, high)| high);
            checks.extend(quote!(#tally.may_fault |= #highest >= #ty.length() as i128;));
        }
        ty = match step {
            Step::Field(field) => quote!(#ty.part(#field)),
            Step::Named(field) => {
                let name = field.unraw().to_string();
                quote!(#ty.field(#name))
            }
            Step::Payload(variant, member) => {
                let variant = variant_name(variant);
                let name = member_name(member);
                quote!(#ty.payload(#variant).field(#name))
            }
            _ => quote!(#ty.part(0)),
        };
    }
    checks
}

/// Notes a possible fault, unless the operands are literals that rule it out.
fn operand_risk(function: &Function, operation: &Operation, operands: &[Var]) -> TokenStream {
    let tally = local("tally");
    let first = slot_name(operands[0]);
    let number = |index: usize| {
        let variable = function.variable(*operands.get(index)?);
        variable.exact().map(|value| value as f64).or_else(|| variable.literal.as_ref()?.text().parse().ok())
    };
    match operation.risk {
        Risk::Divisor if !number(1).is_some_and(|divisor| divisor > 0.0) => {
            quote!(#tally.may_fault |= !#first.ty().has_floats();)
        }
        Risk::Bounds if !number(1).zip(number(2)).is_some_and(|(low, high)| low <= high) => {
            quote!(#tally.may_fault = true;)
        }
        Risk::Operand if !number(0).is_some_and(|operand| operand > 0.0) => quote!(#tally.may_fault = true;),
        _ => TokenStream::new(),
    }
}

fn count(function: &Function, result: Var, operation: &Operation, operands: &[Var], varies: bool) -> TokenStream {
    let tally = local("tally");
    let times = local("times");
    let first = slot_name(operands[0]);
    match operation.kind {
        Kind::Free => TokenStream::new(),
        Kind::Read => {
            let distance = |&var: &Var| match function.variable(var).interval {
                _ if operation.name == "read_within" => 0,
                Some((low, high)) => u32::try_from(low.abs().max(high.abs())).unwrap_or(u32::MAX),
                None => u32::MAX,
            };
            let distances = operands[1..].iter().map(distance);
            let is_diagonal = [operands[1], operands[3]].iter().all(|&var| function.variable(var).exact() != Some(0));
            quote!(#tally.read(#first.ty(), [#(#distances),*], #is_diagonal, #varies, #times);)
        }
        kind => {
            let typed = if kind == Kind::Convert { slot_name(result) } else { first.clone() };
            let kind = format_ident!("{}", format!("{kind:?}"));
            quote!(#tally.operation(::hcv::Operation::#kind, #typed.ty(), #first.ty(), #varies, #times);)
        }
    }
}

/// Notes the operations whose result may differ between devices: an approximate division, and a look at a NaN's bits.
fn inexactness(operation: &Operation, operands: &[Var]) -> TokenStream {
    let tally = local("tally");
    let first = slot_name(operands[0]);
    match operation.name {
        "to_bits" | "copysign" | "is_sign_negative" | "is_sign_positive" => quote!(#tally.reads_float_bits = true;),
        "fast_div" => quote!(#tally.divides_approximately |= #first.ty().has_singles();),
        _ => TokenStream::new(),
    }
}
