//! The planner and both back ends, against plain loops and by counting what they do.
//!
//! A wider OpenCL matrix, which is meant for a GPU, runs with `cargo test --release --test runtime -- --ignored`.

mod runtime {
    mod case;
    mod devices;
    mod kernels;
    mod pipelines;
    mod plain;
    mod same_bits;
}
