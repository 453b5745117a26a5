//! Joins a read with the choice of one of its channels.
//!
//! ```text
//! before                          after
//! let t1 = read(w, 0, -1, 0)      let t1 = read(w, 0, -1, 0)
//! let t2 = t1[c]                  let t2 = read_channel(w, 0, -1, 0, c)
//! ```
//!
//! Where `c` is not a literal, the block would otherwise load every channel and spill them to pick one. The first read
//! stays for its faults, and LLVM drops the loads that nothing uses.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Step, Value, Var, rewrite_definitions};
use crate::operations::named;
use std::collections::BTreeMap;

struct Joiner<'a> {
    function: &'a Function,
    uniformity: Uniformity,
    /// Each variable that holds a window's pixel at shared offsets.
    reads: BTreeMap<Var, Read>,
}

#[derive(Clone)]
struct Read {
    operands: Vec<Var>,
    /// Its offsets are proved to be within the radius.
    is_within: bool,
}

pub fn read_single_channels(function: Function, varying_parameters: &[Var]) -> Function {
    let uniformity = Uniformity::of(&function, varying_parameters.iter().copied());
    let mut body = function.body.clone();
    let mut joiner = Joiner { function: &function, uniformity, reads: BTreeMap::new() };
    rewrite_definitions(&mut body, &mut |var, value| {
        joiner.join(var, value);
        Vec::new()
    });
    Function { body, ..function }
}

impl Joiner<'_> {
    fn join(&mut self, var: Var, value: &mut Value) {
        if let Some(read) = self.pixel_read(value).filter(|_| !self.function.variable(var).mutable) {
            self.reads.insert(var, read);
        } else if let Value::Load(Place { root: Root::Variable(pixel), steps }) = &*value
            && let [Step::Index(channel, _)] = steps[..]
            && let Some(Read { operands, is_within }) = self.reads.get(pixel)
            && self.function.variable(channel).exact().is_none()
            && !self.uniformity.any_varies([channel])
        {
            let name = if *is_within { "read_channel_within" } else { "read_channel" };
            *value = Value::Apply(named(name), [&operands[..], &[channel]].concat());
        }
    }

    /// The read with which the value can be had again later.
    fn pixel_read(&self, value: &Value) -> Option<Read> {
        match value {
            Value::Load(Place { root: Root::Variable(source), steps }) if steps.is_empty() => {
                self.reads.get(source).cloned()
            }
            Value::Apply(read, operands) if matches!(read.name, "read" | "read_within") => {
                let is_fixed = |&var: &Var| !self.function.variable(var).mutable && !self.uniformity.any_varies([var]);
                let can_repeat = self.function.variable(operands[0]).spatial && operands.iter().all(is_fixed);
                can_repeat.then(|| Read { operands: operands.clone(), is_within: read.name == "read_within" })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{after_shared_passes, lower, reads, varying_parameters};

    fn reads_of(body: &str) -> Vec<String> {
        let parameters = "v: u8, w: Window<[u8; 3]>, #[param] c: usize";
        let lowered = lower(&format!("#[stencil(radius = 1)] fn f({parameters}) -> u8 {{ {body} }}"));
        reads(&read_single_channels(lowered.function.clone(), &varying_parameters(&lowered)))
    }

    #[test]
    fn a_shared_index_takes_one_channel() {
        for body in ["w.at(1, 0)[c]", "let a = w.at(1, 0); if v > 0 { a[c] } else { a[0] }"] {
            assert_eq!(reads_of(body), ["read(w, 1, 0, 0)", "read_channel(w, 1, 0, 0, c)"], "{body}");
        }
    }

    #[test]
    fn a_proven_read_stays_unchecked() {
        let source = "#[stencil(radius = 1)] fn f(w: Window<[u8; 3]>, #[param] c: usize) -> u8 { w.at(1, 0)[c] }";
        let joined = read_single_channels(after_shared_passes(source), &varying_parameters(&lower(source)));
        assert_eq!(reads(&joined), ["read_within(w, 1, 0, 0)", "read_channel_within(w, 1, 0, 0, c)"]);
    }

    #[test]
    fn other_reads_take_the_whole_pixel() {
        let channel_is_a_literal = "w.at(1, 0)[2]";
        let channel_varies = "w.at(1, 0)[v as usize]";
        let pixel_changes = "let mut a = w.at(1, 0); a[0] = v; a[c]";
        for body in [channel_is_a_literal, channel_varies, pixel_changes] {
            assert_eq!(reads_of(body), ["read(w, 1, 0, 0)"], "{body}");
        }
    }
}
