//! An event log's recorded figures beside the simulated ones, and how far to trust an answer.

use stagesim_model::units::show_duration;
use stagesim_model::{Ms, RunTimes};
use stagesim_session::{Discrepancy, Fit};
use stagesim_study::Range;

use super::signed_percent;
use crate::document::{Block, Cell, Section, Table};
use crate::{Replay, text};

pub(super) trait ReplayWords {
    /// The answer of `run`.
    fn headline(&self, run: RunTimes, range: Option<&Range>) -> String;
    /// What the makespan hides: that the average job changes much more, or that the application runs far longer.
    fn beyond_makespan(&self, run: RunTimes, app_time: Ms) -> Vec<String>;
    /// Whose log it is.
    fn application(&self) -> Option<String>;
    /// Unless the replay is close: that the answer is in doubt, and why.
    fn doubt(&self) -> Option<String>;
    /// What the replay says of a prediction: the doubt, or else how little a close replay proves.
    fn trust(&self) -> String;
    /// `run` is the single run that the report is about, if its times can be held against the recorded ones.
    fn sections<'a>(&self, run: Option<RunTimes>) -> [Section<'a>; 2];
}

impl ReplayWords for Replay {
    fn headline(&self, run: RunTimes, range: Option<&Range>) -> String {
        let [simulated, recorded] = [run.makespan, self.recorded.makespan].map(show_duration);
        let change = signed_percent(Self::difference(run.makespan, self.recorded.makespan));
        let aside = format!(" ({change})");
        let likely = range
            .map_or(format!("{simulated}{aside}"), |range| super::range::about(run.makespan, &aside, range.makespan));
        match (self.predicts, self.recorded.jobs) {
            (false, _) => format!("Replaying the log unchanged gives {simulated}; it really took {recorded}."),
            (true, 1) => {
                format!("With these settings the job would take {likely}; it really took {recorded}.")
            }
            (true, jobs) => format!(
                "With these settings the {} would take {likely}; they really took {recorded}.",
                text::counted(jobs, "job")
            ),
        }
    }

    fn beyond_makespan(&self, run: RunTimes, app_time: Ms) -> Vec<String> {
        const NOTABLE: f64 = 0.2;
        let replayed = self.replayed;
        let gap = Self::difference(run.mean_job, replayed.mean_job) - Self::difference(run.makespan, replayed.makespan);
        let jobs = (self.predicts && gap.abs() > NOTABLE).then(|| {
            let [after, before] = [run.mean_job, replayed.mean_job].map(show_duration);
            format!("The average job would take {after}, against {before} in the unchanged replay.")
        });
        let outside = app_time.saturating_sub(run.makespan);
        let whole = (outside as f64 > NOTABLE * run.makespan as f64).then(|| {
            let [outside, whole] = [outside, app_time].map(show_duration);
            format!("With {outside} before the first job and after the last, the whole application takes {whole}.")
        });
        jobs.into_iter().chain(whole).collect()
    }

    fn application(&self) -> Option<String> {
        let application = &self.recording.application;
        let name = Some(text::clipped(&application.name, 80)).filter(|name| !name.is_empty())?;
        let version = Some(&application.spark_version).filter(|version| !version.is_empty());
        let version = version.map_or(String::new(), |version| format!(", on Spark {}", text::name(version)));
        Some(format!("The log comes from the application \"{name}\"{version}."))
    }

    fn doubt(&self) -> Option<String> {
        const MOST_WARNINGS: usize = 3;
        let verdict = match self.fit() {
            Fit::Close => return None,
            Fit::Rough => "rough",
            Fit::Doubtful => "doubtful",
        };
        let [replayed, recorded] = [self.replayed.busy, self.recorded.busy].map(show_duration);
        let mut sentences = vec![format!(
            "This answer is {verdict}: replaying the log unchanged keeps jobs running for {replayed}, but they really ran for {recorded} ({}).",
            signed_percent(self.busy_error())
        )];
        let gaps: Vec<&str> = self.warnings.iter().take(MOST_WARNINGS).map(|warning| warning.cause.as_str()).collect();
        sentences.extend((!gaps.is_empty()).then(|| format!("Reading the log gave warnings: {}.", gaps.join("; "))));
        sentences.extend(self.discrepancies.iter().map(in_words));
        Some(sentences.join(" "))
    }

    fn trust(&self) -> String {
        self.doubt().unwrap_or_else(|| {
            let [replayed, recorded] = [self.replayed.makespan, self.recorded.makespan].map(show_duration);
            let pointer = if self.assumptions.is_empty() { "" } else { ", so check the assumptions" };
            format!(
                "Replaying the log unchanged gives {replayed}; it really took {recorded}. A prediction can still be wrong{pointer}."
            )
        })
    }

    fn sections<'a>(&self, run: Option<RunTimes>) -> [Section<'a>; 2] {
        let times = |figures: RunTimes| [figures.makespan, figures.busy, figures.mean_job];
        let predicted = run.filter(|_| self.predicts).map(times);
        let rows = ["Makespan", "Busy time", "Mean job time"].into_iter().enumerate().map(|(index, name)| {
            let recorded = times(self.recorded)[index];
            let beside = |time: Ms| {
                let change = Self::difference(time, recorded);
                [Cell::duration(time), Cell::figure(signed_percent(change), change)]
            };
            let predicted = predicted.map_or([Cell::blank(), Cell::blank()], |times| beside(times[index]));
            [[Cell::words(name), Cell::duration(recorded)], beside(times(self.replayed)[index]), predicted].concat()
        });
        let header = ["Figure", "Recorded", "Replayed", "Error", "Predicted", "Change"];
        let mut table = Table::new(header, rows).without_blank_columns();
        table.note = Some("Makespan runs from the first job's start to the last job's end. Busy time leaves out the gaps between jobs.".into());
        [
            Section::new("Recorded and simulated", [Block::Table(table)]),
            Section::new("Assumptions", [Block::List(self.assumptions.clone())]),
        ]
    }
}

fn in_words(discrepancy: &Discrepancy) -> String {
    match *discrepancy {
        Discrepancy::Luck { low, high } => format!(
            "The cause is luck: it matters which executor gets which task, and other seeds give from about {} to {}.",
            show_duration(low),
            show_duration(high)
        ),
        Discrepancy::Outcomes { jobs } => {
            format!("For {}, the replay and the log disagree on success or failure.", text::counted(jobs, "job"))
        }
        Discrepancy::Attempts { recorded, replayed } => {
            format!(
                "The replay runs {}, and the log has {}.",
                text::counted(replayed, "task"),
                text::thousands(recorded as u64)
            )
        }
        Discrepancy::TaskTime { recorded, replayed } => format!(
            "Its tasks take {} in all; in the log they took {}.",
            show_duration(replayed),
            show_duration(recorded)
        ),
        Discrepancy::Waits => {
            "The tasks take about as long as in the log, so they must start at other times or on other executors."
                .into()
        }
        Discrepancy::Job { id, recorded, replayed } => {
            format!(
                "Job {id} is furthest off: it takes {}, and really took {}.",
                show_duration(replayed),
                show_duration(recorded)
            )
        }
    }
}
