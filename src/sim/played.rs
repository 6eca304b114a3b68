//! Trials that are kept, for a study that comes to the same scene by several ways.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::engine::Trial;
use super::model::BlockModel;
use super::policy::Refill;
use crate::base::Result;
use crate::device::Device;
use crate::workload::Fingerprint;

/// All that a trial depends on, besides its number.
#[derive(PartialEq)]
pub(super) struct Scene {
    pub launches: Vec<(Fingerprint, BlockModel)>,
    pub device: Device,
    pub refill: Refill,
    pub sm_weight: f64,
    pub seed: u64,
}

/// The trials of each scene so far. They save time, and change no result.
#[derive(Default, derive_more::Debug)]
pub struct PlayedScenes(#[debug(skip)] Mutex<Vec<(Scene, Arc<PlayedTrials>)>>);

/// One scene's, by their number. The point estimate has none.
#[derive(Default)]
pub(super) struct PlayedTrials(Mutex<BTreeMap<Option<u32>, Trial>>);

impl PlayedScenes {
    pub(super) fn of(&self, scene: Scene) -> Arc<PlayedTrials> {
        let mut scenes = locked(&self.0);
        let at = scenes.iter().position(|known| known.0 == scene).unwrap_or_else(|| {
            scenes.push((scene, Arc::default()));
            scenes.len() - 1
        });
        Arc::clone(&scenes[at].1)
    }
}

impl PlayedTrials {
    /// No lock is held during `play`, so that other trials go on beside it.
    pub fn get_or_play(
        &self,
        number: Option<u32>,
        play: impl FnOnce() -> Result<Trial>,
    ) -> Result<Trial> {
        if let Some(known) = locked(&self.0).get(&number) {
            return Ok(known.clone());
        }
        play().inspect(|trial| _ = locked(&self.0).insert(number, trial.clone()))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
