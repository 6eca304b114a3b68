//! Advice, and its scores.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::{counted, distinct, excerpt};
use crate::experiment::{
    Advice, AdviceScores, BreakEven, Change, Choice, Outcome, Permutation, PieceCount, Pieces,
    Remedy, Scenario, Score,
};
use crate::report::escape;
use crate::report::output::{Render, json_view};
use crate::report::table::{Cell, Reading, Table};

impl Render for Advice {
    fn to_text(&self) -> String {
        text(&self.scenarios, &self.report.outcome)
    }

    fn to_csv(&self) -> String {
        let shared: &[Reading<Row>] = &[
            ("scenario", "", &|(it, ..)| it.label().into()),
            ("skip_pct", "", &|(it, ..)| it.skip_pct.into()),
            ("lower_bound_us", "", &|(it, ..)| it.lower_bound.into()),
        ];
        let rows: Vec<_> = self.scenarios.iter().flat_map(rows).collect();
        Table::of(&rows, shared).with(&rows, &columns()).to_csv()
    }

    fn to_svgs(&self) -> Vec<(String, String)> {
        self.report.to_svgs()
    }
}

json_view!(Advice, |advice| AdviceJson {
    scenarios: advice.scenarios.iter().map(ScenarioJson::of).collect(),
    assumptions: &advice.report.outcome.assumptions,
    warnings: &advice.report.outcome.warnings,
});

impl Render for AdviceScores {
    fn to_text(&self) -> String {
        format!("{}\n{}\n", scores(&self.scenarios).to_text(), self.summary.sentences().join("\n"))
    }

    fn to_csv(&self) -> String {
        scores(&self.scenarios).to_csv()
    }
}

json_view!(
    AdviceScores,
    |all| json!({ "summary": all.summary, "scenarios": scores(&all.scenarios) })
);

/// A choice of a scenario, with its rank.
type Row<'a> = (&'a Scenario, usize, &'a Choice);

fn rows(scenario: &Scenario) -> Vec<Row<'_>> {
    (1..).zip(&scenario.choices).map(|(rank, choice)| (scenario, rank, choice)).collect()
}

/// The columns about a choice. The last says where the change is made.
fn columns<'a>() -> [Reading<'a, Row<'a>>; 15] {
    [
        ("rank", "Rank", &|&(_, rank, _)| rank.into()),
        ("remedy", "Remedy", &|(.., it)| it.change.name().into()),
        ("predicted_us", "Predicted (µs)", &|(.., it)| {
            Cell::estimate(it.predicted, it.low, it.high)
        }),
        ("low_us", "Low", &|(.., it)| Cell::estimate(it.low, it.low, it.high)),
        ("high_us", "High", &|(.., it)| Cell::estimate(it.high, it.low, it.high)),
        ("speedup", "Speed-up", &|(.., it)| Cell::fixed(it.speedup.value, 2)),
        ("speedup_low", "Low", &|(.., it)| Cell::fixed(it.speedup.low, 2)),
        ("speedup_high", "High", &|(.., it)| Cell::fixed(it.speedup.high, 2)),
        ("verdict", "Verdict", &|(.., it)| it.verdict().into()),
        ("pays", "Pays", &|(.., it)| it.break_even.map(BreakEven::side).into()),
        ("break_even_skip_pct", "Skipped (%)", &|(.., it)| {
            it.break_even.and_then(BreakEven::skip_pct).into()
        }),
        ("measured_us", "Measured (µs)", &|(.., it)| Cell::estimate(it.measured, it.low, it.high)),
        ("measured_speedup", "Speed-up", &|(of, _, it)| Cell::fixed(of.measured_speedup(it), 2)),
        ("calibration", "Fitted", &|(.., it)| it.measured.map(|_| it.calibration).into()),
        ("change", "Change", &|(.., it)| if it.is_on_host { "host" } else { "kernel" }.into()),
    ]
}

