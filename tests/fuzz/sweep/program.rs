//! Writes many chains as one OpenCL kernel. The runtime fills its holes, as it does those of a compiled function, so
//! the operations are the library's own and rustc has nothing to compile.

use crate::chains::Chain;
use crate::inputs::Inputs;
use crate::links::{Link, Operand};
use crate::operations::if_less;
use crate::scalars::{Type, Word};
use hcv::__private::{Code, Described, Ty, opencl_source};

/// The kernel `sweep`. Each work-item takes a row of the inputs, and writes that row of each chain's results.
pub fn source(chains: &[Chain], inputs: &Inputs) -> String {
    let mut writer = Writer { inputs, template: String::new(), variables: Vec::new(), helpers: Vec::new() };
    // Each store may change the inputs, so the driver loads them again and shares no work between chains.
    writer.template += "__kernel void sweep(__global ulong* inputs, __global ulong* results) {\n";
    writer.template += "int fault_word = 0, *fault = &fault_word;\n";
    writer.template += "inputs += get_global_id(0), results += get_global_id(0);\n";
    chains.iter().enumerate().for_each(|(index, chain)| writer.chain(chain, index));
    writer.template += "}\n";
    opencl_source(Box::leak(Box::new(Code {
        name: "sweep",
        template: writer.template.leak(),
        variables: writer.variables.leak(),
        helpers: writer.helpers.leak(),
        constants: |_| (),
        tally: <if_less<u8> as Described>::CODE.tally,
    })))
}

struct Writer<'a> {
    inputs: &'a Inputs,
    template: String,
    variables: Vec<(&'static str, &'static Ty)>,
    helpers: Vec<&'static Code>,
}

impl Writer<'_> {
    fn chain(&mut self, chain: &Chain, index: usize) {
        self.template += &format!("// {chain}\n");
        let first = self.input(chain.start, 0);
        let last = chain.links.iter().fold(first, |previous, link| self.link(link, previous));
        let to_bits = format!("$(apply to_bits {} {last})", self.variables.len());
        let word = match chain.result().name {
            "f32" => self.define(u32::TYPE, &to_bits),
            "f64" => self.define(u64::TYPE, &to_bits),
            _ => last,
        };
        self.template += &format!("results[{}] = $(var {word});\n", index * self.inputs.rows);
    }

    /// Each of these methods gives the number of the variable that it defines.
    fn link(&mut self, link: &Link, previous: usize) -> usize {
        let operands = Vec::from_iter(link.typed_operands().map(|(operand, ty)| match operand {
            Operand::Previous => previous,
            Operand::Input(index) => self.input(ty, index),
            Operand::Constant(word) => self.constant(ty, word),
        }));
        let value = match link.operation.helper {
            Some(helper) => {
                self.helpers.push(helper);
                let arguments = String::from_iter(operands.iter().map(|operand| format!("$(var {operand}), ")));
                format!("$(helper {})({arguments}fault)", self.helpers.len() - 1)
            }
            None => {
                let operands = String::from_iter(operands.iter().map(|operand| format!(" {operand}")));
                format!("$(apply {} {}{operands})", link.operation.name, self.variables.len())
            }
        };
        self.define(link.operation.result, &value)
    }

    fn input(&mut self, ty: &Type, index: usize) -> usize {
        self.define(ty, &format!("*(__global {}*)(inputs + {})", ty.c_name, self.inputs.start(ty, index)))
    }

    fn constant(&mut self, ty: &Type, word: u64) -> usize {
        let value = match ty.name {
            "f32" => format!("as_float({word}u)"),
            "f64" => format!("as_double({word}ul)"),
            _ => format!("({}){word}ul", ty.c_name),
        };
        self.define(ty, &value)
    }

    fn define(&mut self, ty: &Type, value: &str) -> usize {
        let variable = self.variables.len();
        self.variables.push((format!("v{variable}").leak(), ty.ty));
        self.template += &format!("$(type {variable}) $(var {variable}) = {value};\n");
        variable
    }
}
