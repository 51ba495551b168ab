//! A stack of waiting tasks for each executor, host or rack that some task of a task set prefers.
//!
//! The places are known when the task set is made, so a table stands in for Spark's hash map, and all stacks share
//! one vector of entries. A stack lies in it from the top down, in runs that each end in a link to the next.

/// What to do with an entry, on the way down a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Leave it for another executor.
    Skip,
    /// It is out of date.
    Drop,
    Take,
}

/// Marks an entry that is no task, but the position at which its stack goes on.
const LINK: u32 = 1 << 31;
const EMPTY: u32 = LINK - 1;
/// Empty, and no longer a key of Spark's map, which matters when locality levels are worked out again.
const FORGOTTEN: u32 = LINK - 2;

/// A table with a slot for every place may be this many times as long as the entries are many.
const MOST_SLOTS_PER_ENTRY: usize = 8;

#[derive(Clone, Default)]
pub(super) struct PlaceLists {
    tops: Vec<u32>,
    entries: Vec<u32>,
    /// The place of each stack, ascending, if they are few in a large cluster. Otherwise a place's id is its stack.
    sparse: Option<Box<[u32]>>,
    /// Every stack before this one is empty.
    first_in_use: u32,
}

impl PlaceLists {
    /// Empty stacks for these places, which may repeat.
    pub(super) fn new(places: impl Iterator<Item = u32> + Clone) -> Self {
        let (count, slots) = places.clone().fold((0, 0), |(count, slots), place| (count + 1, slots.max(place + 1)));
        if slots as usize <= (count + 16) * MOST_SLOTS_PER_ENTRY {
            let mut tops = vec![FORGOTTEN; slots as usize];
            places.for_each(|place| tops[place as usize] = EMPTY);
            return Self { tops, ..Self::default() };
        }
        let mut sparse: Vec<u32> = places.collect();
        sparse.sort_unstable();
        sparse.dedup();
        Self { tops: vec![EMPTY; sparse.len()], sparse: Some(sparse.into()), ..Self::default() }
    }

    /// Fills empty stacks with tasks by place, from the bottom up. `places` has the place of each of them, in any order.
    pub(super) fn fill(&mut self, places: impl Iterator<Item = u32>, tasks: impl Iterator<Item = (u32, u32)>) {
        let (sparse, tops) = (self.sparse.as_deref(), &mut self.tops[..]);
        let stack_of = |place| sparse.map_or(place as usize, |places| places.partition_point(|other| *other < place));
        let mut heights = vec![0; tops.len()];
        places.for_each(|place| heights[stack_of(place)] += 1);
        let mut end = 0;
        for (top, height) in tops.iter_mut().zip(heights) {
            *top = std::hint::select_unpredictable(height > 0, end + height, *top);
            end += height + u32::from(height > 0);
        }
        let mut entries = vec![LINK | EMPTY; end as usize];
        tasks.for_each(|(place, task)| {
            let top = &mut tops[stack_of(place)];
            *top -= 1;
            entries[*top as usize] = task;
        });
        (self.entries, self.first_in_use) = (entries, 0);
    }

    fn stack_of(&self, place: u32) -> Option<usize> {
        match &self.sparse {
            None => Some(place as usize).filter(|stack| *stack < self.tops.len()),
            Some(places) => places.binary_search(&place).ok(),
        }
    }

    pub(super) fn push(&mut self, place: u32, task: u32) {
        let stack = self.stack_of(place).expect("the place is preferred");
        let below = std::mem::replace(&mut self.tops[stack], self.entries.len() as u32);
        self.entries.extend([task, LINK | if below == FORGOTTEN { EMPTY } else { below }]);
        self.first_in_use = 0;
    }

    fn below(&self, at: u32) -> u32 {
        let next = self.entries[at as usize + 1];
        std::hint::select_unpredictable(next < LINK, at + 1, next & !LINK)
    }

    /// Goes down the place's stack until `judge` takes a task.
    #[inline(always)]
    pub(super) fn take(&mut self, place: u32, judge: impl Fn(u32) -> Verdict) -> Option<u32> {
        let stack = self.stack_of(place)?;
        while let Some(&task) = self.entries.get(self.tops[stack] as usize) {
            let verdict = judge(task);
            if verdict == Verdict::Skip {
                return self.take_past_skipped(stack, &judge);
            }
            self.tops[stack] = self.below(self.tops[stack]);
            if verdict == Verdict::Take {
                return Some(task);
            }
        }
        None
    }

