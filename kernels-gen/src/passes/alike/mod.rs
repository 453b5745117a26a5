//! Proves that a kernel does the same to every channel, and keeps the channels apart.
//!
//! ```text
//! let [r, g, b] = w.at(1, 0);                         alike
//! [r / 2, g / 2, b / 2]
//!
//! for c in 0..N { out[c] = a[c].max(b[c]) }           alike
//!
//! for c in 0..3 { out[c] = a[c] * gain[c] }           not alike, since each has its own gain
//! ```
//!
//! The vector form of such a kernel may take any numbers of a row for its channels, so it need not part them first. The
//! pass changes no statement. It runs the function on terms, and gives up at whatever it cannot follow.

mod terms;

use super::{Uniformity, unrolls};
use crate::ir::{Callee, Function, Label, Place, Root, Step, Stmt, Trips, Value, Var, assigned, escapes};
use crate::operations::{Kind, Risk};
use crate::syntax::{Role, Signature, integer_literal};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::{Expr, Type};
use terms::{Channel, Term, Terms};

/// Longer arrays are followed only through a loop over the channels.
const MOST_PARTS: i128 = 16;
/// No path can spell it.
const ZERO: &str = "<zero>";

/// What a variable holds.
#[derive(Clone, PartialEq)]
enum Held {
    Whole(Term),
    /// The fields of a tuple, or the elements of an array.
    Parts(Vec<Held>),
    /// An array whose every channel is this term of the inputs' same channel.
    Alike(Term),
    Window(Term),
    /// The counter of a loop over the channels.
    Counter,
}

struct Prover<'a> {
    function: &'a Function,
    uniformity: Uniformity,
    /// The number of channels as the signature spells it, and its value if that is a small literal.
    spelt_length: String,
    length: Option<usize>,
    terms: Terms,
    held: BTreeMap<Var, Held>,
    /// The conditions of the branches around the statement.
    path: Vec<Term>,
    /// It changes wherever lanes may leave or rejoin, so it stands for the conditions of earlier jumps.
    stretch: Term,
    /// The variables that the loops and blocks around it change, each with whether it is an array of channels.
    changing: Vec<(Var, bool)>,
    /// In a loop over the channels, the variables that outlive it.
    outliving: Option<BTreeSet<Var>>,
    /// The operations that may fault.
    risks: Vec<Term>,
}

/// If the kernel treats its channels alike, gives the pairs of variables whose types must be equal for that to hold.
pub fn treats_channels_alike(function: &Function, signature: &Signature) -> Option<BTreeSet<(Var, Var)>> {
    let length = length_of(&signature.result)?;
    let parameters = || function.parameters.iter().copied().zip(&signature.parameters);
    let varying = parameters().filter(|(_, parameter)| parameter.role.varies()).map(|(var, _)| var);
    let mut terms = Terms::default();
    let mut prover = Prover {
        function,
        uniformity: Uniformity::of(function, varying),
        spelt_length: spelling(length),
        length: integer_literal(length).filter(|&length| length <= MOST_PARTS).map(|length| length as usize),
        stretch: terms.unknown(None),
        terms,
        held: BTreeMap::new(),
        path: Vec::new(),
        changing: Vec::new(),
        outliving: None,
        risks: Vec::new(),
    };
    for (var, parameter) in parameters() {
        let term = prover.terms.unknown(None);
        let held = match parameter.role {
            Role::Table | Role::Param | Role::Pos => Held::Whole(term),
            _ if spelling(length_of(&parameter.ty)?) != prover.spelt_length => return None,
            Role::Window => Held::Window(term),
            Role::Pixel | Role::State => Held::Alike(term),
        };
        prover.held.insert(var, held);
    }
    prover.statements(&function.body)?;
    prover.common_term(prover.held[&function.result].clone())?;
    prover.has_same_faults().then(|| prover.terms.twins())
}

fn length_of(ty: &Type) -> Option<&Expr> {
    match ty {
        Type::Array(array) => Some(&array.len),
        Type::Group(group) => length_of(&group.elem),
        _ => None,
    }
}

