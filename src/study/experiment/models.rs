//! Each case's calibrated kernels, for studies that simulate launches of their own.

use rayon::prelude::*;

use super::{Evidence, Experiment, kernels};
use crate::error::Result;
use crate::shape::BlockShape;
use crate::sim::KernelModel;
use crate::study::published::Fits;

/// For each case, each launch's block as compiled and its kernel's model.
pub fn models(
    experiment: &Experiment,
    evidence: &Evidence,
) -> Result<Vec<Vec<(BlockShape, KernelModel)>>> {
    let (subjects, positions) = kernels::subjects(&experiment.cases);
    let fits = Fits::of(experiment)?;
    let kernels = subjects.par_iter().map(|subject| subject.calibrate(experiment, evidence, &fits));
    let kernels = kernels.collect::<Result<Vec<_>>>()?;
    let model = |&subject: &usize| (kernels[subject].block, kernels[subject].model.clone());
    Ok(positions.iter().map(|subjects| subjects.iter().map(model).collect()).collect())
}