    /// The skipped tasks, of which the top is one, sink into the gaps that the others leave.
    #[inline(never)]
    fn take_past_skipped(&mut self, stack: usize, judge: &dyn Fn(u32) -> Verdict) -> Option<u32> {
        let (mut visited, mut skipped) = (Vec::new(), Vec::new());
        let taken = self.positions(self.tops[stack]).find_map(|at| {
            let task = self.entries[at as usize];
            let verdict = judge(task);
            visited.push(at);
            skipped.extend((verdict == Verdict::Skip).then_some(task));
            (verdict == Verdict::Take).then_some(task)
        });
        let kept = &visited[visited.len() - skipped.len()..];
        kept.iter().zip(skipped).for_each(|(at, task)| self.entries[*at as usize] = task);
        self.tops[stack] = kept[0];
        taken
    }

    fn positions(&self, top: u32) -> impl Iterator<Item = u32> {
        let occupied = |at: u32| Some(at).filter(|at| *at < FORGOTTEN);
        std::iter::successors(occupied(top), move |above| occupied(self.below(*above)))
    }

    /// Whether any stack holds a task that `waits`. Entries above it are dropped.
    pub(super) fn any(&mut self, waits: impl Fn(u32) -> bool) -> bool {
        while let Some(&top) = self.tops.get(self.first_in_use as usize) {
            match self.entries.get(top as usize) {
                Some(task) if waits(*task) => return true,
                Some(_) => self.tops[self.first_in_use as usize] = self.below(top),
                None => self.first_in_use += 1,
            }
        }
        false
    }

    pub(super) fn forget_all(&mut self) {
        self.tops.fill(FORGOTTEN);
        self.entries.clear();
        self.first_in_use = self.tops.len() as u32;
    }

    /// The places that have not been forgotten, in file order.
    pub(super) fn known(&self) -> impl Iterator<Item = u32> + Clone {
        self.stacks().filter(|(_, top)| *top != FORGOTTEN).map(|(place, _)| place)
    }

    /// The places whose stacks have entries, in file order, each with its tasks from the top down.
    pub(super) fn in_use(&self) -> impl Iterator<Item = (u32, impl Iterator<Item = u32>)> {
        let in_use = self.stacks().filter(|(_, top)| *top < FORGOTTEN);
        in_use.map(|(place, top)| (place, self.positions(top).map(|at| self.entries[at as usize])))
    }

    fn stacks(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        let place = |stack: usize| self.sparse.as_ref().map_or(stack as u32, |places| places[stack]);
        self.tops.iter().enumerate().map(move |(stack, top)| (place(stack), *top))
    }
}

/// [`PlaceLists::take`] for a single list, whose top is its end.
pub(super) fn take_from(list: &mut Vec<u32>, judge: impl Fn(u32) -> Verdict) -> Option<u32> {
    for at in (0..list.len()).rev() {
        let verdict = judge(list[at]);
        if verdict != Verdict::Skip {
            let task = if at + 1 == list.len() { list.pop() } else { Some(list.remove(at)) };
            if verdict == Verdict::Take {
                return task;
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_forgotten_place_is_known_again_from_its_next_task_on() {
        let mut lists = PlaceLists::new([2, 5].into_iter());
        lists.forget_all();
        lists.push(5, 0);
        assert_eq!(lists.take(5, |_| Verdict::Take), Some(0));
        assert_eq!(lists.known().collect::<Vec<_>>(), [5]);
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]
        #[test]
        fn it_acts_as_a_map_of_vectors(last in prop::sample::select(vec![70, 700]), first in prop::collection::vec((0..4usize, 0..30u32), 0..40), steps in prop::collection::vec((any::<bool>(), 0..5u32, 0..30u32), 0..200)) {
            let places = [0, 3, 63, 64, last];
            let mut lists = PlaceLists::new(places.into_iter());
            let mut plain: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
            let first = first.into_iter().map(|(nth, task)| (places[nth], task));
            lists.fill(first.clone().map(|(place, _)| place), first.clone());
            first.for_each(|(place, task)| plain.entry(place).or_default().push(task));
            for (is_push, nth, number) in steps {
                let place = places[nth as usize];
                let judge = |task: u32| [Verdict::Skip, Verdict::Drop, Verdict::Take][(task + number) as usize % 3];
                if is_push {
                    lists.push(place, number);
                    plain.entry(place).or_default().push(number);
                } else {
                    prop_assert_eq!(lists.take(place, judge), take_from(plain.entry(place).or_default(), judge));
                }
                prop_assert_eq!(lists.take(place + 1000, judge), None);
            }
            plain.retain(|_, tasks| { tasks.reverse(); !tasks.is_empty() });
            prop_assert_eq!(lists.in_use().map(|(place, tasks)| (place, tasks.collect())).collect::<BTreeMap<_, _>>(), plain);
        }
    }
}
