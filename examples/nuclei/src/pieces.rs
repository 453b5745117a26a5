//! What one tile has found. A nucleus on a seam has a piece in each core that it lies in.

use crate::measures::Measures;
use crate::runs::{by_label, runs};
use crate::tiling::{Rect, Tile};
use std::collections::HashMap;

/// A row, the first column and the one after the last, and the number of a piece.
pub type Span = [u32; 4];

/// The part of a span that lies in `area`.
pub fn clipped([y, start, end, piece]: Span, area: Rect) -> Option<Span> {
    let (start, end) = (start.max(area.start[0] as u32), end.min(area.end[0] as u32));
    (start < end && (area.start[1]..area.end[1]).contains(&(y as usize))).then_some([y, start, end, piece])
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Piece {
    /// The row and the column of its first pixel in the core.
    pub first: [u32; 2],
    /// The last row of its nucleus, in the halo too.
    pub bottom: u32,
    /// Of its pixels in the core.
    pub measures: Measures,
}

/// The nuclei that reach into one tile's core.
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Pieces {
    pub(crate) tile: Tile,
    pub(crate) list: Vec<Piece>,
    /// The nuclei as this tile sees them, in the halo too, in raster order.
    pub(crate) spans: Vec<Span>,
}

impl Pieces {
    /// The images are those of the tile's window.
    pub(crate) fn new(tile: Tile, labels: &[u32], intensity: &[f32]) -> Result<Pieces, hcv::Error> {
        let ([left, top], [width, _]) = (tile.window.start, tile.window.extent());
        let runs = runs(labels, width, |&label| label)?;
        let all = runs.iter().map(|(run, label)| {
            let x = left + run.start % width;
            [top + run.start / width, x, x + run.len(), *label].map(|number| number as u32)
        });
        let (mut numbers, mut list) = (by_label(&runs, |_| None)?, Vec::<Piece>::new());
        for [y, start, end, label] in all.clone().filter_map(|span| clipped(span, tile.core)) {
            let values = &intensity[(y as usize - top) * width + start as usize - left..][..(end - start) as usize];
            let measures = Measures::of_run(start as usize, y as usize, values);
            match numbers[label as usize] {
                Some(number) => Measures::add(&mut list[number as usize].measures, &measures),
                None => {
                    numbers[label as usize] = Some(list.len() as u32);
                    hcv::reserve(&mut list, 1)?;
                    list.push(Piece { first: [y, start], bottom: y, measures });
                }
            }
        }
        let mut spans = Vec::new();
        hcv::reserve(&mut spans, runs.len())?;
        for [y, start, end, label] in all.filter_map(|span| clipped(span, tile.reach)) {
            if let Some(number) = numbers[label as usize] {
                list[number as usize].bottom = y;
                spans.push([y, start, end, number]);
            }
        }
        Ok(Pieces { tile, list, spans })
    }

    /// The numbers of its pieces and of the other tile's that are one nucleus. Where both tiles look, the two share most
    /// of their pixels, so each has one partner at most even if the tiles disagree on an outline.
    pub(crate) fn partners(&self, other: &Pieces) -> Vec<[u32; 2]> {
        let Some(zone) = self.tile.reach.meet(other.tile.reach) else { return Vec::new() };
        let [(own, own_areas), (others, other_areas)] = [self, other].map(|pieces| {
            let spans = Vec::from_iter(pieces.spans.iter().filter_map(|&span| clipped(span, zone)));
            let mut areas = vec![0; pieces.list.len()];
            spans.iter().for_each(|&[_, start, end, piece]| areas[piece as usize] += u64::from(end - start));
            (spans, areas)
        });
        let mut shared = HashMap::<[u32; 2], u64>::new();
        for [y, start, end, piece] in own {
            let later = &others[others.partition_point(|&[row, _, end, _]| (row, end) <= (y, start))..];
            for &[_, from, to, partner] in later.iter().take_while(|&&[row, from, ..]| row == y && from < end) {
                *shared.entry([piece, partner]).or_default() += u64::from(end.min(to) - start.max(from));
            }
        }
        shared.retain(|&[a, b], area| 2 * *area > own_areas[a as usize].max(other_areas[b as usize]));
        let mut partners = Vec::from_iter(shared.into_keys());
        // The order of a float sum must not change from run to run.
        partners.sort_unstable();
        partners
    }
}
