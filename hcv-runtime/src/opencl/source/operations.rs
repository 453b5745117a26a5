//! Writes one operation: picks its pattern, by the types and by the driver's remedies, and fills the holes.

use super::module::{Division, Module};
use super::operand::Operand;
use super::patterns::{self, Pattern};
use super::types::Place;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::Op;
use crate::kernel::ops::math_code;

const HOLES: [&str; 3] = ["$a", "$b", "$c"];
const PARAMETERS: [&str; 3] = ["a", "b", "c"];

impl Module {
    /// An expression for one operation.
    pub fn operation(&mut self, op: Op, result: &'static Ty, operands: &[Operand], place: Place) -> String {
        if let Some(expression) = self.compound(op, result, operands, place) {
            return expression;
        }
        let operands = &self.remedies.guarded(op, result, operands);
        let first = &operands[0];
        let number = first.ty.number();
        if let Some([single, double]) = math_code(op) {
            let helper = self.function(if number == Number::F64 { double } else { single }, Place::Private);
            return call(&helper, operands);
        }
        match op {
            Op::Read => call(&format!("read_{}", self.ty(first.ty, place)), operands),
            Op::ReadWithin => call(&format!("read_within_{}", self.ty(first.ty, place)), operands),
            Op::Len => format!("{}ul", first.ty.length()),
            Op::Width => format!("{first}.size.x"),
            Op::Height => format!("{first}.size.y"),
            Op::Depth => format!("{first}.size.z"),
            Op::PosX => format!("{first}.x"),
            Op::PosY => format!("{first}.y"),
            Op::PosZ => format!("{first}.z"),
            Op::PosWidth => format!("{first}.width"),
            Op::PosHeight => format!("{first}.height"),
            Op::PosDepth => format!("{first}.depth"),
            Op::Cast | Op::Convert if first.ty == result => first.to_string(),
            _ => {
                let pattern = self.pattern(op, result, first.ty);
                self.instantiate(op, &pattern, result, operands)
            }
        }
    }

    /// A product of integers whose one use wraps it.
    pub fn unwrapped_product(&mut self, operands: &[Operand]) -> String {
        let result = operands[0].ty;
        let operands = self.remedies.guarded(Op::Mul, result, operands);
        self.instantiate(Op::Mul, &Pattern::expression(patterns::UNWRAPPED_PRODUCT), result, &operands)
    }

    /// `ty` is the type of the first operand.
    fn pattern(&mut self, op: Op, result: &'static Ty, ty: &'static Ty) -> Pattern {
        match ty.form {
            Form::Array(..) | Form::Tuple(_) => return self.by_parts(op, result, ty),
            Form::Bool if op == Op::Not => return Pattern::expression("!$a"),
            _ => {}
        }
        let op = if op == Op::FastDiv && self.division == Division::Exact { Op::Div } else { op };
        self.flushing(op, ty.number(), result.number())
            // A remedy would divide as the device does.
            .or_else(|| if self.has_exact_division { None } else { self.dividing(op, ty.number()) })
            .or_else(|| self.remedies.pattern(op, ty, result.number()))
            .or_else(|| self.dividing(op, ty.number()))
            .unwrap_or_else(|| patterns::plain(op, ty.number(), result.number()))
    }

    fn instantiate(&mut self, op: Op, pattern: &Pattern, result: &Ty, operands: &[Operand]) -> String {
        let (Pattern::Expression(text) | Pattern::Body(text) | Pattern::HeldBody(text)) = pattern;
        let text = self.fill_types(text, operands[0].ty, result);
        let type_name: fn(&mut Module, &Ty) -> String = match pattern {
            Pattern::Expression(_) => return fill_operands(text, operands),
            Pattern::Body(_) => Module::plain,
            Pattern::HeldBody(_) => |module, ty| module.held(ty, Place::Private),
        };
        let name = self.operation_name(op, operands[0].ty, result);
        let function = self.define(name, |module, name| {
            let parameters = operands.iter().zip(PARAMETERS);
            let parameters = parameters.map(|(operand, name)| format!("{} {name}, ", type_name(module, operand.ty)));
            let parameters = String::from_iter(parameters);
            let body = fill_operands(text, &PARAMETERS);
            format!("INLINE {} {name}({parameters}int* fault) {{\n    {body}\n}}", type_name(module, result))
        });
        call(&function, operands)
    }

    fn fill_types(&mut self, pattern: &str, ty: &Ty, result: &Ty) -> String {
        patterns::fill_number(pattern, ty.number())
            .replace("$R", &self.plain(result))
            .replace("$T", &self.plain(ty))
            .replace("$V", &self.held(ty, Place::Private))
    }

    /// Such as `div_int`. Only a conversion has several results for one type of operand.
    fn operation_name(&mut self, op: Op, ty: &Ty, result: &Ty) -> String {
        let suffix = if op.is_cast() { format!("_to_{}", self.plain(result)) } else { String::new() };
        format!("{}_{}{suffix}", op.name(), self.plain(ty))
    }
}

fn fill_operands(pattern: String, operands: &[impl ToString]) -> String {
    HOLES.iter().zip(operands).fold(pattern, |text, (hole, operand)| text.replace(hole, &operand.to_string()))
}

fn call(function: &str, operands: &[Operand]) -> String {
    format!("{function}({}fault)", String::from_iter(operands.iter().map(|operand| format!("{operand}, "))))
}
