//! What a body reads: variables, windows, tables and the position.

use crate::functions::Body;
use crate::types::{Ty, list, one_in, pick};

#[derive(Clone)]
pub struct Window {
    pub name: String,
    pub ty: Ty,
    /// A literal, or the name of a param.
    pub radius: [String; 3],
    /// The body sees only channel `c`, whose type is `ty`.
    pub is_by_channel: bool,
}

impl Window {
    /// Whether a helper that was written for `wanted` can take it.
    pub fn suits(&self, wanted: &Window) -> bool {
        self.ty == wanted.ty && self.radius == wanted.radius && !self.is_by_channel
    }
}

impl Body<'_> {
    /// None in a function without inputs.
    pub fn read(&mut self) -> Option<(String, Ty)> {
        match self.dice.usize(..8) {
            0..3 if !self.windows.is_empty() => Some(self.window_read()),
            3 | 4 if self.table.is_some() => self.table_read(),
            6 if let Some(item) = self.list.clone() => {
                let read = match self.dice.usize(..3) {
                    0 => "alternating_sum(list)".into(),
                    _ => format!("list.get({} as usize % 4).copied().unwrap_or_default()", self.small_number()),
                };
                Some((read, item))
            }
            5 if self.has_position => {
                let field = pick(self.dice, &["x", "x", "x", "y", "y", "z", "width", "height", "depth"]);
                // A remainder of the column is a phase in a kernel that upsamples.
                let part = pick(self.dice, &["", "", "", " & 1", " % 2", " % 3", " / 2"]);
                Some((format!("(p.{field}{part})"), Ty::named("i32")))
            }
            _ => {
                // The latest are read most, so that computations grow deep.
                let count = Some(self.variables.len()).filter(|&count| count > 0)?;
                let variable = &self.variables[self.dice.usize(..count).max(self.dice.usize(..count))];
                Some((variable.name.clone(), variable.ty.clone()))
            }
        }
    }

    pub fn window_read(&mut self) -> (String, Ty) {
        let Window { name, ty, radius, is_by_channel } = pick(self.dice, &self.windows);
        let [x, y, z] = radius.map(|radius| self.offset(&radius));
        let read = match (&*x, &*y, &*z) {
            ("0", "0", "0") => "center()".into(),
            (_, _, "0") => format!("at({x}, {y})"),
            _ => format!("at3({x}, {y}, {z})"),
        };
        (format!("{name}.{read}{}", if is_by_channel { "[c]" } else { "" }), ty)
    }

    /// Never beyond the radius, which the plain function's window would not notice.
    fn offset(&mut self, radius: &str) -> String {
        let walking = Vec::from_iter(self.offsets.iter().filter(|(_, own)| own == radius));
        match (self.dice.usize(..12), radius.parse::<i32>()) {
            (_, Ok(0)) => "0".into(),
            (0..9, _) if !walking.is_empty() => pick(self.dice, &walking).0.clone(),
            (11, _) => format!("({}.rem_euclid(2 * {radius} + 1) - {radius})", self.small_number()),
            (_, Ok(radius)) => self.dice.i32(-radius..=radius).to_string(),
            _ => pick(self.dice, &["0".into(), radius.into(), format!("-{radius}")]),
        }
    }

    fn table_read(&mut self) -> Option<(String, Ty)> {
        let ty = self.table.clone()?;
        if one_in(self.dice, 10) {
            return Some((format!("t.{}()", pick(self.dice, &["width", "height", "depth"])), Ty::named("i32")));
        }
        if one_in(self.dice, 4) {
            return Some((self.neighbours(), Ty::Array(Box::new(ty), 2)));
        }
        let (axes, follows_the_row) = (self.dice.usize(..3), self.has_position && self.dice.bool());
        let coordinates = ["p.x", "p.y", "p.z"][..=axes].iter().map(|own| match self.dice.usize(..6) {
            0 => self.small_number(),
            1 | 5 if follows_the_row && *own == "p.x" => {
                let (times, over) = (self.dice.i32(-3..9), self.dice.i32(1..4));
                format!("p.x * {times} / {over} + {}", if times < 0 { 150 } else { -2 })
            }
            3 if follows_the_row && self.dice.bool() => format!("{own} / 2 + {}", self.dice.i32(-1..2)),
            1 | 2 if follows_the_row => format!("{own} - {} % 9", self.small_number()),
            roll if follows_the_row => format!("{own} + {}", roll as i32 - 4),
            _ => format!("{} % 40", self.small_number()),
        });
        Some((format!("t.{}({})", ["get", "at", "at3"][axes], list(coordinates)), ty))
    }

    /// Two pixels of the table that lie side by side, as an interpolation reads them.
    fn neighbours(&mut self) -> String {
        let [x, y] = [(); 2].map(|()| self.small_number());
        let next = pick(self.dice, &["x + 1", "x - 1", "(x + 1).min(t.width() - 1)"]);
        format!("({{ let (x, y) = ({x} % 40, {y} % 9); [t.at(x, y), t.at({next}, y)] }})")
    }

    /// An `i32` from a variable, so that reads do not nest without end.
    fn small_number(&mut self) -> String {
        let numbers = Vec::from_iter(self.variables.iter().filter(|variable| matches!(variable.ty, Ty::Number(_))));
        if numbers.is_empty() { "3i32".into() } else { format!("({} as i32)", pick(self.dice, &numbers).name) }
    }
}
