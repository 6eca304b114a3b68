//! A manifest's cases: its launches at each point of its sweep.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::files::Files;
use super::keyed::Keyed;
use super::keys::{AdviceKeys, LaunchKeys, Manifest};
use super::sweep::{self, Axis, Point};
use super::values::Word;
use super::{launch, limits, published};
use crate::base::Time;
use crate::base::{self, BlockShape, Error, grouped};
use crate::device::Device;
use crate::experiment::Remedy;
use crate::experiment::{Case, Cut, Freedom, Model};
use crate::workload::Launch;

pub struct Cases {
    /// The keys of the axes that have more than one value.
    pub axes: Vec<String>,
    pub cases: Vec<Case>,
    pub trace: Option<usize>,
    pub followed: BTreeMap<Remedy, Time>,
}

/// `replacement` takes the place of every device that the manifest names.
pub fn build(
    manifest: &Manifest,
    replacement: Option<&Arc<Device>>,
    files: &mut Files,
) -> Result<Cases, Keyed> {
    let mut axes = manifest.sweep.axes();
    check_size(manifest, &axes)?;
    check_problem(manifest)?;
    axes.retain(|axis| axis.key != "device" || replacement.is_none());
    let points = sweep::points(&axes);
    check_axes(manifest, &points)?;
    let axes: Vec<String> =
        axes.iter().filter(|axis| axis.length > 1).map(|axis| axis.key.to_owned()).collect();

    let mut cases = Vec::with_capacity(points.len());
    for point in &points {
        let mut device = match (replacement, &point.device) {
            (Some(device), _) => Arc::clone(device),
            (None, Some(name)) => files.device(name).map_err(Keyed::at("sweep.device"))?,
            (None, None) => own_device(manifest, files)?,
        };
        if let Some(queues) = manifest.hardware_queues {
            set_queues(&mut device, queues.0)?;
        }
        cases.push(case(manifest, point, &axes, device, files)?);
    }
    published::attach(manifest, &axes, &points, &mut cases, files)?;
    let trace = manifest.trace.clone().map(|mut wanted| {
        wanted.device.take_if(|_| replacement.is_some());
        traced(&wanted, &points, &cases)
    });
    let mut followed =
        followed(manifest, cases.len()).map_err(Keyed::within("advice.measured_us"))?;
    // They are times of the manifest's own card.
    followed.retain(|_, _| replacement.is_none());
    Ok(Cases { axes, cases, trace: trace.transpose()?, followed })
}

fn followed(manifest: &Manifest, cases: usize) -> Result<BTreeMap<Remedy, Time>, Keyed> {
    let entry = |(name, &time): (&String, &Time)| match time {
        _ if cases > 1 => Err(Keyed::new(
            "",
            "these are the times of one case, and there are several",
            "remove [sweep]",
        )),
        Time::ZERO => {
            Err(Keyed::new(name, "no launch takes no time", "give microseconds, above 0"))
        }
        _ => Ok((name.parse().map_err(Keyed::at(name))?, time)),
    };
    manifest.advice.measured_us.iter().map(entry).collect()
}

fn set_queues(device: &mut Arc<Device>, queues: u32) -> Result<(), Keyed> {
    if queues > 1 && device.arch.hardware_queues == 1 {
        let cause = format!("{} has a single queue", device.name);
        return Err(Keyed::new("hardware_queues", cause, "remove this key"));
    }
    Arc::make_mut(device).arch.hardware_queues = queues;
    Ok(())
}

/// A saved model holds its own description of its card, which stands for the preset of that card.
fn own_device(manifest: &Manifest, files: &mut Files) -> Result<Arc<Device>, Keyed> {
    let mut launches = manifest.launch.iter().enumerate();
    let saved =
        launches.find_map(|(at, keys)| Some((format!("launch.{at}.model"), keys.model.as_ref()?)));
    let saved = saved.map(|(key, file)| files.model(file).map_err(Keyed::at(&key))).transpose()?;
    let is_its_card = |model: &Arc<Model>| {
        let is_preset =
            |name: &String| Device::preset(name).is_ok_and(|it| it.is_same_card(&model.device));
        manifest.device.as_ref().is_none_or(is_preset)
    };
    if let Some(model) = saved.filter(is_its_card) {
        return Ok(Arc::clone(&model.device));
    }
    let name = Keyed::needed(manifest.device.as_ref(), "device", "\"h100-sxm\"")?;
    files.device(name).map_err(Keyed::at("device"))
}

