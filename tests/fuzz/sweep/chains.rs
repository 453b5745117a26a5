//! Lists the chains, and computes them in plain Rust.

use crate::inputs::Inputs;
use crate::links::{Link, Links, Operand};
use crate::operations::{MOST_OPERANDS, Operation};
use crate::scalars::{SCALARS, Type, Word};
use std::fmt;

#[derive(Clone)]
pub struct Chain<'a> {
    pub start: &'static Type,
    pub links: Vec<&'a Link<'a>>,
}

#[derive(Clone, Copy)]
enum Choice {
    All,
    Common,
    Probes,
}

/// Each family has a chain for every way to choose its links.
const FAMILIES: [&[Choice]; 4] = [
    &[Choice::All],
    &[Choice::All, Choice::Common],
    &[Choice::Common, Choice::All],
    &[Choice::Common, Choice::Common, Choice::Probes],
];

pub struct Chains<'a> {
    links: Vec<(&'static Type, Links<'a>)>,
}

impl<'a> Chains<'a> {
    pub fn new(operations: &'a [Operation]) -> Chains<'a> {
        let types = SCALARS.into_iter().chain([bool::TYPE]);
        Chains { links: types.map(|ty| (ty, Links::after(ty, operations))).collect() }
    }

    /// Every chain, always in the same order.
    pub fn all(&'a self) -> impl Iterator<Item = Chain<'a>> {
        let family = move |choices: &[Choice], start| {
            let empty = vec![Chain { start, links: Vec::new() }];
            choices
                .iter()
                .fold(empty, |chains, &choice| chains.iter().flat_map(|chain| self.longer(chain, choice)).collect())
        };
        FAMILIES.into_iter().flat_map(move |choices| SCALARS.into_iter().flat_map(move |start| family(choices, start)))
    }

    fn longer(&'a self, chain: &Chain<'a>, choice: Choice) -> Vec<Chain<'a>> {
        let (_, links) = self.links.iter().find(|(ty, _)| *ty == chain.result()).expect("every type has links");
        let links = match choice {
            Choice::All => &links.all,
            Choice::Common => &links.common,
            Choice::Probes => &links.probes,
        };
        links.iter().map(|link| Chain { start: chain.start, links: [&chain.links[..], &[link]].concat() }).collect()
    }
}

impl Chain<'_> {
    pub fn result(&self) -> &'static Type {
        self.links.last().map_or(self.start, |link| link.operation.result)
    }

    /// The result for each pair of inputs, or `None` where a link faults or leaves it open.
    pub fn plain(&self, inputs: &Inputs) -> Vec<Option<u64>> {
        let mut values = Vec::from_iter(inputs.column(self.start, 0).iter().copied().map(Some));
        for link in &self.links {
            let mut words = vec![[0; MOST_OPERANDS]; values.len()];
            for (slot, (operand, ty)) in link.typed_operands().enumerate() {
                let column = match operand {
                    Operand::Previous => values.iter().map(|value| value.unwrap_or(0)).collect(),
                    Operand::Input(index) => inputs.column(ty, index).to_vec(),
                    Operand::Constant(word) => vec![word; values.len()],
                };
                words.iter_mut().zip(column).for_each(|(words, word)| words[slot] = word);
            }
            values = values.iter().zip(words).map(|(value, words)| value.and((link.operation.plain)(words))).collect();
        }
        values
    }
}

impl fmt::Display for Chain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a: {}", self.start.name)?;
        self.links.iter().try_for_each(|link| write!(f, " | {link}"))
    }
}
