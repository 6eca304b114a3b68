//! A device as its file states it. What the file leaves out is assumed.

use std::collections::BTreeMap;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::architecture::{Architecture, SmLimits};
use super::assumed;
use super::capability::Capability;
use super::specification::{Device, Sources};
use super::timing::{Constant, Source, Timing};
use crate::base::{Bytes, Error, Result, Time};

const GIB: f64 = (1u64 << 30) as f64;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// Checked by the reader, before the keys that a newer version might change.
    #[serde(default, rename = "format_version")]
    pub(super) _format_version: de::IgnoredAny,
    pub(super) name: String,
    #[serde(default)]
    pub(super) driver_names: Vec<String>,
    pub(super) capability: Capability,
    pub(super) sms: Stated<u32>,
    pub(super) clock_mhz: Stated<f64>,
    pub(super) bandwidth_gb_s: Stated<f64>,
    pub(super) memory_gib: Option<Stated<f64>>,
    pub(super) l2_bytes: Option<Stated<u64>>,
    pub(super) watchdog_us: Option<Stated<Time>>,
    #[serde(default)]
    pub(super) sm: SmLimits,
    #[serde(default)]
    pub(super) timing: BTreeMap<String, Stated<Value>>,
}

/// `{ value = …, source = "…" }`, or a bare value, which counts as published.
#[derive(Debug)]
pub(super) struct Stated<T>(pub Constant<T>);

impl<T> Stated<T> {
    pub fn published(value: T) -> Self {
        Self(Constant { value, source: Source::Published })
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Stated<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            table @ Value::Table(_) => table.try_into().map(Self),
            bare => bare.try_into().map(Self::published),
        }
        .map_err(|error| de::Error::custom(error.message()))
    }
}

/// A fault in a description, with the key that holds it.
type Fault = (String, Error);

impl Description {
    /// `place` says where a key stands in the file.
    pub fn into_device(self, place: impl Fn(&str, Error) -> Error) -> Result<Device> {
        let arch = Architecture::with_limits(self.capability, self.sm).map_err(|error| {
            let key = if self.sm == SmLimits::default() { "capability" } else { "sm" };
            place(key, error)
        })?;
        self.on(arch).map_err(|(key, error)| place(&key, error))
    }

    fn on(self, arch: Architecture) -> Result<Device, Fault> {
        let capability = self.capability;
        let (sms, clock, bandwidth) = (self.sms.0, self.clock_mhz.0, self.bandwidth_gb_s.0);
        let memory = or_assumed(self.memory_gib, assumed::memory_gib(capability));
        let l2 = or_assumed(self.l2_bytes, assumed::l2(capability, sms.value).get());
        let watchdog = self.watchdog_us.map(|stated| stated.0);
        if self.name.trim().is_empty() || self.name.len() > 100 {
            let error = Error::bad_input("a name has 1 to 100 characters");
            return Err(("name".to_owned(), error.help("write one such as \"rtx-3070\"")));
        }
        within("sms", sms.value.into(), 1.0, 4096.0)?;
        within("clock_mhz", clock.value, 10.0, 20_000.0)?;
        within("bandwidth_gb_s", bandwidth.value, 0.1, 1e6)?;
        within("memory_gib", memory.value, 0.001, 1e6)?;
        let timing = overlay(&assumed::timing(capability, clock.value), self.timing)?;
        check_groups("timing.sm_groups", &timing.sm_groups.value, sms.value)?;
        check_groups("timing.gpcs", &timing.gpcs.value, sms.value)?;
        Ok(Device {
            name: self.name,
            driver_names: self.driver_names,
            capability,
            sms: sms.value,
            clock_mhz: clock.value,
            memory: Bytes::new((memory.value * GIB).round() as u64),
            bandwidth_gb_s: bandwidth.value,
            l2: Bytes::new(l2.value),
            watchdog: watchdog.map(|limit| limit.value).filter(|limit| *limit > Time::ZERO),
            sources: Sources {
                sms: sms.source,
                clock: clock.source,
                memory: memory.source,
                bandwidth: bandwidth.source,
                l2: l2.source,
                watchdog: watchdog.map_or(Source::Assumed, |limit| limit.source),
            },
            arch,
            timing,
        })
    }
}

impl Device {
    pub(crate) fn memory_gib(&self) -> f64 {
        gib(self.memory)
    }

    /// The time in which its nominal bandwidth fills L2.
    pub(crate) fn l2_fill_us(&self) -> f64 {
        self.l2.get().max(1) as f64 / (self.bandwidth_gb_s * 1e3)
    }

    /// The dispatch constants that the card has, in the order of [`Timing`]'s fields.
    pub(crate) fn timing_constants(&self) -> Vec<(String, Constant<Value>)> {
        let mut constants = self.timing.constants();
        constants.retain(|(key, constant)| match key.as_str() {
            _ if constant.source != Source::Assumed => true,
            "gpcs" => self.arch.has_clusters(),
            "dependent_gap_us" => self.arch.has_dependent_launch(),
            _ => true,
        });
        constants
    }
}

pub(super) fn gib(memory: Bytes) -> f64 {
    memory.get() as f64 / GIB
}

fn or_assumed<T>(stated: Option<Stated<T>>, assumed: T) -> Constant<T> {
    stated.map_or(Constant::assumed(assumed), |stated| stated.0)
}

fn overlay(assumed: &Timing, stated: BTreeMap<String, Stated<Value>>) -> Result<Timing, Fault> {
    let mut constants: BTreeMap<_, _> = assumed.constants().into_iter().collect();
    let mut timing = assumed.clone();
    for (key, Stated(constant)) in stated {
        let path = format!("timing.{key}");
        if !constants.contains_key(&key) {
            let known: Vec<_> = constants.keys().map(String::as_str).collect();
            return Err((path, Error::unknown("key", &key, &known)));
        }
        let value = &constant.value;
        if let Some(number) = value.as_float().or(value.as_integer().map(|whole| whole as f64)) {
            within(&path, number, 0.0, 1e6)?;
        }
        constants.insert(key, constant);
        let table = Value::try_from(&constants).map_err(|error| error.to_string());
        timing = table
            .and_then(|table| table.try_into().map_err(|error| error.message().to_owned()))
            .map_err(|cause| (path, Error::bad_input(cause)))?;
    }
    Ok(timing)
}

fn within(key: &str, value: f64, least: f64, most: f64) -> Result<(), Fault> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    let error = Error::bad_input(format!("{value} is out of range"));
    Err((key.to_owned(), error.help(format!("give a number from {least} to {most}"))))
}

fn check_groups(key: &str, groups: &[Vec<u16>], sms: u32) -> Result<(), Fault> {
    let mut listed: Vec<_> = groups.iter().flatten().map(|&sm| u32::from(sm)).collect();
    listed.sort_unstable();
    if groups.is_empty() || (listed.into_iter().eq(0..sms) && !groups.iter().any(Vec::is_empty)) {
        return Ok(());
    }
    let error = Error::bad_input(format!("the groups must hold SMs 0 to {}, once each", sms - 1))
        .help("correct them, or remove the key to take the SMs in order");
    Err((key.to_owned(), error))
}
