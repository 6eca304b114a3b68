//! A kernel's timings, ready to fit: repeats merged, and each with its noise.

use std::ops::Range;

use nalgebra::Vector2;

use super::last_start::LastStart;
use super::observation::Observation;
use crate::base::stats::{mean, middle, squares};
use crate::base::{Context, LaunchConfig, Result, Time, mask_seed};
use crate::device::Device;
use crate::sim::{KernelParams, PreparedScene, Refill, SKIP_EFFORT, Times};
use crate::workload::{Launch, median_cost};

// How far a timing lies from even a perfect fit, through the timer's noise and the simulation's.
// Chosen on H100 timings.
const NOISE: f64 = 0.003;
const NOISE_US: f64 = 0.1;
/// The further share of one wave: the order in which its blocks end is only roughly modelled.
const LAST_WAVE_NOISE: f64 = 0.012;
/// The same where the last wave is not full, and chance decides how evenly it lands.
const RAGGED_WAVE_NOISE: f64 = 0.1;
/// The same for a launch of a few blocks past one wave that ends sooner than the fit's.
const EARLY_BLOCKS_NOISE: f64 = 0.04;
/// The further share for blocks of unequal cost, whose placement depends on chance.
const MIXED_NOISE: f64 = 0.005;
/// Scattered repeats weaken their row no further than this, so that the fit still follows it.
const MOST_REPEAT_NOISE: f64 = 0.1;
/// The standard deviation of a normal distribution over its median absolute deviation.
const DEVIATION_PER_MEDIAN: f64 = 1.483;

/// A few trials of unequal blocks tell their scatter only roughly, so this usual one counts beside
/// them, as so many further trials. Chosen on H100 timings.
const USUAL_CHANCE: f64 = 0.01;
const USUAL_CHANCE_TRIALS: f64 = 4.0;

/// The most timings with working blocks that a fit uses, and the most without. Beyond it, they are
/// thinned evenly.
const MOST_ROWS: usize = 96;
/// A row of more working blocks gets fewer trials, in proportion. Chance moves its time less.
const BLOCKS_OF_A_TRIAL: u64 = 500;
/// A launch's median cost is taken over this many of its runs at most.
const MOST_RUNS: usize = 1 << 16;

/// What a launch's blocks add up to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub blocks: u64,
    pub live: u64,
    /// The sum of their costs, in typical costs.
    pub work: f64,
    pub costliest: f64,
    /// Whether the blocks differ in cost.
    pub is_mixed: bool,
    /// Its blocks that run at once, and the SMs that they fill.
    pub capacity: u64,
    pub sms: u64,
}

impl Size {
    pub fn of(launch: &Launch, device: &Device, typical_cost: f32, seed: u64) -> Self {
        let block = launch.block.in_clusters(launch.config.cluster);
        let resident = device.occupancy(&block).blocks_per_sm.max(1);
        let capacity = device.wave(resident, launch.config).max(1);
        let sms = capacity.div_ceil(resident.into());
        let mut size =
            Self { blocks: 0, live: 0, work: 0.0, costliest: 0.0, is_mixed: false, capacity, sms };
        let mut first = None;
        for run in launch.runs(mask_seed(seed, 0)) {
            size.blocks += run.blocks;
            size.live += run.blocks * u64::from(run.works());
            size.work += run.blocks as f64 * f64::from(run.cost / typical_cost);
            size.costliest = size.costliest.max((run.cost / typical_cost).into());
            size.is_mixed |= *first.get_or_insert(run.cost) != run.cost;
        }
        size
    }

    /// The waves that its working blocks would fill.
    pub fn waves(self) -> f64 {
        self.live as f64 / self.capacity as f64
    }

    pub fn mean_cost(self) -> f64 {
        self.work / self.live.max(1) as f64
    }

    /// The working blocks that would take as long to simulate as its own blocks do.
    pub fn effort(self) -> u64 {
        (self.live + (SKIP_EFFORT * self.blocks as f64) as u64).max(1)
    }

