//! A kernel's row code: how it binds its inputs, and its forms for a pixel and for a block.

use super::gate::extent;
use super::helper::callable;
use super::kernel::Kernel;
use super::scalar::{local, scalar_name};
use super::{compiled_type, gated, trait_implementation, varying_parameters, vector};
use crate::Macro;
use crate::ir::{Function, Var, walk};
use crate::passes::{Origin, narrow_integers, share_phases};
use crate::syntax::{Parameter, Role, integer_literal};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Expr;

/// In statements.
const LONGEST_WITH_TWO_FORMS: usize = 40;

/// Whether the user's crate is compiled with optimisation.
///
/// A macro runs inside rustc, and only rustc's arguments tell. `debug_assertions` can be set either way at any level.
fn is_optimised() -> bool {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let level = arguments.rev().find(|argument| argument == "-O" || argument.contains("opt-level="));
    level.is_some_and(|level| !level.ends_with("=0"))
}

fn input_type(parameter: &Parameter) -> TokenStream {
    let ty = compiled_type(parameter);
    if parameter.role.varies() { quote!(__hcv::Row<#ty>) } else { quote!(__hcv::Value<#ty>) }
}

/// A stride as a generic argument: 0 unless it is a small literal.
fn small_literal(expression: &Expr) -> usize {
    integer_literal(expression).filter(|value| (1..=16).contains(value)).unwrap_or(0) as usize
}

impl Kernel<'_> {
    pub fn rows(&self, function: &Function) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let result = gated(&signature.result);
        let types = signature.parameters.iter().map(input_type);
        let inputs = signature.parameters.iter().map(|Parameter { role, ty, .. }| {
            let role = format_ident!("{}", format!("{role:?}"));
            let ty = gated(ty);
            quote!((__hcv::Role::#role, <#ty as __hcv::Data>::TY))
        });
        let loaders = signature.parameters.iter().map(|parameter| self.loader(parameter));
        let is_optimised = is_optimised();
        let bind = self.bind();
        let pixel = self.pixel(function);
        let has_block = is_optimised && !self.is_serial();
        let block = has_block.then(|| self.block(function));
        let shared_sets =
            if has_block && attribute.upsample.is_none() { self.shared_sets(function) } else { Vec::new() };
        let callable = callable(signature, function, &shared_sets, Origin::Pixels);
        let store = match attribute.kind {
            Macro::MapReduce if attribute.by_key => quote!(<#result as __hcv::Keyed>::Layout),
            Macro::MapReduce => quote!(__hcv::Whole),
            Macro::Scan => quote!(__hcv::Carry),
            _ => quote!(<#result as __hcv::Storable>::Layout),
        };
        let header = trait_implementation(signature, quote!(Body));
        quote! {
            #callable
            #header {
                type Inputs = (#(#types,)*);
                type Output = #result;
                type Store = #store;
                const STATS: ::hcv::Stats = Self::STATS;
                const INPUTS: &'static [(__hcv::Role, &'static __hcv::Ty)] = &[#(#inputs),*];
                const LOADERS: &'static [::core::option::Option<__hcv::CopyRow>] = &[#(#loaders),*];
                const IS_OPTIMISED: bool = #is_optimised;
                #bind
                #pixel
                #block
            }
        }
    }

    /// Whether it is a scan along x, where each pixel waits for the one before.
    pub fn is_serial(&self) -> bool {
        self.attribute.kind == Macro::Scan && self.attribute.axis == Some(0)
    }

    fn loader(&self, parameter: &Parameter) -> TokenStream {
        let ty = gated(&parameter.ty);
        match parameter.role {
            Role::Pixel | Role::Window => quote!(__hcv::loader::<#ty>()),
            Role::Table | Role::Pos | Role::Param | Role::State => quote!(::core::option::Option::None),
        }
    }

    /// The function that takes each input of a row from the runtime.
    fn bind(&self) -> TokenStream {
        let binder = local("binder");
        let stride = extent(&self.attribute.stride[0]);
        let radius = self.radius(|radius| quote!(#radius), |axis, _| quote!(#binder.radius(#axis)));
        let is_fixed =
            self.attribute.radius.iter().flatten().all(|axis| self.signature.parameter_named(axis).is_none());
        let bindings = self.signature.parameters.iter().map(|parameter| match parameter.role {
            Role::State if self.is_serial() => quote!(#binder.carried()),
            Role::Pixel | Role::State => quote!(#binder.pixels(#stride)),
            Role::Window => quote!(#binder.window::<_, #is_fixed>(#radius, #stride)),
            Role::Pos => quote!(#binder.position()),
            Role::Table | Role::Param => quote!(#binder.value()),
        });
        let factors = self.attribute.upsample.iter().map(|[x, y, _]| [x, y].map(extent));
        let upsample = factors.map(|[x, y]| quote!(#binder.upsample(#x, #y);));
        quote! {
            #[inline(always)]
            unsafe fn bind(#binder: &mut __hcv::Binder<'_>) -> Self::Inputs {
                #(#upsample)*
                unsafe { (#(#bindings,)*) }
            }
        }
    }

    /// The sets of parameters that the kernel's vector forms take to be shared. The first is its own.
    ///
    /// Another kernel may call it with params that differ between lanes. A long kernel then runs lane by lane, since a
    /// second form would slow every build for that rare case.
    fn shared_sets(&self, function: &Function) -> Vec<Vec<Var>> {
        let shared = |is_shared: fn(Role) -> bool| {
            let parameters = function.parameters.iter().zip(&self.signature.parameters);
            Vec::from_iter(parameters.filter(|(_, parameter)| is_shared(parameter.role)).map(|(&var, _)| var))
        };
        let mut sets = vec![shared(|role| !role.varies())];
        if self.attribute.kind == Macro::Map && walk(&function.body).len() <= LONGEST_WITH_TWO_FORMS {
            sets.push(shared(|role| !role.varies() && role != Role::Param));
        }
        sets.dedup();
        sets
    }

    /// The scalar form.
    fn pixel(&self, function: &Function) -> TokenStream {
        let [cursor, inputs, output] = ["cursor", "inputs", "output"].map(local);
        let result = gated(&self.signature.result);
        let parameters = self.parameters(function, |_| quote!(pixel(#cursor)));
        let arguments = self.arguments(function, |shared| quote!(#shared));
        quote! {
            #[inline(always)]
            unsafe fn pixel<const __EXACT: bool>(#inputs: &Self::Inputs, #cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut #result) {
                #parameters
                unsafe { Self::__hcv_body(#cursor, #output, #(#arguments),*) }
            }
        }
    }

    /// The vector form. That of a kernel that upsamples counts on the lanes' phases, so no caller can share it.
    fn block(&self, function: &Function) -> TokenStream {
        let [cursor, inputs, mask, stride] = ["cursor", "inputs", "mask", "stride"].map(local);
        let result = gated(&self.signature.result);
        let columns = small_literal(&self.attribute.stride[0]);
        let parameters = self.parameters(function, |role| match role {
            Role::State => quote!(planar_block::<__S, #columns>(#cursor.x(), #stride)),
            _ => quote!(block::<__S, #columns>(#cursor.x(), #stride)),
        });
        let body = if self.attribute.upsample.is_some() {
            let varying = varying_parameters(self.signature, function);
            let narrowed = narrow_integers(function, self.signature);
            vector::body(&share_phases(&narrowed, &varying, self.attribute.literal_factor()), &varying, Origin::Pixels)
        } else {
            let arguments = self.arguments(function, |shared| quote!(__hcv::Shared(#shared)));
            quote!(unsafe { <Self as __hcv::Helper>::CALLEE.__hcv_block(#mask, #stride, #cursor, #(#arguments),*) })
        };
        quote! {
            #[inline(always)]
            unsafe fn block<__S: __hcv::Simd>(
                #inputs: &Self::Inputs,
                #mask: __hcv::Mask<__S>,
                #cursor: &mut __hcv::Cursor<false>,
            ) -> __hcv::Varying<#result, __S> {
                let #stride = __vector::Stride::<#columns>;
                #parameters
                #body
            }
        }
    }

    /// What `parameters` defines, as the arguments of the kernel's own function.
    fn arguments(&self, function: &Function, shared: impl Fn(Ident) -> TokenStream) -> Vec<TokenStream> {
        let argument = |(&var, parameter): (&Var, &Parameter)| {
            let name = scalar_name(var);
            if parameter.role.varies() { quote!(&#name) } else { shared(name) }
        };
        function.parameters.iter().zip(&self.signature.parameters).map(argument).collect()
    }

    /// A `let` for each parameter. One that varies is read from its row by a method, and any other is a reference.
    fn parameters(&self, function: &Function, method: impl Fn(Role) -> TokenStream) -> TokenStream {
        let inputs = local("inputs");
        let parameters = self.signature.parameters.iter().zip(&function.parameters).enumerate();
        let definitions = parameters.map(|(index, (parameter, &var))| {
            let index = syn::Index::from(index);
            let name = scalar_name(var);
            let method = if parameter.role.varies() { method(parameter.role) } else { quote!(get()) };
            quote!(let #name = unsafe { #inputs.#index.#method };)
        });
        definitions.collect()
    }
}
