//! Which jobs waited for which, which came on their own clock, and the driver's time between them.
//!
//! A log does not name the submitting thread. An *action* is one SQL execution, or one job outside any; a *lane* is the
//! actions with the same pool and job group, which most likely came from one thread. A Thrift or Connect server does
//! name the session behind each statement, and no session waits for another.

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, JobIndex, Ms};

use super::graph::Graph;
use super::jobs::Job;
use super::queries::Client;
use super::stats::{median, spread};

/// A submission this soon after an end or another submission in its lane was probably prompted by it.
const PROMPT: Ms = 500;
/// The same across lanes, where it is more often a coincidence.
const PROMPT_ACROSS_LANES: Ms = 200;
/// A client that runs one statement at a time needs this long to fetch a result and send the next one.
const ROUND_TRIP: Ms = 2000;
/// A map-stage job's end is stamped after its thread is told, so the next job can come a little before it.
const STAMP_LAG: Ms = 50;
/// The most jobs that one is taken to wait for, apart from those whose output it reads.
const MOST_AWAITED: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Arrival {
    /// The instant before which it is not submitted, if it has a clock of its own.
    pub at: Option<Ms>,
    pub after: Vec<JobIndex>,
    pub gap: Ms,
}

pub(super) fn infer(jobs: &IdVec<JobIndex, Job>, graph: &Graph) -> IdVec<JobIndex, Arrival> {
    let mut arrivals = Arrivals { jobs, found: jobs.map(|job| Arrival { at: Some(job.submit), ..Arrival::default() }) };
    let (served, own): (Vec<_>, Vec<_>) = actions(jobs).into_iter().partition(|action| action.client.is_some());
    if !own.is_empty() {
        arrivals.between(&own);
    }
    let mut sessions: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (action, client) in served.iter().filter_map(|action| Some((action, action.client?))) {
        sessions.entry((&client.user, &client.session)).or_default().push((action, client));
    }
    sessions.values().for_each(|session| arrivals.in_session(session));
    let mut producers = jobs.map(|_| Vec::new());
    for stage in &graph.stages {
        producers[stage.job].extend(stage.parents.iter().map(|input| graph.stages[*input].job));
    }
    let is_map_stage = |job: JobIndex| graph.targets[job].is_some_and(|stage| graph.stages[stage].writes_shuffle);
    for action in own.iter().chain(&served).filter(|action| action.jobs.len() > 1) {
        arrivals.within(action, &producers, is_map_stage);
    }
    arrivals.found
}

struct Action<'a> {
    /// In the order of submission.
    jobs: Vec<JobIndex>,
    /// The one that ended last.
    last: JobIndex,
    lane: Scope<'a>,
    pool: Scope<'a>,
    client: Option<&'a Client>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    Application,
    Pool(Option<&'a str>),
    Lane(Option<&'a str>, Option<&'a str>),
}

fn actions(jobs: &IdVec<JobIndex, Job>) -> Vec<Action<'_>> {
    let mut groups: Vec<Vec<JobIndex>> = Vec::new();
    let mut of_query = FxHashMap::default();
    // No thread waits for a job that never ends.
    for (index, job) in jobs.entries().filter(|(_, job)| !job.unfinished) {
        let group = job.origin.query.map_or(groups.len(), |query| *of_query.entry(query).or_insert(groups.len()));
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(index);
    }
    let action = |group: Vec<JobIndex>| {
        // A broadcast may run under a group of its own; the last job does not.
        let last = group.iter().copied().max_by_key(|job| jobs[*job].end).expect("a group is not empty");
        let (pool, origin) = (jobs[last].origin.pool.as_deref(), &jobs[last].origin);
        let (lane, client) = (Scope::Lane(pool, origin.group.as_deref()), jobs[last].client.as_ref());
        Action { jobs: group, last, lane, pool: Scope::Pool(pool), client }
    };
    groups.into_iter().map(action).collect()
}

