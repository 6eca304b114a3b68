//! The earliest of a fixed set of deadlines, as a tournament tree.

use super::warp_queue::least;
use crate::sim::ticks::{NEVER, Ticks};

/// The entrants of one match.
const WAYS: usize = 4;

pub struct TournamentTree {
    /// Entry `n`, counted through all matches, is the winner of match `n + 1`. The last entries are
    /// the owners' own. A key is a time with its owner in the lowest bits, so times within a few
    /// parts in 10¹¹ may tie, and a tie goes to the lower owner.
    matches: Vec<[f64; WAYS]>,
    first_leaf: usize,
    winner: usize,
    times: Vec<Ticks>,
}

impl TournamentTree {
    pub fn new(owners: usize) -> Self {
        let leaves = WAYS.pow((owners.max(2) - 1).ilog(WAYS) + 1);
        let matches = (leaves - 1) / (WAYS - 1);
        Self {
            matches: vec![[f64::INFINITY; WAYS]; matches],
            first_leaf: WAYS * matches - leaves,
            winner: 0,
            times: vec![NEVER; leaves],
        }
    }

    #[inline]
    pub fn set(&mut self, owner: usize, time: Ticks) {
        let owner_bits = self.times.len() as u64 - 1;
        self.times[owner] = time;
        let rounded = (time.min(i64::MAX as u64) as i64 as f64).to_bits() & !owner_bits;
        let (mut entry, mut key) =
            (self.first_leaf + owner, f64::from_bits(rounded | owner as u64));
        // The final has no entry to go on to.
        while let Some(entrants) = self.matches.get_mut(entry / WAYS) {
            let own = entry % WAYS;
            entrants[own] = key;
            key = least(key, least(least(entrants[own ^ 1], entrants[own ^ 2]), entrants[own ^ 3]));
            entry = (entry / WAYS).wrapping_sub(1);
        }
        self.winner = (key.to_bits() & owner_bits) as usize;
    }

    #[inline]
    pub fn first(&self) -> (Ticks, usize) {
        (self.times[self.winner], self.winner)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::generator;

    #[test]
    fn the_first_is_the_earliest_deadline_and_of_equal_ones_the_lowest_owners() {
        let mut random = generator(1);
        for owners in [1, 2, 4, 5, 16, 17, 132, 1320] {
            let (mut tree, mut times) = (TournamentTree::new(owners), vec![NEVER; owners]);
            for _ in 0..2000 {
                let owner = random.random_range(0..owners);
                times[owner] = random.random_range(1..500);
                tree.set(owner, times[owner]);
                assert_eq!(Some(tree.first()), times.iter().copied().zip(0..).min());
            }
        }
    }
}
