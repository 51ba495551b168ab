//! `ProportionalCapacityPreemptionPolicy`. At each check it works out what each queue should have, and marks the newest
//! executors of those that have more. One that is still picked after the wait is killed.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::{Preemption, QueueId, Resources, Role, Yarn};
use stagesim_model::{IdVec, Ms};

use super::limits::{scaled, share_of};
use super::{CapacityScheduler, Stage};
use crate::cluster_manager::shared::ledger::Ledger;
use crate::cluster_manager::shared::{GrantId, Notice};

#[derive(Clone, Default)]
pub(super) struct Monitor {
    /// Checks that could change nothing are left out.
    pub next_check: Option<Ms>,
    last_check: Ms,
    /// When each was first picked.
    marked: BTreeMap<GrantId, Ms>,
    /// What the queues held before each kill, since applications or hosts last changed anything.
    tried: BTreeSet<Vec<Resources>>,
}

impl Monitor {
    pub(super) fn hear_news(&mut self) {
        self.tried.clear();
    }
}

/// A queue's standing in one resource.
#[derive(Clone, Copy)]
struct Claim {
    guaranteed: u64,
    /// What it holds and may not lose.
    least: u64,
    /// What it holds or could use.
    most: u64,
}

impl CapacityScheduler {
    /// Follows a round of scheduling.
    pub(super) fn preempt(&mut self, ledger: &mut Ledger) {
        let Some(settings) = self.settings.preemption.clone() else { return };
        let (now, interval) = (ledger.now, settings.interval.max(1));
        let mut next = Some(now.max(self.monitor.last_check + 1));
        if next == Some(now) && now.is_multiple_of(interval) && self.queues[Yarn::ROOT].asking > 0 {
            self.monitor.last_check = now;
            next = self.check(ledger, &settings);
        }
        let is_needed = self.queues[Yarn::ROOT].asking > 0;
        self.monitor.next_check = next.filter(|_| is_needed).map(|time| time.next_multiple_of(interval));
    }

    /// Says from when another check could do more, if nothing else changes.
    fn check(&mut self, ledger: &mut Ledger, settings: &Preemption) -> Option<Ms> {
        let (now, wait) = (ledger.now, settings.wait_before_kill);
        // The room that a kill frees can be of no use to the queue that waits, and go back. YARN would go on killing.
        let standing: Vec<Resources> = self.queues.iter().map(|queue| queue.crowd.used).collect();
        if self.monitor.tried.contains(&standing) {
            return None;
        }
        // YARN forgets a mark that has led to nothing for twice the wait.
        self.monitor.marked.retain(|_, since| now <= *since + 2 * wait + settings.interval);
        let (mut next_kill, mut has_killed) = (None::<Ms>, false);
        for id in self.pick(ledger, settings) {
            let since = *self.monitor.marked.entry(id).or_insert(now);
            let due = since + wait.max(1);
            if due > now {
                next_kill = Some(next_kill.map_or(due, |next| next.min(due)));
            } else if let Some((turn, grant)) = ledger.take_back(id) {
                ledger.notices.push(Notice::Preempted(grant));
                self.set_stage(ledger, turn, Stage::Active);
                has_killed = true;
            }
        }
        if has_killed {
            self.monitor.tried.insert(standing);
            self.allocate(ledger);
            return Some(now + 1);
        }
        next_kill
    }

    fn pick(&self, ledger: &Ledger, settings: &Preemption) -> Vec<GrantId> {
        let is_over = |queue: &QueueId| {
            let tolerated = scaled(self.limits.queues[*queue].guaranteed, 1.0 + settings.ignored_over_capacity);
            let can_lose = self.children[*queue].is_empty() && self.settings.queues[*queue].is_preemptable;
            can_lose && self.limits.exceeds(self.queues[*queue].crowd.used, tolerated)
        };
        let (mut ideal, mut excess) = (None, self.queues.map(|_| Resources::NONE));
        for queue in self.queues.ids().filter(is_over) {
            excess[queue] =
                self.queues[queue].crowd.used - ideal.get_or_insert_with(|| self.ideal_shares(ledger))[queue];
        }
        let all: Resources = excess.iter().copied().sum();
        if all == Resources::NONE {
            return Vec::new();
        }
        let mut allowance = scaled(self.limits.total, settings.total_per_round);
        let factor = settings.natural_termination_factor / share_of(all, allowance).max(1.0);
        let mut owed = excess.map(|excess| scaled(*excess, factor));

        // A queue keeps one executor. Otherwise two queues could take one container from each other for ever.
        let mut spare = self.queues.map(|_| -1i64);
        for (turn, member) in &self.members {
            spare[member.leaf] += ledger.apps[*turn].executors.iter().map(|kind| i64::from(kind.held)).sum::<i64>();
        }
        let mut picked = Vec::new();
        for (turn, member) in self.members.iter().rev() {
            for grant in ledger.apps[*turn].grants.iter().rev() {
                if owed[member.leaf] == Resources::NONE || spare[member.leaf] <= 0 {
                    break;
                }
                let grant = ledger.grant_of(*grant);
                let holds = ledger.hosts.counted(grant.holds);
                if grant.role != Role::Driver && holds.fits_in(allowance) {
                    allowance -= holds;
                    owed[member.leaf] -= holds;
                    spare[member.leaf] -= 1;
                    picked.push(grant.id);
                }
            }
        }
        picked
    }

