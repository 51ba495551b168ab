//! How much the tasks on one host slow each other down.
//!
//! Each resource has a price: what a task waits for each millisecond of it that it needs. A price is 0 while the
//! resource has room, and otherwise just high enough that the tasks, slowed by it, use all of it and no more.

pub(super) const CPU: usize = 0;
pub(super) const DISK: usize = 1;
pub(super) const NETWORK: usize = 2;

pub(crate) type ByResource = [f64; 3];

/// Newton's method on the reciprocal of each resource's use takes one step for tasks that are alike, and a handful
/// for most others. It can circle, so after these it goes on with plain steps, which are slower but sure.
const BOLD_STEPS: usize = 8;
const MOST_STEPS: usize = 100;
/// The share of a capacity by which its use may be off.
const TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    /// The task's duration if it never waits for a resource. Above 0.
    pub alone: f64,
    /// Milliseconds of each resource. 0 for one without a limit.
    pub demand: ByResource,
}

impl Load {
    pub(super) fn duration(&self, prices: ByResource) -> f64 {
        self.alone + dot(prices, self.demand)
    }
}

fn dot(a: ByResource, b: ByResource) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn prices(loads: &[Load], cores: u32) -> ByResource {
    let capacity = [f64::from(cores), 1.0, 1.0];
    let mut prices = [0.0; 3];
    for step in 0..MOST_STEPS {
        // `relief[r][s]` is how fast the use of `r` falls as the price of `s` rises.
        let (mut used, mut relief) = ([0.0; 3], [[0.0; 3]; 3]);
        for load in loads {
            let speed = 1.0 / load.duration(prices);
            let rates = load.demand.map(|demand| demand * speed);
            for r in 0..3 {
                used[r] += rates[r];
                (r..3).for_each(|s| relief[r][s] += rates[r] * rates[s]);
            }
        }
        let excess = [CPU, DISK, NETWORK].map(|r| used[r] / capacity[r] - 1.0);
        if (0..3).all(|r| excess[r] <= TOLERANCE && (prices[r] == 0.0 || excess[r] >= -TOLERANCE)) {
            break;
        }
        (relief[1][0], relief[2][0], relief[2][1]) = (relief[0][1], relief[0][2], relief[1][2]);
        let scale = if step < BOLD_STEPS { used } else { capacity };
        let wanted = [CPU, DISK, NETWORK].map(|r| dot(relief[r], prices) + excess[r] * scale[r]);
        let next = least_prices(relief, wanted, prices.map(|price| price > 0.0));
        prices = if step < BOLD_STEPS { next } else { damped(prices, next, loads) };
    }
    prices
}

/// A step that makes some task much shorter overshoots, so only a part of it is taken.
fn damped(from: ByResource, to: ByResource, loads: &[Load]) -> ByResource {
    const HARMLESS: f64 = 0.25;
    let shrinkage = loads.iter().map(|load| 1.0 - load.duration(to) / load.duration(from)).fold(0.0, f64::max);
    if shrinkage <= HARMLESS { to } else { [0, 1, 2].map(|r| from[r] + (to[r] - from[r]) / (1.0 + shrinkage)) }
}

/// The prices that give at least the wanted relief of each resource, and exactly that where they are above 0.
/// It corrects one wrong guess at a time about which resources are scarce, and there are eight ways to guess.
fn least_prices(relief: [ByResource; 3], wanted: ByResource, mut is_scarce: [bool; 3]) -> ByResource {
    let mut prices = [0.0; 3];
    for _ in 0..8 {
        prices = solve(relief, wanted, is_scarce);
        let is_wrong = |r: &usize| if is_scarce[*r] { prices[*r] < 0.0 } else { dot(relief[*r], prices) < wanted[*r] };
        let Some(wrong) = (0..3).find(is_wrong) else { break };
        is_scarce[wrong] = !is_scarce[wrong];
    }
    prices.map(|price| price.max(0.0))
}

/// Gauss-Jordan elimination over the scarce resources.
fn solve(mut rows: [ByResource; 3], mut wanted: ByResource, is_scarce: [bool; 3]) -> ByResource {
    // Where all tasks need two resources in one proportion, this keeps their equations apart.
    const NUDGE: f64 = 1.0 + 1e-10;
    (0..3).for_each(|r| rows[r][r] *= NUDGE);
    for pivot in (0..3).filter(|r| is_scarce[*r]) {
        for other in (0..3).filter(|r| is_scarce[*r] && *r != pivot) {
            let factor = rows[other][pivot] / rows[pivot][pivot];
            rows[other] = [0, 1, 2].map(|s| rows[other][s] - factor * rows[pivot][s]);
            wanted[other] -= factor * wanted[pivot];
        }
    }
    [CPU, DISK, NETWORK].map(|r| if is_scarce[r] { wanted[r] / rows[r][r] } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn load() -> impl Strategy<Value = Load> {
        let size = || (1.0..10.0, 0..7u32).prop_map(|(digits, zeros)| digits * f64::from(10u32.pow(zeros)));
        let demand = || prop_oneof![Just(0.0), Just(1000.0), size()];
        (size(), [demand(), demand(), demand()]).prop_map(|(alone, demand)| Load { alone, demand })
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]
        #[test]
        fn no_capacity_is_exceeded_and_only_a_full_resource_has_a_price(
            loads in prop::collection::vec(load(), 1..9),
            copies in 1..7usize,
            cores in 1..16u32,
        ) {
            let (loads, capacity) = (loads.repeat(copies), [f64::from(cores), 1.0, 1.0]);
            let prices = prices(&loads, cores);
            for r in 0..3 {
                let share = loads.iter().map(|load| load.demand[r] / load.duration(prices)).sum::<f64>() / capacity[r];
                prop_assert!(share < 1.00001 && (prices[r] == 0.0 || share > 0.99999), "{share} of {r} at {prices:?}");
            }
        }
    }
}
