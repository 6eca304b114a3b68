//! Planning launches for grid limits, a time budget, memory and several GPUs.
