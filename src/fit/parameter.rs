//! The parameters that a fit varies.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    EventsFloor,
    KernelFloor,
    Check,
    Dispatch,
    /// The loop of a block of the typical cost, unhindered.
    Loop,
    FixedWork,
    Latency,
    ColdStart,
    /// The time of the opening loads of a full wave.
    Opening,
    /// Each load is that of a device full of the kernel's blocks.
    SchedulerLoad,
    SmLoad,
    DramLoad,
    L2Load,
    /// Each knee is less 1.
    SchedulerKnee,
    SmKnee,
    ChipKnee,
    FavouredWarps,
    /// These three are the odds of a share.
    OldestFirst,
    Starvation,
    OwnTraffic,
    FixedTraffic,
    /// Its logarithm is a share of L2.
    Absorbed,
    /// The odds of a share.
    AbsorbedShare,
    Drift,
    /// A factor on the odds that the loop waits for DRAM.
    DramWait,
    /// The cost, in typical costs, from which a block reaches all the kernel's code.
    ColdCost,
    /// How much longer a block stays while it is traced.
    Tracing,
}

use Parameter::*;

impl Parameter {
    /// These are well known, unless the timer is not what it seems or the kernel is unusual.
    pub fn has_heavy_tails(self) -> bool {
        matches!(self, EventsFloor | KernelFloor | Check | FavouredWarps)
    }
}

pub const PARAMETERS: [Parameter; 27] = [
    EventsFloor,
    KernelFloor,
    Check,
    Dispatch,
    Loop,
    FixedWork,
    Latency,
    ColdStart,
    Opening,
    SchedulerLoad,
    SmLoad,
    DramLoad,
    L2Load,
    SchedulerKnee,
    SmKnee,
    ChipKnee,
    FavouredWarps,
    OldestFirst,
    Starvation,
    OwnTraffic,
    FixedTraffic,
    Absorbed,
    AbsorbedShare,
    Drift,
    DramWait,
    ColdCost,
    Tracing,
];
