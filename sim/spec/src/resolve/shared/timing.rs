//! An application's life around its jobs: when it asks for each executor, how long that takes to start, and how long
//! the application stays after its last job.
//!
//! A log shows only when an executor came. That is the time of the request, plus the wait for the cluster, plus the
//! start of a JVM. The shared cluster makes its own waits, so the recorded one is taken out where it is evident.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::units::show_duration;
use stagesim_model::{Executor, IdVec, Key, Master, Model, Ms, PlaceId, RecordedExecutor, limits};

use crate::log::LogKnowledge;
use crate::peak;
use crate::resolve::fleet::FIRST_REQUEST;

/// From the end of a log until the master has its executors back. Spark logs the end before it stops anything.
const SHUTDOWN: Ms = 300;
/// The default of `spark.scheduler.maxRegisteredResourcesWaitingTime`: on YARN and Kubernetes, a new driver waits so
/// long for its executors before the program goes on.
const REGISTRATION_WAIT: Ms = 30_000;
/// A driver on YARN first uploads its jars and gets an application master. The usual time for that, and the longest.
const APPLICATION_MASTER: Plausible = Plausible { usual: 20_000, longest: 120_000 };
/// A container is first fetched and set up, which takes longer than the JVM in it.
const YARN_STARTUP: Plausible = Plausible { usual: 8_000, longest: 20_000 };
const POD_STARTUP: Plausible = Plausible { usual: 10_000, longest: 30_000 };
/// No driver's start counts as quicker than the first. The second stands in where the log does not show it.
const QUICKEST_DRIVER: Ms = 1_000;
const USUAL_DRIVER: Ms = 3_000;
/// By so much, any start of a JVM can differ from the next.
const JITTER: Ms = 3_000;

#[derive(Clone, Copy)]
struct Plausible {
    usual: Ms,
    longest: Ms,
}

impl Plausible {
    /// A standalone worker starts the JVM at once, so the driver's own start tells how quick the machines are. An
    /// executor takes one and a half times that to get as far, and as long again for each JVM that starts beside it
    /// on a small machine, itself included.
    fn on_a_worker(driver: Ms, at_once: usize) -> Self {
        /// A machine with more executors has more cores too.
        const MOST_AT_ONCE: usize = 4;
        let usual = driver * 3 / 2 + driver * at_once.min(MOST_AT_ONCE) as Ms;
        Self { usual, longest: usual + (usual / 2).max(JITTER) }
    }

    fn or_usual(self, recorded: Ms) -> Ms {
        if recorded > self.longest { self.usual } else { recorded }
    }
}

/// The fields are those of [`SharedApplication`](stagesim_model::shared::SharedApplication).
pub(super) struct Timing {
    pub lead: Ms,
    pub tail: Ms,
    pub shutdown: Ms,
    /// When each place opens, and how long its executor takes to start.
    pub places: IdVec<PlaceId, (Ms, Ms)>,
}

impl Timing {
    /// Without dynamic allocation a scenario's executors are there at their `joins`, so it starts a start-up earlier.
    pub(super) fn of_scenario(model: &Model) -> Self {
        let startup = model.costs.executor_startup;
        let places = model.cluster.executors.map(|executor| (executor.joins, startup));
        Self { lead: if model.is_dynamic() { 0 } else { startup }, tail: 0, shutdown: 0, places }
    }

    /// `recorded` is the model of the log's plain replay.
    pub(super) fn of_log(model: &mut Model, recorded: &Model, log: &LogKnowledge, said: &mut Vec<String>) -> Self {
        let start = Start::of(recorded, log);
        let waited = (start.measured - start.startup) + (start.recorded_request - start.request);
        if waited > 0 {
            said.push(format!(
                "Its log shows a wait of about {} for the cluster, which is left out. An executor is taken to start in {}.",
                show_duration(waited),
                show_duration(start.startup)
            ));
        }
        // Under dynamic allocation the driver asks and gives back from then on, and so the simulation starts then.
        let lead = if model.is_dynamic() { start.request.min(start.first_job) } else { start.first_job };
        if model.is_dynamic() {
            let jobs = Arc::make_mut(&mut model.workload).jobs.iter_mut();
            jobs.zip(&recorded.workload.jobs).for_each(|(job, was)| job.at = was.at + start.first_job - lead);
        }
        let places = match model.is_dynamic() {
            true => {
                let startups = start.of_ramp(recorded, log).chain(std::iter::repeat(start.startup));
                model.cluster.executors.ids().zip(startups).map(|(_, startup)| (lead, startup)).collect()
            }
            false => start.of_places(&model.cluster.executors, &log.recording.executors, said),
        };
        Self { lead, tail: log.recording.application.after_jobs.min(limits::TIME), shutdown: SHUTDOWN, places }
    }
}

/// How a log began. Instants count from the application's start.
struct Start {
    /// When the driver first asked for executors: in the log, and without a wait for an application master.
    recorded_request: Ms,
    request: Ms,
    /// From then until an executor could take a task: in the log, and without a wait for the cluster.
    measured: Ms,
    startup: Ms,
    /// How much later than the first an executor of the same request may come.
    spread: Ms,
    /// When the first job came: in the log, and without the waits.
    recorded_first_job: Ms,
    first_job: Ms,
}

