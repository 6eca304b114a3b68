//! Fitting and predicting.

use std::path::PathBuf;

use blocksim::{Device, Model, Prediction, Timer};
use pyo3::prelude::*;

use crate::answer::Answer;
use crate::arguments::{Block, File, Sampling};
use crate::worker::follow;

/// Kept by Python, since reading a model's text takes longer than a quick prediction.
#[pyclass(frozen)]
pub struct LoadedModel(pub Model);

#[pyfunction]
pub fn fit(
    listener: &Bound<'_, PyAny>,
    table: File,
    device: File,
    sampling: Sampling,
) -> PyResult<(Answer, String)> {
    follow(listener, |context| {
        let fit = blocksim::fit(table, &Device::load(device)?, sampling.options()?, context)?;
        let mut answer = Answer::of(&fit);
        (answer.warnings, answer.notes) = (fit.warnings, fit.assumptions);
        Ok((answer, fit.model.to_json()))
    })
}

#[pyfunction]
pub fn predict(
    listener: &Bound<'_, PyAny>,
    table: File,
    device: File,
    sampling: Sampling,
) -> PyResult<Answer> {
    follow(listener, |context| {
        blocksim::predict(table, &Device::load(device)?, sampling.options()?, context).map(answer)
    })
}

#[pyfunction]
pub fn predict_with(
    listener: &Bound<'_, PyAny>,
    table: File,
    model: &LoadedModel,
    device: Option<File>,
    sampling: Sampling,
) -> PyResult<Answer> {
    follow(listener, |context| {
        let mut model = model.0.clone();
        if let Some(device) = device {
            model = model.transferred(&Device::load(device)?);
        }
        model.predict(table, sampling.options()?, context).map(answer)
    })
}

fn answer(prediction: Prediction) -> Answer {
    let mut answer = Answer::of(&prediction);
    (answer.warnings, answer.notes) = (prediction.warnings, prediction.assumptions);
    answer
}

/// A kernel's name, its timer, and the blocks that it was timed with.
type Timed = (String, &'static str, Vec<Block>);

/// The model, its text, its device's name and its kernels.
#[pyfunction]
pub fn load_model(
    listener: &Bound<'_, PyAny>,
    model: File,
) -> PyResult<(LoadedModel, String, String, Vec<Timed>)> {
    follow(listener, |_| {
        let model = Model::load(model)?;
        let timed = |name: &str| {
            let timer = if model.timer(name)? == Timer::Kernel { "kernel" } else { "events" };
            let blocks = model.blocks(name)?.into_iter().map(|block| {
                let threads = [block.threads.x, block.threads.y, block.threads.z];
                (threads, block.registers, block.shared.get())
            });
            Ok((name.to_owned(), timer, blocks.collect()))
        };
        let kernels = model.kernel_names().into_iter().map(timed);
        let kernels = kernels.collect::<blocksim::Result<_>>()?;
        let (json, device) = (model.to_json(), model.device().name().to_owned());
        Ok((LoadedModel(model), json, device, kernels))
    })
}

#[pyfunction]
pub fn save_model(listener: &Bound<'_, PyAny>, model: &LoadedModel, path: PathBuf) -> PyResult<()> {
    follow(listener, |_| model.0.save(path))
}
