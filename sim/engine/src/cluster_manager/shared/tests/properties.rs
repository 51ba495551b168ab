//! Whatever callers do, no limit is passed, no room is wasted, and the timers run out.

use std::collections::BTreeMap;

use proptest::prelude::*;
use stagesim_model::shared::{
    Autoscaler, Calculator, Kubernetes, Namespace, OrderingPolicy, Preemption, QueueSize, Standalone, Yarn,
};

use super::yarn::{queue, queues};
use super::*;

const NAMES: [&str; 3] = ["a", "b", "c"];
const QUOTA_CORES: u32 = 9;
const MAXIMUM_GB: u64 = 11;

#[derive(Clone, Debug)]
enum Action {
    Submit(Submission, u32),
    Want(u32, u32),
    Release(u32),
    Finish(u32),
    Wait(Ms),
}

fn managers() -> impl Strategy<Value = Manager> {
    let yarn =
        (any::<[bool; 4]>(), 1..=10u32, 0..3usize).prop_map(|([dominant, preempts, fair, limits], tenths, at)| {
            let share = f64::from(tenths) / 10.0;
            let mut yarn = Yarn {
                calculator: if dominant { Calculator::Dominant } else { Calculator::Memory },
                preemption: preempts.then(|| Preemption { total_per_round: share, ..Preemption::default() }),
                ..queues(&[("a", 20.0), ("b", 50.0), ("c", 30.0)])
            };
            queue(&mut yarn, "a").maximum =
                QueueSize::Absolute(Resources { memory: MAXIMUM_GB * GB, ..Resources::UNLIMITED });
            let odd = queue(&mut yarn, NAMES[at]);
            odd.ordering = if fair { OrderingPolicy::Fair } else { OrderingPolicy::Fifo };
            if limits {
                (odd.user_limit_factor, odd.minimum_user_limit_percent) = (Some(1.0), 30.0);
                (odd.application_master_share, odd.max_parallel_applications) = (share, Some(3));
            }
            Manager::Yarn(yarn)
        });
    let namespace = Namespace { name: "a".into(), cores: Some(QUOTA_CORES.into()), ..Namespace::default() };
    prop_oneof![
        1 => any::<bool>().prop_map(|spread_out| Manager::Standalone(Standalone { spread_out, default_cores: None })),
        3 => yarn,
        1 => Just(Manager::Kubernetes(Kubernetes { namespaces: vec![namespace], ..Kubernetes::default() })),
    ]
}

fn clusters() -> impl Strategy<Value = SharedCluster> {
    let host = (2..10u32, 3..14u64, prop::option::weighted(0.2, 1..100u64), prop::option::weighted(0.2, 1..100u64));
    (managers(), prop::collection::vec(host, 1..5), prop::option::of((0..3u32, 0..3u64))).prop_map(
        |(manager, hosts, scaling)| {
            let mut cluster = cluster(hosts.len() as u32, 1, 1, manager);
            for (host, (cores, gigabytes, joins, stay)) in cluster.hosts.iter_mut().zip(hosts) {
                (host.cores, host.memory, host.joins) = (cores, Some(gigabytes * GB), joins.unwrap_or(0) * SECOND);
                host.leaves = stay.map(|stay| host.joins + stay * SECOND);
            }
            cluster.autoscaler = scaling.map(|(min_hosts, waits)| Autoscaler {
                min_hosts,
                max_hosts: 6,
                startup: waits % 2 * 7 * SECOND,
                idle_timeout: waits * 5 * SECOND,
            });
            cluster
        },
    )
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let submit = (1..5u32, 1..6u64, 0..3u64, 0..3usize, 0..3usize, 0..12u32).prop_map(
        |(cores, size, driver, at, user, wanted)| {
            let mut submission = Submission { user: NAMES[user].into(), ..in_queue(NAMES[at], executors(cores, size)) };
            (submission.batches.size, submission.has_shuffle_service) = (3, user == 0);
            Action::Submit(if driver > 0 { with_driver(driver, submission) } else { submission }, wanted)
        },
    );
    let action = prop_oneof![
        3 => submit,
        2 => (0..8u32, 0..12u32).prop_map(|(app, total)| Action::Want(app, total)),
        2 => (0..8u32).prop_map(Action::Release),
        1 => (0..8u32).prop_map(Action::Finish),
        2 => (0..60 * SECOND).prop_map(Action::Wait),
    ];
    prop::collection::vec(action, 1..40)
}

/// By the notices alone.
fn audit(rig: &Rig, cluster: &SharedCluster, queues: &BTreeMap<AppId, String>) {
    let hosts = cluster.possible_hosts();
    let mut rooms = BTreeMap::new();
    for (_, notice) in &rig.notices {
        match notice {
            Notice::HostAdded(host) => assert!(rooms.insert(*host, hosts[*host].offers()).is_none()),
            Notice::HostRemoved(host) => assert!(rooms.remove(host).is_some()),
            _ => {}
        }
    }
    let counted =
        |amount: Resources| if rig.kind.counts_cores() { amount } else { Resources { millicores: 0, ..amount } };
    for grant in &rig.held {
        let room = rooms.get_mut(&grant.host).expect("its host is up");
        assert!(counted(grant.holds).fits_in(*room), "{grant:?} overbooks its host");
        *room -= counted(grant.holds);
    }
    let of_a: Resources = rig.held.iter().filter(|grant| queues[&grant.app] == "a").map(|grant| grant.holds).sum();
    match rig.kind {
        Manager::Yarn(_) => assert!(of_a.memory <= MAXIMUM_GB * GB),
        Manager::Kubernetes(_) => assert!(of_a.cores() <= QUOTA_CORES.into()),
        Manager::Standalone(_) => {}
    }
    let waits: Vec<_> = queues.keys().filter_map(|app| rig.manager.why(*app)).collect();
    for wait in waits.iter().filter(|wait| wait.obstacle == Obstacle::NoRoom) {
        assert!(rooms.values().all(|room| !counted(wait.asks).fits_in(*room)), "there is room for {wait:?}");
    }
    assert!(
        waits.is_empty() || waits.iter().any(|wait| wait.obstacle != Obstacle::RoomReserved),
        "room is kept for no one"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 300, ..crate::seeded(400) })]

    #[test]
    fn limits_hold_and_timers_run_out(cluster in clusters(), actions in actions()) {
        let (mut rig, mut queues) = (Rig::new(cluster.clone()), BTreeMap::new());
        for action in actions {
            match action {
                Action::Submit(submission, wanted) => {
                    let queue = submission.queue.clone().unwrap();
                    queues.insert(rig.submit(submission, wanted), queue);
                }
                Action::Want(app, total) => rig.want(AppId(app), total),
                Action::Release(app) => rig.release(AppId(app)),
                Action::Finish(app) => rig.finish(AppId(app)),
                Action::Wait(time) => rig.until(rig.now + time),
            }
            audit(&rig, &cluster, &queues);
        }
        rig.until(rig.now + 3600 * SECOND);
        audit(&rig, &cluster, &queues);
        prop_assert_eq!(rig.manager.next_timer(), None, "{:?}", &rig.notices[rig.notices.len() - 6..]);
    }
}
