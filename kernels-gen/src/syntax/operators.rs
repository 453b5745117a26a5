//! The operators that a user's type may have.

pub struct Operator {
    /// Of its trait.
    pub name: &'static str,
    /// Empty if it takes one operand.
    pub symbol: &'static str,
    /// What it does to numbers.
    pub operation: &'static str,
}

macro_rules! operators {
    ($($name:ident $symbol:literal $operation:ident,)+) => {
        &[$(Operator { name: stringify!($name), symbol: $symbol, operation: stringify!($operation) },)+]
    };
}

pub const OPERATORS: &[Operator] = operators! {
    Neg "" neg, Not "" not,
    Add "+" add, Sub "-" sub, Mul "*" mul, Div "/" div, Rem "%" rem,
    BitAnd "&" and, BitOr "|" or, BitXor "^" xor, Shl "<<" shl, Shr ">>" shr,
    AddAssign "+=" add, SubAssign "-=" sub, MulAssign "*=" mul, DivAssign "/=" div, RemAssign "%=" rem,
    BitAndAssign "&=" and, BitOrAssign "|=" or, BitXorAssign "^=" xor, ShlAssign "<<=" shl, ShrAssign ">>=" shr,
};
