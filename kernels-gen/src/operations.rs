//! The operations of the kernel language. The runtime has a Rust function and an OpenCL C form under each name.
//! Those that only the passes for the vector form ask for have only vector code.

/// The statistic that an operation counts towards; the names are those of `hcv::Operation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Add,
    Multiply,
    Divide,
    Compare,
    Logic,
    Convert,
    Math,
    /// A read of a window or a table.
    Read,
    /// Costs nothing at run time.
    Free,
}

/// When an operation faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    None,
    /// Integer division by 0, or of the least value by -1.
    Divisor,
    /// The second operand exceeds the third.
    Bounds,
    /// A bad operand of any other kind.
    Operand,
    /// An offset beyond the radius, or an empty table.
    Read,
    /// Never, but it needs the cursor: for its position, or to hand a rare operand to the exact form.
    Cursor,
}

pub struct Operation {
    pub name: &'static str,
    pub operands: usize,
    pub kind: Kind,
    pub risk: Risk,
}

/// How the vector form calls an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    /// Every operand is a vector.
    Plain,
    /// The operands after the first stay scalars if all lanes share them, which allows faster code.
    Sharing,
    /// As `Sharing`, and the two operands may change places for that.
    Commuting,
    /// Every operand stays a scalar if all lanes share it.
    Operands,
    /// It has no vector code, so the scalar code runs for each lane.
    Lanes,
}

impl Operation {
    pub fn vector(&self) -> Vector {
        match self.name {
            "min" | "max" => Vector::Commuting,
            "div" | "rem" | "fast_div" | "div_euclid" | "rem_euclid" | "clamp" | "pow" | "powi" => Vector::Sharing,
            "shl" | "shr" | "wrapping_shl" | "wrapping_shr" => Vector::Sharing,
            "div_ceil" | "wrapping_div" | "wrapping_rem" | "is_multiple_of" => Vector::Sharing,
            "add" | "sub" | "mul" | "neg" | "abs" | "unsigned_abs" | "abs_diff" | "midpoint" => Vector::Plain,
            "saturating_add" | "saturating_sub" | "mul_add" | "fast_mul_add" | "fast_mul_sub" => Vector::Plain,
            "sqrt" | "recip" | "copysign" | "to_bits" | "from_bits" | "cast_signed" | "cast_unsigned" => Vector::Plain,
            "is_nan" | "is_finite" | "is_infinite" | "is_negative" | "is_positive" | "cast_like" => Vector::Plain,
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "and" | "or" | "xor" | "not" => Vector::Plain,
            "isqrt" | "total" | "least" | "greatest" | "if_less" | "if_greater" => Vector::Plain,
            "ensure" | "same_type" | "same_length" | "matches" | "outcome" | "renewed" => Vector::Plain,
            "holds" | "as_array" | "rebuilt" | "div_converted" => Vector::Plain,
            "item" => Vector::Operands,
            _ if matches!(self.kind, Kind::Convert | Kind::Math) => Vector::Plain,
            _ => Vector::Lanes,
        }
    }

    /// A type of number that this method takes as its operand at `index`.
    pub fn sample(&self, index: usize) -> &'static str {
        match self.name {
            "powi" | "saturating_add_signed" | "wrapping_add_signed" if index == 1 => "i32",
            "unsigned_abs" | "saturating_abs" | "saturating_neg" | "cast_unsigned" => "i32",
            "is_negative" | "is_positive" => "i32",
            "abs_diff" | "pow" | "isqrt" | "div_ceil" | "is_multiple_of" | "is_power_of_two" | "cast_signed" => "u32",
            "copysign" => "f32",
            name if self.kind == Kind::Logic || name.starts_with("saturating_") || name.starts_with("wrapping_") => {
                "u32"
            }
            _ => "f32",
        }
    }
}

macro_rules! operations {
    ($($kind:ident $operands:literal $risk:ident: $($name:ident)+;)+) => {
        &[$($(Operation { name: stringify!($name), operands: $operands, kind: Kind::$kind, risk: Risk::$risk },)+)+]
    };
}

/// What users call as methods.
static METHODS: &[Operation] = operations! {
    Add 1 None: abs unsigned_abs signum saturating_abs saturating_neg;
    Add 2 None: abs_diff saturating_add saturating_sub saturating_add_signed wrapping_add_signed midpoint;
    Multiply 1 None: to_degrees to_radians;
    Multiply 2 None: saturating_mul pow powi;
    Multiply 3 None: mul_add;
    Divide 1 None: recip sqrt;
    Divide 1 Operand: isqrt;
    Divide 2 None: is_multiple_of;
    Divide 2 Divisor: div_euclid rem_euclid div_ceil wrapping_div wrapping_rem;
    Compare 1 None: is_nan is_finite is_infinite is_normal is_sign_negative is_sign_positive is_negative is_positive
        is_power_of_two;
    Compare 2 None: min max;
    Compare 3 Bounds: clamp;
    Logic 1 None: count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones swap_bytes reverse_bits
        next_power_of_two;
    Logic 1 Operand: ilog2;
    Logic 2 None: rotate_left rotate_right wrapping_shl wrapping_shr copysign;
    Convert 1 None: floor ceil trunc fract round round_ties_even;
    Math 1 None: exp exp2 exp_m1 ln log2 log10 ln_1p asin acos atan sinh cosh tanh asinh acosh atanh cbrt;
    Math 1 Cursor: sin cos tan;
    Math 2 None: atan2 powf hypot log;
    Free 1 None: to_bits from_bits cast_signed cast_unsigned len width height depth;
};

/// What syntax lowers to.
static BUILT_IN: &[Operation] = operations! {
    Add 1 None: neg;
    Add 2 None: add sub total;
    Multiply 2 None: mul;
    Multiply 3 None: fast_mul_add fast_mul_sub div_converted;
    Divide 2 Divisor: div rem fast_div;
    Compare 2 None: eq ne lt le gt ge least greatest if_less if_greater;
    Logic 1 None: not;
    Logic 2 None: and or xor shl shr;
    Convert 1 None: cast convert add_nearly_half;
    Read 4 Read: read read_within read_near;
    Read 5 Read: read_along read_halved read_channel read_channel_within;
    Free 1 Cursor: pos_x;
    Free 2 Cursor: pos_x_modulo;
    Free 1 None: first_lane pos_y pos_z pos_width pos_height pos_depth;
    Free 1 Operand: range_step;
    Free 2 None: cast_like;
    Free 3 None: range_last;
    Compare 2 None: matches;
    Free 1 None: length holds as_array outcome;
    Free 1 Operand: ensure;
    Free 2 None: same_type same_length rebuilt renewed;
    Free 2 Operand: item;
};

pub fn method(name: &str) -> Option<&'static Operation> {
    match name {
        "wrapping_add" | "wrapping_sub" | "wrapping_mul" | "wrapping_neg" | "wrapping_abs" | "wrapping_pow" => {
            Some(named(&name["wrapping_".len()..]))
        }
        _ => METHODS.iter().find(|operation| operation.name == name),
    }
}

/// An operation that the compiler itself asks for.
pub fn named(name: &str) -> &'static Operation {
    BUILT_IN
        .iter()
        .chain(METHODS)
        .find(|operation| operation.name == name)
        .expect("the compiler names a real operation")
}
