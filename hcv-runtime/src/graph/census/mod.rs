//! Counts what one position of a stage does, by running its typed IR on what is known before any pixel is.
//!
//! [`Stats`](crate::Stats) counts the body of an open loop once. Here the call's params and small tables give the
//! trips, and each operation is classed by what its operands follow, as the vector form classes it.

mod loops;
mod operations;
mod reads;
mod value;
mod walk;

use super::argument::{Argument, LARGEST_READ_BYTES};
use super::{Buffer, Stage};
use crate::base::sync::lock;
use crate::base::threads::with_stack;
use crate::data::storage::Buffers;
use crate::kernel::Role;
use crate::kernel::code::Code;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Index, IndexMut};
use std::sync::{Arc, LazyLock, Mutex};

const MOST_REMEMBERED: usize = 1024;

/// By the hash of all that a walk can read.
static REMEMBERED: LazyLock<Mutex<HashMap<u64, Arc<Census>>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy)]
pub(crate) enum Count {
    // Simple operations whose operands differ between the pixels of a row.
    Bytes,
    Halves,
    Words,
    Longs,
    Singles,
    Doubles,
    Conversions,
    /// From a float to a whole number.
    Roundings,
    Divisions,
    /// In calls of `exp` on an `f32`.
    Math,
    /// Operations that have no vector code.
    Serial,
    Branches,
    // Reads, by what the pixels of a row get. All but `Loads` count words.
    /// Neighbouring pixels, and their bytes.
    Loads,
    LoadedBytes,
    /// Pixels of one row, as in a resize.
    Permutations,
    /// Pixels along a slope, as in a rotation.
    Slopes,
    /// Pixels of one column, as in a transpose.
    Columns,
    /// Pixels at coordinates that come from other pixels.
    Lookups,
    // What a whole row shares.
    /// Operations that are the same in every trip of a loop.
    Hoisted,
    /// Operations and reads that each trip of a loop does anew.
    Shared,
    Trips,
    // Shares of `additions` that depend on the pixels.
    /// In arms that are skipped if no pixel of a block takes them.
    Guarded,
    /// In loops whose trips were guessed.
    Guessed,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census([f64; Count::Guessed as usize + 1]);

impl Census {
    /// `sources` has the pixels of the buffers that are computed. It may be empty.
    pub fn of(stage: &Stage, buffers: &[Buffer], sources: &Buffers) -> Arc<Census> {
        let arguments = || Argument::all(stage, buffers, sources, LARGEST_READ_BYTES);
        let mut hasher = FixedState::default().build_hasher();
        let has_position = stage.kernel.inputs.iter().any(|(role, _)| *role == Role::Pos);
        (stage.kernel, has_position.then_some(stage.domain)).hash(&mut hasher);
        arguments().flatten().for_each(|argument| argument.add_to(&mut hasher));
        let key = hasher.finish();
        if let Some(known) = lock(&REMEMBERED).get(&key) {
            return Arc::clone(known);
        }
        let arguments = Vec::from_iter(arguments());
        let walked = with_stack(stage.kernel.stack_bytes(), || walk::count(stage, &arguments));
        let census = Arc::new(walked.unwrap_or_else(|_| Census::from_tally(stage.kernel.code)));
        let mut remembered = lock(&REMEMBERED);
        if remembered.len() >= MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(key, Arc::clone(&census));
        census
    }

    /// A rough count of a function that cannot be walked.
    fn from_tally(code: &Code) -> Census {
        let mut census = Census::default();
        census[Count::Words] = code.tally.size() as f64;
        census
    }

    /// All the work, as a device with no vectors would do it.
    pub fn additions(&self) -> f64 {
        use Count::*;
        let simple = [Bytes, Halves, Words, Longs, Singles, Doubles, Conversions, Roundings, Serial, Shared, Trips];
        let reads = [Loads, Permutations, Slopes, Columns, Lookups];
        let sum: f64 = simple.into_iter().chain(reads).map(|count| self[count]).sum();
        1.0 + sum + 10.0 * self[Divisions] + 16.0 * self[Math]
    }

    /// Calls of one class share a plan. A class spans a factor of 1.4 in work.
    pub fn class(&self) -> u32 {
        (2.0 * self.additions().log2()) as u32
    }

    /// Multiplies what was counted since `earlier`.
    fn scale_since(&mut self, earlier: &Census, factor: f64) {
        // Nested loops must not reach infinity.
        const MOST: f64 = 1e18;
        for (count, before) in self.0.iter_mut().zip(earlier.0) {
            *count = (before + factor * (*count - before)).min(MOST);
        }
    }
}

impl Index<Count> for Census {
    type Output = f64;

    fn index(&self, count: Count) -> &f64 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Census {
    fn index_mut(&mut self, count: Count) -> &mut f64 {
        &mut self.0[count as usize]
    }
}

/// By class, since it is part of a graph, which must not change with every value of a param.
impl PartialEq for Census {
    fn eq(&self, other: &Census) -> bool {
        self.class() == other.class()
    }
}

impl Eq for Census {}

impl Hash for Census {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.class().hash(state);
    }
}
