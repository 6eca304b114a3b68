//! The earliest of a fixed set of deadlines, as a tournament tree.

use crate::sim::ticks::{NEVER, Ticks};

pub struct TournamentTree {
    /// Node `n` holds the lesser key of nodes `2n` and `2n + 1`; the leaves fill the upper half.
    /// A key is a time as a float, with its owner in the lowest bits. Times within a few parts in
    /// 10¹¹ may tie, and a tie goes to the lower owner.
    keys: Vec<u64>,
    times: Vec<Ticks>,
}

impl TournamentTree {
    pub fn new(owners: usize) -> Self {
        let leaves = owners.next_power_of_two();
        Self { keys: vec![u64::MAX; 2 * leaves], times: vec![NEVER; leaves] }
    }

    #[inline]
    pub fn set(&mut self, owner: usize, time: Ticks) {
        let leaves = self.times.len();
        self.times[owner] = time;
        let rounded = (time.min(i64::MAX as u64) as i64 as f64).to_bits() & !(leaves as u64 - 1);
        let (mut node, mut key) = (leaves + owner, rounded | owner as u64);
        let pairs = self.keys.as_chunks_mut::<2>().0;
        while node > 1 {
            let pair = &mut pairs[node / 2];
            pair[node & 1] = key;
            key = key.min(pair[!node & 1]);
            node /= 2;
        }
        pairs[0][1] = key;
    }

    #[inline]
    pub fn first(&self) -> (Ticks, usize) {
        let owner = self.keys[1] as usize & (self.times.len() - 1);
        (self.times[owner], owner)
    }
}
