//! Records a call of `apply`.

#![allow(missing_docs, clippy::missing_safety_doc)]

use super::node::{Cell, Node, Recipe, next_order};
use crate::api::value::row_of;
use crate::api::{Image, List, Param, Value};
use crate::base::error::{Result, error};
use crate::data::ty::Ty;
use crate::data::{Border, Shape};
use crate::kernel::Kernel;
use crate::kernel::code::Code;
use crate::kernel::data::{Data, for_each_tuple};
use crate::kernel::outputs::Storable;
use crate::kernel::pixel::Element;
use std::panic::Location;
use std::sync::Arc;

const LONGEST_RADIUS: usize = 1 << 14;
/// The rows that one window spans, over all its slices.
const MOST_WINDOW_ROWS: usize = 1 << 18;

pub struct Call {
    kernel: &'static Kernel,
    location: &'static Location<'static>,
    radius: [i32; 3],
    shape: Option<Shape>,
    bins: Option<Shape>,
    inputs: Vec<Option<(Arc<Cell>, Border)>>,
}

/// What all the outputs of a call share.
pub struct Recorded {
    node: Result<Arc<Node>>,
    shape: Shape,
    border: Border,
}

impl Recorded {
    fn cell(&self, output: usize, ty: &'static Ty) -> Arc<Cell> {
        Cell::pending(self.shape, ty, self.node.clone().map_or_else(Recipe::Failed, |node| Recipe::Node(node, output)))
    }

    fn image<T: Element>(&self, output: usize) -> Image<T> {
        Image::new(self.cell(output, T::TY), self.border)
    }
}

impl Call {
    #[track_caller]
    pub fn new(kernel: &'static Kernel, radius: [i32; 3]) -> Call {
        Call { kernel, location: Location::caller(), radius, shape: None, bins: None, inputs: Vec::new() }
    }

    pub fn shape(self, shape: Shape) -> Call {
        Call { shape: Some(shape), ..self }
    }

    pub fn bins(self, bins: Shape) -> Call {
        Call { bins: Some(bins), ..self }
    }

    pub fn image<T: Element>(mut self, image: &Image<T>) -> Call {
        self.inputs.push(Some((Arc::clone(&image.cell), image.border())));
        self
    }

    pub fn param<T: Data>(mut self, param: impl Param<T>) -> Call {
        self.inputs.push(Some((Arc::clone(&param.into_value().cell), Border::Clamp)));
        self
    }

    /// A slice becomes a table of one row.
    pub fn slice<T: Data>(mut self, values: &[T]) -> Call {
        const { assert!(T::TY.size() > 0, "the items of a slice need at least one field") };
        self.inputs.push(Some((row_of(values), Border::Clamp)));
        self
    }

    /// For a `Pos` or a scan's state.
    pub fn nothing(mut self) -> Call {
        self.inputs.push(None);
        self
    }

    pub fn images<R: Outputs>(self) -> R::Images {
        R::images(&self.record())
    }

    pub fn value<R: Data>(self) -> Value<R> {
        Value::new(self.record().cell(0, R::TY))
    }

    /// The pixel and window inputs, which share one shape.
    fn aligned(&self) -> impl Iterator<Item = &(Arc<Cell>, Border)> {
        let inputs = self.kernel.inputs.iter().zip(&self.inputs);
        inputs.filter(|((role, _), _)| role.follows_position()).flat_map(|(_, input)| input)
    }

    fn record(self) -> Recorded {
        let Call { kernel, location, .. } = self;
        let first = self.aligned().next().map(|(cell, border)| (cell.shape, *border));
        let (input, border) =
            first.unwrap_or_else(|| (self.shape.expect("a generator is given a shape"), Border::Clamp));
        let domain = self.shape.unwrap_or_else(|| input.divided(kernel.stats.stride));
        let (range, border) = match (&kernel.reduction, kernel.line.as_ref().filter(|line| line.reduction().is_some()))
        {
            (Some(_), _) => (self.bins.unwrap_or(Shape::POINT), Border::Clamp),
            (_, Some(line)) => (domain.flattened(line.axis), border),
            _ => (domain, border),
        };
        let node = self.check(input, range).map(|radius| {
            let order = next_order();
            let (visited, is_crop) = Default::default();
            Arc::new(Node { kernel, location, order, domain, range, radius, inputs: self.inputs, visited, is_crop })
        });
        Recorded { node, shape: range, border }
    }

    fn check(&self, input: Shape, range: Shape) -> Result<[usize; 3]> {
        let call = format_args!("`{}::apply` at {}", self.kernel.name(), self.location);
        let reductions = self.kernel.reduction.iter().chain(self.kernel.line.iter().flat_map(|line| line.reduction()));
        let mut codes = reductions.map(|reduction| reduction.combiner).chain([self.kernel.code]);
        if let Some([name, ty]) = codes.find_map(Code::failed_trial) {
            let remedy = "kernels compare field by field, so derive it, or call a method with `#[helper]`";
            return Err(error!(
                Argument,
                "{call} compares a `{ty}`, but its `{name}` is not the derived one; {remedy}"
            ));
        }
        if let Some((other, _)) = self.aligned().find(|(cell, _)| cell.shape != input) {
            return Err(error!(Shape, "{call} needs inputs of one shape, but has {input} and {}", other.shape));
        }
        if let Some(shape) = self.shape
            && let needed = shape.divided(self.kernel.stats.upsample)
            && needed != input
        {
            return Err(error!(Shape, "{call} upsamples to {shape}, which needs an input of {needed}, not {input}"));
        }
        input.checked().and(range.checked()).map_err(|limit| error!(Limit, "{call}: {limit}"))?;
        if let Some(negative) = self.radius.iter().find(|&&radius| radius < 0) {
            return Err(error!(Shape, "{call} needs a radius from 0, but has {negative}"));
        }
        let radius = self.radius.map(|radius| radius as usize);
        if radius.iter().any(|&axis| axis > LONGEST_RADIUS)
            || (2 * radius[1] + 1) * (2 * radius[2] + 1) > MOST_WINDOW_ROWS
        {
            let limits = format_args!("at most {LONGEST_RADIUS} on an axis, and {MOST_WINDOW_ROWS} rows in a window");
            return Err(error!(Limit, "{call} has a radius of {radius:?}, but the limits are {limits}"));
        }
        Ok(radius)
    }
}

/// The images that `apply` gives for a kernel's result: one for a pixel, a tuple of them for a tuple, and a list for
/// an `Option`.
#[diagnostic::on_unimplemented(
    message = "an image cannot hold a `{Self}`",
    label = "return a number, a `bool`, an array of one such as `[u8; 3]`, a struct with `#[derive(Data)]`, or a tuple of those"
)]
pub trait Outputs: Storable {
    type Images;
    fn images(recorded: &Recorded) -> Self::Images;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Outputs for T {
    type Images = Image<T>;

    fn images(recorded: &Recorded) -> Image<T> {
        recorded.image(0)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Outputs for Option<T> {
    type Images = List<T>;

    fn images(recorded: &Recorded) -> List<T> {
        List::new(&recorded.image(0), recorded.image(1))
    }
}

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($name: Element),+> Outputs for ($($name,)+) {
            type Images = ($(Image<$name>,)+);

            fn images(recorded: &Recorded) -> Self::Images {
                ($(recorded.image($field),)+)
            }
        }
    };
}
for_each_tuple!(tuple);
