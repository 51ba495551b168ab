//! One task attempt: how long it waited, for what, and which offers its task set turned down meanwhile.

use stagesim_engine::{Decline, Declines, Options, Outcome, TaskId, Trace};
use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{Model, Problem};

use super::{TaskExplanation, main_causes};
use crate::causes::{Leg, Paths, resolve};
use crate::jobs::{job_name, stage_number};
use crate::words::list;
use crate::{Causes, Setup};

pub(super) fn explain(setup: &Setup, model: &Model, trace: &Trace, id: TaskId) -> Result<TaskExplanation, Problem> {
    let Some(attempt) = trace.tasks.get(id.0 as usize) else {
        let cause = format!("there is no task {id}: the run has {}", counted(trace.tasks.len(), "task"));
        return Err(Problem::new(cause, "use a task_id from tasks.csv; they count from 0"));
    };
    let (set, executor, paths) =
        (&trace.task_sets[attempt.task_set], &trace.executors[attempt.executor], Paths::new(trace));
    let (ready, legs) = (paths.ready(id), paths.of_task(id));
    let resolved = resolve(model, trace, &legs);
    let waits = legs.iter().zip(&resolved).filter(|(Leg { cause, .. }, _)| cause.is_none());
    let waited: Causes = waits.map(|(_, causes)| *causes).sum();

    // Listing the declines changes no decision, so the second run has the same ids.
    let options = Options { declines: Declines::Of(attempt.task_set) };
    let mut declines = setup.simulate_watched(model, options, &mut |_| {})?.declines;
    declines.retain(|decline| (ready..attempt.launch).contains(&decline.time));

    let wait = match main_causes(waited).collect::<Vec<_>>()[..] {
        [] => "started at once and".to_owned(),
        [(cause, _)] => format!("spent {} {}, then", show_duration(waited.total()), cause.words()),
        ref causes => {
            let parts = causes.iter().map(|(cause, ms)| format!("{} {}", show_duration(*ms), cause.words()));
            format!("waited {} ({}), then", show_duration(waited.total()), list(parts))
        }
    };
    let end = match attempt.outcome {
        Outcome::Failed => ", and failed",
        Outcome::FetchFailed => ", and failed to fetch a map output",
        Outcome::Killed => ", and was killed",
        Outcome::Lost => ", and was lost with that executor",
        _ => "",
    };
    let (time, level) = (show_duration(attempt.finish - attempt.launch), attempt.locality.name());
    let headline = format!("Task {id} {wait} ran for {time} on executor {} at {level}{end}.", executor.name);

    let (job, host) = (job_name(model, trace, set.job), &model.cluster.hosts[executor.host].name);
    let mut details = vec![format!(
        "It computes partition {} of stage {} of job {job}, on host {host}.",
        attempt.partition,
        stage_number(model, trace, set.stage)
    )];
    details.extend(
        model.recording.as_ref().map(|_| {
            "Task ids are the simulation's. In the Spark UI, find the task by its stage and partition.".into()
        }),
    );
    details.extend(paths.previous(id).map(|before| match attempt.speculative {
        true => format!("It is a speculative copy of task {before}."),
        false => format!("It is a retry of task {before}."),
    }));
    details.push(declined(&declines));
    if attempt.remote_ms > 0 {
        details.push(format!("Running at {level} added {}.", show_duration(attempt.remote_ms.into())));
    }
    Ok(TaskExplanation { task: id, headline, details, causes: resolved.into_iter().sum(), declines })
}

fn declined(declines: &[Decline]) -> String {
    let mut levels: Vec<_> = declines.iter().map(|decline| (decline.allowed, decline.wait)).collect();
    levels.sort_unstable();
    levels.dedup();
    let levels = list(levels.iter().map(|(level, wait)| format!("{} (up to {})", level.name(), show_duration(*wait))));
    let same_timer = |a: &Decline, b: &Decline| (a.time - a.waited, a.allowed) == (b.time - b.waited, b.allowed);
    let restarts =
        declines.windows(2).filter(|two| !same_timer(&two[0], &two[1]) && two[1].allowed <= two[0].allowed).count();
    match (declines.len(), restarts) {
        (0, _) => "It declined no offers.".into(),
        (offers, 0) => format!("It declined {}, holding out for {levels}.", counted(offers, "offer")),
        (offers, _) => format!(
            "It declined {}, holding out for {levels}; launches of other tasks restarted the timer {}.",
            counted(offers, "offer"),
            counted(restarts, "time")
        ),
    }
}
