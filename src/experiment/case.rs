//! One case of an experiment, and the launches that it comes to on each GPU.

use std::sync::Arc;

use itertools::Itertools;

use super::cut::{Problem, cut_grid};
use super::remedy::JoinTime;
use super::remedy::{Freedom, Remedy};
use crate::base::{BlockShape, Context, Result, Time};
use crate::device::Device;
use crate::fit::{KernelModel, KernelTimings};
use crate::sim::{BlockModel, PlayedScenes, Refill, Simulation};
use crate::workload::{Kernel, Launch, Run};

#[derive(Clone, Debug)]
pub struct Case {
    /// Its value on each of the experiment's axes.
    pub sweep: serde_json::Map<String, serde_json::Value>,
    pub device: Arc<Device>,
    /// The card that its kernels are fitted on, where that is another.
    pub fitted_on: Option<Arc<Device>>,
    /// As written, before any cut or remedy. Never empty.
    pub launches: Vec<Launch>,
    /// One for each of `launches`.
    pub costs: Vec<CostInfo>,
    pub refill: Refill,
    pub cut: Option<Cut>,
    pub remedy: Option<Remedy>,
    pub freedom: Freedom,
    /// In place of the experiment's number of trials.
    pub trials: Option<u32>,
    /// Shared by cases that may come to the same launches.
    pub played: Option<Arc<PlayedScenes>>,
    pub published: Option<Published>,
}

/// What is known of a kernel's cost, apart from the runner's measurements.
#[derive(Clone, Debug, Default)]
pub struct CostInfo {
    /// A working block's time with no contention.
    pub estimate: Option<Time>,
    /// The user's own timings of it, at every block size, and its DRAM traffic.
    pub timings: Arc<KernelTimings>,
    /// The card that those timings were taken on, where that is known.
    pub timed_on: Option<Arc<Device>>,
    /// A model that was fitted earlier.
    pub saved: Option<KernelModel>,
}

/// A published time, as one of the cases that it applies to sees it.
#[derive(Clone, Debug)]
pub struct Published {
    /// Its position among the manifest's published times.
    pub row: usize,
    pub time: Time,
    /// Whether the manifest's own block time was set from it.
    pub calibration: bool,
    /// The sweep's axes that it leaves open. Each combination of their values is a hypothesis.
    pub open_axes: Vec<String>,
}

impl CostInfo {
    /// Whether the user's timings describe the kernel, as a table or as a saved model.
    pub fn is_timed(&self) -> bool {
        self.saved.is_some() || !self.timings.observations.is_empty()
    }

    /// The block of each timing of the kernel, and whether any of its blocks work.
    pub fn timed_blocks(&self) -> Vec<(BlockShape, bool)> {
        let launches = self.timings.observations.iter().map(|seen| &seen.launch);
        let tabled = launches.map(|launch| (launch.block, launch.runs(0).any(Run::works)));
        let saved = self.saved.iter().flat_map(KernelModel::timings).map(|timing| {
            let block =
                BlockShape::new(timing.threads as u32, timing.registers, timing.shared_bytes);
            (block, timing.working_blocks > 0)
        });
        tabled.chain(saved).collect()
    }
}

/// Each grid is shared among `gpus`, and each share cut into `launches`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub launches: u32,
    pub gpus: u32,
    /// Its memory may call for more launches.
    pub problem: Option<Problem>,
}

/// What one GPU runs.
#[derive(Clone, Default)]
pub struct Share {
    pub launches: Vec<Launch>,
    /// For each of `launches`, the position of the written launch that it comes from.
    pub origins: Vec<usize>,
}

impl Case {
    /// Its only launch, if that has a record and runs as it was recorded.
    pub fn recorded(&self) -> Option<&Launch> {
        let is_as_is = self.remedy.is_none_or(|it| it == Remedy::AS_IS) && self.cut.is_none();
        let [launch] = &self.launches[..] else { return None };
        (is_as_is && launch.record.is_some()).then_some(launch)
    }
    /// The blocks of all its grids.
    pub fn blocks(&self) -> u64 {
        self.launches.iter().map(|launch| launch.grid.count()).sum()
    }

    /// Whether it has a kernel of which only published times are known.
    pub fn is_fitted_to_published(&self) -> bool {
        let is_named = |launch: &Launch| matches!(launch.kernel, Kernel::Timed(_));
        (self.launches.iter().zip(&self.costs))
            .any(|(launch, cost)| is_named(launch) && !cost.is_timed())
    }

    /// One share for each GPU that has work. The simulator and the runner both take these.
    pub fn shares(&self) -> Result<Vec<Share>> {
        let mut shares = vec![Share::default(); self.cut.map_or(1, |cut| cut.gpus as usize)];
        for (origin, written) in self.launches.iter().enumerate() {
            let by_gpu = match self.cut {
                Some(Cut { launches, gpus, problem }) => {
                    let most = problem.map(|it| it.most_blocks(&self.device, &written.block));
                    cut_grid(written, &self.device, launches, gpus, most.unwrap_or(Ok(u64::MAX))?)?
                }
                None => vec![vec![written.clone()]],
            };
            let remedy = self.remedy.unwrap_or(Remedy::AS_IS);
            for (share, parts) in shares.iter_mut().zip(by_gpu) {
                for part in &parts {
                    share.launches.extend(remedy.apply(part, &self.device, self.freedom)?);
                }
                share.origins.resize(share.launches.len(), origin);
            }
        }
        shares.retain(|share| !share.launches.is_empty());
        Ok(shares)
    }

    /// Its launch, if it has just one and runs that as written.
    pub fn only_launch(&self) -> Option<&Launch> {
        let is_whole =
            self.cut.is_none_or(|cut| cut == Cut { launches: 1, gpus: 1, problem: None });
        let is_unchanged = self.remedy.is_none_or(|remedy| remedy == Remedy::AS_IS);
        self.launches.first().filter(|_| self.launches.len() == 1 && is_whole && is_unchanged)
    }

    /// The join of all the pieces that `remedy` makes, if it makes any.
    pub fn join_time(&self, remedy: Remedy) -> Option<JoinTime> {
        let own = |launch| remedy.join_time(launch, &self.device, self.freedom.join);
        self.launches.iter().filter_map(own).reduce(|one, other| one + other)
    }

    /// `launches` on the case's card and under its refill rule.
    pub fn simulation<'a>(
        &'a self,
        launches: Vec<(&'a Launch, &'a BlockModel)>,
        seed: u64,
        context: &'a Context,
    ) -> Simulation<'a> {
        let scene = Simulation::new(&self.device, launches, seed, context);
        Simulation { refill: self.refill, played: self.played.as_deref(), ..scene }
    }

    /// Names the case in a message: `case 3 (threads = 32, skip_pct = 90)`.
    pub fn place(&self, position: usize) -> String {
        match self.sweep.iter().map(|(key, value)| format!("{key} = {value}")).join(", ").as_str() {
            "" => format!("case {}", position + 1),
            values => format!("case {} ({values})", position + 1),
        }
    }
}

/// What reports call a launch's kernel.
pub fn kernel_name(launch: &Launch) -> &str {
    match &launch.kernel {
        Kernel::Body(body) => &body.name,
        Kernel::Timed(name) => name,
        Kernel::Own(own) => &own.entry,
        Kernel::Fixed(_) | Kernel::Compaction { .. } => &launch.name,
    }
}
