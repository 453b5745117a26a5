//! Squared distances along one line: the lower envelope of a parabola at each position.

use crate::memory::push;
use crate::order::lesser;
use hcv::Error;

/// A parabola of the envelope, as `line(x) + x²`, where `line` has the height `lift` at 0 and the slope `-2 * centre`.
#[derive(Clone, Copy)]
struct Parabola {
    centre: f64,
    height: f64,
    lift: f64,
}

impl Parabola {
    fn at(self, x: f64) -> f64 {
        self.height + (x - self.centre) * (x - self.centre)
    }
}

/// Up to this length, trying every pair of a run's positions as vectors beats the envelope's branches.
const SHORT: usize = 40;

/// Working memory for lines whose positions are `spacing` apart.
pub(super) struct Envelope {
    spacing: f64,
    lowest: Vec<Parabola>,
    /// The squares of the steps from `-SHORT` to `SHORT`.
    steps: [f64; 2 * SHORT + 1],
}

impl Envelope {
    pub fn new(spacing: f64) -> Envelope {
        let steps = std::array::from_fn(|index| (index.abs_diff(SHORT) as f64 * spacing).powi(2));
        Envelope { spacing, lowest: Vec::new(), steps }
    }

    /// Gives `store` the least of `square(line[j]) + ((i - j) * spacing)²` over all `j`, for each `i` where
    /// `line[i]` is not 0.
    pub fn lower<T: Copy + PartialEq + Default>(
        &mut self,
        line: &[T],
        square: impl Fn(T) -> f64,
        mut store: impl FnMut(usize, f64),
    ) -> Result<(), Error> {
        let (zero, mut end) = (T::default(), 0);
        // A zero hides everything behind it, so each run between two is a problem of its own.
        while let Some(gap) = line[end..].iter().position(|&v| v != zero) {
            let start = end + gap;
            end = start + line[start..].iter().position(|&v| v == zero).unwrap_or(line.len() - start);
            let first = start.saturating_sub(1);
            let heights = line[first..line.len().min(end + 1)].iter().map(|&v| square(v));
            if heights.len() <= SHORT {
                let least = self.try_all(heights);
                (start..end).for_each(|index| store(index, least[index - first]));
                continue;
            }
            self.build(heights)?;
            let mut current = 0;
            for index in start..end {
                let x = (index - first) as i32 as f64 * self.spacing;
                let mut least = self.lowest.get(current).map_or(f64::INFINITY, |parabola| parabola.at(x));
                while let Some(next) = self.lowest.get(current + 1).map(|next| next.at(x)).filter(|&next| next <= least)
                {
                    (least, current) = (next, current + 1);
                }
                store(index, least);
            }
        }
        Ok(())
    }

    fn try_all(&self, heights: impl ExactSizeIterator<Item = f64>) -> [f64; SHORT] {
        let (mut least, length) = ([f64::INFINITY; SHORT], heights.len().next_multiple_of(4));
        for (centre, height) in heights.enumerate() {
            for (least, step) in least[..length].iter_mut().zip(&self.steps[SHORT - centre..]) {
                *least = lesser(*least, height + step);
            }
        }
        least
    }

    fn build(&mut self, heights: impl Iterator<Item = f64>) -> Result<(), Error> {
        self.lowest.clear();
        for (height, index) in heights.zip(0i32..).filter(|&(height, _)| height < f64::INFINITY) {
            let centre = index as f64 * self.spacing;
            let new = Parabola { centre, height, lift: height + centre * centre };
            // The last is never lowest if the new one overtakes it before it overtakes the one before.
            while let [.., a, b] = self.lowest[..]
                && (new.lift - b.lift) * (b.centre - a.centre) <= (b.lift - a.lift) * (new.centre - b.centre)
            {
                self.lowest.pop();
            }
            push(&mut self.lowest, new)?;
        }
        Ok(())
    }
}
