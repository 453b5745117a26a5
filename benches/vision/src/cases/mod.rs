//! The cases. Each has a twin of the same name in the file of `peers/` that is named as its group is.

mod connectivity;
mod frequency;
mod geometry;
mod global;
mod neighbourhood;
mod point;
mod vessels;

use crate::Result;
use crate::inputs::Inputs;
use crate::outcome::Outcome;
use hcv::Evaluate;

const GROUPS: &[fn() -> Vec<Case>] = &[
    point::cases,
    neighbourhood::cases,
    frequency::cases,
    geometry::cases,
    global::cases,
    connectivity::cases,
    vessels::cases,
];

type Build = dyn Fn(&Inputs) -> Box<dyn Outcome>;

pub struct Case {
    pub name: String,
    build: Box<Build>,
}

fn case<O: Outcome + 'static>(name: impl Into<String>, build: impl Fn(&Inputs) -> O + 'static) -> Case {
    Case { name: name.into(), build: Box::new(move |inputs| Box::new(build(inputs))) }
}

pub fn all() -> Vec<Case> {
    GROUPS.iter().flat_map(|group| group()).collect()
}

impl Case {
    /// None if the operator has failed.
    pub fn pending(&self, inputs: &Inputs) -> Option<Box<dyn Evaluate>> {
        (self.build)(inputs).pending()
    }

    pub fn run(&self, inputs: &Inputs) -> Result<Box<dyn Outcome>> {
        let outcome = (self.build)(inputs);
        outcome.evaluate().map_err(|error| format!("{}: {error}", self.name))?;
        Ok(outcome)
    }
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only the cases whose names hold one of these [default: all]
    pub names: Vec<String>,
}

impl Filter {
    pub fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = all();
        if let Some(unknown) = self.names.iter().find(|name| !cases.iter().any(|case| case.name.contains(*name))) {
            return Err(format!("no case has `{unknown}` in its name").into());
        }
        cases.retain(|case| self.names.is_empty() || self.names.iter().any(|name| case.name.contains(name)));
        Ok(cases)
    }
}