fn case(
    manifest: &Manifest,
    point: &Point,
    axes: &[String],
    device: Arc<Device>,
    files: &mut Files,
) -> Result<Case, Keyed> {
    let fitted_on = manifest.fitted_on.as_ref().map(|name| files.device(name)).transpose();
    let fitted_on =
        fitted_on.map_err(Keyed::at("fitted_on"))?.filter(|it| !it.is_same_card(&device));
    // A table that names no card is of the manifest's own, whichever takes its place.
    let has_table = manifest.launch.iter().any(|keys| keys.timings.is_some());
    let written = manifest.fitted_on.as_ref().or(manifest.device.as_ref()).filter(|_| has_table);
    let written =
        written.map(|name| files.device(name)).transpose().map_err(Keyed::at("device"))?;
    let devices =
        [&device, written.as_ref().filter(|it| !it.is_same_card(&device)).unwrap_or(&device)];
    let built = manifest.launch.iter().enumerate().map(|(position, keys)| {
        launch::build(keys, position, point, devices, manifest.problem, files)
            .map_err(Keyed::within(&format!("launch.{position}")))
    });
    let (launches, costs): (Vec<Launch>, _) = built.collect::<Result<_, _>>()?;
    let value = |key: &str| match (key, point.label(key).unwrap_or_default()) {
        ("device", _) => device.name.as_str().into(),
        (_, label) => label.parse().map_or(Value::String(label), Value::Number),
    };
    let AdviceKeys { axes: free, loop_registers, join, .. } = &manifest.advice;
    let is_free = |free: &Vec<_>| base::Axis::ALL.map(|axis| free.contains(&Word(axis)));
    let freedom = Freedom {
        axes: free.as_ref().map(is_free),
        loop_registers: *loop_registers,
        join: join.as_ref().map(|it| it.0).unwrap_or_default(),
    };
    for (launch, registers) in launches.iter().filter_map(|it| Some((it, (*loop_registers)?))) {
        let looping = BlockShape { registers, ..launch.block };
        device.check_launch(1.into(), &looping).map_err(Keyed::at("advice.loop_registers"))?;
    }
    let is_cut = point.launches.is_some() || point.gpus.is_some() || manifest.problem.is_some();
    Ok(Case {
        sweep: axes.iter().map(|key| (key.clone(), value(key))).collect(),
        device,
        trials: None,
        played: None,
        fitted_on,
        launches,
        costs,
        refill: point.refill.or(manifest.refill).map(|word| word.0).unwrap_or_default(),
        cut: is_cut.then(|| Cut {
            launches: point.launches.map_or(1, |count| count.0),
            gpus: point.gpus.map_or(1, |count| count.0),
            problem: manifest.problem,
        }),
        remedy: point.remedy.map(|name| name.0),
        freedom,
        published: None,
    })
}

fn traced(wanted: &Point, points: &[Point], cases: &[Case]) -> Result<usize, Keyed> {
    let Some(position) = points.iter().position(|point| point.matches(wanted)) else {
        let remedy = "give axes and values as they stand in [sweep], or {} for the first case";
        return Err(Keyed::new("trace", "no case has these values", remedy));
    };
    let blocks = cases[position].blocks();
    within_limit(blocks, limits::TRACED_BLOCKS, "blocks to trace", "trace a smaller case")
        .map_err(Keyed::at("trace"))?;
    Ok(position)
}

