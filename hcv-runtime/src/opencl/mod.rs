use crate::cpu::*;
use crate::error::*;
pub fn opencl_source(c: &crate::kernel::code::Code) -> String {
    c.name.into()
}
pub struct OpenCl;
impl OpenCl {
    pub(crate) fn open(_: Option<std::path::PathBuf>, _: std::sync::Arc<Workers>, _: Option<usize>) -> Result<Cpu> {
        Err(error!(Device, "todo"))
    }
}