/// Jobs by the time of their end.
#[derive(Default)]
struct Ends(Vec<(Ms, JobIndex)>);

impl Ends {
    fn of(jobs: &IdVec<JobIndex, Job>, members: impl IntoIterator<Item = JobIndex>) -> Self {
        let mut ends: Vec<(Ms, JobIndex)> = members.into_iter().map(|job| (jobs[job].end, job)).collect();
        ends.sort_unstable();
        Self(ends)
    }

    /// The last to end before `job` came, first, and then those that ran beside that one.
    fn before(&self, job: JobIndex, jobs: &IdVec<JobIndex, Job>) -> Vec<JobIndex> {
        let ended = &self.0[..self.0.partition_point(|entry| *entry < (jobs[job].submit, job))];
        let beside_since = ended.last().map_or(0, |(_, last)| jobs[*last].submit);
        let recent = ended.iter().rev().take(MOST_AWAITED).enumerate();
        recent.take_while(|(rank, (end, _))| *rank == 0 || *end > beside_since).map(|(_, (_, job))| *job).collect()
    }
}

/// What was going on when an action came.
enum Moment {
    /// Nothing was running that it could have waited for, and these had ended.
    Idle(Vec<JobIndex>),
    /// Others were running, and this one had just ended.
    Prompted(JobIndex),
    /// Others were running, and this one had just been submitted.
    Together(JobIndex),
    /// Others were running, and nothing had just happened.
    Alone,
}

/// The actions of one lane after its first; or the first actions of all lanes in one pool.
#[derive(Default)]
struct Series {
    actions: u32,
    prompt: u32,
    alone: u32,
    last_on_own_clock: Option<JobIndex>,
}

impl Series {
    /// Whether its actions come whatever the others do. If some plainly did, the rest only seemed to wait.
    fn is_open(&self) -> bool {
        self.alone >= 2 && 5 * self.alone >= self.actions && 2 * self.prompt < self.actions
    }
}

struct Arrivals<'a> {
    jobs: &'a IdVec<JobIndex, Job>,
    found: IdVec<JobIndex, Arrival>,
}

