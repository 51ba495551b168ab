//! The capacity scheduler's arithmetic: what each queue and each user may have on a cluster of a given size.

use stagesim_model::IdVec;
use stagesim_model::shared::{Queue, QueueId, QueueSize, Resources, Yarn};

#[derive(Clone, Copy, Default)]
pub(super) struct QueueLimits {
    pub guaranteed: Resources,
    pub maximum: Resources,
}

/// Every amount here is one that the calculator counts: without cores, under the default one.
#[derive(Clone)]
pub(super) struct Limits {
    pub total: Resources,
    pub queues: IdVec<QueueId, QueueLimits>,
    minimum_allocation: Resources,
}

/// What the users of a leaf queue hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Crowd {
    pub used: Resources,
    /// Those with a request pending, whom YARN calls active.
    pub asking_users: u32,
    pub used_by_asking_users: Resources,
}

pub(super) fn scaled(amount: Resources, factor: f64) -> Resources {
    amount.zip(amount, |part, _| (part as f64 * factor).round() as u64)
}

pub(super) fn rounded_up(amount: Resources, step: Resources) -> Resources {
    amount.zip(step, |amount, step| amount.checked_next_multiple_of(step).unwrap_or(amount))
}

/// The larger of its two shares, as `DominantResourceCalculator` compares. What `whole` has none of does not count.
pub(super) fn share_of(amount: Resources, whole: Resources) -> f64 {
    let share = |part: u64, whole: u64| if whole == 0 { 0.0 } else { part as f64 / whole as f64 };
    share(amount.millicores, whole.millicores).max(share(amount.memory, whole.memory))
}

impl Limits {
    pub(super) fn new(yarn: &Yarn, children: &IdVec<QueueId, Vec<QueueId>>, total: Resources) -> Self {
        let counted = |amount: Resources| amount.zip(total, |amount, total| if total == 0 { 0 } else { amount });
        let mut queues = yarn.queues.map(|_| QueueLimits { guaranteed: total, maximum: total });
        for (parent, children) in children.entries() {
            let above = queues[parent];
            let (mut weights, mut amounts) = (0.0, Resources::NONE);
            for child in children {
                match yarn.queues[*child].capacity {
                    QueueSize::Weight(weight) => weights += weight,
                    QueueSize::Absolute(amount) => amounts += amount,
                    QueueSize::Percent(_) => {}
                }
            }
            let part_of = |whole: Resources, size: QueueSize| match size {
                QueueSize::Percent(percent) => scaled(whole, percent / 100.0),
                QueueSize::Weight(weight) => scaled(whole, if weights > 0.0 { weight / weights } else { 0.0 }),
                QueueSize::Absolute(amount) => amount.zip(whole, u64::min),
            };
            for child in children {
                let Queue { capacity, maximum, .. } = yarn.queues[*child];
                let guaranteed = match capacity {
                    // Amounts that the parent cannot cover shrink in proportion.
                    QueueSize::Absolute(amount) => {
                        let covered = |amount: u64, sum: u64, there: u64| {
                            (u128::from(amount) * u128::from(there.min(sum)) / u128::from(sum.max(1))) as u64
                        };
                        Resources {
                            millicores: covered(amount.millicores, amounts.millicores, above.guaranteed.millicores),
                            memory: covered(amount.memory, amounts.memory, above.guaranteed.memory),
                        }
                    }
                    size => part_of(above.guaranteed, size),
                };
                queues[*child] = QueueLimits { guaranteed, maximum: part_of(above.maximum, maximum) };
            }
        }
        Self { total, queues, minimum_allocation: counted(yarn.minimum_allocation) }
    }

    pub(super) fn exceeds(&self, amount: Resources, limit: Resources) -> bool {
        share_of(amount, self.total) > share_of(limit, self.total)
    }

    /// `UsersManager.computeUserLimit`. A user gets another container as long as it holds no more than this.
    pub(super) fn of_user(&self, id: QueueId, queue: &Queue, crowd: Crowd) -> Resources {
        let step = self.minimum_allocation;
        let capacity = self.larger(self.queues[id].guaranteed, step);
        let current = if self.exceeds(capacity, crowd.used) { capacity } else { crowd.used + step };
        let even_part = scaled(crowd.used_by_asking_users + step, 1.0 / f64::from(crowd.asking_users.max(1)));
        let limit = self.larger(even_part, scaled(current, queue.minimum_user_limit_percent / 100.0));
        let most = queue.user_limit_factor.map_or(self.queues[id].maximum, |factor| scaled(capacity, factor));
        rounded_up(if self.exceeds(limit, most) { most } else { limit }, step)
    }

    /// What a queue's application masters may hold together, if the queue can have `reach` as things stand.
    pub(super) fn of_masters(&self, id: QueueId, queue: &Queue, reach: Resources) -> Resources {
        let usable = self.queues[id].guaranteed.zip(reach, u64::max);
        rounded_up(scaled(usable, queue.application_master_share), self.minimum_allocation)
    }

    /// What those of one user may.
    pub(super) fn of_users_masters(&self, id: QueueId, queue: &Queue, asking_users: u32) -> Resources {
        let part = (queue.minimum_user_limit_percent / 100.0).max(1.0 / f64::from(asking_users.max(1)));
        let share = queue.application_master_share * queue.user_limit_factor.map_or(1.0, |factor| factor * part);
        let guaranteed = self.queues[id].guaranteed;
        // An absolute capacity may name no cores.
        let limit = rounded_up(scaled(guaranteed, share), self.minimum_allocation);
        if guaranteed.millicores == 0 { Resources { millicores: self.total.millicores, ..limit } } else { limit }
    }

    fn larger(&self, one: Resources, other: Resources) -> Resources {
        if self.exceeds(other, one) { other } else { one }
    }
}
