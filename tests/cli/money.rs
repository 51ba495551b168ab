//! Prices, on a log whose cost can be worked by hand: 4 executors of 2 cores and 4 GB, and a driver of 1 and 2, for 2 hours.

use super::survey::ETL;
use super::*;

const TYPES: &str = "name,cores,memory,price\ntiny,1,4,0.1\nwide,16,64,8\nsnug,5,16,3\n";

/// With `LOG` and `TYPES` standing for those files.
fn spelled(folder: &Scratch, line: &str) -> String {
    let files = [("LOG", folder.write("log", &ETL.log())), ("TYPES", folder.write("types.csv", TYPES))];
    files.iter().fold(line.into(), |line: String, (name, path)| line.replace(name, path.to_str().unwrap()))
}

#[track_caller]
fn assert_cost(line: &str, expected: f64) {
    let cost = json(&spelled(&Scratch::new(), line))["cost"].as_f64().unwrap();
    assert!((cost / expected - 1.0).abs() < 1e-3, "{line}: {cost}");
}

#[test]
fn cost_covers_the_driver_and_the_hour_before_the_first_job() {
    assert_cost("run LOG --core-price 1", 18.0);
    assert_cost("run LOG --core-price 1 --gb-price 0.5", 36.0);
    assert_cost("run LOG --gb-price 1 --executors 2 --conf spark.executor.memory=8g", 36.0);
}

#[test]
fn hosts_are_paid_whole() {
    assert_cost("run LOG --instance-types TYPES", 2.0 * 8.0);
    assert_cost("run LOG --instance-types TYPES --executors 2", 2.0 * 8.0);
    assert_cost("run LOG --instance-types TYPES --instance-type snug", 2.0 * 2.0 * 3.0);
}

#[test]
fn tune_picks_the_type_and_the_size_together_and_its_file_gives_that_cost() {
    let (folder, out) = (Scratch::new(), Scratch::new());
    let text = succeeded(&mut out.receiving(&spelled(&folder, "tune LOG --instance-types TYPES")));
    assert!(text.contains("hosts of type snug") && text.contains("cost goes from 16 to 6"), "{text}");
    let file = out.path("spark-defaults.conf");
    assert_cost(&format!("run LOG --instance-types TYPES --properties-file {}", file.display()), 6.0);
}

#[test]
fn compare_ranks_types_by_cost() {
    let folder = Scratch::new();
    let out = Scratch::report(&spelled(&folder, "compare LOG --instance-types TYPES --vary instance-type=wide,snug"));
    let rows = out.rows("variants.csv");
    let ranked: Vec<_> =
        rows.iter().map(|row| (row["rank"].as_str(), row["cost"].parse::<f64>().unwrap().round())).collect();
    assert_eq!(ranked, [("2", 16.0), ("1", 12.0)]);
}

#[test]
fn no_price_is_guessed() {
    let folder = Scratch::new();
    assert_eq!(json(&spelled(&folder, "run LOG")).get("cost"), None);
    for (line, cause) in [
        ("tune LOG --goal cost", "needs your prices"),
        ("compare LOG --vary executors=1,2 --by cost", "needs your prices"),
        ("run LOG --core-price -1", "out of range"),
        ("run LOG --core-price 1 --conf instance-type=snug", "no instance types"),
        ("run LOG --instance-types TYPES --instance-type snag", "did you mean `snug`"),
        ("run LOG --instance-types TYPES --instance-type tiny", "`tiny` does not have the 2 cores"),
    ] {
        let message = refused(&mut stagesim(&spelled(&folder, line)));
        assert!(message.contains(cause), "{line}: {message}");
    }
}
