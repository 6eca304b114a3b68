//! The tables of a report.

mod cases;
mod errors;
mod launches;
mod rankings;

use super::{Table, escape, prose};
use crate::outcome::Outcome;
pub use cases::measured;

/// More rows than this are for a program to read, not for a terminal or a page.
pub const READABLE_ROWS: usize = 250;

pub struct Listing {
    /// The stem of its files.
    pub name: String,
    pub for_readers: Table,
    /// With every column, in microseconds.
    pub for_programs: Table,
}

impl Listing {
    pub fn new(name: impl Into<String>, table: Table) -> Self {
        let for_readers = table.clone().without_empty_columns();
        Self { name: name.into(), for_readers, for_programs: table }
    }
}

/// Every table that suits the outcome.
pub fn listings(outcome: &Outcome) -> Vec<Listing> {
    let cases = (!outcome.cases.is_empty()).then(|| Listing {
        name: "cases".into(),
        for_readers: cases::for_readers(outcome, cases::Detail::Paper),
        for_programs: cases::for_programs(outcome),
    });
    let rankings = rankings::listings(outcome).into_iter();
    rankings
        .chain(cases)
        .chain(launches::listing(outcome))
        .chain(errors::listings(outcome))
        .collect()
}

/// One row for each case, with every column.
pub fn to_csv(outcome: &Outcome) -> String {
    cases::for_programs(outcome).to_csv()
}

/// The outcome for a terminal: its tables, then what they show.
pub fn to_text(outcome: &Outcome) -> String {
    let mut parts = vec![escape::plain(&outcome.title) + "\n"];
    let mut tables = Vec::new();
    match outcome.cases.len() {
        0 => {}
        1..=READABLE_ROWS => parts.push(cases::for_readers(outcome, cases::Detail::Full).to_text()),
        count => {
            parts.push(format!("{count} cases; --format csv lists them.\n"));
            tables.extend(errors::listings(outcome));
        }
    }
    tables.extend(launches::listing(outcome).into_iter().chain(rankings::listings(outcome)));
    let tables = tables.iter().map(|listing| &listing.for_readers);
    parts.extend(tables.filter(|table| table.row_count() <= READABLE_ROWS).map(Table::to_text));
    let assumed = outcome.assumptions.iter().map(|sentence| format!("Assumed: {sentence}"));
    let sentences = prose::findings(outcome).into_iter().chain(assumed);
    parts.push(sentences.map(|sentence| escape::plain(&sentence) + "\n").collect());
    parts.retain(|part| !part.trim().is_empty());
    parts.join("\n")
}
