//! Offer rounds as the task scheduler held them: who was asked in which order, and what each answered.

use stagesim_model::{Cpus, HostId, Locality, Ms};

use crate::trace::{ExecutorId, TaskId, TaskSetId};

/// Which rounds to record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub from: Ms,
    pub until: WindowEnd,
    /// Bounds memory and time alike. A round, and each thing that it lists, is one entry.
    pub most_entries: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowEnd {
    /// This instant included. If the entries run out, the latest rounds are left out.
    Time(Ms),
    /// The round that launches the attempt. If the entries run out, the earliest rounds are left out.
    Launch(TaskId),
}

/// Every round from `from` to `to`, but for those before the first task set, and revive ticks at which no core is free
/// or no task waits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rounds {
    pub from: Ms,
    /// `None` if they go on to the end of the run.
    pub to: Option<Ms>,
    /// The entries ran out, so they cover less than the window.
    pub is_cut: bool,
    /// The root first.
    pub pools: Vec<PoolRule>,
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PoolRule {
    pub name: String,
    /// Orders its children.
    pub policy: String,
    pub weight: u32,
    pub min_share: u32,
    pub parameters: Vec<(&'static str, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    pub time: Ms,
    pub cause: RoundCause,
    /// The first executors with room, in the order in which they were offered.
    pub free: Vec<FreeExecutor>,
    /// All executors with room, and their free cores.
    pub executors: u32,
    pub cores: Cpus,
    /// Each pool, followed by what it holds. Spark settles this order before the first offer.
    pub queue: Vec<Queued>,
    /// Task sets behind those of the queue, which got no offer.
    pub unlisted: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RoundCause {
    #[default]
    ReviveTick,
    TaskEnded(TaskId),
    ExecutorAdded(ExecutorId),
    TaskSetSubmitted(TaskSetId),
    /// Its task waits again.
    TaskFailed(TaskId),
    ExecutorLost(ExecutorId),
    /// The speculation check found one.
    SlowTask,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FreeExecutor {
    pub executor: ExecutorId,
    pub cores: Cpus,
    /// `None` if it has none at all.
    pub gpus: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Queued {
    /// 0 for a child of the root.
    pub depth: u32,
    /// The tier and the value that its pool's policy gave it. `None` for a task set with nothing to launch.
    pub rank: Option<(u8, f64)>,
    /// `None` if no policy in use can look at them.
    pub running_tasks: Option<u32>,
    pub member: Member,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Member {
    /// A position in [`Rounds::pools`].
    Pool(u32),
    TaskSet(Turn),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub task_set: TaskSetId,
    /// Before the turn: tasks without an attempt, and slow tasks that wait for a copy.
    pub waiting: u32,
    pub speculatable: u32,
    /// As its last turn left it. Spark moves it on only at an offer, so its wait may have run out.
    pub before: LocalityTimer,
    pub after: LocalityTimer,
    /// In the order in which it took them.
    pub taken: Vec<Taken>,
    /// Its last answer to the executors that still had room. It is asked once for each level, the best first.
    pub refused: Vec<Refused>,
    pub end: TurnEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalityTimer {
    /// The worst level that is allowed.
    pub level: Locality,
    pub since: Ms,
    pub wait: Ms,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Taken {
    pub task: TaskId,
    pub executor: ExecutorId,
    pub timer: LocalityTimer,
    /// The first few of each.
    pub preferred_executors: Vec<ExecutorId>,
    pub preferred_hosts: Vec<HostId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refused {
    pub reason: Refusal,
    /// The first few of `count`.
    pub executors: Vec<ExecutorId>,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No task that could run there is local enough.
    Locality(LocalityTimer),
    TooFewCores,
    TooFewGpus,
    OtherProfile,
    ExcludedForApplication,
    ExcludedForStage,
    /// Each task that waits has failed too often on the executor or its host.
    ExcludedForTasks,
    /// Each slow task that waits for a copy has had an attempt on the host.
    CopyOnSameHost,
    NothingPending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnEnd {
    /// It took what it wanted.
    Done,
    /// It had no turn, since no core was left.
    NotReached,
    /// It had no turn, since it has nothing to launch.
    Idle,
    /// A policy admits no more tasks of this pool or, with `None`, of the task set itself.
    Capped(Option<u32>),
    /// A barrier stage does not try with fewer slots than tasks.
    BarrierLacksSlots { slots: u64 },
    /// It found a slot for only so many of its tasks, and gave those back.
    BarrierNotPlaced { placed: u32 },
}
