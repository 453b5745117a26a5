//! A module for one seed: kernels, their plain twins, and the two functions that run them.

use crate::functions::{Helper, helper};
use crate::types::{Ty, list, one_in, pick};
use fastrand::Rng;

#[derive(Clone)]
pub struct Image {
    pub name: String,
    pub ty: Ty,
    /// Images with the same number have the same shape.
    pub family: usize,
}

pub struct Pipeline {
    pub dice: Rng,
    /// Kernels and helpers. `¶` starts a line that the plain twins lack.
    pub items: String,
    /// The bodies of the two functions.
    pub applied: String,
    pub plain: String,
    pub helpers: Vec<Helper>,
    pub images: Vec<Image>,
    pub values: Vec<(String, Ty)>,
    /// The results that no stage reads yet.
    pub unread: Vec<String>,
    pub kernels: usize,
    names: usize,
}

impl Pipeline {
    pub fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    /// A line that both functions have.
    pub fn both(&mut self, line: &str) {
        self.applied += &format!("{line}\n");
        self.plain += &format!("{line}\n");
    }

    pub fn add_image(&mut self, ty: &Ty, family: usize) -> String {
        let name = format!("i{}", self.number());
        self.images.push(Image { name: name.clone(), ty: ty.clone(), family });
        name
    }

    /// One of the latest, at times under another border.
    pub fn read_image(&mut self, family: Option<usize>) -> Image {
        let fitting = self.images.iter().rev().filter(|image| family.is_none_or(|family| family == image.family));
        let fitting = Vec::from_iter(fitting.take(3));
        let mut image = fitting[self.dice.usize(..fitting.len()).min(self.dice.usize(..fitting.len()))].clone();
        self.unread.retain(|name| *name != image.name);
        if one_in(&mut self.dice, 5) {
            let name = format!("b{}", self.number());
            self.both(&format!("let {name} = {}.with_border(inputs.border());", image.name));
            image.name = name;
        }
        image
    }

    fn crop(&mut self) {
        let (Image { name: parent, ty, .. }, family) = (self.read_image(None), self.number());
        let name = self.add_image(&ty, family);
        self.both(&format!("let (origin, shape) = inputs.part_of({parent}.shape());"));
        self.applied += &format!("let {name} = {parent}.crop(origin, shape);\n");
        self.plain += &format!("let {name} = crop(&{parent}, origin, shape);\n");
        self.unread.push(name);
    }
}

pub fn module(seed: u64) -> String {
    let (items, applied, plain, helpers, images, values, unread, kernels, names) = Default::default();
    let dice = Rng::with_seed(seed);
    let mut pipeline = Pipeline { dice, items, applied, plain, helpers, images, values, unread, kernels, names };
    for _ in 0..2 {
        let ty = Ty::pixel(&mut pipeline.dice);
        let name = pipeline.add_image(&ty, 0);
        pipeline.both(&format!("let {name} = inputs.image::<{ty}>();"));
    }
    for _ in 0..pipeline.dice.usize(..3) {
        pipeline.items += &helper(&mut pipeline.dice, &mut pipeline.helpers, None);
    }
    for _ in 0..pipeline.dice.usize(3..=7) {
        if one_in(&mut pipeline.dice, 16) {
            pipeline.crop();
        }
        pipeline.add_stage();
    }
    let mut results = pipeline.unread.clone();
    // An intermediate that is also stored.
    results.extend(one_in(&mut pipeline.dice, 3).then(|| pick(&mut pipeline.dice, &pipeline.images[2..]).name));
    pipeline.both(&format!("vec![{}]", list(results.iter().map(|name| format!("Box::new({name}.clone())")))));

    let Pipeline { items, applied, plain, kernels, .. } = pipeline;
    let twins = String::from_iter(items.split_inclusive('\n').filter(|line| !line.starts_with('¶')));
    let (items, twins) = (items.replace(['¶', '§'], ""), twins.replace('§', "fixed_").replace("#[param] ", ""));
    let plain = plain.replace('§', "fixed_");
    format!(
        "mod seed{seed} {{
use super::*;
pub const CASE: Case = Case {{ seed: {seed}, kernels: {kernels}, apply, plain: twins::run }};
{items}
fn apply(inputs: &mut Inputs) -> Vec<Box<dyn Output>> {{\n{applied}}}
mod twins {{
use super::super::*;
{twins}
pub fn run(inputs: &mut Inputs) -> Vec<Box<dyn Bits>> {{\n{plain}}}
}}
}}
"
    )
}
