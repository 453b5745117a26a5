//! The operations on floats that divide or take a root. A device that only approximates those of `f32` gets its own.

use super::module::Module;
use super::patterns::Pattern;
use crate::data::number::Number;
use crate::kernel::ir::Op;

const DEFINITIONS: &str = include_str!("division.cl");

impl Module {
    /// `None` for any other operation or type.
    pub(super) fn dividing(&mut self, op: Op, number: Number) -> Option<Pattern> {
        Some(match op {
            _ if !number.is_float() => return None,
            Op::FastDiv if number == Number::F32 => Pattern::expression("native_divide($a, $b)"),
            Op::Div | Op::FastDiv => Pattern::Expression(self.quotient(number, "$a", "$b")),
            Op::Recip => Pattern::Expression(self.quotient(number, "($T)1", "$a")),
            Op::Sqrt => Pattern::expression(if self.divides_by_fma(number) { "exact_root($a)" } else { "sqrt($a)" }),
            Op::DivEuclid => Pattern::Body(format!(
                "$T q = trunc({}); return fmod($a, $b) < 0 ? ($b > 0 ? q - 1 : q + 1) : q;",
                self.quotient(number, "$a", "$b")
            )),
            Op::Powi => Pattern::Body(format!(
                "$T product = 1; for (uint rest = $b < 0 ? -(uint)$b : (uint)$b; rest != 0; rest >>= 1, $a *= $a) \
                 if (rest & 1) product *= $a; return $b < 0 ? {} : product;",
                self.quotient(number, "1", "product")
            )),
            _ => return None,
        })
    }

    pub(super) fn quotient(&mut self, number: Number, a: &str, b: &str) -> String {
        if self.divides_by_fma(number) { format!("exact_quotient({a}, {b})") } else { format!("{a} / {b}") }
    }

    /// If so, it also defines the functions for that.
    fn divides_by_fma(&mut self, number: Number) -> bool {
        let is_own = number == Number::F32 && !self.has_exact_division;
        if is_own {
            self.define("exact_quotient".into(), |_, _| DEFINITIONS.into());
        }
        is_own
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Division, Source};
    use super::*;
    use crate::opencl::discovery::all_devices;
    use crate::opencl::programs::tests::counts_of;

    /// Each estimate is moved by up to 4 units. The device's own exact operations are the reference.
    const KERNEL: &str = "
        INLINE int differ(float a, float b) { return as_uint(a) != as_uint(b) && (a == a || b == b); }
        __kernel void unit(__global uint* wrong, uint step) {
            const uint bits = get_global_id(0) * step, other = mixed(bits), third = mixed(other);
            const float v = as_float(bits);
            // A divisor that is a power of two, or nearly, makes ties among denormals.
            const float by = as_float(third % 4 ? other : (other & 0xff800000u) + third / 4 % 3 - 1);
            if (differ(exact_root(v), sqrt(v))) atomic_inc(wrong);
            if (differ(exact_quotient(1.0f, v), 1.0f / v)) atomic_inc(wrong + 1);
            if (differ(exact_quotient(v, by), v / by)) atomic_inc(wrong + 2);
            const float edges[] = { 0.0f, -0.0f, INFINITY, -INFINITY, NAN, 0x1p-149f, MAXFLOAT, 3.0f };
            const float a = edges[other % 8], b = third & 8 ? edges[third % 8] : v;
            if (differ(exact_quotient(a, b), a / b) || differ(exact_quotient(b, a), b / a)) atomic_inc(wrong + 3);
            if (differ(exact_root(a), sqrt(a))) atomic_inc(wrong);
        }";
    const ESTIMATE: &str = "
        INLINE uint mixed(uint bits) { bits = (bits ^ bits >> 16) * 0x9e3779b1u; return (bits ^ bits >> 15) * 0x85ebca6bu; }
        #define ESTIMATE(value) as_float(as_int(value) + (int)(mixed(as_uint(value)) >> 8) % 9 - 4)\n";

    fn assert_exact(count: usize, step: u32, only_on_gpus: bool) {
        let devices = all_devices().into_iter().filter(|driver| driver.has_exact_division);
        for driver in devices.filter(|driver| driver.is_gpu() || !only_on_gpus) {
            let prelude = Module::new(driver.remedies.clone(), Division::Exact).finish();
            let text = [&prelude, ESTIMATE, DEFINITIONS, KERNEL].concat();
            let wrong = counts_of(driver, &Source { text, has_finish: false }, count, step);
            assert_eq!(wrong, [0; 4], "roots, inverses, quotients and edges on {}", driver.name());
            println!("{count} inputs are exact on {}", driver.name());
        }
    }

    #[test]
    fn a_sample_is_correctly_rounded() {
        assert_exact(1 << 20, 4099, false);
    }

    #[test]
    #[ignore = "it needs a GPU"]
    fn every_root_and_inverse_and_as_many_quotients_are_correctly_rounded() {
        assert_exact(1 << 32, 1, true);
    }
}
