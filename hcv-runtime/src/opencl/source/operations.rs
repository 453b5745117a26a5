//! The OpenCL C meaning of every operation of the kernel language. `kernel::ops` has the same list in Rust.
//!
//! In a pattern, `$a`, `$b` and `$c` are the operands, `$T` the type of the first, `$V` the type that holds it, `$U` the unsigned type of its width,
//! `$W` an unsigned type that C does not promote, and `$R` the type of the result. A pattern that returns is the body
//! of a function. Signed overflow is undefined in C, so integers are added and multiplied as `$W`.

use super::module::Module;
use super::types;
use super::types::{Place, number_name, unsigned_name};
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::ops::math_code;

/// An operation on a longer array is a loop: written out, it can take a driver many minutes to build.
const LONGEST_WRITTEN_OUT: usize = 64;

fn any_pattern(name: &str) -> Option<&'static str> {
    Some(match name {
        "eq" => "$a == $b",
        "ne" => "$a != $b",
        "lt" => "$a < $b",
        "le" => "$a <= $b",
        "gt" => "$a > $b",
        "ge" => "$a >= $b",
        "and" => "$a & $b",
        "or" => "$a | $b",
        "xor" => "$a ^ $b",
        "clamp" => "*fault |= !($b <= $c); $V raised = $a < $b ? $b : $a; return raised > $c ? $c : raised;",
        _ => return None,
    })
}

