//! Removes a function's lifetime parameters. Generated code holds no references, and rustc checks the plain function.

use syn::visit_mut::VisitMut;
use syn::{GenericParam, Ident, ItemFn, Lifetime, WherePredicate};

pub fn without_lifetimes(mut function: ItemFn) -> ItemFn {
    let generics = &mut function.sig.generics;
    let names = generics.lifetimes().map(|parameter| parameter.lifetime.ident.clone()).collect();
    let parameters = std::mem::take(&mut generics.params).into_iter();
    generics.params = parameters.filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_))).collect();
    if let Some(clause) = &mut generics.where_clause {
        let predicates = std::mem::take(&mut clause.predicates).into_iter();
        clause.predicates = predicates.filter(|predicate| !matches!(predicate, WherePredicate::Lifetime(_))).collect();
    }
    Eliding(names).visit_item_fn_mut(&mut function);
    function
}

struct Eliding(Vec<Ident>);

impl VisitMut for Eliding {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.contains(&lifetime.ident) {
            *lifetime = Lifetime::new("'_", lifetime.span());
        }
    }
}
