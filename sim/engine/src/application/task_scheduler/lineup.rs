//! The executors on offer in one round, in their order.

use stagesim_model::random::Stream;
use stagesim_model::{Model, OfferOrder};

use crate::application::scheduler_backend::Executors;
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
}

impl Lineup {
    pub(super) fn begin(&mut self, key: [u64; 2]) {
        self.executors.clear();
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

    fn settle_more(&mut self, executors: &Executors, model: &Model) {
        let is_fixed = model.offer_order == OfferOrder::Fixed;
        while !(is_fixed && self.executors.len() > self.settled)
            && executors.extend_with_room(self.next_block, &mut self.executors)
        {
            self.next_block += 1;
        }
        let left = self.executors.len() - self.settled;
        if is_fixed || left <= 1 {
            self.settled = self.executors.len();
            return;
        }
        let draws = self.draws.get_or_insert_with(|| Stream::new(model.seed, "offer order", self.key));
        self.executors.swap(self.settled, self.settled + draws.below(left as u64) as usize);
        self.settled += 1;
    }
}
