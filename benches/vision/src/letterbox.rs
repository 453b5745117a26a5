//! From a camera's NV12 bytes to the input of a neural network. `peers/letterbox.py` does the same.

use crate::Result;
use crate::inputs::{Frame, Inputs};
use crate::outcome::Outcome;
use hcv::Evaluate;
use hcv::prelude::*;
use hcv_vision::{Interpolation, YuvMatrix, YuvRange, normalize_planar, pad, resize, yuv_to_planar_rgb};
use std::cell::RefCell;
use std::rc::Rc;

pub const MEANS: [f32; 3] = [123.675, 116.28, 103.53];
pub const DEVIATIONS: [f32; 3] = [58.395, 57.12, 57.375];
const SIDE: usize = 640;

pub struct Tensor {
    /// The caller's buffer, which every run writes again.
    values: Rc<RefCell<Vec<f32>>>,
    frame: Frame,
}

impl Outcome for Tensor {
    fn evaluate(&self) -> Result {
        Ok(())
    }

    fn pending(&self) -> Option<Box<dyn Evaluate>> {
        Some(Box::new(letterboxed(&self.frame.luma, &self.frame.chroma)))
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        Ok(self.values.borrow().iter().map(|&v| v.into()).collect())
    }
}

/// The plane at the full width, between two bars of `level`.
fn boxed<P: hcv_vision::Channels>(plane: &Image<P>, height: usize, level: f64) -> Image<P> {
    let above = (SIDE - height) / 2;
    let small = resize(plane, [SIDE, height], Interpolation::Linear);
    pad(&small.with_border(Border::Constant(level)), [0, above], [0, SIDE - height - above])
}

fn letterboxed(luma: &Image<u8>, chroma: &Image<[u8; 2]>) -> Image<f32> {
    let height = (SIDE * luma.shape().height / luma.shape().width).min(SIDE);
    let (luma, chroma) = (boxed(luma, height, 114.0), boxed(chroma, height, 128.0));
    normalize_planar(&yuv_to_planar_rgb(&luma, &chroma, YuvMatrix::Bt601, YuvRange::Limited), MEANS, DEVIATIONS)
}

/// It borrows the frame's bytes, as it would those of a driver.
pub fn letterboxing() -> impl Fn(&Inputs) -> std::result::Result<Tensor, hcv::Error> {
    let values = Rc::new(RefCell::new(vec![0.0; 3 * SIDE * SIDE]));
    move |Inputs { camera, .. }| {
        let width = camera.luma.shape().width;
        let (luma, chroma) = (camera.luma.pixels()?, camera.chroma.pixels()?.as_flattened());
        hcv::scope(|scope| {
            let luma = scope.image(camera.luma.shape(), luma, width)?;
            let chroma = scope.interleaved(camera.chroma.shape(), chroma, width)?;
            letterboxed(&luma, &chroma).eval_into(&mut values.borrow_mut(), SIDE)
        })?;
        Ok(Tensor { values: Rc::clone(&values), frame: camera.clone() })
    }
}
