//! How much of the chip's bandwidth one SM can draw.

use super::demand::Demands;
use crate::device::Device;

// In bytes a cycle of the card's nominal bandwidth. Fitted on an H100 to kernels of loads, stores
// and copies in green contexts; assumed for other devices.
const LOAD_PORT: f64 = 72.0;
const STORE_PORT: f64 = 34.0;
/// Stores wait for no answer, so one block of them draws more than this, and seldom one of loads.
const LONE_STORES: f64 = 23.0;
const KNEE: f64 = 8.0;

/// How far a kernel with so many `warps` in a block counts as storing and not loading, from 0 to 1.
pub fn storing(device: &Device, demands: &Demands, warps: f64) -> f64 {
    let lone_block = bytes_per_cycle(device) * demands.chip.load * warps;
    1.0 / (1.0 + libm::pow(LONE_STORES / lone_block, KNEE))
}

/// The chip's bandwidth over what so many `sms` can draw.
pub(super) fn narrowing(device: &Device, sms: usize, storing: f64) -> f64 {
    let ports = bytes_per_cycle(device) / (LOAD_PORT + (STORE_PORT - LOAD_PORT) * storing);
    let load = |sms: f64| libm::pow(1.0 + libm::pow(ports / sms, KNEE), 1.0 / KNEE);
    load(sms as f64) / load(device.sms.into())
}

fn bytes_per_cycle(device: &Device) -> f64 {
    device.bandwidth_gb_s * 1e3 / device.clock_mhz
}
