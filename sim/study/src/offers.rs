//! The offer rounds of a finished run. They come from simulating it again, as far as the end of a window.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_engine::rounds::{Rounds, Window, WindowEnd};
use stagesim_engine::{Attempt, Note, Options, Policies, Simulation, TaskId, Trace};
use stagesim_model::text::counted;
use stagesim_model::units::{self, show_duration};
use stagesim_model::{Model, Ms, Problem};

use crate::causes::Paths;

/// For all runs of a page together. They pack into about two megabytes.
const MOST_ENTRIES: usize = 240_000;
/// Its launch, and the round that its end sets off, with one executor and one task set.
const LEAST_ENTRIES_OF_TASK: usize = 4;
/// How many launches a window reaches back from a task's, and from a moment.
const LAUNCHES_BEFORE_TASK: u32 = 20_000;
const LAUNCHES_BEFORE_MOMENT: usize = 200;

/// Which rounds are wanted. A page holds as many of them as it has room for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OfferWindow {
    #[default]
    FromTheStart,
    /// Both ends included.
    Between(Ms, Ms),
    Around(Ms),
    /// The wait of one attempt, up to its launch.
    Task(u32),
}

impl OfferWindow {
    /// Reads `90s`, `90s..2min`, `90s..` or `task=40`.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        const FIX: &str = "write a moment such as 90s, a stretch such as 90s..2min, or task=40";
        let time = |text: &str, open: Ms| if text.trim().is_empty() { Ok(open) } else { units::duration(text) };
        let window = match (text.strip_prefix("task="), text.split_once("..")) {
            (Some(id), _) => units::whole(id, 0, u32::MAX).map(Self::Task),
            (None, Some((from, to))) => time(from, 0).and_then(|from| Ok(Self::Between(from, time(to, Ms::MAX)?))),
            (None, None) => units::duration(text).map(Self::Around),
        };
        match window.map_err(|problem| Problem::new(problem.cause, FIX))? {
            Self::Between(from, to) if to < from => {
                Err(Problem::new(format!("`{text}` ends before it starts"), "put the earlier time first"))
            }
            window => Ok(window),
        }
    }

    /// Why the run has nothing in it.
    pub fn check(self, trace: &Trace) -> Result<(), Problem> {
        let ends = || trace.jobs.iter().map(|job| job.finish).chain(trace.tasks.iter().map(|task| task.finish));
        match self {
            Self::Task(id) if id as usize >= trace.tasks.len() => Err(Problem::new(
                format!("there is no task {id}: the run has {}", counted(trace.tasks.len(), "task")),
                "use a task_id from tasks.csv; they count from 0",
            )),
            Self::Between(time, _) | Self::Around(time) if ends().all(|end| end < time) => {
                let [time, end] = [time, ends().max().unwrap_or(0)].map(show_duration);
                Err(Problem::new(format!("{time} is past the end of the run, at {end}"), "choose an earlier time"))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Offers {
    pub window: OfferWindow,
    pub rounds: Rounds,
    /// Of the attempts that did not simply wait from their task set's submission on.
    pub later_waits: BTreeMap<TaskId, LaterWait>,
}

/// The wait of a retry or of a speculative copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaterWait {
    pub from: Ms,
    pub previous: TaskId,
}

/// A finished run, and what it takes to repeat it.
#[derive(Clone, Copy)]
pub struct Rerun<'a> {
    pub model: &'a Arc<Model>,
    pub policies: &'a Policies,
    pub trace: &'a Trace,
    /// How many runs share the page.
    pub among: usize,
}

/// Told now and then how many tasks have been launched. An error ends the simulation.
type Watch<'a> = &'a mut dyn FnMut(u64) -> Result<(), Problem>;

impl Rerun<'_> {
    /// The window must have passed [`OfferWindow::check`].
    pub fn offers(self, window: OfferWindow, watch: Watch) -> Result<Offers, Problem> {
        let (tasks, later_waits) = (&self.trace.tasks, later_waits(self.trace));
        let room = MOST_ENTRIES / self.among;
        let onwards = |from| Window { from, until: WindowEnd::Time(Ms::MAX), most_entries: room };
        let may_fit = tasks.len() * LEAST_ENTRIES_OF_TASK <= room;
        // A small run keeps all its rounds, so that the reader can go on to other tasks and moments.
        if may_fit && !matches!(window, OfferWindow::Between(..)) {
            let rounds = self.rounds(onwards(0), watch)?;
            if !rounds.is_cut || window == OfferWindow::FromTheStart {
                return Ok(Offers { window, rounds, later_waits });
            }
        }
        let rounds = match window {
            // No one asked for these, so they leave the room to the rest of the page.
            OfferWindow::FromTheStart => self.rounds(Window { most_entries: room / 4, ..onwards(0) }, watch)?,
            OfferWindow::Between(from, to) => {
                self.rounds(Window { until: WindowEnd::Time(to), ..onwards(from) }, watch)?
            }
            OfferWindow::Around(moment) => {
                let earlier = tasks.partition_point(|task| task.launch < moment).checked_sub(LAUNCHES_BEFORE_MOMENT);
                let from = earlier.map_or(0, |id| tasks[TaskId(id as u32)].launch);
                match self.rounds(onwards(from), watch)? {
                    Rounds { to: Some(to), .. } if to <= moment => self.rounds(onwards(moment), watch)?,
                    rounds => rounds,
                }
            }
            OfferWindow::Task(id) => {
                let (task, earlier) = (TaskId(id), TaskId(id.saturating_sub(LAUNCHES_BEFORE_TASK)));
                let submitted = self.trace.task_sets[tasks[task].task_set].submitted;
                let ready = later_waits.get(&task).map_or(submitted, |wait| wait.from);
                let from = if earlier.0 > 0 { ready.max(tasks[earlier].launch) } else { ready };
                self.rounds(Window { until: WindowEnd::Launch(task), ..onwards(from) }, watch)?
            }
        };
        Ok(Offers { window, rounds, later_waits })
    }

    fn rounds(self, window: Window, watch: Watch) -> Result<Rounds, Problem> {
        const STEPS_BETWEEN_CHECKS: u64 = 1 << 14;
        let mut simulation = Simulation::new(self.model.clone(), self.policies, Options::default())?;
        simulation.watch_offers(window);
        let mut steps = 0;
        while simulation.is_watching() && simulation.step()? {
            steps += 1;
            if steps % STEPS_BETWEEN_CHECKS == 0 {
                watch(simulation.trace().tasks.len() as u64)?;
            }
        }
        let decision = |task: &Attempt| (task.launch, task.task_set, task.partition, task.executor);
        let (again, first) = (simulation.trace(), self.trace);
        let is_same = again.tasks.iter().map(decision).eq(first.tasks.iter().take(again.tasks.len()).map(decision));
        if !is_same || again.task_sets.len() > first.task_sets.len() || again.executors.len() > first.executors.len() {
            let cause = "simulating the run again gave other decisions";
            return Err(Problem::new(cause, "use a policy whose answers depend on its arguments alone"));
        }
        Ok(simulation.take_rounds())
    }
}

