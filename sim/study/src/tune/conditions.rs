//! What has to be true of the real cluster for chosen settings to give what was simulated.

use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{Key, Master, Metric, Model, RecordedExecutor};

use super::resources;
use super::space::Space;
use super::trial::Trial;
use crate::Setup;

pub(super) struct Choice<'a> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) space: &'a Space<'a>,
    /// The input as it stands, and with the chosen settings.
    pub(super) model: &'a Model,
    pub(super) tuned: &'a Model,
    pub(super) current: &'a Trial<'a>,
    pub(super) best: &'a Trial<'a>,
    /// The present settings on the fresh seeds.
    pub(super) before: &'a Trial<'a>,
    /// The log's replay on the fresh seeds, if `before` is of a cluster made anew instead.
    pub(super) replayed: Option<&'a Trial<'a>>,
}

impl Choice<'_> {
    pub(super) fn conditions(&self) -> Vec<String> {
        let (master, best, current) = (self.setup.spec.master(self.setup.changes), self.best, self.current);
        let mut found = Vec::from_iter(self.replayed.map(|replayed| {
            let [time, cost] = [Metric::AppTime, Metric::AppCoreHours].map(|metric| metric.show(replayed.mean(metric)));
            format!(
                "The figures before and after both assume that executors start on time and stay. In the log they did not, \
                 and the application took {time} and {cost} core-hours. No setting here prevents that."
            )
        }));
        if best.total_cores > current.total_cores {
            let owner = if master == Master::Local { "machine" } else { "cluster" };
            let edge = self.space.is_at_the_edge(&best.changes).then(|| {
                let limit = Metric::AppCoreHours.show(self.before.mean(Metric::AppCoreHours));
                format!(
                    " That is the most that the search tried. To keep the current size, add --keep executors,cores. To cap \
                     the cost, add --require 'app_core_hours<={limit}'."
                )
            });
            let (needed, now) = (counted(best.total_cores, "core"), current.total_cores);
            found.push(format!(
                "The {owner} must have {needed} free; the application uses {now} now.{}",
                edge.unwrap_or_default()
            ));
        }
        let width = |trial: &Trial| trial.total_cores / u64::from(trial.executors.max(1));
        found.extend(resources::memory_note(best, current));
        // Where the log shows the memory, it is simulated as it stands.
        if self.model.recording.is_some()
            && best.memory.is_none()
            && master != Master::Local
            && width(best) != width(current)
        {
            found.push(
                "Change spark.executor.memory in proportion to the cores, so that each task keeps as much memory."
                    .into(),
            );
        }
        if let Some(kind) = self
            .tuned
            .instance_type()
            .ok()
            .flatten()
            .filter(|_| self.tuned.instance_type() != self.model.instance_type())
        {
            found.push(format!(
                "Ask your cluster manager for hosts of type {}, since no Spark property chooses them. This assumes that tasks run as fast there as now.",
                kind.name
            ));
        }
        if master == Master::Databricks && self.space.size.of(&best.changes).is_some() {
            found.push(
                "On Databricks, set the number of workers (num_workers) in the cluster's settings, since no Spark property does that.".into(),
            );
        }
        if self.tuned.is_dynamic() && !self.model.releases_executors() && self.tuned.costs.executor_startup == 0 {
            found.push(
                "This assumes that new executors start at once. Real ones take seconds, so each burst of work will wait a little longer."
                    .into(),
            );
        }
        let timeout = self.tuned.conf.time(Key::IdleTimeout);
        let times_out = |executor: &RecordedExecutor| executor.early > timeout && executor.left != Some(0);
        let is_sooner = !self.model.releases_executors() || timeout < self.model.conf.time(Key::IdleTimeout);
        if self.tuned.is_dynamic()
            && is_sooner
            && self.model.recording.as_ref().is_some_and(|log| log.executors.iter().any(times_out))
        {
            found.push(format!(
                "The first job comes more than {} after the executors, so Spark would release them and the job would wait \
                 for new ones. The figures leave out both that saving and that wait.",
                show_duration(timeout)
            ));
        }
        found
    }
}
