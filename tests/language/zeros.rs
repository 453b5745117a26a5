//! A zero that a branch chooses keeps its sign, wherever the compiler finds that zero.

use super::images::{assert_at, assert_maps, at, pairs, window};
use hcv::prelude::*;

macro_rules! zeros {
    ($($module:ident $ty:ident $bits:ident)+) => {$(
        mod $module {
            use super::*;

            const VALUES: [$ty; 6] = [-2.0, -0.0, 0.0, 0.5, 2.0, $ty::NAN];

            /// The choices that an optimiser takes for a minimum, a maximum or a comparison's own result.
            #[helper]
            fn choices([a, b, c, d, e, f, g]: [$ty; 7], zero: $ty) -> [$ty; 7] {
                [
                    if a < zero { a } else { zero },
                    if b > -zero { b } else { -zero },
                    if zero >= c { zero } else { c },
                    if d > 1.0 { -zero } else { 1.0 },
                    -(if e > 1.0 { zero } else { 1.0 }),
                    f.clamp(-1.0, -zero),
                    g.clamp(zero, 1.0),
                ]
            }

            /// Each choice gets a channel of its own, since an optimiser leaves a shared comparison alone.
            fn sevens() -> Image<[$ty; 7]> {
                Image::from_fn([150, 1], |x, _, _| [VALUES[x % VALUES.len()]; 7])
            }

            #[test]
            fn a_nan_that_is_limited_to_one_and_then_to_zero_is_one() {
                #[map]
                fn limited([a, b, ..]: [$ty; 7]) -> [$ty; 2] {
                    [a.min(1.0).max(0.0) + 0.5, (if b < 1.0 { b } else { 1.0 }).max(0.0) + 0.5]
                }
                assert_maps(&sevens(), &limited::apply(&sevens()), limited);
            }

            #[test]
            #[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
            fn from_arithmetic() {
                #[map]
                fn least(v: $ty) -> $ty {
                    let z: $ty = 1.0 - 1.0;
                    if v < z { v } else { z }
                }
                #[map]
                fn chosen(v: [$ty; 7]) -> [$ty; 7] {
                    choices(v, 0.5 * 4.0 - 2.0)
                }
                let negative = Image::from_fn([150, 1], |_, _, _| -0.0);
                assert_at(&least::apply(&negative), |_, _| 0.0);
                assert_maps(&sevens(), &chosen::apply(&sevens()), chosen);
            }

            #[test]
            #[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
            fn from_a_constant_array() {
                const LEVELS: [$ty; 3] = [1.0, 0.0, -1.0];
                #[map]
                fn chosen(v: [$ty; 7]) -> [$ty; 7] {
                    choices(v, LEVELS[1])
                }
                assert_maps(&sevens(), &chosen::apply(&sevens()), chosen);
            }

            #[test]
            #[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
            fn from_the_default_of_an_array_or_a_tuple() {
                #[map]
                fn of_array(v: [$ty; 7]) -> [$ty; 7] {
                    choices(v, <[$ty; 3]>::default()[2])
                }
                #[map]
                fn of_tuple(v: [$ty; 7]) -> [$ty; 7] {
                    choices(v, <(u8, $ty)>::default().1)
                }
                assert_maps(&sevens(), &of_array::apply(&sevens()), of_array);
                assert_maps(&sevens(), &of_tuple::apply(&sevens()), of_tuple);
            }

            #[test]
            #[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
            fn from_a_helper_or_a_cast() {
                #[helper]
                fn difference(a: i32, b: i32) -> $ty {
                    (a - b) as $ty
                }
                #[map]
                fn chosen(v: [$ty; 7]) -> [$ty; 7] {
                    choices(v, difference(3, 3))
                }
                assert_maps(&sevens(), &chosen::apply(&sevens()), chosen);
            }

            #[test]
            fn from_a_choice_between_integers() {
                const SIGN: $bits = 1 << ($bits::BITS - 1);
                const ONE: $bits = $ty::to_bits(1.0);
                #[map]
                fn chosen([a, b]: [$ty; 2]) -> [$ty; 4] {
                    [
                        $ty::from_bits(if a < b { SIGN } else { ONE }),
                        $ty::from_bits(ONE + (a > b) as $bits * (SIGN - ONE)),
                        -((a > 1.0) as u8 as $ty),
                        -2.0 * $ty::from(b > 1.0) * 0.5,
                    ]
                }
                assert_maps(&pairs(&VALUES), &chosen::apply(&pairs(&VALUES)), chosen);
            }

            #[test]
            #[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
            fn in_an_array_that_is_chosen_whole() {
                #[map]
                fn chosen([a, b]: [$ty; 2]) -> [$ty; 2] {
                    let blank = <[$ty; 2]>::default();
                    let [least, step] = if a < blank[0] { [a, 1.0] } else { blank };
                    [least, if b > 1.0 { b } else { -step }]
                }
                assert_maps(&pairs(&VALUES), &chosen::apply(&pairs(&VALUES)), chosen);
            }

            #[test]
            fn that_a_loop_leaves() {
                #[map]
                fn chosen([a, b]: [$ty; 2]) -> [$ty; 2] {
                    let mut counted: $ty = 1.0 - 1.0;
                    for _ in 0..a as i32 {
                        counted = 1.0;
                    }
                    let mut searched: $ty = 1.0 - 1.0;
                    for limit in [1.0, 0.25] {
                        if b > limit {
                            break;
                        }
                        searched = 1.0;
                    }
                    [-counted, -searched]
                }
                assert_maps(&pairs(&VALUES), &chosen::apply(&pairs(&VALUES)), chosen);
            }

            #[test]
            fn from_a_constant_border() {
                #[map]
                fn one(_v: $ty) -> $ty {
                    1.0
                }
                #[stencil(radius = 1)]
                fn chosen(w: Window<$ty>, ones: Window<$ty>) -> [$ty; 2] {
                    let (v, above) = (w.center(), w.at(0, -1));
                    [if v < above { v } else { above }, -ones.at(1, 0)]
                }
                for outside in [0.0, -0.0] {
                    let border = Border::Constant(outside);
                    let input = Image::from_fn([150, 2], |x, _, _| VALUES[x % VALUES.len()]).with_border(border);
                    let ones = Image::from_fn([150, 2], |_, _, _| 1.0).with_border(border);
                    let result = chosen::apply(&input, &one::apply(&input));
                    assert_at(&result, |x, y| chosen(window(&input, x, y), window(&ones, x, y)));
                }
            }

            #[test]
            #[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
            fn from_the_identity_of_a_reduction() {
                #[helper]
                fn lower(a: $ty, b: $ty) -> $ty {
                    if a < b { a } else { b }
                }
                #[mapreduce(combine = lower, identity = 0.0, axis = y)]
                fn least(v: $ty) -> $ty {
                    v
                }
                let input = Image::from_fn([150, 1], |x, _, _| VALUES[x % VALUES.len()]);
                assert_maps(&input, &least::apply(&input), |v| lower(v, 0.0));
            }

            /// It trusts no plain function, and so holds where LLVM miscompiles those.
            #[test]
            fn in_vector_and_in_scalar_code() {
                #[map]
                fn chosen(v: [$ty; 7]) -> [$ty; 7] {
                    choices(v, 0.0)
                }
                #[scan(axis = x, init = 0)]
                fn serial(count: i32, v: [$ty; 7]) -> (i32, [$ty; 7]) {
                    (count + 1, choices(v, 0.0))
                }
                for zero in [0.0, -0.0] {
                    let input = Image::from_fn([150, 5], |_, _, _| [zero; 7]);
                    let expected = [0.0, -0.0, 0.0, 1.0, -1.0, zero, zero];
                    assert_at(&chosen::apply(&input), |_, _| expected);
                    assert_at(&serial::apply(&input), |_, _| expected);
                }
            }

            #[test]
            fn from_the_state_of_a_scan() {
                #[scan(axis = y, init = (0.0, 0.0))]
                fn running((least, step): ($ty, $ty), v: $ty) -> (($ty, $ty), [$ty; 2]) {
                    let least = if v < least { v } else { least };
                    ((least, 1.0), [least, -step])
                }
                for height in [1, 2, 9] {
                    let input = Image::from_fn([150, height], |x, y, _| VALUES[(x + y) % VALUES.len()]);
                    assert_at(&running::apply(&input), |x, y| {
                        let state = (0..y).fold((0.0, 0.0), |state, row| running(state, at(&input, x, row)).0);
                        running(state, at(&input, x, y)).1
                    });
                }
            }
        }
    )+};
}
zeros!(single f32 u32 double f64 u64);
