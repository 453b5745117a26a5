//! Joins the tiles' pieces into nuclei, and numbers those in raster order.

use crate::labels::Spool;
use crate::measures::Measures;
use crate::outline::SMALLEST_AREA;
use crate::pieces::{Pieces, clipped};
use crate::tiling::Tiling;
use hcv::prelude::*;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;

/// The row and the column of a nucleus's first pixel.
type Place = [u32; 2];

/// A nucleus that has no label yet.
struct Waiting {
    measures: Measures,
    bottom: u32,
    pieces: Vec<u32>,
}

/// Takes the tiles of a [`Slide`](crate::Slide) in their order. It holds about one row of them, and 4 bytes for each
/// nucleus before that.
pub struct Census {
    shape: Shape,
    tiling: Tiling,
    /// The tiles that a later one may overlap, each with the number that its first piece has among all.
    recent: VecDeque<(u32, Pieces)>,
    waiting: BTreeMap<Place, Waiting>,
    /// Where each piece waits.
    places: HashMap<u32, Place>,
    /// For each piece.
    labels: Vec<u32>,
    count: u32,
    spool: Spool,
}

impl Census {
    pub(crate) fn new(shape: Shape, tiling: Tiling) -> Census {
        let (recent, waiting, places, labels, spool) = Default::default();
        Census { shape, tiling, recent, waiting, places, labels, count: 0, spool }
    }

    /// Gives the nuclei that this tile has made final, with their labels, which rise by one.
    ///
    /// # Errors
    /// If the temporary file for the outlines cannot be written.
    pub fn add(&mut self, pieces: Pieces) -> io::Result<Vec<(u32, Measures)>> {
        let (first, tile) = (self.labels.len() as u32, pieces.tile);
        let end = u32::try_from(self.labels.len() + pieces.list.len());
        let end = end.map_err(|_| io::Error::other("there are more nuclei than 32-bit labels"))?;
        self.labels.resize(end as usize, 0);
        for (number, piece) in (first..).zip(&pieces.list) {
            let waiting = Waiting { measures: piece.measures, bottom: piece.bottom, pieces: vec![number] };
            self.waiting.insert(piece.first, waiting);
            self.places.insert(number, piece.first);
        }
        let own = pieces.spans.iter().filter_map(|&span| clipped(span, tile.core));
        self.spool.add(own.map(|[y, start, end, piece]| [y, start, end, first + piece]))?;

        self.recent.retain(|(_, earlier)| earlier.tile.reach.end[1] > tile.reach.start[1]);
        let pairs = self.recent.iter().flat_map(|(offset, earlier)| {
            earlier.partners(&pieces).into_iter().map(move |[theirs, own]| [offset + theirs, first + own])
        });
        Vec::from_iter(pairs).into_iter().for_each(|pair| self.join(pair));
        self.recent.push_back((first, pieces));

        // The next row of tiles looks back by its halo.
        let settled_rows = match [0, 1].map(|axis| tile.core.end[axis] == self.tiling.area.end[axis]) {
            [false, _] => 0,
            [true, false] => tile.core.end[1].saturating_sub(self.tiling.halo),
            [true, true] => usize::MAX,
        };
        Ok(self.number(settled_rows))
    }

    fn join(&mut self, pair: [u32; 2]) {
        let [a, b] = pair.map(|piece| self.places[&piece]);
        if a != b {
            let later = self.waiting.remove(&a.max(b)).expect("it has a place");
            let earlier = self.waiting.get_mut(&a.min(b)).expect("it has a place");
            earlier.measures.add(&later.measures);
            earlier.bottom = earlier.bottom.max(later.bottom);
            self.places.extend(later.pieces.iter().map(|&piece| (piece, a.min(b))));
            earlier.pieces.extend(later.pieces);
        }
    }

    /// One that reaches further down may still join another, so those after it wait too.
    fn number(&mut self, settled_rows: usize) -> Vec<(u32, Measures)> {
        let mut nuclei = Vec::new();
        while let Some(next) = self.waiting.first_entry().filter(|next| (next.get().bottom as usize) < settled_rows) {
            let Waiting { measures, pieces, .. } = next.remove();
            pieces.iter().for_each(|piece| _ = self.places.remove(piece));
            // A smaller one is a crumb that two tiles disagree on.
            if measures.area >= SMALLEST_AREA as u64 {
                self.count += 1;
                pieces.iter().for_each(|&piece| self.labels[piece as usize] = self.count);
                nuclei.push((self.count, measures));
            }
        }
        nuclei
    }

    /// After the last tile: the number of nuclei, and the pending image of their labels on the file's grid.
    pub fn finish(self) -> (u32, Image<u32>) {
        (self.count, self.spool.into_image(self.shape, self.labels))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tiling::Rect;

    /// Each of two tiles has its own view of one row of 24 pixels, in which a digit is a label.
    fn joined(views: [&str; 2]) -> String {
        let shape = Shape::from([24, 1]);
        let tiling = Tiling::new(Rect::new([0; 2], shape), 12, 12);
        let (mut census, mut areas) = (Census::new(shape, tiling), Vec::new());
        for (index, view) in views.into_iter().enumerate() {
            let labels = Vec::from_iter(view.chars().map(|label| label.to_digit(10).unwrap_or(0)));
            areas.extend(census.add(Pieces::new(tiling.tile(index), &labels, &[1.0; 24]).unwrap()).unwrap());
        }
        let (count, labels) = census.finish();
        let labels = labels.into_vec().unwrap();
        assert_eq!(areas.len(), count as usize);
        for (label, measures) in areas {
            assert_eq!(labels.iter().filter(|&&own| own == label).count() as u64, measures.area);
        }
        labels.into_iter().map(|label| b".123"[label as usize] as char).collect()
    }

    #[test]
    fn tiles_that_disagree_neither_double_a_nucleus_nor_merge_two() {
        let wider = ["......11111111111.......", ".......11111111111......"];
        assert_eq!(joined(wider), "......111111111111......");
        let touching = ["....1111111112222222....", "....1111111222222222...."];
        assert_eq!(joined(touching), "....1111111122222222....");
        let crumb = ["....11111111............", "....1111111111.........."];
        assert_eq!(joined(crumb), "....1111111111..........");
        let unseen = ["........................", "....1111111111.........."];
        assert_eq!(joined(unseen), "........................");
    }
}