    /// What each queue would hold if the cluster were divided anew, by capacity, among those that can use it.
    fn ideal_shares(&self, ledger: &Ledger) -> IdVec<QueueId, Resources> {
        let (mut least, mut most) = (self.queues.map(|_| Resources::NONE), self.queues.map(|_| Resources::NONE));
        for (id, queue) in self.settings.queues.entries().rev() {
            if self.children[id].is_empty() {
                let used = self.queues[id].crowd.used;
                least[id] = if queue.is_preemptable { Resources::NONE } else { used };
                most[id] = used + self.pending_within_user_limits(ledger, id);
            }
            most[id] = most[id].zip(self.limits.queues[id].maximum, u64::min).zip(least[id], u64::max);
            if let Some(parent) = queue.parent {
                (least[parent], most[parent]) = (least[parent] + least[id], most[parent] + most[id]);
            }
        }
        let mut ideal = self.queues.map(|_| self.limits.total);
        for (parent, children) in self.children.entries().filter(|(_, children)| !children.is_empty()) {
            let [millicores, memory] = [|all: Resources| all.millicores, |all: Resources| all.memory].map(|of| {
                let claim = |child: &QueueId| Claim {
                    guaranteed: of(self.limits.queues[*child].guaranteed),
                    least: of(least[*child]),
                    most: of(most[*child]),
                };
                divide(of(ideal[parent]), &children.iter().map(claim).collect::<Vec<_>>())
            });
            for (index, child) in children.iter().enumerate() {
                ideal[*child] = Resources { millicores: millicores[index], memory: memory[index] };
            }
        }
        ideal
    }

    /// Nothing is taken for a request that its user could not be given.
    fn pending_within_user_limits(&self, ledger: &Ledger, leaf: QueueId) -> Resources {
        let mut by_user = BTreeMap::<&String, Resources>::new();
        for app in self.queues[leaf].line.iter().map(|(_, turn)| &ledger.apps[*turn]) {
            let pending = app.requests().map(|request| request.asks.times(request.count.into())).sum();
            *by_user.entry(&app.submission.user).or_default() += ledger.hosts.counted(pending);
        }
        let (limit, users) = (self.user_limit(leaf), &self.queues[leaf].users);
        by_user.into_iter().map(|(user, pending)| pending.zip(limit - users[user].used, u64::min)).sum()
    }
}

/// Divides `whole` in proportion to the guarantees, with each part kept within its bounds. Queues without a guarantee
/// share evenly what the others leave.
fn divide(whole: u64, claims: &[Claim]) -> Vec<u64> {
    let mut parts: Vec<u64> = claims.iter().map(|claim| claim.least).collect();
    for has_guarantee in [true, false] {
        let raised = |level: f64| {
            claims.iter().zip(&parts).map(move |(claim, part)| match claim.guaranteed {
                guaranteed if (guaranteed > 0) != has_guarantee => *part,
                guaranteed => ((guaranteed.max(1) as f64 * level).round() as u64).clamp(claim.least, claim.most),
            })
        };
        // Positive floats are in the order of their bits, so this finds the highest level that `whole` covers.
        let (mut low, mut high) = (0, (u64::MAX as f64).to_bits());
        while low < high {
            let middle = high - (high - low) / 2;
            if raised(f64::from_bits(middle)).fold(0, u64::saturating_add) <= whole {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        parts = raised(f64::from_bits(low)).collect();
    }
    parts
}
