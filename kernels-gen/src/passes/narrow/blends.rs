//! Bounds a blend, `a * t + b * (255 - t)`, which fits in 16 bits although the bounds of its two products do not add up so.

use super::Known;
use super::range::Range;
use crate::ir::Var;
use std::collections::BTreeMap;

/// How some of the narrow twins were computed.
#[derive(Default)]
pub struct Blends {
    products: BTreeMap<Var, [Known; 2]>,
    /// For each `whole - share`, those two.
    complements: BTreeMap<Var, (i128, Var)>,
}

impl Blends {
    pub fn record(&mut self, twin: Var, operation: &str, operands: &[Known]) {
        match (operation, operands) {
            ("mul", &[a, b]) if a.range.0 >= 0 && b.range.0 >= 0 => _ = self.products.insert(twin, [a, b]),
            ("sub", [whole, share]) => {
                self.complements.extend(whole.range.exact().zip(share.twin).map(|of| (twin, of)))
            }
            _ => {}
        }
    }

    /// The values of a sum of two products, if their weights add up to a constant.
    pub fn sum(&self, operands: &[Known]) -> Option<Range> {
        let [a, b] = [operands[0], operands[1]].map(|product| self.products.get(&product.twin?));
        let orders = |&[first, second]: &[Known; 2]| [(first, second), (second, first)];
        [(a?, b?), (b?, a?)].into_iter().find_map(|(first, second)| {
            let mut pairs = orders(first).into_iter().flat_map(|first| orders(second).map(|second| (first, second)));
            pairs.find_map(|((top, share), (bottom, rest))| {
                let &(whole, taken) = self.complements.get(&rest.twin?)?;
                (Some(taken) == share.twin).then(|| Range(0, top.range.1.max(bottom.range.1) * whole))
            })
        })
    }
}