/// Runs before anything is built, so that a huge sweep costs nothing.
fn check_size(manifest: &Manifest, axes: &[Axis<'_>]) -> Result<(), Keyed> {
    if manifest.launch.is_empty() {
        return Err(Keyed::new("launch", "there is no launch", "add a [[launch]] table"));
    }
    if let Some(axis) = axes.iter().find(|axis| axis.length == 0) {
        let key = format!("sweep.{}", axis.key);
        return Err(Keyed::new(&key, "this list is empty", "give it a value, or remove it"));
    }
    let cases = axes.iter().fold(1, |cases: u64, axis| cases.saturating_mul(axis.length as u64));
    let launches = manifest.launch.len() as u64;
    let trials = manifest.trials.map_or(0, |count| count.0.into());
    let shorten = "sweep fewer values, or use several manifests";
    [
        ("sweep", cases, limits::CASES, "cases", shorten),
        ("launch", launches, limits::LAUNCHES.into(), "launches", "keep the ones that matter"),
        ("sweep", cases.saturating_mul(launches), limits::ALL_LAUNCHES, "launches in all", shorten),
        ("trials", cases.saturating_mul(trials), limits::ALL_TRIALS, "trials in all", "lower it"),
    ]
    .into_iter()
    .try_for_each(|(key, count, most, what, remedy)| {
        within_limit(count, most, what, remedy).map_err(Keyed::at(key))
    })
}

fn within_limit(count: u64, most: u64, what: &str, remedy: &str) -> Result<(), Error> {
    if count <= most {
        return Ok(());
    }
    let cause = format!("{} {what}, and the limit is {}", grouped(count), grouped(most));
    Err(Error::bad_input(cause).help(remedy))
}

fn check_problem(manifest: &Manifest) -> Result<(), Keyed> {
    let (sweep, launches) = (&manifest.sweep, &manifest.launch);
    let sets_grid = sweep.grid.is_some() || sweep.waves.is_some() || sweep.hold.is_some();
    if manifest.problem.is_some() && (launches.len() > 1 || launches[0].grid.is_some() || sets_grid)
    {
        let remedy = "keep one [[launch]], and leave out `grid`, `waves` and `hold`";
        return Err(Keyed::new("problem", "this sets the grid of a single launch", remedy));
    }
    Ok(())
}

/// Refuses an axis that would change nothing, or that contradicts another.
fn check_axes(manifest: &Manifest, points: &[Point]) -> Result<(), Keyed> {
    let sweep = &manifest.sweep;
    let skips = || manifest.launch.iter().filter_map(|launch| launch.skip.as_ref());
    let takes_pct = || points.iter().any(|point| skips().any(|skip| skip.takes_pct(point)));
    let is_timed = manifest.fitted_on.is_none()
        && manifest.device.is_none()
        && manifest.launch.iter().any(|it| it.timings.is_some());
    let is_named = |launch: &LaunchKeys| {
        launch.body.is_none() && launch.source.is_none() && launch.block_us.is_none()
    };
    let takes_name = sweep.body.is_none() && manifest.launch.iter().any(is_named);
    let add_skip = "add `skip = { pattern = \"random\", pct = 50 }` to a launch";
    let follows = |key| (key, "this says what follows `threads`", "sweep `threads` too");
    let (key, cause, remedy) = if sweep.skip_pct.is_some() && !takes_pct() {
        ("skip_pct", "no launch has a `skip` that takes a percentage", add_skip)
    } else if sweep.pattern.is_some() && skips().next().is_none() {
        ("pattern", "no launch has a `skip`", add_skip)
    } else if sweep.waves.is_some() && (sweep.grid.is_some() || sweep.hold.is_some()) {
        ("waves", "this sets the grid, and so do `grid` and `hold`", "keep one of them")
    } else if sweep.hold.is_some() && sweep.threads.is_none() {
        follows("hold")
    } else if sweep.work_per_thread.is_some() && sweep.threads.is_none() {
        follows("work_per_thread")
    } else if sweep.kernel.is_some() && !takes_name {
        ("kernel", "every launch has a cost of its own", "give one `timings`, or no cost")
    } else if is_timed && points.iter().any(|point| point.device != points[0].device) {
        ("device", "a table of timings holds for one device", "name that device in `fitted_on`")
    } else {
        return Ok(());
    };
    Err(Keyed::new(&format!("sweep.{key}"), cause, remedy))
}
