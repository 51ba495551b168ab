//! What a replay or a prediction assumes, because the log could not tell.

use std::collections::BTreeSet;
use std::slice;

use stagesim_model::text::counted;
use stagesim_model::units::{show_duration, show_size};
use stagesim_model::{Change, Conf, DEFAULT_POOL, FAIR, Key, Model};

use super::LogKnowledge;
use super::conf::{conf_with, settings};
use crate::resolve::Supply;

/// `changes` may give a key several values, as a comparison does.
pub(crate) fn assumptions(model: &Model, log: &LogKnowledge, changes: &[Change], is_shared: bool) -> Vec<String> {
    let is_switch = |change: &&Change| settings(slice::from_ref(change)).any(|(key, _)| SWITCHES.contains(&key));
    let mut last_words: Vec<Option<&Change>> = vec![None];
    for change in changes.iter().filter(is_switch).map(Some) {
        if !last_words.contains(&change) {
            last_words.push(change);
        }
    }
    let mut found = Vec::new();
    for last_word in last_words {
        let changes = &Vec::from_iter(changes.iter().chain(last_word).cloned());
        let (conf, supply) = (conf_with(&model.conf, changes), log.supply(model, changes));
        let mut case = Case { model, log, changes, conf, supply, found: &mut found };
        case.pools();
        if !is_shared {
            case.cluster();
        }
        case.locality();
        case.faults();
        case.times();
    }
    found
}

/// The keys whose value, and not just their being set, decides what is assumed.
const SWITCHES: [Key; 3] = [Key::Mode, Key::Dynamic, Key::Speculation];

struct Case<'a> {
    model: &'a Model,
    log: &'a LogKnowledge,
    changes: &'a [Change],
    conf: Conf,
    supply: Supply,
    found: &'a mut Vec<String>,
}

