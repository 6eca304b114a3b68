//! The earliest of a fixed set of deadlines, as a tournament tree.

use std::hint::select_unpredictable;

use crate::sim::ticks::{NEVER, Ticks};

/// The entrants of one match.
const WAYS: usize = 4;
/// A key is a time with its owner in these lowest bits, so a tie goes to the lower owner.
const OWNER_BITS: u32 = u16::BITS;
/// From here on (140 s), a key has too few bits for its time, and times within 131 ns may tie.
const LATE: Ticks = 1 << (Ticks::BITS - OWNER_BITS - 1);

pub struct TournamentTree {
    /// Entry `n`, counted through all matches, is the winner of match `n + 1`. The last entries are
    /// the owners' own.
    matches: Vec<[u64; WAYS]>,
    first_leaf: usize,
    winner: usize,
    times: Vec<Ticks>,
}

impl TournamentTree {
    pub fn new(owners: usize) -> Self {
        let leaves = WAYS.pow((owners.max(2) - 1).ilog(WAYS) + 1);
        let matches = (leaves - 1) / (WAYS - 1);
        Self {
            matches: vec![[u64::MAX; WAYS]; matches],
            first_leaf: WAYS * matches - leaves,
            winner: 0,
            times: vec![NEVER; leaves],
        }
    }

    #[inline]
    pub fn set(&mut self, owner: usize, time: Ticks) {
        let least = |a: u64, b: u64| select_unpredictable(a < b, a, b);
        self.times[owner] = time;
        let rounded = least(time, LATE | time >> (OWNER_BITS + 1));
        let (mut entry, mut key) = (self.first_leaf + owner, rounded << OWNER_BITS | owner as u64);
        // The final has no entry to go on to.
        while let Some(entrants) = self.matches.get_mut(entry / WAYS) {
            let own = entry % WAYS;
            entrants[own] = key;
            key = least(key, least(least(entrants[own ^ 1], entrants[own ^ 2]), entrants[own ^ 3]));
            entry = (entry / WAYS).wrapping_sub(1);
        }
        self.winner = (key as u16).into();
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
    use crate::base::{Time, generator};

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

    #[test]
    fn times_too_long_for_a_key_keep_their_order() {
        let rising = [LATE - 1, LATE, LATE + 200_000, 2 * LATE, Time::LIMIT.as_ps(), NEVER];
        for pair in rising.windows(2) {
            let mut tree = TournamentTree::new(2);
            tree.set(0, pair[1]);
            tree.set(1, pair[0]);
            assert_eq!(tree.first(), (pair[0], 1));
        }
    }
}
