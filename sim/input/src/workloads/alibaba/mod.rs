//! `batch_task.csv` of Alibaba's 2018 cluster trace. A row is what Spark calls a stage, and its instances are tasks.
//!
//! The whole table has 14 million rows in no order of time, so it is read twice: to choose jobs, then for their rows.

mod rows;

use std::sync::Arc;

pub use rows::OnRead;
use rows::{Row, Run};
pub(crate) use rows::{Table, is_table};
use rustc_hash::FxHashMap;
use stagesim_model::text::counted;
use stagesim_model::{Ms, PerPartition, Problem, units};
use stagesim_spec::plan::{RecordedJob, RecordedStage};

use crate::limits::{RDDS, TRACE_JOBS, TRACE_LINKS};
use crate::order::dependencies_first;

#[derive(Clone)]
pub(crate) struct Selection {
    /// At least one, in order of arrival, the first at time 0.
    pub(crate) jobs: Arc<[RecordedJob]>,
    /// The most instances that ran at once.
    pub(crate) peak: u64,
    pub(crate) warnings: Vec<Problem>,
}

/// The first `count` jobs that start at `from` or later.
pub(crate) fn select(table: &Table, from: Ms, count: u32, on_read: OnRead) -> Result<Selection, Problem> {
    let mut starts: FxHashMap<Box<str>, Option<Ms>> = FxHashMap::default();
    table.each_row(&mut |done| on_read(done, 2 * table.bytes), |Row { job, run, .. }| {
        let start = run.map(|run| run.start);
        match starts.get_mut(job) {
            // `None` is the least, so one unfinished task settles it.
            Some(earliest) => *earliest = start.min(*earliest),
            None => _ = starts.insert(job.into(), start),
        }
        within(starts.len(), TRACE_JOBS, "jobs in the file", "cut it into parts")
    })?;
    let mut chosen: Vec<(Ms, &str)> = starts.iter().filter_map(|(job, start)| Some(((*start)?, &**job))).collect();
    let unfinished = starts.len() - chosen.len();
    chosen.retain(|(start, _)| *start >= from);
    chosen.sort_unstable();
    let later = chosen.len().saturating_sub(count as usize);
    chosen.truncate(count as usize);

    let mut rows: FxHashMap<&str, Vec<(String, Run)>> = chosen.iter().map(|(_, job)| (*job, Vec::new())).collect();
    let (mut stages, mut links) = (0, 0);
    table.each_row(&mut |done| on_read(table.bytes + done, 2 * table.bytes), |Row { task, job, run }| {
        if let Some((rows, run)) = rows.get_mut(job).zip(run) {
            rows.push((task.into(), run));
            (stages, links) = (stages + 1, links + task.matches('_').count());
        }
        within(stages, RDDS, "tasks in the chosen jobs", "lower `count`")?;
        within(links, TRACE_LINKS, "dependencies in the chosen jobs", "lower `count`")
    })?;
    let mut jobs: Vec<_> = chosen.iter().filter_map(|(at, name)| job(name, *at, &rows[name])).collect();

    let left_out = [
        (unfinished, "a task failed, or did not start and end within the trace", "only finished jobs have times"),
        (
            chosen.len() - jobs.len(),
            "the names of the tasks form no graph",
            "each number must name one task of the job",
        ),
        (later, "later than the others", "`count` and `from` in a scenario's [workload] choose the jobs"),
    ];
    let Some(first) = jobs.first().map(|job| job.at) else {
        let cause = format!("`{}` has no whole, finished job from {} on", table.name, units::show_duration(from));
        return Err(Problem::new(cause, "give more of batch_task.csv, or an earlier `from`"));
    };
    jobs.iter_mut().for_each(|job| job.at -= first);
    let warnings = left_out.into_iter().filter(|(count, ..)| *count > 0).map(|(count, why, fix)| {
        Problem::new(format!("left out {} of `{}`: {why}", counted(count, "job"), table.name), fix)
    });
    let peak = peak(jobs.iter().flat_map(|job| &rows[job.name.as_str()]).map(|(_, run)| *run));
    Ok(Selection { jobs: jobs.into(), peak, warnings: warnings.collect() })
}

fn within(count: usize, most: usize, what: &str, fix: &str) -> Result<(), Problem> {
    if count > most { Err(Problem::new(format!("this is past the limit of {most} {what}"), fix)) } else { Ok(()) }
}

/// `R5_3_4` is task 5, and waits for tasks 3 and 4. A name such as `task_Nzg3` has no number, and stands alone.
fn numbers(name: &str) -> Option<(u64, impl Iterator<Item = u64>)> {
    let mut parts = name.split('_');
    let own = parts.next()?.trim_start_matches(|letter: char| letter.is_ascii_alphabetic()).parse().ok()?;
    Some((own, parts.filter_map(|part| part.parse().ok())))
}

/// `None` if a task waits for one that is missing or named twice, or for itself.
fn job(name: &str, at: Ms, rows: &[(String, Run)]) -> Option<RecordedJob> {
    let mut rows_by_number = FxHashMap::default();
    for (row, (task, _)) in rows.iter().enumerate() {
        if let Some((own, _)) = numbers(task) {
            rows_by_number.entry(own).and_modify(|row| *row = None).or_insert(Some(row));
        }
    }
    let parents_of = |(task, _): &(String, Run)| {
        let awaited = numbers(task).into_iter().flat_map(|(_, awaited)| awaited);
        let mut parents = awaited.map(|number| *rows_by_number.get(&number)?).collect::<Option<Vec<usize>>>()?;
        parents.sort_unstable();
        parents.dedup();
        Some(parents)
    };
    let parents: Vec<_> = rows.iter().map(parents_of).collect::<Option<_>>()?;
    let order = dependencies_first(rows.len(), |row| parents[row].iter().copied());
    if !order.cycles.is_empty() || rows.is_empty() {
        return None;
    }
    let (mut stages, mut position, mut is_last) = (Vec::new(), vec![0; rows.len()], vec![true; rows.len()]);
    for row in order.sorted {
        let (name, run) = &rows[row];
        position[row] = stages.len() as u32;
        parents[row].iter().for_each(|parent| is_last[*parent] = false);
        let parents = parents[row].iter().map(|parent| position[*parent]).collect();
        let cost = PerPartition::Same(run.duration);
        stages.push(RecordedStage { name: name.clone(), parents, tasks: run.instances, cost });
    }
    // A Spark job has one result stage.
    let parents: Vec<u32> = (0..rows.len()).filter(|row| is_last[*row]).map(|row| position[row]).collect();
    if parents.len() > 1 {
        stages.push(RecordedStage { name: "end".into(), parents, tasks: 1, cost: PerPartition::Same(0) });
    }
    Some(RecordedJob { name: name.into(), at, stages })
}

fn peak(runs: impl Iterator<Item = Run>) -> u64 {
    let steps = runs
        .flat_map(|run| [(run.start, i64::from(run.instances)), (run.start + run.duration, -i64::from(run.instances))]);
    let mut steps: Vec<_> = steps.collect();
    steps.sort_unstable();
    let running = steps.iter().scan(0, |running, (_, step)| {
        *running += step;
        Some(*running as u64)
    });
    running.max().unwrap_or(0)
}
