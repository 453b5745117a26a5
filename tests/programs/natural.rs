//! Programs in the Rust that people write before they read the docs. Each file is a whole program.

macro_rules! programs {
    ($($name:ident)+) => {$(
        mod $name {
            include!(concat!("natural/", stringify!($name), ".rs"));

            #[test]
            fn passes() -> Result<(), hcv::Error> {
                main()
            }
        }
    )+};
}

programs!(array_map assert blend_enum bool_mask closure complex_ops life_matches median_sort option params_struct);
programs!(range_sum slice_weights zip_dot);
