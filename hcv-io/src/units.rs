//! Units of length, in millimetres.

pub const MICROMETRE: f64 = 1e-3;
pub const CENTIMETRE: f64 = 10.0;
pub const INCH: f64 = 25.4;

/// The millimetres in a unit, by its symbol or its name.
pub fn millimetres(unit: &str) -> Option<f64> {
    // OME tells the megametre and the petametre from smaller units by case alone.
    if matches!(unit.trim(), "Mm" | "Pm") {
        return None;
    }
    let mut name = unit.trim().to_lowercase();
    // A Latin-1 byte has become U+FFFD, and micro is the only prefix that is not ASCII.
    for micro in ["µ", "μ", "âµ", "\u{fffd}", "\\u00b5", "\\u03bc", "\\xb5", "&#181;", "&micro;"].into_iter().rev()
    {
        name = name.replace(micro, "u");
    }
    let name = name.replace("metre", "meter").replace([' ', '-', '.'], "");
    Some(match name.strip_suffix('s').filter(|singular| singular.len() > 2).unwrap_or(&name) {
        "pm" | "picometer" => 1e-9,
        "å" | "\\u00c5" | "\\u212b" | "angstrom" | "ångström" | "angstroem" => 1e-7,
        "nm" | "nanometer" => 1e-6,
        "um" | "micron" | "micrometer" | "mikrometer" | "umeter" => MICROMETRE,
        "mm" | "millimeter" => 1.0,
        "cm" | "centimeter" => CENTIMETRE,
        "dm" | "decimeter" => 100.0,
        "m" | "meter" => 1e3,
        "km" | "kilometer" => 1e6,
        "thou" => INCH / 1000.0,
        "in" | "inch" | "inche" => INCH,
        "ft" | "foot" | "feet" => 12.0 * INCH,
        _ => return None,
    })
}
