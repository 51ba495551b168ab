//! Finds the best position in a space, and keeps every candidate that has run.
//!
//! Each candidate is screened on the first of the search's seeds, and only one that leads runs on the others. A small
//! space is tried whole. A larger one is searched by `shrink` if there is no goal, and else by `descent`.

use std::collections::BTreeMap;

use stagesim_model::{Change, Problem};
use stagesim_spec::Spec;

use super::effort::Effort;
use super::lab::Lab;
use super::space::{Position, Space, moved};
use super::trial::{SAVING, Score, Trial};
use crate::Cancel;
use crate::compare::position;
use crate::settings::spelled;

/// The search has few seeds, on which a gain this large is kept though it may be noise. The fresh seeds judge it.
const LARGE_GAIN: f64 = 0.1;
/// How many leaders may fall behind on the other seeds before the best of them is taken.
const LEADERS: usize = 6;
/// In a space that the user spelled out, whatever screens this close to the best gets all seeds too.
const CLOSE: f64 = 0.05;

pub(super) struct Search<'a, 'b> {
    pub(super) lab: &'b mut Lab<'a>,
    pub(super) space: &'b Space<'a>,
    pub(super) current: &'b Trial<'a>,
    pub(super) effort: Effort,
    /// Whether a candidate was left out because the user stopped waiting.
    pub(super) is_cut_short: bool,
    /// The latest leader, by which a screened candidate's other seeds are estimated.
    pub(super) guide: Trial<'a>,
    bases: &'b [Spec],
    hurry: &'b Cancel,
    /// By their changes, spelled out.
    tried: BTreeMap<String, Candidate<'a>>,
}

struct Candidate<'a> {
    position: Position,
    trial: Result<Trial<'a>, Problem>,
}

fn key(changes: &[Change]) -> String {
    changes.iter().map(spelled).collect::<Vec<_>>().join("\n")
}

impl<'a, 'b> Search<'a, 'b> {
    /// `current` is the input as it stands, on the `bases`.
    pub(super) fn new(
        lab: &'b mut Lab<'a>,
        space: &'b Space<'a>,
        (bases, current): (&'b [Spec], &'b Trial<'a>),
        effort: Effort,
        hurry: &'b Cancel,
    ) -> Self {
        let start = space.changes(&space.start()).is_empty().then(|| space.start());
        let tried = start.map(|position| (key(&[]), Candidate { position, trial: Ok(current.clone()) }));
        let (guide, tried) = (current.clone(), tried.into_iter().collect());
        Self { lab, space, current, effort, is_cut_short: false, guide, bases, hurry, tried }
    }

    pub(super) fn candidates(&self) -> usize {
        self.tried.len()
    }

    pub(super) fn is_exhaustive(&self) -> bool {
        self.space.len() <= self.effort.candidates && !self.is_cut_short
    }

    pub(super) fn is_spent(&self) -> bool {
        self.tried.len() >= self.effort.candidates || self.is_cut_short
    }

    pub(super) fn run(&mut self) -> Position {
        let space = self.space;
        let only_shrinks = self.lab.aim.goal.is_none() && !space.is_given;
        let lengths = || space.axes.iter().map(|axis| axis.choices.len());
        let mut best = match (self.is_exhaustive(), only_shrinks) {
            (true, _) => self.best_of((0..space.len()).map(|index| position(lengths(), index)).collect()),
            (false, true) => self.shrink(),
            (false, false) => self.explore(),
        };
        for _ in 0..LEADERS {
            if !self.tried.get(&self.key(&best)).is_some_and(|it| self.is_screened_only(it)) {
                break;
            }
            if let Ok(leader) = self.trial(&best) {
                self.guide = leader.clone();
            }
            // Its other seeds may call for another size.
            best = match space.axis(space.size.group()) {
                Some(_) if only_shrinks => self.smallest(&best, 1).unwrap_or(best),
                Some(axis) => self.best_along(best, axis),
                None => best,
            };
            best = self.best_of([best].into_iter().chain(self.positions(|_| true)).collect());
        }
        if let (true, Ok(leader)) = (space.is_given, self.trial(&best).clone()) {
            let is_close = |other: &Trial| other.strain(self.current) <= CLOSE && leader.gain_over(other).0 < CLOSE;
            let close = self.positions(|it| it.trial.as_ref().is_ok_and(|trial| is_close(&self.estimate(trial))));
            self.complete(if self.is_cut_short { &[] } else { &close });
        }
        self.complete(std::slice::from_ref(&best));
        self.best_of([best].into_iter().chain(self.positions(|it| !self.is_screened_only(it))).collect())
    }

    /// Puts back each setting that gains no more than `least`, or whose gain is within the noise.
    pub(super) fn simplify(&mut self, mut position: Position, least: f64) -> Position {
        let (Ok(best), current) = (self.trial(&position).clone(), self.current) else { return position };
        self.guide = best.clone();
        let will_do = |other: &Trial| {
            let (gain, is_clear) = best.gain_over(other);
            let is_cheap = other.cost() <= best.cost() * (1.0 + SAVING);
            other.score(current).is_feasible() && is_cheap && (gain <= least || (!is_clear && gain < LARGE_GAIN))
        };
        for (index, axis) in self.space.axes.iter().enumerate().filter(|_| best.score(current).is_feasible()) {
            let plainer = moved(&position, index, axis.start);
            let is_far_worse = self.screened(&plainer).is_some_and(|other| best.gain_over(&other).0 >= LARGE_GAIN);
            if !is_far_worse && self.trial(&plainer).as_ref().is_ok_and(will_do) {
                position = plainer;
            }
        }
        position
    }

    /// On all of the search's seeds, even in a hurry.
    pub(super) fn trial(&mut self, position: &Position) -> &Result<Trial<'a>, Problem> {
        let changes = self.space.changes(position);
        if !self.tried.contains_key(&key(&changes)) {
            let trial = self.lab.try_all(self.bases, std::slice::from_ref(&changes)).remove(0);
            self.tried.insert(key(&changes), Candidate { position: position.clone(), trial });
        }
        self.complete(std::slice::from_ref(position));
        &self.tried[&key(&changes)].trial
    }

