//! Cuts an image into the strips, tiles or chunks of a file, and builds a pyramid from them as they pass.

use super::halve::halve_rows;
use super::{Part, count, for_each_part, is_small};
use crate::error::{Result, error};
use crate::memory;
use crate::pixels::Pixels;
use crate::raster::Layout;
use crate::write_options::Pyramid;
use hcv::Shape;
use std::array::from_fn;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// A TIFF file's list of its tiles is held in memory, and a store has a file for each.
const MOST_CELLS: usize = 1 << 24;
/// A TIFF page with more could not be read back.
const MOST_IN_A_SLICE: usize = 1 << 22;

/// A grid of equal cells over an image, and over each level of its pyramid.
pub struct Cells {
    layout: Layout,
    /// With a pyramid, its width and its height are even.
    pub cell: Shape,
    pyramid: Option<Pyramid>,
    /// The first is the image itself.
    pub levels: Vec<Shape>,
    /// The allocator would give freed cells back to the system, and fresh pages cost more than the copy into them.
    spare: Mutex<Vec<Vec<u8>>>,
}

pub struct Cell {
    pub level: usize,
    /// Its column, row and layer in the grid.
    pub place: [usize; 3],
    /// The part of it that lies in the image.
    pub used: Shape,
    /// A whole cell, with zeros past the image's edges.
    pub bytes: Vec<u8>,
}

/// What a cell gives to the cell above it.
struct Quarter {
    /// Where it starts in that cell.
    corner: [usize; 2],
    shape: Shape,
    bytes: Vec<u8>,
}

/// The quarters of the cells that are not yet complete, by level and place.
type Waiting = BTreeMap<(usize, [usize; 3]), Vec<Quarter>>;

fn extents(shape: Shape) -> [usize; 3] {
    [shape.width, shape.height, shape.depth]
}

fn halved(shape: Shape) -> Shape {
    [shape.width.div_ceil(2), shape.height.div_ceil(2), shape.depth].into()
}

impl Cells {
    pub fn new(layout: Layout, cell: Shape, pyramid: Option<Pyramid>) -> Result<Cells> {
        let is_large = |shape: &&Shape| pyramid.is_some() && (shape.width > cell.width || shape.height > cell.height);
        let levels =
            std::iter::successors(Some(layout.shape), |shape| Some(shape).filter(is_large).copied().map(halved));
        let cells = Cells { layout, cell, pyramid, levels: levels.collect(), spare: Mutex::default() };
        let [columns, rows, layers] = cells.counts(0);
        if columns * rows > MOST_IN_A_SLICE || columns * rows * layers > MOST_CELLS {
            let limit = format!("{MOST_CELLS} tiles, and of {MOST_IN_A_SLICE} in a slice");
            return Err(error!(Limit, "{layout} in tiles of {cell} is past the limit of {limit}"));
        }
        Ok(cells)
    }

    /// The columns, rows and layers of a level's grid.
    pub fn counts(&self, level: usize) -> [usize; 3] {
        from_fn(|axis| extents(self.levels[level])[axis].div_ceil(extents(self.cell)[axis]))
    }

