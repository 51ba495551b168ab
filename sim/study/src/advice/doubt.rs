//! How far a real rerun of a log may be from what a remedy's simulation gave.

use stagesim_engine::Catalogue;
use stagesim_model::{Change, Metric, Ms};
use stagesim_spec::{Doubt, resolve_leaning};

use super::judge::Yardstick;
use super::{Case, Remedy};
use crate::{range, run_times};

impl Case<'_> {
    /// The range around `after`, which is the remedy's time by `stick`. `None` unless the run is a log's.
    ///
    /// A job's time, and a run with an edited program, are taken to be as uncertain as the unedited run's busy time.
    pub(super) fn likely(&self, stick: Yardstick, remedy: &Remedy, after: f64) -> Option<[Ms; 2]> {
        let replayed = self.replayed?;
        let changes = [remedy.changes.clone(), Vec::from_iter(self.larger_machine(remedy))].concat();
        let model = self.setup.vary(&self.base, &changes).ok()?;
        let times = run_times(&model, &self.setup.simulate(&model).ok()?);
        let range = range(self.setup, &changes, (&model, times), replayed).ok()??;
        let (ends, middle) = match stick {
            Yardstick::Run(Metric::Makespan) if remedy.edit.is_none() => (range.makespan, times.makespan),
            Yardstick::Run(Metric::Makespan) => {
                let idle = (times.makespan - times.busy) as f64;
                let busy = (after - idle).max(0.0) / times.busy.max(1) as f64;
                return Some(range.busy.map(|end| (idle.min(after) + end as f64 * busy).round() as Ms));
            }
            _ => (range.busy, times.busy),
        };
        Some(ends.map(|end| (end as f64 * after / middle.max(1) as f64).round() as Ms))
    }

    /// More threads in local mode are advised for a machine that has the cores, so its cores are not in doubt.
    fn larger_machine(&self, remedy: &Remedy) -> Option<Change> {
        let is_known = self.setup.spec.log.as_ref()?.estimates.host_cores.is_some()
            || self.setup.changes.iter().any(|change| matches!(change, Change::HostCores(_)));
        let is_more = |cores: &u32| self.model.cluster.executors.iter().all(|executor| executor.cores < *cores);
        remedy.changes.iter().find_map(Change::cores).filter(|cores| !is_known && is_more(cores)).map(Change::HostCores)
    }

    /// Whether the run would be much slower with the remedy if the cache or the tasks need more memory than estimated.
    pub(super) fn nears_memory_cliff(&self, remedy: &Remedy) -> bool {
        const CLIFF: f64 = 1.1;
        let (spec, settings) = (self.setup.spec, [self.setup.changes, &remedy.changes].concat());
        let busy = |lean| {
            let model = resolve_leaning(spec, &settings, self.setup.seed, self.setup.policies.infos(), lean).ok()?;
            Some(run_times(&model, &self.setup.simulate(&model).ok()?).busy as f64)
        };
        let mut leans = spec.leans(&settings);
        leans.retain(|lean| lean.upwards && matches!(lean.doubt, Doubt::CacheSize | Doubt::TaskMemory));
        let expected = (!leans.is_empty()).then(|| busy(None)).flatten();
        expected.is_some_and(|expected| leans.into_iter().any(|lean| busy(Some(lean)) > Some(expected * CLIFF)))
    }
}
