//! What each construct of the kernel language lowers to.

use crate::ir::Function;
use crate::testing::{lower, try_lower};
use insta::assert_snapshot;

fn source(body: &str) -> String {
    format!("#[helper] fn f(v: i32, flag: bool) -> i32 {{ {body} }}")
}

fn helper(body: &str) -> Function {
    lower(&source(body)).function
}

/// The printed statements, without the signature and the declaration of the result that all these functions share.
fn statements(body: &str) -> String {
    let text = helper(body).to_string();
    text.lines().skip(2).filter_map(|line| line.strip_prefix("    ")).collect::<Vec<_>>().join("\n")
}

fn loop_header(body: &str) -> String {
    statements(body).lines().map(str::trim).find(|line| line.starts_with("loop")).unwrap().into()
}

/// The bounds that are known for the variable `x`.
fn interval(body: &str) -> Option<(i128, i128)> {
    helper(body).variables.iter().find(|variable| variable.name.as_deref() == Some("x")).unwrap().interval
}

fn refusal(body: &str) -> Option<String> {
    try_lower(&source(body)).err().map(|error| error.to_string())
}

#[test]
fn an_expression_becomes_one_operation_a_statement() {
    assert_snapshot!(statements("(-v).wrapping_mul(-3) + i32::from(flag)"), @"
    let t1 = neg(v)
    let t2 = mul(t1, -3)
    let t3: i32 = convert(flag)
    let t4 = add(t2, t3)
    result = t4
    ");
}

#[test]
fn a_mutable_variable_is_copied_when_read_and_an_immutable_one_is_not() {
    assert_snapshot!(statements("let same = v; let mut v = same; v + { v = 1; same }"), @"
    let mut v.2 = v
    let t1 = v.2
    let mut t2 = zero
    v.2 = 1
    t2 = v
    let t3 = t2
    let t4 = add(t1, t3)
    result = t4
    ");
}

#[test]
fn only_the_short_circuit_operator_branches() {
    assert_snapshot!(statements("let eager = flag | flag; flag || v > 0; v"), @"
    let eager = or(flag, flag)
    let mut t1 = flag
    let t2 = not(flag)
    if t2 {
        let t3 = gt(v, 0)
        t1 = t3
    }
    let t4 = t1
    result = v
    ");
}

#[test]
fn a_match_becomes_branches_and_its_last_arm_needs_no_condition() {
    assert_snapshot!(statements("match v { LOW => 1, 2.. => 2, _ => 3 }"), @"
    let t1 = const { LOW }
    let t2 = eq(v, t1)
    if t2 {
        result = 1
    } else {
        let t3 = ge(v, 2)
        if t3 {
            result = 2
        } else {
            result = 3
        }
    }
    ");
}

#[test]
fn each_jump_leaves_a_block_and_what_follows_it_is_dropped() {
    assert_snapshot!(statements("loop { if flag { continue; } if flag { break; } return v; !v; } 0"), @"
    'b1: {
        'b2: {
            loop {
                'b3: {
                    if flag {
                        break 'b3
                    }
                    if flag {
                        break 'b2
                    }
                    result = v
                    break 'b1
                }
            }
        }
        result = 0
    }
    ");
}

#[test]
fn a_label_that_no_jump_uses_makes_no_block() {
    assert_eq!(statements("'unused: { v }"), "result = v");
}

#[test]
fn a_counted_loop_stops_at_its_last_value_so_that_the_counter_cannot_overflow() {
    assert_snapshot!(statements("for i in 0..v {} v"), @"
    let t1 = lt(0, v)
    let t2 = sub(v, 1)
    if t1 {
        'b3: {
            let mut counter = 0
            loop {
                let i = counter
            } latch {
                let t3 = eq(counter, t2)
                if t3 {
                    break 'b3
                }
                let t4 = add(counter, 1)
                counter = t4
            }
        }
    }
    result = v
    ");
}

#[test]
fn trips_are_counted_where_the_bounds_are_known() {
    assert_eq!(loop_header("for _ in (1..8).step_by(3).rev() {} v"), "loop 3 times from 7 by -3 {");
    assert_eq!(loop_header("for _ in [v, v] {} v"), "loop 2 times from 0 by 1 {");
    assert_eq!(loop_header("for _ in 1..=N {} v"), "loop ((N - 1) + 1) times {");
    assert_eq!(loop_header("for _ in 1..=v {} v"), "loop {");
}

#[test]
fn a_tuple_is_built_only_if_the_pattern_does_not_take_it_apart() {
    assert_snapshot!(statements("let a = !v;
let b = -v; let pair = (a, b); let [.., c] = [pair.1; 2]; c"), @"
    let a = not(v)
    let b = neg(v)
    let pair = (a, b)
    let t1 = pair.f1
    let t2 = [t1; 2]
    let c = t2.e(len - 1)
    result = c
    ");
}

#[test]
fn constants_and_their_casts_are_left_to_rustc() {
    assert_snapshot!(statements("module::g(LIMIT as u8, v as u8, TABLE[0])"), @"
    let t1 = const { LIMIT as u8 }
    let t2: u8 = cast(v)
    let t3 = const { TABLE }[0]
    let t4 = call module::g(t1, t2, t3)
    result = t4
    ");
}

#[test]
fn bounds_follow_small_arithmetic() {
    assert_eq!(interval("for i in -1..=2 { let x = i * 3 + 1; } v"), Some((-2, 7)));
}

#[test]
fn bounds_are_dropped_where_some_integer_type_could_wrap() {
    assert_eq!(interval("let x = 100 + 100; v"), None);
    assert_eq!(interval("let x = 1.wrapping_sub(2); v"), None);
    assert_eq!(interval("let mut x = 1; v"), None);
}

#[test]
fn only_a_mutable_variable_can_be_assigned() {
    let message = "only a `let mut` variable, or an element of one, can be assigned in a kernel";
    assert_eq!(refusal("let x = 0; x = 1; x").unwrap(), message);
    assert_eq!(refusal("let mut x = 0; x = 1; x"), None);
}