fn integer_pattern(name: &str, number: Number) -> &'static str {
    let is_signed = number.is_signed();
    macro_rules! dividing {
        ($rest:literal) => {
            concat!("if ($b == 0 || ($MIN != 0 && $a == $MIN && $b == ($T)-1)) { *fault = 1; return 0; } ", $rest)
        };
    }
    match name {
        "add" | "total" | "wrapping_add_signed" => "wrap_$T(($W)$a + ($W)$b)",
        "sub" => "wrap_$T(($W)$a - ($W)$b)",
        "mul" => "wrap_$T(($W)$a * ($W)$b)",
        "mul_in_sum" => "($V)(($W)$a * ($W)$b)",
        "neg" => "wrap_$T(-($W)$a)",
        "fast_mul_add" => "wrap_$T(($W)$a * ($W)$b + ($W)$c)",
        "fast_mul_sub" => "wrap_$T(($W)$a * ($W)$b - ($W)$c)",
        "div" | "fast_div" => dividing!("return $a / $b;"),
        "rem" => dividing!("return $a % $b;"),
        "div_euclid" => dividing!("$T q = $a / $b; return $a % $b < 0 ? ($b > 0 ? q - 1 : q + 1) : q;"),
        "rem_euclid" => {
            dividing!("$T r = $a % $b; return r < 0 ? ($T)(($W)r + ($MIN != 0 ? magnitude(($W)$b) : $b)) : r;")
        }
        "div_ceil" => dividing!("return $a / $b + ($a % $b != 0);"),
        "wrapping_div" => {
            "*fault |= $b == 0; return $b == 0 ? 0 : $MIN != 0 && $b == ($T)-1 ? ($T)veiled_$W(-($W)$a) : $a / $b;"
        }
        "wrapping_rem" => "*fault |= $b == 0; return $b == 0 || ($MIN != 0 && $b == ($T)-1) ? 0 : $a % $b;",
        "is_multiple_of" => "$b == 0 ? $a == 0 : $a % $b == 0",
        "min" | "least" => "min(($V)$a, ($V)$b)",
        "max" | "greatest" => "max(($V)$a, ($V)$b)",
        "midpoint" if is_signed => {
            "$T floor = ($a & $b) + (($a ^ $b) >> 1); return floor + (floor < 0 ? ($a ^ $b) & 1 : 0);"
        }
        "midpoint" => "($a & $b) + (($a ^ $b) >> 1)",
        "abs" | "unsigned_abs" => "wrap_$R(magnitude(($W)$a))",
        "abs_diff" if is_signed => "wrap_$R(($W)max(($V)$a, ($V)$b) - ($W)min(($V)$a, ($V)$b))",
        "abs_diff" => "wrap_$R($a < $b ? ($W)$b - ($W)$a : ($W)$a - ($W)$b)",
        "signum" => "($a > 0) - ($a < 0)",
        "is_negative" => "$a < 0",
        "is_positive" => "$a > 0",
        // NVIDIA's assembler folds a negation into its own saturation of an `int`, and so does not wrap it first.
        "saturating_add" if number == Number::I32 => {
            "int sum = (uint)$a + $b; return (($a ^ sum) & ($b ^ sum)) < 0 ? $a >> 31 ^ INT_MAX : sum;"
        }
        "saturating_sub" if number == Number::I32 => {
            "int rest = (uint)$a - $b; return (($a ^ rest) & ($a ^ $b)) < 0 ? $a >> 31 ^ INT_MAX : rest;"
        }
        "saturating_add" => "add_sat(($T)$a, ($T)$b)",
        "saturating_sub" => "sub_sat(($T)$a, ($T)$b)",
        "saturating_neg" => "$a == $MIN ? $MAX : -$a",
        "saturating_abs" => "min(magnitude(($W)$a), ($W)$MAX)",
        "saturating_add_signed" => "$b < 0 ? sub_sat(($T)$a, ($T)veiled_$W(-($W)$b)) : add_sat(($T)$a, ($T)$b)",
        "saturating_mul" if is_signed => {
            "$T low = ($T)veiled_$W(($W)$a * ($W)$b); return mul_hi($a, $b) == (low < 0 ? -1 : 0) ? low : ($a < 0) != ($b < 0) ? $MIN : $MAX;"
        }
        "saturating_mul" => "return mul_hi($a, $b) == 0 ? ($T)(($W)$a * ($W)$b) : $MAX;",
        "pow" => {
            "$W product = 1, square = $a; for (; $b != 0; $b >>= 1, square *= square) if ($b & 1) product *= square; return product;"
        }
        "isqrt" => {
            "*fault |= $a < 0; $W root = 0; for (int bit = $BITS / 2 - 1; bit >= 0; bit--) { $W next = root | ($W)1 << bit; \
             if (next * next <= ($U)$a) root = next; } return root;"
        }
        "ilog2" => "*fault |= $a < 1; return $BITS - 1 - clz(($U)$a);",
        "not" => "wrap_$T(~$a)",
        "shl" | "wrapping_shl" => "wrap_$T(($W)$a << ($b & ($BITS - 1)))",
        "shr" | "wrapping_shr" => "$a >> ($b & ($BITS - 1))",
        "rotate_left" => "($T)rotate(($U)$a, ($U)($b & ($BITS - 1)))",
        "rotate_right" => "($T)rotate(($U)$a, ($U)(-$b & ($BITS - 1)))",
        "count_ones" => "popcount(($U)$a)",
        "count_zeros" => "popcount(($U)~$a)",
        "leading_zeros" => "clz(($U)$a)",
        "leading_ones" => "clz(($U)~$a)",
        "trailing_zeros" => "popcount(($U)(~($W)$a & (($W)$a - 1)))",
        "trailing_ones" => "popcount(($U)(($W)$a & ~(($W)$a + 1)))",
        "swap_bytes" => {
            "$W r = 0; UNROLL for (int i = 0; i < $BITS; i += 8) r = r << 8 | (($W)$a >> i & 255); return r;"
        }
        "reverse_bits" => "$W r = 0; UNROLL for (int i = 0; i < $BITS; i++) r = r << 1 | (($W)$a >> i & 1); return r;",
        "is_power_of_two" => "popcount(($U)$a) == 1",
        "next_power_of_two" => "$a <= 1 ? 1 : ($T)((($T)$MAX >> clz(($T)($a - 1))) + 1)",
        "cast_signed" | "cast_unsigned" => "wrap_$R($a)",
        "from_bits" => "as_$R(($T)$a)",
        "range_step" => "*fault |= $a == 0; return $a == 0 ? 1 : $a;",
        "range_last" => {
            "$W distance = ($U)($a <= $b ? ($W)$b - ($W)$a : ($W)$a - ($W)$b) / $c * $c; \
             return $a <= $b ? ($W)$a + distance : veiled_$W(($W)$a - distance);"
        }
        _ => unreachable!("rustc allows no `{name}` on integers"),
    }
}

