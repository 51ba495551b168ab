//! Spark on Kubernetes. Each driver creates pods in batches, its namespace's quota admits them, and kube-scheduler
//! places them in the order of their creation. A pod that fits nowhere stays pending, and holds up no other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::{DEFAULT_QUEUE, Kubernetes, Namespace, Obstacle, Resources, Role, Scoring, Wait};
use stagesim_model::{HostId, Ms};

use super::Scheduler;
use super::hosts::{Hosts, Room};
use super::ledger::{App, Ledger, Request, Turn};

/// What counts against a quota. Pending pods do.
#[derive(Clone, Copy, Default)]
struct Usage {
    requests: Resources,
    pods: u64,
}

#[derive(Clone)]
struct Quota {
    namespace: String,
    hard: Usage,
    used: Usage,
}

/// One application's pods.
#[derive(Clone, Default)]
struct Pods {
    quota: Option<usize>,
    charged: Usage,
    /// Its keys in [`KubeScheduler::pending`], oldest first.
    batches: Vec<u64>,
    next_batch: Ms,
}

#[derive(Clone)]
pub(super) struct KubeScheduler {
    scoring: Scoring,
    quotas: Vec<Quota>,
    apps: BTreeMap<Turn, Pods>,
    /// Pods without a node, in the order of creation.
    pending: BTreeMap<u64, (Turn, Request)>,
    batches_so_far: u64,
    /// The drivers that have pods to create, and from when they may.
    creating: BTreeSet<(Ms, Turn)>,
    /// For each quota, the drivers that it has turned down since it last had more room.
    refused: Vec<BTreeSet<Turn>>,
}

impl Quota {
    fn new(namespace: &Namespace) -> Self {
        let millicores = namespace.cores.map_or(u64::MAX, |cores| (cores * 1000.0).round() as u64);
        let requests = Resources { millicores, memory: namespace.memory.unwrap_or(u64::MAX) };
        let hard = Usage { requests, pods: namespace.pods.map_or(u64::MAX, u64::from) };
        Self { namespace: namespace.name.clone(), hard, used: Usage::default() }
    }

    /// How many more such pods it admits beside `used`.
    fn admits(&self, used: Usage, asks: Resources) -> u64 {
        asks.count_in(self.hard.requests - used.requests).min(self.hard.pods.saturating_sub(used.pods))
    }

    fn refusal(&self, used: Usage, asks: Resources) -> Option<Obstacle> {
        (self.admits(used, asks) == 0).then(|| Obstacle::Quota { namespace: self.namespace.clone() })
    }
}

impl KubeScheduler {
    pub(super) fn new(settings: &Kubernetes) -> Self {
        Self {
            scoring: settings.scoring,
            quotas: settings.namespaces.iter().map(Quota::new).collect(),
            apps: BTreeMap::new(),
            pending: BTreeMap::new(),
            batches_so_far: 0,
            creating: BTreeSet::new(),
            refused: vec![BTreeSet::new(); settings.namespaces.len()],
        }
    }

    fn quota_of(&self, turn: Turn) -> Option<&Quota> {
        Some(&self.quotas[self.apps[&turn].quota?])
    }

    fn pending_of(&self, turn: Turn) -> impl Iterator<Item = Request> {
        self.apps[&turn].batches.iter().map(|batch| self.pending[batch].1)
    }

    fn pending_count(&self, turn: Turn, role: Role) -> u32 {
        self.pending_of(turn).filter(|pods| pods.role == role).map(|pods| pods.count).sum()
    }

    /// What the driver would create next, if it were time and the quota allowed.
    fn next_batches(&self, app: &App, turn: Turn) -> Vec<Request> {
        let batches = app.submission.batches;
        let mut slots = batches.max_pending.saturating_sub(self.pending_of(turn).map(|pods| pods.count).sum());
        let sized = app.requests().map(|request| {
            let count = (request.count - self.pending_count(turn, request.role)).min(batches.size).min(slots);
            slots -= count;
            Request { count, ..request }
        });
        sized.filter(|request| request.count > 0).collect()
    }

    fn create(&mut self, ledger: &Ledger, turn: Turn, pods: Request) {
        self.pending.insert(self.batches_so_far, (turn, pods));
        self.apps.entry(turn).or_default().batches.push(self.batches_so_far);
        self.batches_so_far += 1;
        self.charge(ledger, turn);
    }

    /// `ExecutorPodsAllocator`.
    fn create_due_batches(&mut self, ledger: &Ledger) {
        while let Some((_, turn)) = self.creating.first().copied().filter(|(time, _)| *time <= ledger.now) {
            self.creating.pop_first();
            let (app, before) = (&ledger.apps[turn], self.batches_so_far);
            for batch in self.next_batches(app, turn) {
                let admitted = self.quota_of(turn).map_or(u64::MAX, |quota| quota.admits(quota.used, batch.asks));
                if admitted > 0 {
                    self.create(ledger, turn, Request { count: admitted.min(batch.count.into()) as u32, ..batch });
                }
            }
            let pods = self.apps.entry(turn).or_default();
            if self.batches_so_far > before {
                pods.next_batch = ledger.now + app.submission.batches.delay.max(1);
                self.plan_next_batch(ledger, turn);
            } else if let Some(quota) = pods.quota {
                self.refused[quota].insert(turn);
            }
        }
    }

    fn plan_next_batch(&mut self, ledger: &Ledger, turn: Turn) {
        let entry = (self.apps[&turn].next_batch, turn);
        if self.next_batches(&ledger.apps[turn], turn).is_empty() {
            self.creating.remove(&entry);
        } else {
            self.creating.insert(entry);
        }
    }