impl Case<'_> {
    /// Whether a key that starts so is set.
    fn sets(&self, prefix: &str) -> bool {
        settings(self.changes).any(|(key, _)| key.name().starts_with(prefix))
    }

    fn changes_capacity(&self) -> bool {
        self.supply != Supply::Recorded || self.sets("spark.task.cpus") || self.sets("spark.task.resource.")
    }

    fn note(&mut self, applies: bool, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if applies && !self.found.contains(&sentence) {
            self.found.push(sentence);
        }
    }

    fn pools(&mut self) {
        let model = self.model;
        let uses_pools = self.conf.mode() == FAIR;
        let named: BTreeSet<&str> = model.workload.jobs.iter().map(|job| job.pool()).collect();
        let given = self.changes.iter().any(|change| matches!(change, Change::Pools { .. }));
        let has_rules = self.sets(Change::POOL_RULES);
        let may_differ = named.len() > 1 || has_rules || self.log.unknowns.had_allocation_file;
        self.note(
            uses_pools && may_differ && !given,
            "Pool weights, minShare and modes are not in a log: pools have weight 1, minShare 0 and FIFO order unless set. Give the real ones with --pools.",
        );
        self.note(
            uses_pools && self.sets(Key::Mode.name()) && named.iter().eq([&DEFAULT_POOL]) && !model.pools.is_empty() && !given && !has_rules,
            "All jobs are in the default pool, which this Spark runs in FIFO order whatever the mode. An allocation file, given with --pools, can change that.",
        );
    }

    fn cluster(&mut self) {
        let (model, LogKnowledge { recording, unknowns, .. }) = (self.model, self.log);
        match self.supply {
            Supply::Recorded => self.note(
                recording.application.dynamic,
                "Executors come and go at their recorded times. To have dynamic allocation decide anew, add --conf spark.dynamicAllocation.enabled=true.",
            ),
            Supply::Resized => {}
            Supply::Fixed(_) => {
                let instead = if recording.application.dynamic { ", with dynamic allocation off" } else { "" };
                self.note(true, format!("The executors are like those recorded, and all stay to the end{instead}."));
            }
            Supply::Elastic(count) => {
                let startup = if unknowns.startup_measured {
                    format!("{} after the request, as in the log", show_duration(model.costs.executor_startup))
                } else {
                    "at once, since the log does not show how long a start takes".into()
                };
                let is_given = self.sets(Key::MaxExecutors.name()) || self.changes.iter().any(|change| matches!(change, Change::Executors(_)));
                let granted = if is_given { "every executor allowed".into() } else { format!("up to {}", counted(count, "executor")) };
                self.note(true, format!("The cluster manager grants {granted}, each {startup}."));
            }
        }
    }

    fn locality(&mut self) {
        let (model, unknowns) = (self.model, &self.log.unknowns);
        if !(self.changes_capacity() || self.sets("spark.locality.")) {
            return;
        }
        let guessed = match unknowns.guessed_blocks {
            0 => String::new(),
            blocks => format!(", and the host of {} that ran remotely is a guess", counted(blocks, "task")),
        };
        self.note(unknowns.reads_blocks, format!("Block locations are not in a log: each block has one replica, where its task ran{guessed}. Added hosts hold none."));
        self.note(
            unknowns.reads_blocks && !model.cluster.racks.is_empty(),
            "Racks are not in a log: hosts are put in as few as the levels reached allow.",
        );
        self.note(
            (unknowns.reads_blocks || unknowns.reads_caches) && !unknowns.remote_price_measured,
            "No stage ran tasks both near their data and away from it, so a remote read is taken to cost nothing extra. If it costs more, runs with more remote tasks are slower than predicted.",
        );
    }

    fn faults(&mut self) {
        let (model, unknowns) = (self.model, &self.log.unknowns);
        let slow = model.cluster.executors.iter().filter(|executor| executor.slowdown > 1.0);
        if let Some(slowest) = slow.clone().max_by(|a, b| a.slowdown.total_cmp(&b.slowdown)) {
            let others = match slow.map(|executor| executor.host).collect::<BTreeSet<_>>().len() - 1 {
                0 => String::new(),
                others => format!(", and {} less so", counted(others, "other host")),
            };
            let (host, factor) = (&model.cluster.hosts[slowest.host].name, slowest.slowdown);
            self.note(
                true,
                format!("Host {host} ran tasks {factor:.1} times slower than the rest{others}. It stays so, also in a smaller cluster, and which tasks it gets is a matter of luck."),
            );
        }
        self.note(
            unknowns.beaten_tasks > 0 && self.sets(Key::Speculation.name()),
            format!("The log shows only how long {} had run when a speculative copy won. Left alone, they may take longer than predicted.", counted(unknowns.beaten_tasks, "straggler")),
        );
        self.note(
            self.conf.flag(Key::Speculation) && !model.conf.flag(Key::Speculation),
            "A long task on a healthy host is taken to have more work, so its speculative copy is no faster.",
        );
        self.note(
            unknowns.exclusion_replaced && !self.conf.flag(Key::Exclusion),
            "Spark excluded executors on which tasks failed. The simulation does not, since there a task fails wherever it runs: such a task keeps its slot instead, until it was retried in the log.",
        );
        self.note(
            unknowns.failed_tasks > 0 && !self.changes.is_empty(),
            format!(
                "The log's {} happen again to the same tasks, wherever they run.",
                counted(unknowns.failed_tasks, "task failure")
            ),
        );
    }

    fn resources(&mut self) {
        let (estimates, changes) = (&self.log.estimates, self.changes);
        let any = |is_it: fn(&Change) -> bool| changes.iter().any(is_it);
        let sets_cores = any(|change| matches!(change, Change::Cores(_))) || self.sets("spark.task.cpus");
        match estimates.host_cores {
            _ if any(|change| matches!(change, Change::HostCores(_))) => {}
            Some(cores) => self.note(
                true,
                format!("Tasks waited for CPU as if each host has {}. If it has another number, give it with --host-cores.", counted(cores, "physical core")),
            ),
            None => self.note(
                sets_cores,
                "A log does not record a host's physical cores, so each task is taken to have one to itself. If hosts have fewer, give their number with --host-cores.",
            ),
        }
        self.note(
            any(|change| matches!(change, Change::Executors(_))),
            "Each host holds as many executors as in the log, so other executors mean other hosts.",
        );
        if let Some(rate) = estimates.network {
            let pace = format!(
                "Shuffle readers waited for data, so each host is taken to fetch at most {} a second.",
                show_size(rate)
            );
            self.note(true, pace);
        }
        let caches = || estimates.stages.iter().flat_map(|stage| &stage.caches);
        match estimates.heap(&self.model.conf) {
            None => self.note(true, "The log does not show the executors' memory, so everything is taken to fit."),
            Some(_) => self.note(
                caches().any(|cache| !cache.measured) && self.log.unknowns.reads_caches,
                "The log does not show how large every cached RDD is, so some are taken to be as large as their input. spark.eventLog.logBlockUpdates.enabled=true records it.",
            ),
        }
        self.note(
            any(|change| matches!(change, Change::Scale(_))),
            "Every input grows alike, and so does the work for it. Query plans stay as recorded: the log cannot tell whether a table would cross the broadcast threshold.",
        );
        self.note(
            self.sets(Key::Adaptive.name()),
            "Adaptive execution only coalesces partitions here. The log cannot tell which joins it would plan otherwise, or which skewed ones it would split.",
        );
    }

    fn times(&mut self) {
        let jobs = &self.model.workload.jobs;
        let reworks = self.log.changes_resources(self.model, self.changes);
        self.note(!self.changes.is_empty() && !reworks, "Tasks take as long as recorded, whatever runs beside them.");
        if reworks {
            self.resources();
        }
        let others = self.log.references.len();
        self.note(
            others > 0 && !self.changes.is_empty(),
            format!("Task times are corrected by {} of this program: the nearer its settings, the more of its error carries over.", counted(others, "other log")),
        );
        let waiting = jobs.iter().filter(|job| !job.after.is_empty()).count();
        self.note(
            !self.changes.is_empty() && jobs.len() > 1,
            format!("A log does not say which job waited for which. By their timing, {waiting} of {} jobs follow earlier ones, and the rest keep their recorded start.", jobs.len()),
        );
    }
}
