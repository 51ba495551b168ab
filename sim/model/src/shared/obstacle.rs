//! Why an application does not get what it asks for.

use super::Resources;

/// What a container is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The driver, or YARN's application master.
    Driver,
    /// With its position in [`Submission::executors`](super::Submission).
    Executor(usize),
}

/// The next container that an application waits for, or was refused.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub role: Role,
    /// After overhead and rounding.
    pub asks: Resources,
    pub obstacle: Obstacle,
}

/// Queues go by [`Yarn::short_name`](super::Yarn::short_name).
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// Other containers fill every host that is large enough.
    NoRoom,
    /// There is room, but YARN keeps it for a larger container that is ahead in line.
    RoomReserved,
    /// There is no room yet, but the autoscaler has asked for hosts.
    HostsStarting,
    /// No host that is there, or can still come, would hold it even if empty.
    FitsNoHost,
    /// It holds all that `spark.cores.max` or `spark.deploy.defaultCores` allows, or the limit is below one executor.
    CoresMax {
        cores: u32,
    },
    AboveMaximumAllocation {
        maximum: Resources,
    },
    /// No leaf queue has the name, or several have.
    UnknownQueue {
        queue: String,
    },
    QueueStopped {
        queue: String,
    },
    /// `maximum-applications` refuses it.
    TooManyApplications {
        queue: String,
        limit: u32,
    },
    /// `max-parallel-apps` holds it back.
    ParallelApplications {
        queue: String,
        limit: u32,
    },
    /// `maximum-am-resource-percent`, for the queue or for one user's part of it.
    ApplicationMasterLimit {
        queue: String,
        limit: Resources,
    },
    /// `user-limit-factor` and `minimum-user-limit-percent`.
    UserLimit {
        queue: String,
        limit: Resources,
    },
    /// The `maximum-capacity` of its queue, or of one above it.
    QueueMaximum {
        queue: String,
        limit: Resources,
    },
    Quota {
        namespace: String,
    },
    /// Its driver asks for pods a batch at a time.
    NextBatch,
}
