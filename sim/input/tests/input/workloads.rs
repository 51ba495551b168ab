//! `[workload]`: TPC-H, and Alibaba's trace. The rows of `batch_task.csv` here are made up.

use stagesim_engine::{Options, Policies, simulate};
use stagesim_input::Scenario;
use stagesim_model::{Model, Ms};

use crate::round_trip::assert_round_trips;
use crate::{HEAD, mistakes, model, policies, rdd, read};

pub(crate) const TRACE: &str = include_str!("batch_task.csv");

fn tpch(keys: &str) -> String {
    format!("{HEAD}[workload]\nsource = 'tpch'\n{keys}")
}

fn arrivals(model: &Model) -> Vec<(&str, Ms)> {
    model.workload.jobs.iter().map(|job| (job.name.as_str(), job.at)).collect()
}

fn parents<'m>(model: &'m Model, name: &str) -> Vec<&'m str> {
    let workload = &model.workload;
    let shuffles = rdd(model, name).parents.iter().filter_map(|parent| parent.shuffle());
    shuffles.map(|shuffle| workload.rdds[workload.shuffles[shuffle].rdd].name.as_str()).collect()
}

fn work(model: &Model) -> Ms {
    model.workload.rdds.iter().flat_map(|rdd| (0..rdd.partitions).map(|partition| rdd.cost.at(partition))).sum()
}

#[test]
fn every_query_at_every_size_runs_each_of_its_stages_once() {
    let model = model(tpch(""));
    assert_eq!(model.workload.jobs.len(), 44);
    assert!(model.workload.jobs.iter().all(|job| job.at == 0));
    let trace = simulate(&model, &Policies::default(), Options::default()).unwrap();
    assert_eq!(trace.tasks.len(), model.workload.rdds.iter().map(|rdd| rdd.partitions as usize).sum::<usize>());
}

#[test]
fn queries_and_sizes_can_be_chosen() {
    let model = model(tpch("queries = [6, 1]\nsizes = 3\npool_per_job = true"));
    assert_eq!(arrivals(&model), [("q1-sf3", 0), ("q6-sf3", 0)]);
    assert!(model.workload.jobs.iter().all(|job| job.pool() == job.name));
}

#[test]
fn a_workload_stands_beside_shared_rdds_and_other_jobs() {
    let own = "rdds = [{ name = 'r', partitions = 3, cost = 1 }]\njobs = [{ name = 'j', stages = { narrow = 'r', cost = 1 } }]\n";
    let model = model(format!("{HEAD}{own}workload = {{ source = 'tpch', queries = 6, sizes = 1 }}"));
    assert_eq!(arrivals(&model), [("j", 0), ("q6-sf1", 0)]);
    assert_eq!(parents(&model, "q6-sf1.stage2"), ["q6-sf1.stage1"]);
}

#[test]
fn a_workload_can_be_written_out() {
    assert_round_trips(&model(tpch("count = 3")));
    assert_round_trips(&model(TRACE));
}

#[test]
fn poisson_arrivals_bring_the_stated_load() {
    let model = model(tpch("count = 3000\nload = 0.6"));
    let span = arrivals(&model).last().unwrap().1;
    let load = work(&model) as f64 / (8 * span) as f64;
    assert!((load - 0.6).abs() < 0.03, "{load}");
}