fn text(scenarios: &[Scenario], outcome: &Outcome) -> String {
    let mut lines = vec![excerpt(&outcome.title)];
    for scenario in scenarios {
        lines.push(String::new());
        lines.extend(Some(escape::plain(&scenario.description)).filter(|label| !label.is_empty()));
        for (heading, is_on_host) in [("On the host", true), ("With a new kernel", false)] {
            let mut own = rows(scenario);
            own.retain(|(.., choice)| choice.is_on_host == is_on_host);
            let [shown @ .., _] = columns();
            let table = Table::of(&own, &shown);
            lines.push(format!("{heading}\n{}", table.without_empty_columns().to_text()));
        }
        lines.push(scenario.advice());
        let advised = [scenario.choices.first().filter(|it| it.gains()), scenario.best_on_host()];
        lines.extend(distinct(advised.into_iter().flatten().filter_map(details)));
        lines.extend(mean_speedups(scenario));
        lines.extend(scenario.breakdown.map(|parts| format!("Where the time goes: {parts}.")));
        let bound = scenario.lower_bound.map(|bound| format!(" No remedy can go below {bound}."));
        lines.push(format!(
            "{} % of the blocks skip.{}",
            Cell::from((scenario.skip_pct * 100.0).round() / 100.0).shown(),
            bound.unwrap_or_default()
        ));
    }
    let steps = |choice: &Choice| match choice.change.remedy() {
        Some(remedy) => remedy.steps().map(|step| Change::Remedy(Remedy::of(step))).collect(),
        None => vec![choice.change],
    };
    let changes: BTreeSet<_> =
        scenarios.iter().flat_map(|it| &it.choices).flat_map(steps).collect();
    lines.push("\nRemedies".to_owned());
    let line = |change: &Change| format!("  {:16}{}", change.name() + " ", change.how());
    lines.extend(changes.iter().map(line));
    if !outcome.assumptions.is_empty() {
        lines.push("\nAssumptions".to_owned());
        lines.extend(
            outcome
                .assumptions
                .iter()
                .map(|sentence| format!("  {}", sentence.replace(char::is_control, " "))),
        );
    }
    lines.join("\n") + "\n"
}

/// Names the choices whose medians misstate what many launches gain.
fn mean_speedups(scenario: &Scenario) -> Option<String> {
    const TELLING_SHARE: f64 = 0.03;
    let differs = |it: &&Choice| (it.speedup.mean / it.speedup.value - 1.0).abs() > TELLING_SHARE;
    let named = |it: &Choice| format!("{:.2} for {}", it.speedup.mean, it.remedy());
    let all: Vec<_> = scenario.choices.iter().filter(differs).map(named).collect();
    let opening = "Times vary from launch to launch. Over many, the speed-up is";
    (!all.is_empty()).then(|| format!("{opening} {}.", all.join(", ")))
}

/// The grid and the order that a choice needs.
fn details(choice: &Choice) -> Option<String> {
    const MOST_SHOWN: usize = 64;
    let order = choice.permutation.as_ref().map(|Permutation { axis, order }| {
        let shown: Vec<_> = order.iter().take(MOST_SHOWN).map(u32::to_string).collect();
        let rest = if order.len() > MOST_SHOWN { " … (JSON has them all)" } else { "" };
        format!("the order along {axis} is {}{rest}", shown.join(" "))
    });
    let cut = choice.pieces.as_ref().map(|Pieces { limit, index, count, .. }| {
        let indices = || index.iter().zip(count).filter(|it| *it.1 > 1);
        let blocks = counted(indices().filter(|it| *it.0 == 0).count(), "block");
        let (limit, pieces) =
            (Cell::within(*limit, 0.99 * limit, 1.01 * limit), counted(indices().count(), "piece"));
        format!(
            "the limit is a cost of {}, which cuts {blocks} into {pieces} (JSON lists them)",
            limit.shown()
        )
    });
    let join = choice.join.map(|join| format!("the join takes {join}"));
    let grid = choice.grid.map(|grid| format!("the grid is {grid}"));
    let parts: Vec<_> = [grid, cut, join, order].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("For {}, {}.", choice.remedy(), parts.join("; ")))
}

