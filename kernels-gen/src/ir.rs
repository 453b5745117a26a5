//! The checked form of a function body: structured control flow over single operations on named variables.

use crate::operations::Operation;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::{AngleBracketedGenericArguments, Expr, ExprPath, Ident, Lit, Member, Path, Type};

/// An index into [`Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Var(pub usize);

/// Names a [`Stmt::Block`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone)]
pub struct Function {
    pub name: Ident,
    pub parameters: Vec<Var>,
    /// Declared by the first statement; holds the return value after the last.
    pub result: Var,
    pub body: Vec<Stmt>,
    pub variables: Vec<Variable>,
    /// Expressions whose type and value rustc knows without context.
    pub constants: Vec<TokenStream>,
    /// One entry per call site.
    pub callees: Vec<Callee>,
    /// Names that `match` arms were taken to bind. rustc confirms that none is a constant.
    pub match_bindings: Vec<Ident>,
    /// An operand of each comparison that may be of a user's type, with whether the comparison orders.
    pub compared: Vec<(Var, bool)>,
    pub labels: u32,
}

/// How rustc finds the function of a call.
#[derive(Clone)]
pub enum Callee {
    Helper(ExprPath),
    /// By the type of the first operand.
    Method(Ident, Option<AngleBracketedGenericArguments>),
    /// `Owner::name`
    Associated(TokenStream, Ident, Option<AngleBracketedGenericArguments>),
    /// Of the type that is named, or else of the one that rustc infers.
    Default(Option<TokenStream>),
    /// A user's method of this name if the first operand has one, and otherwise that of numbers.
    NumbersMethod(Ident, &'static Operation),
    /// A user's `impl` of the trait of this name, or else the operator of numbers. The flags tell which operands are
    /// written as references.
    Operator(&'static str, [bool; 2]),
    /// `into`, where nothing shows what it gives.
    Into,
    /// A user's `From`, or else the language's. It is found by the type that it gives, if that is named.
    Conversion(Option<TokenStream>),
}

#[derive(Clone)]
pub struct Variable {
    pub name: Option<String>,
    pub span: Span,
    pub declared_type: Option<Type>,
    pub mutable: bool,
    /// May hold a `Window` or a `Pos`. All lanes share such a value, yet each reads something else through it.
    pub spatial: bool,
    /// Only computes the bounds of a `for`, so the statistics do not count it.
    pub bookkeeping: bool,
    pub literal: Option<Literal>,
    /// Inclusive bounds on an integer, where they are certain.
    pub interval: Option<(i128, i128)>,
    pub formula: Option<Formula>,
    /// The call that takes the place of its operation if an operand turns out to be of a user's type.
    pub overload: Option<usize>,
    /// What the fault says, if an assertion defines it.
    pub message: Option<String>,
}

#[derive(Clone)]
pub struct Literal {
    pub negative: bool,
    pub token: Lit,
}

/// How to estimate an integer at compile time. No result depends on it.
#[derive(Clone)]
pub enum Formula {
    Number(i128),
    Constant(usize),
    Length(Var),
    /// A binary method of `i128`.
    Method(&'static str, Box<Formula>, Box<Formula>),
}

#[derive(Clone)]
pub enum Stmt {
    Let(Var, Value),
    Assign(Place, Var),
    If {
        condition: Var,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Block(Label, Vec<Stmt>),
    /// Leaves a block. `break`, `continue` and `return` are all lowered to this.
    Break(Label),
    /// Runs `body` and then `latch`, which steps a counter, until a `Break` leaves.
    Loop {
        body: Vec<Stmt>,
        latch: Vec<Stmt>,
        trips: Trips,
    },
}

#[derive(Clone)]
pub enum Trips {
    /// The counter takes `count` values from `first`, `step` apart.
    Literal {
        counter: Var,
        first: i128,
        step: i128,
        count: i128,
    },
    Constant {
        count: Formula,
        /// The constant that says whether the count exceeds [`LONG_LOOP`].
        is_long: usize,
    },
    Open,
}

/// A fault must end loops with more trips than this. Shorter ones run out, which spares them the test.
pub const LONG_LOOP: i128 = 4096;

#[derive(Clone)]
pub enum Value {
    /// The placeholder in a variable that is assigned later.
    Zero,
    /// The variable's own literal, with the type of another variable if one is given.
    Literal(Option<Var>),
    Load(Place),
    Apply(&'static Operation, Vec<Var>),
    Call(usize, Vec<Var>),
    Tuple(Vec<Var>),
    Array(Vec<Var>),
    Repeat(Var, Box<Expr>),
    /// A struct or an enum's variant, with placeholders in these fields. Their paths look alike.
    Variant(Rc<Path>, Vec<Member>),
}

#[derive(Clone)]
pub struct Place {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub enum Root {
    Variable(Var),
    Constant(usize),
}

#[derive(Clone)]
pub enum Step {
    Field(usize),
    /// An element that a pattern matched, so it exists.
    Element(usize),
    /// An element that a pattern matched after `..`, counted so that 1 is the last.
    ElementFromEnd(usize),
    Index(Var, Span),
    /// A struct's field.
    Named(Ident),
    /// A field of a struct or of a variant. In any other variant it reads as zero.
    Payload(Rc<Path>, Member),
    /// Whether the value is this variant, as a `bool`. It is true of a struct.
    Is(Rc<Path>),
}

impl Function {
    pub fn variable(&self, var: Var) -> &Variable {
        &self.variables[var.0]
    }

    pub fn add_variable(&mut self, variable: Variable) -> Var {
        self.variables.push(variable);
        Var(self.variables.len() - 1)
    }

    /// How often the body names each variable.
    pub fn mentions(&self) -> Vec<usize> {
        let mut counts = vec![0; self.variables.len()];
        mentioned(&self.body).for_each(|var| counts[var.0] += 1);
        counts
    }

    pub fn add_callee(&mut self, callee: Callee) -> usize {
        self.callees.push(callee);
        self.callees.len() - 1
    }

    pub fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }
}

impl Variable {
    pub fn temporary(span: Span) -> Variable {
        Variable {
            name: None,
            span,
            declared_type: None,
            mutable: false,
            spatial: false,
            bookkeeping: false,
            literal: None,
            interval: None,
            formula: None,
            overload: None,
            message: None,
        }
    }

    pub fn integer(value: i128, span: Span) -> Variable {
        let token = Lit::Int(syn::LitInt::new(&value.unsigned_abs().to_string(), span));
        Variable::literal(Literal { negative: value < 0, token })
    }

    pub fn literal(literal: Literal) -> Variable {
        let value = literal.integer();
        Variable {
            interval: value.map(|v| (v, v)),
            formula: value.map(Formula::Number),
            literal: Some(literal.clone()),
            ..Variable::temporary(literal.token.span())
        }
    }

    /// The value of an integer whose bounds are equal.
    pub fn exact(&self) -> Option<i128> {
        self.interval.filter(|(low, high)| low == high).map(|(low, _)| low)
    }
}

impl Literal {
    /// Decimal, without separators or suffix.
    pub fn text(&self) -> String {
        let digits = match &self.token {
            Lit::Int(int) => int.base10_digits().to_owned(),
            Lit::Float(float) => float.base10_digits().to_owned(),
            Lit::Byte(byte) => byte.value().to_string(),
            other => u8::from(matches!(other, Lit::Bool(flag) if flag.value)).to_string(),
        };
        if self.negative { format!("-{digits}") } else { digits }
    }

    pub fn integer(&self) -> Option<i128> {
        matches!(&self.token, Lit::Int(int) if !int.suffix().starts_with('f')).then(|| self.text().parse().ok())?
    }
}

impl Trips {
    /// `None` for a short loop, and otherwise the constant that decides, if one does.
    pub fn long_if(&self) -> Option<Option<usize>> {
        match *self {
            Trips::Literal { count, .. } => (count > LONG_LOOP).then_some(None),
            Trips::Constant { is_long, .. } => Some(Some(is_long)),
            Trips::Open => Some(None),
        }
    }
}

impl Formula {
    /// An `i128` expression, given how to write the length of an array.
    pub fn tokens(&self, function: &Function, length: &impl Fn(Var) -> TokenStream) -> TokenStream {
        match self {
            Formula::Number(number) => quote!((#number)),
            Formula::Constant(index) => {
                let constant = &function.constants[*index];
                quote!(((#constant) as i128))
            }
            Formula::Length(array) => length(*array),
            Formula::Method(name, left, right) => {
                let (left, right) = (left.tokens(function, length), right.tokens(function, length));
                let name = format_ident!("{name}");
                quote!(#left.#name(#right))
            }
        }
    }
}

impl Place {
    pub fn of(var: Var) -> Place {
        Place { root: Root::Variable(var), steps: Vec::new() }
    }

    pub fn then(&self, step: Step) -> Place {
        Place { root: self.root, steps: self.steps.iter().cloned().chain([step]).collect() }
    }

    pub fn variable(&self) -> Option<Var> {
        match self.root {
            Root::Variable(var) => Some(var),
            Root::Constant(_) => None,
        }
    }

    pub fn indices(&self) -> impl Iterator<Item = Var> {
        self.steps.iter().filter_map(|step| if let Step::Index(var, _) = step { Some(*var) } else { None })
    }

    fn variables_mut(&mut self) -> Vec<&mut Var> {
        let root = if let Root::Variable(var) = &mut self.root { Some(var) } else { None };
        let indices = self.steps.iter_mut().filter_map(|s| if let Step::Index(var, _) = s { Some(var) } else { None });
        root.into_iter().chain(indices).collect()
    }
}

impl Value {
    pub fn operation(&self) -> Option<&'static Operation> {
        if let Value::Apply(operation, _) = self { Some(operation) } else { None }
    }

    pub fn is_comparison(&self) -> bool {
        self.operation().is_some_and(|operation| matches!(operation.name, "eq" | "ne" | "lt" | "le" | "gt" | "ge"))
    }

    pub fn operands(&self) -> Vec<Var> {
        self.clone().operands_mut().into_iter().map(|var| *var).collect()
    }

    fn operands_mut(&mut self) -> Vec<&mut Var> {
        match self {
            Value::Zero | Value::Variant(..) => Vec::new(),
            Value::Literal(like) => like.iter_mut().collect(),
            Value::Load(place) => place.variables_mut(),
            Value::Apply(_, vars) | Value::Call(_, vars) | Value::Tuple(vars) | Value::Array(vars) => {
                vars.iter_mut().collect()
            }
            Value::Repeat(var, _) => vec![var],
        }
    }
}

impl Stmt {
    pub fn children(&self) -> Vec<&[Stmt]> {
        match self {
            Stmt::If { then: first, otherwise: second, .. } | Stmt::Loop { body: first, latch: second, .. } => {
                vec![first, second]
            }
            Stmt::Block(_, body) => vec![body],
            Stmt::Let(..) | Stmt::Assign(..) | Stmt::Break(_) => Vec::new(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            Stmt::If { then: first, otherwise: second, .. } | Stmt::Loop { body: first, latch: second, .. } => {
                vec![first, second]
            }
            Stmt::Block(_, body) => vec![body],
            Stmt::Let(..) | Stmt::Assign(..) | Stmt::Break(_) => Vec::new(),
        }
    }

    /// The variables that the statement itself names, leaving out its children's.
    pub fn variables(&self) -> Vec<Var> {
        match self {
            Stmt::Let(var, value) => [vec![*var], value.operands()].concat(),
            Stmt::Assign(place, var) => place.variable().into_iter().chain(place.indices()).chain([*var]).collect(),
            Stmt::If { condition, .. } => vec![*condition],
            Stmt::Block(..) | Stmt::Break(_) | Stmt::Loop { .. } => Vec::new(),
        }
    }

    fn variables_mut(&mut self) -> Vec<&mut Var> {
        match self {
            Stmt::Let(var, value) => value.operands_mut().into_iter().chain([var]).collect(),
            Stmt::Assign(place, var) => place.variables_mut().into_iter().chain([var]).collect(),
            Stmt::If { condition: var, .. } | Stmt::Loop { trips: Trips::Literal { counter: var, .. }, .. } => {
                vec![var]
            }
            Stmt::Block(..) | Stmt::Break(_) | Stmt::Loop { .. } => Vec::new(),
        }
    }
}

/// The name that a path gives its variant, without the number that `hoist_items` adds to an import.
pub fn variant_name(path: &Path) -> String {
    let name = path.segments.last().expect("a path has a segment").ident.unraw().to_string();
    let hoisted = name.rsplit_once("__").filter(|(_, number)| number.parse::<usize>().is_ok());
    hoisted.map_or(name.clone(), |(written, _)| written.into())
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// Every statement at any depth, parents first.
pub fn walk(statements: &[Stmt]) -> Vec<&Stmt> {
    let mut all = Vec::new();
    for statement in statements {
        all.push(statement);
        all.extend(statement.children().into_iter().flat_map(walk));
    }
    all
}

/// The variables that these statements define, at any depth.
pub fn defined(statements: &[Stmt]) -> BTreeSet<Var> {
    let definition = |statement: &Stmt| if let Stmt::Let(var, _) = statement { Some(*var) } else { None };
    walk(statements).into_iter().filter_map(definition).collect()
}

/// The variables that these statements assign at any depth, and that outlive them.
pub fn assigned(statements: &[Stmt]) -> BTreeSet<Var> {
    let target = |statement: &Stmt| if let Stmt::Assign(place, _) = statement { place.variable() } else { None };
    &BTreeSet::from_iter(walk(statements).into_iter().filter_map(target)) - &defined(statements)
}

/// Rewrites each `let` at any depth, in order. `rewrite` gives the statements that go before it.
pub fn rewrite_definitions(statements: &mut Vec<Stmt>, rewrite: &mut impl FnMut(Var, &mut Value) -> Vec<Stmt>) {
    for mut statement in std::mem::take(statements) {
        statement.children_mut().into_iter().for_each(|child| rewrite_definitions(child, rewrite));
        if let Stmt::Let(var, value) = &mut statement {
            statements.extend(rewrite(*var, value));
        }
        statements.push(statement);
    }
}

/// The variables that these statements name, at any depth and once for each mention.
pub fn mentioned(statements: &[Stmt]) -> impl Iterator<Item = Var> {
    walk(statements).into_iter().flat_map(Stmt::variables)
}

/// Whether one of these statements, at any depth, leaves the block.
pub fn leaves(statements: &[Stmt], label: Label) -> bool {
    walk(statements).iter().any(|statement| matches!(statement, Stmt::Break(to) if *to == label))
}

/// The blocks outside these statements that they can leave.
pub fn escapes(statements: &[Stmt]) -> BTreeSet<Label> {
    let all = walk(statements);
    let is_inner = |label: &Label| all.iter().any(|statement| matches!(statement, Stmt::Block(own, _) if own == label));
    let jumps = all.iter().filter_map(|statement| if let Stmt::Break(label) = statement { Some(*label) } else { None });
    jumps.filter(|label| !is_inner(label)).collect()
}

/// A copy of the statements, with these variables replaced.
pub fn renamed(statements: &[Stmt], names: &BTreeMap<Var, Var>) -> Vec<Stmt> {
    let mut copy = statements.to_vec();
    for statement in &mut copy {
        statement.variables_mut().into_iter().for_each(|var| *var = *names.get(var).unwrap_or(var));
        statement.children_mut().into_iter().for_each(|child| *child = renamed(child, names));
    }
    copy
}
