//! What a fit to published times leaves open, tried by simulation.

use super::Fits;
use crate::error::Result;
use crate::outcome::{CaseOutcome, Outcome, Ranked, Ranking};
use crate::sim::{KernelModel, Refill, Scene};
use crate::stats;
use crate::study::experiment::{Case, Experiment, distinct};
use crate::study::findings::label;
use crate::units::Time;
use crate::workload::{Launch, Mask, Pattern};

/// Enough for the ends of a 90 % range of single launches.
const TRIALS: u32 = 40;

pub fn add(
    experiment: &Experiment,
    fits: &Fits,
    best: Refill,
    outcome: &mut Outcome,
) -> Result<()> {
    outcome.assumptions.push(
        "Under each refill rule, a kernel's block time alone, its cost on a saturated SM and a \
         skipping block's time were fitted to the published times. Skipping costs no more than in \
         the lightest kernel, and each thread does the same work at every block size."
            .to_owned(),
    );
    let published = (experiment.cases.iter().zip(&outcome.cases))
        .filter(|(case, result)| result.published && case.refill == best)
        .filter(|(case, _)| case.is_fitted_to_published() && case.launches[0].mask.varies());
    let sparsest = published.max_by(|a, b| a.1.skip_pct.total_cmp(&b.1.skip_pct));
    let mut findings = Vec::new();
    if let Some((case, result)) = sparsest {
        let ranking = unfitted(experiment, case, result.skip_pct)?;
        findings.extend(uneven_spread(&ranking, result, &outcome.cases));
        findings.extend(inexact_count(case, fits, experiment.seed)?);
        outcome.rankings.push(ranking);
    }
    findings.extend(most_telling(&outcome.cases));
    outcome.findings.extend(findings);
    Ok(())
}

/// The 5th, 50th and 95th percentile of single launches.
fn spread(scene: &Scene) -> Result<[Time; 3]> {
    let trials = stats::sorted(scene.forecast(Some(TRIALS))?.trials);
    Ok([0.05, 0.5, 0.95].map(|share| stats::quantile(&trials, share)))
}

fn scene<'a>(case: &'a Case, launch: &'a Launch, model: &'a KernelModel, seed: u64) -> Scene<'a> {
    Scene { device: &case.device, launches: vec![(launch, model)], refill: case.refill, seed }
}

/// What each rule alone does to the case: blocks never slow each other, and skipping is free.
fn unfitted(experiment: &Experiment, case: &Case, skip_pct: f64) -> Result<Ranking> {
    // So long that the device's own delays vanish beside it.
    let model = KernelModel::fixed(Time::from_us(1e5));
    let launch = &case.launches[0];
    let all_working = Launch { mask: Mask::default(), ..launch.clone() };
    let entry = |refill: Refill| {
        let under_rule = |launch| Scene { refill, ..scene(case, launch, &model, experiment.seed) };
        let whole = under_rule(&all_working).runtime(0)?;
        let [low, value, high] = spread(&under_rule(launch))?.map(|time| 100.0 * time.ratio(whole));
        Ok(Ranked {
            name: refill.name().to_owned(),
            value,
            interval: Some((low, high)),
            measured: None,
            fitted: false,
            remark: format!("{TRIALS} random masks; equal block times, free skips"),
        })
    };
    let rules = distinct(experiment.cases.iter().map(|case| case.refill));
    let mut entries: Vec<_> = rules.into_iter().map(entry).collect::<Result<_>>()?;
    entries.sort_by(|a, b| a.value.total_cmp(&b.value));
    Ok(Ranking {
        title: format!("Each rule alone at {skip_pct} % skipped, with nothing fitted"),
        quantity: "Share of the all-working time (%)".to_owned(),
        entries,
    })
}

/// Blocks dealt in advance show all that an uneven spread over the SMs can cost.
fn uneven_spread(unfitted: &Ranking, at: &CaseOutcome, results: &[CaseOutcome]) -> Option<String> {
    let dealt = unfitted.entries.iter().find(|entry| entry.name == Refill::Static.name())?;
    let (low, high) = dealt.interval?;
    let published = |skip_pct: f64| {
        results.iter().filter(move |other| {
            other.published
                && (other.refill, other.threads, other.blocks) == (at.refill, at.threads, at.blocks)
                && other.skip_pct == skip_pct
        })
    };
    let share = |sparse: &CaseOutcome| {
        let whole = published(0.0).find(|whole| whole.kernel == sparse.kernel)?;
        let pct = 100.0 * sparse.measured_us?.ratio(whole.measured_us?);
        Some(format!("{pct:.0} % ({})", sparse.kernel))
    };
    let shares: Vec<_> = published(at.skip_pct).filter_map(share).collect();
    (!shares.is_empty()).then(|| {
        format!(
            "With {} % skipped, an uneven spread of working blocks over the SMs leaves {:.1} % of \
             the time ({low:.1} to {high:.1} %); the published times leave {}.",
            at.skip_pct,
            dealt.value,
            shares.join(" and ")
        )
    })
}

/// How much it matters whether the skipped share was exact or right only on average.
fn inexact_count(case: &Case, fits: &Fits, seed: u64) -> Result<Option<String>> {
    let launch = &case.launches[0];
    let model = fits.model(&case.device, launch, case.refill);
    let (Some(model), Pattern::Random { pct } | Pattern::Independent { pct }) =
        (model, &launch.mask.pattern)
    else {
        return Ok(None);
    };
    let times = |pattern| {
        let launch = Launch { mask: Mask { pattern, ..launch.mask.clone() }, ..launch.clone() };
        spread(&scene(case, &launch, &model, seed))
    };
    let exact = times(Pattern::Random { pct: *pct })?;
    let independent = times(Pattern::Independent { pct: *pct })?;
    let range = |[low, _, high]: [Time; 3]| {
        let [low, high] = [low, high].map(|time| 100.0 * (time.ratio(exact[1]) - 1.0));
        format!("{low:+.1} to {high:+.1} %")
    };
    Ok(Some(format!(
        "Had the {pct} % been right only on average, nine launches in ten would lie within {} of \
         the usual time under {}, against {} with an exact count.",
        range(independent),
        case.refill.name(),
        range(exact)
    )))
}

/// The case with no published time on which the rules differ most.
fn most_telling(results: &[CaseOutcome]) -> Option<String> {
    let place = |result: &CaseOutcome| label(result, |axis| axis != "refill");
    let open: Vec<_> = (results.iter().filter(|result| !result.published))
        .map(|result| (place(result), result))
        .collect();
    let extremes = |place| {
        let rules = || open.iter().filter(|other| other.0 == place).map(|other| other.1);
        let time = |result: &&CaseOutcome| result.predicted_us;
        Some((rules().min_by_key(time)?, rules().max_by_key(time)?))
    };
    let gap =
        |(fast, slow): &(&CaseOutcome, &CaseOutcome)| slow.predicted_us.ratio(fast.predicted_us);
    let (fast, slow) = (distinct(open.iter().map(|other| other.0.clone())).into_iter())
        .filter_map(extremes)
        .filter(|(fast, slow)| fast.refill != slow.refill)
        .max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    Some(format!(
        "The rules' predictions differ most at {}: from {} ({}) to {} ({}).",
        place(fast),
        fast.predicted_us,
        fast.refill.name(),
        slow.predicted_us,
        slow.refill.name()
    ))
}
