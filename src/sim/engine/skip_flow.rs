//! Slots that take one skipping block after another, treated as a steady flow.

use rand::RngExt;

use crate::base::Generator;
use crate::sim::ticks::{NEVER, SlotId, Ticks};

#[derive(Clone, Default)]
struct Share {
    slots: Vec<SlotId>,
    /// How fast each of them turns over, where 1 is unhindered.
    pace: f64,
    /// The queue in which they wait for their turn.
    queue: usize,
}

impl Share {
    fn weight(&self) -> f64 {
        self.slots.len() as f64 * self.pace
    }
}

pub struct SkipFlow {
    /// The launch whose skips are being passed.
    pub launch: Option<usize>,
    sms: Vec<Share>,
    pub slots: usize,
    /// The sum of the SMs' weights.
    weight: f64,
    /// The same for each queue. One that runs empty loses its turns, however full the others are.
    queues: Vec<f64>,
    /// Where the search for the next slot goes on.
    cursor: usize,
    /// Skips left in the current run at the time `since`, and how many pass in a tick.
    left: f64,
    since: Ticks,
    pub rate: f64,
    /// A running mean of the lengths of the runs passed.
    pub usual_run: f64,
    /// The launch and item before which no fast-forward should start.
    pub resting_until: (usize, u64),
    /// When the current run has been passed.
    pub next: Ticks,
}

impl Default for SkipFlow {
    fn default() -> Self {
        Self {
            launch: None,
            sms: Vec::new(),
            slots: 0,
            weight: 0.0,
            queues: Vec::new(),
            cursor: 0,
            left: 0.0,
            since: 0,
            rate: 0.0,
            usual_run: 0.0,
            resting_until: (0, 0),
            next: NEVER,
        }
    }
}

impl SkipFlow {
    /// `queues` has each SM's.
    pub fn open(
        &mut self,
        launch: usize,
        queues: impl Iterator<Item = usize>,
        now: Ticks,
        run: u64,
    ) {
        self.sms = queues.map(|queue| Share { queue, ..Share::default() }).collect();
        self.queues = vec![0.0; self.sms.iter().map(|share| share.queue + 1).fold(1, usize::max)];
        (self.launch, self.weight, self.rate, self.usual_run) =
            (Some(launch), 0.0, 0.0, run as f64);
        self.begin_run(now, run as f64);
    }

    pub fn begin_run(&mut self, now: Ticks, skips: f64) {
        (self.left, self.since) = (skips, now);
    }

    pub fn left(&self, now: Ticks) -> f64 {
        (self.left - (now - self.since) as f64 * self.rate).max(0.0)
    }

    /// Sets an SM's pace, and adds a slot of it if there is one.
    pub fn update(&mut self, sm: usize, pace: f64, slot: Option<SlotId>) {
        let share = &mut self.sms[sm];
        let before = share.weight();
        share.pace = pace;
        share.slots.extend(slot);
        self.weight += share.weight() - before;
        self.queues[share.queue] += share.weight() - before;
        self.slots += usize::from(slot.is_some());
    }

    /// Plans the end of the run: a slot takes `hold` for a skip, and the chip `interval`.
    pub fn plan(&mut self, now: Ticks, hold: Ticks, interval: Ticks) {
        self.begin_run(now, self.left(now));
        let enough = hold.max(1) as f64 / (interval as f64 * self.queues.len() as f64);
        let served: f64 = self.queues.iter().map(|weight| weight.min(enough)).sum();
        self.rate = served / hold.max(1) as f64;
        self.next = now.saturating_add((self.left / self.rate) as Ticks);
    }

    /// After a run of skips, any SM may be the next to report.
    pub fn lose_place(&mut self, random: &mut Generator) {
        self.cursor = random.random_range(0..self.sms.len() as u32) as usize;
    }

    /// The next slot to be reported. SMs come in turn, and one with fewer than `full` quick slots
    /// sometimes has none ready.
    pub fn take(&mut self, full: f64, random: &mut Generator) -> Option<SlotId> {
        let full = full.min(self.weight);
        while self.slots > 0 {
            self.cursor = if self.cursor + 1 == self.sms.len() { 0 } else { self.cursor + 1 };
            let share = &mut self.sms[self.cursor];
            if !share.slots.is_empty() && random.random::<f64>() * full <= share.weight() {
                self.weight -= share.pace;
                self.queues[share.queue] -= share.pace;
                self.slots -= 1;
                return share.slots.pop();
            }
        }
        None
    }

    /// Empties the flow, naming each slot and the share of a turnover that it still has to go.
    pub fn close(&mut self, random: &mut Generator, mut spill: impl FnMut(SlotId, f64)) {
        for share in &mut self.sms {
            let (phase, count) = (random.random::<f64>(), share.slots.len() as f64);
            for (place, slot) in share.slots.drain(..).enumerate() {
                spill(slot, (place as f64 + phase) / count);
            }
        }
        (self.launch, self.slots, self.next) = (None, 0, NEVER);
    }

    /// The share of their pace that the slots lose to starvation.
    pub fn starved_share(&self) -> f64 {
        1.0 - self.weight / self.slots.max(1) as f64
    }

    /// How long an unhindered slot takes to come round.
    pub fn turnover(&self) -> f64 {
        if self.slots == 0 { 0.0 } else { self.weight / self.rate }
    }
}