    /// Evaluates `pixels` once. `encode` gets each cell of each level, mostly on the worker threads, and `store` gets
    /// its results on this thread, in an order that does not depend on the threads.
    pub fn stream<R: Send + 'static>(
        &self,
        pixels: &Pixels,
        encode: impl Fn(Cell) -> Result<R> + Sync,
        mut store: impl FnMut(R) -> Result,
    ) -> Result {
        // Where a part has all four quarters of a cell, a worker encodes that too. They are a quarter of the work.
        let twice = Shape { width: 2 * self.cell.width, height: 2 * self.cell.height, ..self.cell };
        let is_flat_pyramid = self.levels.len() > 1 && self.layout.shape.depth == 1;
        let grid = if is_flat_pyramid && count(twice) <= 1 << 20 { twice } else { self.cell };
        let is_whole = is_small(self.layout) && self.cell.width == self.layout.shape.width;
        let convert = |part: Part| {
            let (mut waiting, mut encoded) = (Waiting::new(), Vec::new());
            let step = extents(self.cell);
            for z in (0..part.shape.depth).step_by(step[2]) {
                for y in (0..part.shape.height).step_by(step[1]) {
                    for x in (0..part.shape.width).step_by(step[0]) {
                        self.finish(self.cut(&part, [x, y, z])?, &mut waiting, &mut |cell| {
                            encoded.push(encode(cell)?);
                            Ok(())
                        })?;
                    }
                }
            }
            Ok((encoded, waiting))
        };
        let mut waiting = Waiting::new();
        for_each_part(pixels, (!is_whole).then_some(grid), convert, |(encoded, left)| {
            encoded.into_iter().try_for_each(&mut store)?;
            for (key, quarters) in left {
                for quarter in quarters {
                    self.add(key, quarter, &mut waiting, &mut |cell| store(encode(cell)?))?;
                }
            }
            Ok(())
        })
    }

    /// Takes back the bytes of a cell that has been stored.
    pub fn recycle(&self, mut bytes: Vec<u8>) {
        bytes.clear();
        if let Ok(mut spare) = self.spare.lock() {
            spare.push(bytes);
        }
    }

    /// It has room for a cell.
    fn empty_bytes(&self) -> Result<Vec<u8>> {
        let spare = self.spare.lock().ok().and_then(|mut spare| spare.pop());
        spare.map_or_else(|| memory::room(self.offset(0, 0, self.cell.depth)), Ok)
    }

    fn used(&self, level: usize, place: [usize; 3]) -> Shape {
        let (whole, cell) = (extents(self.levels[level]), extents(self.cell));
        from_fn::<_, 3, _>(|axis| cell[axis].min(whole[axis] - place[axis] * cell[axis])).into()
    }

    /// Where a pixel starts in a cell's bytes.
    fn offset(&self, x: usize, y: usize, z: usize) -> usize {
        ((z * self.cell.height + y) * self.cell.width + x) * self.layout.pixel_size()
    }

    /// The cell that starts at this position of the part.
    fn cut(&self, part: &Part, start: [usize; 3]) -> Result<Cell> {
        let place = from_fn(|axis| (part.origin[axis] + start[axis]) / extents(self.cell)[axis]);
        let (used, size, length) = (self.used(0, place), self.layout.pixel_size(), self.offset(0, 0, self.cell.depth));
        let mut bytes = self.empty_bytes()?;
        for z in 0..used.depth {
            for y in 0..used.height {
                bytes.resize(self.offset(0, y, z), 0);
                bytes
                    .extend_from_slice(&(part.row)(start[1] + y, start[2] + z)[start[0] * size..][..used.width * size]);
            }
        }
        bytes.resize(length, 0);
        Ok(Cell { level: 0, place, used, bytes })
    }

    /// Emits a cell, and then every cell above that it completes.
    fn finish(&self, cell: Cell, waiting: &mut Waiting, emit: &mut dyn FnMut(Cell) -> Result) -> Result {
        let Some(pyramid) = self.pyramid.filter(|_| cell.level + 1 < self.levels.len()) else { return emit(cell) };
        let (shape, size, [column, row, layer]) = (halved(cell.used), self.layout.pixel_size(), cell.place);
        let mut bytes = memory::zeroed(count(shape) * size)?;
        for (at, half) in bytes.chunks_exact_mut(shape.width * size).enumerate() {
            let (y, z) = (2 * (at % shape.height), at / shape.height);
            let rows = [y, (y + 1).min(cell.used.height - 1)];
            let rows = rows.map(|y| &cell.bytes[self.offset(0, y, z)..][..cell.used.width * size]);
            halve_rows(pyramid, self.layout, rows, half);
        }
        let key = (cell.level + 1, [column / 2, row / 2, layer]);
        emit(cell)?;
        let corner = [column % 2 * self.cell.width / 2, row % 2 * self.cell.height / 2];
        self.add(key, Quarter { corner, shape, bytes }, waiting, emit)
    }

    fn add(
        &self,
        key: (usize, [usize; 3]),
        quarter: Quarter,
        waiting: &mut Waiting,
        emit: &mut dyn FnMut(Cell) -> Result,
    ) -> Result {
        let (level, place) = key;
        let (used, quarters) = (self.used(level, place), waiting.entry(key).or_default());
        quarters.push(quarter);
        if quarters.iter().map(|quarter| count(quarter.shape)).sum::<usize>() < count(used) {
            return Ok(());
        }
        let mut bytes = self.empty_bytes()?;
        bytes.resize(self.offset(0, 0, self.cell.depth), 0);
        for Quarter { corner: [x, y], shape, bytes: rows } in waiting.remove(&key).into_iter().flatten() {
            for (at, row) in rows.chunks_exact(shape.width * self.layout.pixel_size()).enumerate() {
                bytes[self.offset(x, y + at % shape.height, at / shape.height)..][..row.len()].copy_from_slice(row);
            }
        }
        self.finish(Cell { level, place, used, bytes }, waiting, emit)
    }
}
