//! From a folder of logs to its report, by way of the journal that lets a survey resume.

use std::path::Path;

use stagesim_engine::Policies;
use stagesim_model::Problem;
use stagesim_session::settings::Pricing;
use stagesim_session::survey::{Selection, Shard, Surveyor};
use stagesim_session::{Cancel, Error, OnProgress};

use super::SurveyReport;
use crate::Journal;

pub struct SurveySource<'a> {
    pub folder: &'a Path,
    /// A file that names the logs to take.
    pub list: Option<&'a Path>,
    pub shard: Option<Shard>,
    pub pricing: Pricing,
    pub policies: Policies,
    pub threads: Option<usize>,
    pub cancel: Cancel,
}

impl SurveySource<'_> {
    /// Reads the logs of which the folder `store` has no current record. `note` is told if those are not all.
    pub fn examine(self, store: &Path, note: &dyn Fn(&str), progress: OnProgress) -> Result<SurveyReport, Error> {
        let Self { folder, list, shard, pricing, policies, threads, cancel } = self;
        let prices = pricing.prices()?.ok_or_else(|| {
            let fix = "give --core-price or --instance-types; with --core-price 1, costs are core-hours";
            Problem::new("a survey needs your prices, since none are built in", fix)
        })?;
        let mut journal = Journal::resume(store, prices.clone(), shard);
        let surveyor = Surveyor { prices, policies, threads, cancel };
        let entries = surveyor.list(Selection { folder, list, shard, skipped: Some(store) })?;
        let (all, missing) = (entries.len(), journal.missing(entries));
        if missing.len() < all {
            note(&format!("Reading {} of {all} files; the others are as an earlier survey found them.", missing.len()));
        }
        surveyor.examine_all(&missing, &mut |record| journal.push(&record), progress)?;
        let report = SurveyReport::new(journal)?;
        // A part may well be empty, and its merge needs it all the same.
        if report.is_empty() && shard.is_none() && list.is_none() {
            let cause = format!("there is no Spark event log in `{}`", folder.display());
            return Err(Problem::new(cause, "give the folder that spark.eventLog.dir names").into());
        }
        Ok(report)
    }
}