fn spelling(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

/// Whether a statement leaves the block, other than to end a loop that is unrolled.
fn leaves_early(statements: &[Stmt], label: Label) -> bool {
    statements.iter().any(|statement| match statement {
        Stmt::Break(target) => *target == label,
        Stmt::Loop { body, trips, .. } if unrolls(body, trips) => leaves_early(body, label),
        _ => statement.children().into_iter().any(|child| leaves_early(child, label)),
    })
}

/// Control flow.
impl Prover<'_> {
    fn statements(&mut self, statements: &[Stmt]) -> Option<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> Option<()> {
        match statement {
            Stmt::Let(var, value) => {
                let held = self.value(*var, value)?;
                self.held.insert(*var, held);
                Some(())
            }
            Stmt::Assign(place, value) => self.assign(place, self.held[value].clone()),
            Stmt::If { condition, then, otherwise } => self.branch(self.whole(*condition)?, then, otherwise),
            Stmt::Block(label, body) if !leaves_early(body, *label) => self.statements(body),
            Stmt::Block(_, body) => self.any_times(body, |this| this.statements(body)),
            Stmt::Break(_) => {
                self.path.iter().all(|&condition| self.is_general(condition)).then_some(())?;
                self.stretch = self.terms.unknown(None);
                self.check_changing()
            }
            &Stmt::Loop { ref body, trips: ref trips @ Trips::Literal { counter, first, step, count }, .. }
                if unrolls(body, trips) =>
            {
                (0..count).try_for_each(|trip| {
                    self.held.insert(counter, Held::Whole(self.terms.integer(first + trip * step)));
                    self.statements(body)
                })
            }
            Stmt::Loop { body, latch, .. } => match self.channel_counter(latch) {
                Some(counter) => self.for_each_channel(counter, body),
                None => self.any_times(std::slice::from_ref(statement), |this| {
                    this.statements(body).and_then(|()| this.statements(latch))
                }),
            },
        }
    }

    fn branch(&mut self, condition: Term, then: &[Stmt], otherwise: &[Stmt]) -> Option<()> {
        let before = self.held.clone();
        self.arm(condition, then)?;
        let taken = std::mem::replace(&mut self.held, before);
        let opposite = self.terms.apply("not", &[condition])?;
        self.arm(opposite, otherwise)?;
        for var in &assigned(then) | &assigned(otherwise) {
            let merged = self.choice(condition, taken[&var].clone(), self.held[&var].clone())?;
            self.held.insert(var, merged);
        }
        Some(())
    }

    fn arm(&mut self, condition: Term, statements: &[Stmt]) -> Option<()> {
        self.path.push(condition);
        self.statements(statements)?;
        self.path.pop().map(drop)
    }

    fn choice(&mut self, condition: Term, a: Held, b: Held) -> Option<Held> {
        match (a, b) {
            (a, b) if a == b => Some(a),
            (Held::Whole(a), Held::Whole(b)) => self.terms.apply("choice", &[condition, a, b]).map(Held::Whole),
            (a @ Held::Parts(_), b) | (a, b @ Held::Parts(_)) if self.outliving.is_none() => {
                let count = [&a, &b].into_iter().find_map(|held| match held {
                    Held::Parts(parts) => Some(parts.len()),
                    _ => None,
                })?;
                let part = |index| {
                    let (a, b) = (self.part(a.clone(), index)?, self.part(b.clone(), index)?);
                    self.choice(condition, a, b)
                };
                (0..count).map(part).collect::<Option<_>>().map(Held::Parts)
            }
            (a, b) => {
                let operands = [condition, self.common_term(a)?, self.common_term(b)?];
                self.is_general(condition).then(|| Held::Alike(self.terms.in_channel("choice", &operands, None)))
            }
        }
    }

    /// Follows statements that may stop early or run again. All that is known of what they change is that it is alike.
    fn any_times(&mut self, statements: &[Stmt], run: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outer = self.changing.len();
        for var in assigned(statements) {
            self.changing.push((var, !matches!(self.held[&var], Held::Whole(_))));
        }
        self.forget(outer)?;
        run(self)?;
        self.forget(outer)?;
        self.changing.truncate(outer);
        Some(())
    }

    fn forget(&mut self, first: usize) -> Option<()> {
        self.check_changing()?;
        self.stretch = self.terms.unknown(None);
        for &(var, is_array) in &self.changing[first..] {
            let is_current = !is_array && self.outliving.is_some() && self.uniformity.any_varies([var]);
            let term = self.terms.unknown(is_current.then_some(Channel::Current));
            self.held.insert(var, if is_array { Held::Alike(term) } else { Held::Whole(term) });
        }
        Some(())
    }

    fn check_changing(&mut self) -> Option<()> {
        self.changing.clone().into_iter().try_for_each(|(var, is_array)| match is_array {
            true => self.common_term(self.held[&var].clone()).map(drop),
            false => self.is_general(self.whole(var)?).then_some(()),
        })
    }

    /// The counter of a loop that goes once through the channels. Its latch compares it first, and steps it last.
    fn channel_counter(&self, latch: &[Stmt]) -> Option<Var> {
        let [Stmt::Let(_, Value::Apply(_, compared)), Stmt::If { .. }, Stmt::Let(_, Value::Apply(step, by)), _] = latch
        else {
            return None;
        };
        let exact = |var: Var| self.terms.exact(self.whole(var)?);
        let last = self.whole(compared[1])?;
        let is_last_channel = match (self.terms.name(last), self.terms.operands(last)) {
            ("sub", &[end, one, ..]) => self.terms.name(end) == self.spelt_length && self.terms.exact(one) == Some(1),
            _ => self.length.is_some_and(|length| self.terms.exact(last) == Some(length as i128 - 1)),
        };
        let ascends = exact(compared[0]) == Some(0) && step.name == "add" && exact(by[1]) == Some(1);
        (is_last_channel && ascends).then_some(compared[0])
    }

    /// Each trip may change only its own channel of what outlives the loop, so one trip stands for all.
    fn for_each_channel(&mut self, counter: Var, body: &[Stmt]) -> Option<()> {
        (self.outliving.is_none() && escapes(body).is_empty()).then_some(())?;
        self.outliving = Some(assigned(body));
        self.held.insert(counter, Held::Counter);
        self.statements(body)?;
        self.outliving.take().map(drop)
    }
}

