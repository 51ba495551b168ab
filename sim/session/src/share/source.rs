//! Files and flags, made into the description of a shared cluster.

use std::path::{Path, PathBuf};

use stagesim_model::shared::{Manager, SharedCluster};
use stagesim_model::text::counted;
use stagesim_model::{Ms, Problem};
use stagesim_spec::shared::time::{self, DAY};
use stagesim_spec::shared::{ApplicationSpec, Deadline, Moment, SharedChange, SharedSpec};

use super::files::{Files, Reader};
use super::{SharedOrigin, settings};
use crate::Error;
use crate::settings::{Overlay, Pricing, key_and_value};

/// What the flags of `share` say, as they are written.
#[derive(Clone, Debug, Default)]
pub struct SharedSource {
    /// Logs, scenarios and folders of them, and at most one shared scenario.
    pub paths: Vec<PathBuf>,
    pub hosts: Option<String>,
    pub host_cores: Option<String>,
    pub host_memory: Option<String>,
    pub manager: Option<String>,
    /// A `capacity-scheduler.xml`, and perhaps a `yarn-site.xml`.
    pub capacity_scheduler: Vec<PathBuf>,
    /// `prod=70,adhoc=30`.
    pub capacities: Option<String>,
    /// The time of day at time zero.
    pub starts: Option<String>,
    /// This list and the next three have one value for all applications, one for each, or `NAME=VALUE` for some.
    pub at: Vec<String>,
    pub queues: Vec<String>,
    pub users: Vec<String>,
    pub deadlines: Vec<String>,
    /// Each is `NAME=EARLIER`.
    pub after: Vec<String>,
    pub without: Vec<String>,
    /// For every application. Its `conf` takes every key of a shared cluster.
    pub overlay: Overlay,
    pub pricing: Pricing,
    pub seed: Option<u64>,
    /// Where the report goes, which may be inside a folder of logs.
    pub skipped: Option<PathBuf>,
}

impl SharedSource {
    pub(super) fn read(&self, reader: &mut Reader) -> Result<(SharedSpec, SharedOrigin), Error> {
        // The flags are checked first, since logs can take long.
        let (changes, prices) = (settings::of_flags(self, reader.policies, reader.warn)?, self.pricing.prices()?);
        if self.paths.iter().all(|path| (path.is_file() || path.is_dir()) && !super::is_shared(path)) {
            cluster(&changes)?;
        }
        let Files { scenario, applications, started, left_out } =
            reader.read_all(&self.paths, self.skipped.as_deref())?;
        let mut spec = match scenario {
            Some(spec) => spec,
            None => SharedSpec { cluster: cluster(&changes)?, ..SharedSpec::default() },
        };
        // A list without names is of the files given beside a shared scenario, if there are any.
        let first = if applications.is_empty() { 0 } else { spec.applications.len() };
        spec.applications.extend(applications);
        make_names_unique(&mut spec.applications, first);
        (spec.seed, spec.prices) = (self.seed.unwrap_or(spec.seed), prices.or(spec.prices));

        let mut origin = SharedOrigin { name: self.name(), left_out, ..SharedOrigin::default() };
        self.set_times(&mut spec, first, &started, &mut origin)?;
        for (index, queue) in assigned("--queue", &self.queues, &spec, first)? {
            spec.applications[index].queue = Some(queue.into());
        }
        for (index, user) in assigned("--user", &self.users, &spec, first)? {
            spec.applications[index].user = Some(user.into());
        }
        self.set_order(&mut spec)?;
        let spec = spec.changed(&changes)?;
        (reader.warn)(settings::idle_keys(&spec, &changes));
        match spec.cluster.manager {
            Manager::Yarn(_) if spec.cluster.hosts.iter().any(|host| host.memory.is_none()) => {
                let fix = "give yarn.nodemanager.resource.memory-mb with its unit, such as --host-memory 64g";
                return Err(Problem::new("YARN needs to know how much memory each host has", fix).into());
            }
            Manager::Standalone(_) if !self.queues.is_empty() => (reader.warn)(vec![
                "--queue is ignored, since a standalone master has no queues; give them with --capacities".into(),
            ]),
            _ => {}
        }
        Ok((spec, origin))
    }

    fn name(&self) -> String {
        let name = |path: &PathBuf| path.file_name().map_or(&**path, Path::new).display().to_string();
        match &self.paths[..] {
            [first, _, _, _, ..] => format!("{} and {} more", name(first), self.paths.len() - 1),
            few => Vec::from_iter(few.iter().map(name)).join(" "),
        }
    }