#[test]
fn the_seed_draws_the_jobs_and_the_load_does_not() {
    let names = |load: f64, seed| {
        let model = read(tpch(&format!("count = 20\nload = {load}"))).checked(seed, &[], &policies()).unwrap();
        model.workload.jobs.iter().map(|job| job.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(names(0.5, 1), names(0.9, 1));
    assert_ne!(names(0.5, 1), names(0.5, 2));
}

#[test]
fn mistakes_in_a_workload_name_their_cause() {
    for (keys, cause) in [
        ("sizes = 2", "not recorded at scale factor 2"),
        ("queries = 23", "from 1 to 22"),
        ("queries = []", "`queries` is empty"),
        ("arrivals = 'poisson'", "lacks `load`"),
        ("arrivals = 'batch'\nload = 0.5", "batch arrivals have no `load`"),
        ("arrivals = 'recorded'", "kind of arrivals"),
        ("load = 0", "under 1%"),
        ("count = 1000000", "limit of 20000000 tasks"),
        ("file = 'x'", "does not apply to TPC-H"),
    ] {
        let found = mistakes(tpch(keys));
        assert!(found.contains(cause), "{keys}: {found}");
    }
}

#[test]
fn the_names_of_a_traces_tasks_give_the_graph() {
    let model = model(TRACE);
    assert_eq!(arrivals(&model), [("j_1", 0), ("j_2", 10_000)]);
    assert_eq!(parents(&model, "j_1.R5_3_4"), ["j_1.M3_1", "j_1.R4_2"]);
    assert_eq!(parents(&model, "j_2.end"), ["j_2.M1", "j_2.task_Nzg3ODAw=="]);
    let stage = rdd(&model, "j_1.M2_1");
    assert_eq!((stage.partitions, stage.cost.at(0)), (3, 4000));
    assert_eq!(rdd(&model, "j_2.task_Nzg3ODAw==").cost.at(0), 500);
}

#[test]
fn a_trace_by_itself_replays_as_recorded_and_says_what_it_left_out() {
    let trace = simulate(&model(TRACE), &Policies::default(), Options::default()).unwrap();
    assert_eq!(trace.jobs.iter().map(|job| job.finish).collect::<Vec<_>>(), [18_000, 20_001]);
    let warnings = read(TRACE).warnings().messages().join("\n");
    for said in ["1 job of `test`: a task failed", "2 jobs of `test`: the names", "1 executor of 96 cores"] {
        assert!(warnings.contains(said), "{warnings}");
    }
}

#[test]
fn a_header_names_the_columns_as_pandas_saves_them() {
    let header = "\u{feff},task_name,inst_num,job_name,task_type,status,start_time,end_time,plan_cpu,plan_mem\r\n";
    let rows: String = TRACE.lines().map(|row| format!("7,{}\r\n", row.replace(",4,", ",4.0,"))).collect();
    assert_eq!(model(format!("{header}{rows},,,,,,,,,\r\n")).workload, model(TRACE).workload);
}

#[test]
fn a_scenario_chooses_a_window_of_a_trace_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("batch_task.csv"), TRACE).unwrap();
    let open = |keys: &str| {
        let path = folder.path().join("scenario.toml");
        std::fs::write(&path, format!("{HEAD}[workload]\nsource = 'alibaba'\nfile = 'batch_task.csv'\n{keys}"))
            .unwrap();
        Scenario::read(&path, &policies()).map(|scenario| scenario.spec().model.clone())
    };
    assert_eq!(arrivals(&open("from = '1005s'").unwrap()), [("j_2", 0)]);
    assert_eq!(arrivals(&open("count = 1").unwrap()), [("j_1", 0)]);
    assert_eq!(arrivals(&open("count = 4\narrivals = 'batch'").unwrap()), [("j_1", 0), ("j_2", 0)]);
    assert!(open("from = '1d'").unwrap_err().to_string().contains("no whole, finished job"));
}

#[test]
fn a_trace_that_a_spreadsheet_has_changed_is_told_its_form() {
    for changed in [TRACE.replace(',', ";"), format!("My trace\n{TRACE}")] {
        assert!(mistakes(changed).contains("nine columns between commas"));
    }
}

#[test]
fn a_bad_row_of_a_trace_is_named_by_its_line() {
    let unclosed = format!("\"{}", "x".repeat(2 << 20));
    for (row, cause) in [
        ("M1,1,j_9,1,Terminated,5", "6 columns, not 9"),
        (",1,j_9,1,Terminated,5,6,1,1", "lacks its `task_name`"),
        ("M1,many,j_9,1,Terminated,5,6,1,1", "`instance_num`"),
        ("M1,1,j_9,1,Done,5,6,1,1", "`Done` is no status"),
        (&unclosed, "a quote that is not closed"),
    ] {
        let found = mistakes(format!("{TRACE}{row}\n"));
        assert!(found.contains("test:13") && found.contains(cause), "{found}");
    }
}
