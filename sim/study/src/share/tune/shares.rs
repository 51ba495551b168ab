//! Queue shares. Capacity that moves from one queue to a sibling helps the one and hurts the other, so each move is found
//! by halving: more while the tightest application is in the queue that gains, and less once it is elsewhere.

use std::collections::BTreeMap;

use stagesim_model::Problem;
use stagesim_model::shared::{Manager, QueueId, QueueSize, Yarn};
use stagesim_spec::shared::{QueueSetting, SharedChange};

use super::{Found, Search, Tightest, hosts};

/// A queue that is idle tonight may have users on other nights, and with no capacity it could start nothing.
const LEAST_PERCENT: f64 = 1.0;
const MOST_MOVES: usize = 24;

/// The percentages of all queues under each parent that has been touched.
type Shares = BTreeMap<QueueId, f64>;

#[derive(Clone)]
struct Point {
    shares: Shares,
    tightest: Tightest,
    /// The tightest application's.
    queue: Option<QueueId>,
}

struct Climb<'s, 'a, 'p> {
    search: &'s mut Search<'a, 'p>,
    yarn: Yarn,
    /// Laid under every candidate.
    fixed: Vec<SharedChange>,
}

pub(super) fn balanced(search: &mut Search) -> Result<Found, Problem> {
    let Manager::Yarn(yarn) = search.spec().cluster.manager.clone() else {
        let fix = "give the queues with --capacity-scheduler FILE or --capacities prod=70,adhoc=30, or tune the hosts";
        return Err(Problem::new("only YARN's queues have shares", fix));
    };
    if !yarn.children().iter().any(|family| family.len() > 1 && percentages(&yarn, family).is_some()) {
        let fix = "give at least two queues a percentage or a weight, or tune the hosts";
        return Err(Problem::new("no capacity can move from one queue to another", fix));
    }
    let could_preempt = yarn.preemption.is_none();
    let mut climb = Climb { search, yarn, fixed: Vec::new() };
    let found = climb.run()?;
    if found.holds || !climb.search.may_go_on() {
        return Ok(found);
    }
    let trials = climb.search.trials.len();
    climb.fixed = vec![SharedChange::Preemption(true)];
    let other = match could_preempt.then(|| climb.run()).transpose()?.filter(|found| found.holds) {
        Some(found) => found,
        None => hosts::fewest(search)?,
    };
    search.trials.truncate(trials);
    Ok(Found { way_out: if other.holds { other.changes } else { Vec::new() }, ..found })
}

/// `None` for absolute amounts.
fn percentages(yarn: &Yarn, family: &[QueueId]) -> Option<Shares> {
    let size = |queue: &QueueId| match yarn.queues[*queue].capacity {
        QueueSize::Percent(size) | QueueSize::Weight(size) => Some(size),
        QueueSize::Absolute(_) => None,
    };
    let sizes: Vec<f64> = family.iter().map(size).collect::<Option<_>>()?;
    let (sum, mut reached, mut given) = (sizes.iter().sum::<f64>(), 0.0, 0.0);
    let share = |(queue, size): (&QueueId, f64)| {
        reached += size;
        let hundredths = (reached / sum * 10_000.0).round() - given;
        given += hundredths;
        (*queue, hundredths / 100.0)
    };
    (sum > 0.0).then(|| family.iter().zip(sizes).map(share).collect())
}

impl Climb<'_, '_, '_> {
    fn run(&mut self) -> Result<Found, Problem> {
        let mut best = self.try_out(Shares::new())?;
        let stays = best.tightest.holds && self.search.is_confirmed(&self.fixed)?;
        for _ in 0..if stays { 0 } else { MOST_MOVES } {
            match self.best_move(&best)? {
                Some(better) => best = better,
                None => break,
            }
        }
        let changes = self.changes(&best.shares);
        let holds = stays || (best.tightest.holds && self.search.is_confirmed(&changes)?);
        Ok(Found { changes, holds, way_out: Vec::new() })
    }

    /// Towards the tightest application's queue or one above it, from any sibling. `None` if no move helps.
    fn best_move(&mut self, from: &Point) -> Result<Option<Point>, Problem> {
        let (children, mut best) = (self.yarn.children(), None::<Point>);
        for gainer in Vec::from_iter(from.queue.into_iter().flat_map(|queue| self.yarn.lineage(queue))) {
            let Some(family) = self.yarn.queues[gainer].parent.map(|parent| &children[parent]) else { continue };
            let Some(mut shares) = percentages(&self.yarn, family) else { continue };
            shares.extend(from.shares.clone());
            for giver in family.iter().filter(|giver| **giver != gainer) {
                let (mut too_little, mut too_much) = (0, (shares[giver] - LEAST_PERCENT).max(0.0) as u32 + 1);
                while too_much - too_little > 1 && self.search.may_go_on() {
                    let (amount, mut moved) = (u32::midpoint(too_little, too_much), shares.clone());
                    for (queue, change) in [(gainer, f64::from(amount)), (*giver, -f64::from(amount))] {
                        moved.insert(queue, ((shares[&queue] + change) * 100.0).round() / 100.0);
                    }
                    let point = self.try_out(moved)?;
                    let wants_more = point.queue.is_some_and(|queue| self.yarn.lineage(queue).any(|it| it == gainer));
                    if wants_more {
                        too_little = amount
                    } else {
                        too_much = amount
                    }
                    // Of equal moves the first stays, which is the furthest from either end.
                    if point.tightest.margin > best.as_ref().unwrap_or(from).tightest.margin {
                        best = Some(point);
                    }
                }
            }
        }
        Ok(best)
    }

    fn try_out(&mut self, shares: Shares) -> Result<Point, Problem> {
        let (forecast, tightest) = self.search.try_out(&self.changes(&shares), false)?;
        Ok(Point { shares, tightest, queue: self.yarn.find(&forecast.queues[tightest.application]) })
    }

    /// YARN refuses a queue whose capacity is above its maximum, so the maximum rises with it.
    fn changes(&self, shares: &Shares) -> Vec<SharedChange> {
        let of_queue = |(queue, percent): (&QueueId, &f64)| {
            let is_capped = matches!(self.yarn.queues[*queue].maximum, QueueSize::Percent(most) if most < *percent);
            let settings =
                [Some(QueueSetting::Capacity(*percent)), is_capped.then_some(QueueSetting::MaximumCapacity(*percent))];
            let queue = self.yarn.short_name(*queue);
            settings.into_iter().flatten().map(move |setting| SharedChange::Queue { queue: queue.clone(), setting })
        };
        self.fixed.iter().cloned().chain(shares.iter().flat_map(of_queue)).collect()
    }
}
