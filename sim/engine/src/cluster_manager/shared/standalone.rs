//! Spark's standalone `Master`. Waiting drivers go first, and then each application, in the order in which it
//! registered, takes all that it may of what is free. One that fits nowhere holds up no other.

use stagesim_model::HostId;
use stagesim_model::shared::{ExecutorShape, Obstacle, Resources, Role, SharedHost, Standalone, Wait};

use super::Scheduler;
use super::ledger::{App, Executors, Ledger, Request, Turn};

#[derive(Clone)]
pub(super) struct StandaloneMaster {
    settings: Standalone,
    /// The cores of a worker that the autoscaler would add.
    new_worker_cores: u32,
}

/// A worker during one application's turn.
struct Worker {
    host: HostId,
    free: Resources,
    /// The cores that the application has been promised there.
    cores: u32,
}

impl StandaloneMaster {
    pub(super) fn new(settings: &Standalone, hosts: &[SharedHost]) -> Self {
        Self { settings: settings.clone(), new_worker_cores: hosts.last().map_or(1, |host| host.cores) }
    }

    fn start_drivers(ledger: &mut Ledger) {
        let mut turn = None;
        while !ledger.is_full()
            && let Some(next) = ledger.next_unadmitted(turn)
        {
            turn = Some(next);
            // Spark tries the workers in a random order, so any of them is one that it could have picked.
            let roomiest = ledger.apps[next].driver.and_then(|asks| ledger.hosts.with_room(asks).next());
            if let Some(host) = roomiest.and_then(|(_, hosts)| hosts.first().copied()) {
                ledger.admit(next, Some(host));
            }
        }
    }

    /// `scheduleExecutorsOnWorkers`. Cores are dealt an executor's worth at a time. Without `spark.executor.cores` that
    /// is one core, and all that a worker is dealt make one executor.
    fn start_executors(&self, ledger: &mut Ledger, turn: Turn, shape: usize) {
        let app = &ledger.apps[turn];
        let executors = &app.executors[shape];
        let ExecutorShape { cores: size, asks } = executors.shape;
        let step = size.unwrap_or(1);
        let mut steps_left = app.cores_left() / u64::from(step);
        let mut executors_left = executors.wanted.saturating_sub(executors.held);
        let usable = ledger
            .hosts
            .with_room(asks)
            .flat_map(|(room, hosts)| hosts.iter().map(move |host| Worker { host: *host, free: room.free, cores: 0 }));
        // Each worker that is reached gets an executor, so those further down cannot matter.
        let mut workers: Vec<Worker> = usable.take(steps_left.min(executors_left.into()) as usize).collect();

        let mut deal = |worker: &mut Worker| {
            let is_new_executor = size.is_some() || worker.cores == 0;
            let takes = if is_new_executor { asks } else { Resources::new(1, 0) };
            let can = steps_left > 0 && takes.fits_in(worker.free) && (executors_left > 0 || !is_new_executor);
            if can {
                steps_left -= 1;
                executors_left -= u32::from(is_new_executor);
                worker.free -= takes;
                worker.cores += step;
            }
            can
        };
        if self.settings.spread_out {
            let mut open: Vec<&mut Worker> = workers.iter_mut().collect();
            while !open.is_empty() {
                open.retain_mut(|worker| deal(worker));
            }
        } else {
            workers.iter_mut().for_each(|worker| while deal(worker) {});
        }

        for Worker { host, cores, .. } in workers.into_iter().filter(|worker| worker.cores > 0) {
            let each = size.unwrap_or(cores);
            for _ in 0..cores / each {
                ledger.grant_executor(turn, shape, host, each, Resources::new(each, asks.memory));
            }
        }
    }

    /// The executors that `spark.cores.max` leaves of a request, each as large as it would be on a new worker.
    fn within_limit(&self, app: &App, request: Request) -> (Resources, u32) {
        let Role::Executor(shape) = request.role else { return (request.asks, request.count) };
        let left = app.cores_left();
        let (cores, count) = match app.executors[shape].shape.cores {
            Some(cores) => (cores, left / u64::from(cores)),
            None => (left.min(self.new_worker_cores.into()) as u32, left.div_ceil(self.new_worker_cores.into())),
        };
        (Resources::new(cores, request.asks.memory), count.min(request.count.into()) as u32)
    }
}

impl Scheduler for StandaloneMaster {
    fn submit(&mut self, ledger: &mut Ledger, turn: Turn) -> Result<(), Wait> {
        let app = &mut ledger.apps[turn];
        app.max_cores = app.submission.max_cores.or(self.settings.default_cores);
        for Executors { shape, .. } in &mut app.executors {
            shape.asks = Resources::new(shape.cores.unwrap_or(1), shape.asks.memory);
        }
        if app.driver.is_none() {
            ledger.admit(turn, None);
        }
        Ok(())
    }

    fn schedule(&mut self, ledger: &mut Ledger) {
        Self::start_drivers(ledger);
        let mut turn = None;
        while !ledger.is_full()
            && let Some(next) = ledger.next_short_of_executors(turn)
        {
            turn = Some(next);
            (0..ledger.apps[next].executors.len()).for_each(|shape| self.start_executors(ledger, next, shape));
        }
    }

    fn limit(&self, ledger: &Ledger, turn: Turn, request: Request) -> Option<Obstacle> {
        let app = &ledger.apps[turn];
        let cores = app.max_cores.filter(|_| self.within_limit(app, request).1 == 0)?;
        Some(Obstacle::CoresMax { cores })
    }

    fn limit_alone(&self, ledger: &Ledger, turn: Turn, request: Request, _: Resources) -> Option<Obstacle> {
        let is_too_low = |cores: &u32| request.role != Role::Driver && f64::from(*cores) < request.asks.cores();
        ledger.apps[turn].max_cores.filter(is_too_low).map(|cores| Obstacle::CoresMax { cores })
    }

    fn unplaced(&self, ledger: &Ledger) -> Vec<(Resources, u32)> {
        let apps = ledger.unadmitted().chain(ledger.short_of_executors()).map(|turn| &ledger.apps[turn]);
        apps.flat_map(|app| app.requests().map(|request| self.within_limit(app, request))).collect()
    }
}
