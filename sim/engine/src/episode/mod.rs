//! A run in which an agent makes the scheduling decisions: the logic of the Gymnasium environment.
//!
//! `application/task_scheduler/steering.rs` says when the agent is asked, and what its choice does.

mod observation;

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{Cpus, Model, Ms, Problem};

pub use self::observation::{CLUSTER_COLUMNS, MOST_VALUE, Observation, STAGE_COLUMNS};
use crate::{Options, Policies, Simulation, StageId, TaskSetId, Trace};

/// A few milliseconds of work.
const EVENTS_BETWEEN_CHECKS: u32 = 1 << 14;

/// What an episode's rewards add up to, negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// Each job's time from its submission to its end, well or badly. Endless jobs are left out.
    JobTime,
    /// From the first submission to the last end of those jobs.
    Makespan,
}

#[derive(Clone, Copy, Debug)]
pub struct EpisodeOptions {
    /// The rows of an observation. At least 1.
    pub max_stages: usize,
    pub max_edges: usize,
    /// Whether work is shown at the scenario's true costs, and not as estimated from finished tasks.
    pub oracle: bool,
    pub objective: Objective,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// The agent has to choose. In a run that needs no decision, its first choice ends the episode.
    Running,
    Finished,
    /// The run can never finish, or has passed a limit.
    Stuck(Problem),
}

/// What came of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Minus the reward.
    pub cost_ms: u64,
    /// False if the row was outside the mask.
    pub was_valid: bool,
}

/// A clone goes on by itself.
#[derive(Clone)]
pub struct Episode {
    model: Arc<Model>,
    options: EpisodeOptions,
    simulation: Simulation,
    status: Status,
    /// The stages that are shown, by id, each with its task set if it can be chosen.
    rows: Vec<(StageId, Option<TaskSetId>)>,
    /// The cost of the steps so far.
    charged_ms: u64,
    /// The pools that submitted jobs have asked for, numbered in the order of their first use.
    pools: BTreeMap<String, u32>,
    /// By job id.
    pool_of_job: Vec<u32>,
}

/// Called now and then between two decisions. Its error leaves the episode stuck.
pub type Check<'a> = &'a mut dyn FnMut() -> Result<(), Problem>;

impl Episode {
    /// Runs up to the first decision. The error is for a run that gets stuck before it.
    pub fn new(model: Arc<Model>, policies: &Policies, options: EpisodeOptions, check: Check) -> Result<Self, Problem> {
        let mut simulation = Simulation::new(Arc::clone(&model), policies, Options::default())?;
        simulation.application_mut().steer(options.max_stages);
        let (rows, pools, pool_of_job) = Default::default();
        let status = Status::Running;
        let mut episode = Self { model, options, simulation, status, rows, charged_ms: 0, pools, pool_of_job };
        episode.run_to_decision(check)?;
        episode.take_stock();
        Ok(episode)
    }

    /// Lets the stage in `row` hold up to `cores`, and runs to the next decision. For a row outside the mask, the stage
    /// is the one of the mask that the scenario's own mode puts first. After the end it does nothing.
    pub fn step(&mut self, row: usize, cores: u32, check: Check) -> Step {
        let asked = self.rows.get(row).and_then(|(_, set)| *set);
        if self.status == Status::Running {
            let application = self.simulation.application_mut();
            let first = || application.choices().iter().copied().min_by(|a, b| application.pools().compare(*a, *b));
            if let Some(set) = asked.or_else(first) {
                application.choose(set, Cpus::whole(cores));
            }
            self.status = match self.run_to_decision(check) {
                Ok(true) => Status::Running,
                Ok(false) => Status::Finished,
                Err(problem) => Status::Stuck(problem),
            };
            self.take_stock();
        }
        Step { cost_ms: self.charge(), was_valid: asked.is_some() }
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    pub fn now(&self) -> Ms {
        self.simulation.now()
    }

    /// The attempts launched so far.
    pub fn tasks_launched(&self) -> usize {
        self.simulation.trace().tasks.len()
    }

    /// The names behind the column `pool`.
    pub fn pools(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.pools.keys().map(String::as_str).collect();
        names.sort_by_key(|name| self.pools[*name]);
        names
    }

    /// The names of the jobs submitted so far, by id.
    pub fn job_names(&self) -> impl Iterator<Item = &str> {
        self.simulation.trace().jobs.iter().map(|job| self.model.workload.jobs[job.spec].name.as_str())
    }

    /// The trace of a finished episode.
    pub fn trace(&self) -> Result<Trace, Problem> {
        match &self.status {
            Status::Finished => self.simulation.clone().finish(),
            Status::Running => Err(Problem::new("the episode has not ended", "step it until it terminates")),
            Status::Stuck(problem) => Err(problem.clone()),
        }
    }

    /// False if the run is over.
    fn run_to_decision(&mut self, check: Check) -> Result<bool, Problem> {
        loop {
            for _ in 0..EVENTS_BETWEEN_CHECKS {
                if !self.simulation.step()? {
                    return Ok(false);
                }
                if !self.simulation.application().choices().is_empty() {
                    return Ok(true);
                }
            }
            check()?;
        }
    }

    /// Takes in the jobs that came since the last decision, and settles the rows.
    fn take_stock(&mut self) {
        for run in self.simulation.trace().jobs.iter().skip(self.pool_of_job.len()) {
            let (name, next) = (self.model.workload.jobs[run.spec].pool(), self.pools.len() as u32);
            self.pool_of_job.push(*self.pools.entry(name.to_owned()).or_insert(next));
        }
        self.settle_rows();
    }

    /// What the objective has grown by since the last call.
    fn charge(&mut self) -> u64 {
        let clock = self.simulation.application().job_clock().at(self.now());
        let total = match self.options.objective {
            Objective::JobTime => clock.total_ms,
            Objective::Makespan => clock.makespan_ms,
        };
        total - std::mem::replace(&mut self.charged_ms, total)
    }
}
