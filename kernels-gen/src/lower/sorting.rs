//! Sorts an array with a network: a fixed series of exchanges, which every lane can make at once.
//!
//! The back ends drop the exchanges that nothing depends on, so a median costs less than a whole sort.

use super::arrays::Slice;
use super::expressions::bare;
use super::known::Known;
use super::library::function;
use super::objects::Object;
use super::orderings::{FROM_TOTAL_KEY, TOTAL_KEY};
use super::{Lowered, Lowering};
use crate::ir::{Step, Value, Var};
use crate::syntax::is_primitive;
use proc_macro2::Span;
use quote::ToTokens;
use syn::{Expr, Ident};

/// Longer arrays are sorted by loops, which keeps the build quick.
const LONGEST_NETWORK: usize = 49;
const LONGEST_STABLE_NETWORK: usize = 9;

/// Each gives its two operands in order.
const EXCHANGE_INTEGERS: &str = "|a, b| (a.min(b), a.max(b))";
const EXCHANGE: &str = "|a, b| (if b < a { b } else { a }, if b < a { a } else { b })";
const EXCHANGE_BY: &str = "|compare| |a, b| if compare(b, a).is_lt() { (b, a) } else { (a, b) }";
const EXCHANGE_BY_KEY: &str = "|key| |a, b| if key(b) < key(a) { (b, a) } else { (a, b) }";

const INSERTION_SORT: &str = "|this, exchange| for i in 1..this.len() {
    for j in (0..i).rev() { (this[j], this[j + 1]) = exchange(this[j], this[j + 1]); }
}";

type Network = Vec<(usize, usize)>;

/// Exchanges only neighbours, so equal elements keep their order.
fn stable_network(length: usize) -> Network {
    (1..length).flat_map(|next| (0..next).rev().map(|at| (at, at + 1))).collect()
}

fn network(length: usize) -> Network {
    if length == 9 { square_network() } else { merging_network(length) }
}

/// Sorts the rows of a 3x3 square, then its columns, and then what is left along its diagonals. A median needs only
/// 30 of its 50 minima and maxima, and windows that overlap share the rows.
fn square_network() -> Network {
    let triples = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8]];
    let sorted = triples.into_iter().flat_map(|[a, b, c]| [(a, b), (b, c), (a, b)]);
    sorted.chain([(1, 3), (5, 7), (2, 6), (4, 6), (2, 4), (2, 3), (5, 6)]).collect()
}

/// Batcher's odd-even merge sort. It merges runs of `run` elements by comparing those that are `gap` apart.
fn merging_network(length: usize) -> Network {
    let mut pairs = Vec::new();
    for run in (0..).map(|power| 1 << power).take_while(|&run| run < length) {
        for gap in (0..=usize::ilog2(run)).rev().map(|power| 1 << power) {
            let starts = (gap % run..length).step_by(2 * gap).flat_map(|start| start..start + gap);
            let inside = |&at: &usize| at + gap < length && at / (2 * run) == (at + gap) / (2 * run);
            pairs.extend(starts.filter(inside).map(|at| (at, at + gap)));
        }
    }
    pairs
}

/// An order under which equal elements are the same, so that any network gives the standard library's result.
struct NaturalOrder {
    is_total_cmp: bool,
    is_descending: bool,
}

/// Recognises `f32::total_cmp`, `|a, b| b.cmp(a)` and the like.
fn natural_order(compare: &Object) -> Option<NaturalOrder> {
    let (method, is_descending) = match compare {
        Object::Path(path) => {
            // A module's `cmp` is a helper, which may mean any order.
            let owner = path.path.segments.iter().nth_back(1)?.ident.to_string();
            (is_primitive(&owner) || owner.starts_with(char::is_uppercase))
                .then_some((&path.path.segments.last()?.ident, false))?
        }
        Object::Closure(closure) => {
            let Expr::MethodCall(call) = bare(&closure.syntax.body) else { return None };
            let text = |tokens: &dyn ToTokens| tokens.to_token_stream().to_string().replace(['&', ' '], "");
            let parameters = Vec::from_iter(closure.syntax.inputs.iter().map(|input| text(input)));
            let mut operands = [text(&call.receiver), text(&call.args)];
            let is_descending = parameters != operands;
            if is_descending {
                operands.reverse();
            }
            (parameters == operands).then_some((&call.method, is_descending))?
        }
        _ => return None,
    };
    (method == "cmp" || method == "total_cmp")
        .then(|| NaturalOrder { is_total_cmp: method == "total_cmp", is_descending })
}

