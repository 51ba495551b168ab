//! A job's stages and RDDs, cut down to what a picture can show.
//!
//! What is left out is folded into groups of neighbours in the order of the lineage, which cannot make a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use stagesim_model::{Parent, RddId};
use stagesim_study::{JobPlan, StagePlan};

use super::did_run;
use crate::Run;

/// Each counts those that are drawn by themselves.
const MOST_STAGES: usize = 20;
const MOST_RDDS_OF_JOB: usize = 60;
const RDDS_OF_STAGE: Range<usize> = 2..9;

pub(super) struct Outline<'a> {
    /// Parents first.
    pub parts: Vec<Part<'a>>,
    pub shuffles: Vec<Shuffle>,
}

/// One stage, or a group.
pub(super) struct Part<'a> {
    pub stages: &'a [StagePlan],
    /// Each is one RDD, or a group. A group of stages shows none.
    pub rdds: Vec<&'a [RddId]>,
    /// Between positions in `rdds`.
    pub narrow: BTreeSet<(usize, usize)>,
}

/// Between positions in [`Outline::parts`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shuffle {
    pub from: usize,
    pub to: usize,
    /// A position in the `rdds` of `to`.
    pub reader: usize,
}

impl<'a> Outline<'a> {
    pub(super) fn of(run: &Run, plan: &'a JobPlan) -> Self {
        let (stages, rdds) = (&plan.stages[..], &run.model.workload.rdds);
        let read: BTreeSet<_> = stages.iter().filter(|it| did_run(it)).flat_map(|it| &it.parents).collect();
        let is_notable = |stage: &StagePlan| did_run(stage) || read.contains(&stage.stage);
        let groups = fold(stages, MOST_STAGES, is_notable);
        let most_rdds = (MOST_RDDS_OF_JOB / groups.len().max(1)).clamp(RDDS_OF_STAGE.start, RDDS_OF_STAGE.end);

        let mut outline = Self { parts: Vec::new(), shuffles: Vec::new() };
        let mut writers = BTreeMap::new();
        for (to, stages) in groups.into_iter().enumerate() {
            let own = if let [stage] = stages { fold(&stage.rdds, most_rdds, |id| rdds[*id].cache) } else { vec![] };
            let position = |id: RddId| own.partition_point(|group| group[group.len() - 1] < id);
            let (mut narrow, mut shuffles) = (BTreeSet::new(), BTreeSet::new());
            for &id in stages.iter().flat_map(|stage| &stage.rdds) {
                for parent in &rdds[id].parents {
                    match *parent {
                        Parent::Narrow(rdd) | Parent::Union { rdd, .. } => {
                            _ = narrow.insert((position(rdd), position(id)))
                        }
                        Parent::Shuffle(shuffle) => {
                            shuffles.extend(writers.get(&shuffle).map(|&from| Shuffle {
                                from,
                                to,
                                reader: position(id),
                            }));
                        }
                    }
                }
            }
            narrow.retain(|(from, to)| from != to);
            writers.extend(stages.iter().filter_map(|stage| Some((run.trace.stages[stage.stage].shuffle?, to))));
            outline.shuffles.extend(shuffles);
            outline.parts.push(Part { stages, rdds: own, narrow });
        }
        outline
    }
}

/// All items in their order, as groups of which about `most` have one member: both ends, and the latest notable ones.
fn fold<T>(items: &[T], most: usize, is_notable: impl Fn(&T) -> bool) -> Vec<&[T]> {
    if items.len() <= most + 1 {
        return items.chunks(1).collect();
    }
    let at_each_end = most.div_ceil(5);
    let mut kept: BTreeSet<usize> = (0..at_each_end).chain(items.len() - at_each_end..items.len()).collect();
    let notable = (0..items.len()).rev().filter(|at| is_notable(&items[*at]) && !kept.contains(at));
    kept.extend(Vec::from_iter(notable.take((most - kept.len()).div_ceil(2))));
    let cuts = Vec::from_iter(BTreeSet::from_iter(kept.iter().flat_map(|at| [*at, at + 1])));
    cuts.windows(2).map(|cut| &items[cut[0]..cut[1]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_keeps_its_ends_and_its_latest_notable_items() {
        let items = Vec::from_iter(0..1000);
        let groups = fold(&items, 8, |item| item % 300 == 0);
        assert_eq!(groups.concat(), items);
        assert_eq!(Vec::from_iter(groups.iter().map(|group| group[0])), [0, 1, 2, 600, 601, 900, 901, 998, 999]);
        assert_eq!(fold(&items[..9], 8, |_| false).len(), 9);
    }
}
