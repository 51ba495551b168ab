//! What each application wants and holds. It decides nothing.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::{AppId, ExecutorShape, Obstacle, Resources, Role, Submission, Wait};
use stagesim_model::{HostId, IdVec, Ms, limits};

use super::hosts::Hosts;
use super::{Grant, GrantId, Notice};

stagesim_model::ids! {
    /// An application's place in the order of submission.
    pub(super) Turn;
}

/// Containers of one kind that an application still wants.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub role: Role,
    pub asks: Resources,
    pub count: u32,
}

impl Request {
    pub(super) fn stopped_by(self, obstacle: Obstacle) -> Wait {
        Wait { role: self.role, asks: self.asks, obstacle }
    }
}

#[derive(Clone)]
pub(super) struct Executors {
    pub shape: ExecutorShape,
    pub wanted: u32,
    pub held: u32,
}

#[derive(Clone)]
pub(super) struct App {
    pub id: AppId,
    pub submission: Submission,
    /// These two start as the submission's, and a manager may round them.
    pub driver: Option<Resources>,
    pub executors: Vec<Executors>,
    /// The limit on the cores of its executors.
    pub max_cores: Option<u32>,
    /// Its place in the order of admission, once its driver may run.
    pub admitted: Option<u32>,
    pub is_over: bool,
    pub holds: Resources,
    pub executor_cores: u64,
    pub grants: BTreeSet<GrantId>,
    pinned: BTreeSet<HostId>,
}

/// What a standalone application without dynamic allocation wants, in effect.
const ALL_IT_CAN_GET: u32 = limits::EXECUTORS;

impl App {
    /// Its driver until it is admitted, and then the executors that it lacks.
    pub(super) fn requests(&self) -> impl Iterator<Item = Request> {
        let is_running = self.admitted.is_some() && !self.is_over;
        let driver = self.driver_request().filter(|_| self.admitted.is_none() && !self.is_over);
        let lacking = self.executors.iter().enumerate().filter(move |(_, executors)| {
            // Reaching spark.cores.max is how such an application gets its full size, so it is not waiting.
            let has_its_fill = executors.wanted == ALL_IT_CAN_GET
                && executors.held > 0
                && self.cores_left() < executors.shape.cores.unwrap_or(1).into();
            is_running && executors.held < executors.wanted && !has_its_fill
        });
        driver
            .into_iter()
            .chain(lacking.map(|(shape, Executors { wanted, held, .. })| self.request(shape, wanted - held)))
    }

    pub(super) fn driver_request(&self) -> Option<Request> {
        self.driver.map(|asks| Request { role: Role::Driver, asks, count: 1 })
    }

    /// One executor of the first shape that it wants, or else of its first.
    pub(super) fn first_executor_request(&self) -> Option<Request> {
        let shape = self.executors.iter().position(|executors| executors.wanted > 0).unwrap_or(0);
        (!self.executors.is_empty()).then(|| self.request(shape, 1))
    }

    pub(super) fn cores_left(&self) -> u64 {
        self.max_cores.map_or(u64::MAX, |most| u64::from(most).saturating_sub(self.executor_cores))
    }

    pub(super) fn request(&self, shape: usize, count: u32) -> Request {
        Request { role: Role::Executor(shape), asks: self.executors[shape].shape.asks, count }
    }
}

#[derive(Clone)]
pub(super) struct Ledger {
    pub now: Ms,
    pub hosts: Hosts,
    pub apps: IdVec<Turn, App>,
    pub notices: Vec<Notice>,
    /// The applications that are not over.
    turns: BTreeMap<AppId, Turn>,
    unadmitted: BTreeSet<Turn>,
    /// In the order of admission.
    short_of_executors: BTreeMap<u32, Turn>,
    admissions: u32,
    grants: BTreeMap<GrantId, (Turn, Grant)>,
    grants_so_far: u32,
    executors_held: usize,
    /// The fewest cores and the least memory that any container may ask for.
    least_request: Resources,
}

impl Ledger {
    pub(super) fn new(hosts: Hosts) -> Self {
        Self {
            now: 0,
            hosts,
            apps: IdVec::new(),
            notices: Vec::new(),
            turns: BTreeMap::new(),
            unadmitted: BTreeSet::new(),
            short_of_executors: BTreeMap::new(),
            admissions: 0,
            grants: BTreeMap::new(),
            grants_so_far: 0,
            executors_held: 0,
            least_request: Resources::UNLIMITED,
        }
    }

    /// `None` once it is over.
    pub(super) fn turn_of(&self, app: AppId) -> Option<Turn> {
        self.turns.get(&app).copied()
    }

    pub(super) fn unadmitted(&self) -> impl Iterator<Item = Turn> {
        self.unadmitted.iter().copied()
    }

    pub(super) fn short_of_executors(&self) -> impl Iterator<Item = Turn> {
        self.short_of_executors.values().copied()
    }

    /// The next one after `previous`, for a walk that grants as it goes.
    pub(super) fn next_unadmitted(&self, previous: Option<Turn>) -> Option<Turn> {
        self.unadmitted.range(previous.map_or(Turn(0), |turn| Turn(turn.0 + 1))..).next().copied()
    }

    /// Likewise.
    pub(super) fn next_short_of_executors(&self, previous: Option<Turn>) -> Option<Turn> {
        let from = previous.and_then(|turn| self.apps[turn].admitted).map_or(0, |place| place + 1);
        self.short_of_executors.range(from..).next().map(|(_, turn)| *turn)
    }