impl Lowering<'_> {
    pub(super) fn sort(&mut self, slice: &Slice, name: &Ident, argument: Option<&Object>) -> Lowered {
        let span = name.span();
        let known = self.known_place(&slice.sequence);
        let length = known.length().filter(|_| slice.is_whole_array());
        let is_keyed = name.to_string().ends_with("key");
        let order = match argument {
            None => Some(NaturalOrder { is_total_cmp: false, is_descending: false }),
            Some(compare) => natural_order(compare).filter(|_| !is_keyed),
        };
        let plain_exchange = function(if known.item() == Known::Integer { EXCHANGE_INTEGERS } else { EXCHANGE }, span);
        if let (Some(order), Some(length @ ..=LONGEST_NETWORK)) = (order, length) {
            return self.sort_naturally(slice, length, &order, &plain_exchange, span);
        }
        let exchange = match argument {
            None => plain_exchange,
            Some(argument) => {
                self.expand(if is_keyed { EXCHANGE_BY_KEY } else { EXCHANGE_BY }, vec![argument.clone()], span)?
            }
        };
        let Some(length @ ..=LONGEST_STABLE_NETWORK) = length else {
            return self.expand(INSERTION_SORT, vec![Object::Slice(slice.clone()), exchange], span).map(drop);
        };
        let mut elements = self.all_elements(slice, length, span);
        self.run_network(&mut elements, &stable_network(length), &exchange, span)?;
        self.set_all_elements(slice, elements, span);
        Ok(())
    }

    fn sort_naturally(
        &mut self,
        slice: &Slice,
        length: usize,
        order: &NaturalOrder,
        exchange: &Object,
        span: Span,
    ) -> Lowered {
        let mut elements = self.all_elements(slice, length, span);
        if order.is_total_cmp {
            let mut keys = elements
                .iter()
                .map(|&float| self.expand_value(TOTAL_KEY, &[float], span))
                .collect::<Lowered<Vec<_>>>()?;
            self.run_network(&mut keys, &network(length), &function(EXCHANGE_INTEGERS, span), span)?;
            for (element, key) in elements.iter_mut().zip(keys) {
                let bits = self.expand_value(FROM_TOTAL_KEY, &[key], span)?;
                *element = self.converted("from_bits", bits, None, span);
            }
        } else {
            self.run_network(&mut elements, &network(length), exchange, span)?;
        }
        if order.is_descending {
            elements.reverse();
        }
        self.set_all_elements(slice, elements, span);
        Ok(())
    }

    fn run_network(&mut self, elements: &mut [Var], network: &Network, exchange: &Object, span: Span) -> Lowered {
        for &(low, high) in network {
            let pair = self.invoke(exchange, vec![Object::of(elements[low]), Object::of(elements[high])], span)?;
            for (field, index) in [low, high].into_iter().enumerate() {
                let element = self.part(&pair, Step::Field(field), span)?;
                elements[index] = self.stored(&element, span)?;
            }
        }
        Ok(())
    }

    fn all_elements(&mut self, slice: &Slice, length: usize, span: Span) -> Vec<Var> {
        (0..length).map(|index| self.load(&slice.sequence.then(Step::Element(index)), span)).collect()
    }

    fn set_all_elements(&mut self, slice: &Slice, elements: Vec<Var>, span: Span) {
        let sorted = self.temporary(Value::Array(elements), span);
        self.assign(slice.sequence.clone(), sorted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorts(network: &Network, mut values: Vec<u32>) -> bool {
        for &(low, high) in network {
            if values[high] < values[low] {
                values.swap(low, high);
            }
        }
        values.is_sorted()
    }

    /// A network that sorts every series of zeros and ones sorts anything.
    #[test]
    fn each_short_network_sorts_every_input() {
        for length in 1..=12 {
            for network in [network(length), stable_network(length)] {
                let bits = |pattern: u32| (0..length).map(|bit| pattern >> bit & 1).collect();
                assert!((0..1 << length).all(|pattern| sorts(&network, bits(pattern))), "{length}");
            }
        }
    }

    #[test]
    fn each_long_network_sorts_shuffled_inputs() {
        for length in 13..=LONGEST_NETWORK {
            let network = network(length);
            let mixed = |seed: u32| {
                (1..=length as u32).map(|at| (at * seed).wrapping_mul(0x9E37_79B9).rotate_left(at) >> 8).collect()
            };
            assert!((1..200).all(|seed| sorts(&network, mixed(seed))), "{length}");
        }
    }
}
