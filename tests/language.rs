//! Compiled kernels against their plain functions, on the global runtime's device and then on OpenCL.

// The kernels use these constructs on purpose.
#[allow(clippy::cast_abs_to_unsigned, clippy::manual_is_multiple_of, clippy::needless_late_init)]
#[allow(clippy::filter_map_bool_then, clippy::unnecessary_lazy_evaluations, clippy::while_immutable_condition)]
mod language {
    mod arrays;
    mod casts;
    mod closures;
    mod description;
    mod enums;
    mod faults;
    mod floats;
    mod helpers;
    mod images;
    mod integers;
    mod iterators;
    mod loops;
    mod methods;
    mod names;
    mod negations;
    mod options;
    mod structs;
    mod values;
    mod zeros;
}

#[test]
fn the_language_passes_on_opencl() {
    hcv_tests::run_suite_on_opencl("the language tests", "the_language_passes_on_opencl");
}
