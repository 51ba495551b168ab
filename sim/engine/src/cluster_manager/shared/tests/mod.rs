//! Cases worked by hand from each manager's documentation, and properties that hold for all three.

mod autoscaler;
mod kubernetes;
mod properties;
mod standalone;
mod yarn;
mod yarn_preemption;

use stagesim_model::shared::{AppId, ExecutorShape, Manager, Obstacle, Resources, Role, SharedCluster, Submission};
use stagesim_model::{Conf, Footprint, KeyUse, Ms};

use super::{Grant, Notice, SharedManager};

const GB: u64 = 1 << 30;
const SECOND: Ms = 1000;
const ALL: u32 = u32::MAX;

/// A manager, and what a caller would know of it from its notices alone.
struct Rig {
    manager: SharedManager,
    kind: Manager,
    now: Ms,
    submitted: u32,
    held: Vec<Grant>,
    notices: Vec<(Ms, Notice)>,
}

fn cluster(hosts: u32, cores: u32, gigabytes: u64, manager: Manager) -> SharedCluster {
    SharedCluster { manager, ..SharedCluster::uniform(hosts, cores, Some(gigabytes * GB)) }
}

/// Executors of so many cores and gigabytes, overhead included, and no driver in the cluster.
fn executors(cores: u32, gigabytes: u64) -> Submission {
    let shape = ExecutorShape { cores: Some(cores), asks: Resources::new(cores, gigabytes * GB) };
    Submission {
        executors: vec![shape],
        ..Submission::new(&Conf::default(), &Footprint::default(), &Manager::default())
    }
}

/// With a driver of one core.
fn with_driver(gigabytes: u64, submission: Submission) -> Submission {
    Submission { driver: Some(Resources::new(1, gigabytes * GB)), ..submission }
}

fn in_queue(queue: &str, submission: Submission) -> Submission {
    Submission { queue: Some(queue.into()), ..submission }
}

impl Rig {
    fn new(cluster: SharedCluster) -> Self {
        assert_eq!(cluster.check(), []);
        let manager = SharedManager::new(&cluster);
        let mut rig =
            Self { manager, kind: cluster.manager, now: 0, submitted: 0, held: Vec::new(), notices: Vec::new() };
        rig.settle();
        rig
    }

    /// What `spark-submit` would ask of this manager with these `key=value` settings, each after `spark.`.
    fn spark(&self, settings: &str) -> Submission {
        let mut conf = Conf::default();
        for (key, value) in settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
            assert_eq!(conf.set_for_sharing(&format!("spark.{key}"), value, &[]), Ok(KeyUse::Modelled));
        }
        Submission::new(&conf, &Footprint::default(), &self.kind)
    }

    fn submit(&mut self, submission: Submission, wanted: u32) -> AppId {
        let app = self.submit_with_others(submission, wanted);
        self.settle();
        app
    }

    /// The manager decides only at the next call.
    fn submit_with_others(&mut self, submission: Submission, wanted: u32) -> AppId {
        let app = AppId(self.submitted);
        self.submitted += 1;
        self.manager.submit(self.now, app, submission);
        self.manager.want(self.now, app, 0, wanted);
        app
    }

    fn want(&mut self, app: AppId, total: u32) {
        self.manager.want(self.now, app, 0, total);
        self.settle();
    }

    /// Gives back the application's newest executor.
    fn release(&mut self, app: AppId) {
        if let Some(at) = self.held.iter().rposition(|grant| grant.app == app && grant.role != Role::Driver) {
            self.manager.release(self.now, self.held.remove(at).id);
            self.settle();
        }
    }

    /// As dynamic allocation does.
    fn shrink(&mut self, app: AppId) {
        self.manager.want(self.now, app, 0, self.count(app) as u32 - 1);
        self.release(app);
    }

    fn finish(&mut self, app: AppId) {
        self.held.retain(|grant| grant.app != app);
        self.manager.finish(self.now, app);
        self.settle();
    }

    fn until(&mut self, end: Ms) {
        while let Some(time) = self.manager.next_timer().filter(|time| *time <= end) {
            assert!(time > self.now, "a timer is in the future");
            self.now = time;
            self.settle();
        }
        self.now = end;
    }

    fn settle(&mut self) {
        let mut notices = Vec::new();
        self.manager.advance(self.now, &mut notices);
        for notice in notices {
            match &notice {
                Notice::Granted(grant) | Notice::Admitted { driver: Some(grant), .. } => self.held.push(*grant),
                Notice::Preempted(grant) | Notice::Lost(grant) => self.held.retain(|other| other != grant),
                _ => {}
            }
            self.notices.push((self.now, notice));
        }
    }

    fn executors_of(&self, app: AppId) -> impl Iterator<Item = &Grant> {
        self.held.iter().filter(move |grant| grant.app == app && grant.role != Role::Driver)
    }

    fn count(&self, app: AppId) -> usize {
        self.executors_of(app).count()
    }

    /// The host of each of its executors, counted from 0, in the order of granting.
    fn hosts(&self, app: AppId) -> Vec<u32> {
        self.executors_of(app).map(|grant| grant.host.0).collect()
    }

    fn cores(&self, app: AppId) -> Vec<u32> {
        self.executors_of(app).map(|grant| grant.cores).collect()
    }

    /// The second at which each notice of a kind came.
    fn seconds(&self, is_meant: impl Fn(&Notice) -> bool) -> Vec<Ms> {
        self.notices.iter().filter(|(_, notice)| is_meant(notice)).map(|(time, _)| time / SECOND).collect()
    }

    fn is_admitted(&self, id: AppId) -> bool {
        !self.seconds(|notice| matches!(notice, Notice::Admitted { app, .. } if *app == id)).is_empty()
    }

    fn why(&self, app: AppId) -> Option<Obstacle> {
        self.manager.why(app).map(|wait| wait.obstacle)
    }

    fn never(&self, app: AppId) -> Option<Obstacle> {
        self.manager.never(app).map(|wait| wait.obstacle)
    }

    fn refusal(&self, id: AppId) -> Option<Obstacle> {
        self.notices.iter().find_map(|(_, notice)| match notice {
            Notice::Rejected { app, why } if *app == id => Some(why.obstacle.clone()),
            _ => None,
        })
    }
}