    /// How many of its trials take as long as the `most` trials of a short launch.
    pub fn affordable_trials(self, most: u32) -> u32 {
        (u64::from(most) * BLOCKS_OF_A_TRIAL / self.effort()).min(most.into()) as u32
    }

    /// How many of the `most` trials it gets. Only blocks of unequal cost need more than one.
    pub fn trials(self, most: u32) -> u32 {
        if self.is_mixed { self.affordable_trials(most).max(1) } else { 1 }
    }

    /// The standard deviation of the logarithm of its time, about a perfect fit.
    pub fn noise(self, time: Time) -> f64 {
        self.noise_with(time, EARLY_BLOCKS_NOISE)
    }

    /// The same for a time that is longer than the fit's. A few blocks past one wave may start
    /// early or find their data in L2, but they seldom meet on an SM, so nothing holds them up.
    fn noise_above(self, time: Time) -> f64 {
        self.noise_with(time, LAST_WAVE_NOISE)
    }

    /// `few_blocks` stands in for the noise of a ragged wave, as far as that is only the second and
    /// has less than a block for each SM.
    fn noise_with(self, time: Time, few_blocks: f64) -> f64 {
        let waves = self.waves();
        let on_each_sm = (waves - 1.0) * self.capacity as f64 / self.sms as f64;
        let ragged_wave = few_blocks + (RAGGED_WAVE_NOISE - few_blocks) * on_each_sm.min(1.0);
        let placement = match () {
            () if self.live == 0 => 0.0,
            () if self.is_mixed => MIXED_NOISE,
            () if waves > 1.0 && waves.fract() > 0.0 => ragged_wave / waves,
            () => LAST_WAVE_NOISE / waves.max(1.0),
        };
        NOISE + NOISE_US / time.as_us() + placement
    }
}

/// One launch, with all the times that were given for it.
pub struct Row<'a> {
    pub launch: &'a Launch,
    pub repeats: Vec<&'a Observation>,
    /// Their median, and the standard deviation of their logarithms.
    pub time: Time,
    pub scatter: f64,
    pub size: Size,
    /// Where the time is shorter than the fit's, and where it is longer.
    pub noise_below: f64,
    pub noise_above: f64,
    pub last_start: Option<LastStart>,
    plan: PreparedScene<'a>,
}

impl Row<'_> {
    /// The logarithm of `simulated` over what was measured: of its time, and of its last start or else 0.
    pub fn miss(&self, simulated: Times) -> Vector2<f64> {
        Vector2::new(
            libm::log(simulated.runtime.max(Time::from_ps(1)).ratio(self.time)),
            self.last_start.map_or(0.0, |start| start.miss(simulated.last_start)),
        )
    }

    /// Its miss at full size, and how far chance moves that of its time.
    pub fn miss_in_full(&self, params: &KernelParams, trials: Range<u32>) -> (Vector2<f64>, f64) {
        let (misses, of_starts): (Vec<_>, Vec<_>) = trials
            .map(|trial| self.miss(self.plan.times(params, trial).unwrap_or(Times::ENDLESS)))
            .map(|miss| (miss.x, miss.y))
            .unzip();
        let (median, usual) = (middle(misses.iter().copied()), mean(misses.iter().copied()));
        let squares: f64 = squares(misses.iter().copied()).sum();
        let count = misses.len() as f64;
        let usual_squares = USUAL_CHANCE_TRIALS * USUAL_CHANCE * USUAL_CHANCE;
        let of_one = (squares + f64::from(self.size.is_mixed) * usual_squares)
            / (count - 1.0 + USUAL_CHANCE_TRIALS);
        // Few trials leave their own middle in doubt too.
        let variance = of_one * (1.0 + 2.0 / count);
        // The median alone would jump between two modes, and the mean follow one unlucky trial.
        (Vector2::new((median + usual) / 2.0, mean(of_starts)), variance.sqrt())
    }

    /// Whether a launch on a few SMs can be trusted to take nearly its time.
    pub fn is_regular(&self) -> bool {
        !self.size.is_mixed && self.launch.config == LaunchConfig::PLAIN
    }
}

