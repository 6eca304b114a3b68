//! What the engine keeps for each resident block, each launch and each SM.

use super::phase::Phase;
use super::skip_flow::SkipFlow;
use super::timers::TimerQueue;
use super::trial::{Span, TrialOptions};
use crate::base::{Generator, Time, child_seed, generator};
use crate::device::Mechanism;
use crate::sim::dispatch::{PartReader, Reports, SmResources, StaticAssignment, Streams, Supply};
use crate::sim::params::{BlockProfile, KernelParams, Work};
use crate::sim::prepared::PreparedScene;
use crate::sim::speed::{Arrival, Contention, SpeedTables};
use crate::sim::steady_waves::Mark;
use crate::sim::ticks::{SlotId, Ticks};
use crate::workload::{Schedule, Sharing};

/// The most by which a slot's turnaround varies, as a share of it. Read from traces of an H100 and
/// adjusted to its timings; assumed for other devices.
const TURNAROUND_JITTER: f64 = 0.4;
/// The share of a flag load that slows down with the chip's other loads. From the same traces.
const CONGESTED_SHARE: f64 = 0.3;
/// So few reports are all heard within about a round of the queues, whatever their order.
const SHORT_BACKLOG: u64 = 8;

/// Where a launch skips steady waves.
pub struct WaveSkipping {
    /// The last comes first.
    pub marks: Vec<Mark>,
    /// The block at which the next mark stands, and when the launch passed the one before.
    pub next: u64,
    pub since: Ticks,
}

impl WaveSkipping {
    pub const NONE: Self = Self { marks: Vec::new(), next: u64::MAX, since: 0 };
}

/// A resident block and the item that it is on. Only a persistent block has more than one item.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub launch: u32,
    pub sm: u16,
    pub phase: Phase,
    pub cost: f32,
    /// It did not start with its wave.
    pub has_drifted: bool,
    /// How many skipped items it passes in this step.
    pub checks: f32,
    pub first_warp: u32,
    /// Its share of the items, where they are assigned in advance.
    pub worker: u32,
    pub age: u64,
    pub item: u64,
    pub start: Ticks,
}

impl Slot {
    pub fn arrival(&self, slot: SlotId) -> Arrival {
        Arrival { slot, age: self.age, first_warp: self.first_warp }
    }
}

/// A launch that has left its stream.
pub struct Running<'a> {
    pub supply: Supply<'a>,
    pub assignment: Option<StaticAssignment>,
    pub schedule: Schedule,
    pub warps: u32,
    pub items: u64,
    /// Blocks that the dispatcher has placed and has yet to place.
    pub placed: u64,
    pub unplaced: u64,
    /// Blocks whose end it has not heard of.
    pub resident: u64,
    pub dispatch_interval: Ticks,
    pub turnaround: Ticks,
    pub check: Ticks,
    /// The time of a block of cost 1, where nothing slows it.
    pub fixed: Option<f64>,
    pub profile: BlockProfile,
    pub sharing: Sharing,
    /// Half of the cold start, and when the first block ended its work, which begins the second half.
    pub cold: Ticks,
    pub first_end: Option<Ticks>,
    /// The time of one block's opening loads, and of those of the first wave so far.
    pub opening: Ticks,
    pub opened: Ticks,
    /// Its position in [`Engine::contentions`].
    pub contention: Option<usize>,
    /// Whether it is in front, and has found no room.
    pub blocked: bool,
    /// Whether its next block always takes a slot that it frees.
    pub reuses_slots: bool,
    /// Whether a skip is one block, which any SM may take and nobody records.
    pub has_plain_skips: bool,
    /// Up to this backlog, reports are heard in the order in which they come.
    pub short_backlog: Ticks,
    /// The slots of its blocks, while they wait for the launch before it.
    pub held: Option<Vec<SlotId>>,
    pub waves: WaveSkipping,
    /// When its item counter is next free.
    pub counter_free: Ticks,
}

impl<'a> Running<'a> {
    pub fn new(
        plan: &PreparedScene<'a>,
        index: usize,
        params: &KernelParams,
        masks: &mut PartReader<'a>,
        mask_seed: u64,
    ) -> Self {
        let launch = plan.launches[index].launch;
        let items = launch.items(mask_seed);
        let blocks = match launch.schedule {
            Schedule::Hardware => items,
            _ => items.min(plan.capacity(index)),
        };
        let workers = match launch.schedule {
            Schedule::GridStride => Some(blocks as usize),
            Schedule::Hardware if plan.policy.assigns_in_advance() => {
                Some(plan.device.sms as usize)
            }
            _ => None,
        };
        let dispatch_interval = plan.dispatch_interval(launch, params).as_ps();
        Self {
            supply: Supply::new(masks.runs(launch, mask_seed)),
            assignment: workers.map(|workers| StaticAssignment::new(workers, items)),
            schedule: launch.schedule,
            warps: launch.block.warps(),
            items,
            placed: 0,
            unplaced: blocks,
            resident: 0,
            dispatch_interval,
            turnaround: plan.turnaround(launch).as_ps(),
            check: (plan.check_time(launch, params) + plan.stride_time(index)).as_ps(),
            fixed: match params.work {
                Work::Fixed(time) => Some(time.as_ps() as f64),
                Work::Shared(_) => None,
            },
            profile: params.profile,
            sharing: Sharing::of(launch, mask_seed),
            cold: params.profile.cold_start.as_ps() / 2,
            first_end: None,
            opening: Time::from_us(
                params.profile.opening_us * f64::from(launch.block.warps()) * plan.sm_weight,
            )
            .as_ps(),
            opened: 0,
            contention: None,
            blocked: false,
            reuses_slots: plan.policy.reuses_slots() && launch.config.cluster == 1,
            has_plain_skips: launch.schedule == Schedule::Hardware && workers.is_none(),
            // A green context has only some of the queues, and waits for the others' turns.
            short_backlog: dispatch_interval
                * SHORT_BACKLOG
                * u64::from(launch.config.sms.is_none()),
            held: None,
            waves: WaveSkipping::NONE,
            counter_free: 0,
        }
    }

