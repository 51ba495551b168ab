//! Mistakes that only the whole model shows, and that a changed setting can bring about.

use crate::{Cpus, Demand, GpuShare, JobTarget, Key, Model, Parent, Problem, Profile, ProfileId, RddId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub subject: Subject,
    pub problem: Problem,
}

/// Where a reader should point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The key may be unset, if its default is at fault. The executors are the next best place then.
    Key(Key),
    Executors,
    Profile(ProfileId),
}

impl Model {
    /// Every reason why the model cannot be simulated.
    pub fn check(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut report = |subject, problem| findings.push(Finding { subject, problem });
        if self.cluster.executors.is_empty() {
            report(Subject::Executors, Problem::new("the cluster has no executors", "add at least one"));
        } else {
            self.check_demands(&mut report);
        }
        self.check_allocation(&mut report);
        // Spark checks the configured limit, even in local mode, which has another.
        let (per_node, most) = (self.conf.count(Key::TaskAttemptsPerNode), self.conf.count(Key::TaskMaxFailures));
        if self.conf.flag(Key::ExclusionInApplication) && per_node >= most {
            let [node_key, most_key] = [Key::TaskAttemptsPerNode, Key::TaskMaxFailures]
                .map(|key| self.conf.name_of(key).unwrap_or(key.name()));
            let cause = format!("Spark refuses exclusion with {node_key} = {per_node} and {most_key} = {most}");
            report(
                Subject::Key(Key::TaskMaxFailures),
                Problem::new(cause, format!("raise {most_key} above {per_node}")),
            );
        }
        findings
    }

    fn check_demands(&self, report: &mut impl FnMut(Subject, Problem)) {
        let (default_in_use, profiles_in_use) = self.profiles_in_use();
        let default = default_in_use.then(|| {
            let key = if self.demand(None).gpus > GpuShare(0) { Key::TaskGpus } else { Key::TaskCpus };
            (Subject::Key(key), None)
        });
        let named = profiles_in_use.into_iter().map(|id| (Subject::Profile(id), Some(&self.workload.profiles[id])));
        for (subject, profile) in default.into_iter().chain(named) {
            if let Some(problem) = self.misfit(profile) {
                report(subject, problem);
            }
        }
    }

    fn misfit(&self, profile: Option<&Profile>) -> Option<Problem> {
        let demand @ Demand { cpus, gpus } = self.demand(profile);
        let gpu_amount = gpus.0 as f64 / GpuShare::ONE.0 as f64;
        if gpus > GpuShare::ONE && gpu_amount.fract() != 0.0 {
            let cause = format!("a task cannot hold {gpu_amount} GPUs");
            return Some(Problem::new(cause, "ask for a whole number, or for a fraction of one"));
        }
        let executors = &self.cluster.executors;
        if executors.iter().any(|executor| demand.slots(executor.cores, self.gpus_of(executor)) > 0) {
            return None;
        }
        let task = profile.map_or("a task".to_owned(), |profile| format!("a task of profile `{}`", profile.name));
        let largest = executors.iter().map(|executor| executor.cores).max().unwrap_or(0);
        Some(if Cpus::whole(largest) < cpus {
            let key = if profile.is_some_and(|profile| profile.task_cpus.is_some()) {
                "task_cpus"
            } else {
                Key::TaskCpus.name()
            };
            Problem::new(
                format!("{task} fits no executor: it needs {cpus} cores, and the largest executor has {largest}"),
                format!("lower {key}, or give executors at least {} cores", cpus.rounded_up()),
            )
        } else {
            Problem::new(
                format!("{task} fits no executor: none has both {cpus} cores and {gpu_amount} GPUs"),
                format!("give executors `gpus`, or set {}", Key::ExecutorGpus.name()),
            )
        })
    }

    /// Whether some stage runs under the default profile, and the profiles of the RDDs that jobs reach.
    fn profiles_in_use(&self) -> (bool, Vec<ProfileId>) {
        let workload = &self.workload;
        if workload.profiles.is_empty() {
            return (true, Vec::new());
        }
        let mut profiled = workload.rdds.map(|_| false);
        for (id, rdd) in workload.rdds.entries() {
            let inherits = rdd.parents.iter().filter_map(|parent| parent.pipelined()).any(|parent| profiled[parent]);
            profiled[id] = rdd.profile.is_some() || inherits;
        }
        let mut reached = workload.rdds.map(|_| false);
        let mut stage_ends: Vec<RddId> = Vec::new();
        for job in &workload.jobs {
            if !matches!(&job.target, JobTarget::Result { partitions: Some(none), .. } if none.is_empty()) {
                reached[workload.last_rdd(job)] = true;
                stage_ends.push(workload.last_rdd(job));
            }
        }
        let mut named = Vec::new();
        for (id, rdd) in workload.rdds.entries().rev() {
            if !reached[id] {
                continue;
            }
            named.extend(rdd.profile);
            for parent in &rdd.parents {
                match *parent {
                    Parent::Narrow(rdd) | Parent::Union { rdd, .. } => reached[rdd] = true,
                    Parent::Shuffle(shuffle) => {
                        reached[workload.shuffles[shuffle].rdd] = true;
                        stage_ends.push(workload.shuffles[shuffle].rdd);
                    }
                }
            }
        }
        named.sort_unstable();
        named.dedup();
        (stage_ends.iter().any(|end| !profiled[*end]), named)
    }

    fn check_allocation(&self, report: &mut impl FnMut(Subject, Problem)) {
        if !self.is_dynamic() {
            return;
        }
        let most = self.conf.count(Key::MaxExecutors);
        let too_many = [Key::MinExecutors, Key::InitialExecutors, Key::ExecutorInstances]
            .into_iter()
            .find(|key| self.conf.count(*key) > most);
        if let Some(key) = too_many {
            let cause = format!("{} is above {} ({most})", key.name(), Key::MaxExecutors.name());
            report(Subject::Key(key), Problem::new(cause, "lower the first or raise the second"));
        }
    }
}