pub struct FitData<'a> {
    pub device: &'a Device,
    pub seed: u64,
    pub context: &'a Context,
    /// The median of the launches' median costs. Only multiples of it enter the fit, so the unit of
    /// cost does not matter.
    pub typical_cost: f32,
    /// In a block of the first timing as given.
    pub first_warps: u32,
    /// In rising order of their working blocks.
    pub rows: Vec<Row<'a>>,
}

impl<'a> FitData<'a> {
    pub fn new(
        device: &'a Device,
        observations: &'a [Observation],
        seed: u64,
        context: &'a Context,
    ) -> Result<Self> {
        let mut costs: Vec<_> =
            observations.iter().filter_map(|seen| usual_cost(&seen.launch, seed)).collect();
        costs.sort_by(f32::total_cmp);
        let typical_cost = costs.get(costs.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);

        let sized =
            |seen: &'a Observation| (Size::of(&seen.launch, device, typical_cost, seed), seen);
        let mut sorted: Vec<_> = observations.iter().map(sized).collect();
        let key = |(size, seen): &(Size, &Observation)| {
            let Launch { block, timer, config, .. } = seen.launch;
            let shape = (block.threads.count(), block.registers, block.shared);
            (size.live, size.blocks, size.work.to_bits(), shape, timer, config)
        };
        sorted.sort_by_key(key);
        let repeats = |a: &(Size, &Observation), b: &(Size, &Observation)| {
            let (one, other) = (&a.1.launch, &b.1.launch);
            let same_costs = !a.0.is_mixed && !b.0.is_mixed || one.mask == other.mask;
            key(a) == key(b) && same_costs && one.sharing == other.sharing
        };
        let (idle, working): (Vec<_>, Vec<_>) =
            sorted.chunk_by(repeats).partition(|same| same[0].0.live == 0);
        let row = |same: &[(Size, &'a Observation)]| {
            let (size, launch) = (same[0].0, &same[0].1.launch);
            let repeats: Vec<_> = same.iter().map(|(_, seen)| *seen).collect();
            let (time, scatter) = merged(&repeats);
            let of_median = (scatter / (repeats.len() as f64).sqrt()).min(MOST_REPEAT_NOISE);
            let [noise_below, noise_above] = [size.noise(time), size.noise_above(time)]
                .map(|noise| libm::hypot(noise, of_median));
            let plan = PreparedScene::new(device, &[launch], Refill::Greedy, seed, context)?;
            let last_start = LastStart::of(launch, time);
            Ok(Row {
                launch,
                repeats,
                time,
                scatter,
                size,
                noise_below,
                noise_above,
                last_start,
                plan,
            })
        };
        let rows = thinned(idle).chain(thinned(working)).map(row).collect::<Result<_>>()?;
        let first_warps = observations.first().map_or(1, |first| first.launch.block.warps());
        Ok(Self { device, seed, context, typical_cost, first_warps, rows })
    }

    pub fn working(&self) -> impl Iterator<Item = &Row<'a>> + Clone {
        self.rows.iter().filter(|row| row.size.live > 0)
    }
}

/// The median cost of a launch's working blocks, if it has any.
pub fn usual_cost(launch: &Launch, seed: u64) -> Option<f32> {
    median_cost(launch.runs(mask_seed(seed, 0)).take(MOST_RUNS))
}

/// The median of repeats, and a measure of their scatter that one mistyped time does not move.
fn merged(repeats: &[&Observation]) -> (Time, f64) {
    let logs = repeats.iter().map(|seen| libm::log(seen.time.max(Time::from_ns(1.0)).as_us()));
    let median = middle(logs.clone());
    let deviation = middle(logs.map(|log| (log - median).abs()));
    (Time::from_us(libm::exp(median)), DEVIATION_PER_MEDIAN * deviation)
}

/// Keeps the first and the last.
fn thinned<T>(rows: Vec<T>) -> impl Iterator<Item = T> {
    let (stride, count) = (rows.len().div_ceil(MOST_ROWS), rows.len());
    let kept =
        rows.into_iter().enumerate().filter(move |(at, _)| at % stride == 0 || at + 1 == count);
    kept.map(|(_, row)| row)
}
