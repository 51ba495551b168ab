//! What a Python policy sees.
//!
//! A view holds no data. Each attribute is read from the engine when it is asked for, so the engine learns what a rank
//! depends on, and asks again only when that changes. That is also why a view is of no use after the call.

use std::sync::atomic::{AtomicU64, Ordering};

use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use stagesim_engine as engine;

use super::Subject;
use crate::refused;

scoped_thread_local!(static CALL: for<'a> Call<'a>);

/// The question that this thread's policy is answering.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    is_oracle: bool,
    ticket: Ticket,
    cluster: engine::ClusterView<'a>,
    /// The one job, or those of the pool.
    jobs: &'a [engine::Claimant<'a>],
    stage: Option<engine::StageView<'a>>,
    pool: Option<&'a engine::Child<'a>>,
}

impl<'a> Call<'a> {
    pub(super) fn for_stage<T>(stage: engine::StageView<'_>, is_oracle: bool, ask: impl FnOnce(StageView) -> T) -> T {
        let jobs = [stage.job()];
        let call = Call { stage: Some(stage), ..Call::new(jobs[0].cluster(), &jobs, is_oracle) };
        CALL.set(call, || ask(StageView { job: call.job(0), id: stage.id() }))
    }

    pub(super) fn for_job<T>(job: engine::Claimant<'_>, is_oracle: bool, ask: impl FnOnce(JobView) -> T) -> T {
        let jobs = [job];
        let call = Call::new(job.cluster(), &jobs, is_oracle);
        CALL.set(call, || ask(call.job(0)))
    }

    pub(super) fn for_pool<T>(pool: &engine::Child<'_>, is_oracle: bool, ask: impl FnOnce(PoolView) -> T) -> T {
        let jobs: Vec<_> = pool.jobs().collect();
        let call = Call { pool: Some(pool), ..Call::new(pool.cluster(), &jobs, is_oracle) };
        CALL.set(call, || ask(PoolView(call.ticket)))
    }

    fn new(cluster: engine::ClusterView<'a>, jobs: &'a [engine::Claimant<'a>], is_oracle: bool) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let ticket = Ticket(CALLS.fetch_add(1, Ordering::Relaxed));
        Self { is_oracle, ticket, cluster, jobs, stage: None, pool: None }
    }

    fn job(&self, nth: usize) -> JobView {
        JobView { ticket: self.ticket, nth }
    }
}

/// Tells one call from every other.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Ticket(u64);

impl Ticket {
    fn read<T>(self, read: impl FnOnce(Call<'_>) -> T) -> PyResult<T> {
        let value = CALL.is_set().then(|| CALL.with(|call| (call.ticket == self).then(|| read(call)))).flatten();
        value.ok_or_else(|| {
            refused("a view was read after the call that it was given to; keep its numbers, not the view")
        })
    }

    fn check_oracle(self, attribute: &str, instead: &str) -> PyResult<()> {
        let fix = "set `oracle = True` in the policy's class";
        match self.read(|call| call.is_oracle)? {
            true => Ok(()),
            false => Err(refused(format!("`{attribute}` tells the future; read `{instead}`, or {fix}"))),
        }
    }
}

fn shown(subject: &dyn Subject) -> String {
    format!("<{}>", subject.words())
}

const EXPIRED: &str = "a view of a call that has returned";

/// A stage that a job has to run: finished, runnable, or waiting for its parents. Times are milliseconds.
#[pyclass(frozen, module = "stagesim")]
#[derive(Clone, Copy)]
pub(super) struct StageView {
    job: JobView,
    id: u32,
}

impl StageView {
    fn read<T>(&self, read: impl FnOnce(engine::StageView<'_>) -> T) -> PyResult<T> {
        self.job.ticket.read(|call| {
            let own = call.stage.filter(|stage| stage.id() == self.id);
            read(own.or_else(|| call.jobs[self.job.nth].stage(self.id)).expect("a view is made of the job's stages"))
        })
    }
}

impl Subject for StageView {
    fn words(&self) -> String {
        self.read(|stage| format!("stage {} of job `{}`", self.id, stage.job().name())).unwrap_or(EXPIRED.into())
    }
}

#[pymethods]
impl StageView {
    /// Spark's stage id.
    #[getter]
    fn id(&self) -> u32 {
        self.id
    }

    /// The name of its last RDD.
    #[getter]
    fn name(&self) -> PyResult<String> {
        self.read(|stage| stage.name().to_owned())
    }

    /// Its job. Of several that share it, the one that gives it its FIFO priority.
    #[getter]
    fn job(&self) -> JobView {
        self.job
    }

    /// The time, the cores and the number of jobs.
    #[getter]
    fn cluster(&self) -> ClusterView {
        self.job.cluster()
    }

    /// The job's stages whose output it reads.
    #[getter]
    fn parents(&self) -> PyResult<Vec<Self>> {
        self.read(|stage| self.job.views(stage.parents()))
    }

    /// The job's stages that read its output.
    #[getter]
    fn children(&self) -> PyResult<Vec<Self>> {
        self.read(|stage| self.job.views(stage.children()))
    }

