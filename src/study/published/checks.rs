//! What a fit to published times leaves open, tried by simulation.

use std::collections::BTreeMap;

use super::fit::Fits;
use crate::base::{Context, Result, Time, distinct, stats};
use crate::experiment::{Case, CaseOutcome, Experiment, Outcome, Ranked, Ranking};
use crate::sim::{BlockModel, Refill, Simulation};
use crate::study::findings::label;
use crate::workload::{Launch, Mask, Pattern};

/// Enough for the ends of a 90 % range of single launches.
const TRIALS: u32 = 40;

pub fn add(
    experiment: &Experiment,
    fits: &Fits,
    best: Refill,
    outcome: &mut Outcome,
    context: &Context,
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
        let ranking = unfitted(experiment, case, result.skip_pct, context)?;
        findings.extend(uneven_spread(&ranking, result, &outcome.cases));
        findings.extend(inexact_count(case, fits, experiment.seed, context)?);
        outcome.rankings.push(ranking);
    }
    outcome.rankings.extend(most_telling(&outcome.cases));
    outcome.findings.extend(findings);
    Ok(())
}

/// The 5th, 50th and 95th percentile of single launches.
fn spread(scene: &Simulation) -> Result<[Time; 3]> {
    let trials = stats::sorted(scene.as_described(Some(TRIALS))?.trials);
    Ok([0.05, 0.5, 0.95].map(|share| stats::quantile(&trials, share)))
}

/// What each rule alone does to the case: blocks never slow each other, and skipping is free.
fn unfitted(
    experiment: &Experiment,
    case: &Case,
    skip_pct: f64,
    context: &Context,
) -> Result<Ranking> {
    // So long that the device's own delays vanish beside it.
    let model = BlockModel::fixed(Time::from_us(1e5));
    let (launch, seed) = (&case.launches[0], experiment.seed);
    let all_working = Launch { mask: Mask::default(), ..launch.clone() };
    let entry = |refill: Refill| {
        let under_rule = |launch| Simulation {
            refill,
            ..case.simulation(vec![(launch, &model)], seed, context)
        };
        let whole = under_rule(&all_working).runtime(0)?;
        let [low, value, high] = spread(&under_rule(launch))?.map(|time| 100.0 * time.ratio(whole));
        Ok(Ranked {
            name: refill.name().to_owned(),
            value,
            interval: Some((low, high)),
            remark: format!("{TRIALS} masks, {skip_pct} % skipped"),
            ..Ranked::default()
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

/// Blocks assigned in advance show all that an uneven spread over the SMs can cost.
fn uneven_spread(unfitted: &Ranking, at: &CaseOutcome, results: &[CaseOutcome]) -> Option<String> {
    let assigned = unfitted.entries.iter().find(|entry| entry.name == Refill::Static.name())?;
    let (low, high) = assigned.interval?;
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
            assigned.value,
            shares.join(" and ")
        )
    })
}

/// How much it matters whether the skipped share was exact or right only on average.
fn inexact_count(case: &Case, fits: &Fits, seed: u64, context: &Context) -> Result<Option<String>> {
    let launch = &case.launches[0];
    let model = fits.model(&case.device, launch, case.refill);
    let (Some(model), Pattern::Random { pct } | Pattern::Independent { pct }) =
        (model, &launch.mask.pattern)
    else {
        return Ok(None);
    };
    let times = |pattern| {
        let launch = Launch { mask: Mask { pattern, ..launch.mask.clone() }, ..launch.clone() };
        spread(&case.simulation(vec![(&launch, &model)], seed, context))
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

/// Each rule's prediction for the case with no published time on which they differ most.
fn most_telling(results: &[CaseOutcome]) -> Option<Ranking> {
    let mut places = BTreeMap::<String, Vec<&CaseOutcome>>::new();
    for result in results.iter().filter(|result| !result.published) {
        places.entry(label(result, |axis| axis != "refill")).or_default().push(result);
    }
    places.retain(|_, rules| rules.len() > 1);
    places.values_mut().for_each(|rules| rules.sort_by_key(|result| result.predicted_us));
    let gap =
        |rules: &[&CaseOutcome]| rules[rules.len() - 1].predicted_us.ratio(rules[0].predicted_us);
    let (place, rules) = places.iter().max_by(|a, b| gap(a.1).total_cmp(&gap(b.1)))?;
    let ms = |time: Time| time.as_us() / 1e3;
    let entry = |result: &&CaseOutcome| Ranked {
        name: result.refill.name().to_owned(),
        value: ms(result.predicted_us),
        interval: Some((ms(result.low_us), ms(result.high_us))),
        remark: place.clone(),
        ..Ranked::default()
    };
    Some(Ranking {
        title: "The untimed case on which the rules differ most".to_owned(),
        quantity: "Runtime (ms)".to_owned(),
        entries: rules.iter().map(entry).collect(),
    })
}
