//! Keeps the precedence of the expressions that `macro_rules` passed in.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen, Item, token};

/// rustc ignores the invisible group around `$sum` once a macro has rebuilt it, so `$sum * 2` needs real parentheses.
pub fn parenthesise_fragments(item: &mut Item) {
    Parenthesiser.visit_item_mut(item);
}

struct Parenthesiser;

impl VisitMut for Parenthesiser {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Group(group) = expression
            && matches!(*group.expr, Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Unary(_))
        {
            // rustc does not raise `unused_parens` for parentheses that have a macro's span.
            let paren_token = token::Paren(Span::mixed_site().located_at(group.group_token.span));
            *expression = Expr::Paren(ExprParen { attrs: group.attrs.clone(), paren_token, expr: group.expr.clone() });
        }
    }
}
