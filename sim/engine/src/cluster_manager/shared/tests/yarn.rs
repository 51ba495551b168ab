//! From Hadoop's "Capacity Scheduler" page and Spark's "Running on YARN".

use stagesim_model::shared::{Calculator, MappedBy, OrderingPolicy, Queue, QueueId, QueueMapping, QueueSize, Yarn};

use super::*;

/// Queues under the root, with these percentages and no limits on users or application masters.
pub(super) fn queues(capacities: &[(&str, f64)]) -> Yarn {
    let mut yarn = Yarn { queues: vec![Queue::new("root".into(), None)].into(), ..Yarn::default() };
    capacities.iter().for_each(|(name, percent)| add(&mut yarn, Yarn::ROOT, name, QueueSize::Percent(*percent)));
    yarn
}

pub(super) fn add(yarn: &mut Yarn, parent: QueueId, name: &str, capacity: QueueSize) {
    let queue = Queue::new(name.into(), Some(parent));
    yarn.queues.push(Queue { capacity, user_limit_factor: None, application_master_share: 1.0, ..queue });
}

pub(super) fn queue<'a>(yarn: &'a mut Yarn, name: &str) -> &'a mut Queue {
    let id = yarn.find(name).unwrap();
    &mut yarn.queues[id]
}

/// 100 GB, so that a gigabyte is a percent.
pub(super) fn hundred(yarn: Yarn) -> Rig {
    Rig::new(cluster(10, 8, 10, Manager::Yarn(yarn)))
}

/// Executors of 1 GB.
pub(super) fn to(queue: &str) -> Submission {
    in_queue(queue, executors(1, 1))
}

fn by(user: &str, submission: Submission) -> Submission {
    Submission { user: user.into(), ..submission }
}

fn memory(gigabytes: u64) -> Resources {
    Resources::new(0, gigabytes * GB)
}

#[test]
fn a_container_is_heap_and_overhead_rounded_up_to_the_minimum_allocation() {
    // The application master of client mode: 512 + 384 = 896 MB, so 1 GB. An executor: 4096 + 409 = 4505 MB, so 5 GB.
    // Of two hosts of 15 GB, the master's then holds two executors and the other three.
    let mut rig = Rig::new(cluster(2, 8, 15, Manager::Yarn(Yarn::default())));
    let app = rig.submit(rig.spark("executor.memory=4g"), 6);
    assert_eq!(rig.held.iter().map(|grant| grant.holds.memory / GB).collect::<Vec<_>>(), [1, 5, 5, 5, 5, 5]);
    assert_eq!((rig.hosts(app), rig.why(app)), (vec![1, 0, 1, 0, 1], Some(Obstacle::NoRoom)));

    let megabytes = |settings| {
        let submission = rig.spark(settings);
        (submission.driver.unwrap().memory >> 20, submission.executors[0].asks.memory >> 20)
    };
    assert_eq!(megabytes("submit.deployMode=cluster driver.memory=8g executor.memory=2g"), (8192 + 819, 2048 + 384));
    assert_eq!(megabytes("yarn.am.memory=1g executor.memoryOverhead=1000 executor.pyspark.memory=500"), (1408, 2524));
    assert_eq!(
        megabytes("executor.memoryOverheadFactor=0.5 memory.offHeap.enabled=true memory.offHeap.size=1g").1,
        2560
    );
}

#[test]
fn the_default_calculator_counts_memory_alone() {
    // A host of 8 cores and 16 GB holds eight executors of 2 GB, but only two of 4 cores.
    let count = |calculator| {
        let mut rig = Rig::new(cluster(1, 8, 16, Manager::Yarn(Yarn { calculator, ..Yarn::default() })));
        let app = rig.submit(executors(4, 2), 20);
        rig.count(app)
    };
    assert_eq!([Calculator::Memory, Calculator::Dominant].map(count), [8, 2]);
}

