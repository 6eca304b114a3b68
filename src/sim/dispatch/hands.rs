//! A launch's blocks dealt out in advance like cards: block `b` goes to hand `b mod hands`.

use std::collections::VecDeque;

use super::Supply;
use crate::workload::Run;

#[derive(Clone, Default)]
struct Hand {
    played: u64,
    /// Working runs that have been dealt and not played, each with its position in the hand.
    /// Skips are the gaps between them, so a sparse grid deals quickly.
    working: VecDeque<(u64, Run)>,
}

pub struct Hands {
    hands: Vec<Hand>,
    blocks: u64,
}

impl Hands {
    pub fn new(hands: usize, blocks: u64) -> Self {
        Self { hands: vec![Hand::default(); hands], blocks }
    }

    pub fn left(&self, hand: usize) -> u64 {
        let size = self.blocks.saturating_sub(hand as u64).div_ceil(self.hands.len() as u64);
        size - self.hands[hand].played
    }

    /// Plays the hand's next block, or up to `most_skips` if it skips. Returns the first one's index.
    pub fn play(&mut self, hand: usize, most_skips: u64, supply: &mut Supply<'_>) -> (u64, Run) {
        while self.hands[hand].working.is_empty() && supply.run.blocks > 0 {
            self.deal(supply);
        }
        let (left, stride) = (self.left(hand), self.hands.len() as u64);
        let Hand { played, working } = &mut self.hands[hand];
        let skips = |blocks: u64| Run { blocks: blocks.min(most_skips), cost: 0.0 };
        let run = match working.front_mut() {
            Some((position, run)) if position == played => {
                (*position, run.blocks) = (*position + 1, run.blocks - 1);
                Run { blocks: 1, cost: run.cost }
            }
            Some((position, _)) => skips(*position - *played),
            None => skips(left),
        };
        working.pop_front_if(|(_, run)| run.blocks == 0);
        let index = *played * stride + hand as u64;
        *played += run.blocks;
        (index, run)
    }

    fn deal(&mut self, supply: &mut Supply<'_>) {
        let (run, first, stride) = (supply.run, supply.taken, self.hands.len() as u64);
        for offset in 0..if run.works() { run.blocks.min(stride) } else { 0 } {
            let (block, blocks) = (first + offset, (run.blocks - offset).div_ceil(stride));
            let hand = &mut self.hands[(block % stride) as usize];
            hand.working.push_back((block / stride, Run { blocks, cost: run.cost }));
        }
        supply.advance(run.blocks);
    }
}