    /// What a block of this cost waits for of either half of the cold start.
    pub fn cold_wait(&self, cost: f32) -> Ticks {
        (self.cold as f64 * self.profile.cold_share(cost)) as Ticks
    }

    /// A check's time while the chip's other loads slow it.
    #[inline(always)]
    pub fn congested_check(&self, contentions: &[(usize, Contention<'_>)]) -> Ticks {
        let Some(at) = self.contention else { return self.check };
        let more = CONGESTED_SHARE * (contentions[at].1.congestion() - 1.0);
        self.check.saturating_add((self.check as i64 as f64 * more) as i64 as Ticks)
    }

    /// The usual case: it is in front and waits for room, so its next block takes a freed slot.
    #[inline]
    pub fn refills_in_place(&self) -> bool {
        self.blocked && self.reuses_slots && self.unplaced > 1
    }
}

#[derive(Clone, Copy, Default)]
pub struct SmState {
    pub warps_started: u32,
    pub working: u32,
    pub busy_since: Ticks,
    pub busy: Time,
    pub last_exit: Ticks,
}

/// Buffers kept between placements.
#[derive(Default)]
pub struct Scratch {
    pub rooms: Vec<(u16, u32)>,
    pub sms: Vec<u16>,
    pub delays: Vec<Ticks>,
}

/// The whole state of one trial.
pub struct Engine<'a, O> {
    pub plan: &'a PreparedScene<'a>,
    pub params: &'a [&'a KernelParams],
    pub options: TrialOptions,
    pub now: Ticks,
    /// The dispatcher's noise, which belongs to no block.
    pub random: Generator,
    /// With a block's index it gives that block's noise, in whatever order events come.
    pub key: u64,
    /// The unit of all timing noise: an empty block's turnaround, or 0 without noise.
    pub noise: Ticks,
    /// The most by which a slot's turnaround varies.
    pub jitter: Ticks,
    pub streams: Streams<'a>,
    pub resources: SmResources,
    pub reports: Reports<'a>,
    pub timers: TimerQueue,
    /// The launches with shared work, by their position in the scene.
    pub contentions: Vec<(usize, Contention<'a>)>,
    /// The kernels that some launch has started, by their tables.
    pub warm: Vec<&'a SpeedTables>,
    pub flow: SkipFlow,
    pub masks: PartReader<'a>,
    pub running: Vec<Option<Running<'a>>>,
    /// The launches whose blocks wait in their slots.
    pub waiting: Vec<usize>,
    pub slots: Vec<Slot>,
    pub spare_slots: Vec<SlotId>,
    pub sms: Vec<SmState>,
    pub started: u64,
    /// When the latest working block started.
    pub last_start: Ticks,
    pub spans: Vec<Span>,
    /// By launch: the time of the waves that were skipped.
    pub skipped_time: Vec<Ticks>,
    pub observer: O,
    pub scratch: Scratch,
}

impl<'a, O> Engine<'a, O> {
    pub fn new(
        plan: &'a PreparedScene<'a>,
        params: &'a [&'a KernelParams],
        options: TrialOptions,
        observer: O,
    ) -> Self {
        let timing = &plan.device.timing;
        let noise_ns = timing.turnaround_ns.value * f64::from(timing.has(Mechanism::Jitter));
        let noise = Time::from_ns(noise_ns).as_ps();
        Self {
            plan,
            params,
            options,
            now: 0,
            random: generator(child_seed(child_seed(plan.seed, options.trial.into()), 1)),
            key: child_seed(child_seed(plan.seed, options.trial.into()), 2),
            noise,
            jitter: (noise as f64 * TURNAROUND_JITTER) as Ticks,
            streams: Streams::new(&plan.order),
            resources: SmResources::new(plan.device),
            reports: Reports::new(
                &plan.layout,
                plan.dispatch_interval(plan.launches[0].launch, params[0]).as_ps(),
            ),
            timers: TimerQueue::default(),
            contentions: Vec::new(),
            warm: Vec::new(),
            flow: SkipFlow::default(),
            masks: PartReader::default(),
            running: plan.launches.iter().map(|_| None).collect(),
            waiting: Vec::new(),
            slots: Vec::new(),
            spare_slots: Vec::new(),
            sms: vec![SmState::default(); plan.device.sms as usize],
            started: 0,
            last_start: 0,
            spans: vec![Span::UNSTARTED; plan.launches.len()],
            skipped_time: vec![0; plan.launches.len()],
            observer,
            scratch: Scratch::default(),
        }
    }
}
