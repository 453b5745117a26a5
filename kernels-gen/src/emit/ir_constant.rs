//! Writes a function's IR as a constant of the runtime's types in `hcv-runtime/src/kernel/ir.rs`.
//!
//! `let sum = a + b;` becomes `Let(3, Binary(Add, 1, 2))`. rustc checks and evaluates every token of it in each user's
//! build, so the variants are imported, and the common statements hold no slice.

use crate::ir::{Function, LONG_LOOP, Literal, Place, Root, Step, Stmt, Trips, Value, Var, member_name, variant_name};
use crate::syntax::Signature;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Lit;
use syn::ext::IdentExt;

/// An expression of type `&'static ir::Function`. It names no type or constant of the user's, so all instances of a
/// generic function share one copy.
pub fn function(signature: &Signature, function: &Function) -> TokenStream {
    let parameters = function.parameters.iter().zip(&signature.parameters).map(|(&var, parameter)| {
        let var = variable(var);
        let role = format_ident!("{}", format!("{:?}", parameter.role));
        quote!((#var, __hcv::Role::#role))
    });
    let names = function.variables.iter().enumerate().filter_map(|(var, variable)| {
        let name = variable.name.as_deref()?.trim_start_matches("r#");
        let var = number(var);
        Some(quote!((#var, #name)))
    });
    let result = variable(function.result);
    let body = statements(function, &function.body);
    quote!({
        use __hcv::ir::{self, Literal::*, Op::*, Step::*, Stmt::*, Value::*};
        const FUNCTION: &ir::Function =
            &ir::Function { parameters: &[#(#parameters),*], result: #result, names: &[#(#names),*], body: #body };
        FUNCTION
    })
}

fn number(number: usize) -> proc_macro2::Literal {
    proc_macro2::Literal::usize_unsuffixed(number)
}

fn variable(var: Var) -> proc_macro2::Literal {
    number(var.0)
}

fn variables(vars: &[Var]) -> TokenStream {
    let vars = vars.iter().copied().map(variable);
    quote!(&[#(#vars),*])
}

fn statements(function: &Function, list: &[Stmt]) -> TokenStream {
    let list = list.iter().map(|one| statement(function, one));
    quote!(&[#(#list),*])
}

fn statement(function: &Function, statement: &Stmt) -> TokenStream {
    match statement {
        Stmt::Let(var, definition) => {
            let value = value(function, *var, definition);
            let var = variable(*var);
            quote!(Let(#var, #value))
        }
        Stmt::Assign(target, source) => {
            let source = variable(*source);
            match whole_variable(target) {
                Some(target) => quote!(Assign(#target, #source)),
                None => {
                    let target = place(target);
                    quote!(Store(#target, #source))
                }
            }
        }
        Stmt::If { condition, then, otherwise } => {
            let condition = variable(*condition);
            let then = statements(function, then);
            let otherwise = statements(function, otherwise);
            quote!(If { condition: #condition, then: #then, otherwise: #otherwise })
        }
        Stmt::Block(label, body) => {
            let label = number(label.0 as usize);
            let body = statements(function, body);
            quote!(Block(#label, #body))
        }
        Stmt::Break(label) => {
            let label = number(label.0 as usize);
            quote!(Break(#label))
        }
        Stmt::Loop { body, latch, trips: count } => {
            let body = statements(function, body);
            let latch = statements(function, latch);
            let trips = trips(count);
            quote!(Loop { body: #body, latch: #latch, trips: #trips })
        }
    }
}

fn trips(trips: &Trips) -> TokenStream {
    match *trips {
        Trips::Literal { count, .. } => {
            let is_long = count > LONG_LOOP;
            let count = u64::try_from(count).unwrap_or(u64::MAX);
            quote!(ir::Trips::Literal { count: #count, is_long: #is_long })
        }
        Trips::Constant { is_long, .. } => quote!(ir::Trips::Constant { is_long: #is_long }),
        Trips::Open => quote!(ir::Trips::Open),
    }
}

fn value(function: &Function, var: Var, value: &Value) -> TokenStream {
    match value {
        Value::Zero => quote!(Zero),
        Value::Literal(_) => {
            let literal = literal(function.variable(var).literal.as_ref().expect("a literal's variable holds it"));
            quote!(Literal(#literal))
        }
        Value::Load(source) => match whole_variable(source) {
            Some(source) => quote!(Variable(#source)),
            None => {
                let source = place(source);
                quote!(Load(#source))
            }
        },
        Value::Apply(operation, operands) => application(operation.name, operands),
        Value::Call(call, operands) => {
            let operands = variables(operands);
            quote!(Call(#call, #operands))
        }
        Value::Tuple(fields) => {
            let fields = variables(fields);
            quote!(Tuple(#fields))
        }
        Value::Array(elements) => {
            let elements = variables(elements);
            quote!(Array(#elements))
        }
        Value::Repeat(element, _) => {
            let element = variable(*element);
            quote!(Repeat(#element))
        }
        Value::Variant(path, _) => {
            let name = variant_name(path);
            quote!(Variant(#name))
        }
    }
}

fn application(name: &str, operands: &[Var]) -> TokenStream {
    let op = variant(name);
    match &Vec::from_iter(operands.iter().copied().map(variable))[..] {
        [only] => quote!(Unary(#op, #only)),
        [left, right] => quote!(Binary(#op, #left, #right)),
        more => quote!(Nary(#op, &[#(#more),*])),
    }
}

/// `MulAdd` for `mul_add`.
fn variant(name: &str) -> Ident {
    let words = name.split('_').map(|word| word[..1].to_ascii_uppercase() + &word[1..]);
    format_ident!("{}", String::from_iter(words))
}

fn literal(literal: &Literal) -> TokenStream {
    match (&literal.token, literal.integer()) {
        (Lit::Bool(flag), _) => quote!(Bool(#flag)),
        (Lit::Byte(byte), _) => {
            let value = i128::from(byte.value());
            quote!(Integer(#value))
        }
        (_, Some(value)) => quote!(Integer(#value)),
        (_, None) => float(&literal.text()),
    }
}

/// The decimal is rounded once for each type, since an `f64` that is rounded again to an `f32` can be one step off.
fn float(decimal: &str) -> TokenStream {
    const DECIMAL: &str = "a number's text is decimal";
    let single: f32 = decimal.parse().expect(DECIMAL);
    let double: f64 = decimal.parse().expect(DECIMAL);
    // No token spells an infinity.
    let sign = single.is_sign_negative().then(|| quote!(-));
    let single = if single.is_finite() { quote!(#single) } else { quote!(#sign 1.0 / 0.0) };
    let double = if double.is_finite() { quote!(#double) } else { quote!(#sign 1.0 / 0.0) };
    quote!(Float(#single, #double))
}

fn whole_variable(place: &Place) -> Option<proc_macro2::Literal> {
    place.variable().filter(|_| place.steps.is_empty()).map(variable)
}

fn place(place: &Place) -> TokenStream {
    let root = match place.root {
        Root::Variable(var) => {
            let var = variable(var);
            quote!(ir::Root::Variable(#var))
        }
        Root::Constant(index) => quote!(ir::Root::Constant(#index)),
    };
    let steps = place.steps.iter().map(|step| match *step {
        Step::Field(field) => quote!(Field(#field)),
        Step::Element(element) => quote!(Element(#element)),
        Step::ElementFromEnd(back) => quote!(ElementFromEnd(#back)),
        Step::Index(var, _) => {
            let var = variable(var);
            quote!(Index(#var))
        }
        Step::Named(ref field) => {
            let name = field.unraw().to_string();
            quote!(Named(#name))
        }
        Step::Payload(ref variant, ref member) => {
            let names = [variant_name(variant), member_name(member)];
            quote!(Payload(#(#names),*))
        }
        Step::Is(ref variant) => {
            let name = variant_name(variant);
            quote!(Is(#name))
        }
    });
    quote!(ir::Place { root: #root, steps: &[#(#steps),*] })
}
