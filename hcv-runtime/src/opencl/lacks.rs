//! What a device lacks, and what would let it run the work all the same.

use super::driver::Driver;
use super::source::accumulator_bytes;
use crate::base::error::Result;
use crate::base::float_mode::Denormals;
use crate::data::number::Number;
use crate::graph::underflow::first_risk;
use crate::graph::{Stage, Work};
use crate::kernel::code::Code;

const FLUSH: &str = "set HCV_FLUSH_DENORMALS=1, or mark the kernel `fast_math`";

/// A sentence for each feature that the device lacks.
pub fn of_device(driver: &Driver) -> Vec<String> {
    let denormals = format!("`f32` denormals: a kernel that may meet one needs the CPU, unless you {FLUSH}");
    let features = [
        (driver.has_ieee_singles, "infinities or rounding to nearest: a kernel with an `f32` needs the CPU"),
        (driver.has_denormals, &denormals),
        (driver.has_exact_division, "exact division and roots: they are computed from `fma`, with the same bits"),
        (driver.has_doubles, "`f64`: a kernel with one needs the CPU, so use `f32`"),
        (driver.has_wide_atomics, "64-bit atomics: 64-bit items `by_key` need the CPU, so use 32 bits"),
    ];
    features.into_iter().filter(|(has_it, _)| !has_it).map(|(_, lack)| lack.into()).collect()
}

/// Why the device cannot give this work's exact bits, as the end of a sentence about the device.
pub fn for_work(driver: &Driver, denormals: Denormals, work: &Work) -> Result<Option<String>> {
    for stage in &work.graph.stages {
        let keyed = stage.kernel.reduction.as_ref().filter(|_| stage.is_keyed());
        let (feature, remedy) = if !driver.has_doubles && uses(stage, Number::F64) {
            ("`f64`", "use `f32`, or the CPU")
        } else if !driver.has_ieee_singles && uses(stage, Number::F32) {
            ("infinities or rounding to nearest", "use integers, or the CPU")
        } else if !driver.has_wide_atomics && keyed.is_some_and(|keyed| accumulator_bytes(keyed.item) == 8) {
            ("64-bit atomics", "use items of 32 bits, or the CPU")
        } else {
            continue;
        };
        return Ok(Some(format!("lacks {feature}, which `{}` needs; {remedy}", stage.kernel.name())));
    }
    let may_differ = !driver.has_denormals && denormals == Denormals::Kept;
    let risk = if may_differ { first_risk(work)? } else { None };
    Ok(risk.map(|stage| format!("lacks `f32` denormals, which `{}` may meet; {FLUSH}", stage.kernel.name())))
}

fn uses(stage: &Stage, number: Number) -> bool {
    fn in_code(code: &Code, number: Number) -> bool {
        code.types.iter().any(|ty| ty.holds(number)) || code.helpers.iter().any(|helper| in_code(helper, number))
    }
    in_code(stage.kernel.code, number) || stage.kernel.any_reduction().is_some_and(|own| in_code(own.combiner, number))
}
