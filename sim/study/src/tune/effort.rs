//! How many runs a search may spend on each of its parts. A larger run costs more, and differs less from seed to seed.

use super::Request;

/// From so many tasks on, a run is of medium size, and then large.
const SIZES: [u64; 2] = [10_000, 200_000];
/// For a small, a medium and a large run.
const SEARCH_SEEDS: [u32; 3] = [5, 3, 2];
const FRESH_SEEDS: [u32; 3] = [10, 5, 3];
/// A bound has to hold on every seed, which takes more seeds to show than a mean does.
const FRESH_SEEDS_WITH_BOUNDS: [u32; 3] = [10, 10, 5];
const CURVE_RUNGS: [usize; 3] = [16, 6, 3];
/// A candidate is screened on as many seeds as give it about this many tasks.
const TASKS_TO_SCREEN: u64 = 10_000;
/// Screening gets about this many tasks, but no fewer or more candidates than these.
const TASK_BUDGET: u64 = 2_000_000;
const CANDIDATES: (u64, u64) = (40, 5_000);
/// With no goal only a space this small is tried whole, since the smallest size that will do is quicker to find.
const CANDIDATES_WITHOUT_GOAL: u64 = 16;
/// A space that the user spelled out is worth this many times more.
const GIVEN_SPACE_FACTOR: u64 = 10;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The seeds of a candidate that leads.
    pub(super) seeds: u32,
    /// The first of those, which every candidate gets.
    pub(super) screening_seeds: u32,
    /// The seeds that confirm the choice.
    pub(super) fresh_seeds: u32,
    /// Candidates to screen, after which only the descent under way is finished.
    pub(super) candidates: usize,
    /// About how many sizes the curve has.
    pub(super) curve_rungs: usize,
}

impl Effort {
    pub(super) fn new(request: &Request, tasks: u64, is_random: bool) -> Self {
        let class = SIZES.iter().filter(|size| tasks >= **size).count();
        let usual = |seeds: [u32; 3]| if is_random { seeds[class] } else { 1 };
        let (is_given, has_bounds) = (!request.space.is_empty(), !request.constraints.is_empty());
        let only_shrinks = request.goal.is_none() && !has_bounds && !is_given;
        let seeds = request.seeds.unwrap_or(usual(SEARCH_SEEDS));
        let enough = if only_shrinks { 1 } else { TASKS_TO_SCREEN.div_ceil(tasks) as u32 };
        let screening_seeds = request.seeds.unwrap_or(enough.min(seeds));
        let affordable = (TASK_BUDGET / (tasks * u64::from(screening_seeds))).clamp(CANDIDATES.0, CANDIDATES.1);
        let candidates = match (only_shrinks, is_given) {
            (true, _) => CANDIDATES_WITHOUT_GOAL,
            (_, true) => affordable * GIVEN_SPACE_FACTOR,
            _ => affordable,
        };
        Self {
            seeds,
            screening_seeds,
            fresh_seeds: usual(if has_bounds { FRESH_SEEDS_WITH_BOUNDS } else { FRESH_SEEDS }),
            candidates: candidates as usize,
            curve_rungs: CURVE_RUNGS[class],
        }
    }

    /// The seeds that confirm a choice when the user has stopped waiting.
    pub(super) fn hurried(self) -> Self {
        Self { fresh_seeds: self.fresh_seeds.min(FRESH_SEEDS[2]), ..self }
    }
}
