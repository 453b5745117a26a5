//! Reads of windows, tables and arrays, and stores to arrays.

use super::Reach;
use super::value::{MOST_PARTS, Value, count_parts};
use super::walk::{Frame, Walk};
use crate::data::Border;
use crate::data::ty::{Form, Ty};
use crate::graph::argument::Argument;
use crate::kernel::data::Data;
use crate::kernel::ir::{Place, Root, Step};
use std::ops::Range;

/// The entries of a table or an array that one read may go through.
const MOST_ENTRIES: usize = 1 << 14;
const EVERYWHERE: Reach = [[i32::MIN as i64, i32::MAX as i64]; 3];

impl Walk<'_> {
    pub fn read(&mut self, source: &Ty, handle: &Value, at: &[Value]) -> Value {
        let reach: Reach = [0, 1, 2].map(|axis| at[axis].range(i32::TY).whole_ends().map(|end| end as i64));
        if matches!(source.form, Form::Window(_)) {
            let is_beyond =
                |axis: usize| reach[axis].iter().any(|end| end.unsigned_abs() > self.stage.radius[axis] as u64);
            self.hazards.may_fault |= (0..3).any(is_beyond);
            return Value::Any;
        }
        self.note(handle, reach);
        let &Value::Table(parameter) = handle else { return Value::Any };
        self.contents(parameter, reach).unwrap_or(Value::Any)
    }

    /// A slice is a table of one row that is never cut.
    pub fn slice_length(&mut self, handle: &Value) -> Option<usize> {
        self.note(handle, EVERYWHERE);
        self.table(handle).map(|table| table.shape.width)
    }

    pub fn item(&mut self, handle: &Value, index: &Value) -> Value {
        let length = self.slice_length(handle).unwrap_or(0);
        let (indices, &Value::Table(parameter)) = (self.indices(index, length), handle) else { return Value::Any };
        let reach = [[indices.start as i64, indices.end as i64 - 1], [0; 2], [0; 2]];
        self.contents(parameter, reach).filter(|_| !indices.is_empty()).unwrap_or(Value::Any)
    }

    pub fn table(&self, handle: &Value) -> Option<Argument<'_>> {
        if let Value::Table(parameter) = *handle { self.arguments[parameter] } else { None }
    }

    /// A table that the walk has lost track of may be any of the kernel's.
    pub fn note(&mut self, handle: &Value, reach: Reach) {
        for (parameter, argument) in self.arguments.iter().enumerate() {
            let reach = match *handle {
                Value::Table(own) if own != parameter => continue,
                Value::Table(_) => reach,
                _ => EVERYWHERE,
            };
            self.hazards.may_fault |= argument.is_some_and(|table| table.shape.pixels() == 0);
            let old = self.reaches[parameter].unwrap_or(reach);
            self.reaches[parameter] =
                Some([0, 1, 2].map(|axis| [old[axis][0].min(reach[axis][0]), old[axis][1].max(reach[axis][1])]));
        }
    }

    fn contents(&self, parameter: usize, reach: Reach) -> Option<Value> {
        let Argument { ty, shape, contents } = self.arguments[parameter].filter(|table| table.shape.pixels() > 0)?;
        let (first, border) = (contents?.as_ptr().cast_const(), self.stage.inputs[parameter]?.border);
        let inside = |axis: usize| {
            let ([low, high], last) = (reach[axis], shape.axes()[axis] as i64 - 1);
            match border {
                _ if 0 <= low && high <= last => Some(low as usize..high as usize + 1),
                Border::Clamp => Some(low.clamp(0, last) as usize..high.clamp(0, last) as usize + 1),
                Border::Constant(_) => None,
                _ => Some(0..last as usize + 1),
            }
        };
        let [columns, rows, slices] = [inside(0)?, inside(1)?, inside(2)?];
        if columns.len() * rows.len() * slices.len() > MOST_ENTRIES {
            return None;
        }
        let rows = slices.flat_map(|z| rows.clone().map(move |y| (z * shape.height + y) * shape.width));
        let entries = rows.flat_map(|row| columns.clone().map(move |x| first.wrapping_add((row + x) * ty.size())));
        // SAFETY: the entries are inside the table.
        Some(unsafe { Value::any_of(&Vec::from_iter(entries), 0, ty) })
    }

    /// The values of an index that do not fault.
    fn indices(&mut self, index: &Value, length: usize) -> Range<usize> {
        let [low, high] = index.range(usize::TY).whole_ends();
        self.hazards.may_fault |= high >= length as f64;
        (low as usize).min(length)..(high as usize).saturating_add(1).min(length)
    }

    pub fn element(&mut self, array: &Value, ty: &Ty, index: &Value) -> Value {
        let indices = self.indices(index, count_parts(ty));
        let elements = indices.clone().map(|index| array.part(index)).take_while(|_| indices.len() <= MOST_ENTRIES);
        if let Value::Any = array { Value::Any } else { elements.reduce(|a, b| a.either(&b)).unwrap_or(Value::Any) }
    }

    pub fn load(&mut self, frame: &Frame, Place { root, steps }: Place) -> Value {
        let (mut value, mut ty) = match root {
            Root::Variable(var) => (frame.get(var), frame.ty(var)),
            Root::Constant(index) => {
                let Some(constant) = frame.constants.get(index) else { return self.lose_track(steps) };
                // SAFETY: the walk keeps the constants of every function that it enters.
                (constant.address().map_or(Value::Any, |at| unsafe { Value::at(at, constant.ty()) }), constant.ty())
            }
        };
        for (done, &step) in steps.iter().enumerate() {
            (value, ty) = match (step, step.part(ty)) {
                (Step::Index(index), _) => (self.element(&value, ty, &frame.get(index)), ty.part(0)),
                (_, Some(field)) => (value.part(field), ty.part(field)),
                (_, None) => return self.lose_track(&steps[done..]),
            };
        }
        value
    }

    /// For steps into an enum.
    fn lose_track(&mut self, steps: &[Step]) -> Value {
        self.hazards.may_fault |= steps.iter().any(|step| matches!(step, Step::Index(_)));
        Value::Any
    }

    /// `whole` after a store of `new` at these steps.
    pub fn with_part(&mut self, frame: &Frame, whole: Value, ty: &Ty, steps: &[Step], new: &Value) -> Value {
        let [step, rest @ ..] = steps else { return new.clone() };
        let count = count_parts(ty);
        let fields = match (*step, step.part(ty)) {
            (Step::Index(index), _) => self.indices(&frame.get(index), count),
            (_, Some(field)) => field..field + 1,
            (_, None) => return self.lose_track(steps),
        };
        if count > MOST_PARTS {
            // The further indices may still fault.
            self.with_part(frame, Value::Any, ty.part(fields.start.min(count - 1)), rest, new);
            return Value::Any;
        }
        let part = |field: usize| {
            let old = whole.part(field);
            if !fields.contains(&field) {
                return old;
            }
            let stored = self.with_part(frame, old.clone(), ty.part(field), rest, new);
            if fields.len() == 1 { stored } else { old.either(&stored) }
        };
        Value::Parts((0..count).map(part).collect())
    }
}
