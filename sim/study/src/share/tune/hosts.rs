//! The fewest hosts. More hosts nearly always help, so the search halves; the few counts below its answer are all tried.

use std::collections::BTreeMap;

use stagesim_model::{Problem, limits};
use stagesim_spec::shared::SharedChange;

use super::{Found, Search, Tightest};

/// The search gives up at this many times the present hosts, or at [`FEWEST_AT_THE_END`] if that is more.
const GROWTH: u32 = 16;
const FEWEST_AT_THE_END: u32 = 256;
/// One more host can reorder who gets it, and so be worse. So many counts below the answer are tried for that.
const LOOK_BELOW: u32 = 8;

struct Counts<'s, 'a, 'p> {
    search: &'s mut Search<'a, 'p>,
    tried: BTreeMap<u32, Tightest>,
}

impl Counts<'_, '_, '_> {
    fn holds(&mut self, count: u32) -> Result<bool, Problem> {
        if !self.tried.contains_key(&count) {
            self.tried.insert(count, self.search.try_out(&[SharedChange::Hosts(count)], true)?.1);
        }
        Ok(self.tried[&count].holds)
    }

    /// The fewest above `too_few` that hold, if any up to `most` do.
    fn fewest_above(&mut self, too_few: u32, first: u32, most: u32) -> Result<Option<u32>, Problem> {
        let (mut failing, mut holding) = (too_few, first);
        while !self.holds(holding)? {
            if holding >= most || !self.search.may_go_on() {
                return Ok(None);
            }
            (failing, holding) = (holding, holding.saturating_mul(2).min(most));
        }
        while holding - failing > 1 && self.search.may_go_on() {
            let middle = failing.midpoint(holding);
            if self.holds(middle)? { holding = middle } else { failing = middle }
        }
        let mut count = holding;
        while count > too_few + 1 && holding - count < LOOK_BELOW && self.search.may_go_on() {
            count -= 1;
            if self.holds(count)? {
                holding = count;
            }
        }
        Ok(Some(holding))
    }
}

pub(super) fn fewest(search: &mut Search) -> Result<Found, Problem> {
    let present = search.spec().host_count().max(1);
    let most = present.saturating_mul(GROWTH).clamp(FEWEST_AT_THE_END, limits::HOSTS);
    let as_changes = |count| Vec::from_iter((count != present).then_some(SharedChange::Hosts(count)));
    let mut counts = Counts { search, tried: BTreeMap::new() };
    let (mut too_few, mut first) = (0, present);
    for refusals in 0.. {
        let Some(count) = counts.fewest_above(too_few, first, most)? else { break };
        if counts.search.is_confirmed(&[SharedChange::Hosts(count)])? {
            return Ok(Found { changes: as_changes(count), holds: true, way_out: Vec::new() });
        }
        if count >= most || !counts.search.may_go_on() {
            break;
        }
        // If one count after another fails on fresh seeds, hosts are not what it lacks, and the steps grow.
        too_few = if refusals < LOOK_BELOW { count } else { count.saturating_mul(2).min(most - 1) };
        first = too_few + 1;
    }
    // The fewest that come as close as any, to within a hundredth of what is allowed.
    let best = counts.tried.values().map(|tightest| tightest.margin).fold(f64::NEG_INFINITY, f64::max);
    let closest = counts.tried.iter().find(|(_, tightest)| tightest.margin >= best - 0.01);
    Ok(Found { changes: as_changes(closest.map_or(present, |(count, _)| *count)), ..Found::default() })
}
