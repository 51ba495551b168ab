//! Who ran where and when, in one form for a simulated run and a recorded one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use stagesim_engine::{Outcome, StageId, Trace};
use stagesim_model::{Cpus, IdVec, JobIndex, Locality, Model, Ms, RecordedTask, Recording, TaskEnd, Workload};

use crate::Run;

/// Lanes that no task ever used are drawn up to this many, to show the idle cores.
const MOST_IDLE_LANES: u32 = 64;

pub(crate) struct Schedule<'a> {
    pub label: String,
    pub workload: &'a Workload,
    /// `None` for a recording.
    pub trace: Option<&'a Trace>,
    /// For a recording, the attempt of each bar.
    pub recorded: Vec<&'a RecordedTask>,
    /// The id that people know each of its stages by.
    pub stage_ids: IdVec<StageId, u32>,
    /// In the order in which the workload first names them, so that a pool has one colour in every run.
    pub pools: Vec<&'a str>,
    pub pool_of: IdVec<JobIndex, u32>,
    pub executors: Vec<Executor<'a>>,
    pub tracks: Vec<Track<'a>>,
    /// In the order of launch, so that a simulated attempt's position is its id.
    pub bars: Vec<Bar>,
    /// From the first submission to the end of the last job or attempt.
    pub span: Span,
}

pub(crate) struct Executor<'a> {
    pub name: &'a str,
    pub host: &'a str,
    pub cores: u32,
    pub joined: Ms,
    pub left: Option<Ms>,
    /// A position in [`Schedule::tracks`].
    pub track: usize,
}

/// A band of the timeline. Executors that dynamic allocation starts in one place, one after another, share one.
pub(crate) struct Track<'a> {
    /// That of its first executor.
    pub name: &'a str,
    /// Among the lanes of all tracks.
    pub first_lane: u32,
    /// How many tasks run on it side by side.
    pub lanes: u32,
}

pub(crate) struct Bar {
    pub launch: Ms,
    pub finish: Ms,
    pub job: JobIndex,
    pub executor: u32,
    /// Among the lanes of its executor's track.
    pub lane: u32,
    pub cores: Cpus,
    pub locality: Locality,
    pub speculative: bool,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: Ms,
    pub end: Ms,
}

impl Span {
    /// Never empty.
    fn around(spans: impl Iterator<Item = (Ms, Ms)>) -> Self {
        let (start, end) = spans.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1))).unwrap_or_default();
        Self { start, end: end.max(start + 1) }
    }

    pub(crate) fn of_all(schedules: &[Schedule]) -> Self {
        Self::around(schedules.iter().map(|schedule| (schedule.span.start, schedule.span.end)))
    }

    pub(crate) fn length(self) -> f64 {
        (self.end - self.start) as f64
    }

    /// The time from its start to `instant`, kept within it.
    pub(crate) fn offset(self, instant: Ms) -> f64 {
        (instant.clamp(self.start, self.end) - self.start) as f64
    }
}

impl<'a> Schedule<'a> {
    pub(crate) fn simulated(run: &'a Run) -> Self {
        let Run { label, model, trace, .. } = run;
        let mut tracks = BTreeMap::new();
        let mut track_of = |place| {
            let next = tracks.len();
            *tracks.entry(place).or_insert(next)
        };
        let executors = trace.executors.iter().map(|executor| Executor {
            name: &executor.name,
            host: &model.cluster.hosts[executor.host].name,
            cores: executor.cores,
            joined: executor.joined,
            left: executor.left.map(|(time, _)| time),
            track: track_of(executor.place),
        });
        let bars = trace.tasks.iter().map(|task| {
            let set = &trace.task_sets[task.task_set];
            Bar {
                launch: task.launch,
                finish: task.finish,
                job: trace.jobs[set.job].spec,
                executor: task.executor.0,
                lane: 0,
                cores: trace.stages[set.stage].task_cpus,
                locality: task.locality,
                speculative: task.speculative,
                outcome: task.outcome,
            }
        });
        let jobs = trace.jobs.iter().map(|job| (job.submit, job.finish));
        let stage_ids = trace.stages.ids().map(|id| run.shown_stage_id(id)).collect();
        Self { trace: Some(trace), stage_ids, ..Self::new(label, model, executors.collect(), bars.collect(), jobs) }
    }

