//! Expressions that know which channel they come from.

use crate::ir::Var;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Numbered(usize),
    /// That of the current trip, in a loop over the channels.
    Current,
}

/// An index into [`Terms`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(usize);

struct Node {
    name: String,
    operands: Vec<Term>,
    channel: Option<Channel>,
    /// The variable that has the term's type.
    variable: Option<Var>,
    exact: Option<i128>,
}

#[derive(Default)]
pub struct Terms {
    nodes: Vec<Node>,
    matched: BTreeSet<(Term, Term)>,
}

impl Terms {
    pub fn in_channel(&mut self, name: &str, operands: &[Term], channel: Option<Channel>) -> Term {
        self.nodes.push(Node { name: name.into(), operands: operands.to_vec(), channel, variable: None, exact: None });
        Term(self.nodes.len() - 1)
    }

    /// Gives `None` if the operands come from different channels.
    pub fn apply(&mut self, name: &str, operands: &[Term]) -> Option<Term> {
        let mut channels = operands.iter().filter_map(|&operand| self.channel(operand));
        let channel = channels.next();
        channels.all(|other| Some(other) == channel).then(|| self.in_channel(name, operands, channel))
    }

    /// A term that matches no other.
    pub fn unknown(&mut self, channel: Option<Channel>) -> Term {
        self.in_channel(&format!("unknown {}", self.nodes.len()), &[], channel)
    }

    pub fn integer(&mut self, value: i128) -> Term {
        let term = self.in_channel(&value.to_string(), &[], None);
        self.nodes[term.0].exact = Some(value);
        term
    }

    pub fn set_variable(&mut self, term: Term, variable: Var) {
        self.nodes[term.0].variable.get_or_insert(variable);
    }

    pub fn name(&self, term: Term) -> &str {
        &self.nodes[term.0].name
    }

    pub fn operands(&self, term: Term) -> &[Term] {
        &self.nodes[term.0].operands
    }

    pub fn channel(&self, term: Term) -> Option<Channel> {
        self.nodes[term.0].channel
    }

    pub fn exact(&self, term: Term) -> Option<i128> {
        self.nodes[term.0].exact
    }

    /// Whether two terms differ only in their channels, provided that the types of [`Terms::twins`] agree.
    pub fn matches(&mut self, a: Term, b: Term) -> bool {
        let mut pending = vec![(a, b)];
        let mut found = BTreeSet::new();
        while let Some((a, b)) = pending.pop() {
            if a == b || self.matched.contains(&(a, b)) || !found.insert((a, b)) {
                continue;
            }
            if self.name(a) != self.name(b) || self.operands(a).len() != self.operands(b).len() {
                return false;
            }
            pending.extend(std::iter::zip(self.operands(a), self.operands(b)).map(|(&a, &b)| (a, b)));
        }
        self.matched.append(&mut found);
        true
    }

    /// The pairs of variables whose terms were matched.
    pub fn twins(&self) -> BTreeSet<(Var, Var)> {
        let pairs = self.matched.iter().filter_map(|(a, b)| self.nodes[a.0].variable.zip(self.nodes[b.0].variable));
        pairs.filter(|(a, b)| a != b).collect()
    }
}
