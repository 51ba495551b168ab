//! The report of `run`.

use stagesim_model::units::show_duration;
use stagesim_model::{Key, Metric, Problem};
use stagesim_session::RunResult;
use stagesim_study::{causes_headline, modes_not_in_spark, side_by_side};

use super::failures::Failures;
use super::gallery::Gallery;
use super::replay::ReplayWords;
use super::{Printable, causes, queries, tables};
use crate::document::{Block, Section};
use crate::files::summary::Summary;
use crate::folder::Folder;
use crate::output::{EVENTS, PERFETTO, QUERIES, RUN_TABLES};
use crate::plot::{Plot, lines, palette};
use crate::schedule::Schedule;
use crate::{Output, files, terminal, text};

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
    result: &'a RunResult,
    failures: Failures<'a>,
    answer: Vec<String>,
}

impl<'a> RunReport<'a> {
    pub fn new(result: &'a RunResult) -> Self {
        let RunResult { origin, run, range, expectations } = result;
        let failures = Failures::of(origin, run);
        let mut answer = failures.sentences();
        answer.extend(run.model.memory_risk().map(|risk| format!("{}.", text::capitalised(&risk.to_string()))));
        if let Some(replay) = &origin.replay {
            answer.push(match failures.are_predicted() {
                true => {
                    "A failed job stops short of its work, so the times below cannot be compared with the recorded ones."
                        .into()
                }
                false => replay.headline(run.times(), range.as_ref()),
            });
            answer.extend(if replay.predicts { Some(replay.trust()) } else { replay.doubt() });
            answer.extend(
                range.as_ref().filter(|_| replay.predicts && !failures.are_predicted()).map(super::range::widest),
            );
            if let Some(app_time) = run.metrics.overall.value(Metric::AppTime).filter(|_| !failures.are_predicted()) {
                answer.extend(replay.beyond_makespan(run.times(), app_time as u64));
            }
            answer.extend(replay.application());
        }
        answer.extend(cost(run));
        answer.extend([run.metrics.headline(), causes_headline(&run.counted_causes())]);
        answer.extend(super::unmet(expectations));
        answer.extend(super::not_in_spark(&modes_not_in_spark(&run.model)));
        Self { result, failures, answer }
    }

    /// Roughly how many bytes `events.jsonl` would take.
    pub fn events_size(&self) -> usize {
        files::events::size(&self.result.run.trace)
    }

    /// Returns the names of the files.
    pub fn write(&self, mut output: Output) -> Result<Vec<String>, Problem> {
        let run = &self.result.run;
        let tasks = output.folder.stage(RUN_TABLES[0])?;
        let (long, short) = side_by_side(
            || tasks.fill(|sink| files::tasks::write(run, sink)),
            || write_tables(run, &mut output.folder),
        );
        long.and(short)?;
        if output.with_events {
            let events = output.folder.stage(EVENTS)?;
            let write_events = || events.fill(|sink| files::events::write(run, sink));
            let (long, short) = side_by_side(write_events, || self.write_pictures(&mut output));
            long.and(short)?;
        } else {
            self.write_pictures(&mut output)?;
        }
        output.commit(&self.summary())
    }

    fn write_pictures(&self, output: &mut Output) -> Result<(), Problem> {
        let (run, replay) = (&self.result.run, self.result.origin.replay.as_ref());
        if output.with_perfetto {
            let schedule = Schedule::simulated(run);
            output.folder.write(PERFETTO, |sink| files::perfetto::write(&schedule, run, sink))?;
        }
        if output.is_illustrated() {
            let answer = [self.answer.clone(), vec![self.setup()]].concat();
            let opening = super::document("run", &self.result.origin, answer, self.caveats());
            let (plots, runs) = (self.job_times().into_iter().collect(), std::slice::from_ref(run));
            Gallery { opening, plots, tables: Vec::new(), runs, replay }.write(output)?;
        }
        Ok(())
    }

