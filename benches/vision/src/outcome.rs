//! What a case can return.

use crate::Result;
use hcv::Evaluate;
use hcv::prelude::*;
use hcv_vision::Channels;

pub trait Outcome {
    /// Computes the result, which stays on its device. This is what is timed, with the call that made it.
    fn evaluate(&self) -> Result;

    fn pending(&self) -> Option<Box<dyn Evaluate>>;

    /// Every number, in the order of a flattened NumPy array.
    fn numbers(&self) -> Result<Vec<f64>>;
}

fn numbers<P: Channels>(pixels: &[P]) -> Vec<f64> {
    pixels.iter().flat_map(Channels::channels).map(|channel| channel.cast()).collect()
}

impl<P: Channels> Outcome for Image<P> {
    fn evaluate(&self) -> Result {
        Ok(hcv::eval(self)?)
    }

    fn pending(&self) -> Option<Box<dyn Evaluate>> {
        Some(Box::new(self.clone()))
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        Ok(numbers(self.pixels()?))
    }
}

impl<P: Channels> Outcome for Value<P> {
    fn evaluate(&self) -> Result {
        Ok(hcv::eval(self)?)
    }

    fn pending(&self) -> Option<Box<dyn Evaluate>> {
        Some(Box::new(self.clone()))
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        Ok(numbers(&[self.get()?]))
    }
}

/// Images that are evaluated together. The peer returns a tuple.
impl<P: Channels> Outcome for Vec<Image<P>> {
    fn evaluate(&self) -> Result {
        Ok(hcv::eval(&Vec::from_iter(self)[..])?)
    }

    fn pending(&self) -> Option<Box<dyn Evaluate>> {
        Some(Box::new(self.clone()))
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        Ok(self.iter().map(Outcome::numbers).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The same, for two images of different types.
impl<P: Channels, Q: Channels> Outcome for (Image<P>, Image<Q>) {
    fn evaluate(&self) -> Result {
        Ok(hcv::eval((&self.0, &self.1))?)
    }

    fn pending(&self) -> Option<Box<dyn Evaluate>> {
        Some(Box::new(self.clone()))
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        Ok([self.0.numbers()?, self.1.numbers()?].concat())
    }
}

/// An operator that evaluates as it goes.
impl<O: Outcome> Outcome for std::result::Result<O, hcv::Error> {
    fn evaluate(&self) -> Result {
        self.as_ref().map_err(Clone::clone)?.evaluate()
    }

    fn pending(&self) -> Option<Box<dyn Evaluate>> {
        self.as_ref().ok()?.pending()
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        self.as_ref().map_err(Clone::clone)?.numbers()
    }
}
