//! The models that tune a unit and predict its time, and the store that they learn from.

// Its types are public only under the hidden module.
#![allow(missing_docs)]

pub mod profile;
pub mod record;

pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The lower of the two middle values, for an even count: a spike is always upwards.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}
