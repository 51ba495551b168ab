//! Barrier stages: all tasks start in one round, or none does.

use super::TaskScheduler;
use super::offers::Offer;
use super::task_set::TaskSet;
use crate::world::World;

impl TaskScheduler<'_> {
    pub(super) fn has_slots_for_all(&self, set: &TaskSet, offer: Offer, world: &World) -> bool {
        let on_offer = world.executors.live().filter(|site| {
            (offer == Offer::All || offer == Offer::One(site.executor))
                && world.executors.accepts(site.executor)
                && !self.health.as_ref().is_some_and(|health| health.bars(*site))
        });
        let slots: u64 =
            on_offer.map(|site| u64::from(world.executors.free_slots(site.executor, &set.spec.need))).sum();
        slots >= set.task_count() as u64
    }

    /// Ends a barrier stage's turn in which some of its tasks got a slot.
    pub(super) fn launch_all_or_none(&mut self, set: &mut TaskSet, world: &mut World) {
        let mut bookings = std::mem::take(&mut self.reserved);
        bookings.sort_by_key(|booking| booking.pick.index);
        let all_placed = bookings.len() == set.task_count();
        if !all_placed {
            // Queuing them again reorders the lists, so the next round may place them otherwise.
            self.outlook.retry(bookings.len() as u64);
        }
        for booking in bookings {
            set.update(booking.pick.index, |task| task.reserved = false);
            if all_placed {
                self.launch(set, booking, world);
                continue;
            }
            let demand = set.spec.need.demand;
            world.executors.free_cores(booking.executor, demand.cpus);
            world.executors.free_gpus(booking.executor, demand.gpus, &booking.gpus.unwrap_or_default());
            self.pools.task_ended(set.id, demand.cpus);
            set.queue_again(booking.pick.index, &world.model.cluster);
        }
    }
}
