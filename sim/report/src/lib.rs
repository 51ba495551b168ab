//! Turns what `stagesim-session` answers into terminal text, CSV and JSON files, plots and a page. It computes no metric.
//!
//! - `views` decides what each command says, as a `Document` of sentences, tables and plots.
//! - `terminal` and `page` lay a document out, and `plot` draws.
//! - `files` holds the formats that programs read, and `folder` puts all of them in place.

mod claim;
mod diagram;
mod document;
mod exhibit;
mod files;
mod folder;
mod output;
mod page;
mod plot;
mod records;
mod schedule;
mod terminal;
mod text;
mod views;

pub use files::columns::{Column, Columns};
pub use files::journal::Journal;
pub use files::partial::SweepRows;
pub use files::rows::Kind;
pub use output::{Format, Output};
pub use plot::PlotFormat;
use stagesim_session::{Origin, Replay, Run};
pub use views::{
    CompareReport, Printable, RunReport, SharedReport, SurveyReport, SurveySource, TuneReport, graphviz,
    write_explanation, write_plan,
};