#[test]
fn queues_that_all_ask_get_their_capacities_and_lend_what_they_leave() {
    let counts = |wanted: [u32; 3]| {
        let mut rig = hundred(queues(&[("a", 60.0), ("b", 30.0), ("c", 10.0)]));
        let apps = [0, 1, 2].map(|index| rig.submit_with_others(to(["a", "b", "c"][index]), wanted[index]));
        rig.settle();
        apps.map(|app| rig.count(app))
    };
    assert_eq!(counts([100, 100, 100]), [60, 30, 10]);
    // The 80 that `a` leaves go three to one.
    assert_eq!(counts([20, 100, 100]), [20, 60, 20]);
}

#[test]
fn a_nested_queue_borrows_from_its_sibling_before_any_other_does() {
    // Weights 3 and 2 give `p` 60%. Of that `x` has a quarter, 15; but `y` is idle, so `x` gets all of the 60.
    let mut yarn = queues(&[]);
    add(&mut yarn, Yarn::ROOT, "p", QueueSize::Weight(3.0));
    add(&mut yarn, Yarn::ROOT, "q", QueueSize::Weight(2.0));
    add(&mut yarn, QueueId(1), "x", QueueSize::Percent(25.0));
    add(&mut yarn, QueueId(1), "y", QueueSize::Percent(75.0));
    let mut rig = hundred(yarn);
    let apps = ["root.p.x", "q"].map(|name| rig.submit_with_others(to(name), 100));
    rig.settle();
    assert_eq!(apps.map(|app| rig.count(app)), [60, 40]);
}

#[test]
fn absolute_capacities_shrink_in_proportion_on_a_cluster_too_small_for_them() {
    // 150 and 50 GB on 100 GB are 75 and 25. With a user limit factor of 1, 25 GB and one container more are allowed.
    let mut yarn = queues(&[]);
    add(&mut yarn, Yarn::ROOT, "a", QueueSize::Absolute(memory(150)));
    add(&mut yarn, Yarn::ROOT, "b", QueueSize::Absolute(memory(50)));
    queue(&mut yarn, "b").user_limit_factor = Some(1.0);
    queue(&mut yarn, "a").maximum = QueueSize::Absolute(Resources { memory: 160 * GB, ..Resources::UNLIMITED });
    let mut rig = hundred(yarn);
    let app = rig.submit(to("b"), 100);
    assert_eq!(rig.why(app), Some(Obstacle::UserLimit { queue: "b".into(), limit: memory(25) }));
}

#[test]
fn a_maximum_is_a_share_of_the_parents_maximum() {
    // `p` may have 50 GB, and `x` 60% of that. `y` has no maximum of its own, and gets the other 20.
    let mut yarn = queues(&[("p", 20.0), ("q", 80.0)]);
    add(&mut yarn, QueueId(1), "x", QueueSize::Percent(50.0));
    add(&mut yarn, QueueId(1), "y", QueueSize::Percent(50.0));
    queue(&mut yarn, "p").maximum = QueueSize::Percent(50.0);
    queue(&mut yarn, "x").maximum = QueueSize::Percent(60.0);
    let mut rig = hundred(yarn);
    let [x, y] = ["x", "y"].map(|name| rig.submit(to(name), 100));
    assert_eq!([x, y].map(|app| rig.count(app)), [30, 20]);
    assert_eq!(rig.why(x), Some(Obstacle::QueueMaximum { queue: "x".into(), limit: memory(30) }));
    assert_eq!(rig.why(y), Some(Obstacle::QueueMaximum { queue: "p".into(), limit: memory(50) }));
}

#[test]
fn one_user_is_held_to_the_capacity_times_the_factor_however_idle_the_cluster() {
    // The limit is 20 GB, or 50 with a factor of 2.5. YARN refuses a user who is above it, and not one who would be.
    let count = |factor| {
        let mut yarn = queues(&[("a", 20.0), ("b", 80.0)]);
        queue(&mut yarn, "a").user_limit_factor = factor;
        let mut rig = hundred(yarn);
        let app = rig.submit(to("a"), 200);
        rig.count(app)
    };
    assert_eq!([Some(1.0), Some(2.5), None].map(count), [21, 51, 100]);
}

