//! Why a task set took nothing from an executor. Only the record of rounds asks, and asking changes nothing.

use stagesim_model::HostId;

use super::TaskSetManager;
use super::task::TaskInfos;
use crate::application::scheduler_backend::{Executors, Site};
use crate::rounds::Refusal;
use crate::trace::ExecutorId;

impl TaskSetManager {
    pub(crate) fn speculatable(&self) -> u32 {
        self.slow_tasks().count() as u32
    }

    pub(crate) fn preferences_of(&self, index: u32) -> (&[ExecutorId], &[HostId]) {
        (self.preferences.executors.at(index), self.preferences.hosts.at(index))
    }

    pub(crate) fn wants_a_slot(&self) -> bool {
        self.has_wanted_task() || self.slow_tasks().next().is_some()
    }

    /// What keeps all its tasks from the site, at any level. `None` if one of them could run there.
    pub(crate) fn obstacle_at(&self, site: Site, infos: &TaskInfos, executors: &Executors) -> Option<Refusal> {
        let is_allowed = |index: &u32| !self.exclude_list.as_ref().is_some_and(|it| it.excludes_task(*index, site));
        if self.has_wanted_task() && (self.exclude_list.is_none() || self.wanted_tasks().any(|it| is_allowed(&it))) {
            return None;
        }
        let mut copies = self.slow_tasks().filter(is_allowed).peekable();
        let only_copies_wait = copies.peek().is_some() && self.waiting == 0;
        copies.all(|index| self.task(index).has_run_on(site.host, infos, executors)).then_some(if only_copies_wait {
            Refusal::CopyOnSameHost
        } else {
            Refusal::ExcludedForTasks
        })
    }

    /// A barrier stage's task still waits when it has a slot. Any other stage is spared the search.
    fn has_wanted_task(&self) -> bool {
        self.waiting > 0 && (!self.spec.is_barrier || self.wanted_tasks().next().is_some())
    }

    fn wanted_tasks(&self) -> impl Iterator<Item = u32> {
        // The list's end is mostly out of date, and its start is taken last.
        self.pending.all().iter().copied().filter(|index| self.is_wanted[*index as usize])
    }

    /// Those that wait for a copy.
    fn slow_tasks(&self) -> impl Iterator<Item = u32> {
        let copies = self.speculation.as_ref().filter(|it| it.speculatable > 0).and_then(|it| it.copies.as_ref());
        copies.into_iter().flat_map(|copies| copies.all()).copied().filter(|index| self.task(*index).may_be_copied())
    }
}
