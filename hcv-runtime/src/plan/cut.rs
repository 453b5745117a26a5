//! Why a stage is not fused with the stages that read it.

/// A place where a graph is cut: a unit stores this stage's output, and another unit reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cut {
    pub producer: &'static str,
    pub reader: &'static str,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    Reduction,
    Scan,
    Table,
    Param,
    Wraps,
    OpenRadius,
    StrideInZ,
    /// The reader must run after a unit that needs the output too.
    LaterReader,
    SeveralUnits,
    DifferentScales,
    DifferentBorders,
    WideHalo,
    CoarseStride,
    CostlyHalo,
    StoredAtOtherScale,
    ManyStages,
    HiddenFaults,
    AlongLine,
    SlowLoop,
    Memory,
    Unfused,
}

impl std::fmt::Display for Cut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let why = match self.cause {
            Cause::Reduction => "a reduction must end before its result is read",
            Cause::Scan => "a scan shares a unit only with a later scan along the same lines",
            Cause::Table => "a table can be read anywhere",
            Cause::Param => "a param must be known before its kernel starts",
            Cause::Wraps => "a window that wraps also reads the far edge",
            Cause::OpenRadius => "this device cannot fuse a window whose radius is a param",
            Cause::StrideInZ => "the reader has a stride or a factor in z",
            Cause::LaterReader => "the reader must wait for another unit",
            Cause::SeveralUnits => "several units read it",
            Cause::DifferentScales => "its readers have different strides",
            Cause::DifferentBorders => "its readers have different borders",
            Cause::WideHalo => "its halo would be too wide for a tile",
            Cause::CoarseStride => "the strides or factors after it would make its tile too large or too small",
            Cause::CostlyHalo => "computing its halo again would cost more than storing it",
            Cause::StoredAtOtherScale => "it is needed whole, and has another size than the reader's unit",
            Cause::ManyStages => "the reader's unit has as many kernels as one can hold",
            Cause::HiddenFaults => "it may fault at positions that a stride would skip",
            Cause::AlongLine => "the reader's unit goes along lines, and cannot compute its halo",
            Cause::SlowLoop => "its loop is faster on this device apart from a scan or a reduction",
            Cause::Memory => "fusing it would keep too many images in memory at once",
            Cause::Unfused => "the kernels are faster one by one, or do not fit the device together",
        };
        write!(f, "`{}` is stored for `{}`: {why}", self.producer, self.reader)
    }
}