    fn setup(&self) -> String {
        let (model, executors) = (&self.result.run.model, &self.result.run.trace.executors);
        let cores = text::counted(executors.iter().map(|executor| u64::from(executor.cores)).sum::<u64>(), "core");
        let how = match executors.iter().any(|executor| executor.left.is_some()) {
            _ if model.is_dynamic() => " in all, as dynamic allocation started and released them",
            true => ", counting those that left",
            false if executors.len() > 1 => " in all",
            false => "",
        };
        let speculation = if model.conf.flag(Key::Speculation) { ", speculation" } else { "" };
        let order = match self.result.run.is_by_agent() {
            true => "an agent's decisions".to_owned(),
            false => format!("{} mode", model.conf.mode()),
        };
        format!(
            "It ran on {} with {cores}{how}: {order}, a locality wait of {}{speculation}, seed {}.",
            text::counted(executors.len(), "executor"),
            show_duration(model.conf.time(Key::LocalityWait)),
            model.seed
        )
    }

    /// What to know before believing the rest.
    fn caveats(&self) -> Vec<Section<'a>> {
        let RunResult { origin, run, expectations, .. } = self.result;
        let times = (!self.failures.are_predicted()).then(|| run.times());
        let log = origin.replay.iter().flat_map(|replay| replay.sections(times));
        [super::expectations(expectations), self.failures.section()].into_iter().chain(log).collect()
    }

    /// For a log, recorded against simulated; otherwise pool against pool.
    fn job_times(&self) -> Option<Plot> {
        let (jobs, pools) = (&self.result.run.metrics.jobs, &self.result.run.metrics.pools);
        let times = |pool: Option<&str>| {
            let chosen =
                jobs.entries().filter(|(id, _)| pool.is_none_or(|pool| self.result.run.job(*id).pool() == pool));
            lines::distribution(chosen.map(|(_, job)| job.duration()).collect())
        };
        let named: Vec<(String, _)> = match &self.result.origin.replay {
            Some(replay) => {
                let recorded = replay
                    .recording
                    .jobs
                    .iter()
                    .filter(|job| !job.unfinished)
                    .map(|job| job.finish.saturating_sub(job.submit));
                vec![
                    ("Recorded".into(), lines::distribution(recorded.collect())),
                    (self.result.run.label.clone(), times(None)),
                ]
            }
            None if pools.len() > palette::SERIES.len() => vec![("all jobs".into(), times(None))],
            None => pools.keys().map(|pool| (format!("pool {pool}"), times(Some(pool)))).collect(),
        };
        let (names, lines) = named.into_iter().filter(|(_, line)| !line.is_empty()).unzip();
        (jobs.len() > 1).then(|| lines::job_times("Job times", names, vec![(String::new(), lines)]))
    }

    fn summary(&self) -> Summary<'a, &'a RunResult> {
        Summary::new("run", self.answer.clone(), self.result, None)
    }
}

impl Printable for RunReport<'_> {
    fn text(&self) -> String {
        let pools = tables::pools(&self.result.run, &TERMINAL_METRICS, TERMINAL_POOLS);
        let causes = causes::table(&self.result.run.counted_causes().into_iter().sum());
        let mut sections = self.caveats();
        sections.push(Section::new("Query times", [Block::Table(queries::times(&self.result.run, TERMINAL_POOLS))]));
        sections.push(Section::new("Job times", [Block::Table(pools)]));
        sections.push(Section::new("Where the time went, summed over jobs", [Block::Table(causes)]));
        let answer = [self.answer.clone(), vec![self.setup()]].concat();
        terminal::render(&super::document("run", &self.result.origin, answer, sections))
    }

    fn json(&self) -> String {
        self.summary().text()
    }
}

/// If there are prices.
fn cost(run: &crate::Run) -> Option<String> {
    let cost = Metric::Cost.show(run.metrics.overall.value(Metric::Cost)?);
    let hosts = run.model.instance_type().ok()?.map(|kind| format!(", on whole hosts of type {}", kind.name));
    Some(format!("At your prices that costs {cost}, with the driver and idle executors{}.", hosts.unwrap_or_default()))
}

/// All but `tasks.csv`.
pub(super) fn write_tables(run: &crate::Run, folder: &mut Folder) -> Result<(), Problem> {
    let [_, stages, jobs, pools, executors, causes] = RUN_TABLES;
    folder.write(stages, |sink| files::tables::stages(run, sink))?;
    folder.write(jobs, |sink| files::tables::jobs(run, sink))?;
    folder.write(pools, |sink| files::tables::pools(run, sink))?;
    folder.write(executors, |sink| files::tables::executors(run, sink))?;
    if run.model.recording.is_some() {
        folder.write(QUERIES, |sink| files::queries::write(run, sink))?;
    }
    folder.write(causes, |sink| files::tables::causes(run, sink))
}
