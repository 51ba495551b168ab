//! Dynamic allocation, after Spark's `ExecutorAllocationManager`. Like Spark's, it knows only the events of the
//! listener bus, and acts at a tick.

mod executor_monitor;
mod listener;

use std::collections::BTreeMap;

use stagesim_model::{Key, Ms};

use self::executor_monitor::ExecutorMonitor;
use self::listener::ExecutorAllocationListener;
use super::block_manager_master::BlockManagerMaster;
use super::context::{Context, ListenerEvent};
use super::resource_profile_manager::ResourceProfileManager;
use super::scheduler_backend::Executors;
use crate::messages::{ClusterRequest, Message, ProfileKey, Tick};
use crate::trace::{ExecutorId, Note};

pub(crate) const INTERVAL: Ms = 100;

#[derive(Clone)]
struct Target {
    executors: u32,
    /// The size of the next request, which doubles while each is granted in full.
    step: u32,
    tasks_per_executor: u32,
}

#[derive(Clone, Default)]
pub(crate) struct ExecutorAllocationManager {
    least: u32,
    initial: u32,
    most: u32,
    ratio: f64,
    backlog_timeout: Ms,
    sustained_timeout: Ms,
    listener: ExecutorAllocationListener,
    monitor: ExecutorMonitor,
    targets: BTreeMap<ProfileKey, Target>,
    /// When the backlog will have lasted long enough for a request.
    add_at: Option<Ms>,
    /// Until the first stage or the first idle timeout, the initial executors are kept.
    is_starting: bool,
}

impl ExecutorAllocationManager {
    pub(crate) fn new(profiles: &ResourceProfileManager, cx: &mut Context) -> Self {
        let conf = &cx.model.conf;
        let least = conf.count(Key::MinExecutors);
        let mut allocation = Self {
            least,
            initial: least.max(conf.count(Key::InitialExecutors)).max(conf.count(Key::ExecutorInstances)),
            most: conf.count(Key::MaxExecutors),
            ratio: conf.number(Key::AllocationRatio),
            backlog_timeout: conf.time(Key::BacklogTimeout),
            sustained_timeout: conf.time(Key::SustainedBacklogTimeout),
            monitor: ExecutorMonitor::new(conf),
            is_starting: true,
            ..Self::default()
        };
        allocation.add_profile(ProfileKey::DEFAULT, profiles, cx);
        allocation
    }

    fn add_profile(&mut self, profile: ProfileKey, profiles: &ResourceProfileManager, cx: &mut Context) {
        if !self.targets.contains_key(&profile) {
            let model = cx.model;
            let example = model.cluster.executors.iter().find(|place| ProfileKey::of(place.profile) == profile);
            let tasks_per_executor = profiles.tasks_per_executor(profile, example, model);
            self.targets.insert(profile, Target { executors: self.initial, step: 1, tasks_per_executor });
            self.request(cx);
        }
    }

    pub(crate) fn listen(&mut self, profiles: &ResourceProfileManager, cx: &mut Context) {
        let Some(mut bus) = cx.queues.listener_bus.take_if(|bus| !bus.is_empty()) else { return };
        for event in bus.drain(..) {
            if let ListenerEvent::StageSubmitted(_, _, profile) = event {
                self.is_starting = false;
                self.add_profile(profile, profiles, cx);
            }
            match self.listener.on_event(&event) {
                Some(true) => self.add_at = self.add_at.or(Some(cx.now + self.backlog_timeout)),
                Some(false) => {
                    self.add_at = None;
                    self.targets.values_mut().for_each(|target| target.step = 1);
                }
                None => {}
            }
            self.monitor.on_event(event, cx.now);
        }
        cx.queues.listener_bus = Some(bus);
        cx.want_tick(Tick::Allocate, cx.now);
    }

    pub(crate) fn schedule(&mut self, executors: &mut Executors, blocks: &BlockManagerMaster, cx: &mut Context) {
        let timed_out = self.monitor.timed_out(cx.now, executors, blocks);
        self.is_starting &= timed_out.is_empty();
        let changed = !self.is_starting && self.update_targets(cx.now);
        if changed {
            self.request(cx);
        }
        self.release(timed_out, executors, cx);
        // If this tick changed nothing, neither would the next, until a timeout passes or an event comes.
        let timeouts = [self.add_at, self.monitor.next_timeout()].into_iter().flatten().filter(|time| *time > cx.now);
        if let Some(time) = if changed { Some(cx.now) } else { timeouts.min() } {
            cx.want_tick(Tick::Allocate, time);
        }
    }

    /// A target falls at once to what is needed, and rises by steps while the backlog lasts.
    fn update_targets(&mut self, now: Ms) -> bool {
        let (mut changed, mut rose) = (false, false);
        for (profile, target) in &mut self.targets {
            let (live, before) = (self.monitor.count(*profile), target.executors);
            let needed = self.listener.executors_needed(*profile, self.ratio, target.tasks_per_executor, live);
            if needed < i64::from(before) {
                (target.executors, target.step) = (needed.max(self.least.into()) as u32, 1);
            } else if self.add_at.is_some_and(|time| now >= time) {
                let wanted = needed.min(i64::from(before.max(live)) + i64::from(target.step));
                target.executors = wanted.clamp(self.least.into(), self.most.into()) as u32;
                target.step = if target.executors == before + target.step { target.step.saturating_mul(2) } else { 1 };
            }
            changed |= target.executors != before;
            rose |= target.executors > before;
        }
        if rose {
            self.add_at = Some(now + self.sustained_timeout);
        }
        changed
    }

    fn request(&self, cx: &mut Context) {
        for (profile, target) in &self.targets {
            cx.send(Message::ToClusterManager(ClusterRequest::TotalExecutors(*profile, target.executors)));
        }
        cx.note(Note::ExecutorTarget(
            self.targets.values().fold(0, |sum, target| sum.saturating_add(target.executors)),
        ));
    }

    fn release(&mut self, timed_out: Vec<ExecutorId>, executors: &mut Executors, cx: &mut Context) {
        let mut left: BTreeMap<ProfileKey, u32> = BTreeMap::new();
        for executor in timed_out {
            let profile = executors.profile(executor);
            let left = left.entry(profile).or_insert_with(|| self.monitor.count(profile));
            if *left > self.targets.get(&profile).map_or(0, |target| target.executors).max(self.least) {
                *left -= 1;
                executors.stop_accepting(executor);
                cx.send(Message::ToClusterManager(ClusterRequest::Release(executor)));
            }
        }
    }
}
