//! From "Capacity Scheduler container preemption" on Hadoop's page.

use stagesim_model::shared::{Preemption, QueueId, QueueSize, Yarn};

use super::yarn::{add, hundred, queue, queues, to};
use super::*;

/// One round takes all that is owed.
const AT_ONCE: Preemption = Preemption {
    interval: 3 * SECOND,
    wait_before_kill: 15 * SECOND,
    total_per_round: 1.0,
    ignored_over_capacity: 0.0,
    natural_termination_factor: 1.0,
};
const HOUR: Ms = 3600 * SECOND;

fn halves(preemption: Preemption) -> Yarn {
    Yarn { preemption: Some(preemption), ..queues(&[("a", 50.0), ("b", 50.0)]) }
}

/// An application of `a` takes `first` GB, and at 1 s one of `b` asks for `second`.
fn contest(yarn: Yarn, first: u32, second: u32) -> (Rig, [AppId; 2]) {
    let mut rig = hundred(yarn);
    let borrower = rig.submit(to("a"), first);
    rig.until(SECOND);
    let owner = rig.submit(to("b"), second);
    (rig, [borrower, owner])
}

fn kills(rig: &Rig) -> Vec<Ms> {
    rig.seconds(|notice| matches!(notice, Notice::Preempted(_)))
}

#[test]
fn without_preemption_a_queue_waits_for_what_it_lent() {
    let (mut rig, [_, owner]) = contest(queues(&[("a", 50.0), ("b", 50.0)]), 100, 20);
    rig.until(HOUR);
    assert_eq!(rig.why(owner), Some(Obstacle::NoRoom));
}

#[test]
fn containers_are_picked_at_the_next_check_and_killed_after_the_wait() {
    // The check at 3 s picks the 20 that `b` asks for. They die 15 s later.
    let (mut rig, apps) = contest(halves(AT_ONCE), 100, 20);
    rig.until(HOUR);
    assert_eq!((kills(&rig), apps.map(|app| rig.count(app))), (vec![18; 20], [80, 20]));
    assert_eq!(rig.manager.next_timer(), None);
}

#[test]
fn by_default_a_round_takes_a_fifth_of_at_most_a_tenth_of_the_cluster() {
    // `a` owes 50 GB. A round may take 10, and a fifth of that is 2. The next check is 3 s after a kill, and its
    // containers die 15 s later: two every 18 s.
    let (mut rig, apps) = contest(halves(Preemption::default()), 100, 100);
    rig.until(60 * SECOND);
    assert_eq!(kills(&rig), [18, 18, 36, 36, 54, 54]);
    // It stops once `a` is within a tenth of its capacity, at 55 GB or, in steps of two, just below.
    rig.until(HOUR);
    assert_eq!(apps.map(|app| rig.count(app)), [54, 46]);
}

#[test]
fn a_container_that_is_given_back_in_time_spares_those_that_were_picked() {
    let (mut rig, [borrower, owner]) = contest(halves(AT_ONCE), 100, 2);
    rig.until(10 * SECOND);
    (0..2).for_each(|_| rig.shrink(borrower));
    rig.until(HOUR);
    assert_eq!((kills(&rig), rig.count(owner)), (vec![], 2));
}

#[test]
fn the_newest_application_loses_its_newest_executors_and_keeps_its_master() {
    let mut rig = hundred(halves(AT_ONCE));
    let [older, newer] = [89, 9].map(|wanted| rig.submit(with_driver(1, to("a")), wanted));
    let kept: Vec<Grant> = rig.executors_of(older).take(78).copied().collect();
    rig.submit(to("b"), 20);
    rig.until(HOUR);
    assert_eq!((rig.executors_of(older).copied().collect::<Vec<_>>(), rig.count(newer)), (kept, 0));
    assert_eq!(rig.held.iter().filter(|grant| grant.role == Role::Driver).count(), 2);
}

#[test]
fn a_queue_with_preemption_switched_off_keeps_what_it_has() {
    let mut yarn = halves(AT_ONCE);
    queue(&mut yarn, "a").is_preemptable = false;
    let (mut rig, apps) = contest(yarn, 100, 20);
    rig.until(HOUR);
    assert_eq!(apps.map(|app| rig.count(app)), [100, 0]);
}

#[test]
fn nothing_is_taken_for_requests_above_a_users_limit() {
    // One user of `b` may have a fifth of its 50 GB.
    let mut yarn = halves(AT_ONCE);
    queue(&mut yarn, "b").user_limit_factor = Some(0.2);
    let (mut rig, apps) = contest(yarn, 100, 50);
    rig.until(HOUR);
    assert_eq!(apps.map(|app| rig.count(app)), [90, 10]);
}

#[test]
fn what_an_idle_queue_leaves_is_divided_by_capacity_at_each_level() {
    // `idle` leaves its 50, so `p` and `b` should have 60 and 40. Within `p`, `a` has all, since `spare` is idle too.
    let mut yarn = Yarn { preemption: Some(AT_ONCE), ..queues(&[("p", 30.0), ("b", 20.0), ("idle", 50.0)]) };
    add(&mut yarn, QueueId(1), "a", QueueSize::Percent(10.0));
    add(&mut yarn, QueueId(1), "spare", QueueSize::Percent(90.0));
    let (mut rig, apps) = contest(yarn, 100, 100);
    rig.until(HOUR);
    assert_eq!(apps.map(|app| rig.count(app)), [60, 40]);
}

#[test]
fn a_container_larger_than_a_rounds_allowance_is_never_taken() {
    // 10 GB are more than 5% of the cluster.
    let mut rig = hundred(halves(Preemption { total_per_round: 0.05, ..AT_ONCE }));
    let borrower = rig.submit(in_queue("a", executors(1, 10)), 10);
    rig.submit(to("b"), 50);
    rig.until(HOUR);
    assert_eq!((rig.count(borrower), rig.manager.next_timer()), (10, None));
}