    /// All its tasks.
    #[getter]
    fn tasks(&self) -> PyResult<u32> {
        self.read(|stage| stage.tasks())
    }

    /// Its tasks that have yet to succeed, the running ones included.
    #[getter]
    fn unfinished_tasks(&self) -> PyResult<u32> {
        self.read(|stage| stage.unfinished_tasks())
    }

    /// The tasks that it could launch now. There are none until its parents have finished.
    #[getter]
    fn waiting_tasks(&self) -> PyResult<u32> {
        self.read(|stage| stage.waiting_tasks())
    }

    /// Its running task attempts.
    #[getter]
    fn running_tasks(&self) -> PyResult<u32> {
        self.read(|stage| stage.running_tasks())
    }

    /// The cores that they hold.
    #[getter]
    fn running_cores(&self) -> PyResult<f64> {
        self.read(|stage| stage.running_cpus())
    }

    /// The cores that one task holds.
    #[getter]
    fn task_cores(&self) -> PyResult<f64> {
        self.read(|stage| stage.task_cpus())
    }

    /// How long it has had tasks waiting and launched none.
    #[getter]
    fn waited_ms(&self) -> PyResult<u64> {
        self.read(|stage| stage.waited_ms())
    }

    /// How long a task will take, going by tasks that have succeeded and nothing else.
    ///
    /// It is the mean of the stage's own. Failing that, it is the mean of the same stage in earlier jobs of the same
    /// name, then of all finished stages, and then one second.
    #[getter]
    fn estimated_task_ms(&self) -> PyResult<f64> {
        self.read(|stage| stage.estimated_task_ms())
    }

    /// `unfinished_tasks` times `estimated_task_ms`.
    #[getter]
    fn estimated_work_ms(&self) -> PyResult<f64> {
        self.read(|stage| stage.estimated_work_ms())
    }

    /// For an oracle: the mean cost of its tasks in the scenario, without what is wholly cached.
    #[getter]
    fn true_task_ms(&self) -> PyResult<f64> {
        self.job.ticket.check_oracle("true_task_ms", "estimated_task_ms")?;
        self.read(|stage| stage.true_task_ms())
    }

    /// For an oracle: the cost of each partition in the scenario, if nothing is cached.
    #[getter]
    fn true_task_times_ms(&self) -> PyResult<Vec<u64>> {
        self.job.ticket.check_oracle("true_task_times_ms", "estimated_task_ms")?;
        self.read(|stage| stage.true_task_times_ms())
    }

    fn __repr__(&self) -> String {
        shown(self)
    }
}

/// A job that has been submitted. Times are milliseconds.
#[pyclass(frozen, module = "stagesim")]
#[derive(Clone, Copy)]
pub(super) struct JobView {
    ticket: Ticket,
    nth: usize,
}

impl JobView {
    fn read<T>(&self, read: impl FnOnce(engine::Claimant<'_>) -> T) -> PyResult<T> {
        self.ticket.read(|call| read(call.jobs[self.nth]))
    }

    fn views<'a>(self, stages: impl Iterator<Item = engine::StageView<'a>>) -> Vec<StageView> {
        stages.map(|stage| StageView { job: self, id: stage.id() }).collect()
    }
}

impl Subject for JobView {
    fn words(&self) -> String {
        self.read(|job| format!("job `{}`", job.name())).unwrap_or(EXPIRED.into())
    }
}

#[pymethods]
impl JobView {
    /// Spark's job id: jobs count from 0 in the order of submission.
    #[getter]
    fn id(&self) -> PyResult<u32> {
        self.read(|job| job.id())
    }

    /// Its name in the scenario.
    #[getter]
    fn name(&self) -> PyResult<String> {
        self.read(|job| job.name().to_owned())
    }

    /// The name of the pool that it asks for.
    #[getter]
    fn pool(&self) -> PyResult<String> {
        self.read(|job| job.pool().to_owned())
    }

    /// Who sent its statement, in the log of a Thrift or Connect server. Otherwise `None`.
    #[getter]
    fn user(&self) -> PyResult<Option<String>> {
        self.read(|job| job.user().map(str::to_owned))
    }

    /// The time, the cores and the number of jobs.
    #[getter]
    fn cluster(&self) -> ClusterView {
        ClusterView(self.ticket)
    }

    /// Its stage graph, parents before their children. Skipped stages are left out.
    #[getter]
    fn stages(&self) -> PyResult<Vec<StageView>> {
        self.read(|job| self.views(job.stages()))
    }

    /// When it was submitted.
    #[getter]
    fn submitted_ms(&self) -> PyResult<u64> {
        self.read(|job| job.submitted_ms())
    }

    /// The instant by which it should end, if it has a `deadline`.
    #[getter]
    fn deadline_ms(&self) -> PyResult<Option<u64>> {
        self.read(|job| job.deadline_ms())
    }

    /// The time since its last launch, or else its submission.
    #[getter]
    fn waited_ms(&self) -> PyResult<u64> {
        self.read(|job| job.waited_ms())
    }

    /// Its running task attempts.
    #[getter]
    fn running_tasks(&self) -> PyResult<u32> {
        self.read(|job| job.running_tasks())
    }

