//! One file for each kind of command.

mod builtin;
mod convert;
mod diff;
mod share;
mod single;
mod study;
mod survey;

pub use builtin::example;
use stagesim_engine::Policies;
use stagesim_model::Problem;
use stagesim_report::{Format, PlotFormat, Printable};
use stagesim_session::Error;
use stagesim_study::{Checked, OfferWindow};

use crate::args::{Command, Destination, Files, Rounds};
use crate::{Examples, console};

const NEEDS_OUT: &str = "no files were written, since --format needs --out DIR";

pub(crate) enum Outcome {
    Done,
    /// An expectation of the scenario, or a bound of `run`, was not met.
    Unmet,
}

impl Outcome {
    fn of(expectations: &[Checked]) -> Self {
        if expectations.iter().all(|checked| checked.met) { Self::Done } else { Self::Unmet }
    }
}

pub(crate) fn dispatch(command: Command, policies: &Policies, examples: Examples) -> Result<Outcome, Error> {
    if let Some(outcome) = share::of_shared_scenario(&command, policies) {
        return outcome;
    }
    match command {
        Command::Share(args) => return share::share(&args, policies),
        Command::Run(args) => return single::run(&args, policies),
        Command::Compare(args) => return study::compare(&args, policies),
        Command::Explain(args) => single::explain(&args, policies)?,
        Command::Tune(args) => study::tune(&args, policies)?,
        Command::Diff(args) => diff::run(&args, policies)?,
        Command::Survey(args) => survey::survey(&args, policies)?,
        Command::Plan(args) => single::plan(&args, policies)?,
        Command::Expand(args) => convert::expand(&args, policies)?,
        Command::Import(args) => convert::import(&args, policies)?,
        Command::Example { name: Some(name), .. } => builtin::print_example(&name, examples)?,
        Command::Example { name: None, json } => builtin::list_examples(examples, policies, json)?,
        Command::Schema { shared: false } => console::print(&stagesim_input::json_schema())?,
        Command::Schema { shared: true } => console::print(&stagesim_input::shared_json_schema())?,
        Command::Completions { shell } => builtin::completions(shell)?,
    }
    Ok(Outcome::Done)
}

impl Rounds {
    /// `None` if none is asked for, or no page would show it.
    fn window(&self, to: &Destination) -> Option<OfferWindow> {
        if to.format == Files::Csv && self.offers.is_some() {
            console::warn(["--offers is ignored, since --format csv writes no page"]);
        }
        self.offers.filter(|_| to.format != Files::Csv)
    }
}

impl Destination {
    fn files(&self) -> Format {
        match self.format {
            Files::Svg => Format::All(PlotFormat::Svg),
            Files::Png => Format::All(PlotFormat::Png),
            Files::Csv => Format::Csv,
        }
    }

    /// Prints a report whose files, if any, have been written.
    fn show(&self, report: &impl Printable, files: Option<Vec<String>>) -> Result<(), Problem> {
        console::show(report, self.json)?;
        match self.out.as_ref().zip(files) {
            Some((folder, files)) if !self.json => console::list_files(folder, &files),
            None if self.format != Files::Svg => {
                console::warn([NEEDS_OUT]);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
