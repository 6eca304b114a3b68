//! A point estimate, which needs neither a table nor a rendered answer.

use blocksim::{Launch, Scene, Timer};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arguments::{Block, block_shape, extent};
use crate::models::LoadedModel;
use crate::worker::follow;

/// The costs and the sharing are the bytes of native doubles.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Asked {
    kernel: String,
    block: Block,
    grid: [u32; 3],
    costs: PyBackedBytes,
    sharing: Option<PyBackedBytes>,
    timer: String,
    cluster: u32,
    sms: Option<u32>,
    repeat: u32,
    launch_mode: String,
}

impl Asked {
    fn launch(&self) -> blocksim::Result<Launch> {
        let mut launch = Launch::new(extent(self.grid), block_shape(self.block))
            .name(&self.kernel)
            .costs(doubles(&self.costs))?
            .timer(if self.timer == "kernel" { Timer::Kernel } else { Timer::Events })
            .cluster(self.cluster)
            .repeat(self.repeat)
            .launch_mode(self.launch_mode.parse()?);
        if let Some(sms) = self.sms {
            launch = launch.sms(sms);
        }
        match &self.sharing {
            Some(sharing) => launch.sharing(doubles(sharing)),
            None => Ok(launch),
        }
    }
}

fn doubles(bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes))
}

/// The time in microseconds, and the warnings.
#[pyfunction]
pub fn estimate(
    listener: &Bound<'_, PyAny>,
    model: &LoadedModel,
    asked: Asked,
    seed: u64,
) -> PyResult<(f64, Vec<String>)> {
    follow(listener, |context| {
        let (kernel, launch) = (model.0.kernel(&asked.kernel)?, asked.launch()?);
        let far = kernel.extrapolation(&launch);
        let far = far.map(|why| format!("the launch lies far outside the timings: {why}"));
        let warnings = kernel.warnings().iter().cloned().chain(far).collect();
        let scene = Scene::new(model.0.device()).launch(launch, kernel).seed(seed).trials(1);
        Ok((scene.forecast_with(context)?.median.as_us(), warnings))
    })
}
