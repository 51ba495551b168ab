//! A comparison's answer in plain words.

use stagesim_model::text::counted;
use stagesim_model::{Measure, Metric, Scope};

use super::standings::{Shift, Standings};
use crate::Verdict;
use crate::words::{list, margin, pair, percent, quoted};

/// A variant this close to the fastest is as good, if it is this much cheaper.
pub(super) const NEAR: f64 = 0.05;
const NOTABLE: f64 = crate::Loss::NOTABLE;

pub(super) fn verdict(standings: &Standings) -> Verdict {
    let teller = Teller(standings);
    let (best, ranking) = (standings.best(), &standings.ranking);
    if standings.tallies[best].memory_risk.is_some() {
        let headline = "No winner: every variant that ran is likely to run out of memory.".into();
        return Verdict { headline, details: teller.troubles() };
    }
    let (ties, beaten): (Vec<usize>, Vec<usize>) =
        ranking[1..].iter().partition(|other| standings.ties_with_best(**other));
    // The winner is held against what the user has now, or else against its nearest real rival.
    let rival = standings.current.filter(|current| beaten.contains(current)).or(beaten.first().copied());
    let mut details = Vec::new();
    let bargain = teller.bargain();
    let headline = match rival {
        Some(rival) => {
            let (headline, told) = teller.winner_headline(rival, &ties);
            details
                .extend(teller.side_effects(rival, best, &told).map(|effects| format!("It also changes {effects}.")));
            details.extend(teller.ties(&ties));
            if standings.in_doubt.is_empty() { headline } else { format!("No clear winner: {headline}") }
        }
        None => {
            details.extend(ties.first().and_then(|other| teller.trade_off(*other)));
            teller.draw_headline(&ties)
        }
    };
    details.extend(bargain.map(|bargain| teller.nearly_as_fast(bargain)));
    let named = [Some(best), bargain.or(rival)];
    details.extend(if standings.sweep.varies_size() { teller.cheapest(named) } else { teller.worst(named) });
    details.extend(teller.influence());
    details.extend(teller.not_in_spark());
    details.extend(teller.troubles());
    details.extend(teller.hints(beaten.is_empty()));
    Verdict { headline, details }
}

pub(super) struct Teller<'a>(pub(super) &'a Standings<'a>);

