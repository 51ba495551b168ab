//! The executors on offer in one round, in their order.

use rustc_hash::FxHashSet;
use stagesim_model::random::Stream;
use stagesim_model::{Model, OfferOrder};

use crate::application::scheduler_backend::{Executors, Roster};
use crate::trace::ExecutorId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offer {
    One(ExecutorId),
    /// Every executor with room for a task.
    All,
}

impl Offer {
    pub(super) fn has_room(self, executors: &Executors) -> bool {
        match self {
            Self::One(executor) => executors.has_room(executor),
            Self::All => executors.count_with_room() > 0,
        }
    }
}

/// A full round's order is worked out only as far as some task set looks, which is often a few executors.
#[derive(Clone, Default)]
pub(super) struct Lineup {
    executors: Vec<ExecutorId>,
    /// How many of them have their final position.
    settled: usize,
    next_block: usize,
    /// Time and launches so far: rounds that can differ in outcome differ in one of them.
    key: [u64; 2],
    draws: Option<Stream>,
    /// Of a shuffled order: who is in it, and the position from which each settled one was drawn.
    roster: Roster,
    drawn_from: Vec<u32>,
}

impl Lineup {
    pub(super) fn begin(&mut self, key: [u64; 2]) {
        (self.settled, self.next_block, self.key, self.draws) = (0, 0, key, None);
    }

    #[inline(always)]
    pub(super) fn get(
        &mut self,
        offer: Offer,
        position: usize,
        executors: &Executors,
        model: &Model,
    ) -> Option<ExecutorId> {
        if let Offer::One(executor) = offer {
            return (position == 0).then_some(executor);
        }
        if position >= self.settled {
            self.settle_more(executors, model);
        }
        self.executors.get(position).copied()
    }

    /// The position of the next executor, from `position` on, that is `wanted`, or else the end.
    pub(super) fn find(
        &mut self,
        mut position: usize,
        wanted: &FxHashSet<ExecutorId>,
        executors: &Executors,
        model: &Model,
    ) -> usize {
        while self.get(Offer::All, position, executors, model).is_some_and(|executor| !wanted.contains(&executor)) {
            position += 1;
        }
        position
    }

    fn settle_more(&mut self, executors: &Executors, model: &Model) {
        if model.offer_order == OfferOrder::Fixed {
            self.executors.truncate(self.settled);
            while self.executors.len() == self.settled
                && executors.extend_with_room(self.next_block, &mut self.executors)
            {
                self.next_block += 1;
            }
            self.settled = self.executors.len();
            return;
        }
        if self.settled == 0 {
            self.put_in_file_order(executors);
        }
        let left = self.executors.len() - self.settled;
        if left <= 1 {
            self.settled = self.executors.len();
            return;
        }
        let draws = self.draws.get_or_insert_with(|| Stream::new(model.seed, "offer order", self.key));
        let drawn = self.settled + draws.below(left as u64) as usize;
        self.executors.swap(self.settled, drawn);
        self.drawn_from.push(drawn as u32);
        self.settled += 1;
    }

    /// On an idle cluster the same executors have room in each round, and a few swaps are quicker to undo.
    fn put_in_file_order(&mut self, executors: &Executors) {
        if executors.update_roster(&mut self.roster) {
            self.executors.clear();
            (0..).take_while(|block| executors.extend_with_room(*block, &mut self.executors)).for_each(drop);
        } else {
            let swaps = self.drawn_from.iter().enumerate().rev();
            swaps.for_each(|(position, drawn)| self.executors.swap(position, *drawn as usize));
        }
        self.drawn_from.clear();
    }
}
