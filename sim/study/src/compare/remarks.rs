//! What follows a comparison's answer: the rest of the field, what went wrong, and what to try next.

use stagesim_engine::Catalogue;
use stagesim_model::{Change, Key, Metric};

use super::verdict::{NEAR, Teller};
use crate::settings;
use crate::words::{list, percent, sentence, some_of};

impl Teller<'_> {
    pub(super) fn ties(&self, ties: &[usize]) -> Option<String> {
        let exact = ties.iter().all(|other| self.0.badness(*other) == self.0.badness(self.0.best()));
        let how = match (exact, self.0.in_doubt.is_empty()) {
            (true, _) => "Just as good",
            (false, true) => "Too close to the best to tell apart from noise",
            (false, false) => "Too close to the best for a prediction to tell apart",
        };
        let present = self.0.current.filter(|current| ties.contains(current));
        let others = ties.iter().filter(|other| Some(**other) != present).map(|other| self.marked(*other));
        let names = present.map(|current| format!("the current {}", self.name(current))).into_iter().chain(others);
        (!ties.is_empty()).then(|| format!("{how}: {}.", some_of(names)))
    }

    /// Unless it is among those `named` already.
    pub(super) fn worst(&self, named: [Option<usize>; 2]) -> Option<String> {
        let worst = self.0.ranking.iter().copied().rfind(|variant| !self.0.fails_more(*variant))?;
        let untold = !self.0.ties_with_best(worst)
            && named.iter().flatten().all(|other| self.0.badness(*other) != self.0.badness(worst));
        untold.then(|| format!("The worst is {}: {}.", self.marked(worst), self.standing(worst)))
    }

    /// Unless one of those `named` already costs about as little.
    pub(super) fn cheapest(&self, named: [Option<usize>; 2]) -> Option<String> {
        let cost = |variant: &usize| self.0.mean(*variant, Metric::CoreHours);
        let sound = self.0.ranking.iter().copied().filter(|variant| !self.0.fails_more(*variant));
        let cheapest = sound.min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        let untold = named.iter().flatten().all(|other| cost(&cheapest) < cost(other) * (1.0 - NEAR));
        let (name, hours) = (self.marked(cheapest), Metric::CoreHours.show(cost(&cheapest)));
        untold.then(|| format!("The cheapest is {name}, at {hours} core-hours: {}.", self.standing(cheapest)))
    }

    /// How much each key matters, with the others at their best.
    pub(super) fn influence(&self) -> Option<String> {
        let (standings, grid) = (self.0, &self.0.sweep.grid);
        let axes = grid.axes().into_iter().enumerate().filter(|(_, axis)| axis.values.len() > 1);
        let mut spreads: Vec<(String, f64)> = axes
            .map(|(index, axis)| {
                let along = (0..axis.values.len()).filter_map(|at| {
                    let mut position = grid.position(standings.best());
                    position[index] = at;
                    standings.score_shift(standings.best(), grid.variant_at(&position))
                });
                (axis.key, along.map(|shift| shift.clear_change().abs()).fold(0.0, f64::max))
            })
            .collect();
        spreads.sort_by(|a, b| b.1.total_cmp(&a.1));
        let [(first, most), rest @ ..] = &spreads[..] else { return None };
        let cost =
            |spread: f64| if spread < 1.0 { percent(spread) } else { format!("a factor of {:.1}", spread + 1.0) };
        let rest = rest.iter().map(|(key, spread)| match spread {
            0.0 => format!("nothing measurable for {key}"),
            _ => format!("{} for {key}", cost(*spread)),
        });
        let rest = list(rest);
        (*most > 0.0 && !rest.is_empty()).then(|| {
            format!(
                "{first} matters most. With the other settings at their best, its worst value costs {}, compared with {rest}.",
                cost(*most)
            )
        })
    }

    pub(super) fn not_in_spark(&self) -> Option<String> {
        let lacking = &self.0.tallies[self.0.best()].not_in_spark;
        let in_spark = |variant: &usize| self.0.tallies[*variant].not_in_spark.is_empty();
        let best = self.0.ranking.iter().copied().find(in_spark).filter(|_| !lacking.is_empty())?;
        let score = self.score(self.0.best());
        Some(format!(
            "Spark does not have {}. The best that Spark can do is {}: {}, not {score}.",
            list(lacking),
            self.name(best),
            self.standing(best)
        ))
    }

    /// Variants that cannot run, and those under which memory runs out or jobs fail.
    pub(super) fn troubles(&self) -> Vec<String> {
        let broken =
            || self.0.tallies.iter().enumerate().filter_map(|(index, tally)| Some((index, tally.problem.as_ref()?)));
        let mut lines = Vec::new();
        if let Some((first, problem)) = broken().next() {
            let names = some_of(broken().map(|(variant, _)| self.name(variant)));
            let whose = if broken().all(|(_, other)| other == problem) {
                ":".into()
            } else {
                format!(". Under {},", self.name(first))
            };
            lines.push(format!("{names} cannot run{whose} {problem}."));
        }
        let risky = || {
            self.0.tallies.iter().enumerate().filter_map(|(index, tally)| Some((index, tally.memory_risk.as_ref()?)))
        };
        if let Some((first, risk)) = risky().next() {
            let names = some_of(risky().map(|(variant, _)| self.name(variant)));
            lines.push(format!("{names} cannot win. Under {}, {risk}.", self.name(first)));
        }
        let failing = self.0.ranking.iter().filter(|variant| self.0.fails_more(**variant));
        let failing = some_of(failing.map(|variant| self.name(*variant)));
        if self.0.mean(self.0.best(), Metric::FailedJobs) > 0.0 {
            lines.push(
                "Jobs fail under every variant, and a failed job counts with the time that it took to fail.".into(),
            );
        } else if !failing.is_empty() {
            lines.push(format!(
                "Jobs fail under {failing}. A variant with more failures ranks lower, however fast it is."
            ));
        }
        lines
    }

    /// What to try next.
    pub(super) fn hints(&self, draw: bool) -> Vec<String> {
        let sweep = self.0.sweep;
        let mut hints = Vec::new();
        let varies_mode = sweep.keys.iter().any(|key| key == Key::Mode.name());
        let varies_pools = sweep.keys.iter().any(|key| key.starts_with("pool"));
        let gives_pools = sweep.setup.changes.iter().any(|change| matches!(change, Change::Pools { .. }));
        let mismatches = if gives_pools { stagesim_spec::pool_mismatches(&sweep.current) } else { Vec::new() };
        let ignored = settings::pools_are_ignored(&sweep.current, sweep.setup.policies.infos());
        if let Some(hint) = ignored.filter(|_| varies_pools && !varies_mode) {
            hints.push(sentence(&hint));
        } else if draw && !mismatches.is_empty() {
            hints.extend(mismatches.iter().map(|mismatch| sentence(&mismatch.to_string())));
        } else if draw && varies_mode && sweep.pools.is_empty() {
            hints.push(sentence(
                "all jobs are in one pool, and FAIR shares cores only between pools. `stagesim explain` suggests a better setup",
            ));
        }
        if sweep.random && sweep.seeds == 1 {
            hints.push("One seed cannot tell a difference from noise: add --seeds 10.".into());
        }
        hints
    }
}