fn later_waits(trace: &Trace) -> BTreeMap<TaskId, LaterWait> {
    let slow = trace.notes.iter().filter_map(|(time, note)| match note {
        Note::Speculatable(task) => Some((*task, *time)),
        _ => None,
    });
    let (paths, found_slow) = (Paths::new(trace), BTreeMap::from_iter(slow));
    let wait = |task: TaskId| {
        let (previous, attempt) = (paths.previous(task)?, &trace.tasks[task]);
        let slow = found_slow.get(&previous).filter(|_| attempt.speculative);
        Some((
            task,
            LaterWait { from: slow.map_or_else(|| paths.ready(task), |time| attempt.launch.min(*time)), previous },
        ))
    };
    trace.tasks.ids().filter_map(wait).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_a_moment_a_stretch_or_a_task() {
        use OfferWindow::*;
        let read = ["1.5s", "1.5s..1min", "250..", "..2s", "task=0"].map(|text| OfferWindow::parse(text).unwrap());
        assert_eq!(read, [Around(1500), Between(1500, 60_000), Between(250, Ms::MAX), Between(0, 2000), Task(0)]);
        for text in ["", "soon", "2s..1s", "task=", "task=-1", "1s..2s..3s", "job=1"] {
            assert!(OfferWindow::parse(text).is_err(), "{text}");
        }
    }
}