#[test]
fn users_who_wait_together_share_a_queue_down_to_the_minimum_percent() {
    // The page's example: at 25%, two users get a half each, three a third, and four or more a quarter.
    let counts = |users: usize| {
        let mut yarn = queues(&[("a", 100.0)]);
        queue(&mut yarn, "a").minimum_user_limit_percent = 25.0;
        let mut rig = hundred(yarn);
        let apps: Vec<_> = (0..users).map(|user| rig.submit_with_others(by(&user.to_string(), to("a")), 200)).collect();
        rig.settle();
        apps.into_iter().map(|app| rig.count(app)).collect::<Vec<_>>()
    };
    // The last container is granted at a limit of 100 / 2 = 50 GB, 100 / 3 rounded up = 34 GB, or 25 GB. Each user
    // can pass it by one container, in the order of submission, and the last has what is left.
    assert_eq!([counts(2), counts(3), counts(5)], [vec![51, 49], vec![35, 34, 31], vec![26, 26, 26, 22, 0]]);
}

#[test]
fn application_masters_may_hold_a_tenth_of_the_queue() {
    // 10 GB hold two masters of 4 GB. A later one of 2 GB still fits.
    let mut rig = hundred(Yarn::default());
    let apps = [4, 4, 4, 2].map(|gigabytes| rig.submit(with_driver(gigabytes, executors(1, 1)), 1));
    assert_eq!(apps.map(|app| rig.is_admitted(app)), [true, true, false, true]);
    assert_eq!(rig.why(apps[2]), Some(Obstacle::ApplicationMasterLimit { queue: "default".into(), limit: memory(10) }));
    rig.finish(apps[0]);
    assert_eq!(rig.count(apps[2]), 1);
}

#[test]
fn the_first_application_master_of_a_queue_is_let_in_whatever_its_size() {
    // A tenth of 10% is 1 GB.
    let mut yarn = queues(&[("a", 10.0), ("b", 90.0)]);
    *queue(&mut yarn, "a") = Queue { capacity: QueueSize::Percent(10.0), ..Queue::new("a".into(), Some(Yarn::ROOT)) };
    let mut rig = hundred(yarn);
    let apps = [3, 1].map(|gigabytes| rig.submit(with_driver(gigabytes, to("a")), 1));
    assert_eq!(apps.map(|app| rig.is_admitted(app)), [true, false]);
}

#[test]
fn max_parallel_apps_makes_an_application_wait_and_maximum_applications_refuses_it() {
    // 30% of 10 applications are 3.
    let mut yarn = Yarn { max_applications: 10, ..queues(&[("a", 30.0), ("b", 70.0)]) };
    queue(&mut yarn, "a").max_parallel_applications = Some(2);
    let mut rig = hundred(yarn);
    let apps = [(); 4].map(|()| rig.submit(with_driver(1, to("a")), 1));
    assert_eq!(rig.why(apps[2]), Some(Obstacle::ParallelApplications { queue: "a".into(), limit: 2 }));
    assert_eq!(rig.refusal(apps[3]), Some(Obstacle::TooManyApplications { queue: "a".into(), limit: 3 }));
    rig.finish(apps[1]);
    assert_eq!(rig.count(apps[2]), 1);
}

