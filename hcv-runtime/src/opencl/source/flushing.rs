//! The operations that can give a denormal, for a runtime that flushes them. OpenCL's own option is only a hint.

use super::module::Module;
use super::patterns::Pattern;
use super::types::{self, number_name, unsigned_name};
use crate::base::float_mode::{Denormals, FLUSHES_BEFORE_ROUNDING};
use crate::data::number::Number;
use crate::kernel::ir::{Literal, Op};

const NARROWED: &str = "double scaled = $a * 0x1p64; float result = convert_float_rte($a), near = convert_float_rte(scaled); \
     return fabs(result) <= FLT_MIN ? least_or_zero_float(result, near, 0x1p-62f, scaled < near ? -1 : scaled > near) : result;";

impl Module {
    /// `None` where the plain pattern serves.
    pub(super) fn flushing(&mut self, op: Op, from: Number, to: Number) -> Option<Pattern> {
        if self.denormals == Denormals::Kept || !to.is_float() {
            return None;
        }
        let scaled = |single: f32, double: f64| {
            let factor = types::literal(to, Literal::Float(single, double));
            Pattern::Expression(format!("flushed_product_$R($a, {factor})"))
        };
        let pattern = match op {
            Op::Add | Op::Total => Pattern::expression("flushed_$R($a + $b)"),
            Op::Sub => Pattern::expression("flushed_$R($a - $b)"),
            Op::Mul => Pattern::expression("flushed_product_$R($a, $b)"),
            Op::Div => Pattern::expression("flushed_quotient_$R($a, $b)"),
            Op::FastDiv if to == Number::F64 => Pattern::expression("flushed_quotient_$R($a, $b)"),
            Op::FastDiv => Pattern::expression("flushed_$R(native_divide($a, $b))"),
            Op::Recip => Pattern::expression("flushed_quotient_$R(1, $a)"),
            Op::MulAdd | Op::FastMulAdd => Pattern::expression("flushed_fma_$R($a, $b, $c)"),
            Op::FastMulSub => Pattern::expression("flushed_fma_$R($a, $b, -$c)"),
            Op::Rem => Pattern::expression("flushed_$R(fmod($a, $b))"),
            Op::FromBits => Pattern::expression("flushed_$R(as_$R(($T)$a))"),
            Op::ToDegrees => scaled(1f32.to_degrees(), 1f64.to_degrees()),
            Op::ToRadians => scaled(1f32.to_radians(), 1f64.to_radians()),
            Op::RemEuclid => {
                Pattern::body("$T r = flushed_$R(fmod($a, $b)); return r < 0 ? flushed_$R(r + fabs($b)) : r;")
            }
            Op::DivEuclid => Pattern::body(
                "$T q = flushed_quotient_$R($a, $b); q = fabs(q) < 0x1p52f ? trunc(q) : q; \
                 return flushed_$R(fmod($a, $b)) < 0 ? ($b > 0 ? q - 1 : q + 1) : q;",
            ),
            Op::Midpoint => Pattern::body(
                "$T sum = flushed_$R($a + $b); return isfinite(sum) ? flushed_product_$R(sum, 0.5f) : $a * ($T)0.5f + $b * ($T)0.5f;",
            ),
            Op::Powi => Pattern::body(
                "$T product = 1; for (uint rest = ((uint)$b ^ $b >> 31) + ($b < 0); rest != 0; rest >>= 1, $a = flushed_product_$R($a, $a)) \
                 if (rest & 1) product = flushed_product_$R(product, $a); return $b < 0 ? flushed_quotient_$R(1, product) : product;",
            ),
            _ if op.is_cast() && (from, to) == (Number::F64, Number::F32) => Pattern::body(NARROWED),
            _ => return None,
        };
        self.define_flushing(to, FLUSHES_BEFORE_ROUNDING);
        Some(pattern)
    }

    fn define_flushing(&mut self, number: Number, before_rounding: bool) {
        self.define(format!("flushed_{}", number_name(number)), |module, _| {
            let (least, scale) = if number == Number::F32 { ("FLT_MIN", "0x1p64f") } else { ("DBL_MIN", "0x1p512") };
            let quotient = |a: &str| module.quotient(number, a, "b");
            let [plain, scaled] = ["a", "a * SCALE"].map(quotient);
            include_str!("flushing.cl")
                .replace("QUOTIENT(a, b)", &plain)
                .replace("QUOTIENT(a * SCALE, b)", &scaled)
                .replace("BEFORE_ROUNDING", if before_rounding { "1" } else { "0" })
                .replace("REAL", number_name(number))
                .replace("BITS", unsigned_name(number.size()))
                .replace("LEAST", least)
                .replace("SCALE", scale)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Division, Source};
    use super::*;
    use crate::opencl::discovery::all_devices;
    use crate::opencl::programs::tests::counts_of;

    /// An `f64` holds these products exactly, and these sums where they are near the least `f32`.
    const KERNEL: &str = "
        INLINE uint mixed(uint bits) { bits = (bits ^ bits >> 16) * 0x9e3779b1u; return (bits ^ bits >> 15) * 0x85ebca6bu; }
        INLINE int differs(float found, double exact) {
            int is_tiny = EARLY ? fabs(exact) < FLT_MIN : fabs((float)(exact * 0x1p64)) < 0x1p-62f;
            return as_uint(found) != as_uint(is_tiny ? copysign(0.0f, (float)exact) : (float)exact);
        }
        __kernel void unit(__global uint* wrong, uint step) {
            const uint one = mixed(get_global_id(0) * step), two = mixed(one), three = mixed(two);
            const float b = as_float(0x3e800000u + one % 0x800000u | two & 0x80000000u);
            const float a = as_float(as_uint(FLT_MIN / b) + three % 5 - 2), c = as_float(0x00800000u + two % 0x1000000u);
            if (differs(flushed_product_float(a, b), (double)a * b)) atomic_inc(wrong);
            const float by = as_float(0x40000000u + one % 4 * 0x400000u - two % 2), top = as_float(as_uint(FLT_MIN * by) - three % 2);
            if (differs(flushed_quotient_float(top, -by), (double)top / -by)) atomic_inc(wrong + 1);
            const float part = as_float(as_uint((c + FLT_MIN) / b) + three % 3 - 1);
            if (differs(flushed_fma_float(part, b, -c), (double)part * b - c)) atomic_inc(wrong + 2);
            if (flushed_product_float(a, b) == 0 && (float)((double)a * b) == FLT_MIN) atomic_inc(wrong + 3);
        }";

    #[test]
    fn results_at_the_edge_are_flushed_as_x86_and_as_arm_do() {
        for driver in all_devices().into_iter().filter(|driver| driver.has_denormals && driver.has_doubles) {
            for before_rounding in [false, true] {
                let mut module = Module::new(driver.remedies.clone(), Division::Exact);
                (module.has_exact_division, module.needs.doubles) = (driver.has_exact_division, true);
                module.define_flushing(Number::F32, before_rounding);
                let text = module.finish() + &KERNEL.replace("EARLY", &u8::from(before_rounding).to_string());
                let [wrong @ .., telling] = counts_of(driver, &Source { text, has_finish: false }, 1 << 16, 1);
                assert!(wrong == [0; 3] && telling > 100, "{wrong:?} and {telling} on {}", driver.name());
            }
        }
    }
}
