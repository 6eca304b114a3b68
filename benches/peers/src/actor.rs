//! The GPU in nexosim. One model on one thread is its fastest form: no message crosses a port.

use std::time::Duration;

use nexosim::model::{Context, Model, schedulable};
use nexosim::simulation::{Mailbox, SimInit};
use nexosim::time::MonotonicTime;
use serde::{Deserialize, Serialize};

use crate::workload::{BlockTimes, Workload};

#[derive(Serialize, Deserialize)]
struct Gpu {
    slots: u64,
    times: BlockTimes,
}

#[Model]
impl Gpu {
    #[nexosim(init)]
    async fn init(&mut self, cx: &Context<Self>) {
        for slot in 0..self.slots {
            self.refill(slot, cx);
        }
    }

    #[nexosim(schedulable)]
    fn refill(&mut self, slot: u64, cx: &Context<Self>) {
        if let Some(time) = self.times.next() {
            cx.schedule_event(Duration::from_nanos(time), schedulable!(Self::refill), slot)
                .expect("a block's time is positive");
        }
    }
}

pub fn runtime_ns(workload: Workload, trial: u64) -> u64 {
    let gpu = Gpu { slots: workload.slots, times: workload.block_times(trial) };
    // Room for a whole wave of simultaneous events, so that the scheduler never waits.
    let mailbox = Mailbox::with_capacity(workload.slots as usize);
    let mut simulation = SimInit::with_num_threads(1)
        .add_model(gpu, mailbox, "gpu")
        .init(MonotonicTime::EPOCH)
        .expect("the model starts");
    simulation.run().expect("the model runs to its end");
    simulation.time().duration_since(MonotonicTime::EPOCH).as_nanos() as u64
}
