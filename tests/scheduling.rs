use stagesim::{Error, Policies, Scenario};

#[test]
fn nightly() -> Result<(), Error> {
    let scenario = Scenario::open("tests/nightly.toml", &Policies::default())?;
    let run = scenario.with("spark.scheduler.mode", "FAIR")?.run()?;
    let mut figures = String::new();
    for name in ["makespan", "pool.queries.p95", "job.etl.max", "core_hours"] {
        figures += &format!("{name}: {:?}\n", run.metric(name)?);
    }
    insta::assert_snapshot!(figures);
    Ok(())
}
