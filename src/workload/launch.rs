//! One kernel launch, as the simulator and the runner both see it.

use std::mem;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kernel::Kernel;
use super::mask::{Arrangement, Mask};
use super::record::Record;
use super::run::{Run, Tally};
use crate::base::{BlockShape, Dim3, LaunchConfig, Time, child_seed};

/// The CUDA stream that a launch is issued on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stream {
    /// The legacy default stream, which waits for all others and holds them back.
    Default,
    /// An ordinary stream.
    Numbered(i64),
}

/// Who hands out a grid's items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Schedule {
    /// The dispatcher: one block for each item.
    #[default]
    Hardware,
    /// One wave of persistent blocks; block `b` of `n` takes items `b`, `b + n`, and so on.
    GridStride,
    /// One wave of persistent blocks, which take the next item from an atomic counter.
    AtomicQueue,
}

/// How a launch's time is taken.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Timer {
    /// Between two CUDA events.
    #[default]
    Events,
    /// A profiler's kernel duration, which leaves out launching.
    Kernel,
}

/// One kernel launch: its grid, its block, what each block costs, and its stream.
///
/// Each `skip_` method, like [`Launch::costs`], replaces what an earlier one set.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Launch {
    pub(crate) name: String,
    /// The grid that the mask covers. See `items` for what is really launched.
    pub(crate) grid: Dim3,
    pub(crate) block: BlockShape,
    pub(crate) kernel: Kernel,
    pub(crate) mask: Mask,
    /// For each block of the grid, in the place of a run's cost: how many blocks read its data.
    pub(crate) sharing: Option<Arc<[Run]>>,
    /// What its blocks did. Its mask follows from this, by the rule of its build.
    pub(crate) record: Option<Arc<Record>>,
    /// Whether that rule takes the costs from durations, and so only roughly.
    pub(crate) has_rough_costs: bool,
    pub(crate) timer: Timer,
    pub(crate) schedule: Schedule,
    /// Persistent blocks for each SM, where they are to be fewer than it holds.
    pub(crate) workers_per_sm: Option<u32>,
    pub(crate) config: LaunchConfig,
    pub(crate) stream: Stream,
    /// As in CUDA, lower goes first.
    pub(crate) priority: i32,
    /// Set-up before the launch can start, in place of the device's own gap between launches.
    pub(crate) setup: Option<Time>,
    /// The user says that it is the timed code, although its resources differ.
    pub(crate) is_same_code: bool,
}

/// Equal only for launches that run the same blocks in the same way. It holds no list of blocks, and a
/// sorted mask without sharing equals one that was written in that order.
#[derive(PartialEq)]
pub struct Fingerprint {
    digest: u64,
    /// Sharing is listed in the order of the grid, so with it the digest is of the costs in that order too.
    arrangement: Option<Arrangement>,
    without_blocks: Launch,
}

impl Launch {
    /// A launch on stream 0 in which every block works.
    pub(crate) fn of(kernel: Kernel, grid: impl Into<Dim3>, block: BlockShape) -> Self {
        Self {
            name: String::new(),
            grid: grid.into(),
            block,
            kernel,
            mask: Mask::default(),
            sharing: None,
            record: None,
            has_rough_costs: false,
            timer: Timer::Events,
            schedule: Schedule::Hardware,
            workers_per_sm: None,
            config: LaunchConfig::PLAIN,
            stream: Stream::Numbered(0),
            priority: 0,
            setup: None,
            is_same_code: false,
        }
    }

    /// Launches wait for one another if they agree on this. Each green context has its own streams.
    pub(crate) fn stream_in_context(&self) -> (Stream, Option<u32>) {
        (self.stream, self.config.sms)
    }

    /// The costs of the launched items in launch order. `seed` comes from `random::mask_seed`.
    pub(crate) fn runs(&self, seed: u64) -> Box<dyn Iterator<Item = Run> + '_> {
        self.mask.runs(self.grid, seed)
    }

    /// How many items [`Launch::runs`] covers: the grid, unless the mask cuts it down.
    pub(crate) fn items(&self, seed: u64) -> u64 {
        self.mask.items(self.grid, seed)
    }

    /// Tells its costs, its sharing, its timer and its scheduling from any others. Saved models hold
    /// this, so it must stay the same.
    pub(crate) fn digest(&self, seed: u64) -> u64 {
        let setup = self.setup.map_or(0, |setup| setup.as_ps() + 1);
        let scheduling = [self.schedule as u64, setup, self.timer as u64]
            .into_iter()
            .chain(self.config.words().into_iter().flatten())
            .chain(self.workers_per_sm.map(u64::from));
        let sharing = self.sharing.iter().flat_map(|runs| runs.iter().copied());
        let runs = self.runs(seed).chain(sharing);
        let costs = runs.flat_map(|run| [run.blocks, run.cost.abs().to_bits().into()]);
        scheduling.chain(costs).fold(0, child_seed)
    }

    /// `None` unless it has one fixed mask of its own.
    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        if self.mask.varies() || self.mask.part.is_some() {
            return None;
        }
        let mut launch = self.clone();
        let arrangement = self.sharing.is_some().then(|| mem::take(&mut launch.mask.arrangement));
        let digest = launch.digest(0);
        let without_blocks = Self { mask: Mask::default(), sharing: None, record: None, ..launch };
        Some(Fingerprint { digest, arrangement, without_blocks })
    }

    /// What [`Launch::runs`] adds up to.
    pub(crate) fn tally(&self, seed: u64) -> Tally {
        self.runs(seed).collect()
    }
}
