//! The offer rounds of a page's runs, in the form that `script/offer-data.js` reads.
//!
//! What occurs once for each round or offer is an array, whose fields that file names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stagesim_engine::rounds::*;
use stagesim_engine::{ExecutorId, TaskId, TaskSetId};
use stagesim_model::Ms;
use stagesim_study::{OfferWindow, Offers};

use super::gallery::Variant;
use super::tables;
use crate::document::{Block, Section};
use crate::{Run, text};

/// The `drawn` runs share the room for rounds, and the other variants that the page carries share as much again.
/// A run that cannot be repeated says why, and the rest of the report stands.
pub(super) fn section<'a>(variants: &[Variant], drawn: &[Run]) -> Section<'a> {
    let carried = Vec::from_iter(variants.iter().filter_map(|variant| Some((&variant.key, variant.run?))));
    let each = carried.iter().map(|&(key, run)| {
        let is_drawn = drawn.iter().any(|other| std::ptr::eq(other, run));
        let among = if is_drawn { drawn.len() } else { carried.len() };
        Ok(RunData::new(key, run, &*run.offers(among)?))
    });
    let block = match each.collect::<Result<Vec<_>, stagesim_model::Problem>>() {
        Ok(all) => Block::Panel("offers", serde_json::to_vec(&all).expect("every key is a number or a string")),
        Err(problem) => Block::Text(format!("They could not be recorded: {problem}")),
    };
    Section::new("Offer rounds", [block])
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunData {
    /// Its name in the page's address.
    key: String,
    is_log: bool,
    attempts: usize,
    /// The first job's submission, from which the page counts the times that it shows.
    start: Ms,
    from: Ms,
    to: Option<Ms>,
    is_cut: bool,
    /// What the window was chosen for.
    task: Option<u32>,
    moment: Option<Ms>,
    pools: Vec<PoolData>,
    /// By id, those that the rounds name. Of an executor, its name and its host's.
    executors: BTreeMap<u32, (String, String)>,
    hosts: BTreeMap<u32, String>,
    sets: BTreeMap<u32, SetData>,
    rounds: Vec<RoundData>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PoolData {
    name: String,
    policy: String,
    weight: u32,
    min_share: u32,
    parameters: BTreeMap<&'static str, f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SetData {
    stage: u32,
    attempt: u32,
    name: String,
    job: u64,
    job_name: String,
    tasks: u32,
    preferring: u32,
    cpus: f64,
    submitted: Ms,
}

type CauseData = (&'static str, Option<u32>, Option<u32>, Option<&'static str>);
type RoundData = (Ms, CauseData, Vec<(u32, f64, Option<f64>)>, u32, f64, Vec<QueuedData>, u32);
type QueuedData = (u32, Option<(u8, f64)>, Option<u32>, u32, Option<TurnData>);
type TurnData = (u32, u32, TimerData, Option<TimerData>, Vec<TakenData>, Vec<RefusedData>, &'static str, Option<u64>);
type TimerData = (u8, Ms, Ms);
type TakenData = (u32, u32, u32, u8, bool, TimerData, Vec<u32>, Vec<u32>, Option<(Ms, u32, &'static str)>);
type RefusedData = (&'static str, Option<TimerData>, Vec<u32>, u32);

/// Notes which executors, hosts and task sets the rounds name.
struct Packer<'a> {
    run: &'a Run,
    offers: &'a Offers,
    executors: BTreeSet<ExecutorId>,
    hosts: BTreeMap<u32, String>,
    sets: BTreeSet<TaskSetId>,
}

impl RunData {
    fn new(key: &str, run: &Run, offers: &Offers) -> Self {
        let (Rounds { from, to, is_cut, pools, rounds }, trace) = (&offers.rounds, &run.trace);
        let mut packer =
            Packer { run, offers, executors: BTreeSet::new(), hosts: BTreeMap::new(), sets: BTreeSet::new() };
        let rounds = rounds.iter().map(|round| packer.round(round)).collect();
        let pool = |pool: &PoolRule| PoolData {
            name: text::name(&pool.name),
            policy: text::name(&pool.policy),
            weight: pool.weight,
            min_share: pool.min_share,
            parameters: pool.parameters.iter().copied().collect(),
        };
        let executor = |id: &ExecutorId| {
            let executor = &trace.executors[*id];
            (id.0, (text::name(&executor.name), text::name(&run.model.cluster.hosts[executor.host].name)))
        };
        let set = |id: &TaskSetId| {
            let set = &trace.task_sets[*id];
            let data = SetData {
                stage: run.shown_stage_id(set.stage),
                attempt: set.attempt,
                name: text::name(tables::stage_name(run, set.stage)),
                job: run.shown_job_id(set.job),
                job_name: text::name(run.shown_job_name(set.job)),
                tasks: set.tasks,
                preferring: set.preferring,
                cpus: trace.stages[set.stage].task_cpus.amount(),
                submitted: set.submitted,
            };
            (id.0, data)
        };
        Self {
            key: key.into(),
            is_log: run.model.recording.is_some(),
            attempts: trace.tasks.len(),
            start: trace.jobs.first().map_or(0, |job| job.submit),
            from: *from,
            to: *to,
            is_cut: *is_cut,
            task: if let OfferWindow::Task(id) = offers.window { Some(id) } else { None },
            moment: if let OfferWindow::Around(time) = offers.window { Some(time) } else { None },
            pools: pools.iter().map(pool).collect(),
            executors: packer.executors.iter().map(executor).collect(),
            sets: packer.sets.iter().map(set).collect(),
            hosts: packer.hosts,
            rounds,
        }
    }
}

impl Packer<'_> {
    fn executor(&mut self, id: ExecutorId) -> u32 {
        self.executors.insert(id);
        id.0
    }

    fn executors(&mut self, ids: &[ExecutorId]) -> Vec<u32> {
        ids.iter().map(|id| self.executor(*id)).collect()
    }

    fn set(&mut self, id: TaskSetId) -> u32 {
        self.sets.insert(id);
        id.0
    }

    fn round(&mut self, round: &Round) -> RoundData {
        let free = round.free.iter().map(|free| (self.executor(free.executor), free.cores.amount(), free.gpus));
        let free = free.collect();
        let queue = round.queue.iter().map(|Queued { depth, rank, running_tasks, member }| match member {
            Member::Pool(pool) => (*depth, *rank, *running_tasks, *pool, None),
            Member::TaskSet(turn) => (*depth, *rank, *running_tasks, self.set(turn.task_set), Some(self.turn(turn))),
        });
        let queue = queue.collect();
        (round.time, self.cause(round.cause), free, round.executors, round.cores.amount(), queue, round.unlisted)
    }

    fn cause(&mut self, cause: RoundCause) -> CauseData {
        let mut of_task = |kind, id: TaskId| {
            let task = &self.run.trace.tasks[id];
            (kind, Some(id.0), Some(self.executor(task.executor)), Some(task.outcome.name()))
        };
        match cause {
            RoundCause::ReviveTick => ("tick", None, None, None),
            RoundCause::SlowTask => ("slow", None, None, None),
            RoundCause::TaskEnded(task) => of_task("ended", task),
            RoundCause::TaskFailed(task) => of_task("failed", task),
            RoundCause::TaskSetSubmitted(set) => ("submitted", Some(self.set(set)), None, None),
            RoundCause::ExecutorAdded(executor) => ("joined", None, Some(self.executor(executor)), None),
            RoundCause::ExecutorLost(executor) => ("left", None, Some(self.executor(executor)), None),
        }
    }

    fn turn(&mut self, turn: &Turn) -> TurnData {
        // The page says no more of it than that nothing is pending, and most of a queue is like this.
        if turn.waiting + turn.speculatable == 0 {
            return (0, 0, (0, 0, 0), None, Vec::new(), Vec::new(), "idle", None);
        }
        let (end, figure) = match turn.end {
            TurnEnd::Done => ("done", None),
            TurnEnd::NotReached => ("unasked", None),
            TurnEnd::Idle => ("idle", None),
            TurnEnd::Capped(pool) => ("capped", pool.map(u64::from)),
            TurnEnd::BarrierLacksSlots { slots } => ("slots", Some(slots)),
            TurnEnd::BarrierNotPlaced { placed } => ("unplaced", Some(placed.into())),
        };
        let taken = turn.taken.iter().map(|taken| self.taken(taken)).collect();
        let refused = turn.refused.iter().map(|refused| self.refused(refused)).collect();
        let after = (turn.after != turn.before).then(|| timer(turn.after));
        (turn.waiting, turn.speculatable, timer(turn.before), after, taken, refused, end, figure)
    }

    fn taken(&mut self, taken: &Taken) -> TakenData {
        let (tasks, hosts) = (&self.run.trace.tasks, &self.run.model.cluster.hosts);
        for host in &taken.preferred_hosts {
            self.hosts.entry(host.0).or_insert_with(|| text::name(&hosts[*host].name));
        }
        let (task, wait) = (&tasks[taken.task], self.offers.later_waits.get(&taken.task));
        (
            taken.task.0,
            self.executor(taken.executor),
            task.partition,
            task.locality as u8,
            task.speculative,
            timer(taken.timer),
            self.executors(&taken.preferred_executors),
            taken.preferred_hosts.iter().map(|host| host.0).collect(),
            wait.map(|wait| (wait.from, wait.previous.0, tasks[wait.previous].outcome.name())),
        )
    }

    fn refused(&mut self, refused: &Refused) -> RefusedData {
        let (reason, running) = match refused.reason {
            Refusal::Locality(running) => ("locality", Some(timer(running))),
            Refusal::TooFewCores => ("cores", None),
            Refusal::TooFewGpus => ("gpus", None),
            Refusal::OtherProfile => ("profile", None),
            Refusal::ExcludedForApplication => ("excludedForApplication", None),
            Refusal::ExcludedForStage => ("excludedForStage", None),
            Refusal::ExcludedForTasks => ("excludedForTasks", None),
            Refusal::CopyOnSameHost => ("sameHost", None),
            Refusal::NothingPending => ("nothing", None),
        };
        (reason, running, self.executors(&refused.executors), refused.count)
    }
}

fn timer(LocalityTimer { level, since, wait }: LocalityTimer) -> TimerData {
    (level as u8, since, wait)
}
