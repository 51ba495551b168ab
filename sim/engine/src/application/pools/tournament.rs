//! A tournament tree: the least of many keys that change one at a time, without sorting and without branches.

/// The key of a seat that is empty, or whose holder takes no part.
pub(super) const ABSENT: u128 = u128::MAX;

#[derive(Clone)]
pub(super) struct Tournament {
    /// The seats are the second half. Every other entry is the lesser of its two children, and entry 1 is the winner.
    tree: Vec<u128>,
    vacant: Vec<u32>,
}

impl Tournament {
    pub(super) fn new() -> Self {
        Self { tree: vec![ABSENT; 2], vacant: vec![0] }
    }

    pub(super) fn take_seat(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            let seats = self.tree.len() / 2;
            let keys = std::mem::replace(&mut self.tree, vec![ABSENT; 4 * seats]).split_off(seats);
            (0..).zip(keys).for_each(|(seat, key)| self.set(seat, key));
            self.vacant.extend((seats as u32 + 1..2 * seats as u32).rev());
            seats as u32
        })
    }

    pub(super) fn leave_seat(&mut self, seat: u32) {
        self.set(seat, ABSENT);
        self.vacant.push(seat);
    }

    pub(super) fn set(&mut self, seat: u32, mut key: u128) {
        let mut at = self.tree.len() / 2 + seat as usize;
        if std::mem::replace(&mut self.tree[at], key) == key {
            return;
        }
        let tree = &mut self.tree[..=at | 1];
        while at > 1 {
            let rival = tree[at ^ 1];
            key = std::hint::select_unpredictable(rival < key, rival, key);
            at /= 2;
            tree[at] = key;
        }
    }

    pub(super) fn winner(&self) -> u128 {
        self.tree[1]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(128))]
        #[test]
        fn the_winner_is_the_plain_minimum(steps in prop::collection::vec((0..4u8, 0..64usize, 0..50u128), 0..300)) {
            let (mut tournament, mut keys) = (Tournament::new(), BTreeMap::new());
            for (action, nth, key) in steps {
                let seat = keys.keys().nth(nth % keys.len().max(1)).copied().filter(|_| action < 2);
                if let (Some(seat), 0) = (seat, action) {
                    tournament.leave_seat(seat);
                    keys.remove(&seat);
                } else {
                    let seat = seat.unwrap_or_else(|| tournament.take_seat());
                    tournament.set(seat, key);
                    keys.insert(seat, key);
                }
                prop_assert_eq!(tournament.winner(), keys.values().min().copied().unwrap_or(ABSENT));
            }
        }
    }
}