    /// Its executors take the order in which they joined `simulated`, so that the two can be read side by side.
    pub(crate) fn recorded(recording: &'a Recording, run: &'a Run) -> Self {
        let Run { model, trace: simulated, .. } = run;
        let joined: BTreeMap<&String, _> = simulated.executors.entries().map(|(id, run)| (&run.name, id.0)).collect();
        let mut order: Vec<usize> = (0..recording.executors.len()).collect();
        order.sort_by_key(|index| joined.get(&recording.executors[*index].id).unwrap_or(&u32::MAX));
        let mut positions = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(index, position)| positions[*index] = position);
        let executors = order.iter().enumerate().map(|(track, index)| {
            let executor = &recording.executors[*index];
            let host = recording.hosts.get(*index).map_or("", String::as_str);
            Executor {
                name: &executor.id,
                host,
                cores: executor.cores,
                joined: executor.joined,
                left: executor.left,
                track,
            }
        });
        let mut recorded = Vec::from_iter(&recording.tasks);
        recorded.sort_by_key(|task| (task.launch, task.id));
        let cores = model.demand(None).cpus;
        let bars = recorded.iter().map(|task| Bar {
            launch: task.launch,
            finish: task.finish.max(task.launch),
            job: task.job,
            executor: positions[task.executor as usize],
            lane: 0,
            cores,
            locality: task.locality,
            speculative: task.speculative,
            outcome: match task.end {
                TaskEnd::Success => Outcome::Success,
                TaskEnd::Failed => Outcome::Failed,
                TaskEnd::FetchFailed => Outcome::FetchFailed,
                TaskEnd::Killed => Outcome::Killed,
                TaskEnd::Lost => Outcome::Lost,
            },
        });
        let bars = bars.collect();
        let jobs = recording.jobs.iter().map(|job| (job.submit, job.finish));
        Self { recorded, ..Self::new("Recorded", model, executors.collect(), bars, jobs) }
    }

    fn new(
        label: &str,
        model: &'a Model,
        executors: Vec<Executor<'a>>,
        mut bars: Vec<Bar>,
        jobs: impl Iterator<Item = (Ms, Ms)>,
    ) -> Self {
        let tracks = lay_out(&executors, &mut bars);
        let (mut pools, mut positions) = (Vec::new(), BTreeMap::new());
        let pool_of = model.workload.jobs.iter().map(|job| {
            *positions.entry(job.pool()).or_insert_with(|| {
                pools.push(job.pool());
                pools.len() as u32 - 1
            })
        });
        let pool_of = pool_of.collect();
        let span = Span::around(jobs.chain(bars.iter().map(|bar| (bar.launch, bar.finish))));
        Self {
            label: label.into(),
            workload: &model.workload,
            trace: None,
            recorded: Vec::new(),
            stage_ids: IdVec::new(),
            pools,
            pool_of,
            executors,
            tracks,
            bars,
            span,
        }
    }

    pub(crate) fn track_of(&self, bar: &Bar) -> usize {
        self.executors[bar.executor as usize].track
    }
}

/// Gives each attempt the first free lane of its executor, and makes the tracks as wide as that takes.
fn lay_out<'a>(executors: &[Executor<'a>], bars: &mut [Bar]) -> Vec<Track<'a>> {
    #[derive(Clone, Default)]
    struct Lanes {
        busy_until: BinaryHeap<Reverse<(Ms, u32)>>,
        free: BinaryHeap<Reverse<u32>>,
        count: u32,
    }
    let smallest_task = bars.iter().map(|bar| bar.cores).min().unwrap_or(Cpus::ONE);
    let slots = |executor: &Executor| Cpus::whole(executor.cores).slots(smallest_task).max(1);
    let mut all = vec![Lanes::default(); executors.len()];
    for bar in bars {
        let (executor, lanes) = (&executors[bar.executor as usize], &mut all[bar.executor as usize]);
        // In a recording, an attempt starts a moment before the one whose slot it takes is reported as ended.
        let is_full = lanes.busy_until.len() as u32 >= slots(executor);
        while let Some(&Reverse((end, lane))) = lanes.busy_until.peek()
            && (end <= bar.launch || (is_full && lanes.free.is_empty()))
        {
            lanes.busy_until.pop();
            lanes.free.push(Reverse(lane));
        }
        bar.lane = lanes.free.pop().map_or(lanes.count, |Reverse(lane)| lane);
        lanes.count = lanes.count.max(bar.lane + 1);
        lanes.busy_until.push(Reverse((bar.finish, bar.lane)));
    }
    let mut tracks: Vec<Track> = Vec::new();
    for (executor, lanes) in executors.iter().zip(all) {
        if executor.track == tracks.len() {
            tracks.push(Track { name: executor.name, first_lane: 0, lanes: 0 });
        }
        let track = &mut tracks[executor.track];
        track.lanes = track.lanes.max(lanes.count).max(slots(executor).min(MOST_IDLE_LANES));
    }
    for index in 1..tracks.len() {
        tracks[index].first_lane = tracks[index - 1].first_lane + tracks[index - 1].lanes;
    }
    tracks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lanes(cores: u32, spans: &[(Ms, Ms)]) -> Vec<u32> {
        let executors = [Executor { name: "1", host: "h", cores, joined: 0, left: None, track: 0 }];
        let bar = |&(launch, finish)| Bar {
            launch,
            finish,
            job: JobIndex(0),
            executor: 0,
            lane: 0,
            cores: Cpus::ONE,
            locality: Locality::Any,
            speculative: false,
            outcome: Outcome::Success,
        };
        let mut bars: Vec<Bar> = spans.iter().map(bar).collect();
        lay_out(&executors, &mut bars);
        bars.iter().map(|bar| bar.lane).collect()
    }

    #[test]
    fn an_attempt_takes_the_first_free_lane() {
        assert_eq!(lanes(4, &[(0, 10), (0, 5), (0, 4), (5, 9), (5, 9), (5, 9)]), [0, 1, 2, 1, 2, 3]);
    }

    #[test]
    fn an_overlap_at_hand_over_opens_no_lane() {
        assert_eq!(lanes(2, &[(0, 10), (0, 6), (5, 9)]), [0, 1, 1]);
    }
}
