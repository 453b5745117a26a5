//! Finds the expressions that a function treats as arrays, which shows that their `len` is not a user's method.

use super::Lowering;
use super::expressions::bare;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr};

fn spelling(expression: &Expr) -> String {
    match bare(expression) {
        Expr::Reference(reference) => spelling(&reference.expr),
        other => other.to_token_stream().to_string(),
    }
}

/// The spellings of what is indexed or gone through.
pub fn sequences(block: &Block) -> BTreeSet<String> {
    struct Search(BTreeSet<String>);
    impl VisitMut for Search {
        fn visit_expr_mut(&mut self, expression: &mut Expr) {
            let is_arrays = |name: String| ["iter", "iter_mut", "into_iter", "windows"].contains(&name.as_str());
            self.0.extend(match expression {
                Expr::Index(access) => Some(spelling(&access.expr)),
                Expr::ForLoop(repeat) => Some(spelling(&repeat.expr)),
                Expr::MethodCall(call) if is_arrays(call.method.to_string()) => Some(spelling(&call.receiver)),
                _ => None,
            });
            visit_mut::visit_expr_mut(self, expression);
        }
    }
    let mut search = Search(BTreeSet::new());
    search.visit_block_mut(&mut block.clone());
    search.0
}

impl Lowering<'_> {
    pub(super) fn is_used_as_array(&self, expression: &Expr) -> bool {
        self.sequences.contains(&spelling(expression))
    }
}