    /// Brings the quota up to date with the application's pods.
    fn charge(&mut self, ledger: &Ledger, turn: Turn) {
        let (app, Some(index)) = (&ledger.apps[turn], self.apps[&turn].quota) else { return };
        let held = Usage { requests: app.holds, pods: app.grants.len() as u64 };
        let now = self.pending_of(turn).fold(held, |sum, Request { asks, count, .. }| Usage {
            requests: sum.requests + asks.times(count.into()),
            pods: sum.pods + u64::from(count),
        });
        let before = std::mem::replace(&mut self.apps.entry(turn).or_default().charged, now);
        let used = &mut self.quotas[index].used;
        *used = Usage {
            requests: used.requests - before.requests + now.requests,
            pods: used.pods - before.pods + now.pods,
        };
        if now.pods < before.pods {
            let again = std::mem::take(&mut self.refused[index]).into_iter();
            self.creating.extend(again.filter_map(|turn| Some((self.apps.get(&turn)?.next_batch, turn))));
        }
    }

    /// Takes `count` pods out of a batch of pending ones.
    fn shrink(&mut self, batch: u64, count: u32) {
        let Some((turn, pods)) = self.pending.get_mut(&batch) else { return };
        pods.count -= count;
        if pods.count == 0 {
            self.apps.entry(*turn).or_default().batches.retain(|other| *other != batch);
            self.pending.remove(&batch);
        }
    }

    fn place_pending_pods(&mut self, ledger: &mut Ledger) {
        let mut from = 0;
        while !ledger.is_full()
            && let Some((&batch, &(turn, pods))) = self.pending.range(from..).next()
        {
            match self.best_node(&ledger.hosts, pods.asks) {
                Some(node) => {
                    self.shrink(batch, 1);
                    ledger.grant(turn, pods.role, node);
                    self.plan_next_batch(ledger, turn);
                }
                None => from = batch + 1,
            }
        }
    }

    /// kube-scheduler draws among equal scores. Here the first listed wins.
    fn best_node(&self, hosts: &Hosts, asks: Resources) -> Option<HostId> {
        let scored = hosts.with_room(asks).map(|(room, nodes)| (Reverse(self.score(room, asks)), nodes.first()));
        scored.min()?.1.copied()
    }

    /// The sum of `NodeResourcesFit` and `NodeResourcesBalancedAllocation`, each from 0 to 100 with the pod counted in.
    fn score(&self, Room { free, size }: Room, asks: Resources) -> u64 {
        let (left, taken) = (free - asks, size - free + asks);
        let scored = if self.scoring == Scoring::LeastAllocated { left } else { taken };
        let percents = scored.zip(size, |part, whole| part * 100 / whole.max(1));
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let imbalance = (share(taken.millicores, size.millicores) - share(taken.memory, size.memory)).abs() / 2.0;
        (percents.millicores + percents.memory) / 2 + ((1.0 - imbalance) * 100.0) as u64
    }
}

impl Scheduler for KubeScheduler {
    fn submit(&mut self, ledger: &mut Ledger, turn: Turn) -> Result<(), Wait> {
        let app = &ledger.apps[turn];
        let namespace = app.submission.queue.as_deref().unwrap_or(DEFAULT_QUEUE);
        let index = self.quotas.iter().position(|quota| quota.namespace == namespace);
        // The API server refuses a pod past the quota, and spark-submit does not try again.
        if let Some((driver, quota)) = app.driver_request().zip(index.map(|index| &self.quotas[index]))
            && let Some(refusal) = quota.refusal(quota.used, driver.asks)
        {
            return Err(driver.stopped_by(refusal));
        }
        self.apps.insert(turn, Pods { quota: index, ..Pods::default() });
        match app.driver_request() {
            Some(driver) => self.create(ledger, turn, driver),
            None => ledger.admit(turn, None),
        }
        Ok(())
    }

    fn update(&mut self, ledger: &Ledger, turn: Turn) {
        let app = &ledger.apps[turn];
        for batch in self.apps[&turn].batches.clone().into_iter().rev() {
            let pods = self.pending[&batch].1;
            let wanted = app.requests().find(|request| request.role == pods.role).map_or(0, |request| request.count);
            self.shrink(batch, self.pending_count(turn, pods.role).saturating_sub(wanted).min(pods.count));
        }
        self.charge(ledger, turn);
        self.plan_next_batch(ledger, turn);
        if app.is_over {
            self.apps.remove(&turn);
        }
    }

    fn schedule(&mut self, ledger: &mut Ledger) {
        self.create_due_batches(ledger);
        self.place_pending_pods(ledger);
    }

    fn next_timer(&self) -> Option<Ms> {
        self.creating.first().map(|(time, _)| *time)
    }

    fn limit(&self, _: &Ledger, turn: Turn, request: Request) -> Option<Obstacle> {
        let refusal = || self.quota_of(turn).and_then(|quota| quota.refusal(quota.used, request.asks));
        self.apps[&turn].batches.is_empty().then(|| refusal().unwrap_or(Obstacle::NextBatch))
    }

    fn limit_alone(&self, _: &Ledger, turn: Turn, request: Request, held: Resources) -> Option<Obstacle> {
        self.quota_of(turn)?.refusal(Usage { requests: held, pods: (held != Resources::NONE).into() }, request.asks)
    }

    fn unplaced(&self, _: &Ledger) -> Vec<(Resources, u32)> {
        self.pending.values().map(|(_, pods)| (pods.asks, pods.count)).collect()
    }
}