#[test]
fn a_submission_is_refused_for_its_queue_or_its_size() {
    let mut yarn = Yarn { maximum_allocation: Some(Resources::new(4, 8 * GB)), ..queues(&[("p", 50.0), ("q", 50.0)]) };
    add(&mut yarn, QueueId(1), "x", QueueSize::Percent(100.0));
    queue(&mut yarn, "p").is_stopped = true;
    let mut rig = hundred(yarn);
    // 8 GB of heap are more with their overhead. Cores are checked even though they are not counted.
    let submissions =
        ["", "yarn.queue=p", "yarn.queue=x", "yarn.queue=q executor.memory=8g", "yarn.queue=q executor.cores=5"];
    let apps = submissions.map(|settings| rig.submit(rig.spark(settings), 1));
    let too_large = Obstacle::AboveMaximumAllocation { maximum: Resources::new(4, 8 * GB) };
    assert_eq!(
        apps.map(|app| rig.refusal(app).unwrap()),
        [
            Obstacle::UnknownQueue { queue: "default".into() },
            Obstacle::UnknownQueue { queue: "p".into() },
            Obstacle::QueueStopped { queue: "p".into() },
            too_large.clone(),
            too_large,
        ]
    );
}

#[test]
fn an_executor_that_never_fits_its_queue_beside_the_master_has_its_cause() {
    let mut yarn = queues(&[("a", 5.0), ("b", 95.0)]);
    queue(&mut yarn, "a").maximum = QueueSize::Percent(5.0);
    let mut rig = hundred(yarn);
    let app = rig.submit(with_driver(1, in_queue("a", executors(1, 5))), 1);
    assert_eq!(rig.never(app), Some(Obstacle::QueueMaximum { queue: "a".into(), limit: memory(5) }));
}

#[test]
fn within_a_queue_fifo_serves_the_oldest_and_fair_the_smallest() {
    let counts = |ordering| {
        let mut yarn = queues(&[("a", 100.0)]);
        queue(&mut yarn, "a").ordering = ordering;
        let mut rig = hundred(yarn);
        let apps = [80, 80, 10].map(|wanted| rig.submit_with_others(to("a"), wanted));
        rig.settle();
        apps.map(|app| rig.count(app))
    };
    assert_eq!([OrderingPolicy::Fifo, OrderingPolicy::Fair].map(counts), [[80, 20, 0], [45, 45, 10]]);
}

#[test]
fn room_is_kept_for_a_large_container_that_is_first_in_line() {
    let mut rig = Rig::new(cluster(1, 8, 4, Manager::Yarn(Yarn::default())));
    let running = rig.submit(executors(1, 1), 4);
    let [large, small] = [3, 1].map(|gigabytes| rig.submit(executors(1, gigabytes), 1));
    (0..2).for_each(|_| rig.shrink(running));
    assert_eq!((rig.count(large), rig.why(small)), (0, Some(Obstacle::RoomReserved)));
    rig.shrink(running);
    assert_eq!((rig.count(large), rig.count(small)), (1, 0));
}

#[test]
fn a_container_that_finds_no_host_reserves_one_and_leaves_the_others_open() {
    // Two hosts of 4 GB have 2 GB free each. The 3 GB container keeps one of them, so two of four small ones start.
    let mut rig = Rig::new(cluster(2, 8, 4, Manager::Yarn(Yarn::default())));
    rig.submit(executors(1, 2), 2);
    rig.submit(executors(1, 3), 1);
    let small = rig.submit(executors(1, 1), 4);
    assert_eq!(rig.count(small), 2);
}

#[test]
fn a_mapping_places_an_application_that_names_no_queue() {
    let mappings = vec![
        QueueMapping { by: MappedBy::User("ann".into()), queue: Some("b".into()) },
        QueueMapping { by: MappedBy::AnyUser, queue: None },
    ];
    let placed = |mappings_override| {
        let yarn = Yarn {
            mappings: mappings.clone(),
            mappings_override,
            ..queues(&[("default", 50.0), ("b", 25.0), ("bob", 25.0)])
        };
        let asked =
            [by("ann", executors(1, 1)), by("bob", executors(1, 1)), by("eve", executors(1, 1)), by("bob", to("b"))];
        asked.map(|submission| Manager::Yarn(yarn.clone()).queue_of(&submission))
    };
    assert_eq!([false, true].map(placed), [["b", "bob", "default", "b"], ["b", "bob", "default", "bob"]]);
}
