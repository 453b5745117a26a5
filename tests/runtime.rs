//! The planner and both back ends, against plain loops and by counting what they do.
//!
//! A wider OpenCL matrix, which is meant for a GPU, runs with `cargo test --release --test runtime -- --ignored`.

mod runtime {
    mod arithmetic;
    mod blocks;
    mod borrowing;
    mod cancelling;
    mod case;
    mod child;
    mod combiners;
    mod conversions;
    mod devices;
    #[cfg(target_os = "linux")]
    mod driver_failures;
    mod environment;
    mod faults;
    #[cfg(target_arch = "x86_64")]
    mod float_mode;
    mod flushing;
    mod fusion;
    mod host_stages;
    mod kernels;
    mod large_pixels;
    mod limits;
    mod lines;
    mod lists;
    #[cfg(target_os = "linux")]
    mod oclgrind;
    #[cfg(target_os = "linux")]
    mod other_gpus;
    mod pipelines;
    mod planning;
    mod program_cache;
    mod random_graphs;
    mod regions;
    #[cfg(target_os = "linux")]
    mod remedies;
    mod reshaping;
    mod same_bits;
    mod slabs;
    mod slow_lines;
    mod sources;
    mod splits;
    mod stacks;
    mod streams;
    mod survival;
    mod table_copies;
    mod table_rows;
    mod table_runs;
    mod thin_images;
    mod threads;
    mod transfers;
    mod votes;
    mod workloads;
    #[cfg(target_os = "linux")]
    mod wrong_programs;

    use hcv_tests::plain;
}
