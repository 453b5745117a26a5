//! Classes the reads of windows, tables and arrays by what their coordinates follow.

use super::value::{CALL, COLUMN, Known, PIXEL, UNEVEN, VARYING, Value, causes};
use super::walk::{Frame, Walk};
use super::{Argument, Count};
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::{Place, Root, Step};

/// An array that all lanes share is permuted in registers, up to this many bytes.
const LARGEST_PERMUTED: usize = 64;
/// An element of an array that differs between lanes is found by comparisons, up to this length.
const LONGEST_COMPARED: usize = 16;

fn words(ty: &Ty) -> f64 {
    ty.size().div_ceil(4) as f64
}

/// The index of the part that a step goes to, if it goes to one of a struct, a tuple or an array.
fn index(frame: &Frame, ty: &Ty, step: Step) -> Option<Value> {
    match step {
        Step::Index(var) => Some(frame.get(var)),
        _ => Some(Value::new(0, Some(step.part(ty)? as f64))),
    }
}

fn part_type(ty: &Ty, index: &Value) -> &'static Ty {
    ty.part(index.number().unwrap_or(0.0) as usize)
}

impl Walk<'_> {
    pub fn table(&self, table: &Value) -> Option<Argument<'_>> {
        if let Known::Table(index) = table.known { self.arguments[index] } else { None }
    }

    pub fn load(&mut self, pixel: &Ty) {
        self.census[Count::Loads] += 1.0;
        self.census[Count::LoadedBytes] += pixel.size() as f64;
        // A struct of mixed fields is never parted into planes.
        self.census[Count::Permutations] +=
            if pixel.parts() > 1 && !pixel.can_be_planar() { words(pixel) } else { 0.0 };
    }

    /// Reads a window or a table. A slice has only one coordinate.
    pub fn read(&mut self, source: &Ty, handle: &Value, at: &[Value]) -> Value {
        let pixel = source.part(0);
        let (column, row) = (at[0].causes, causes(&at[1..]));
        let all = column | row;
        if matches!(source.form, Form::Window(_)) {
            self.load(pixel);
            self.census[Count::Permutations] += if all & VARYING != 0 { 2.0 * words(pixel) } else { 0.0 };
            self.uniform(all & !VARYING, 1.0);
            return Value::unknown(PIXEL);
        }
        if all & VARYING == 0 {
            self.uniform(all | CALL, 2.0);
            return Value { causes: all | CALL, known: self.contents(handle, at).unwrap_or(Known::Nothing) };
        }
        match (column & COLUMN != 0, row & COLUMN != 0) {
            (true, true) => self.census[Count::Slopes] += words(pixel),
            (true, false) if row & PIXEL != 0 => self.census[Count::Slopes] += words(pixel),
            (false, true) => self.census[Count::Columns] += words(pixel),
            _ if all & PIXEL != 0 => self.census[Count::Lookups] += words(pixel),
            _ if column & UNEVEN != 0 => self.census[Count::Permutations] += words(pixel),
            _ => self.load(pixel),
        }
        // A table of one row that is read by the column holds what a kernel would otherwise compute from that.
        let is_row = self.table(handle).is_some_and(|table| table.shape.height * table.shape.depth == 1);
        Value::unknown(if is_row && all & PIXEL == 0 { all | UNEVEN } else { PIXEL })
    }

    fn contents(&self, handle: &Value, at: &[Value]) -> Option<Known> {
        let Argument { ty, shape, contents, .. } = self.table(handle).filter(|table| table.shape.pixels() > 0)?;
        let mut index = 0;
        for (axis, size) in shape.axes().into_iter().enumerate().rev() {
            let coordinate = at.get(axis).map_or(Some(0.0), Value::number)?;
            index = index * size + (coordinate as usize).min(size - 1);
        }
        // SAFETY: the index is inside the table, which outlives the walk.
        Some(unsafe { Known::at(contents?.as_ptr().add(index * ty.size()), ty) })
    }

    pub fn place(&mut self, frame: &Frame, Place { root, steps }: Place) -> Value {
        let (mut value, mut ty) = match root {
            Root::Variable(var) => (frame.get(var), frame.ty(var)),
            Root::Constant(index) => {
                let Some(constant) = frame.constants.get(index) else { return Value::CONSTANT };
                // SAFETY: the walk keeps the constants of every function that it enters.
                let known = constant.address().map_or(Known::Nothing, |at| unsafe { Known::at(at, constant.ty()) });
                (Value { known, ..Value::CONSTANT }, constant.ty())
            }
        };
        for &step in steps {
            let Some(index) = index(frame, ty, step) else { return Value::unknown(value.causes) };
            value = self.element(&value, ty, &index);
            ty = part_type(ty, &index);
        }
        value
    }

    /// `ty` is that of the whole.
    pub fn element(&mut self, whole: &Value, ty: &Ty, index: &Value) -> Value {
        if !index.varies() {
            self.uniform(index.causes, 1.0);
            let mut part = index.number().map_or(Value::unknown(whole.causes), |index| whole.part(index as usize));
            part.causes |= index.causes;
            return part;
        }
        match (whole.varies(), ty.size() <= LARGEST_PERMUTED) {
            (true, _) => self.index_by_lane(ty),
            (false, true) => self.census[Count::Permutations] += words(ty.part(0)),
            (false, false) => self.census[Count::Lookups] += words(ty.part(0)),
        }
        Value::unknown(whole.causes | index.causes | UNEVEN)
    }

    fn index_by_lane(&mut self, array: &Ty) {
        if array.length() <= LONGEST_COMPARED {
            self.simple(array, 2.0);
        } else {
            // Each lane's array is taken apart and put together again.
            self.census[Count::Serial] += array.length() as f64 / 2.0;
        }
    }

    /// `whole` after a store of `new` at these steps. An array's elements are not told apart afterwards, since the
    /// trips that store the others may not be walked.
    pub fn with_part(&mut self, frame: &Frame, whole: Value, ty: &Ty, steps: &[Step], new: Value) -> Value {
        let [step, rest @ ..] = steps else { return new };
        let Some(index) = index(frame, ty, *step) else { return Value::unknown(whole.causes | new.causes) };
        if index.varies() {
            self.index_by_lane(ty);
        }
        let field = index.number().unwrap_or(0.0) as usize;
        let part = self.with_part(frame, whole.part(field), part_type(ty, &index), rest, new);
        let Form::Tuple(fields) = ty.form else { return Value::unknown(whole.causes | index.causes | part.causes) };
        Value::of_parts(
            (0..fields.len()).map(|own| if own == field { part.clone() } else { whole.part(own) }).collect(),
        )
    }
}
