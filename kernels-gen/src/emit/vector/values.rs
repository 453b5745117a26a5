//! The values that the vector form's variables are defined with.

use super::VectorForm;
use crate::emit::gated;
use crate::emit::scalar::{at, local, scalar_name, site};
use crate::ir::{Callee, Value, Var};
use crate::operations::{Kind, Operation, Risk, Vector};
use crate::passes::Neighbour;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

impl VectorForm<'_> {
    pub(super) fn definition(&mut self, var: Var, value: &Value) -> TokenStream {
        let name = scalar_name(var);
        let ty = self.function.variable(var).declared_type.iter().map(gated);
        if !self.varies(var) {
            let value = self.uniform_value(var, value);
            return quote!(let mut #name #(: #ty)* = #value;);
        }
        if let Some(&neighbour) = self.neighbours.get(&var) {
            return self.neighbour(var, &value.operands(), neighbour);
        }
        let value = if self.uniformity.differs(self.function, value) {
            self.varying_value(var, value)
        } else {
            let value = self.uniform_value(var, value);
            quote!(__vector::splat::<_, __S>(#value))
        };
        quote!(let mut #name #(: __hcv::Varying<#ty, __S>)* = #value;)
    }

    /// The variable as a vector.
    pub(super) fn vector(&self, var: Var) -> TokenStream {
        let value = self.scalar.operand(var);
        if self.varies(var) { value } else { quote!(__vector::splat::<_, __S>(#value)) }
    }

    /// The variable as an `Operand`, for a callee that makes use of its being shared.
    fn operand(&self, var: Var) -> TokenStream {
        let value = self.scalar.operand(var);
        if self.varies(var) { quote!(&#value) } else { quote!(__hcv::Shared(&#value)) }
    }

    /// Only the type, the length or the first lane of a vector can go into a uniform value.
    fn uniform_value(&self, var: Var, value: &Value) -> TokenStream {
        match value {
            Value::Literal(Some(like)) if self.varies(*like) => {
                let (like, literal) = (scalar_name(*like), self.scalar.value(var, &Value::Literal(None)));
                quote!(__vector::like(&#like, #literal))
            }
            Value::Apply(operation, operands) if self.varies(operands[0]) => {
                let name = Ident::new(operation.name, Span::mixed_site());
                let vector = scalar_name(operands[0]);
                quote!(__vector::#name(&#vector))
            }
            _ => self.scalar.value(var, value),
        }
    }

    fn varying_value(&mut self, var: Var, value: &Value) -> TokenStream {
        let span = self.function.variable(var).span;
        let vectors = Vec::from_iter(value.operands().into_iter().map(|operand| self.vector(operand)));
        match value {
            Value::Zero | Value::Literal(_) | Value::Variant(..) => unreachable!("these are the same in all lanes"),
            Value::Load(place) => self.load(place),
            Value::Apply(operation, operands) if operation.kind == Kind::Read => self.read(operation, operands, span),
            Value::Apply(operation, operands) => match self.function.variable(var).overload {
                Some(call) => self.overloaded(call, operation, operands, span),
                None => self.apply(operation, operands, span),
            },
            Value::Call(call, operands) => self.call(&self.callee(*call, operands, span), operands, span),
            Value::Tuple(fields) => {
                let inferred = fields.iter().map(|_| quote!(_));
                quote!(__vector::tuple::<(#(#inferred,)*), __S>((#(#vectors,)*)))
            }
            Value::Array(_) => quote!(__vector::array([#(#vectors),*])),
            Value::Repeat(_, length) => quote!(__vector::array([#(#vectors)*; #length])),
        }
    }

    fn callee(&self, call: usize, operands: &[Var], span: Span) -> TokenStream {
        let probes = operands.iter().map(|&var| {
            let value = self.scalar.operand(var);
            if self.varies(var) { quote!(__vector::blank_of(&#value)) } else { value }
        });
        self.scalar.callee(call, &Vec::from_iter(probes), span)
    }

    fn call(&mut self, callee: &TokenStream, operands: &[Var], span: Span) -> TokenStream {
        let mask = self.mask();
        let [stride, cursor] = ["stride", "cursor"].map(local);
        let operands = operands.iter().map(|&operand| self.operand(operand));
        quote_spanned!(at(span)=> #callee.__hcv_block(#mask, #stride, #cursor, #(#operands),*))
    }

    fn overloaded(&mut self, call: usize, operation: &Operation, operands: &[Var], span: Span) -> TokenStream {
        let callee = self.callee(call, operands, span);
        if !matches!(self.function.callees[call], Callee::NumbersMethod(..)) {
            return self.call(&callee, operands, span);
        }
        let forms =
            [self.apply(operation, operands, span), self.call(&local("callee").into_token_stream(), operands, span)];
        self.scalar.either_method(&callee, (operation, operands), |var| self.varies(var), forms)
    }

    fn apply(&mut self, operation: &Operation, operands: &[Var], span: Span) -> TokenStream {
        let cursor = local("cursor");
        let is_shift = operation.kind == Kind::Logic;
        let name = if is_shift { operation.name.trim_start_matches("wrapping_") } else { operation.name };
        let name = Ident::new(name, at(span));
        let mut operands = operands.to_vec();
        let arguments: Vec<_> = match operation.vector() {
            _ if operation.name.starts_with("pos_x") && !self.varies(operands[0]) => {
                let shared = operands.iter().map(|&operand| self.scalar.operand(operand));
                return quote!(__vector::#name::<__S>(#(#shared,)* #cursor));
            }
            _ if operation.name == "outcome" => {
                let result = self.vector(operands[0]);
                return quote!(__vector::Returned(#result).outcome());
            }
            Vector::Operands => operands.iter().map(|&operand| self.operand(operand)).collect(),
            Vector::Lanes => return self.by_lanes(operation, &operands, span),
            Vector::Plain => operands.iter().map(|&operand| self.vector(operand)).collect(),
            form @ (Vector::Sharing | Vector::Commuting) => {
                if form == Vector::Commuting && !self.varies(operands[0]) {
                    operands.reverse();
                }
                [self.vector(operands[0])]
                    .into_iter()
                    .chain(operands[1..].iter().map(|&rest| self.operand(rest)))
                    .collect()
            }
        };
        let mask = (operation.risk != Risk::None).then(|| self.mask()).into_iter();
        quote_spanned!(at(span)=> __vector::#name(#(#arguments),* #(, #mask, #cursor)*))
    }

    /// Runs the scalar operation for each lane.
    fn by_lanes(&mut self, operation: &Operation, operands: &[Var], span: Span) -> TokenStream {
        let (lane, cursor) = (local("lane"), local("cursor"));
        let name = Ident::new(operation.name, at(span));
        let operands = Vec::from_iter(operands.iter().map(|&operand| {
            let value = self.scalar.operand(operand);
            if self.varies(operand) { quote!(#value.lane(#lane)) } else { value }
        }));
        if operation.risk == Risk::None {
            return quote!(__vector::each_lane::<_, __S>(#[inline(always)] |#lane| __ops::#name(#(#operands),*)));
        }
        let (mask, site) = (self.mask(), site(span));
        quote!(__vector::running_lanes(#mask, #cursor, #[inline(always)] move |#lane, #cursor| __ops::#name(#(#operands),*, #site, #cursor)))
    }

    /// Defines a variable by a read from a run of a table. The run's first read also loads it.
    fn neighbour(
        &mut self,
        var: Var,
        operands: &[Var],
        Neighbour { first, place, length, is_near }: Neighbour,
    ) -> TokenStream {
        let name = scalar_name(var);
        let ty = self.function.variable(var).declared_type.iter().map(gated);
        let run = local(format!("run{}", first.0));
        let table = self.scalar.operand(operands[0]);
        let at = Vec::from_iter(operands[1..].iter().map(|&operand| self.operand(operand)));
        let mask = self.mask();
        let load = (var == first)
            .then(|| quote!(let #run = __vector::load_neighbours::<_, __S, _, _, #length, #is_near>(#table, #(#at,)* #place as i32, #mask);));
        quote! {
            #load
            let mut #name #(: __hcv::Varying<#ty, __S>)* = __vector::read_neighbour(#table, #(#at,)* &#run, #place, #mask);
        }
    }

    fn read(&mut self, operation: &Operation, operands: &[Var], span: Span) -> TokenStream {
        if self.varies(operands[0]) {
            return self.by_lanes(operation, operands, span);
        }
        let (stride, cursor) = (local("stride"), local("cursor"));
        let shared = Vec::from_iter(operands.iter().map(|&operand| self.scalar.operand(operand)));
        if operation.name == "read_within" && !self.uniformity.any_varies(operands.iter().copied()) {
            let (window, offsets) = (&shared[0], &shared[1..]);
            return quote!(__vector::read_within::<_, __S, _>(#window, [#(#offsets),*], #stride, #cursor));
        }
        let mask = self.mask();
        let block = quote!(__vector::Block(#mask, #stride, #cursor));
        match (operation.name, &shared[..]) {
            (name @ ("read_along" | "read_halved"), [table, position, at @ ..]) => {
                let is_halved = name == "read_halved";
                quote!(__vector::read_along::<_, __S, _, #is_halved>(#table, #position, [#(#at),*], #block))
            }
            (name @ ("read_channel" | "read_channel_within"), [source, at @ .., channel]) => {
                let is_within = name == "read_channel_within";
                quote!(__vector::read_channel(#source, [#(#at),*], #is_within, #channel, #block))
            }
            (name, _) => {
                let read = if name == "read_near" { quote!(read_near) } else { quote!(read) };
                let (source, at) = (&shared[0], operands[1..].iter().map(|&operand| self.operand(operand)));
                quote!(__vector::#read(#source, #(#at),*, #block))
            }
        }
    }
}
