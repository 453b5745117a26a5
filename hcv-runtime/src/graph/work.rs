//! A graph with the pixels that it starts from.

use super::Graph;
use crate::base::error::Result;
use crate::data::denormals::without_denormals;
use crate::data::storage::Buffers;
use std::panic::Location;

#[derive(Default)]
pub(crate) struct Work {
    pub graph: Graph,
    /// Set for the buffers that no stage produces.
    pub sources: Buffers,
    /// One for each stage.
    pub call_sites: Vec<CallSite>,
    /// The results that the caller named. The others are kept only because later work may read them.
    pub asked_for: Vec<usize>,
}

/// The call of `apply` that made a stage. A fault is reported with it.
#[derive(Clone, Copy)]
pub(crate) struct CallSite {
    /// Rises with each call, so producers come before their consumers.
    pub order: u64,
    pub location: &'static Location<'static>,
}

impl Work {
    /// The same work, from pixels and params whose denormals are zeros.
    pub fn flushed(&self) -> Result<Work> {
        let sources = self.sources.iter().zip(&self.graph.buffers);
        let sources = sources.map(|(source, buffer)| source.as_ref().map(|own| without_denormals(own, buffer.ty)));
        let sources = sources.map(Option::transpose).collect::<Result<_>>()?;
        let (call_sites, asked_for) = (self.call_sites.clone(), self.asked_for.clone());
        Ok(Work { graph: self.graph.clone(), sources, call_sites, asked_for })
    }

    /// The buffers that must exist once it has run.
    pub fn results(&self) -> impl Iterator<Item = usize> {
        (0..self.graph.buffers.len()).filter(|&buffer| self.graph.buffers[buffer].kept)
    }
}