fn float_pattern(name: &str, is_single: bool) -> &'static str {
    match name {
        "add" | "total" => "$a + $b",
        "sub" => "$a - $b",
        "mul" | "mul_in_sum" => "$a * $b",
        "fast_div" if is_single => "native_divide($a, $b)",
        "div" | "fast_div" => "$a / $b",
        "neg" => "-$a",
        "rem" => "fmod($a, $b)",
        "div_euclid" => "$T q = ROUNDED(trunc, $a / $b); return fmod($a, $b) < 0 ? ($b > 0 ? q - 1 : q + 1) : q;",
        "rem_euclid" => "$T r = fmod($a, $b); return r < 0 ? r + fabs($b) : r;",
        "mul_add" | "fast_mul_add" => "fma($a, $b, $c)",
        "fast_mul_sub" => "fma($a, $b, -$c)",
        "min" | "least" => "return $a == $b ? as_$T(as_$U($a) | as_$U($b)) : $a < $b || $b != $b ? $a : $b;",
        "max" | "greatest" => "return $a == $b ? as_$T(as_$U($a) & as_$U($b)) : $a > $b || $b != $b ? $a : $b;",
        "midpoint" => "$T sum = $a + $b; return isfinite(sum) ? sum * ($T)0.5f : $a * ($T)0.5f + $b * ($T)0.5f;",
        "abs" => "as_$T(without_sign(as_$U($a)))",
        "signum" => "$a != $a ? $a : copysign(($T)1, $a)",
        "copysign" => "as_$T(without_sign(as_$U($a)) | as_$U($b) >> ($BITS - 1) << ($BITS - 1))",
        "sqrt" => "sqrt($a)",
        "recip" => "($T)1 / $a",
        "floor" => "ROUNDED(floor, $a)",
        "ceil" => "ROUNDED(ceil, $a)",
        "trunc" => "ROUNDED(trunc, $a)",
        "fract" => "$a - ROUNDED(trunc, $a)",
        "round" => {
            "$T whole = ROUNDED(trunc, $a); return fabs($a - whole) >= ($T)0.5f ? whole + copysign(($T)1, $a) : whole;"
        }
        "round_ties_even" => "ROUNDED(rint, $a)",
        "to_degrees" => "$a * $DEGREES",
        "to_radians" => "$a * $RADIANS",
        "to_bits" if is_single => "bits_of($a)",
        "to_bits" => "as_$U($a)",
        "is_nan" => "$a != $a",
        "is_finite" => "isfinite($a) != 0",
        "is_infinite" => "isinf($a) != 0",
        "is_normal" => "isnormal($a) != 0",
        "is_sign_negative" => "as_$U($a) >> ($BITS - 1)",
        "is_sign_positive" => "!(as_$U($a) >> ($BITS - 1))",
        "powi" => {
            "$T product = 1; for (uint rest = magnitude((uint)$b); rest != 0; rest >>= 1, $a *= $a) if (rest & 1) product *= $a; \
             return $b < 0 ? 1 / product : product;"
        }
        _ => unreachable!("rustc allows no `{name}` on floats"),
    }
}

fn cast_pattern(from: Number, to: Number) -> &'static str {
    match (from.is_float(), to.is_float()) {
        // Devices disagree about NaN, whatever the specification says, so it never reaches their conversion.
        (true, false) if !to.is_signed() && to.size() < 4 => "(int)fmin(fmax($a, ($T)0), ($T)($R)-1)",
        // NVIDIA's assembler can lose the sign of a direct conversion to a narrow integer.
        (true, false) if to == Number::I16 => "$a != $a ? 0 : (int)fmin(fmax($a, ($T)SHRT_MIN), ($T)SHRT_MAX)",
        (true, false) if to == Number::I8 => "$a != $a ? 0 : (int)fmin(fmax($a, ($T)CHAR_MIN), ($T)CHAR_MAX)",
        // It can also drop the saturation of a chosen -1.
        (true, false) if !to.is_signed() => "$a > 0 ? convert_$R_sat_rtz($a) : 0",
        (true, false) => "$a != $a ? 0 : convert_$R_sat_rtz($a)",
        (false, true) if from.size() < 4 => "($R)$a",
        (_, true) => "convert_$R_rte(($T)$a)",
        (false, false) if to.size() == 2 && from == Number::U8 => "$a",
        (false, false) if from.is_signed() && from.size() < 8 && to.size() == 8 => "wrap_$R(extended_to_long($a))",
        (false, false) => "wrap_$R($a)",
    }
}

