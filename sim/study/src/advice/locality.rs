//! Locality waits that are too long, or too short.

use stagesim_model::{Change, Key};

use super::{Case, Remedy, Suspicion};
use crate::Cause;
use crate::settings::{all_waits, longest_wait};

pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let wait = longest_wait(case.model);
    let waits = |waits: Vec<u64>| waits.into_iter().map(|wait| Remedy::settings(all_waits(case.model, wait))).collect();
    let suspicion = |topic, finding, remedies| Suspicion { topic, finding, remedies, is_slip: false };
    let mut found = Vec::new();
    if case.suspects(Cause::LocalityWait) {
        let shorter = [0, 300, 1_000, 3_000, 10_000].into_iter().filter(|shorter| *shorter < wait).collect();
        let finding = format!("cores idle while tasks wait: {}", case.spends(Cause::LocalityWait));
        found.push(suspicion("locality_wait", finding, waits(shorter)));
        // Earlier releases have no other rule.
        if case.model.conf.flag(Key::LegacyLocalityReset) && case.setup.spec.has_key(Key::LegacyLocalityReset) {
            let finding =
                "Spark's legacy rule (before 3.1) restarts the locality wait at every launch, so it may never run out"
                    .into();
            found.push(suspicion(
                "legacy_reset",
                finding,
                vec![Remedy::settings(vec![Change::set(Key::LegacyLocalityReset, false)])],
            ));
        }
    }
    if case.suspects(Cause::RemoteRead) {
        let longer =
            [1_000, 3_000, 10_000, 30_000, 120_000].into_iter().filter(|longer| *longer > wait).take(3).collect();
        let finding = format!("tasks give up on locality too soon: {}", case.spends(Cause::RemoteRead));
        found.push(suspicion("remote_reads", finding, waits(longer)));
    }
    found
}
