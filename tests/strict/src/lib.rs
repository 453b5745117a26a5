//! Generated code must raise no warning here, under `cargo clippy` or `cargo doc`.

#![forbid(unsafe_code, unused_must_use, clippy::unwrap_used, clippy::undocumented_unsafe_blocks)]
#![deny(warnings, missing_docs, clippy::pedantic)]
#![deny(
    missing_debug_implementations,
    rust_2018_compatibility,
    unreachable_pub,
    unused,
    unused_qualifications,
    unused_results
)]

pub mod helpers;
pub mod kernels;
pub mod types;
pub mod without_prelude;