impl<'a> Arrivals<'a> {
    fn between(&mut self, actions: &[Action<'a>]) {
        let (moments, mut series) = self.moments(actions);
        // The first job since the application was last idle, and when it will next be.
        let (mut busy_since, mut busy_until) = (actions[0].jobs[0], 0);
        let mut followers: FxHashMap<(Scope, &str), Vec<JobIndex>> = FxHashMap::default();
        for (action, (scope, moment)) in actions.iter().zip(moments) {
            let (job, series) = (action.jobs[0], series.entry(scope).or_default());
            self.found[job] = match moment {
                Moment::Together(other) => self.beside(job, other),
                Moment::Idle(ended) if !series.is_open() || series.last_on_own_clock.is_none() => {
                    followers.entry((action.lane, &self.jobs[job].name)).or_default().push(job);
                    self.following(job, ended)
                }
                Moment::Prompted(ended) if !series.is_open() => self.following(job, vec![ended]),
                _ => {
                    let anchor = series.last_on_own_clock.filter(|_| series.is_open()).unwrap_or(busy_since);
                    series.last_on_own_clock = Some(job);
                    self.beside(job, anchor)
                }
            };
            if self.jobs[job].submit >= busy_until {
                busy_since = job;
            }
            busy_until = busy_until.max(self.jobs[action.last].end);
        }
        followers.into_values().for_each(|followers| self.find_timer(&followers));
    }

    /// A statement that is sent right after an answer waited for it. Any other comes at its own time, though a client
    /// that never had two open at once still sends none before the last is answered.
    fn in_session(&mut self, session: &[(&Action, &Client)]) {
        let jobs = self.jobs;
        let is_next = |earlier: &Client, later: &Client| {
            earlier.statement == later.statement || earlier.span.1 <= later.span.0 + STAMP_LAG
        };
        let is_serial = session.windows(2).all(|pair| is_next(pair[0].1, pair[1].1));
        let ends = Ends::of(jobs, session.iter().map(|(action, _)| action.last));
        let last_answer = |action: &Action| {
            let last = *ends.before(action.jobs[0], jobs).first()?;
            Some((last, jobs[last].client.as_ref()?))
        };
        let is_within = |earlier: &Client, later: &Client, soon: Ms| {
            is_next(earlier, later) && later.span.0.saturating_sub(earlier.span.1) <= soon
        };
        // Among statements that overlap, a few follow an answer by chance. If most do, workers take them from a queue.
        let prompt = session.iter().filter(|(action, client)| {
            last_answer(action).is_some_and(|(_, earlier)| is_within(earlier, client, PROMPT))
        });
        let soon = if is_serial { Some(ROUND_TRIP) } else { (2 * prompt.count() >= session.len()).then_some(PROMPT) };
        let mut latest: FxHashMap<&str, &Action> = FxHashMap::default();
        for (action, client) in session {
            let job = action.jobs[0];
            if let Some(earlier) = latest.insert(&client.statement, action) {
                let has_ended = jobs[earlier.last].end <= jobs[job].submit + STAMP_LAG;
                self.found[job] =
                    if has_ended { self.following(job, vec![earlier.last]) } else { self.beside(job, earlier.jobs[0]) };
            } else if let Some((last, earlier)) = last_answer(action) {
                let following = self.following(job, vec![last]);
                if soon.is_some_and(|soon| is_within(earlier, client, soon)) {
                    self.found[job] = following;
                } else if is_serial {
                    let gap = following.gap.saturating_sub(client.span.0.saturating_sub(earlier.span.1));
                    self.found[job] = Arrival { at: Some(jobs[job].submit), gap, ..following };
                }
            }
        }
    }

    fn moments(&self, actions: &[Action<'a>]) -> (Vec<(Scope<'a>, Moment)>, FxHashMap<Scope<'a>, Series>) {
        let jobs = self.jobs;
        let scopes = |action: &Action<'a>| [Scope::Application, action.pool, action.lane];
        let mut members: FxHashMap<Scope, Vec<JobIndex>> = FxHashMap::default();
        for action in actions {
            scopes(action).into_iter().for_each(|scope| members.entry(scope).or_default().push(action.last));
        }
        let ends: FxHashMap<Scope, Ends> =
            members.into_iter().map(|(scope, last)| (scope, Ends::of(jobs, last))).collect();
        // Of each scope so far: its latest action's first job, and when all its actions will have ended.
        let mut so_far: FxHashMap<Scope, (JobIndex, Ms)> = FxHashMap::default();
        let mut series: FxHashMap<Scope, Series> = FxHashMap::default();
        let mut moments = Vec::with_capacity(actions.len());
        for action in actions {
            let (job, now) = (action.jobs[0], jobs[action.jobs[0]].submit);
            let is_idle = |scope| so_far.get(&scope).is_none_or(|(_, until)| *until <= now);
            let opens_lane = !so_far.contains_key(&action.lane);
            let (scope, soon) = if opens_lane { (action.pool, PROMPT_ACROSS_LANES) } else { (action.lane, PROMPT) };
            let mut ended = ends[&scope].before(job, jobs);
            let last_end = ended.first().map(|last| jobs[*last].end);
            let is_prompt = last_end.is_some_and(|end| now - end <= soon);
            let sibling = so_far.get(&scope).map(|(other, _)| *other);
            let sibling =
                sibling.filter(|other| now - jobs[*other].submit <= soon && Some(jobs[*other].submit) >= last_end);
            let moment = if is_idle(Scope::Application) {
                // Whatever began and ended while its lane was quiet was probably started, and awaited, by that thread.
                let others = ends[&Scope::Application].before(job, jobs);
                ended.extend(others.into_iter().filter(|other| opens_lane || Some(jobs[*other].submit) >= last_end));
                Moment::Idle(ended)
            } else if !opens_lane && is_idle(action.lane) {
                Moment::Idle(ended)
            } else if let Some(sibling) = sibling {
                Moment::Together(sibling)
            } else if is_prompt {
                Moment::Prompted(ended[0])
            } else {
                Moment::Alone
            };
            let series = series.entry(scope).or_default();
            series.actions += u32::from(!matches!(moment, Moment::Together(_)));
            series.prompt += u32::from(is_prompt);
            series.alone += u32::from(matches!(moment, Moment::Alone));
            moments.push((scope, moment));
            for scope in scopes(action) {
                let until = so_far.get(&scope).map_or(0, |(_, until)| *until).max(jobs[action.last].end);
                so_far.insert(scope, (job, until));
            }
        }
        (moments, series)
    }

    /// Jobs that start at even intervals after uneven pauses are on a timer, as the batches of a stream are.
    fn find_timer(&mut self, followers: &[JobIndex]) {
        const FEWEST: usize = 5;
        const TIMES_STEADIER: f64 = 4.0;
        let submits = |pair: &[JobIndex]| (self.jobs[pair[1]].submit - self.jobs[pair[0]].submit) as f64;
        let intervals = followers.windows(2).map(submits);
        let period = median(intervals.clone()).unwrap_or(0.0);
        let unevenness = spread(followers[1..].iter().map(|job| self.found[*job].gap as f64));
        let on_time = intervals.filter(|interval| TIMES_STEADIER * ((interval - period).abs() + 1.0) < unevenness);
        if followers.len() >= FEWEST && 5 * on_time.count() >= 4 * (followers.len() - 1) {
            for job in followers {
                (self.found[*job].at, self.found[*job].gap) = (Some(self.jobs[*job].submit), 0);
            }
        }
    }

    /// A query's later jobs wait for the shuffles that they read, and for the broadcasts and subqueries so far.
    fn within(
        &mut self,
        action: &Action,
        producers: &IdVec<JobIndex, Vec<JobIndex>>,
        is_map_stage: impl Fn(JobIndex) -> bool,
    ) {
        let jobs = self.jobs;
        let all = Ends::of(jobs, action.jobs.iter().copied());
        let results = Ends::of(jobs, action.jobs.iter().copied().filter(|job| !is_map_stage(*job)));
        for &job in &action.jobs[1..] {
            let now = jobs[job].submit;
            let is_awaited = |other: &&JobIndex| {
                **other < job
                    && !jobs[**other].unfinished
                    && jobs[**other].origin.query == jobs[job].origin.query
                    && jobs[**other].end <= now + STAMP_LAG
            };
            let mut after = results.before(job, jobs);
            after.extend(producers[job].iter().filter(is_awaited));
            let since = after.iter().map(|other| jobs[*other].end).fold(jobs[action.jobs[0]].submit, Ms::max);
            if now.saturating_sub(since) > PROMPT {
                // A long pause that another stage's end cut short: the query was planned anew.
                after.extend(all.before(job, jobs).first());
            }
            self.found[job] =
                if after.is_empty() { self.beside(job, action.jobs[0]) } else { self.following(job, after) };
        }
    }

    fn following(&self, job: JobIndex, mut after: Vec<JobIndex>) -> Arrival {
        after.retain(|other| *other < job);
        after.sort_unstable();
        after.dedup();
        let submit = self.jobs[job].submit;
        match after.iter().map(|other| self.jobs[*other].end).max() {
            Some(end) => Arrival { at: None, after, gap: submit.saturating_sub(end) },
            None => Arrival { at: Some(submit), ..Arrival::default() },
        }
    }

    /// On a clock that was started by whatever started `other`.
    fn beside(&self, job: JobIndex, other: JobIndex) -> Arrival {
        let Arrival { at, after, .. } = &self.found[other];
        self.following(job, if at.is_some() { Vec::new() } else { after.clone() })
    }
}