    /// With estimates for the seeds that it has not run on. `None` if it cannot run, or is left out in a hurry.
    pub(super) fn screened(&mut self, position: &Position) -> Option<Trial<'a>> {
        self.screen(std::slice::from_ref(position));
        Some(self.estimate(self.tried.get(&self.key(position))?.trial.as_ref().ok()?))
    }

    /// Those that could run, with estimates for the seeds that they have not run on.
    pub(super) fn estimates(&self) -> impl Iterator<Item = Trial<'a>> {
        self.tried.values().filter_map(|it| Some(self.estimate(it.trial.as_ref().ok()?)))
    }

    /// Where these changes were tried, or else the input's own position.
    pub(super) fn position_of(&self, changes: &[Change]) -> Position {
        self.tried.get(&key(changes)).map_or_else(|| self.space.start(), |it| it.position.clone())
    }

    /// One of the [`estimates`](Self::estimates), now on all seeds.
    pub(super) fn completed(&mut self, estimate: &Trial) -> Option<Trial<'a>> {
        match estimate.changes.is_empty() {
            true => Some(self.current.clone()),
            false => self.trial(&self.position_of(&estimate.changes)).clone().ok(),
        }
    }

    /// Screens candidates that need not be in the space. Those that were tried do not run again.
    pub(super) fn screen_beside(&mut self, candidates: &[Vec<Change>]) -> Vec<Option<Trial<'a>>> {
        let new = Vec::from_iter(candidates.iter().filter(|changes| !self.tried.contains_key(&key(changes))).cloned());
        let mut new = self.lab.try_until(self.screening_bases(), &new, self.hurry).into_iter();
        let known = candidates.iter().map(|changes| self.tried.get(&key(changes)).map(|it| it.trial.clone()));
        known.map(|trial| Some(self.estimate(&trial.or_else(|| new.next())?.ok()?))).collect()
    }

    pub(super) fn score(&mut self, position: &Position) -> Score {
        self.screened(position).map_or(Score::CANNOT_RUN, |trial| trial.score(self.current))
    }

    /// The first of the best.
    pub(super) fn best_of(&mut self, positions: Vec<Position>) -> Position {
        self.screen(&positions);
        let scored = positions.into_iter().map(|position| (self.score(&position), position));
        scored.min_by(|a, b| a.0.order(&b.0)).expect("there is a position").1
    }

    fn key(&self, position: &[usize]) -> String {
        key(&self.space.changes(position))
    }

    fn positions(&self, wanted: impl Fn(&Candidate<'a>) -> bool) -> Vec<Position> {
        self.tried.values().filter(|it| wanted(it)).map(|it| it.position.clone()).collect()
    }

    fn estimate(&self, trial: &Trial<'a>) -> Trial<'a> {
        trial.extrapolated(&self.guide)
    }

    fn is_screened_only(&self, candidate: &Candidate) -> bool {
        candidate.trial.as_ref().is_ok_and(|trial| trial.seeds() < self.bases.len())
    }

    fn screening_bases(&self) -> &'b [Spec] {
        &self.bases[..self.effort.screening_seeds as usize]
    }

    fn screen(&mut self, positions: &[Position]) {
        let mut new = BTreeMap::new();
        for position in positions {
            let key = self.key(position);
            if !self.tried.contains_key(&key) {
                new.entry(key).or_insert(position);
            }
        }
        let candidates: Vec<_> = new.values().map(|position| self.space.changes(position)).collect();
        let trials = self.lab.try_until(self.screening_bases(), &candidates, self.hurry);
        for ((key, position), trial) in new.into_iter().zip(trials) {
            if trial.is_err() && self.hurry.is_cancelled() {
                self.is_cut_short = true;
            } else {
                self.tried.insert(key, Candidate { position: position.clone(), trial });
            }
        }
    }

    /// Gives those that were screened their other seeds.
    fn complete(&mut self, positions: &[Position]) {
        let is_due = |changes: &Vec<Change>| self.tried.get(&key(changes)).is_some_and(|it| self.is_screened_only(it));
        let due = Vec::from_iter(positions.iter().map(|position| self.space.changes(position)).filter(is_due));
        let others = self.lab.try_all(&self.bases[self.screening_bases().len()..], &due);
        for (changes, others) in due.iter().zip(others) {
            let trial = &mut self.tried.get_mut(&key(changes)).expect("it was screened").trial;
            *trial = trial.clone().and_then(|first| Ok(first.followed_by(others?)));
        }
    }
}
