//! Episodes in which an agent decides, on cases worked by hand.

use stagesim_engine::episode::{
    CLUSTER_COLUMNS, Episode, EpisodeOptions, Objective, Observation, STAGE_COLUMNS, Status,
};
use stagesim_engine::{Catalogue, Policies};
use stagesim_session::{Input, Session};

const OPTIONS: EpisodeOptions =
    EpisodeOptions { max_stages: 16, max_edges: 16, oracle: false, objective: Objective::JobTime };

/// One executor of four cores, which joins at 1 s: the jobs of time 0 are all waiting by then.
fn start(jobs: &str, options: EpisodeOptions) -> Episode {
    let text = format!(
        r#"version = 1
hosts = [{{ name = "h" }}]
executors = [{{ id = "1", host = "h", cores = 4, joins = "1s", leaves = "1min" }}]
rdds = [
  {{ name = "short", partitions = 2, cost = "3s" }},
  {{ name = "long", partitions = 40, cost = "2s" }},
  {{ name = "join", partitions = 4, cost = "5s", shuffle = ["short", "long"] }},
]
jobs = [{jobs}]"#
    );
    let policies = Policies::default();
    Session::new(Input::parse("case", &text, policies.infos()).unwrap(), policies).episode(options).unwrap()
}

fn observe(episode: &Episode) -> Observation {
    let mut seen = Observation::default();
    episode.observe(&mut seen);
    seen
}

fn column(episode: &Episode, name: &str) -> Vec<f32> {
    let position = STAGE_COLUMNS.iter().position(|column| *column == name).unwrap();
    observe(episode).stages.iter().map(|row| row[position]).collect()
}

fn figure(episode: &Episode, name: &str) -> f32 {
    observe(episode).cluster[CLUSTER_COLUMNS.iter().position(|column| *column == name).unwrap()]
}

fn step(episode: &mut Episode, row: usize, cores: u32) -> u64 {
    episode.step(row, cores, &mut || Ok(())).cost_ms
}

fn finishes_s(episode: &Episode) -> Vec<u64> {
    episode.trace().unwrap().jobs.iter().map(|job| job.finish / 1000).collect()
}

const TWO_LONG: &str = r#"{ name = "x", rdd = "long" }, { name = "y", rdd = "long" }"#;
const JOIN: &str = r#"{ name = "x", rdd = "join" }"#;

#[test]
fn one_choice_covers_all_tasks_of_a_stage() {
    let episode = &mut start(TWO_LONG, OPTIONS);
    // y runs from 1 s to 21 s, and x from then to 41 s.
    assert_eq!([step(episode, 1, 4), step(episode, 0, 4)], [2 * 21_000, 20_000]);
    assert_eq!(finishes_s(episode), [41, 21]);
}

#[test]
fn a_stage_keeps_to_its_limit_and_the_agent_is_asked_for_the_rest() {
    let episode = &mut start(TWO_LONG, OPTIONS);
    step(episode, 0, 1);
    assert_eq!((column(episode, "running_cores"), figure(episode, "free_cores")), (vec![1.0, 0.0], 3.0));
    step(episode, 1, 3);
    // y launches its fortieth task in the fourteenth wave, and leaves two cores free.
    assert_eq!((episode.now(), column(episode, "core_limit")), (27_000, vec![1.0, 3.0]));
    assert_eq!((column(episode, "running_cores"), observe(episode).action_mask), (vec![1.0, 2.0], vec![true, false]));
}

#[test]
fn too_few_cores_are_raised_to_one_more_task() {
    let episode = &mut start(TWO_LONG, OPTIONS);
    (0..3).for_each(|_| _ = step(episode, 1, 0));
    assert_eq!(column(episode, "running_cores"), [0.0, 3.0]);
}

#[test]
fn a_new_job_can_take_the_cores_of_an_earlier_choice_as_its_tasks_end() {
    let episode = &mut start(r#"{ name = "x", rdd = "long" }, { name = "y", rdd = "short", at = "4s" }"#, OPTIONS);
    assert_eq!((episode.job_names().count(), column(episode, "job")), (1, vec![0.0]));
    step(episode, 0, 4);
    assert_eq!(episode.now(), 5000);
    step(episode, 1, 4);
    step(episode, 0, 4);
    assert_eq!(finishes_s(episode)[1], 8);
}

#[test]
fn a_row_outside_the_mask_stands_for_the_choice_of_the_mode() {
    let episode = &mut start(JOIN, OPTIONS);
    let seen = observe(episode);
    assert_eq!((seen.edges, seen.action_mask), (vec![[0, 2], [1, 2]], vec![true, true, false]));
    assert!(!episode.step(2, 1, &mut || Ok(())).was_valid);
    assert_eq!(column(episode, "running_cores"), [1.0, 0.0, 0.0]);
}

#[test]
fn only_an_oracle_sees_the_times_of_tasks_that_have_not_run() {
    assert_eq!(column(&start(JOIN, OPTIONS), "task_ms"), [1000.0; 3]);
    let oracle = start(JOIN, EpisodeOptions { oracle: true, ..OPTIONS });
    let true_times = column(&oracle, "tasks").into_iter().map(|tasks| match tasks as u32 {
        2 => 3000.0,
        40 => 2000.0,
        _ => 5000.0,
    });
    assert_eq!(column(&oracle, "task_ms"), true_times.collect::<Vec<_>>());
    assert_eq!(column(&oracle, "job_work_ms"), [106_000.0; 3]);
}

#[test]
fn stages_that_can_be_chosen_get_the_rows_first() {
    let jobs = format!(r#"{JOIN}, {{ name = "y", rdd = "short" }}"#);
    let episode = &start(&jobs, EpisodeOptions { max_stages: 3, ..OPTIONS });
    assert_eq!((column(episode, "stage"), figure(episode, "stages_left_out")), (vec![0.0, 1.0, 3.0], 1.0));
    let episode = &start(&jobs, EpisodeOptions { max_stages: 1, ..OPTIONS });
    assert_eq!((column(episode, "stage"), figure(episode, "stages_left_out")), (vec![0.0], 3.0));
    let episode = &start(&jobs, EpisodeOptions { max_edges: 1, ..OPTIONS });
    assert_eq!((observe(episode).edges.len(), figure(episode, "edges_left_out")), (1, 1.0));
}

#[test]
fn a_run_that_outlasts_its_executors_is_stuck_and_says_why() {
    let episode = &mut start(r#"{ name = "x", rdd = "long", at = "50s" }"#, OPTIONS);
    assert!(episode.trace().unwrap_err().cause.contains("has not ended"));
    assert_eq!(step(episode, 0, 4), 10_000);
    assert!(matches!(episode.status(), Status::Stuck(problem) if problem.cause.contains("no executor is left")));
}
