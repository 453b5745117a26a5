//! Pipelines, each written once with plain loops and once with `apply`.

use super::case::Case;
use super::kernels::*;
use super::plain::{each, filter, floats, noise, pixel, reduce, strided, window};
use hcv::prelude::*;

pub fn chain(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let expected = filter(&filter(&filter(&input, wide), tall), skew);
    Case::new(input, expected, |input| skew::apply(&tall::apply(&wide::apply(input))))
}

/// Stacks of four rows, on a source and on a ring, around stacks of two.
pub fn stacks(shape: Shape, border: Border) -> Case {
    let plain = |w: &Image<f32>, v: &Image<f32>| {
        let both = |at| long(window(w, at), pixel(v, at), Pos::new(at, shape));
        (each(w, |at| both(at).0), each(w, |at| both(at).1))
    };
    let input = floats(shape, border);
    let (sum, above) = plain(&input, &input);
    Case::new(input, plain(&filter(&sum, skew), &above), |input| {
        let (sum, above) = long::apply(input, input);
        long::apply(&skew::apply(&sum), &above)
    })
}

/// One tuple-valued producer, which is needed with three margins.
pub fn diamond(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let (gx, gy) = (filter(&input, |w| slopes(w).0), filter(&input, |w| slopes(w).1));
    let both = filter(&each(&gx, |at| product(pixel(&gx, at), pixel(&gy, at))), skew);
    let expected = each(&input, |at| blend(window(&both, at), window(&gy, at), pixel(&gx, at)));
    Case::new(input, expected, |input| {
        let (gx, gy) = slopes::apply(input);
        blend::apply(&skew::apply(&product::apply(&gx, &gy)), &gy, &gx)
    })
}

/// Keeps an intermediate that has a margin and two siblings that read it, and reads the source under two borders.
pub fn several_outputs(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let shared = filter(&input.with_border(Border::Wrap), wide).with_border(border);
    let blended = each(&input, |at| blend(window(&shared, at), window(&input, at), pixel(&input, at)));
    Case::new(input, [filter(&shared, tall), blended, shared], |input| {
        let shared = wide::apply(&input.with_border(Border::Wrap)).with_border(input.border());
        [tall::apply(&shared), blend::apply(&shared, input, input), shared]
    })
}

/// Has a stride in the middle, and `Pos` at both scales.
pub fn pyramid(shape: Shape, border: Border) -> Case {
    let shaded = |image: &Image<f32>| each(image, |at| shade(pixel(image, at), Pos::new(at, image.shape())));
    let input = floats(shape, border);
    let expected = filter(&shaded(&strided(&shaded(&filter(&input, skew)), [2, 2, 1], halve)), skew);
    Case::new(input, expected, |input| skew::apply(&shade::apply(&halve::apply(&shade::apply(&skew::apply(input))))))
}

pub fn volume(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let first = filter(&input, deep);
    let expected = filter(&each(&first, |at| shade(pixel(&first, at), Pos::new(at, shape))), deep);
    Case::new(input, [expected, first], |input| {
        let first = deep::apply(input);
        [deep::apply(&shade::apply(&first)), first]
    })
}

pub fn thinned_volume(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let expected = filter(&strided(&input, [1, 2, 2], thin), deep);
    Case::new(input, expected, |input| deep::apply(&thin::apply(input)))
}

pub fn open_radius(shape: Shape, border: Border) -> Case {
    let (input, reach) = (floats(shape, border), ((shape.width + shape.height) % 6) as i32);
    let expected = filter(&filter(&filter(&input, tall), |w| cross(w, reach)), skew);
    Case::new(input, expected, move |input| skew::apply(&cross::apply(&tall::apply(input), reach)))
}

/// Has RGB and `u16` pixels, and a table in a fused producer.
pub fn colour(shape: Shape, border: Border) -> Case {
    let input = noise(shape, border, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
    let (curve, bled) = (noise([200, 1], border, |bits| bits as u16), filter(&input, bleed));
    let expected = filter(&each(&bled, |at| graded(pixel(&bled, at), curve.table().unwrap())), smear);
    Case::new(input, (expected, bled), move |input| {
        let bled = bleed::apply(input);
        (smear::apply(&graded::apply(&bled, &curve)), bled)
    })
}

pub fn float_sum(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let skewed = filter(&input, skew);
    let sums = reduce(shape, |at| energy(window(&skewed, at)), |a, b| [a[0] + b[0], a[1] + b[1]], [0.0; 2]);
    Case::new(input, sums, |input| energy::apply(&skew::apply(input)))
}

pub fn tuple_combine(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let widened = filter(&input, wide);
    let item = |at| sum_and_last_positive(pixel(&widened, at), Pos::new(at, shape));
    Case::new(input, (reduce(shape, item, add_and_keep_largest, (0.0, 0)), widened), |input| {
        let widened = wide::apply(input);
        (sum_and_last_positive::apply(&widened), widened)
    })
}

pub fn integer_sum(shape: Shape, border: Border) -> Case {
    let input = floats(shape, border);
    let skewed = filter(&input, skew);
    let sum: i64 = skewed.pixels().unwrap().iter().map(|&v| fixed_point_sum(v)).sum();
    Case::new(input, (sum, skewed), |input| {
        let skewed = skew::apply(input);
        (fixed_point_sum::apply(&skewed), skewed)
    })
}

pub fn by_key(shape: Shape, border: Border) -> Case {
    let (input, mut bins) = (floats(shape, border), [[0; 2]; 40]);
    let items = each(&input, |at| {
        let (key, [count, weight]) = tally(skew(window(&input, at)), Pos::new(at, shape));
        [key, count, weight]
    });
    for &[key, count, weight] in items.pixels().unwrap() {
        if let Some(bin) = bins.get_mut(key as usize) {
            *bin = [bin[0] + count, bin[1] + weight];
        }
    }
    Case::new(input, bins, |input| tally::apply([20, 2], &skew::apply(input)))
}
