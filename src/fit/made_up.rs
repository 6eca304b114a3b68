//! Made-up kernels on a simulated H100, for tests that need to know the truth.

use crate::base::{Context, Time};
use crate::device::Device;
use crate::sim::{BlockModel, KernelParams, Simulation};
use crate::workload::{Launch, Quantity};

pub fn simulated<T>(
    launch: &Launch,
    params: KernelParams,
    seed: u64,
    ask: impl Fn(Simulation<'_>) -> T,
) -> T {
    let model = BlockModel { samples: vec![params], ..BlockModel::fixed(Time::ZERO) };
    let device = Device::preset("h100-sxm").unwrap();
    ask(Simulation::new(&device, vec![(launch, &model)], seed, Context::silent()))
}

/// Its timeline, as a record holds it.
pub fn traced(scene: Simulation<'_>) -> [(Quantity, Vec<f64>); 3] {
    let blocks = scene.timeline().unwrap().blocks;
    [
        (Quantity::StartNs, blocks.iter().map(|it| it.start.as_ns()).collect()),
        (Quantity::EndNs, blocks.iter().map(|it| it.end.as_ns()).collect()),
        (Quantity::Sm, blocks.iter().map(|it| it.sm.into()).collect()),
    ]
}
