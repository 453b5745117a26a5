//! `Option`, the checked operations, and the macros that panic.

use super::images::{assert_maps, noise, pairs};
use hcv::prelude::*;

#[helper]
fn half(v: i32) -> Option<i32> {
    (v % 2 == 0).then_some(v / 2)
}

#[helper]
fn eighth(v: i32) -> Option<i32> {
    let Some(quarter) = half(half(v)?) else { return Some(-5) };
    half(quarter)
}

#[test]
fn options_are_matched_and_combined() {
    #[map]
    fn options([a, b]: [i32; 2], #[param] limit: Option<i32>) -> [i32; 15] {
        let (mut rest, mut steps) = (a, 0);
        while let Some(next) = half(rest).filter(|&next| next != 0) {
            (rest, steps) = (next, steps + 1);
        }
        let mut best: Option<(i32, bool)> = None;
        for v in [a, b] {
            match &mut best {
                Some((most, is_new)) if v > *most => (*most, *is_new) = (v, true),
                Some(_) => {}
                None => best = half(v).map(|v| (v, false)),
            }
        }
        let mut slot = half(b);
        *slot.get_or_insert(9) += 1;
        let taken = slot.take();
        let chained = if let Some(x) = half(a)
            && x > 2
            && let Some(y) = half(b)
        {
            x + y
        } else {
            -1
        };
        let mut emptied = half(a);
        let earlier = emptied.xor(emptied.take().filter(|v| *v > 3));
        let mut peak = None;
        for v in [a, b] {
            if peak.is_none_or(|(_, most)| v > most) {
                peak = Some((v % 2, v));
            }
        }
        let lent = &mut Some(b);
        let expected = lent.expect("it was just set");
        *lent = None;
        [
            earlier.unwrap_or(-8),
            peak.map_or(-1, |(odd, _)| odd),
            expected,
            steps,
            best.map_or(-1, |(most, is_new)| most * 2 + is_new as i32),
            taken.unwrap() + slot.unwrap_or_else(|| a),
            chained,
            eighth(a).unwrap_or(-7),
            half(a).and_then(half).or(half(b)).unwrap_or_default(),
            half(a).xor(half(b)).or_else(|| limit.and(Some(3))).map_or_else(|| -2, |v| v + 1),
            half(a).zip(limit).map(|(v, limit)| v.min(limit)).unwrap_or(-3),
            i32::from(half(a) == half(b)) + 2 * i32::from(half(a) < half(b)) + 4 * i32::from(half(a) != limit),
            i32::from(limit.is_some_and(|limit| a > limit)) + 2 * i32::from(half(b).is_none_or(|v| v > 3)),
            i32::from(matches!(half(a), Some(1..=3 | 6) | None if b > 4)),
            [half(a), half(b), limit][a as usize % 3].map(|v| v * 2).unwrap_or(-4),
        ]
    }
    let input = noise(1, |bits| [bits % 17, bits / 17 % 13].map(|v| v as i32));
    for limit in [None, Some(4)] {
        assert_maps(&input, &options::apply(&input, limit), |v| options(v, limit));
    }
}

macro_rules! checked {
    ($($test:ident: $ty:ty = $values:expr;)+) => {$(
        #[test]
        fn $test() {
            #[map]
            fn checked([a, b]: [$ty; 2]) -> [$ty; 10] {
                let by = b as u32 % 70;
                let (wrapped, overflows) = a.overflowing_mul(b);
                [
                    a.checked_add(b).unwrap_or(77),
                    a.checked_sub(b).unwrap_or(77),
                    a.checked_mul(b).unwrap_or(77),
                    a.checked_div(b).unwrap_or(77),
                    a.checked_rem_euclid(b).unwrap_or(77),
                    a.checked_neg().unwrap_or(77),
                    a.checked_shl(by).unwrap_or(77),
                    a.checked_pow(by).unwrap_or(77),
                    a.checked_ilog2().unwrap_or(77) as $ty,
                    wrapped ^ overflows as $ty,
                ]
            }
            let input = pairs::<$ty>(&$values);
            assert_maps(&input, &checked::apply(&input), checked);
        }
    )+};
}

// 7 * 73 and 3 * 0x8000_0000_0000_0000 wrap to the very bounds that they saturate to.
checked! {
    checked_bytes_agree_with_rust: u8 = [0, 1, 2, 3, 7, 8, 15, 17, 73, 128, 254, 255];
    checked_signed_words_agree_with_rust: i64 = [0, 1, -1, 2, -2, 3, 63, 64, 1 << 32, -(1 << 31), i64::MIN, i64::MAX];
}

#[test]
fn a_panic_is_a_fault_with_its_message() {
    #[map]
    fn picky(v: u8, #[param] mode: u8) -> u8 {
        match mode {
            0 => assert!(v != 9),
            1 => assert_eq!(v / 9, 0, "too \"bright\" */ \\"),
            2 if v == 9 => panic!("no nines"),
            3 => return 8u8.checked_sub(v).unwrap(),
            4 => return 8u8.checked_sub(v).expect("at most 8"),
            5 => debug_assert_ne!(v, 9),
            6 => return [1; 8][..v as usize].iter().sum(),
            7.. => unreachable!(),
            _ => {}
        }
        v
    }
    let image = |last: u8| Image::from_fn([70, 2], |x, y, _| if (x, y) == (69, 1) { last } else { x as u8 % 9 });
    let fault = |mode: u8| picky::apply(&image(9), mode).pixels().err().map(|error| error.to_string());
    let causes = [
        (0, "the assertion `v != 9` failed"),
        (1, "too \"bright\" */ \\"),
        (2, "no nines"),
        (3, "`unwrap` of `None`"),
        (4, "at most 8"),
        (6, "a slice out of range"),
    ];
    for (mode, cause) in causes {
        let message = fault(mode).unwrap();
        assert!(message.contains(cause) && message.contains("69") && message.contains("options.rs"), "{message}");
        assert_maps(&image(8), &picky::apply(&image(8), mode), |v| picky(v, mode));
    }
    assert_eq!(fault(5).is_some(), cfg!(debug_assertions));
    assert!(fault(7).unwrap().contains("`unreachable!` was reached"));
    assert!(!picky::opencl().contains("bright"));
}
