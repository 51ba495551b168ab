//! Hosts on which tasks take clearly longer than their siblings do elsewhere.

use rustc_hash::FxHashMap;
use stagesim_model::{HostId, IdVec, Ms};

use super::stage::{Attempt, PerAttempt, PerStage, Stage, UsualSize};
use super::stats::{median, spread};
use crate::facts::{End, ExecutorNo};

/// A run is held against up to this many launched just before it, and as many after, since Spark often starts with the
/// largest partitions.
const NEIGHBOURS: usize = 8;
/// How far to look for them.
const REACH: usize = 64;
const FEWEST_SAMPLES: u32 = 3;
const LEAST_FACTOR: f64 = 1.3;
/// Standard errors by which a host must stand out.
const SIGNIFICANCE: f64 = 4.0;

/// An attempt, and its work.
type Timed<'s> = (&'s Attempt<'s>, Ms);

/// Logarithms of a host's times over its neighbours', weighted by the neighbours' time.
#[derive(Clone, Default)]
struct Evidence {
    samples: u32,
    slower: u32,
    finished: u32,
    weight: f64,
    sum: f64,
    variance: f64,
    /// The most by which a killed run had already outlasted the copy that beat it.
    outlasted: f64,
}

/// The factor by which each host is slow, if it is.
pub(super) fn find(
    stages: &PerStage<Stage>,
    work: &PerAttempt<Ms>,
    hosts: &IdVec<ExecutorNo, HostId>,
    count: usize,
) -> IdVec<HostId, Option<f64>> {
    let mut evidence: IdVec<HostId, Evidence> = vec![Evidence::default(); count].into();
    for (stage, work) in stages.iter().zip(work).filter(|_| count > 1) {
        let timed = || stage.attempts.iter().zip(work.iter().copied());
        let copies = timed().filter(|(attempt, _)| attempt.succeeded() && attempt.speculative);
        let copies: FxHashMap<u32, f64> = copies.map(|(copy, work)| (copy.partition, work as f64)).collect();
        let beaten_by = |attempt: &Attempt| {
            copies.get(&attempt.partition).filter(|_| attempt.end == End::Killed && !attempt.speculative)
        };
        // A remote read is slow for a reason of its own.
        let (remote, local): (Vec<Timed>, Vec<Timed>) = timed()
            .filter(|(attempt, _)| attempt.succeeded() || beaten_by(attempt).is_some())
            .partition(|(attempt, _)| attempt.is_remote());
        weigh(&remote, hosts, &mut evidence);
        weigh(&local, hosts, &mut evidence);
        for (attempt, work) in timed() {
            let host = &mut evidence[hosts[attempt.executor]];
            host.outlasted = beaten_by(attempt).map_or(0.0, |copy| work as f64 / copy).max(host.outlasted);
        }
    }
    evidence.map(Evidence::factor)
}

fn weigh(attempts: &[Timed], hosts: &IdVec<ExecutorNo, HostId>, evidence: &mut IdVec<HostId, Evidence>) {
    const LEAST_SPREAD: f64 = 0.1;
    let compare = |(position, &(attempt, work)): (usize, &Timed)| {
        let is_peer = |(other, _): &&Timed| other.succeeded() && hosts[other.executor] != hosts[attempt.executor];
        let before = attempts[..position].iter().rev().take(REACH).filter(is_peer).take(NEIGHBOURS);
        let after = attempts[position..].iter().take(REACH).filter(is_peer).take(NEIGHBOURS);
        let peers: Vec<&Timed> = before.chain(after).collect();
        let usual =
            median(peers.iter().map(|(_, work)| *work)).filter(|_| peers.len() >= FEWEST_SAMPLES as usize)? as f64;
        let mut ratio = work as f64 / usual;
        if ratio > 1.0 {
            // What its records or bytes explain is not the host's fault.
            ratio = (ratio / UsualSize::of(peers.iter().map(|(peer, _)| *peer)).excuse(attempt)).max(1.0);
        }
        Some((position, usual, libm::log(ratio)))
    };
    let samples: Vec<(usize, f64, f64)> = attempts.iter().enumerate().filter_map(compare).collect();
    let noise = spread(samples.iter().map(|(_, _, ratio)| *ratio)).max(LEAST_SPREAD);
    for (position, weight, ratio) in samples {
        let host = &mut evidence[hosts[attempts[position].0.executor]];
        host.samples += 1;
        host.slower += u32::from(ratio > 0.0);
        host.finished += u32::from(attempts[position].0.succeeded());
        host.weight += weight;
        host.sum += weight * ratio;
        host.variance += (weight * noise) * (weight * noise);
    }
}

impl Evidence {
    fn factor(&self) -> Option<f64> {
        // One huge partition must not be blamed on its host.
        let is_consistent = self.samples >= FEWEST_SAMPLES && 5 * self.slower >= 4 * self.samples;
        if !is_consistent || self.sum < SIGNIFICANCE * self.variance.sqrt() {
            return None;
        }
        let mean = libm::exp(self.sum / self.weight);
        // Killed runs give lower bounds only, and the highest of those is the best.
        let factor = if 2 * self.finished < self.samples { mean.max(self.outlasted) } else { mean };
        (factor >= LEAST_FACTOR).then(|| (factor * 100.0).round() / 100.0)
    }
}
