//! Distributions, block placement and priced reads.

use stagesim_model::{HostId, Model};

use crate::{HEAD, model, rdd, read};

const DRAWS: u32 = 20_000;

fn scenario(fields: &str) -> String {
    format!("{HEAD}jobs = [{{ name = 'j', rdd = 'a' }}]\n[[rdds]]\nname = 'a'\npartitions = {DRAWS}\n{fields}\n")
}

fn costs(model: &Model) -> Vec<u64> {
    (0..DRAWS).map(|partition| rdd(model, "a").cost.at(partition)).collect()
}

/// The least, the median, the mean and the greatest.
fn summary(distribution: &str) -> [f64; 4] {
    let mut costs = costs(&model(scenario(&format!("cost = {{ {distribution} }}"))));
    costs.sort_unstable();
    let mean = costs.iter().sum::<u64>() as f64 / f64::from(DRAWS);
    [costs[0] as f64, costs[costs.len() / 2] as f64, mean, costs[costs.len() - 1] as f64]
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 0.03, "{actual} is not near {expected}");
}

#[test]
fn distributions_have_their_textbook_median_and_mean() {
    for (distribution, median, mean) in [
        ("dist = 'constant', value = '2s'", 2000.0, 2000.0),
        ("dist = 'uniform', min = '1s', max = '3s'", 2000.0, 2000.0),
        ("dist = 'exponential', mean = '1s'", 693.1, 1000.0),
        ("dist = 'lognormal', median = '1s', sigma = 0.5", 1000.0, 1133.1),
        ("dist = 'lognormal', mean = '1s', sigma = 0.5", 882.5, 1000.0),
        ("dist = 'pareto', min = '1s', shape = 3", 1259.9, 1500.0),
        ("dist = 'empirical', values = [100, 200, 900]", 200.0, 400.0),
    ] {
        let [_, drawn_median, drawn_mean, _] = summary(distribution);
        assert_near(drawn_median, median);
        assert_near(drawn_mean, mean);
    }
}

#[test]
fn draws_stay_within_their_bounds() {
    let [least, .., greatest] = summary("dist = 'exponential', mean = 1000, min = 500, max = 1500");
    assert_eq!((least, greatest), (500.0, 1500.0));
    assert_eq!(summary("dist = 'uniform', min = 1, max = 3")[3], 3.0);
}

#[test]
fn skewed_keys_keep_the_total_and_load_the_same_partitions() {
    let model = model(scenario("cost = { dist = 'skewed', mean = '1s' }\nrecords = { dist = 'skewed', mean = 1000 }"));
    let mut costs = costs(&model);
    assert!((0..DRAWS).all(|partition| rdd(&model, "a").records.at(partition) == costs[partition as usize]));
    assert!(!costs.iter().rev().is_sorted());
    costs.sort_unstable_by(|a, b| b.cmp(a));
    assert_near(costs.iter().sum::<u64>() as f64, 1000.0 * f64::from(DRAWS));
    assert_near(costs[0] as f64 / costs[3] as f64, 4.0);
}

#[test]
fn draws_depend_on_the_seed_and_the_name_alone() {
    let text = scenario("cost = { dist = 'lognormal', median = '1s', sigma = 1 }");
    let other = "[[rdds]]\nname = 'b'\npartitions = 9\ncost = { dist = 'exponential', mean = 5 }\n[[rdds]]";
    let drawn = costs(&model(&text));
    assert_eq!(drawn[..3], [294, 4944, 389], "pinned, since a seed gives the same draws on any machine");
    assert_eq!(costs(&model(text.replace("[[rdds]]", other))), drawn);
    assert_eq!(read(&text).checked(5, &[], &crate::policies()).unwrap(), model(format!("seed = 5\n{text}")));
    assert_ne!(costs(&read(&text).checked(5, &[], &crate::policies()).unwrap()), drawn);
}

#[test]
fn replicas_lie_on_distinct_hosts_and_hot_blocks_on_hot_ones() {
    let model = model(scenario("locations = { replicas = 2, hot_hosts = ['host3', 'host4'], hot_share = 0.7 }"));
    let blocks: Vec<&[HostId]> = (0..DRAWS).map(|partition| rdd(&model, "a").locations.at(partition)).collect();
    assert!(blocks.iter().all(|hosts| hosts.len() == 2 && hosts[0] != hosts[1]));
    let hot = blocks.iter().filter(|hosts| hosts.iter().all(|host| host.0 >= 2)).count();
    // One in six of the other blocks lands on both hot hosts by chance.
    assert_near(hot as f64 / f64::from(DRAWS), 0.7 + 0.3 / 6.0);
}

#[test]
fn there_are_no_more_replicas_than_hosts() {
    assert_eq!(rdd(&model(scenario("locations = { replicas = 9 }")), "a").locations.at(0).len(), 4);
}

#[test]
fn a_read_takes_bytes_over_bandwidth() {
    let model = model(scenario("bytes = '100MB'\n[model]\nbandwidth = { rack_local = '50MB/s', any = '100Mbit/s' }"));
    let times = rdd(&model, "a").locality_penalty.as_ref().unwrap();
    assert_eq!([&times.node_local, &times.rack_local, &times.any].map(|time| time.at(0)), [0, 2000, 8389]);
}
