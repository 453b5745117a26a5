//! The IR and the OpenCL C of each kernel in `kernels/`, compared with the texts in `snapshots/`.
//!
//! After a deliberate change, run this test with `INSTA_UPDATE=always` and read the difference in git.

#[hcv::map]
fn copy(v: u8) -> u8 {
    v
}

/// Drops the text that every program starts with, which is all that comes before the function of `copy`.
fn without_prelude(program: &str) -> &str {
    let smallest = copy::opencl();
    let (prelude, _function) = smallest.trim_end().rsplit_once("\n\n").expect("a blank line ends the prelude");
    program.strip_prefix(prelude).expect("every program starts with the prelude").trim()
}

/// Each file is compiled as a module, which gives the C, and is read as text, which gives the IR.
macro_rules! snapshots {
    ($($name:ident $(::<$($argument:tt),+>)?,)+) => {
        mod kernels {
            $(pub mod $name;)+
        }

        $(#[test]
        fn $name() {
            let ir = kernels_gen::print_ir(include_str!(concat!("kernels/", stringify!($name), ".rs"))).unwrap();
            let program = kernels::$name::$name $(::<$($argument),+>)? ::opencl();
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(concat!(stringify!($name), ".ir"), ir);
                insta::assert_snapshot!(concat!(stringify!($name), ".cl"), without_prelude(&program));
            });
        })+
    };
}

snapshots! {
    blur,
    box_sum,
    brighten,
    brightest_channel::<u16, 3>,
    classify,
    decay,
    escape_time,
    gradient,
    histogram,
    mirror,
    split_luma,
}