    /// `started` has, for each application from `first` on, when its log began.
    fn set_times(
        &self,
        spec: &mut SharedSpec,
        first: usize,
        started: &[Option<Ms>],
        origin: &mut SharedOrigin,
    ) -> Result<(), Problem> {
        let parse = |(index, text)| Ok((index, Moment::parse(text).map_err(|problem| problem.about("--at"))?));
        let given: Vec<(usize, Moment)> =
            assigned("--at", &self.at, spec, first)?.into_iter().map(parse).collect::<Result<_, Problem>>()?;
        let mut recorded = started.to_vec();
        for (index, _) in given.iter().filter(|(index, _)| (first..first + started.len()).contains(index)) {
            recorded[index - first] = None;
        }
        let earliest = recorded.iter().flatten().min().copied();
        for (application, start) in spec.applications[first..].iter_mut().zip(&recorded) {
            application.at = start.zip(earliest).map_or(0, |(start, earliest)| start - earliest);
        }
        origin.has_recorded_starts = recorded.iter().flatten().count() > 1;

        let starts = self.starts.as_deref().map(time::time_of_day).transpose().map_err(|it| it.about("--starts"))?;
        let by_the_clock =
            || given.iter().filter_map(|(_, at)| if let Moment::Clock(time) = at { Some(*time) } else { None });
        let needs_clock = by_the_clock().next().is_some() || self.deadlines.iter().any(|text| text.contains(':'));
        let utc = earliest.filter(|_| needs_clock && starts.or(spec.clock).is_none()).map(|start| start % DAY);
        spec.clock = starts.or(spec.clock).or(utc).or_else(|| time::first_of_the_night(by_the_clock()));
        origin.is_utc = utc.is_some();

        for (index, at) in given {
            spec.applications[index].at = at.instant(spec.clock, 0)?;
        }
        for (index, text) in assigned("--deadline", &self.deadlines, spec, first)? {
            let deadline = (text != "none").then(|| Deadline::parse(text, spec.clock, spec.applications[index].at));
            spec.applications[index].deadline = deadline.transpose().map_err(|problem| problem.about("--deadline"))?;
        }
        Ok(())
    }

    fn set_order(&self, spec: &mut SharedSpec) -> Result<(), Problem> {
        for flag in &self.after {
            let (name, earlier) = key_and_value("--after", flag, "report=etl")?;
            let find = |name: &str| spec.find(name.trim()).map_err(|problem| problem.about("--after"));
            let (later, earlier) = (find(name)?, find(earlier)?);
            later.into_iter().for_each(|index| spec.applications[index].after.extend(&earlier));
        }
        Ok(())
    }
}

/// One host, for the changes to copy.
fn cluster(changes: &[SharedChange]) -> Result<SharedCluster, Problem> {
    let cores =
        changes.iter().find_map(|change| if let SharedChange::HostCores(cores) = change { Some(*cores) } else { None });
    let Some(cores) = cores.filter(|_| changes.iter().any(|change| matches!(change, SharedChange::Hosts(_)))) else {
        let fix =
            "give --hosts N and --host-cores N, or a shared scenario such as `stagesim example nightly-batch` prints";
        return Err(Problem::new("the size of the shared cluster is not given", fix));
    };
    let mut cluster = SharedCluster::uniform(1, cores, None);
    cluster.hosts.iter_mut().for_each(|host| host.capacity.cores = Some(cores));
    Ok(cluster)
}

/// Those from `first` on that have the same name become `NAME#1`, `NAME#2`, ...
fn make_names_unique(applications: &mut [ApplicationSpec], first: usize) {
    let mut counts = std::collections::BTreeMap::<String, (u32, u32)>::new();
    applications.iter().for_each(|application| counts.entry(application.name.clone()).or_default().0 += 1);
    for application in &mut applications[first..] {
        let (count, mut number) = counts[&application.name];
        if count > 1 {
            let name = loop {
                number += 1;
                let name = format!("{}#{number}", application.name);
                if !counts.contains_key(&name) {
                    break name;
                }
            };
            counts.insert(std::mem::replace(&mut application.name, name), (count, number));
        }
    }
}

/// Which application gets which value of a flag's list.
fn assigned<'a>(
    flag: &str,
    items: &'a [String],
    spec: &SharedSpec,
    first: usize,
) -> Result<Vec<(usize, &'a str)>, Problem> {
    let items = items.iter().flat_map(|list| list.split(',')).map(str::trim);
    let (named, plain): (Vec<&str>, Vec<&str>) = items.partition(|item| item.contains('='));
    let listed = first..spec.applications.len();
    if plain.len() > 1 && plain.len() != listed.len() {
        let cause =
            format!("{flag} has {} for {}", counted(plain.len(), "value"), counted(listed.len(), "application"));
        return Err(Problem::new(cause, "give one value for all, one for each application in order, or NAME=VALUE"));
    }
    let mut values: Vec<(usize, &str)> = listed.zip(plain.into_iter().cycle()).collect();
    for (name, value) in named.into_iter().filter_map(|item| item.rsplit_once('=')) {
        let found = spec.find(name.trim()).map_err(|problem| problem.about(flag))?;
        values.extend(found.into_iter().map(|index| (index, value.trim())));
    }
    if values.iter().any(|(_, value)| value.is_empty()) {
        return Err(Problem::new(format!("a value of {flag} is missing"), "write a list such as A,B,C"));
    }
    Ok(values)
}