impl Start {
    fn of(recorded: &Model, log: &LogKnowledge) -> Self {
        let (master, before_jobs) =
            (log.recording.application.master, log.recording.application.before_jobs.min(limits::TIME));
        let arrival = |executor: &RecordedExecutor| {
            (before_jobs + executor.joined.min(limits::TIME)).saturating_sub(executor.early)
        };
        let first_arrival = log.recording.executors.iter().map(arrival).min().unwrap_or(0);
        let measured = if log.unknowns.startup_measured { recorded.costs.executor_startup } else { first_arrival };
        let first_met = match log.fleet.first_request_met {
            0 => first_arrival.min(before_jobs),
            late => before_jobs + late.min(limits::TIME),
        };
        let recorded_request = first_met.saturating_sub(measured).min(before_jobs);
        let plausible = match master {
            Master::Local => Plausible { usual: measured, longest: measured },
            Master::Standalone => {
                let driver = if recorded_request > 0 { recorded_request } else { USUAL_DRIVER };
                Plausible::on_a_worker(driver.max(QUICKEST_DRIVER), on_one_machine(recorded))
            }
            Master::Yarn => YARN_STARTUP,
            _ => POD_STARTUP,
        };
        let startup = plausible.or_usual(measured);
        let request =
            if master == Master::Yarn { APPLICATION_MASTER.or_usual(recorded_request) } else { recorded_request };
        let waited = measured - startup;
        let blocked = match before_jobs.checked_sub(recorded_request + measured) {
            // A first job that comes so soon after the executors was held back for them, by Spark or by the program.
            Some(since_arrival) if since_arrival < waited => measured,
            _ if matches!(master, Master::Yarn | Master::Kubernetes) && !log.recording.application.dynamic => {
                measured.min(REGISTRATION_WAIT).min(before_jobs - recorded_request)
            }
            _ => 0,
        };
        Self {
            recorded_request,
            request,
            measured,
            startup,
            spread: if master == Master::Standalone { (startup / 2).max(JITTER) } else { plausible.longest },
            recorded_first_job: before_jobs,
            first_job: before_jobs - (recorded_request - request) - blocked.saturating_sub(startup),
        }
    }

    /// Dynamic allocation asks for 1, 2, 4, ... more executors, a sustained backlog timeout apart. The later ones start
    /// beside the first, and take longer. These are the start-ups of the log's first such ramp, as far as it shows one.
    fn of_ramp(&self, recorded: &Model, log: &LogKnowledge) -> impl Iterator<Item = Ms> {
        let mut arrivals: Vec<Ms> = recorded.cluster.executors.iter().map(|executor| executor.joins).collect();
        arrivals.sort_unstable();
        let had_first_request =
            log.fleet.instances > Some(0) || FIRST_REQUEST.iter().any(|key| recorded.conf.count(*key) > 0);
        let shows_ramp = log.recording.application.dynamic && !had_first_request && self.startup == self.measured;
        let (first, step) = (arrivals.first().copied().unwrap_or(0), recorded.conf.time(Key::SustainedBacklogTimeout));
        (1u32..).zip(arrivals).take_while(move |_| shows_ramp).map_while(move |(nth, arrival)| {
            let longer = (arrival - first).saturating_sub(Ms::from(nth.ilog2()) * step);
            // Any later, and it waited for the cluster or came with another backlog.
            (longer <= self.startup).then_some(self.startup + longer)
        })
    }

    /// Without dynamic allocation, all executors are asked for at once, but for those that replace others.
    fn of_places(
        &self,
        places: &IdVec<PlaceId, Executor>,
        recorded: &[RecordedExecutor],
        said: &mut Vec<String>,
    ) -> IdVec<PlaceId, (Ms, Ms)> {
        let early: BTreeMap<&str, Ms> =
            recorded.iter().map(|executor| (executor.id.as_str(), executor.early)).collect();
        let mut losses: Vec<Ms> = places.iter().filter_map(|place| place.leaves).collect();
        losses.sort_unstable();
        let mut by_arrival: Vec<PlaceId> = places.ids().collect();
        by_arrival.sort_by_key(|place| places[*place].joins);
        let (mut timings, mut replaced, mut late) = (places.map(|_| (self.request, self.startup)), 0, 0);
        for id in by_arrival {
            let Executor { id: name, joins, .. } = &places[id];
            // A copy is named after its pattern.
            let early = early.get(name.split('+').next().unwrap_or(name)).filter(|_| *joins == 0).unwrap_or(&0);
            let took = (self.recorded_first_job + joins).saturating_sub(*early).saturating_sub(self.recorded_request);
            if losses.get(replaced).is_some_and(|loss| loss <= joins) {
                replaced += 1;
                timings[id].0 = (self.first_job + joins).saturating_sub(self.startup);
            } else if self.startup == self.measured && took <= self.measured + self.spread {
                timings[id].1 = took;
            } else {
                late += u32::from(self.startup == self.measured);
            }
            // Whatever else is assumed, one that the first job found there is in time for it.
            if *early > 0 {
                timings[id].1 = timings[id].1.min(self.first_job.saturating_sub(self.request));
            }
        }
        if late > 0 {
            said.push(format!(
                "The cluster kept {late} of its executors waiting in its log. Here they are asked for with the others."
            ));
        }
        timings
    }
}

/// The most executors that one machine had at once. All loopback addresses are one machine.
fn on_one_machine(recorded: &Model) -> usize {
    let machine = |executor: &&Executor| {
        let name = &recorded.cluster.hosts[executor.host].name;
        (!name.starts_with("127.") && name != "localhost").then_some(executor.host)
    };
    let mut machines: Vec<_> = peak(recorded.cluster.executors.iter()).iter().map(machine).collect();
    machines.sort_unstable();
    machines.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(1)
}
