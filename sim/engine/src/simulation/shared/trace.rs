//! What happened on a shared cluster, on the cluster's clock. What happened inside each application is a
//! [`Trace`](crate::Trace) of its own.

use stagesim_model::shared::{AppId, Resources, Role, Wait};
use stagesim_model::{HostId, IdVec, Ms, Problem};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedTrace {
    pub applications: IdVec<AppId, Life>,
    /// In the order of their grants.
    pub containers: Vec<ContainerRun>,
    /// In the order in which they joined. A host that comes back has several.
    pub hosts: Vec<HostStay>,
    /// The last instant at which an application did anything. Whatever was held or awaited then ends there.
    pub end: Ms,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Life {
    pub submit: Option<Ms>,
    /// When its driver started, which is later than `submit` only if the driver needs a container.
    pub start: Option<Ms>,
    /// The instant that its own trace counts from.
    pub zero: Option<Ms>,
    /// When its first executor was granted.
    pub first_executor: Option<Ms>,
    /// Only if it ran to its end.
    pub finish: Option<Ms>,
    pub ending: Ending,
    /// In the order of time. They do not overlap.
    pub waits: Vec<Waiting>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    /// It ran to its end, though jobs may have failed.
    #[default]
    Finished,
    /// It comes after an application that did not run to its end.
    NotSubmitted { after: AppId },
    /// It asks for what it could not get even with the cluster to itself.
    Refused(Wait),
    /// It still waited when nothing was left that could end the wait.
    Starved(Wait),
    /// The same, while drivers that all wait for executors held what it needed.
    Deadlocked(Wait),
    /// Its driver's container was preempted, or went with this host.
    DriverLost(HostId),
    /// It would not finish on a cluster of its own either.
    Stuck(Problem),
}

/// A time in which an application had asked for more than it held.
#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    pub from: Ms,
    pub to: Ms,
    pub wait: Wait,
    /// Whether it held some executor meanwhile.
    pub had_executors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContainerRun {
    pub application: AppId,
    pub role: Role,
    /// One of [`SharedCluster::possible_hosts`](stagesim_model::shared::SharedCluster::possible_hosts).
    pub host: HostId,
    pub holds: Resources,
    pub granted: Ms,
    pub ended: Ms,
    pub how: ContainerEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerEnd {
    /// It was held to the end of its application.
    ApplicationEnded,
    /// Dynamic allocation gave it back, or its executor left as the application's own description says.
    GivenBack,
    Preempted,
    HostLeft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostStay {
    pub host: HostId,
    /// Earlier than `joined` if the autoscaler had to start it.
    pub asked: Ms,
    pub joined: Ms,
    pub left: Option<Ms>,
}
