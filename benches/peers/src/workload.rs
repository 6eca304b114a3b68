//! The workload that every peer simulates.

use serde::{Deserialize, Serialize};

/// A grid on a device with `slots` places for blocks, each refilled as soon as it is free.
#[derive(Clone, Copy)]
pub struct Workload {
    pub slots: u64,
    pub blocks: u64,
    pub work_ns: u64,
    pub skip_ns: u64,
}

/// The blocks' times in launch order. Exactly half of them skip, chosen at random.
#[derive(Serialize, Deserialize)]
pub struct BlockTimes {
    blocks_left: u64,
    skips_left: u64,
    work_ns: u64,
    skip_ns: u64,
    random: u64,
}

impl Workload {
    pub fn block_times(self, trial: u64) -> BlockTimes {
        BlockTimes {
            blocks_left: self.blocks,
            skips_left: self.blocks / 2,
            work_ns: self.work_ns,
            skip_ns: self.skip_ns,
            random: (trial + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15),
        }
    }
}

impl Iterator for BlockTimes {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        if self.blocks_left == 0 {
            return None;
        }
        // Xorshift: as cheap as a generator gets, so that it costs the peers next to nothing.
        self.random ^= self.random << 13;
        self.random ^= self.random >> 7;
        self.random ^= self.random << 17;
        let draw = (u128::from(self.random) * u128::from(self.blocks_left)) >> 64;
        let skips = (draw as u64) < self.skips_left;
        self.blocks_left -= 1;
        self.skips_left -= u64::from(skips);
        Some(if skips { self.skip_ns } else { self.work_ns })
    }
}
