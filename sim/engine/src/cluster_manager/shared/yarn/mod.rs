//! YARN's capacity scheduler. Each container goes to the queue that has least of its capacity, level by level, and
//! there to the first application that its user's limit allows.

mod admission;
mod allocation;
mod limits;
mod preemption;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stagesim_model::shared::{Obstacle, OrderingPolicy, QueueId, Resources, Wait, Yarn};
use stagesim_model::{HostId, IdVec, Ms};

use super::Scheduler;
use super::hosts::Hosts;
use super::ledger::{Ledger, Request, Turn};
use limits::{Crowd, Limits};
use preemption::Monitor;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Accepted,
    /// Past `max-parallel-apps`.
    Runnable,
    /// Past the limit on application masters too, so its requests count.
    Active,
}

/// What an application adds to its queue's books.
#[derive(Clone, Copy)]
struct Member {
    leaf: QueueId,
    stage: Stage,
    holds: Resources,
    is_asking: bool,
}

#[derive(Clone, Default)]
struct User {
    applications: u32,
    asking: u32,
    used: Resources,
    masters: Resources,
}

#[derive(Clone, Default)]
struct QueueState {
    /// These counts, and what the crowd has `used`, take in the queues below.
    applications: u32,
    runnable: u32,
    asking: u32,
    crowd: Crowd,
    /// What the application masters of its active applications hold or ask for.
    masters: Resources,
    users: BTreeMap<String, User>,
    /// The applications with requests, in the order of its policy.
    line: BTreeSet<(u64, Turn)>,
    /// Those that are not active yet.
    inactive: BTreeSet<(Stage, Turn)>,
    /// The fewest cores and the least memory of any application master so far.
    least_master: Option<Resources>,
}

impl QueueState {
    /// Its first application at that stage, from `from` on.
    fn waiting(&self, stage: Stage, from: Turn) -> Option<&Turn> {
        self.inactive.range((stage, from)..).next().filter(|(found, _)| *found == stage).map(|(_, turn)| turn)
    }
}

#[derive(Clone)]
pub(super) struct CapacityScheduler {
    settings: Arc<Yarn>,
    children: Arc<IdVec<QueueId, Vec<QueueId>>>,
    names: Arc<IdVec<QueueId, String>>,
    limits: Limits,
    queues: IdVec<QueueId, QueueState>,
    members: BTreeMap<Turn, Member>,
    may_activate: bool,
    /// Node managers report in turn, and each takes one container a time. This one is next.
    next_host: HostId,
    monitor: Monitor,
}

impl CapacityScheduler {
    pub(super) fn new(settings: &Yarn, hosts: &Hosts) -> Self {
        let children = settings.children();
        Self {
            names: Arc::new(settings.queues.ids().map(|queue| settings.short_name(queue)).collect()),
            limits: Limits::new(settings, &children, hosts.total()),
            queues: settings.queues.map(|_| QueueState::default()),
            settings: Arc::new(settings.clone()),
            children: Arc::new(children),
            members: BTreeMap::new(),
            may_activate: false,
            next_host: HostId(0),
            monitor: Monitor::default(),
        }
    }

    /// Enters a member in the books of its queues and its user, or takes it out.
    fn post(&mut self, ledger: &Ledger, turn: Turn, member: Member, is_entry: bool) {
        let count = |count: &mut u32, counts: bool| {
            *count = if is_entry { *count + u32::from(counts) } else { *count - u32::from(counts) };
        };
        let sum = |sum: &mut Resources, part: Resources| *sum = if is_entry { *sum + part } else { *sum - part };
        for queue in self.settings.lineage(member.leaf) {
            let state = &mut self.queues[queue];
            count(&mut state.applications, true);
            count(&mut state.runnable, member.stage >= Stage::Runnable);
            count(&mut state.asking, member.is_asking);
            sum(&mut state.crowd.used, member.holds);
        }
        let (app, leaf) = (&ledger.apps[turn], &mut self.queues[member.leaf]);
        let master = app.driver.filter(|_| member.stage == Stage::Active).unwrap_or_default();
        let user = leaf.users.get_mut(&app.submission.user).expect("a user is listed at submission");
        if user.asking > 0 {
            leaf.crowd.asking_users -= 1;
            leaf.crowd.used_by_asking_users -= user.used;
        }
        count(&mut user.applications, true);
        count(&mut user.asking, member.is_asking);
        sum(&mut user.used, member.holds);
        sum(&mut user.masters, ledger.hosts.counted(master));
        sum(&mut leaf.masters, ledger.hosts.counted(master));
        if user.asking > 0 {
            leaf.crowd.asking_users += 1;
            leaf.crowd.used_by_asking_users += user.used;
        }
        let is_fair = self.settings.queues[member.leaf].ordering == OrderingPolicy::Fair;
        let place = (if is_fair { member.holds.memory } else { 0 }, turn);
        if is_entry && member.is_asking {
            leaf.line.insert(place);
        } else {
            leaf.line.remove(&place);
        }
        if is_entry && member.stage != Stage::Active {
            leaf.inactive.insert((member.stage, turn));
        } else {
            leaf.inactive.remove(&(member.stage, turn));
        }
    }

