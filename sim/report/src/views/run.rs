//! The report of `run`.

use std::collections::BTreeMap;

use serde::Serialize;
use stagesim_model::units::show_duration;
use stagesim_model::{Key, Metric, Problem};
use stagesim_study::{Checked, causes_headline, failure_words, modes_not_in_spark, side_by_side};

use super::gallery::Gallery;
use super::{Printable, causes, tables};
use crate::document::{Block, Section};
use crate::files::summary::{self, Expectation, Number, Ordered, Settings, Summary};
use crate::folder::Folder;
use crate::output::{EVENTS, PERFETTO, RUN_TABLES};
use crate::plot::{Plot, lines, palette};
use crate::schedule::Schedule;
use crate::{Origin, Output, Run, files, terminal, text};

const TERMINAL_POOLS: usize = 16;
const TERMINAL_METRICS: [Metric; 9] = [
    Metric::MeanJob,
    Metric::MedianJob,
    Metric::P95Job,
    Metric::Slowdown,
    Metric::Locality,
    Metric::CoreHours,
    Metric::WastedWork,
    Metric::FailedJobs,
    Metric::MissedDeadlines,
];

pub struct RunReport<'a> {
    origin: &'a Origin<'a>,
    run: &'a Run<'a>,
    expectations: &'a [Checked],
    answer: Vec<String>,
}

#[derive(Serialize)]
struct Json<'a> {
    seed: u64,
    #[serde(flatten)]
    overall: Ordered<Number>,
    busy_ms: u64,
    causes_ms: Ordered<u64>,
    pools: BTreeMap<&'a str, Ordered<Number>>,
    conf: Settings,
    not_in_spark: Vec<String>,
    expectations: Vec<Expectation<'a>>,
}

impl<'a> RunReport<'a> {
    pub fn new(origin: &'a Origin<'a>, run: &'a Run<'a>, expectations: &'a [Checked]) -> Self {
        let mut answer = Vec::new();
        if let Some(replay) = &origin.replay {
            answer.extend([replay.headline(run.times()), replay.trust()]);
        }
        answer.extend([run.metrics.headline(), causes_headline(&run.causes)]);
        answer.extend(super::unmet(expectations));
        answer.extend(super::not_in_spark(&modes_not_in_spark(run.model)));
        Self { origin, run, expectations, answer }
    }

    /// Returns the names of the files.
    pub fn write(&self, mut output: Output) -> Result<Vec<String>, Problem> {
        let (model, trace) = (self.run.model, self.run.trace);
        let tasks = output.folder.stage(RUN_TABLES[0])?;
        let (long, short) = side_by_side(
            || tasks.fill(|sink| files::tasks::write(trace, sink)),
            || self.write_tables(&mut output.folder),
        );
        long.and(short)?;
        if output.with_events {
            let events = output.folder.stage(EVENTS)?;
            let write_events = || events.fill(|sink| files::events::write(model, trace, sink));
            let (long, short) = side_by_side(write_events, || self.write_pictures(&mut output));
            long.and(short)?;
        } else {
            self.write_pictures(&mut output)?;
        }
        output.commit(&self.summary())
    }

    fn write_tables(&self, folder: &mut Folder) -> Result<(), Problem> {
        let (run, recording) = (self.run, self.origin.replay.as_ref().map(|replay| replay.recording));
        let [_, stages, jobs, pools, executors, causes] = RUN_TABLES;
        folder.write(stages, |sink| files::tables::stages(run, sink))?;
        folder.write(jobs, |sink| files::tables::jobs(run, recording, sink))?;
        folder.write(pools, |sink| files::tables::pools(run, sink))?;
        folder.write(executors, |sink| files::tables::executors(run, sink))?;
        folder.write(causes, |sink| files::tables::causes(run, sink))
    }

    fn write_pictures(&self, output: &mut Output) -> Result<(), Problem> {
        let (run, replay) = (self.run, self.origin.replay.as_ref());
        if output.with_perfetto {
            let schedule = Schedule::simulated(&run.label, run.model, run.trace);
            output.folder.write(PERFETTO, |sink| files::perfetto::write(&schedule, run.trace, sink))?;
        }
        if output.is_illustrated() {
            let answer = [self.answer.clone(), vec![self.setup()]].concat();
            let opening = super::document("run", self.origin, answer, self.caveats());
            let (plots, runs) = (self.job_times().into_iter().collect(), std::slice::from_ref(run));
            Gallery { opening, plots, tables: Vec::new(), runs, replay }.write(output)?;
        }
        Ok(())
    }

