//! A graph with the pixels that it starts from.

use super::Graph;
use crate::base::error::Result;
use crate::data::denormals::without_denormals;
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::data::supplier::Supplier;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Work {
    pub graph: Graph,
    /// Set for the buffers that no stage produces, but for those that are supplied.
    pub sources: Buffers,
    /// By their buffers.
    pub suppliers: BTreeMap<usize, Arc<dyn Supplier>>,
    /// Whether it takes a crop of something that is pending.
    pub has_crops: bool,
    /// One for each stage.
    pub call_sites: Vec<CallSite>,
    /// The results that the caller named. The others are kept only because later work may read them.
    pub asked_for: Vec<usize>,
    /// A result that no stage reads, and the memory of the caller's that it goes to. That has its shape and its type.
    pub destination: Option<(usize, Arc<Storage>)>,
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
        Ok(Work { sources, ..self.clone() })
    }

    /// Such work runs only by regions, which locate their own faults.
    pub fn is_supplied(&self) -> bool {
        !self.suppliers.is_empty()
    }

    /// The same work, with these pixels for the buffers that are supplied. None if it has no such buffer.
    pub fn with_sources(&self, pixels: impl Fn(usize) -> Result<Arc<Storage>>) -> Result<Option<Work>> {
        if !self.is_supplied() {
            return Ok(None);
        }
        let mut work = self.clone();
        for buffer in std::mem::take(&mut work.suppliers).into_keys() {
            work.sources[buffer] = Some(pixels(buffer)?);
            work.graph.buffers[buffer].kept = false;
            work.asked_for.retain(|&own| own != buffer);
            work.destination.take_if(|(own, _)| *own == buffer);
        }
        Ok(Some(work))
    }

    /// The memory of the caller's that a result goes to.
    pub fn destination_of(&self, buffer: usize) -> Option<HostBuffer> {
        self.destination.as_ref().filter(|(own, _)| *own == buffer)?.1.destination()
    }

    /// What a run starts from: the sources, and the destination in its result's place.
    pub fn buffers(&self) -> Cow<'_, Buffers> {
        let mut buffers = Cow::Borrowed(&self.sources);
        if let Some((result, destination)) = &self.destination {
            buffers.to_mut()[*result] = Some(Arc::clone(destination));
        }
        buffers
    }

    /// Brings one of a run's results to the host, or to its destination if it has one.
    pub fn fetch(&self, buffers: &mut Buffers, buffer: usize) -> Result<()> {
        let result = buffers[buffer].as_ref().expect("a kept buffer is computed");
        let Some((_, destination)) = self.destination.as_ref().filter(|(own, _)| *own == buffer) else {
            return result.host().map(drop);
        };
        // SAFETY: the destination fits its result, and only this work uses it.
        unsafe { result.write_to(destination.host()?, self.graph.buffers[buffer].ty) }?;
        buffers[buffer] = Some(Arc::clone(destination));
        Ok(())
    }

    /// The buffers that must exist once it has run.
    pub fn results(&self) -> impl Iterator<Item = usize> {
        (0..self.graph.buffers.len()).filter(|&buffer| self.graph.buffers[buffer].kept)
    }
}
