//! The one way in which any outcome becomes text, CSV or JSON.

use std::io::{self, Write};

use serde::Serialize;

/// A form of output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Tables and sentences for a terminal, rounded to the digits that mean something.
    #[default]
    Text,
    /// One table, with every digit.
    Csv,
    /// What the outcome serialises as.
    Json,
}

/// Only blocksim's own types render, so that methods can be added.
pub trait Sealed {}

/// An outcome, as the command prints it. Serialising one gives the fields of its JSON.
pub trait Render: Serialize + Sealed {
    /// The [`Format::Text`] form.
    fn to_text(&self) -> String;

    /// The [`Format::Csv`] form.
    fn to_csv(&self) -> String;

    /// The figures that suit it, each as its caption and its SVG text. Many outcomes have none.
    fn to_svgs(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Writes it in any form.
    fn write_to(&self, format: Format, out: &mut dyn io::Write) -> io::Result<()> {
        match format {
            Format::Text => out.write_all(self.to_text().as_bytes()),
            Format::Csv => out.write_all(self.to_csv().as_bytes()),
            Format::Json => {
                // It comes a few bytes at a time, and each call of `out` is dynamic.
                let mut out = io::BufWriter::new(out);
                serde_json::to_writer_pretty(&mut out, self)?;
                writeln!(out).and_then(|()| out.flush())
            }
        }
    }
}

/// Makes a type serialise as the value of an expression, and lets it implement [`Render`].
macro_rules! json_view {
    ($type:ty, |$this:ident| $view:expr) => {
        impl $crate::report::output::Sealed for $type {}

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(
                &self,
                serializer: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                let $this = self;
                serde::Serialize::serialize(&$view, serializer)
            }
        }
    };
}
pub(super) use json_view;
