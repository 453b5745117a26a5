//! Cross-based local stereo, after Zhang, Lu and Lafruit (2009).
//!
//! Between the stages a disparity is held as a *candidate*: its number among those that are tried. Every image
//! between the split of the views and the result holds every second column.

mod cost;
mod cross;
mod refine;
mod search;
mod settings;
mod view;

pub use settings::Settings;

use crate::Result;
use cost::Features;
use cross::Crosses;
use hcv::prelude::*;
use view::View;

/// Two rectified views of one size.
#[derive(Clone)]
pub struct Pair {
    left: Image<[u8; 3]>,
    right: Image<[u8; 3]>,
}

impl Pair {
    /// Refuses views that differ in size, are empty or are volumes.
    pub fn new(left: Image<[u8; 3]>, right: Image<[u8; 3]>) -> Result<Pair> {
        let (shape, other) = (left.shape(), right.shape());
        if shape != other {
            return Err(format!("the views differ in size: the left is {shape} and the right is {other}").into());
        }
        if shape.width == 0 || shape.height == 0 || shape.depth != 1 {
            return Err(format!("a view must be one picture, but these are {shape}").into());
        }
        Ok(Pair { left, right })
    }

    /// The left view and the right.
    pub fn views(&self) -> [&Image<[u8; 3]>; 2] {
        [&self.left, &self.right]
    }

    /// The same pixels as a camera would deliver them: computed, and on no other device yet.
    pub fn copy_on_host(&self) -> Result<Pair> {
        let copy = |view: &Image<[u8; 3]>| Image::from_vec(view.shape(), view.to_vec()?);
        Ok(Pair { left: copy(&self.left)?, right: copy(&self.right)? })
    }

    /// The size of each view.
    pub fn shape(&self) -> Shape {
        self.left.shape()
    }

    /// The pending disparity of every pixel of the left view: how far to the left it lies in the right view.
    pub fn disparity(&self, settings: &Settings) -> Result<Image<f32>> {
        settings.check()?;
        let candidates = settings.max_disparity.min(self.shape().width - 1) / settings.step + 1;
        let [left, right] = self.views().map(View::split);
        let features = Features::of(&left, &right, (candidates - 1) * settings.step);
        let crosses = Crosses::grow(&left.colours[0], settings);
        let winners = search::winners(&features, &crosses, candidates, settings);
        Ok(left.widen(&refine::dense(&winners, &crosses, candidates, settings.step), settings.step))
    }
}
