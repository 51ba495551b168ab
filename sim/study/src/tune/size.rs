//! The one number that sizes a cluster: its executors, the most of them under dynamic allocation, or local mode's cores.

use stagesim_model::text::counted;
use stagesim_model::{Change, Key, Master, Model, limits};

use super::trial::Trial;
use crate::Setup;

#[derive(Clone, Copy)]
pub(super) struct Size<'a> {
    setup: Setup<'a>,
    master: Master,
    /// The most that the input has at once.
    pub(super) now: u32,
    /// Whether the input asks for more than it gets or needs, so that a higher number would bring none.
    pub(super) is_capped: bool,
}

impl<'a> Size<'a> {
    pub(super) fn new(setup: &Setup<'a>, model: &Model, current: &Trial) -> Self {
        let master = setup.spec.master(setup.changes);
        let now = if master == Master::Local { current.total_cores as u32 } else { current.executors }.max(1);
        let is_capped = crate::settings::is_capped(setup, model, now);
        Self { setup: *setup, master, now, is_capped }
    }

    /// The name of its axis, which is also what `--keep` calls it.
    pub(super) fn group(&self) -> &'static str {
        if self.master == Master::Local { "cores" } else { "executors" }
    }

    /// "3 executors".
    pub(super) fn words(&self, count: u32) -> String {
        let noun = match self.master {
            Master::Local => "core",
            Master::Databricks => "worker",
            _ => "executor",
        };
        counted(count, noun)
    }

    /// The largest size worth trying, if it is below `wanted`.
    pub(super) fn up_to(&self, wanted: u32) -> u32 {
        if self.is_capped { self.now } else { wanted.min(limits::EXECUTORS) }
    }

    pub(super) fn change(&self, count: u32) -> Change {
        if self.master == Master::Local { Change::Cores(count) } else { Change::Executors(count) }
    }

    /// The size that these changes set.
    pub(super) fn of(&self, changes: &[Change]) -> Option<u32> {
        let mut sizes = changes.iter().filter_map(|change| {
            self.setup.spec.as_sizes(std::slice::from_ref(change)).into_iter().find_map(|size| match self.master {
                Master::Local => size.cores(),
                _ => size.executors().or_else(|| size.value_of(Key::MaxExecutors)?.parse().ok()),
            })
        });
        sizes.next_back()
    }

    /// The same changes, with this size in the place of theirs.
    pub(super) fn resized(&self, changes: &[Change], count: u32) -> Vec<Change> {
        let (spec, flags) = (self.setup.spec, self.setup.changes);
        let is_dynamic = spec.is_dynamic_with(
            &[flags, changes]
                .concat()
                .into_iter()
                .filter(|change| flags.contains(change) || change.executors().is_none())
                .collect::<Vec<_>>(),
        );
        let switches = is_dynamic != spec.is_dynamic_with(flags);
        let follows_size = |change: &Change| {
            self.of(std::slice::from_ref(change)).is_some()
                || (switches && change.spark_key() == Some(Key::InitialExecutors))
        };
        let mut resized: Vec<Change> = changes.iter().filter(|change| !follows_size(change)).cloned().collect();
        if count != self.now || switches {
            resized.push(if is_dynamic { Change::set(Key::MaxExecutors, count) } else { self.change(count) });
        }
        // The application has its executors from the start now, and should go on to.
        if is_dynamic && switches && spec.instances() < Some(count) {
            resized.push(Change::set(Key::InitialExecutors, count));
        }
        resized
    }
}