    /// Also brings the books up to date with the ledger.
    fn set_stage(&mut self, ledger: &Ledger, turn: Turn, stage: Stage) {
        let (app, before) = (&ledger.apps[turn], self.members[&turn]);
        self.post(ledger, turn, before, false);
        if app.is_over {
            self.members.remove(&turn);
            self.may_activate = true;
            return;
        }
        let is_asking = stage == Stage::Active && app.requests().next().is_some();
        let member = Member { stage, holds: ledger.hosts.counted(app.holds), is_asking, ..before };
        self.members.insert(turn, member);
        self.post(ledger, turn, member, true);
    }

    fn user_limit(&self, leaf: QueueId) -> Resources {
        self.limits.of_user(leaf, &self.settings.queues[leaf], self.queues[leaf].crowd)
    }

    fn used_by_user_of(&self, ledger: &Ledger, turn: Turn, leaf: QueueId) -> Resources {
        self.queues[leaf].users[&ledger.apps[turn].submission.user].used
    }

    /// The first of the leaf's queues whose maximum is too low for `needs`. A maximum of the whole cluster is no rule.
    fn maximum_passed(&self, limits: &Limits, leaf: QueueId, needs: impl Fn(QueueId) -> Resources) -> Option<Obstacle> {
        self.settings.lineage(leaf).find_map(|queue| {
            let limit = limits.queues[queue].maximum;
            let is_passed = limit != limits.total && !needs(queue).fits_in(limit);
            is_passed.then(|| Obstacle::QueueMaximum { queue: self.names[queue].clone(), limit })
        })
    }
}

impl Scheduler for CapacityScheduler {
    fn submit(&mut self, ledger: &mut Ledger, turn: Turn) -> Result<(), Wait> {
        let leaf = self.accept(ledger, turn)?;
        let member = Member { leaf, stage: Stage::Accepted, holds: Resources::NONE, is_asking: false };
        let (app, state) = (&ledger.apps[turn], &mut self.queues[leaf]);
        state.users.entry(app.submission.user.clone()).or_default();
        let master = app.driver.unwrap_or_default();
        state.least_master = Some(state.least_master.map_or(master, |least| least.zip(master, u64::min)));
        self.members.insert(turn, member);
        self.post(ledger, turn, member, true);
        self.may_activate = true;
        Ok(())
    }

    fn update(&mut self, ledger: &Ledger, turn: Turn) {
        self.set_stage(ledger, turn, self.members[&turn].stage);
        self.monitor.hear_news();
    }

    fn schedule(&mut self, ledger: &mut Ledger) {
        if self.limits.total != ledger.hosts.total() {
            self.limits = Limits::new(&self.settings, &self.children, ledger.hosts.total());
            self.may_activate = true;
        }
        if std::mem::take(&mut self.may_activate) {
            self.monitor.hear_news();
            self.activate(ledger);
        }
        self.allocate(ledger);
        self.preempt(ledger);
    }

    fn next_timer(&self) -> Option<Ms> {
        self.monitor.next_check
    }

    fn limit(&self, ledger: &Ledger, turn: Turn, request: Request) -> Option<Obstacle> {
        let (leaf, asks) = (self.members[&turn].leaf, ledger.hosts.counted(request.asks));
        let of_user = || {
            let limit = self.user_limit(leaf);
            let is_passed = self.limits.exceeds(self.used_by_user_of(ledger, turn, leaf), limit);
            is_passed.then(|| Obstacle::UserLimit { queue: self.names[leaf].clone(), limit })
        };
        let of_queue = || self.maximum_passed(&self.limits, leaf, |queue| self.queues[queue].crowd.used + asks);
        let kept = || ledger.hosts.has_room(asks).then_some(Obstacle::RoomReserved);
        self.activation_limit(ledger, turn).or_else(of_queue).or_else(of_user).or_else(kept)
    }

    fn limit_alone(&self, ledger: &Ledger, turn: Turn, request: Request, held: Resources) -> Option<Obstacle> {
        let (leaf, held) = (self.members[&turn].leaf, ledger.hosts.counted(held));
        let limits = Limits::new(&self.settings, &self.children, ledger.hosts.possible_total());
        let crowd = Crowd { used: held, asking_users: 1, used_by_asking_users: held };
        let limit = limits.of_user(leaf, &self.settings.queues[leaf], crowd);
        let of_user =
            limits.exceeds(held, limit).then(|| Obstacle::UserLimit { queue: self.names[leaf].clone(), limit });
        self.maximum_passed(&limits, leaf, |_| held + ledger.hosts.counted(request.asks)).or(of_user)
    }

    /// Limits are shares of the cluster, so a request that one holds back is helped by more hosts too.
    fn unplaced(&self, ledger: &Ledger) -> Vec<(Resources, u32)> {
        let turns = ledger.unadmitted().chain(ledger.short_of_executors());
        let runnable = turns.filter(|turn| self.members[turn].stage >= Stage::Runnable);
        runnable.flat_map(|turn| ledger.apps[turn].requests()).map(|request| (request.asks, request.count)).collect()
    }
}
