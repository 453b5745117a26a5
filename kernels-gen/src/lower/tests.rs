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
    v.2 = 1
    let t2 = add(t1, v)
    result = t2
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
fn a_tuple_is_built_only_where_a_variable_must_hold_it() {
    assert_snapshot!(statements("let a = !v; let pair = (a, -v); let [.., c] = [pair.1; 2]; let mut kept = pair; c"), @"
    let a = not(v)
    let t1 = neg(v)
    let t2 = [t1; 2]
    let c = t2.e(len - 1)
    let t3 = (a, t1)
    let mut kept = t3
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

#[test]
fn the_cuts_of_an_iterator_change_only_its_counter() {
    let text = statements("(0..9).map(|i| i * v).step_by(2).skip(1).take(3).rev().sum()");
    assert_eq!(
        Vec::from_iter(text.lines().map(str::trim).filter(|line| line.starts_with("loop"))),
        ["loop 3 times from 6 by -2 {"]
    );
    assert_eq!(text.matches("if ").count(), 1, "only the latch branches:\n{text}");
}

#[test]
fn a_zip_of_literal_lengths_needs_no_test() {
    assert_eq!(loop_header("[v; 4].iter().zip(1..).map(|(x, k)| x * k).sum()"), "loop 4 times from 0 by 1 {");
    assert_eq!(loop_header("K.iter().zip(-1..=1).map(|(k, dx)| k * dx).sum()"), "loop 3 times from -1 by 1 {");
    assert_eq!(statements("[v; 4].iter().zip([v; 5]).map(|(a, b)| a * b).sum()").matches("if ").count(), 1);
}

#[test]
fn a_sort_of_integers_is_a_network_without_branches() {
    let text = statements("let mut all = [v; 9]; all.sort_unstable(); all[4]");
    assert_eq!([" min(", " max(", "if ", "loop"].map(|word| text.matches(word).count()), [25, 25, 0, 0]);
}

#[test]
fn an_option_that_is_used_at_once_is_never_built() {
    assert!(!statements("v.checked_add(1).filter(|_| flag).map_or(0, |sum| sum * 2)").contains("Some"));
}

#[test]
fn offsets_from_a_counter_keep_their_bounds_through_division() {
    assert_eq!(interval("for i in 0..9 { let x = i % 3 - 1; } v"), Some((-1, 1)));
    assert_eq!(interval("for i in 0..9 { let x = i / 3 - 1; } v"), Some((-1, 1)));
    assert_eq!(interval("for i in -1..9 { let x = i % 3; } v"), None);
}

#[test]
fn only_an_operand_that_may_be_a_users_makes_an_operator_a_search() {
    let searches = |body: &str| statements(body).matches(" or ").count();
    assert_eq!(searches("(v * GAIN + g(v)).min(LIMIT)"), 0);
    assert_eq!(searches("g(v * GAIN)"), 1);
    assert_eq!(searches("g(v).abs()"), 1);
    assert_eq!(searches("let a: Vector = g(v); a * a"), 1);
}

#[test]
fn an_iterator_is_refused_where_its_state_would_be_wrong() {
    let cases = [
        ("it.rfind(|x| *x > 2)", "cannot turn this iterator round"),
        ("it.by_ref().rev().next()", "cannot turn this iterator round"),
        ("(&mut it).rev().next()", "cannot turn this iterator round"),
        ("it.map(|x| x * 2).clone()", "keeps a state"),
        ("it.zip(a.iter_mut().filter(|x| **x > 0)).count()", "cannot filter `&mut`s"),
    ];
    let refusal = |call: &str| refusal(&format!("let mut a = [v; 3]; let mut it = 0..v; {call}; v"));
    for (call, cause) in cases {
        assert!(refusal(call).unwrap_or_default().contains(cause), "{call}");
    }
    assert_eq!(refusal("it.clone().count(); it.rev().count()"), None);
}

#[test]
fn an_array_of_unknown_type_has_its_own_length_if_it_is_indexed() {
    assert!(statements("let a = g(v); a[a.len() - 1]").contains("= len(a)"));
    assert!(statements("let a = g(v); a.len()").contains("call .len(a)"));
}

#[test]
fn the_standard_minimum_of_unknown_values_calls_no_method() {
    assert!(statements("g(cmp::min(g(v), g(v)))").contains(" lt("));
    assert!(statements("g(cmp::min(v, g(v)))").contains(" min("));
}

#[test]
fn a_comparison_of_a_type_parameter_is_tried() {
    let function = lower("#[helper] fn f<T: PartialOrd + Copy>(a: T, b: T) -> bool { a < b && 1 < 2 }").function;
    assert_eq!(function.compared.len(), 1);
}

#[test]
fn a_function_with_the_name_of_a_standard_traits_is_refused() {
    let block = syn::parse_quote!(impl Cost { fn cmp(self, other: Self) -> Ordering { other.0.cmp(&self.0) } });
    assert!(crate::syntax::methods(&block).err().unwrap().to_string().contains("give this another name"));
}

#[test]
fn what_cannot_be_inlined_is_refused() {
    let cases = [
        ("g(|x| x)", "a closure cannot be stored"),
        ("let f = if flag { |x| x } else { |x| x + 1 }; v", "a closure cannot be stored"),
        ("g(0..v)", "cannot store a range"),
        ("let (mut a, mut b) = (v, v); let r = if flag { &mut a } else { &mut b }; v", "cannot store a `&mut`"),
        ("let (mut a, mut b) = (v, v); let mut r = &mut a; r = &mut b; v", "keeps its first meaning"),
        ("let a = [v; 3]; g(&a[v as usize..])", "a part of a literal length"),
        ("let mut a = [v; 3]; let b = a[1..].to_owned(); v", "there is no heap"),
        ("let all = std::collections::VecDeque::new(); v", "no heap"),
        ("[Gain(v)].into_iter().sum()", "use `fold`"),
        ("let mut n = 0; let mut it = (0..v).map(|x| n += x); v", "closures that change a variable"),
        ("(0..v).collect()", "there is no heap"),
        ("let Ok(x) = g(v) else { return 0 }; x", "no `Result`"),
    ];
    for (body, cause) in cases {
        let message = refusal(body).unwrap_or_default();
        assert!(message.contains(cause), "{body}: {message}");
    }
}
