//! All the working blocks of one launch, and when the next of them ends.

use super::chip::ChipClock;
use super::crowds::Crowd;
use super::sm::{Arrival, Sm};
use super::starved::Stall;
use super::tables::SpeedTables;
use super::tournament_tree::TournamentTree;
use super::warp_layout::WarpLayout;
use crate::sim::ticks::{NEVER, SlotId, Ticks};

/// Even warps that share a scheduler equally end in order of age. On a full and saturated SM the
/// youngest takes this much longer than the oldest. Measured on an H100, from traces.
const JUNIOR_PENALTY: f32 = 0.04;

/// What the working blocks of one SM ask of DRAM.
#[derive(Clone, Copy, Default)]
struct Traffic {
    /// The sum of their intensities, and their number.
    intensities: f64,
    blocks: u32,
    /// The SM's throughput times their mean intensity.
    rate: f64,
}

/// A block that is at work.
#[derive(Clone, Copy, Default)]
struct Member {
    unfinished_warps: u8,
    intensity: f32,
}

/// Each SM has `QUEUES` queues of `N` places.
pub struct WorkingBlocks<'a, const QUEUES: usize, const N: usize> {
    tables: &'a SpeedTables,
    layout: WarpLayout,
    crowds: Vec<Crowd<N>>,
    sms: Vec<Sm<QUEUES, N>>,
    chip: ChipClock,
    deadlines: TournamentTree,
    traffic: Vec<Traffic>,
    /// Each SM's `Pace::may_starve`, close together since every skip asks.
    pub may_starve: Vec<bool>,
    /// The sums of the SMs' throughputs, and of their rates of traffic.
    throughput: f64,
    traffic_rate: f64,
    working: u32,
    /// By slot.
    ages: Vec<u64>,
    members: Vec<Member>,
    /// The real time of the next event.
    pub next: Ticks,
}

impl<'a, const QUEUES: usize, const N: usize> WorkingBlocks<'a, QUEUES, N> {
    pub fn new(now: Ticks, sms: usize, tables: &'a SpeedTables, layout: WarpLayout) -> Self {
        Self {
            tables,
            layout,
            crowds: Crowd::all(tables, &layout),
            sms: vec![Sm::new(); sms],
            chip: ChipClock::new(now, tables),
            deadlines: TournamentTree::new(sms),
            traffic: vec![Traffic::default(); sms],
            may_starve: vec![false; sms],
            throughput: 0.0,
            traffic_rate: 0.0,
            working: 0,
            ages: Vec::new(),
            members: Vec::new(),
            next: NEVER,
        }
    }

    /// A repeat finds L2 as the kernel itself left it: with no room to spare, and nothing foreign.
    pub fn find_cache_full(&mut self) {
        self.chip.spend_credit();
    }

    /// A working block starts its `work`. `intensity` is its DRAM traffic for each unit of that.
    #[inline(never)]
    pub fn join(&mut self, now: Ticks, sm: usize, block: Arrival, work: f32, intensity: f32) {
        let slot = block.slot as usize;
        if self.ages.len() <= slot {
            self.ages.resize(slot + 1, 0);
            self.members.resize(slot + 1, Member::default());
        }
        self.ages[slot] = block.age;
        self.members[slot] = Member { unfinished_warps: self.layout.block_warps as u8, intensity };
        self.traffic[sm].intensities += f64::from(intensity);
        self.traffic[sm].blocks += 1;
        self.working += 1;
        self.advance(now, sm);
        let [issue, _] = self.utilisation(sm);
        let juniority = issue as f32 * self.sms[sm].warps() * self.layout.per_warp;
        self.sms[sm].join(
            block,
            work * (1.0 + JUNIOR_PENALTY * juniority),
            &self.ages,
            &self.layout,
        );
        self.set_speeds(sm);
        self.plan(sm);
    }

    /// What a check by `block` would wait behind, unless it would hardly wait at all.
    #[inline(never)]
    pub fn stall(&self, sm: usize, block: Arrival) -> Option<Stall> {
        let (layout, chip_speed) = (&self.layout, self.chip.speed as f32);
        let behind = self.sms[sm].stall(block, &self.ages, chip_speed, &self.crowds, layout);
        (behind.ticks > layout.shortest_wait).then_some(behind)
    }

