//! Writes many chains as one OpenCL kernel. Each chain is a function of the IR that is made at run time, so its C is the
//! library's own and rustc has nothing to compile.

use crate::chains::Chain;
use crate::inputs::Inputs;
use crate::links::{Link, Operand};
use crate::operations::{Action, if_less};
use crate::scalars::{Type, Word};
use hcv::__private::ir::{Function, Op, Stmt, Value, Var};
use hcv::__private::{Code, Described, Remedies, Role, Ty, opencl_functions};

/// The kernel `sweep`. Each work-item takes a row of the inputs, and writes that row of each chain's results.
pub fn source(chains: &[Chain], inputs: &Inputs, remedies: &Remedies) -> String {
    let (codes, arguments): (Vec<_>, Vec<_>) = chains.iter().map(|chain| function(chain, inputs)).unzip();
    let (mut text, names) = opencl_functions(&codes, remedies.clone());
    // Each store may change the inputs, so the driver loads them again and shares no work between chains.
    text += "\n__kernel void sweep(__global ulong* inputs, __global ulong* results) {\n";
    text += "int fault_word = 0, *fault = &fault_word;\n";
    text += "inputs += get_global_id(0), results += get_global_id(0);\n";
    for (index, chain) in chains.iter().enumerate() {
        text += &format!("// {chain}\n");
        text += &format!("results[{}] = {}({}fault);\n", index * inputs.rows, names[index], arguments[index]);
    }
    text + "}\n"
}

/// A chain's function, which gives its result as an integer, and the arguments to call it with.
fn function(chain: &Chain, inputs: &Inputs) -> (&'static Code, String) {
    let mut builder = Builder::default();
    let first = builder.input(inputs, chain.start, 0);
    let last = chain.links.iter().fold(first, |previous, link| builder.link(inputs, link, previous));
    let result = match chain.result().name {
        "f32" => builder.define(u32::TYPE, Value::Unary(Op::ToBits, last)),
        "f64" => builder.define(u64::TYPE, Value::Unary(Op::ToBits, last)),
        _ => last,
    };
    let function = Function { parameters: builder.parameters.leak(), result, names: &[], body: builder.body.leak() };
    let code = Code {
        name: "chain",
        function: Box::leak(Box::new(function)),
        types: builder.types.leak(),
        helpers: builder.helpers.leak(),
        overloads: &[],
        constants: |_| (),
        costs: &[],
        trials: &[],
        // Only a function with loops is written by its tally.
        tally: <if_less<u8> as Described>::CODE.tally,
    };
    (Box::leak(Box::new(code)), builder.arguments)
}

/// Each method gives the variable that it adds.
#[derive(Default)]
struct Builder {
    parameters: Vec<(Var, Role)>,
    /// The C for each parameter, with a comma after each.
    arguments: String,
    body: Vec<Stmt>,
    types: Vec<&'static Ty>,
    helpers: Vec<&'static Code>,
}

impl Builder {
    fn link(&mut self, inputs: &Inputs, link: &Link, previous: Var) -> Var {
        let operands = Vec::from_iter(link.typed_operands().map(|(operand, ty)| match operand {
            Operand::Previous => previous,
            Operand::Input(index) => self.input(inputs, ty, index),
            Operand::Constant(word) => self.constant(ty, word),
        }));
        let value = match (link.operation.action, &operands[..]) {
            (Action::Apply(op), &[only]) => Value::Unary(op, only),
            (Action::Apply(op), &[left, right]) => Value::Binary(op, left, right),
            (Action::Apply(op), _) => Value::Nary(op, operands.leak()),
            (Action::Call(helper), _) => {
                self.helpers.push(helper);
                Value::Call(self.helpers.len() - 1, operands.leak())
            }
        };
        self.define(link.operation.result, value)
    }

    fn input(&mut self, inputs: &Inputs, ty: &Type, index: usize) -> Var {
        self.parameter(ty, &format!("*(__global {}*)(inputs + {})", ty.c_name, inputs.start(ty, index)))
    }

    /// The function is inlined, so the driver sees the constant all the same.
    fn constant(&mut self, ty: &Type, word: u64) -> Var {
        let argument = match ty.name {
            "f32" => format!("as_float({word}u)"),
            "f64" => format!("as_double({word}ul)"),
            _ => format!("({}){word}ul", ty.c_name),
        };
        self.parameter(ty, &argument)
    }

    fn parameter(&mut self, ty: &Type, argument: &str) -> Var {
        let var = self.variable(ty);
        self.parameters.push((var, Role::Pixel));
        self.arguments += &format!("{argument}, ");
        var
    }

    fn define(&mut self, ty: &Type, value: Value) -> Var {
        let var = self.variable(ty);
        self.body.push(Stmt::Let(var, value));
        var
    }

    fn variable(&mut self, ty: &Type) -> Var {
        self.types.push(ty.ty);
        self.types.len() as Var - 1
    }
}
