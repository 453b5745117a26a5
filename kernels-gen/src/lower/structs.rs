//! Builds structs and the variants of enums.

use super::objects::Object;
use super::{Lowered, Lowering, refuse};
use crate::ir::{Place, Step, Value, Var, Variable};
use proc_macro2::Span;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::{ExprStruct, Member, Path};

pub fn refuse_results(path: &Path) -> Lowered {
    if path.is_ident("Ok") || path.is_ident("Err") {
        return refuse(path, "kernels have no `Result`; use an `Option`, or an enum with `#[derive(Data)]`");
    }
    Ok(())
}

impl Lowering<'_> {
    pub(super) fn struct_literal(&mut self, literal: &ExprStruct) -> Lowered<Var> {
        let span = literal.path.span();
        let path = Rc::new(literal.path.clone());
        let fields = literal.fields.iter().map(|field| Ok((field.member.clone(), self.stored_value(&field.expr)?)));
        let fields = fields.collect::<Lowered<Vec<_>>>()?;
        let Some(base) = &literal.rest else { return Ok(self.built(path, fields, span)) };
        let base = self.stored_value(base)?;
        // This test only tells rustc the type of a base such as `Default::default()`.
        self.is_variant(&Object::of(base), &path, span)?;
        let whole = self.mutable_copy(base, span);
        Ok(self.filled(whole, &path, fields, span))
    }

    /// `Meters(v)` or `Shape::Circle(r)`
    pub(super) fn constructor(&mut self, path: &Path, arguments: &[Object], span: Span) -> Lowered<Var> {
        refuse_results(path)?;
        let fields = arguments.iter().enumerate().map(|(index, field)| Ok((index.into(), self.stored(field, span)?)));
        let fields = fields.collect::<Lowered<_>>()?;
        Ok(self.built(path.clone().into(), fields, span))
    }

    pub(super) fn built(&mut self, path: Rc<Path>, fields: Vec<(Member, Var)>, span: Span) -> Var {
        let members = fields.iter().map(|(member, _)| member.clone()).collect();
        let variable = Variable { mutable: true, ..Variable::temporary(span) };
        let whole = self.define(variable, Value::Variant(Rc::clone(&path), members));
        self.filled(whole, &path, fields, span)
    }

    fn filled(&mut self, whole: Var, path: &Rc<Path>, fields: Vec<(Member, Var)>, span: Span) -> Var {
        for (member, value) in fields {
            self.assign(Place::of(whole).then(Step::Payload(Rc::clone(path), member)), value);
        }
        self.load(&Place::of(whole), span)
    }
}