    fn setup(&self) -> String {
        let (model, executors) = (self.run.model, &self.run.trace.executors);
        let cores = text::counted(executors.iter().map(|executor| u64::from(executor.cores)).sum::<u64>(), "core");
        let how = match executors.iter().any(|executor| executor.left.is_some()) {
            _ if model.is_dynamic() => " in all, as dynamic allocation started and released them",
            true => ", counting those that left",
            false => "",
        };
        let speculation = if model.conf.flag(Key::Speculation) { ", speculation" } else { "" };
        format!(
            "It ran on {} with {cores}{how}: {} mode, a locality wait of {}{speculation}, seed {}.",
            text::counted(executors.len(), "executor"),
            model.conf.mode(),
            show_duration(model.conf.time(Key::LocalityWait)),
            model.seed
        )
    }

    /// What to know before believing the rest.
    fn caveats(&self) -> Vec<Section<'a>> {
        const LISTED: usize = 5;
        let jobs = self.run.trace.jobs.entries();
        let mut failed = jobs.filter_map(|(id, job)| Some((self.run.job(id), job.failure?)));
        let named =
            failed.by_ref().take(LISTED).map(|(job, why)| format!("{}: {}", text::name(&job.name), failure_words(why)));
        let mut failures: Vec<String> = named.collect();
        failures
            .extend(Some(failed.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more, in jobs.csv")));

        let log = self.origin.replay.iter().flat_map(|replay| replay.sections(Some(self.run.times())));
        [super::expectations(self.expectations), Section::new("Failed jobs", [Block::List(failures)])]
            .into_iter()
            .chain(log)
            .collect()
    }

    /// For a log, recorded against simulated; otherwise pool against pool.
    fn job_times(&self) -> Option<Plot> {
        let (jobs, pools) = (&self.run.metrics.jobs, &self.run.metrics.pools);
        let times = |pool: Option<&str>| {
            let chosen = jobs.entries().filter(|(id, _)| pool.is_none_or(|pool| self.run.job(*id).pool() == pool));
            lines::distribution(chosen.map(|(_, job)| job.duration()).collect())
        };
        let named: Vec<(String, _)> = match &self.origin.replay {
            Some(replay) => {
                let recorded = replay.recording.jobs.iter().map(|job| job.finish.saturating_sub(job.submit));
                vec![
                    ("Recorded".into(), lines::distribution(recorded.collect())),
                    (self.run.label.clone(), times(None)),
                ]
            }
            None if pools.len() > palette::SERIES.len() => vec![("all jobs".into(), times(None))],
            None => pools.keys().map(|pool| (format!("pool {pool}"), times(Some(pool)))).collect(),
        };
        let (names, lines) = named.into_iter().filter(|(_, line)| !line.is_empty()).unzip();
        (jobs.len() > 1).then(|| lines::job_times("Job times", names, vec![(String::new(), lines)]))
    }

    fn summary(&self) -> Summary<'a, Json<'a>> {
        let Run { model, metrics, causes, .. } = self.run;
        let own = Json {
            seed: model.seed,
            overall: summary::figures(&metrics.overall),
            busy_ms: self.run.times().busy,
            causes_ms: summary::causes(&causes.iter().copied().sum()),
            pools: metrics.pools.iter().map(|(name, figures)| (name.as_str(), summary::figures(figures))).collect(),
            conf: model.conf.entries().collect(),
            not_in_spark: modes_not_in_spark(model),
            expectations: summary::expectations(self.expectations),
        };
        Summary::new("run", self.answer.clone(), own, self.origin.replay.as_ref())
    }
}

impl Printable for RunReport<'_> {
    fn text(&self) -> String {
        let pools = tables::pools(self.run, &TERMINAL_METRICS, TERMINAL_POOLS);
        let causes = causes::table(&self.run.causes.iter().copied().sum());
        let mut sections = self.caveats();
        sections.push(Section::new("Job times", [Block::Table(pools)]));
        sections.push(Section::new("Where the time went, summed over jobs", [Block::Table(causes)]));
        let answer = [self.answer.clone(), vec![self.setup()]].concat();
        terminal::render(&super::document("run", self.origin, answer, sections))
    }

    fn json(&self) -> String {
        self.summary().text()
    }
}
