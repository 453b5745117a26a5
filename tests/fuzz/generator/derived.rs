//! Zeros and negations that a compiler must work out, in the places where compilers have got them wrong.

use crate::functions::Body;
use crate::types::{Ty, pick};

impl Body<'_> {
    /// An expression of a number's type.
    pub fn derived(&mut self, ty: &Ty, depth: usize) -> String {
        let [value, other] = [(); 2].map(|()| self.expression(ty, depth));
        let result = if ty.is_float() { self.chosen_zero(ty) } else { self.used_negation(ty) };
        format!("({{ let (x, y) = ({value}, {other}); {result} }})")
    }

    fn chosen_zero(&mut self, ty: &Ty) -> String {
        let zeros = [
            "1.0#T - 1.0",
            "-(2.0#T - 2.0)",
            "[1.0#T, 0.0][1]",
            "<[#T; 2]>::default()[1]",
            "<(u8, #T)>::default().1",
            "(3i32 - 3) as #T",
            "#T::from_bits(0)",
            "(-0.5#T).ceil()",
        ];
        let choices = [
            "if x < z { x } else { z }",
            "if x > z { x } else { z }",
            "if z >= x { z } else { x }",
            "if x < y { z } else { 1.0 }",
            "-(if x < y { z } else { 1.0 })",
            "(if x < y { [z, x] } else { [-1.0, z] })[0]",
            "x.clamp(z, 1.0)",
        ];
        let zero = pick(self.dice, &zeros).replace("#T", &ty.to_string());
        // A reciprocal keeps the sign of a zero from vanishing in the next sum.
        let shown = pick(self.dice, &["r", "r.recip().clamp(-3.0, 3.0)"]);
        format!("let z = {zero}; let r: {ty} = {}; {shown}", pick(self.dice, &choices))
    }

    fn used_negation(&mut self, ty: &Ty) -> String {
        let negations =
            ["x * (65535u32 as #T)", "x * !0", "!x + 1", "(y - x) - y", "!(x - 1)", "(x ^ !0) + 1", "x - x - x"];
        let uses = [
            "n",
            "(n as u16 > 32767) as #T",
            "(n & (32768u32 as #T) != 0) as #T",
            "(n as i16 as i32 >> 15) as #T",
            "(n as i16).min(y as i16) as #T",
            "((if (x as #S) < 0 { n } else { x }) as #U as f32 > 0.0) as #T",
        ];
        let text = format!("let n = {}; {}", pick(self.dice, &negations), pick(self.dice, &uses));
        let types = [("#T", ty.clone()), ("#S", ty.twin('i')), ("#U", ty.twin('u'))];
        types.iter().fold(text, |text, (hole, ty)| text.replace(hole, &ty.to_string()))
    }
}
