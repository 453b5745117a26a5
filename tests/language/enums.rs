//! Enums as locals and params, alone and inside other types.

use super::images::{assert_maps, noise};
use hcv::prelude::*;
use std::cmp::Ordering;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Data)]
enum Side {
    Left = -3,
    #[default]
    Middle = 5,
    Right = 700,
}

#[derive(Clone, Copy, PartialEq, Data)]
enum Step {
    Keep,
    Add(i32),
    Limit { side: Side, bounds: [i16; 2] },
    Maybe(Option<u8>, f64),
}

#[derive(Clone, Copy, Data)]
struct Recipe {
    first: Step,
    scale: u8,
    later: [Option<Step>; 2],
}

#[helper]
impl Step {
    fn run(&self, v: i32) -> i32 {
        match *self {
            Self::Keep => v,
            Step::Add(n) => v + n,
            Self::Limit { side: Side::Left, bounds: [low, _] } => v.max(low.into()),
            Self::Limit { side, bounds } => v.min(bounds[1].into()) + side as i32,
            Self::Maybe(Some(n), _) => v * n as i32,
            Self::Maybe(None, factor) => (v as f64 * factor) as i32,
        }
    }

    fn strengthen(&mut self) {
        match self {
            Step::Add(n) => *n *= 2,
            Step::Limit { bounds, .. } => bounds[1] -= 1,
            other => *other = Step::Add(1),
        }
    }
}

const LIMIT: Step = Step::Limit { side: Side::Right, bounds: [3, 40] };

#[test]
fn enums_differ_between_pixels() {
    #[map]
    fn locals(v: i32) -> [i32; 6] {
        use Side::*;
        const STEPS: [Step; 3] = [Step::Keep, LIMIT, Step::Maybe(None, 0.5)];
        let side = match v.cmp(&30) {
            Ordering::Less => Left,
            Ordering::Equal => Side::default(),
            Ordering::Greater => Right,
        };
        let mut step = match v % 5 {
            0 => Step::Add(v),
            1 => Step::Limit { side, bounds: [20, 40] },
            2 => Step::Maybe((v > 20).then_some(3), 1.5),
            _ => STEPS[v as usize % 3],
        };
        let before = step.run(v);
        let is_limit = matches!(step, LIMIT) as i32 + 2 * (step == Step::Add(10)) as i32;
        if v % 2 == 0 {
            step.strengthen();
        }
        let order = if v % 3 == 0 { v.cmp(&9) } else { Ordering::Less };
        [side as i32, before, is_limit, step.run(v), (side < Right) as i32, order.then(0.cmp(&(v % 2))) as i32]
    }
    let input = noise(1, |bits| (bits % 60) as i32);
    assert_maps(&input, &locals::apply(&input), locals);
}

#[test]
fn params_may_hold_enums() {
    #[map]
    fn params(v: i32, #[param] recipe: &Recipe, #[param] side: Side, #[param] more: &[Step]) -> [i32; 3] {
        let cooked = recipe.later.iter().flatten().fold(recipe.first.run(v), |v, step| step.run(v));
        let chosen = more[v as usize % more.len()];
        [cooked * recipe.scale as i32, side as i32 + (chosen == recipe.first) as i32, chosen.run(more[0].run(v))]
    }
    let input = noise(2, |bits| (bits % 60) as i32);
    let more = [Step::Add(-4), LIMIT, Step::Maybe(Some(2), 0.0), Step::Keep];
    let recipes = [
        (Recipe { first: LIMIT, scale: 2, later: [None, Some(Step::Maybe(None, -2.5))] }, Side::Left),
        (Recipe { first: Step::Keep, scale: 3, later: [Some(Step::Add(7)), None] }, Side::Right),
    ];
    for (recipe, side) in &recipes {
        assert_maps(&input, &params::apply(&input, recipe, *side, &more), |v| params(v, recipe, *side, &more));
    }
}