    /// The cores that they hold, which is what a cap limits.
    #[getter]
    fn running_cores(&self) -> PyResult<f64> {
        self.read(|job| job.running_cpus())
    }

    /// Its remaining work as far as the past can tell: the sum of its stages' `estimated_work_ms`.
    #[getter]
    fn estimated_work_ms(&self) -> PyResult<f64> {
        self.read(|job| job.estimated_work_ms())
    }

    /// For an oracle: its unfinished tasks, each at its stage's true mean cost. The built-in SRW ranks by it.
    #[getter]
    fn remaining_work_ms(&self) -> PyResult<f64> {
        self.ticket.check_oracle("remaining_work_ms", "estimated_work_ms")?;
        self.read(|job| job.remaining_work_ms())
    }

    /// A draw from the standard normal distribution that the seed and the job's name fix.
    #[getter]
    fn noise(&self) -> PyResult<f64> {
        self.read(|job| job.noise())
    }

    fn __repr__(&self) -> String {
        shown(self)
    }
}

/// A pool that holds a runnable stage.
#[pyclass(frozen, module = "stagesim")]
#[derive(Clone, Copy)]
pub(super) struct PoolView(Ticket);

impl PoolView {
    fn read<T>(&self, read: impl FnOnce(&engine::Child<'_>) -> T) -> PyResult<T> {
        self.0.read(|call| read(call.pool.expect("only a call for a pool makes its view")))
    }
}

impl Subject for PoolView {
    fn words(&self) -> String {
        self.name().map_or(EXPIRED.into(), |name| format!("pool `{name}`"))
    }
}

#[pymethods]
impl PoolView {
    /// Its name.
    #[getter]
    fn name(&self) -> PyResult<String> {
        self.read(|pool| pool.pool_name().unwrap_or_default().to_owned())
    }

    /// Its `weight`.
    #[getter]
    fn weight(&self) -> PyResult<u32> {
        self.read(|pool| pool.weight())
    }

    /// Its `minShare`.
    #[getter]
    fn min_share(&self) -> PyResult<u32> {
        self.read(|pool| pool.min_share())
    }

    /// The running task attempts of everything in it.
    #[getter]
    fn running_tasks(&self) -> PyResult<u32> {
        self.read(|pool| pool.running_tasks())
    }

    /// The cores that they hold.
    #[getter]
    fn running_cores(&self) -> PyResult<f64> {
        self.read(|pool| pool.running_cpus())
    }

    /// The jobs that have a stage under way in it, oldest first.
    #[getter]
    fn jobs(&self) -> PyResult<Vec<JobView>> {
        self.0.read(|call| (0..call.jobs.len()).map(|nth| call.job(nth)).collect())
    }

    /// The time, the cores and the number of jobs.
    #[getter]
    fn cluster(&self) -> ClusterView {
        ClusterView(self.0)
    }

    fn __repr__(&self) -> String {
        shown(self)
    }
}

/// The cluster at the start of the offer round.
#[pyclass(frozen, module = "stagesim")]
pub(super) struct ClusterView(Ticket);

#[pymethods]
impl ClusterView {
    /// The simulated time. A policy that reads it, or a `waited_ms`, is asked again at every instant, which is slower.
    #[getter]
    fn now_ms(&self) -> PyResult<u64> {
        self.0.read(|call| call.cluster.now_ms())
    }

    /// The cores of all executors that are there now.
    #[getter]
    fn live_cores(&self) -> PyResult<u64> {
        self.0.read(|call| call.cluster.live_cores())
    }

    /// Those of them that no task holds.
    #[getter]
    fn free_cores(&self) -> PyResult<f64> {
        self.0.read(|call| call.cluster.free_cores())
    }

    /// How many jobs have stages left to run.
    #[getter]
    fn active_jobs(&self) -> PyResult<u32> {
        self.0.read(|call| call.cluster.active_jobs())
    }

    /// For an oracle: the jobs that have not been submitted, earliest first.
    #[getter]
    fn coming_jobs(&self) -> PyResult<Vec<ComingJob>> {
        self.0.check_oracle("coming_jobs", "active_jobs")?;
        let view = |job: engine::ComingJob<'_>| ComingJob {
            name: job.name().to_owned(),
            pool: job.pool().to_owned(),
            earliest_ms: job.earliest_ms(),
            work_ms: job.work_ms(),
        };
        self.0.read(|call| call.cluster.coming_jobs().into_iter().map(view).collect())
    }
}

/// A job that has not been submitted. Unlike a view, it may be kept.
#[pyclass(frozen, get_all, module = "stagesim")]
pub(super) struct ComingJob {
    /// Its name in the scenario.
    name: String,
    /// The pool that it will ask for.
    pool: String,
    /// Its `at`. A job that comes after others also waits for them to end.
    earliest_ms: u64,
    /// The cost of all partitions of all its stages, if nothing is cached or skipped.
    work_ms: f64,
}

#[pymethods]
impl ComingJob {
    fn __deepcopy__<'py>(slf: Bound<'py, Self>, _memo: Bound<'py, PyAny>) -> Bound<'py, Self> {
        slf
    }
}