    /// Holds a skipping block until it has been issued for each of its `checks`.
    pub fn starve(&mut self, now: Ticks, sm: usize, slot: SlotId, behind: Stall, checks: f32) {
        self.chip.advance(now, self.tables);
        self.sms[sm].starved.add(self.chip.now, slot, behind, checks);
        self.plan(sm);
    }

    /// Handles the event at `next`: adds the blocks that end to `ended`, and names their SM.
    #[inline(never)]
    pub fn finish(&mut self, now: Ticks, ended: &mut Vec<SlotId>) -> usize {
        let sm = self.deadlines.first().1;
        self.chip.advance(now, self.tables);
        if self.sms[sm].work_deadline <= self.chip.now {
            self.sms[sm].advance(self.chip.now, &self.crowds, &self.layout);
            let retired = self.sms[sm].retire(|slot| {
                let member = &mut self.members[slot as usize];
                member.unfinished_warps -= 1;
                if member.unfinished_warps == 0 {
                    self.traffic[sm].intensities -= f64::from(member.intensity);
                    self.traffic[sm].blocks -= 1;
                    self.working -= 1;
                    ended.push(slot);
                }
            });
            self.set_speeds(sm);
            self.sms[sm].relieve(retired, self.chip.speed as f32, &self.crowds, &self.layout);
        }
        self.sms[sm].starved.release(self.chip.now, ended);
        self.plan(sm);
        sm
    }

    /// How many times longer a load takes than on an idle chip.
    #[inline]
    pub fn congestion(&self) -> f64 {
        self.chip.slowness
    }

    /// The share of the device's slots whose blocks would be at work with one more.
    #[inline]
    pub fn fullness(&self) -> f32 {
        (self.working + 1) as f32 * self.layout.per_block
    }

    /// The share of the chip's bandwidth that this launch would use on its own.
    pub fn bandwidth(&self) -> f64 {
        self.chip.utilisation * self.layout.reach
    }

    /// The same for the schedulers of SM `sm`, and for its own resource.
    pub(super) fn utilisation(&self, sm: usize) -> [f64; 2] {
        [self.layout.issue_load, self.layout.sm_load]
            .map(|load| (load * self.sms[sm].pace.wanted).into())
    }

    /// Slows the launch on one SM, and on the whole chip, to leave others their share.
    pub(super) fn throttle(&mut self, now: Ticks, sm: usize, on_sm: f64, on_chip: f64) {
        self.advance(now, sm);
        (self.sms[sm].throttle, self.chip.throttle) = (on_sm as f32, on_chip);
        self.set_speeds(sm);
        self.plan(sm);
    }

    #[inline(always)]
    fn advance(&mut self, now: Ticks, sm: usize) {
        self.chip.advance(now, self.tables);
        self.sms[sm].advance(self.chip.now, &self.crowds, &self.layout);
    }

    #[inline(always)]
    fn set_speeds(&mut self, sm: usize) {
        let may_starve = &mut self.may_starve[sm];
        let (sm, traffic) = (&mut self.sms[sm], &mut self.traffic[sm]);
        let before = (f64::from(sm.pace.throughput), traffic.rate);
        sm.plan(&self.crowds, self.tables, &self.layout);
        *may_starve = sm.pace.may_starve;
        if self.layout.chip_load > 0.0 {
            let throughput = f64::from(sm.pace.throughput);
            traffic.rate = throughput * traffic.intensities / f64::from(traffic.blocks.max(1));
            self.throughput += throughput - before.0;
            self.traffic_rate += traffic.rate - before.1;
            let dram = self.traffic_rate * self.layout.chip_load;
            self.chip.set_load(self.tables, soft_max(dram, self.throughput * self.layout.l2_load));
        }
    }

    #[inline(always)]
    fn plan(&mut self, sm: usize) {
        self.deadlines.set(sm, self.sms[sm].deadline());
        self.next = self.chip.next_event(self.deadlines.first().0);
    }
}

/// The 4-norm: nearly the larger of the two.
#[inline]
fn soft_max(one: f64, other: f64) -> f64 {
    if other == 0.0 {
        return one.max(0.0);
    }
    let [one, other] = [one * one, other * other];
    (one * one + other * other).sqrt().sqrt()
}
