//! A prediction's range in words.

pub(crate) use stagesim_study::about;
use stagesim_study::{Doubt, Range, Uncertainty};

/// What widens the range most, and the rerun that would narrow it.
pub(crate) fn widest(range: &Range) -> String {
    let (cause, rerun) = match range.widest {
        Uncertainty::Noise => ("real runs differ even with the same settings".into(), "again"),
        Uncertainty::Luck => {
            ("it matters which executor gets which task, and that is luck".into(), "with these settings")
        }
        Uncertainty::Distance => ("these settings are far from the log's".into(), "with settings halfway between"),
        Uncertainty::Replay => ("the replay of the log itself is off".into(), "again"),
        Uncertainty::Estimate(doubt) => {
            let (unknown, rerun) = in_words(doubt);
            (format!("the log cannot tell {unknown}"), rerun)
        }
    };
    format!(
        "Nine in ten real runs should fall in that range. It is this wide mostly because {cause}. To narrow it, run the application {rerun} and pass that log to --calibrate."
    )
}

fn in_words(doubt: Doubt) -> (&'static str, &'static str) {
    match doubt {
        Doubt::TaskOverhead => ("what a task costs apart from its data", "with another number of partitions"),
        Doubt::WarmUp => ("how much of a first task is JVM warm-up", "with more tasks than cores in each stage"),
        Doubt::HostCores => {
            ("how far tasks compete for a host's cores", "with another number of cores for each executor")
        }
        Doubt::Network => ("whether the network is what shuffle readers wait for", "on another number of hosts"),
        Doubt::CacheSize => ("how much of the cache fits", "with this much executor memory in all"),
        Doubt::TaskMemory => ("how much memory a task needs before it spills", "with this memory for each task"),
        Doubt::SpillRate => ("how long spilling takes", "with this memory for each task"),
        Doubt::Growth => ("whether work grows in step with the data", "on another size of input"),
        Doubt::RemoteRead => ("what a task loses by reading from another host", "with spark.locality.wait=0"),
        Doubt::Stragglers => ("how long the killed stragglers would have run", "with speculation off"),
    }
}