// An order or a list of pieces may hold millions of numbers, so these borrow what `json!` would copy.
#[derive(Serialize)]
struct AdviceJson<'a> {
    scenarios: Vec<ScenarioJson<'a>>,
    assumptions: &'a [String],
    warnings: &'a [String],
}

#[derive(Serialize)]
struct ScenarioJson<'a> {
    #[serde(flatten)]
    summary: Value,
    remedies: Vec<ChoiceJson<'a>>,
    piece_counts: &'a [PieceCount],
}

#[derive(Serialize)]
struct ChoiceJson<'a> {
    #[serde(flatten)]
    row: Value,
    pieces: Option<&'a Pieces>,
    axis: Option<&'a str>,
    permutation: Option<&'a [u32]>,
}

impl<'a> ScenarioJson<'a> {
    fn of(scenario: &'a Scenario) -> Self {
        let mut table = json!(Table::of(&rows(scenario), &columns()));
        let remedy = |(at, choice): (usize, &'a Choice)| {
            let (mut row, permutation) = (table[at].take(), choice.permutation.as_ref());
            row["mean_speedup"] = json!(choice.speedup.mean);
            row["how"] = json!(choice.how());
            row["grid"] = json!(choice.grid.map(|grid| [grid.x, grid.y, grid.z]));
            row["join_us"] = json!(choice.join);
            ChoiceJson {
                row,
                pieces: choice.pieces.as_ref(),
                axis: permutation.map(|it| it.axis),
                permutation: permutation.map(|it| &it.order[..]),
            }
        };
        let summary = json!({
            "kernel": scenario.kernel,
            "sweep": scenario.sweep,
            "skip_pct": scenario.skip_pct,
            "advice": scenario.advice(),
            "breakdown": scenario.breakdown,
            "lower_bound_us": scenario.lower_bound,
            "best_on_host": scenario.best_on_host().map(Choice::remedy),
            "time_next": scenario.time_next,
        });
        let remedies = scenario.choices.iter().enumerate().map(remedy).collect();
        Self { summary, remedies, piece_counts: &scenario.piece_counts }
    }
}

fn scores(scores: &[Score]) -> Table {
    // The table is kept as a result, so it carries no digits that mean nothing.
    let rounded = |value: f64, places: i32| {
        let scale = libm::exp10(places.into());
        Cell::fixed((value * scale).round() / scale, places)
    };
    let error = |pct: Option<f64>| pct.map(|pct| rounded(pct, 1)).into();
    let columns: &[Reading<Score>] = &[
        ("scenario", "Scenario", &|it| (&it.scenario).into()),
        ("ranked_first", "Ranked first", &|it| (&it.ranked_first).into()),
        ("fastest_measured", "Fastest measured", &|it| (&it.fastest).into()),
        ("loss_pct", "Loss (%)", &|it| rounded(it.loss_pct, 1)),
        ("predicted_speedup", "Predicted ×", &|it| rounded(it.predicted_speedup, 2)),
        ("measured_speedup", "Measured ×", &|it| rounded(it.measured_speedup, 2)),
        ("mean_speedup_error_pct", "Mean error (%)", &|it| error(it.speedup_error_pct())),
        ("worst_predicted", "Worst", &|it| it.worst().map(|(remedy, _)| remedy).into()),
        ("worst_speedup_error_pct", "Error (%)", &|it| error(it.worst().map(|(_, pct)| pct))),
        ("slower_than_as_is", "Measured slower than as-is", &|it| it.losers.join(" ").into()),
    ];
    Table::of(scores, columns)
}
