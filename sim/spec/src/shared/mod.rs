//! Many applications on one cluster, and the changes that can be laid over them.

mod change;
mod hosts;
mod measure;
mod queues;
pub mod time;

use std::sync::Arc;

pub use change::SharedChange;
pub use hosts::memory as host_memory;
pub use measure::{SharedBound, SharedMeasure, SharedMetric, SharedScope};
pub use queues::QueueSetting;
use stagesim_model::shared::SharedCluster;
use stagesim_model::{Change, Ms, Prices, Problem};
pub use time::{Deadline, Moment};

use crate::Spec;

/// Everything that is known of a cluster and the applications that share it.
#[derive(Clone, Debug, Default)]
pub struct SharedSpec {
    pub cluster: SharedCluster,
    /// The text of the `capacity-scheduler.xml` that the queues come from, so that advice can be written into it.
    pub scheduler_file: Option<Arc<str>>,
    /// In the order given.
    pub applications: Vec<ApplicationSpec>,
    pub seed: u64,
    /// The time of day at time zero, if times are told by the clock.
    pub clock: Option<Ms>,
    pub prices: Option<Prices>,
    pub question: Arc<SharedQuestion>,
}

#[derive(Clone, Debug)]
pub struct ApplicationSpec {
    /// No other application has it. The arrivals of a template are `NAME#1`, `NAME#2`, ...
    pub name: String,
    /// As it was given. Empty if the application is written in the shared scenario itself.
    pub file: String,
    pub spec: Spec,
    /// Its own, the weakest first.
    pub settings: Vec<Change>,
    /// The queue on YARN, or the namespace on Kubernetes. `None` leaves it to the application's Spark keys.
    pub queue: Option<String>,
    pub user: Option<String>,
    /// It is submitted at `at`, and not before `gap` has passed since all of `after` ended.
    pub at: Ms,
    /// Positions in [`SharedSpec::applications`].
    pub after: Vec<usize>,
    pub gap: Ms,
    pub deadline: Option<Deadline>,
    /// Multiplies the time of its tasks. A range is made of runs in which it is not 1.
    pub stretch: f64,
}

/// What a shared scenario asks: the variants to compare, and the results that it expects.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedQuestion {
    pub text: Option<String>,
    /// With `grid` as well, each is crossed with it.
    pub variants: Vec<SharedVariant>,
    /// One list of alternatives for each varied key.
    pub grid: Vec<Vec<SharedChange>>,
    pub seeds: Option<u32>,
    pub by: Option<SharedMeasure>,
    pub expectations: Vec<SharedBound>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedVariant {
    pub name: String,
    pub changes: Vec<SharedChange>,
}

impl ApplicationSpec {
    /// One that is submitted at time zero, with no settings of its own.
    pub fn new(name: String, file: String, spec: Spec) -> Self {
        Self {
            name,
            file,
            spec,
            settings: Vec::new(),
            queue: None,
            user: None,
            at: 0,
            after: Vec::new(),
            gap: 0,
            deadline: None,
            stretch: 1.0,
        }
    }

    /// Its name without the number of its arrival.
    pub fn template(&self) -> &str {
        let numbered = self.name.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok());
        numbered.map_or(&self.name, |(template, _)| template)
    }

    /// Whether `name` is its own, its template's or its file's.
    pub fn is_called(&self, name: &str) -> bool {
        !name.is_empty() && [&self.name, self.template(), &self.file].contains(&name)
    }
}

impl SharedSpec {
    /// The positions of the applications that are called so. There is at least one.
    pub fn find(&self, name: &str) -> Result<Vec<usize>, Problem> {
        let found: Vec<usize> =
            (0..self.applications.len()).filter(|index| self.applications[*index].is_called(name)).collect();
        if found.is_empty() {
            let mut known: Vec<&str> = self.applications.iter().map(ApplicationSpec::template).collect();
            known.dedup();
            return Err(Problem::unknown("application", name, known));
        }
        Ok(found)
    }

    /// Whether any application comes from an event log, which makes every answer a prediction.
    pub fn has_logs(&self) -> bool {
        self.applications.iter().any(|application| application.spec.log.is_some())
    }
}