impl Teller<'_> {
    pub(super) fn name(&self, variant: usize) -> String {
        quoted(&self.0.sweep.grid.label(variant))
    }

    /// The name with a warning, where a reader might go and look for the policy in Spark.
    pub(super) fn marked(&self, variant: usize) -> String {
        self.name(variant) + if self.0.tallies[variant].not_in_spark.is_empty() { "" } else { " (not in Spark)" }
    }

    /// "its makespan", but "pool bi's p95".
    fn its_measure(&self) -> String {
        format!("{}{}", if self.0.by.scope == Scope::All { "its " } else { "" }, self.0.by)
    }

    pub(super) fn score(&self, variant: usize) -> String {
        self.0.score(variant).mean().map_or("no value".into(), |mean| self.0.by.metric.show(mean))
    }

    /// "its makespan is 12 s".
    pub(super) fn standing(&self, variant: usize) -> String {
        format!("{} {} {}", self.its_measure(), self.0.by.metric.verb(), self.score(variant))
    }

    /// " (±1%, 20 seeds)", for the last figure of a sentence.
    fn noise(&self, shift: Option<Shift>) -> String {
        let seeds = counted(self.0.sweep.seeds, "seed");
        match shift.and_then(|shift| margin(shift.change?)) {
            _ if !self.0.sweep.random => String::new(),
            Some(margin) => format!(" ({margin}, {seeds})"),
            None => format!(" ({seeds})"),
        }
    }

    /// Also returns the overall metrics that it has told of.
    fn winner_headline(&self, rival: usize, ties: &[usize]) -> (String, Vec<Metric>) {
        let (standings, best) = (self.0, self.0.best());
        let failures = standings.shift(rival, best, 0, Metric::FailedJobs).filter(|_| standings.fails_more(rival));
        let (mut told, loser) = (Vec::new(), self.pool_loss(rival, best));
        let tell = if loser.is_some() { moves } else { moves_by };
        let (gain, mut last) = match (failures, self.pool_gain(rival, best)) {
            (Some(shift), _) => {
                told.push(shift.metric);
                (moves(&Measure::overall(shift.metric), shift), None)
            }
            (None, Some((pool, shift))) => (moves(&pool, shift), Some(shift)),
            (None, None) => {
                told.extend((standings.by.scope == Scope::All).then_some(standings.by.metric));
                let shift = standings.score_shift(rival, best);
                (shift.map_or(format!("gives {} a value", standings.by), |shift| tell(&standings.by, shift)), shift)
            }
        };
        let loss = loser.map_or(String::new(), |(loss, shift)| {
            last = Some(shift);
            format!(" and {loss}")
        });
        let bill = standings
            .shift(rival, best, 0, Metric::CoreHours)
            .filter(|shift| standings.sweep.varies_size() && shift.clear_change() >= NEAR);
        let price = bill.map_or(String::new(), |shift| {
            told.push(shift.metric);
            format!(", for {} more core-hours", percent(shift.clear_change()))
        });
        let variants = standings.ranking.len();
        let standing = match (variants, ties.len()) {
            (2, _) if price.is_empty() => "wins".to_owned(),
            (_, 0) if !price.is_empty() && standings.by.metric.is_duration() => "is the fastest".to_owned(),
            (_, 0) => format!("is the best of {}", counted(variants, "variant")),
            (_, ties) => {
                format!("is the best of {}, tied with {}", counted(variants, "variant"), counted(ties, "other"))
            }
        };
        let now = if standings.current == Some(rival) && variants > 2 { "the current " } else { "" };
        let (winner, rival, noise) = (self.marked(best), self.marked(rival), self.noise(last));
        (format!("{winner} {standing}. Compared with {now}{rival}, it {gain}{loss}{noise}{price}."), told)
    }

    fn pool_shifts(&self, from: usize, to: usize, metric: Metric) -> impl Iterator<Item = (&String, Shift)> {
        let pools = (1..)
            .zip(self.0.pools)
            .filter_map(move |(scope, pool)| Some((pool, self.0.shift(from, to, scope, metric)?)));
        pools.filter(|(_, shift)| shift.clear_change().abs() >= NOTABLE)
    }

    /// The pool that gains most, when the sweep is about who gets the cores.
    fn pool_gain(&self, from: usize, to: usize) -> Option<(Measure, Shift)> {
        if self.0.sweep.by.is_some() || !self.0.sweep.varies_sharing() {
            return None;
        }
        let gains = self.pool_shifts(from, to, Metric::P95Job).filter(|(_, shift)| shift.to < shift.from);
        let (pool, shift) = gains.min_by(|a, b| a.1.clear_change().total_cmp(&b.1.clear_change()))?;
        Some((Measure { metric: shift.metric, scope: Scope::Pool(pool.clone()) }, shift))
    }

    /// The pool that loses most.
    fn pool_loss(&self, from: usize, to: usize) -> Option<(String, Shift)> {
        let losses = self.pool_shifts(from, to, Metric::MeanJob).filter(|(_, shift)| shift.to > shift.from);
        let (pool, shift) = losses.max_by(|a, b| a.1.clear_change().total_cmp(&b.1.clear_change()))?;
        Some((format!("makes pool {pool} {} slower", percent(shift.clear_change())), shift))
    }

    /// A variant nearly as fast as the fastest, for clearly less.
    fn bargain(&self) -> Option<usize> {
        let (standings, best) = (self.0, self.0.best());
        let cost = |variant: &usize| standings.mean(*variant, Metric::CoreHours);
        let near = |variant: &usize| standings.badness(*variant) <= standings.badness(best) * (1.0 + NEAR);
        let candidates =
            standings.ranking.iter().copied().filter(|variant| near(variant) && !standings.fails_more(*variant));
        let cheapest = candidates.min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        let applies = standings.sweep.varies_size() && standings.by.metric.is_duration();
        (applies && cost(&cheapest) < cost(&best) * (1.0 - NEAR)).then_some(cheapest)
    }

    fn nearly_as_fast(&self, bargain: usize) -> String {
        let (standings, best) = (self.0, self.0.best());
        let saving = 1.0 - standings.mean(bargain, Metric::CoreHours) / standings.mean(best, Metric::CoreHours);
        let shift = standings.score_shift(best, bargain);
        let slower = shift.and_then(|shift| shift.change).map_or(0.0, |change| change.mean);
        format!(
            "If cost matters, choose {}. It uses {} fewer core-hours than {}, and {} is {}, only {} longer{}.",
            self.marked(bargain),
            percent(saving),
            self.name(best),
            self.its_measure(),
            self.score(bargain),
            percent(slower),
            self.noise(shift)
        )
    }

    fn draw_headline(&self, others: &[usize]) -> String {
        let (standings, best) = (self.0, self.0.best());
        let (by, score) = (&standings.by, self.score(best));
        let Some(&last) = others.last() else {
            let is_any_at_risk = standings.tallies.iter().any(|tally| tally.memory_risk.is_some());
            let ran = if is_any_at_risk { "is safe to run" } else { "ran" };
            return format!("Only {} {ran}: {}{}.", self.name(best), self.standing(best), self.noise(None));
        };
        let all = match others {
            [other] => format!("{} and {}", self.name(best.min(*other)), self.name(best.max(*other))),
            _ => format!("the {}", counted(others.len() + 1, "variant")),
        };
        match standings.score_shift(last, best).filter(|shift| shift.from != shift.to) {
            None => format!("No difference: {all} give the same {by}, {score}{}.", self.noise(None)),
            Some(shift) => {
                let gap = shift.change.map_or(String::new(), |change| format!(" by {}", percent(change.mean)));
                format!(
                    "No clear winner: {all} differ in {by}{gap}, which is within {}{}.",
                    if standings.in_doubt.is_empty() { "the noise" } else { "the prediction's uncertainty" },
                    self.noise(Some(shift))
                )
            }
        }
    }

    /// What a draw overall hides.
    fn trade_off(&self, other: usize) -> Option<String> {
        let (from, to) = (self.0.best().min(other), self.0.best().max(other));
        let gain = self.pool_gain(from, to).map(|(pool, shift)| (moves(&pool, shift), shift));
        let effects: Vec<_> = gain.into_iter().chain(self.pool_loss(from, to)).collect();
        let Some((_, last)) = effects.last() else { return self.going(from, to, &[self.0.by.metric]) };
        let (effects, noise) = (list(effects.iter().map(|(words, _)| words)), self.noise(Some(*last)));
        Some(format!("But compared with {}, {} {effects}{noise}.", self.name(from), self.name(to)))
    }

    fn going(&self, from: usize, to: usize, told: &[Metric]) -> Option<String> {
        Some(format!(
            "Going from {} to {} changes {}.",
            self.name(from),
            self.name(to),
            self.side_effects(from, to, told)?
        ))
    }

    /// The other overall metrics that clearly move.
    fn side_effects(&self, from: usize, to: usize, told: &[Metric]) -> Option<String> {
        use Metric::{CoreHours, FailedJobs, Locality, Makespan, MeanJob, MissedDeadlines, WastedWork};
        let one_job = self.0.sweep.current.workload.jobs.len() == 1;
        let effects = [MeanJob, Makespan, CoreHours, MissedDeadlines, FailedJobs, Locality, WastedWork]
            .into_iter()
            .filter_map(|metric| {
                let shift = self.0.shift(from, to, 0, metric).filter(|_| !told.contains(&metric))?;
                let notable = match metric {
                    CoreHours if !self.0.sweep.varies_size() => false,
                    MeanJob if one_job => false,
                    Locality | WastedWork => shift.is_clear() && (shift.to - shift.from).abs() >= NOTABLE,
                    _ => shift.clear_change().abs() >= NOTABLE,
                };
                let (before, after) = pair(metric, shift.from, shift.to);
                notable.then(|| format!("{} from {before} to {after}", metric.words()))
            });
        Some(list(effects)).filter(|effects| !effects.is_empty())
    }
}

/// "cuts pool bi's p95 from 41 s to 6 s".
fn moves(measure: &Measure, shift: Shift) -> String {
    let (from, to) = pair(shift.metric, shift.from, shift.to);
    format!("{} {measure} from {from} to {to}", if shift.to < shift.from { "cuts" } else { "raises" })
}

/// "cuts makespan from 19 s to 12 s, by 37%".
fn moves_by(measure: &Measure, shift: Shift) -> String {
    let size = shift.change.filter(|_| !shift.metric.is_share() && shift.to > 0.0);
    moves(measure, shift) + &size.map_or(String::new(), |change| format!(", by {}", percent(change.mean)))
}
