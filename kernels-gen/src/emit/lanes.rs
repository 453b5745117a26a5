//! The lane form: Rust for a block of pixels, for bodies with loops.
//!
//! LLVM vectorises only innermost loops. So the user's loops run once for the block, and each run of loop-free
//! statements between them (a segment) gets its own loop over the lanes. Varying values cross between segments in
//! lane arrays. A lane that jumps alone waits, under the mask, for the end of the block that it left.

use super::scalar::{Scalar, label_name, lanes_name, local, scalar_name, site, tap_name};
use crate::ir::{Function, Label, Stmt, Value, Var, defined, mentioned, walk};
use crate::operations::Kind;
use crate::passes::{Uniformity, read_along_rows};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::BTreeSet;

/// The body of a function that returns lanes. `mask` and `MASKED` must be in scope, and each parameter: a varying
/// one as lanes.
pub fn body(function: &Function, varying_parameters: &[Var]) -> TokenStream {
    let rewritten = read_along_rows(function, varying_parameters);
    let function = rewritten.as_ref().unwrap_or(function);
    let form = |helpers_have_loops| {
        let mut form = LaneForm {
            function,
            uniformity: Uniformity::of(function, varying_parameters.iter().copied()),
            helpers_have_loops,
            in_lanes: varying_parameters.iter().copied().collect(),
            open: Vec::new(),
            labels: function.labels,
        };
        let statements = form.list(&function.body, &BTreeSet::from([function.result]));
        let (lanes, scalar) = (lanes_name(function.result), scalar_name(function.result));
        let result = if form.in_lanes.contains(&function.result) {
            quote!(#lanes)
        } else {
            quote!(__hcv::Lanes::splat(#scalar))
        };
        quote!(unsafe { #statements #result })
    };
    match (super::has_calls(function), super::has_loops(function) || rewritten.is_some()) {
        (true, true) => {
            let (with, without) = (form(true), form(false));
            quote!(if const { <Self as __hcv::Described>::CODE.tally.helpers_loop } { #with } else { #without })
        }
        (calls, _) => form(calls),
    }
}

struct LaneForm<'a> {
    function: &'a Function,
    uniformity: Uniformity,
    /// If not, calls stay inside segments.
    helpers_have_loops: bool,
    in_lanes: BTreeSet<Var>,
    /// The divergent blocks around the current statement. At least one lane always runs.
    open: Vec<Label>,
    labels: u32,
}

/// The blocks outside these statements that they can leave.
fn escapes(statements: &[Stmt]) -> BTreeSet<Label> {
    let all = walk(statements);
    let is_inner = |label: &Label| all.iter().any(|statement| matches!(statement, Stmt::Block(own, _) if own == label));
    let jumps = all.iter().filter_map(|statement| if let Stmt::Break(label) = statement { Some(*label) } else { None });
    jumps.filter(|label| !is_inner(label)).collect()
}

/// The result and the operands of a `read_in_row`.
fn as_pick(statement: &Stmt) -> Option<(Var, [Var; 4])> {
    let Stmt::Let(var, Value::Apply(operation, operands)) = statement else { return None };
    Some((*var, operands[..].try_into().ok().filter(|_| operation.name == "read_in_row")?))
}

/// Makes the read for the whole block. The segment that holds it then fetches each lane's pixel.
fn pick(var: Var, [table, x, y, z]: [Var; 4]) -> TokenStream {
    let ([table, y, z], columns) = ([table, y, z].map(scalar_name), lanes_name(x));
    let (tap, room, cursor) = (tap_name(var), local(format!("room{}", var.0)), local("cursor"));
    quote! {
        let mut #room = ::core::mem::MaybeUninit::uninit();
        let #tap = __ops::locate_in_row(#table, &#columns, #y, #z, &mut #room, #cursor);
    }
}

impl LaneForm<'_> {
    fn varies(&self, var: Var) -> bool {
        self.uniformity.varying.contains(&var)
    }

    /// `kept` is needed after the list ends.
    fn list(&mut self, statements: &[Stmt], kept: &BTreeSet<Var>) -> TokenStream {
        let (mut code, mut segment) = (TokenStream::new(), Vec::new());
        for (index, statement) in statements.iter().enumerate() {
            let needed = || mentioned(&statements[index..]).chain(kept.iter().copied()).collect();
            if let Some((var, operands)) = as_pick(statement) {
                // Earlier picks that nothing has used yet stay in their rooms.
                let used = Vec::from_iter(mentioned(&segment).chain([operands[1]]));
                let is_unused = |(var, _)| used.iter().filter(|&&other| other == var).count() == 1;
                let due = Vec::from_iter(segment.extract_if(.., |earlier| !as_pick(earlier).is_some_and(is_unused)));
                code.extend((!due.is_empty()).then(|| self.segment(&due, &needed())));
                code.extend(pick(var, operands));
                segment.push(statement.clone());
            } else if self.fits_segment(statement) {
                segment.push(statement.clone());
            } else {
                if !segment.is_empty() && !self.can_precede(statement, &segment) {
                    code.extend(self.segment(&std::mem::take(&mut segment), &needed()));
                }
                code.extend(self.structural(statement));
            }
        }
        if !segment.is_empty() {
            code.extend(self.segment(&segment, kept));
        }
        code
    }

    fn nested(&mut self, statements: &[Stmt]) -> TokenStream {
        self.list(statements, &BTreeSet::new())
    }

    /// Whether a statement can run lane by lane.
    fn fits_segment(&self, statement: &Stmt) -> bool {
        let is_per_lane = match statement {
            Stmt::Let(var, _) | Stmt::If { condition: var, .. } => self.varies(*var),
            Stmt::Block(label, _) => self.uniformity.divergent.contains(label),
            Stmt::Assign(..) | Stmt::Break(_) | Stmt::Loop { .. } => true,
        };
        let whole = std::slice::from_ref(statement);
        let own = defined(whole);
        let is_plain = |inner: &Stmt| match inner {
            Stmt::Loop { .. } => false,
            Stmt::Let(_, Value::Call(..)) => !self.helpers_have_loops,
            Stmt::Assign(place, _) => place.variable().is_some_and(|var| self.varies(var) || own.contains(&var)),
            _ => true,
        };
        is_per_lane && walk(whole).into_iter().all(is_plain) && escapes(whole).is_subset(&self.uniformity.divergent)
    }

    /// A uniform definition moves ahead of the segment, unless a jump in it might have spared it a fault.
    fn can_precede(&self, statement: &Stmt, segment: &[Stmt]) -> bool {
        let Stmt::Let(var, value) = statement else { return false };
        let is_harmless = matches!(value, Value::Zero | Value::Literal(_)) || escapes(segment).is_empty();
        !self.varies(*var) && !self.uniformity.any_varies(value.operands()) && is_harmless
    }

    fn structural(&mut self, statement: &Stmt) -> TokenStream {
        let (cursor, mask, lane) = (local("cursor"), local("mask"), local("lane"));
        match statement {
            Stmt::Let(var, Value::Call(call, operands)) if self.varies(*var) => self.call(*var, *call, operands),
            // Only a varying value's type or length is read here, so any lane will do.
            Stmt::Let(..) | Stmt::Assign(..) | Stmt::Break(_) => {
                let code =
                    Scalar { in_lanes: self.in_lanes.clone(), ..Scalar::new(self.function) }.statement(statement);
                let any_lane = self.uniformity.any_varies(statement.variables()).then(|| quote!(let #lane = 0;));
                quote!(#any_lane #code)
            }
            Stmt::If { condition, then, otherwise } if self.varies(*condition) => {
                let blocks = self.branch_as_blocks(*condition, then, otherwise);
                self.structural(&blocks)
            }
            Stmt::If { condition, then, otherwise } => {
                let (condition, then, otherwise) = (scalar_name(*condition), self.nested(then), self.nested(otherwise));
                quote!(if #condition { #then } else { #otherwise })
            }
            Stmt::Block(label, body) if self.uniformity.divergent.contains(label) => {
                self.open.push(*label);
                let code = self.nested(body);
                self.open.pop();
                let (name, number, skip) =
                    (label_name(*label), label.0, self.skip_if_idle(std::slice::from_ref(statement)));
                quote!(#name: { #code } #mask.resume(#number, #cursor); #skip)
            }
            Stmt::Block(label, body) => {
                let (name, code) = (label_name(*label), self.nested(body));
                quote!(#name: { #code })
            }
            Stmt::Loop { body, latch, trips } => {
                let (body, latch) = (self.nested(body), self.nested(latch));
                let bail = Scalar::new(self.function).bail(trips, quote!(__hcv::Lanes::ZERO));
                quote!(loop { #bail { #body } #latch })
            }
        }
    }

    fn branch_as_blocks(&mut self, condition: Var, then: &[Stmt], otherwise: &[Stmt]) -> Stmt {
        let [skip_then, end] = [(); 2].map(|()| {
            self.labels += 1;
            self.uniformity.divergent.insert(Label(self.labels));
            Label(self.labels)
        });
        let test = Stmt::If { condition, then: Vec::new(), otherwise: vec![Stmt::Break(skip_then)] };
        if otherwise.is_empty() {
            return Stmt::Block(skip_then, [&[test], then].concat());
        }
        let first = Stmt::Block(skip_then, [&[test], then, &[Stmt::Break(end)]].concat());
        Stmt::Block(end, [&[first], otherwise].concat())
    }

    fn skip_if_idle(&self, after: &[Stmt]) -> Option<TokenStream> {
        let innermost = self.open.last().filter(|_| self.open.iter().any(|open| escapes(after).contains(open)))?;
        let (mask, label) = (local("mask"), label_name(*innermost));
        Some(quote!(if #mask.is_idle() { break #label; }))
    }

    fn is_masked(&self) -> TokenStream {
        if self.open.is_empty() { quote!(__MASKED) } else { quote!(true) }
    }

    fn call(&mut self, var: Var, call: usize, operands: &[Var]) -> TokenStream {
        let (cursor, mask, result, masked) = (local("cursor"), local("mask"), lanes_name(var), self.is_masked());
        let callee = Scalar::new(self.function).callee(call);
        let inferred = operands.iter().map(|_| quote!(_));
        let operands = operands.iter().map(|&operand| {
            let (lanes, scalar) = (lanes_name(operand), scalar_name(operand));
            if self.varies(operand) { quote!(&#lanes) } else { quote!(__hcv::Shared(#scalar)) }
        });
        let code =
            quote!(let #result = #callee.__hcv_block::<#masked, #(#inferred),*>(#cursor, &#mask, #(#operands),*););
        self.in_lanes.insert(var);
        code
    }

    fn segment(&mut self, statements: &[Stmt], needed: &BTreeSet<Var>) -> TokenStream {
        let (cursor, mask, lane, waiting) = (local("cursor"), local("mask"), local("lane"), local("waiting"));
        let declared = &defined(statements) & needed;
        self.in_lanes.extend(&declared);
        let declarations = declared.iter().map(|&var| {
            let (name, ty) = (lanes_name(var), self.function.variable(var).declared_type.iter().map(super::gated));
            quote!(let mut #name #(: __hcv::Lanes<#ty>)* = __hcv::Lanes::ZERO;)
        });

        // Whole values are loaded and stored around the mask test, which leaves selects in place of masked accesses.
        let (mut in_place, mut assigned) = (BTreeSet::new(), BTreeSet::new());
        for statement in walk(statements) {
            if let Stmt::Let(_, Value::Load(place)) | Stmt::Assign(place, _) = statement {
                in_place.extend(place.variable().filter(|var| !place.steps.is_empty() && self.in_lanes.contains(var)));
                assigned.extend(place.variable().filter(|_| matches!(statement, Stmt::Assign(..))));
            }
        }
        let cached = &(&BTreeSet::from_iter(mentioned(statements)) & &self.in_lanes) - &in_place;
        let names =
            |vars: &BTreeSet<Var>| vars.iter().map(|&var| (scalar_name(var), lanes_name(var))).collect::<Vec<_>>();
        let loads = names(&cached).into_iter().map(|(scalar, lanes)| quote!(let mut #scalar = #lanes.get(#lane);));
        let jumps = |statement: &&Stmt| matches!(statement, Stmt::If { .. } | Stmt::Break(_));
        let (masked, branches) = (self.is_masked(), walk(statements).iter().any(jumps));
        let may_skip = quote!(const { #masked || #branches });
        let stores = names(&(&cached & &(&assigned | &declared))).into_iter().map(|(scalar, lanes)| {
            quote!(if #may_skip { #lanes.update(#lane, #scalar, #cursor) } else { #lanes.set(#lane, #scalar) })
        });

        let (located, locations) = self.locate_reads(statements);
        let awaited = escapes(statements);
        let update = (!awaited.is_empty()).then(|| quote!(#mask.update(#lane, #waiting, #cursor);));
        let scalar = Scalar {
            overwritten: &in_place & &assigned,
            may_skip: may_skip.clone(),
            in_lanes: in_place,
            declared: declared.clone(),
            located,
            awaited,
            ..Scalar::new(self.function)
        };
        let (code, skip) = (scalar.statements(statements), self.skip_if_idle(statements));
        let segment = label_name(Label(0));
        quote! {
            #(#declarations)*
            #locations
            let mut #lane = 0;
            while #lane < __hcv::LANES {
                #cursor.enter(#lane);
                #(#loads)*
                let mut #waiting = if #masked { #mask.get(#lane) } else { 0 };
                #segment: {
                    if #waiting != 0 { break #segment; }
                    #code
                }
                #(#stores)*
                #update
                #lane += 1;
            }
            #skip
        }
    }

    /// Works out uniform offsets before the loop: under a mask, LLVM could not, and would gather.
    fn locate_reads(&self, statements: &[Stmt]) -> (BTreeSet<Var>, TokenStream) {
        let (mut located, mut code, cursor) = (BTreeSet::new(), TokenStream::new(), local("cursor"));
        for statement in statements.iter().take_while(|statement| escapes(std::slice::from_ref(statement)).is_empty()) {
            let Stmt::Let(var, Value::Apply(operation, operands)) = statement else { continue };
            if as_pick(statement).is_some() {
                located.insert(*var);
            } else if operation.kind == Kind::Read && !self.uniformity.any_varies(operands.iter().copied()) {
                let (tap, site) = (tap_name(*var), site(self.function.variable(*var).span));
                let operands = operands.iter().map(|&operand| scalar_name(operand));
                let locate = format_ident!("{}", operation.name.replace("read", "locate"));
                let spill = Vec::from_iter((operation.name == "read_along").then(|| local(format!("spill{}", var.0))));
                code.extend(quote! {
                    #(let mut #spill = ::core::mem::MaybeUninit::uninit();)*
                    let #tap = __ops::#locate(#(#operands,)* #(&mut #spill,)* #site, #cursor);
                });
                located.insert(*var);
            }
        }
        (located, code)
    }
}
