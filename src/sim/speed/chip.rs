//! The chip's shared bandwidth, as a clock that runs slow.
//!
//! Bandwidth slows all SMs by one factor. Their deadlines are kept on this clock, so a change in
//! demand moves none of them.

use super::tables::SpeedTables;
use crate::sim::ticks::{NEVER, Ticks};

/// The absorbed share of a cache that is full of earlier stores: each line read pushes one out.
const WRITTEN_BACK_SHARE: f64 = -1.0;

pub struct ChipClock {
    /// The real time at which the other fields held.
    real: Ticks,
    pub now: Ticks,
    /// Ticks of this clock in a real one, and the inverse.
    pub speed: f64,
    pub slowness: f64,
    /// The share of the bandwidth in use, before `throttle`.
    pub utilisation: f64,
    /// What other kernels leave of `speed`.
    pub throttle: f64,
    load: f64,
    /// Bandwidth time that the cache can still absorb.
    credit: f64,
    absorbed_share: f64,
    /// The credit that a tick of the whole bandwidth spends.
    absorption: f64,
}

impl ChipClock {
    pub fn new(real: Ticks, tables: &SpeedTables) -> Self {
        let absorbed_us = tables.demands.absorbed_us;
        let absorbed_share =
            if absorbed_us < 0.0 { WRITTEN_BACK_SHARE } else { tables.demands.absorbed_share };
        Self {
            real,
            now: real,
            speed: 1.0,
            slowness: 1.0,
            utilisation: 0.0,
            throttle: 1.0,
            load: 0.0,
            credit: absorbed_us.abs() * 1e6,
            absorbed_share,
            absorption: absorbed_share.abs() / (1.0 - absorbed_share),
        }
    }

    #[inline]
    pub fn advance(&mut self, real: Ticks, tables: &SpeedTables) {
        let elapsed = real - self.real;
        self.real = real;
        if self.speed == 1.0 && self.credit <= 0.0 {
            self.now += elapsed;
            return;
        }
        self.now += (elapsed as i64 as f64 * self.speed + 0.5) as i64 as Ticks;
        if self.credit > 0.0 {
            self.credit -= elapsed as i64 as f64 * self.absorbing();
            if self.credit <= 0.0 {
                self.set_load(tables, self.load);
            }
        }
    }

    /// Sets the speed for the SMs' joint `load`.
    #[inline]
    pub fn set_load(&mut self, tables: &SpeedTables, load: f64) {
        self.load = load;
        let load = if self.credit > 0.0 { load * (1.0 - self.absorbed_share) } else { load };
        let speed = f64::from(tables.chip.speed(load as f32));
        (self.speed, self.utilisation) = (speed * self.throttle, speed * load);
        self.slowness = 1.0 / self.speed;
    }

    /// The real time of `deadline` on this clock, or of the cache filling if that comes first.
    #[inline]
    pub fn next_event(&self, deadline: Ticks) -> Ticks {
        if deadline == NEVER {
            return NEVER;
        }
        let ahead = deadline.saturating_sub(self.now);
        if self.speed == 1.0 && self.credit <= 0.0 {
            return self.real + ahead;
        }
        let mut wait = ahead as i64 as f64 * self.slowness;
        if self.credit > 0.0 && wait * self.absorbing() > self.credit {
            wait = self.credit / self.absorbing();
        }
        self.real.saturating_add((wait + 1.0) as i64 as Ticks)
    }

    pub fn spend_credit(&mut self) {
        self.credit = 0.0;
    }

    fn absorbing(&self) -> f64 {
        self.utilisation * self.absorption
    }
}