/// Values.
impl Prover<'_> {
    fn whole(&self, var: Var) -> Option<Term> {
        if let Held::Whole(term) = self.held.get(&var)? { Some(*term) } else { None }
    }

    /// Whether a term singles out no channel.
    fn is_general(&self, term: Term) -> bool {
        !matches!(self.terms.channel(term), Some(Channel::Numbered(_)))
    }

    /// The term that each channel of an array has, if they are alike.
    fn common_term(&mut self, held: Held) -> Option<Term> {
        match held {
            Held::Alike(term) => Some(term),
            Held::Whole(term) if self.terms.name(term) == ZERO => Some(term),
            Held::Parts(parts) if Some(parts.len()) == self.length => {
                let Held::Whole(first) = *parts.first()? else { return None };
                let mut is_alike = |(index, part): (usize, &Held)| match *part {
                    Held::Whole(term) => {
                        self.terms.channel(term).is_none_or(|channel| channel == Channel::Numbered(index))
                            && self.terms.matches(first, term)
                    }
                    _ => false,
                };
                parts.iter().enumerate().all(&mut is_alike).then_some(first)
            }
            _ => None,
        }
    }

    fn part(&mut self, held: Held, index: usize) -> Option<Held> {
        match held {
            Held::Parts(parts) => parts.into_iter().nth(index),
            Held::Alike(term) if self.outliving.is_none() && index < self.length? => {
                Some(Held::Whole(self.terms.in_channel("channel", &[term], Some(Channel::Numbered(index)))))
            }
            Held::Whole(term) if self.terms.name(term) == ZERO => Some(held),
            Held::Whole(term) => self.terms.apply(&format!("part {index}"), &[term]).map(Held::Whole),
            _ => None,
        }
    }

    fn fixed_index(&self, step: &Step) -> Option<usize> {
        match *step {
            Step::Field(index) | Step::Element(index) => Some(index),
            Step::Index(index, _) => self.terms.exact(self.whole(index)?)?.try_into().ok(),
            _ => None,
        }
    }

    fn is_current_channel(&self, step: &Step) -> bool {
        matches!(step, Step::Index(index, _) if self.held[index] == Held::Counter)
    }

    fn load(&mut self, place: &Place) -> Option<Held> {
        let root = match place.root {
            Root::Variable(var) => self.held[&var].clone(),
            Root::Constant(index) => {
                Held::Whole(self.terms.in_channel(&spelling(&self.function.constants[index]), &[], None))
            }
        };
        place.steps.iter().try_fold(root, |held, step| match (self.fixed_index(step), &held, step) {
            (_, &Held::Whole(array), &Step::Index(index, _)) if !self.is_current_channel(step) => {
                self.operation("index", &[array, self.whole(index)?], true)
            }
            (_, &Held::Whole(own), Step::Named(name)) => {
                self.terms.apply(&format!("field {name}"), &[own]).map(Held::Whole)
            }
            (Some(index), ..) => self.part(held, index),
            _ if self.is_current_channel(step) => {
                let term = self.common_term(held)?;
                Some(Held::Whole(self.terms.in_channel("channel", &[term], Some(Channel::Current))))
            }
            _ => None,
        })
    }

    fn assign(&mut self, place: &Place, value: Held) -> Option<()> {
        let var = place.variable()?;
        let outlives = self.outliving.as_ref().is_some_and(|outliving| outliving.contains(&var));
        let held = match (&place.steps[..], value) {
            ([step], Held::Whole(term)) if outlives && self.is_current_channel(step) && self.is_general(term) => {
                Held::Alike(term)
            }
            _ if outlives => return None,
            ([], value) => value,
            ([step], value) => {
                let old = self.held[&var].clone();
                let count = match &old {
                    Held::Parts(parts) => parts.len(),
                    Held::Alike(_) => self.length?,
                    _ => return None,
                };
                let mut parts = (0..count).map(|index| self.part(old.clone(), index)).collect::<Option<Vec<_>>>()?;
                *parts.get_mut(self.fixed_index(step)?)? = value;
                Held::Parts(parts)
            }
            _ => return None,
        };
        self.held.insert(var, held).map(drop)
    }

    /// An operation that may fault does so only where the branches and jumps lead to it.
    fn operation(&mut self, name: &str, operands: &[Term], may_fault: bool) -> Option<Held> {
        let path = if may_fault { [&self.path[..], &[self.stretch]].concat() } else { Vec::new() };
        let term = self.terms.apply(name, &[operands, &path].concat())?;
        self.risks.extend(may_fault.then_some(term));
        (self.outliving.is_none() || self.is_general(term)).then_some(Held::Whole(term))
    }

    fn value(&mut self, var: Var, value: &Value) -> Option<Held> {
        let variable = self.function.variable(var);
        let parts = |vars: &[Var]| vars.iter().map(|var| self.held[var].clone()).collect();
        let held = match value {
            Value::Zero => Held::Whole(self.terms.in_channel(ZERO, &[], None)),
            Value::Literal(_) => Held::Whole(match variable.literal.as_ref()? {
                literal if let Some(integer) = literal.integer() => self.terms.integer(integer),
                literal => self.terms.in_channel(&format!("literal {}", literal.text()), &[], None),
            }),
            Value::Load(place) => self.load(place)?,
            Value::Tuple(vars) | Value::Array(vars) => Held::Parts(parts(vars)),
            Value::Repeat(element, length) => match integer_literal(length) {
                Some(length @ ..=MOST_PARTS) => Held::Parts(parts(&vec![*element; length as usize])),
                _ => {
                    let term = self.whole(*element).filter(|&term| self.terms.channel(term).is_none())?;
                    (spelling(length) == self.spelt_length).then_some(Held::Alike(term))?
                }
            },
            Value::Variant(..) => return None,
            Value::Call(call, operands) => {
                let Callee::Helper(path) = &self.function.callees[*call] else { return None };
                // A helper could take the column from a position.
                let is_plain =
                    |&operand: &Var| self.whole(operand).filter(|_| !self.function.variable(operand).spatial);
                let operands = operands.iter().map(is_plain).collect::<Option<Vec<_>>>()?;
                self.operation(&format!("call {}", spelling(path)), &operands, true)?
            }
            Value::Apply(operation, operands) => {
                let rest = operands[1..].iter().map(|&operand| self.whole(operand)).collect::<Option<Vec<_>>>()?;
                match (operation.name, self.held[&operands[0]].clone()) {
                    ("pos_x", _) => return None,
                    ("len", Held::Parts(parts)) => Held::Whole(self.terms.integer(parts.len() as i128)),
                    ("len", Held::Alike(_)) => Held::Whole(self.terms.in_channel(&self.spelt_length, &[], None)),
                    // Every type of number holds such an index.
                    ("cast", Held::Whole(term)) if let Some(index @ 0..=MOST_PARTS) = self.terms.exact(term) => {
                        Held::Whole(self.terms.integer(index))
                    }
                    (_, Held::Window(window))
                        if operation.kind == Kind::Read && !self.uniformity.any_varies(operands.iter().copied()) =>
                    {
                        let operands = [&[window], &rest[..]].concat();
                        self.operation("read", &operands, operation.name != "read_within")?;
                        Held::Alike(self.terms.apply("read", &operands)?)
                    }
                    (name, Held::Whole(first)) => {
                        let may_fault = operation.risk != Risk::None || variable.overload.is_some();
                        self.operation(name, &[&[first], &rest[..]].concat(), may_fault)?
                    }
                    _ => return None,
                }
            }
        };
        if let Held::Whole(term) = held {
            self.terms.set_variable(term, var);
        }
        Some(held)
    }

    /// Whether all channels fault alike, also in operations whose results are dropped.
    fn has_same_faults(&mut self) -> bool {
        let risks = Vec::from_iter(self.risks.iter().copied().filter(|&risk| !self.is_general(risk)));
        risks.iter().all(|&risk| {
            (0..self.length.unwrap_or(0)).map(Channel::Numbered).all(|channel| {
                risks.iter().any(|&other| self.terms.channel(other) == Some(channel) && self.terms.matches(risk, other))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::lower;

    fn proof(length: &str, body: &str) -> Option<BTreeSet<(Var, Var)>> {
        let images = format!("a: [u8; {length}], w: Window<[u8; {length}]>, t: Table<u8>, p: Pos");
        let parameters = format!("{images}, #[param] k: [u8; {length}], #[param] r: i32");
        let lowered =
            lower(&format!("#[stencil(radius = r)] fn f<const N: usize>({parameters}) -> [u8; {length}] {{ {body} }}"));
        treats_channels_alike(&lowered.function, &lowered.signature)
    }

    fn for_channels(length: &str, trip: &str) -> bool {
        proof(length, &format!("let mut out = [0; {length}]; for c in 0..{length} {{ {trip} }} out")).is_some()
    }

    #[test]
    fn a_loop_that_keeps_to_its_channel_is_alike() {
        let trips = [
            "out[c] = a[c] / 2 + w.at(1, -1)[c];",
            "out[c] = if a[c] > k[0] { g(a[c]) } else { t.get(a[c] as i32) };",
            "if p.y > 3 && a[c] > 9 { out[c] = k[a[c] as usize]; }",
            "let mut sum = 0; for d in -r..=r { sum += w.at(d, 0)[c]; } out[c] = sum;",
            "for d in -r..=r { if w.at(d, 0)[c] > 9 { break; } out[c] += 1; }",
            "out[c] = (a[c] as f32).exp() as u8;",
        ];
        for (length, trip) in ["3", "N"].into_iter().flat_map(|length| trips.map(|trip| (length, trip))) {
            assert!(for_channels(length, trip), "{length}: {trip}");
        }
    }

    #[test]
    fn a_loop_that_tells_channels_apart_is_not() {
        let trips = [
            "out[c] = a[c] * k[c];",
            "out[c] = a[c] + a[0];",
            "out[c] = a[0];",
            "out[c] = a[c] + c as u8;",
            "out[0] = a[c];",
            "out[c] = a[c] + out[0];",
            "out[c] = a[c] + p.x as u8;",
            "out[c] = g(a[c], p);",
            "out[c] = g(a);",
            "out[c] = w.at(a[c] as i32, 0)[c];",
            "out[c] = w.at(c as i32, 0)[c];",
            "if a[c] > 0 { break; } out[c] = 1;",
            "if a[1] > 0 { out[c] = 1; }",
            "if a[c] > 0 { out = a; }",
            "out[c] = a[c]; let _ = 9 / a[0];",
        ];
        for (length, trip) in ["3", "N"].into_iter().flat_map(|length| trips.map(|trip| (length, trip))) {
            assert!(!for_channels(length, trip), "{length}: {trip}");
        }
    }

    #[test]
    fn channels_may_be_spelt_out_or_lie_inside_other_loops() {
        let spelt = "let (mut x, mut y) = (8, 8); for d in -1..=1 { let [u, v] = w.at(d, 0); x += u; y += v; } [x, y]";
        let inside = "let mut s = [0; 2]; for d in -r..=r { for c in 0..2 { s[c] += w.at(d, 0)[c]; } } s";
        for body in [spelt, inside, "a", "if r > 0 { w.at(r, 0) } else { [g(a[0]), g(a[1])] }"] {
            assert!(proof("2", body).is_some(), "{body}");
        }
    }

    #[test]
    fn spelt_out_channels_must_match() {
        let leaves_one_out = "let mut out = a; for c in 0..1 { out[c] = 1; } out";
        let carries_a_sum = "let (mut out, mut s) = (a, 0); for c in 0..2 { s += a[c]; out[c] = s; } out";
        let starts_differ = "let mut s = [0, 1]; for d in -r..=r { for c in 0..2 { s[c] += a[c]; } } s";
        let chosen_by_one = "if a[0] > 0 { a } else { w.center() }";
        let simple = ["[a[1], a[0]]", "[a[0] + 1, a[1] + 2]", "[g(a[0]), h(a[1])]", "[a[0]; 2]", "k", "[1, 2]"];
        for body in simple.into_iter().chain([leaves_one_out, carries_a_sum, starts_differ, chosen_by_one]) {
            assert!(proof("2", body).is_none(), "{body}");
        }
    }

    #[test]
    fn a_helper_is_not_taken_for_the_operation_of_its_name() {
        for body in ["if r > 0 { zero() } else { a }", "[min(a[0], 9), a[1].min(9)]"] {
            assert!(proof("2", body).is_none(), "{body}");
        }
    }

    #[test]
    fn every_channel_must_fault_under_the_same_conditions() {
        let after_a_jump = "let (mut out, x) = (a, 9 / a[0]); 'b: { if r > 0 { break 'b; } out = [x, 9 / a[1]]; } out";
        let by_a_known_index = "for i in 0..4 { if a[0] == 0 { let _ = k[i]; } } a";
        for body in [after_a_jump, by_a_known_index] {
            assert!(proof("2", body).is_none(), "{body}");
        }
    }

    #[test]
    fn types_that_could_differ_are_left_for_rustc_to_compare() {
        assert!(!proof("2", "[(a[0] as i8 / 2) as u8, (a[1] as u16 / 2) as u8]").unwrap().is_empty());
    }
}