pub type Operand = (String, &'static Ty);

impl Module {
    /// An expression for one operation.
    pub fn operation(&mut self, name: &str, result: &'static Ty, operands: &[Operand], place: Place) -> String {
        let operands = &self.guarded(name, result, operands);
        let (first, ty) = (&operands[0].0, operands[0].1);
        let arguments = String::from_iter(operands.iter().map(|(text, _)| format!("{text}, ")));
        let number = ty.number();
        if let Some(codes) = math_code(name) {
            return format!(
                "{}({arguments}fault)",
                self.function(codes[usize::from(number == Number::F64)], Place::Private)
            );
        }
        let pattern = match (name, &ty.form) {
            ("read" | "read_within", _) => return format!("{name}_{}({arguments}fault)", self.ty(ty, place)),
            ("len", _) => return format!("{}ul", ty.length()),
            (_, Form::Table(_)) => return format!("{first}.image.{name}"),
            (_, Form::Pos) => return format!("{first}.{}", name.trim_start_matches("pos_")),
            ("cast" | "convert", _) if ty == result => return first.clone(),
            (_, Form::Array(..) | Form::Tuple(_)) => &self.by_parts(name, result, ty),
            ("cast" | "cast_like" | "convert", _) => cast_pattern(number, result.number()),
            ("not", Form::Bool) => "!$a",
            // `byte_of` hides a byte's range from the compiler, which would mask each result that a tuple holds.
            ("min", Form::Number(Number::U8)) => "(int)min((uint)wrap_uchar($a), (uint)wrap_uchar($b))",
            ("max", Form::Number(Number::U8)) => "(int)max((uint)wrap_uchar($a), (uint)wrap_uchar($b))",
            _ => any_pattern(name).unwrap_or_else(|| match number.is_float() {
                true => float_pattern(name, number == Number::F32),
                false => integer_pattern(name, number),
            }),
        };
        self.needs.exact_division |= number == Number::F32 && (pattern.contains('/') || name == "sqrt");
        let (result_name, type_name) = (self.plain(result), self.plain(ty));
        let body = fill_types(pattern, number, &type_name, &result_name).replace("$V", &self.held(ty, place));
        let with = |texts: &[&str]| {
            ["$a", "$b", "$c"].iter().zip(texts).fold(body.clone(), |body, (hole, text)| body.replace(hole, text))
        };
        if !pattern.contains("return ") {
            return with(&Vec::from_iter(operands.iter().map(|(text, _)| text.as_str())));
        }
        let parameters = operands.iter().zip(["a", "b", "c"]).map(|((_, ty), name)| {
            format!("{} {name}, ", if pattern.contains("$V") { self.held(ty, place) } else { self.plain(ty) })
        });
        let (parameters, body) = (String::from_iter(parameters), with(&["a", "b", "c"]));
        let suffix = if name == "convert" { format!("_to_{result_name}") } else { String::new() };
        let result_name = if pattern.contains("$V") { self.held(result, place) } else { result_name };
        let function = self.define(format!("{name}_{type_name}{suffix}"), |_, name| {
            format!("INLINE {result_name} {name}({parameters}int* fault) {{\n    {body}\n}}")
        });
        format!("{function}({arguments}fault)")
    }

    /// The pattern of an operation on arrays or tuples.
    fn by_parts(&mut self, name: &str, result: &'static Ty, ty: &'static Ty) -> String {
        let is_looped = matches!(ty.form, Form::Array(_, length) if length > LONGEST_WRITTEN_OUT);
        let each = match is_looped {
            true => format!("_Pragma(\"unroll 1\") for (int i = 0; i < {}; i++) ", ty.length()),
            false => String::new(),
        };
        let parts = |ty: &'static Ty| match ty.form {
            Form::Tuple(fields) => {
                fields.iter().enumerate().map(|(index, &(ty, _))| (format!(".f{index}"), ty)).collect()
            }
            _ if is_looped => vec![(".e[i]".into(), ty.part(0))],
            _ => Vec::from_iter((0..ty.length()).map(|index| (format!(".e[{index}]"), ty.part(0)))),
        };
        let mut apply = |name, result, (path, ty): &(String, &'static Ty)| {
            self.operation(name, result, &[(format!("$a{path}"), *ty), (format!("$b{path}"), *ty)], Place::Private)
        };
        let (own, results) = (parts(ty), parts(result));
        if let Form::Bool = result.form {
            // The first parts that differ decide.
            let steps = own
                .iter()
                .map(|part| format!("if ({}) return {}; ", apply("ne", result, part), apply(name, result, part)));
            return format!(
                "{each}{}return {};",
                String::from_iter(steps),
                u8::from(matches!(name, "eq" | "le" | "ge"))
            );
        }
        let value = |(part, (path, _)): (&(String, &'static Ty), &(String, _))| match name {
            "convert" => format!("r{path} = $a{}; ", part.0),
            _ => format!("r{path} = {}; ", apply(name, part.1, part)),
        };
        format!("$R r; {each}{}return r;", String::from_iter(own.iter().zip(&results).map(value)))
    }
}

fn fill_types(pattern: &str, number: Number, ty: &str, result: &str) -> String {
    let (size, bits) = (number.size(), 8 * number.size() as u32);
    let limits =
        if number.is_signed() { [-(1i128 << (bits - 1)), (1 << (bits - 1)) - 1] } else { [0, (1 << bits) - 1] };
    let [least, most] = limits.map(|limit| types::integer(number, limit));
    let [degrees, radians] = match number {
        Number::F32 => [1f32.to_degrees(), 1f32.to_radians()].map(|factor| format!("{factor:?}f")),
        _ => [1f64.to_degrees(), 1f64.to_radians()].map(|factor| format!("{factor:?}")),
    };
    let wide = number_name(if size == 8 { Number::U64 } else { Number::U32 });
    let holes = [
        ("$DEGREES", &*degrees),
        ("$RADIANS", &radians),
        ("$BITS", &bits.to_string()),
        ("$MIN", &least),
        ("$MAX", &most),
        ("$T", ty),
        ("$U", unsigned_name(size)),
        ("$W", wide),
        ("$R", result),
    ];
    holes.iter().fold(pattern.to_owned(), |text, (hole, value)| text.replace(hole, value))
}
