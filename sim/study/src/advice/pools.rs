//! Modes and pools that do not do what their author meant, and jobs that a fairer share would help.

use std::collections::BTreeSet;

use stagesim_engine::Catalogue;
use stagesim_model::text::counted;
use stagesim_model::{Change, DEFAULT_POOL, FAIR, FIFO, Key, Model, PolicyInfo, closest};

use super::{Case, Remedy, Suspicion};
use crate::Cause;
use crate::settings::{is_fifo, pool, set_pool, slots};

/// Each misspelt name takes a simulation.
const MOST_MISSPELT: usize = 5;

pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let asked: BTreeSet<&str> = case.model.workload.jobs.iter().map(|job| job.pool()).collect();
    if case.model.conf.mode() == FIFO {
        return first_come_first_served(case, &asked).into_iter().collect();
    }
    if PolicyInfo::mode_ignores_pools(case.setup.policies.infos(), case.model.conf.mode()) {
        return Vec::new();
    }
    let mut found = misspelt(case.model, &asked);
    if case.model.conf.mode() == FAIR {
        found.extend(
            [min_shares(case.model), fifo_pools(case, &asked), small_share(case, &asked)].into_iter().flatten(),
        );
    }
    found
}

fn first_come_first_served(case: &Case, asked: &BTreeSet<&str>) -> Option<Suspicion> {
    let fair = || vec![Change::set(Key::Mode, FAIR)];
    let within = asked.iter().filter(|name| is_fifo(case.model, name)).map(|name| set_pool(name, "mode", FAIR));
    let throughout: Vec<_> = fair().into_iter().chain(within).collect();
    let mut remedies = vec![Remedy::settings(fair())];
    remedies.extend((2..=4).contains(&throughout.len()).then(|| Remedy::settings(throughout)));
    let ignored = if asked.len() > 1 { ", and FIFO ignores pools" } else { "" };
    let finding = format!("{}{ignored}", case.spends(Cause::OtherJobs));
    case.suspects(Cause::OtherJobs).then_some(Suspicion { topic: "fifo", finding, remedies, is_slip: false })
}

fn fifo_pools(case: &Case, asked: &BTreeSet<&str>) -> Option<Suspicion> {
    let jobs = &case.model.workload.jobs;
    let fair_within = |name| vec![Remedy::settings(vec![set_pool(name, "mode", FAIR)])];
    if let (1, Some(only)) = (asked.len(), asked.first()) {
        let finding = format!("FAIR is on, but every job is in pool {only}, which is FIFO, so jobs still take turns");
        let applies = case.metrics.jobs_overlap() && is_fifo(case.model, only);
        return applies.then(|| Suspicion {
            topic: "one_fifo_pool",
            finding,
            remedies: fair_within(only),
            is_slip: true,
        });
    }
    // Of several pools, the one in focus, or the one with the most jobs.
    let busiest = || {
        case.metrics.pools.iter().filter(|(name, _)| asked.contains(name.as_str())).max_by_key(|(_, pool)| pool.jobs)
    };
    let name = case.job.map(|job| jobs[case.trace.jobs[job].spec].pool()).or_else(|| Some(busiest()?.0.as_str()))?;
    let finding = format!("pool {name} is FIFO inside, so its jobs queue behind each other");
    let applies = case.suspects(Cause::OtherJobs) && is_fifo(case.model, name);
    applies.then(|| Suspicion { topic: "fifo_pool", finding, remedies: fair_within(name), is_slip: false })
}

fn misspelt(model: &Model, asked: &BTreeSet<&str>) -> Vec<Suspicion> {
    let declared = || model.pools.iter().map(|pool| pool.name.as_str());
    let unused: Vec<&str> = declared().filter(|name| *name != DEFAULT_POOL && !asked.contains(name)).collect();
    let undeclared: Vec<&str> =
        asked.iter().copied().filter(|name| *name != DEFAULT_POOL && pool(model, name).is_none()).collect();
    let slips = undeclared.iter().filter_map(|&written| {
        // A name far from all others is still a slip, if just one pool is missing and just one is left over.
        let only_spare = unused.first().copied().filter(|_| unused.len() == 1 && undeclared.len() == 1);
        let meant = closest(written, declared()).or(only_spare)?.to_owned();
        let finding = format!(
            "pool {written} is not declared, so Spark gives it weight 1, no minShare and FIFO; it may be meant for {meant}"
        );
        let (written, words) = (written.to_owned(), format!("its jobs in pool {meant},"));
        let remedy = Remedy::to_workload(words, move |workload| {
            workload.jobs.iter_mut().filter(|job| job.pool() == written).for_each(|job| job.pool = Some(meant.clone()));
        });
        Some(Suspicion { topic: "misspelt_pool", finding, remedies: vec![remedy], is_slip: true })
    });
    slips.take(MOST_MISSPELT).collect()
}

fn min_shares(model: &Model) -> Option<Suspicion> {
    let claimants = || model.pools.iter().filter(|pool| pool.parent.is_none() && pool.min_share > 0);
    let (claimed, slots) = (claimants().map(|pool| u64::from(pool.min_share)).sum::<u64>(), slots(model));
    let scaled_to = |total: u64| {
        let shares =
            claimants().map(|pool| set_pool(&pool.name, "min_share", u64::from(pool.min_share) * total / claimed));
        Remedy::settings(shares.collect())
    };
    let finding = format!(
        "the minShares add up to {}, but the cluster runs {slots} at once, so they cannot all be met, and weights \
         count for nothing while a pool is below its own",
        counted(claimed, "task")
    );
    (claimed > slots).then(|| Suspicion {
        topic: "min_shares",
        finding,
        remedies: [slots, slots / 2].map(scaled_to).into(),
        is_slip: true,
    })
}

/// For one job, a larger share for its pool.
fn small_share(case: &Case, asked: &BTreeSet<&str>) -> Option<Suspicion> {
    let name = case.model.workload.jobs[case.trace.jobs[case.job?].spec].pool();
    let (weight, min_share) = pool(case.model, name).map_or((1, 0), |pool| (pool.weight, pool.min_share));
    let mut remedies = vec![Remedy::settings(vec![set_pool(name, "weight", u64::from(weight.max(1)) * 4)])];
    let half = slots(case.model) / 2;
    remedies.extend((half > min_share.into()).then(|| Remedy::settings(vec![set_pool(name, "min_share", half)])));
    let applies = asked.len() > 1 && case.suspects(Cause::OtherJobs);
    applies.then(|| Suspicion { topic: "pool_share", finding: case.spends(Cause::OtherJobs), remedies, is_slip: false })
}
