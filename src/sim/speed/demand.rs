//! What a kernel's warps ask of the resources that they share.

use serde::Deserialize;
use serde::Serialize;

use crate::base::Time;

// What hits in L2 save of a load's wait, and of the chip's time for loads and for stores. Fitted to
// chains on an H100; assumed for other devices.
const WAIT_SAVED: f64 = 0.48;
const LOADS_SAVED: f64 = 0.5;
const STORES_SAVED: f64 = 0.15;

/// What one warp asks of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    /// The share of the resource that the warp would use at full speed.
    pub load: f64,
    /// How sharply saturation sets in: at total load `x`, speed is `(1 + x^knee)^(-1/knee)`.
    pub knee: f64,
}

impl Demand {
    pub const NONE: Self = Self { load: 0.0, knee: 1.0 };

    pub fn speed(self, total_load: f64) -> f64 {
        if total_load == 0.0 {
            return 1.0;
        }
        let (load, scale) =
            if total_load > 1.0 { (1.0 / total_load, total_load) } else { (total_load, 1.0) };
        libm::exp(-libm::log1p(libm::exp(self.knee * libm::log(load))) / self.knee) / scale
    }
}

/// What a working block's warps ask of the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demands {
    /// The loop of a block of the typical cost, if nothing held it back.
    #[serde(rename = "unhindered_us")]
    pub unhindered: Time,
    pub scheduler: Demand,
    /// How many of a scheduler's oldest warps share it equally. A fraction blends two counts.
    pub favoured_warps: f64,
    /// 1 if a scheduler serves strictly by age, 0 if all its warps share it equally.
    pub oldest_first: f64,
    /// 1 if what the warps exhaust is the issue slot, which skipping blocks need too; near 0 if it
    /// is only a pipe, such as that of special functions.
    pub starvation: f64,
    pub sm: Demand,
    pub sm_load_is_per_block: bool,
    /// DRAM, by a block that shares its reads with no other.
    pub chip: Demand,
    /// The load on what the chip has for all reads, shared or not. It has the knee of `chip`.
    pub l2_load: f64,
    /// How much of DRAM's time L2 saves at the start of a launch. Negative if it starts full of
    /// earlier stores, which must be written back.
    pub absorbed_us: f64,
    /// The share of the traffic that L2 takes while it has room.
    #[serde(default = "stores_of_a_copy")]
    pub absorbed_share: f64,
    /// The share of the unhindered loop in which a warp waits for loads from DRAM.
    #[serde(default)]
    pub dram_wait: f64,
}

fn stores_of_a_copy() -> f64 {
    0.5
}

impl Demands {
    pub fn none(unhindered: Time) -> Self {
        Self {
            unhindered,
            scheduler: Demand::NONE,
            favoured_warps: 1.0,
            oldest_first: 1.0,
            starvation: 1.0,
            sm: Demand::NONE,
            sm_load_is_per_block: false,
            chip: Demand::NONE,
            l2_load: 0.0,
            absorbed_us: 0.0,
            absorbed_share: stores_of_a_copy(),
            dram_wait: 0.0,
        }
    }

    /// The same where L2 holds all the launch's data.
    pub(super) fn cached(self) -> Self {
        let saved = STORES_SAVED + (LOADS_SAVED - STORES_SAVED) * self.dram_wait;
        let chip = Demand { load: self.chip.load * (1.0 - saved), ..self.chip };
        Self { chip, ..self }.stretched(1.0 - self.dram_wait * WAIT_SAVED)
    }

    /// The same work, where other waits make the unhindered loop take `factor` times as long.
    pub(in crate::sim) fn stretched(self, factor: f64) -> Self {
        let spread = |demand: Demand| Demand { load: demand.load / factor, ..demand };
        Self {
            unhindered: self.unhindered.scaled(factor),
            scheduler: spread(self.scheduler),
            sm: spread(self.sm),
            chip: spread(self.chip),
            l2_load: self.l2_load / factor,
            ..self
        }
    }
}
