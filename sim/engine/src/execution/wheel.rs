//! A timing wheel for task ends: one bucket for each of the next few thousand milliseconds.
//!
//! Tasks are launched in the order of their ids, so appending keeps each bucket in that order.
//! Ends beyond the wheel, and kills, which come out of order, go to a heap beside it.
//!
//! With the heap alone, the `batch` benchmark takes 11% more instructions and 20% more time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::Ms;

use crate::trace::TaskId;

const BUCKETS: usize = 1 << 13;
const WORDS: usize = BUCKETS / 64;
const NONE: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Wheel {
    /// Each bucket is a ring, held by its last link; valid only where `occupied` says so.
    last: Box<[u32; BUCKETS]>,
    occupied: [u64; WORDS],
    links: Vec<Link>,
    first_free: u32,
    len: usize,
    /// The time of the first occupied bucket, or `Ms::MAX`.
    first: Ms,
    overflow: BinaryHeap<Reverse<(Ms, TaskId)>>,
}

#[derive(Clone, Copy)]
struct Link {
    task: TaskId,
    next: u32,
}

impl Default for Wheel {
    fn default() -> Self {
        Self {
            last: Box::new([0; BUCKETS]),
            occupied: [0; WORDS],
            links: Vec::new(),
            first_free: NONE,
            len: 0,
            first: Ms::MAX,
            overflow: BinaryHeap::new(),
        }
    }
}

impl Wheel {
    /// Nothing before `now` is left in the wheel. Among ends after `now`, ids only grow.
    #[inline(always)]
    pub(super) fn push(&mut self, now: Ms, time: Ms, task: TaskId) {
        if time <= now || time - now >= BUCKETS as Ms {
            self.overflow.push(Reverse((time, task)));
            return;
        }
        if self.first_free == NONE {
            self.first_free = self.links.len() as u32;
            self.links.push(Link { task, next: NONE });
        }
        let link = self.first_free;
        self.first_free = self.links[link as usize].next;

        let bucket = time as usize % BUCKETS;
        let bit = 1 << (bucket % 64);
        // An empty bucket makes the link its own predecessor, which spares a hard-to-predict branch.
        let before = if self.occupied[bucket / 64] & bit == 0 { link } else { self.last[bucket] };
        self.links[link as usize] = Link { task, next: link };
        self.links[link as usize].next = self.links[before as usize].next;
        self.links[before as usize].next = link;
        self.last[bucket] = link;
        self.occupied[bucket / 64] |= bit;
        self.len += 1;
        self.first = self.first.min(time);
    }

    /// `Ms::MAX` if it is empty.
    pub(super) fn first_time(&self) -> Ms {
        self.overflow.peek().map_or(self.first, |Reverse((far, _))| self.first.min(*far))
    }

    /// The earliest end, if it is no later than `last_time`.
    pub(super) fn pop_until(&mut self, last_time: Ms) -> Option<(Ms, TaskId)> {
        let comes_before = |far: (Ms, TaskId)| {
            self.first < far.0 || (self.first == far.0 && self.links[self.head() as usize].task < far.1)
        };
        if let Some(&Reverse(far)) = self.overflow.peek()
            && !comes_before(far)
        {
            return (far.0 <= last_time).then(|| self.overflow.pop().map_or(far, |Reverse(end)| end));
        }
        (self.len > 0 && self.first <= last_time).then(|| self.pop_first_bucket())
    }

    /// The attempts that will probably end next.
    pub(super) fn upcoming<const N: usize>(&self) -> Option<[TaskId; N]> {
        let mut bucket = self.first as usize % BUCKETS;
        let mut link = self.last[bucket];
        (self.len > N).then(|| {
            std::array::from_fn(|_| {
                link = self.links[link as usize].next;
                let task = self.links[link as usize].task;
                if link == self.last[bucket] {
                    bucket = (bucket + 1 + self.distance_to_occupied(bucket + 1)) % BUCKETS;
                    link = self.last[bucket];
                }
                task
            })
        })
    }

    fn head(&self) -> u32 {
        self.links[self.last[self.first as usize % BUCKETS] as usize].next
    }

    fn pop_first_bucket(&mut self) -> (Ms, TaskId) {
        let (time, bucket) = (self.first, self.first as usize % BUCKETS);
        let (last, head) = (self.last[bucket], self.head());
        let Link { task, next } = self.links[head as usize];
        self.links[last as usize].next = next;
        self.links[head as usize].next = self.first_free;
        self.first_free = head;
        self.len -= 1;
        self.occupied[bucket / 64] &= !(u64::from(head == last) << (bucket % 64));
        self.first = if self.len == 0 { Ms::MAX } else { time + self.distance_to_occupied(bucket) as Ms };
        (time, task)
    }

    fn distance_to_occupied(&self, from: usize) -> usize {
        let mut distance = 0;
        loop {
            let bucket = (from + distance) % BUCKETS;
            match self.occupied[bucket / 64] >> (bucket % 64) {
                0 => distance += 64 - bucket % 64,
                ahead => return distance + ahead.trailing_zeros() as usize,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn it_pops_as_a_plain_heap_does(steps in prop::collection::vec((0..4u8, prop_oneof![0..4u64, 8000..8400u64, 0..30_000u64]), 0..400)) {
            let (mut wheel, mut heap, mut now) = (Wheel::default(), BinaryHeap::new(), 0);
            for (id, (pops, delay)) in steps.into_iter().enumerate() {
                wheel.push(now, now + delay, TaskId(id as u32));
                heap.push(Reverse((now + delay, TaskId(id as u32))));
                if let Some(upcoming) = wheel.upcoming::<3>() {
                    let mut near = Wheel { overflow: BinaryHeap::new(), ..wheel.clone() };
                    prop_assert_eq!(upcoming, [(); 3].map(|()| near.pop_until(Ms::MAX).unwrap().1));
                }
                for _ in 1..pops {
                    let expected = heap.pop().map(|Reverse(end)| end);
                    prop_assert_eq!(wheel.pop_until(Ms::MAX), expected);
                    now = expected.map_or(now, |(time, _)| time);
                }
            }
        }
    }
}
