//! Pending work as handles hold it: cells of pixels, and the nodes that compute them.

use super::host::HostStage;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::data::supplier::Supplier;
use crate::data::ty::Ty;
use crate::data::{Border, Shape};
use crate::kernel::Kernel;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

/// One image or value, shared by its handles and by the nodes that read it.
pub struct Cell {
    pub(crate) shape: Shape,
    pub(crate) ty: &'static Ty,
    storage: OnceLock<Arc<Storage>>,
    /// Cleared once the storage is set, so that a result lets go of its inputs.
    recipe: Mutex<Option<Recipe>>,
    handles: AtomicUsize,
}

/// A user's reference to a cell. They are counted, since pixels that are stored in a cell live as long as it does.
pub(crate) struct Handle(Arc<Cell>);

impl Handle {
    pub fn new(cell: Arc<Cell>) -> Handle {
        cell.handles.fetch_add(1, Ordering::Relaxed);
        Handle(cell)
    }
}

impl Clone for Handle {
    fn clone(&self) -> Handle {
        Handle::new(Arc::clone(&self.0))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.handles.fetch_sub(1, Ordering::Relaxed);
    }
}

impl std::ops::Deref for Handle {
    type Target = Arc<Cell>;

    fn deref(&self) -> &Arc<Cell> {
        &self.0
    }
}

#[derive(Clone)]
pub(crate) enum Recipe {
    /// That output of that node.
    Node(Arc<Node>, usize),
    Host(Arc<HostStage>),
    /// With its place in the order of calls.
    Source(Arc<dyn Supplier>, u64),
    Failed(Error),
}

pub(crate) enum State {
    Computed(Arc<Storage>),
    Pending(Recipe),
}

/// One call of `apply`.
pub(crate) struct Node {
    pub kernel: &'static Kernel,
    pub location: &'static Location<'static>,
    /// Rises with each call, so producers come before their consumers.
    pub order: u64,
    /// The positions that the function runs over.
    pub domain: Shape,
    /// The shape of each output.
    pub range: Shape,
    pub radius: [usize; 3],
    /// One for each parameter; none for a `Pos` or a state.
    pub inputs: Vec<Option<(Arc<Cell>, Border)>>,
    /// An evaluation has already been through here.
    pub visited: AtomicBool,
    pub is_crop: AtomicBool,
}

pub(crate) fn next_order() -> u64 {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    CALLS.fetch_add(1, Ordering::Relaxed)
}

impl Node {
    pub fn input_cells(&self) -> impl Iterator<Item = &Arc<Cell>> {
        self.inputs.iter().flatten().map(|(cell, _)| cell)
    }
}

impl Cell {
    pub(crate) fn computed(shape: Shape, ty: &'static Ty, pixels: HostBuffer) -> Arc<Cell> {
        Cell::stored(shape, ty, Arc::new(Storage::on_host(pixels)))
    }

    pub(crate) fn stored(shape: Shape, ty: &'static Ty, storage: Arc<Storage>) -> Arc<Cell> {
        Arc::new(Cell { shape, ty, storage: storage.into(), recipe: Mutex::new(None), handles: AtomicUsize::new(0) })
    }

    pub(crate) fn pending(shape: Shape, ty: &'static Ty, recipe: Recipe) -> Arc<Cell> {
        Arc::new(Cell {
            shape,
            ty,
            storage: OnceLock::new(),
            recipe: Mutex::new(Some(recipe)),
            handles: AtomicUsize::new(0),
        })
    }

    pub(crate) fn failed(shape: Shape, ty: &'static Ty, error: Error) -> Arc<Cell> {
        Cell::pending(shape, ty, Recipe::Failed(error))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.shape.pixels().saturating_mul(self.ty.size())
    }

    pub(crate) fn has_handles(&self) -> bool {
        self.handles.load(Ordering::Relaxed) > 0
    }

    pub(crate) fn snapshot(&self) -> State {
        match lock(&self.recipe).clone() {
            Some(recipe) => State::Pending(recipe),
            None => State::Computed(Arc::clone(self.storage.get().expect("a cell without a recipe has storage"))),
        }
    }

    /// Threads that evaluate one cell at once get the same bits, so the first to finish wins and no one waits.
    pub(crate) fn publish(&self, storage: Arc<Storage>) {
        self.storage.get_or_init(|| storage);
        let recipe = lock(&self.recipe).take();
        drop(recipe);
    }

    /// For reading on the host.
    pub(crate) fn evaluated(self: &Arc<Cell>) -> Result<&Storage> {
        if self.storage.get().is_none() {
            crate::api::Runtime::global()?.eval_cells(std::slice::from_ref(self), true)?;
        }
        let storage = self.storage.get().expect("evaluation publishes its roots");
        storage.note_fetched();
        Ok(storage)
    }

    pub(crate) fn storage(&self) -> Option<Arc<Storage>> {
        self.storage.get().cloned()
    }

    pub(crate) fn into_storage(self) -> Arc<Storage> {
        self.storage.into_inner().expect("the cell was evaluated")
    }

    pub(crate) fn state(&self) -> &'static str {
        if self.storage.get().is_some() { "computed" } else { "pending" }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        release(self.inputs.drain(..).flatten().map(|(cell, _)| cell).collect());
    }
}

/// Takes a chain apart in a loop: recursion would overflow the stack on a long one.
pub(super) fn release(mut cells: Vec<Arc<Cell>>) {
    while let Some(cell) = cells.pop() {
        match Arc::into_inner(cell).and_then(|cell| lock(&cell.recipe).take()) {
            Some(Recipe::Node(node, _)) => {
                let inputs = Arc::into_inner(node).map(|mut node| std::mem::take(&mut node.inputs));
                cells.extend(inputs.into_iter().flatten().flatten().map(|(cell, _)| cell));
            }
            Some(Recipe::Host(stage)) => cells.extend(Arc::into_inner(stage).and_then(|mut stage| stage.input.take())),
            _ => {}
        }
    }
}
