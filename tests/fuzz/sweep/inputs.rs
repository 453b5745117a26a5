//! Every pair of edge values, for each type.

use crate::scalars::{SCALARS, Type};

/// Two columns of words for each type, with a row for each pair.
pub struct Inputs {
    pub words: Vec<u64>,
    pub rows: usize,
}

impl Inputs {
    pub fn of_edges() -> Inputs {
        let count = SCALARS[0].edges().len();
        let rows = count * count;
        let mut words = Vec::new();
        for edges in SCALARS.map(Type::edges) {
            words.extend((0..rows).map(|row| edges[row % count]));
            words.extend((0..rows).map(|row| edges[row / count]));
        }
        Inputs { words, rows }
    }

    /// Where the first or the second input of a type starts in `words`.
    pub fn start(&self, ty: &Type, index: usize) -> usize {
        (2 * SCALARS.iter().position(|&scalar| scalar == ty).expect("an input is a scalar") + index) * self.rows
    }

    pub fn column(&self, ty: &Type, index: usize) -> &[u64] {
        &self.words[self.start(ty, index)..][..self.rows]
    }
}