    /// Whether no container of any application fits, so that a round of scheduling can stop.
    pub(super) fn is_full(&self) -> bool {
        !self.hosts.has_room(self.least_request)
    }

    pub(super) fn executors_held(&self) -> usize {
        self.executors_held
    }

    pub(super) fn grant_of(&self, id: GrantId) -> Grant {
        self.grants[&id].1
    }

    pub(super) fn list(&mut self, id: AppId, submission: Submission) -> Turn {
        let sizes = submission.executors.iter().map(|shape| shape.asks).chain(submission.driver);
        self.least_request = sizes.fold(self.least_request, |least, asks| least.zip(asks, u64::min));
        let turn = self.apps.push(App {
            id,
            driver: submission.driver,
            executors: submission
                .executors
                .iter()
                .map(|shape| Executors { shape: *shape, wanted: 0, held: 0 })
                .collect(),
            submission,
            max_cores: None,
            admitted: None,
            is_over: false,
            holds: Resources::NONE,
            executor_cores: 0,
            grants: BTreeSet::new(),
            pinned: BTreeSet::new(),
        });
        assert!(self.turns.insert(id, turn).is_none(), "an application is submitted once");
        self.unadmitted.insert(turn);
        turn
    }

    /// Says whether that is a change.
    pub(super) fn want(&mut self, turn: Turn, shape: usize, total: u32) -> bool {
        let total = total.min(ALL_IT_CAN_GET);
        let before = std::mem::replace(&mut self.apps[turn].executors[shape].wanted, total);
        self.refile(turn);
        before != total
    }

    /// Lets its driver start, on `host` if it runs in the cluster.
    pub(super) fn admit(&mut self, turn: Turn, host: Option<HostId>) {
        let place = host.zip(self.apps[turn].driver);
        let driver = place.map(|(host, holds)| self.book(turn, host, Role::Driver, 0, holds));
        self.unadmitted.remove(&turn);
        self.apps[turn].admitted = Some(self.admissions);
        self.admissions += 1;
        self.refile(turn);
        self.notices.push(Notice::Admitted { app: self.apps[turn].id, driver });
    }

    /// Grants one container of the size that the role asks for.
    pub(super) fn grant(&mut self, turn: Turn, role: Role, host: HostId) {
        let Role::Executor(shape) = role else { return self.admit(turn, Some(host)) };
        let ExecutorShape { cores, asks } = self.apps[turn].executors[shape].shape;
        self.grant_executor(turn, shape, host, cores.unwrap_or(1), asks);
    }

    pub(super) fn grant_executor(&mut self, turn: Turn, shape: usize, host: HostId, cores: u32, holds: Resources) {
        let grant = self.book(turn, host, Role::Executor(shape), cores, holds);
        let app = &mut self.apps[turn];
        app.executors[shape].held += 1;
        app.executor_cores += u64::from(cores);
        self.executors_held += 1;
        if app.submission.has_shuffle_service && app.pinned.insert(host) {
            self.hosts.pin(host, self.now);
        }
        self.refile(turn);
        self.notices.push(Notice::Granted(grant));
    }

    pub(super) fn take_back(&mut self, id: GrantId) -> Option<(Turn, Grant)> {
        let (turn, grant) = self.grants.remove(&id)?;
        self.hosts.vacate(grant.host, id, grant.holds, self.now);
        let app = &mut self.apps[turn];
        app.grants.remove(&id);
        app.holds -= grant.holds;
        match grant.role {
            Role::Driver => app.executors.iter_mut().for_each(|executors| executors.wanted = 0),
            Role::Executor(shape) => {
                app.executors[shape].held -= 1;
                app.executor_cores -= u64::from(grant.cores);
                self.executors_held -= 1;
            }
        }
        self.refile(turn);
        Some((turn, grant))
    }

    pub(super) fn finish(&mut self, turn: Turn) {
        let app = &mut self.apps[turn];
        app.is_over = true;
        self.turns.remove(&app.id);
        self.unadmitted.remove(&turn);
        for host in std::mem::take(&mut app.pinned) {
            self.hosts.unpin(host, self.now);
        }
        for grant in std::mem::take(&mut app.grants) {
            self.take_back(grant);
        }
        self.refile(turn);
    }

    pub(super) fn add_host(&mut self, host: HostId) {
        self.hosts.add(host, self.now);
        self.notices.push(Notice::HostAdded(host));
    }

    /// It holds nothing by now.
    pub(super) fn remove_host(&mut self, host: HostId) {
        self.hosts.remove(host, self.now);
        self.notices.push(Notice::HostRemoved(host));
    }

    fn book(&mut self, turn: Turn, host: HostId, role: Role, cores: u32, holds: Resources) -> Grant {
        let (id, app) = (GrantId(self.grants_so_far), &mut self.apps[turn]);
        let grant = Grant { id, app: app.id, host, role, cores, holds };
        self.grants_so_far += 1;
        self.grants.insert(id, (turn, grant));
        self.hosts.book(host, id, holds, self.now);
        app.grants.insert(id);
        app.holds += holds;
        grant
    }

    fn refile(&mut self, turn: Turn) {
        let app = &self.apps[turn];
        let Some(place) = app.admitted else { return };
        if app.requests().next().is_some() {
            self.short_of_executors.insert(place, turn);
        } else {
            self.short_of_executors.remove(&place);
        }
    }
}
