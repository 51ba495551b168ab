//! What would let one application finish sooner. Each remedy follows from what it waited for, and is simulated.

use stagesim_model::shared::{AppId, Manager, Obstacle, OrderingPolicy};
use stagesim_model::{Change, Key, Ms, Problem, limits};
use stagesim_spec::shared::{Moment, QueueSetting, SharedChange};

use super::{Forecast, Forecaster, OnSharedProgress, SharedProgress, SharedRun};

/// A remedy must save this much of the application's time.
const WORTHWHILE: f64 = 0.03;
const MOST_REMEDIES: usize = 4;
/// What a queue's application masters are allowed when their limit is in the way.
const MASTER_SHARE: f64 = 0.5;

#[derive(Clone, Debug)]
pub struct Remedy {
    pub change: SharedChange,
    pub forecast: Forecast,
    /// The application's position in that forecast.
    pub application: usize,
}

impl SharedRun {
    /// How much longer it takes than with the cluster to itself.
    pub fn delay(&self, application: AppId) -> Ms {
        let own = &self.applications[application];
        own.duration().zip(own.alone).map_or(0, |(shared, alone)| shared.saturating_sub(alone))
    }
}

impl Forecaster<'_> {
    /// For the application at this position of `run`, which is the spec's own. The earliest finish comes first.
    pub fn remedies(
        &self,
        run: &SharedRun,
        application: usize,
        progress: OnSharedProgress,
    ) -> Result<Vec<Remedy>, Problem> {
        let now = Self::bare(self.spec.clone(), run).central.applications[application];
        let enough = if now.finish.is_finite() { now.finish - WORTHWHILE * now.time().max(1.0) } else { f64::MAX };
        let (name, mut candidates) = (&self.spec.applications[application].name, Vec::new());
        for blocked in waited_for(run, AppId(application as u32)) {
            for change in self.candidates(run, blocked) {
                if !candidates.contains(&change) {
                    candidates.push(change);
                }
            }
        }
        let work = |change: SharedChange| {
            let spec = self.spec.changed(std::slice::from_ref(&change)).ok()?;
            let application = spec.applications.iter().position(|it| it.name == *name)?;
            let quick = Self::bare(spec.clone(), &self.quick_run(&spec).ok()?);
            (quick.central.applications[application].finish <= enough).then_some(())?;
            Some(Remedy { change, forecast: self.forecast_here(spec, 1).ok()?, application })
        };
        let (mut remedies, mut done, total) = (Vec::new(), 0, Some(candidates.len() as u64));
        self.workers.stream(candidates.into_iter(), work, |remedy| {
            done += 1;
            progress(SharedProgress::Runs { done, total });
            remedies.extend(remedy);
            self.check_cancelled()
        })?;
        // One that breaks no other deadline is worth more than a quicker one that does.
        let rank = |remedy: &Remedy| {
            let courses = &remedy.forecast.central.applications;
            (
                courses.iter().filter(|it| it.margin().is_some_and(|margin| margin < 0.0)).count(),
                courses[remedy.application].finish,
            )
        };
        remedies.sort_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)));
        remedies.truncate(MOST_REMEDIES);
        Ok(remedies)
    }

    fn candidates(&self, run: &SharedRun, id: AppId) -> Vec<SharedChange> {
        let (own, manager) = (&run.applications[id], &self.spec.cluster.manager);
        let of_queue = |queue: &String, setting| SharedChange::Queue { queue: queue.clone(), setting };
        let cap = |name: &String, cores: u32| SharedChange::Setting {
            application: Some(name.clone()),
            change: Change::set(Key::MaxCores, cores.max(1)),
        };
        let hosts = self.spec.host_count();
        let mut changes = vec![SharedChange::Hosts((hosts + hosts.div_ceil(2)).clamp(1, limits::HOSTS))];
        changes.extend(run.trace.applications[id].waits.iter().filter_map(|waiting| match &waiting.wait.obstacle {
            Obstacle::QueueMaximum { queue, .. } => Some(of_queue(queue, QueueSetting::MaximumCapacity(100.0))),
            Obstacle::UserLimit { queue, .. } => Some(of_queue(queue, QueueSetting::UserLimitFactor(None))),
            Obstacle::ApplicationMasterLimit { queue, .. } => {
                Some(of_queue(queue, QueueSetting::ApplicationMasterShare(MASTER_SHARE)))
            }
            Obstacle::Quota { namespace } => doubled_quota(manager, namespace).map(|it| of_queue(namespace, it)),
            Obstacle::CoresMax { cores } => Some(cap(&own.name, cores.saturating_mul(2))),
            _ => None,
        }));
        changes.dedup();
        let Some(holder) = run.holders(id).first().map(|holder| &run.applications[holder.application]) else {
            return changes;
        };
        changes.extend(match manager {
            Manager::Standalone(_) => Some(cap(&holder.name, (holder.peak_cores / 2.0) as u32)),
            Manager::Yarn(_) if holder.queue == own.queue => {
                Some(of_queue(&own.queue, QueueSetting::Ordering(OrderingPolicy::Fair)))
            }
            Manager::Yarn(_) => Some(SharedChange::Preemption(true)),
            Manager::Kubernetes(_) => None,
        });
        // The holder starts when this one would have ended by itself.
        changes.extend(own.submit.zip(own.alone).map(|(submit, alone)| SharedChange::Start {
            application: holder.name.clone(),
            at: self.round_moment(submit + alone),
        }));
        changes
    }

    /// At or soon after the instant, as a person would set it.
    fn round_moment(&self, instant: u64) -> Moment {
        let step = if instant < 600_000 { 1000 } else { 60_000 };
        let instant = instant.next_multiple_of(step);
        let clock = self.spec.clock.filter(|_| instant < stagesim_spec::shared::time::DAY);
        let of_day = |clock: u64| (clock + instant).next_multiple_of(step) % stagesim_spec::shared::time::DAY;
        clock.map_or(Moment::Elapsed(instant), |clock| Moment::Clock(of_day(clock)))
    }
}

fn doubled_quota(manager: &Manager, name: &str) -> Option<QueueSetting> {
    let Manager::Kubernetes(kubernetes) = manager else { return None };
    let namespace = kubernetes.namespaces.iter().find(|namespace| namespace.name == name)?;
    (namespace.cores.map(|cores| QueueSetting::QuotaCores(2.0 * cores)))
        .or(namespace.memory.map(|bytes| QueueSetting::QuotaMemory(bytes.saturating_mul(2))))
        .or(namespace.pods.map(|pods| QueueSetting::QuotaPods(pods.saturating_mul(2))))
}

/// The application, the one whose end let it be submitted, and so on, as far as is worth telling.
pub fn waited_for(run: &SharedRun, application: AppId) -> Vec<AppId> {
    const LONGEST: usize = 5;
    let before = |id: &AppId| {
        let (given, end) =
            (&run.model.applications[*id], |id: &AppId| run.applications[*id].finish.unwrap_or(u64::MAX));
        given.after.iter().copied().max_by_key(end).filter(|last| end(last).saturating_add(given.gap) > given.at)
    };
    std::iter::successors(Some(application), before).take(LONGEST).collect()
}
