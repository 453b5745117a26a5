//! The programs that define the public surface, on the global runtime's device and then on OpenCL.

// The programs spell things out on purpose.
#[allow(clippy::all)]
mod programs {
    mod arithmetic;
    mod borders;
    mod evaluation;
    mod faults;
    mod language;
    mod natural;
    mod parameters;
    mod reductions;
    mod shapes;
}

#[test]
fn the_programs_pass_on_opencl() {
    hcv_tests::run_suite_on_opencl("the conformance programs", "the_programs_pass_on_opencl");
}
