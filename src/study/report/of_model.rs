//! Reports of what a model says of launches that were given as values.

use std::sync::Arc;

use crate::base::{BlockShape, Context, Result, distinct};
use crate::experiment::{
    Case, CostInfo, Experiment, Freedom, Hashed, Model, Outcome, Provenance, Question, Report,
    Timing,
};
use crate::sim::Refill;
use crate::store::table_files;
use crate::study::experiment::{Calibrations, StoredMeasurements, evaluate};
use crate::study::prediction::PredictOptions;
use crate::workload::{Kernel, Launch};

/// The copies from which such a report is made again.
pub const MODEL_COPY: &str = "inputs/model.json";
pub const LAUNCHES_COPY: &str = "inputs/launches.csv";
const AXIS: &str = "launch";

/// A model on the card that it is asked about, with each launch as a case.
pub struct Asked {
    model: Model,
    pub launches: Vec<Timing>,
    pub experiment: Experiment,
}

impl Asked {
    pub fn of(
        model: &Model,
        mut launches: Vec<Timing>,
        freedom: Freedom,
        options: &PredictOptions,
    ) -> Result<Self> {
        let (model, warning) = model.on_card_of(&mut launches, options)?;
        let kernels = model.resolve_all(&mut launches, options)?;
        let axes = Vec::from_iter((launches.len() > 1).then(|| AXIS.to_owned()));
        let mut cases = Vec::new();
        for (Timing { launch, .. }, (name, kernel)) in launches.iter().zip(&kernels) {
            let looping = BlockShape {
                registers: freedom.loop_registers.unwrap_or(launch.block.registers),
                ..launch.block
            };
            model
                .device
                .check_launch(1.into(), &looping)
                .map_err(|error| error.about("loop_registers"))?;
            let launch = Launch {
                name: name.to_string(),
                kernel: Kernel::Timed(name.to_string()),
                ..launch.clone()
            };
            cases.push(Case {
                sweep: axes.iter().map(|axis| (axis.clone(), cases.len().into())).collect(),
                device: Arc::clone(&model.device),
                launches: vec![launch],
                costs: vec![CostInfo { saved: Some((*kernel).clone()), ..CostInfo::default() }],
                freedom,
                trials: None,
                played: None,
                fitted_on: None,
                refill: Refill::Greedy,
                cut: None,
                remedy: None,
                published: None,
            });
        }
        let experiment = Experiment {
            title: distinct(kernels.iter().map(|kernel| kernel.0)).join(", "),
            seed: options.seed,
            trials: options.trials,
            warnings: Vec::from_iter(warning),
            axes,
            cases,
            ..Experiment::default()
        };
        Ok(Self { model, launches, experiment })
    }

    /// `command` is what makes the outcome again.
    pub fn report(&self, command: &str, outcome: Outcome) -> Result<Report> {
        let (device, Experiment { seed, trials, cases, .. }) =
            (&*self.model.device, &self.experiment);
        let mut copies = table_files(&self.launches, LAUNCHES_COPY)?;
        copies.push((MODEL_COPY.into(), self.model.to_json().into()));
        let provenance = Provenance {
            seed: Some(*seed),
            question: Some(Question { trials: *trials, freedom: cases[0].freedom }),
            inputs: copies.iter().map(|(name, bytes)| Hashed::of(name, bytes)).collect(),
            devices: vec![Hashed::of(device.name(), device.to_toml())],
            ..Provenance::of_command(command)
        };
        let copies = copies.into_iter().map(|(name, bytes)| (name, bytes.into())).collect();
        Ok(Report { outcome, provenance, copies, paths: Vec::new(), devices: vec![device.clone()] })
    }
}

impl Model {
    /// What [`Model::predict_launches`] gives, as a report that can be cited and reproduced.
    pub fn report(
        &self,
        launches: Vec<Timing>,
        options: PredictOptions,
        context: &Context,
    ) -> Result<Report> {
        let asked = Asked::of(self, launches, Freedom::default(), &options)?;
        let (experiment, stored) = (&asked.experiment, StoredMeasurements::default());
        let mut outcome = evaluate(
            experiment,
            &stored,
            &Calibrations::of(experiment, &stored, context)?,
            context,
        )?;
        for (case, Timing { launch, time, samples, kernel, .. }) in
            outcome.cases.iter_mut().zip(&asked.launches)
        {
            let kernel = asked.model.kernel(kernel.as_deref().unwrap_or_default())?;
            [case.proportional_us, case.regression_us] = kernel.baselines(launch, options.seed);
            (case.measured_us, case.samples_us, case.interpolated_us) =
                (*time, samples.clone(), None);
            case.calibration = time.is_some_and(|time| kernel.was_fitted_to(launch, time));
        }
        asked.report("predict", outcome)
    }
}
