//! The constant that describes a function to the runtime: its IR, its types, its constants and its tally.
//!
//! Each variable gets a slot of unknown type. A closure that is never called repeats the body and ties every value
//! to its slot, so rustc infers the types, and the rest of the constant reads them.

use super::callees::callee_code;
use super::gate::is_gated_variant;
use super::scalar::{Scalar, callee_slot_name, local, scalar_name, site, slot_name};
use super::{compiled_type, gated, ir_constant, tally};
use crate::ir::{Function, Place, Root, Stmt, Value, Var, mentioned, walk};
use crate::passes::Cost;
use crate::syntax::Signature;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

pub fn code(
    signature: &Signature,
    function: &Function,
    costs: &[(Span, Cost)],
    own_radius: Option<TokenStream>,
) -> TokenStream {
    let live: BTreeSet<Var> = mentioned(&function.body).chain(function.parameters.clone()).collect();
    let callees: Vec<_> = (0..function.callees.len()).map(callee_slot_name).collect();
    let slots = live.iter().map(|&var| slot_name(var)).chain(callees.clone());
    let variable_types = (0..function.variables.len()).map(Var).map(|var| {
        let slot = slot_name(var);
        if live.contains(&var) { quote!(#slot.ty()) } else { quote!(__hcv::Ty::UNIT) }
    });

    let cursor = local("cursor");
    let result = gated(&signature.result);
    let parameters: Vec<_> = function.parameters.iter().map(|&var| scalar_name(var)).collect();
    let parameter_slots = function.parameters.iter().map(|&var| slot_name(var));
    let types = signature.parameters.iter().map(compiled_type);
    let body = Scalar { witness: true, ..Scalar::new(function) }.body();
    let name = function.name.to_string();
    let ir = ir_constant::function(signature, function);
    let tally = tally::tally(signature, function, own_radius);
    let costs = costs.iter().map(|&(span, cost)| {
        let site = site(span);
        let cost: TokenStream = format!("{cost:?}").parse().expect("a cost prints as Rust");
        quote!((#site, __hcv::Cost::#cost))
    });
    let overloads = function.variables.iter().enumerate().filter_map(|(var, variable)| {
        let var = var as u32;
        variable.overload.map(|call| quote!((#var, #call)))
    });
    let helpers = (0..callees.len()).map(|call| callee_code(function, call));
    let trials = tally::trials(function);
    let constants = constants(function);
    let bindings = &function.match_bindings;
    quote! {
        &{
            #(let #slots = __hcv::Slot::NEW;)*
            let _ = |#cursor: &mut __hcv::Cursor<true>, #(#parameters: #types),*| -> #result {
                #({ let #bindings = __hcv::ConstantsInPatternsNeedUpperCaseNames; })*
                #(#parameter_slots.tie(#parameters);)*
                #body
            };
            __hcv::Code {
                name: #name,
                function: #ir,
                types: &[#(#variable_types),*],
                helpers: &[#(#helpers),*],
                overloads: &[#(#overloads),*],
                constants: #constants,
                trials: &[#(#trials),*],
                tally: #tally,
                costs: &[#(#costs),*],
            }
        }
    }
}

/// The function that lists the constants. That of a type may need its variable's slot, for the type's arguments.
fn constants(function: &Function) -> TokenStream {
    let is_of_type = |index: usize| {
        let owner = syn::parse2(function.constants[index].clone())
            .ok()
            .and_then(|path: syn::Path| path.segments.iter().nth_back(1).map(|owner| owner.ident.to_string()));
        owner.is_some_and(|owner| owner.starts_with(char::is_uppercase)) || is_gated_variant(&function.constants[index])
    };
    let loads = walk(&function.body).into_iter().filter_map(|statement| match statement {
        Stmt::Let(var, Value::Load(Place { root: Root::Constant(index), steps })) if steps.is_empty() => {
            is_of_type(*index).then(|| (*index, slot_name(*var)))
        }
        _ => None,
    });
    let tied: BTreeMap<_, _> = loads.collect();
    let out = local("out");
    let values = function.constants.iter().enumerate().map(|(index, constant)| match tied.get(&index) {
        Some(slot) => quote!(#slot.tie(#constant)),
        None => constant.clone(),
    });
    let pushes = quote!(#(#out.push(__hcv::Datum::of(#values));)*);
    let slots = Vec::from_iter(tied.values());
    match slots.is_empty() {
        true => quote!(|#out| { #pushes }),
        false => quote! {
            __hcv::tied(&(#(#slots.twin(),)*), |#out| { #(let #slots = __hcv::Slot::NEW;)* #pushes (#(#slots,)*) })
        },
    }
}
