//! An application that gets the executors of its own run gives that run's result.

use std::path::{Path, PathBuf};

use stagesim_engine::{Catalogue, Options, Policies, simulate};
use stagesim_model::shared::{AppId, Kubernetes, Manager, SharedCluster, Yarn};
use stagesim_model::{Key, Master, RunTimes};
use stagesim_spec::shared::ApplicationSpec;

use crate::{GB, conf, open, share};

fn inputs(folders: &[&str]) -> impl Iterator<Item = ApplicationSpec> {
    let listed = folders.iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let mut paths: Vec<PathBuf> = listed.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    // The repeats of a recording add only time.
    paths.retain(|path| !["-2.zstd", "-3.zstd"].iter().any(|end| path.to_string_lossy().ends_with(end)));
    paths.into_iter().filter_map(|path| open(&path))
}

/// Why a log asks a roomy cluster for other executors than it had, if it does.
fn asks_for_others(assumptions: &[String]) -> Option<&String> {
    let signs = ["It asks for", "dynamic allocation", "shows a wait", "executors waiting"];
    assumptions.iter().find(|sentence| signs.iter().any(|sign| sentence.contains(sign)))
}

/// True if it ran task for task as `run` has it, and false if it says why not.
fn is_as_its_own_run(application: &ApplicationSpec, manager: Manager) -> bool {
    let (policies, spec, name) = (Policies::default(), &application.spec, &application.file);
    let model = stagesim_spec::resolve(spec, &[], spec.seed(), policies.infos()).unwrap();
    let own = simulate(&model, &policies, Options::default()).unwrap();
    let mut cluster = SharedCluster { manager, ..SharedCluster::uniform(200, 512, Some(1024 * GB)) };
    let executors = &model.cluster.executors;
    if spec.master(&[]) == Master::Standalone && cluster.manager.master() == Master::Standalone {
        // Such a master deals out the workers that there are, unless keys limit both the executors and their size.
        if !model.conf.is_set(Key::MaxCores) || !model.conf.is_set(Key::ExecutorCores) {
            let most = stagesim_spec::peak(executors.iter()).len() as u32;
            cluster = SharedCluster::uniform(most, executors[stagesim_model::PlaceId(0)].cores, None);
        }
    }
    let settings = conf(&[("spark.kubernetes.allocation.batch.size", "1000")]);
    let run = share(cluster, [ApplicationSpec { at: 12_345, settings, ..application.clone() }]);
    let (result, resolved) = (&run.applications[AppId(0)], &run.model.applications[AppId(0)]);
    let shared = result.trace.as_ref().unwrap_or_else(|| panic!("{name}: {:?}", result.why));
    if (&shared.tasks, &shared.jobs) != (&own.tasks, &own.jobs) {
        let makespan =
            |trace: &stagesim_engine::Trace| RunTimes::of(trace.jobs.iter().map(|it| (it.submit, it.finish))).makespan;
        // A release of Spark without Kubernetes has no key for the size of a batch.
        let batches =
            run.wait_causes(AppId(0)).into_iter().map(|it| it.words).find(|it| it.contains("a batch at a time"));
        let reason = asks_for_others(&resolved.assumptions).or(batches.as_ref());
        println!("{name}: {} ms, against {} ms. {reason:?}", makespan(shared), makespan(&own));
        assert!(reason.is_some() && result.finish.is_some(), "{name} on {:?}", run.model.cluster.manager.master());
        return false;
    }
    let last_end = own.jobs.iter().map(|job| job.finish).chain(own.tasks.iter().map(|task| task.finish)).max().unwrap();
    let outside_jobs = resolved.lead + resolved.tail;
    assert!((last_end..=last_end + outside_jobs).contains(&result.duration().unwrap()), "{name}");
    assert_eq!((result.wait, result.slowdown()), (0, Some(1.0)), "{name}");
    true
}

/// How many runs, of each input on each manager, are as its own, and of how many.
fn count_equal(folders: &[&str]) -> (usize, usize) {
    let managers = [Manager::default(), Manager::Yarn(Yarn::default()), Manager::Kubernetes(Kubernetes::default())];
    let runs = inputs(folders).flat_map(|input| managers.clone().map(|manager| is_as_its_own_run(&input, manager)));
    runs.fold((0, 0), |(equal, all), is_equal| (equal + usize::from(is_equal), all + 1))
}

#[test]
fn every_built_in_scenario_runs_task_for_task_as_by_itself() {
    let (equal, all) = count_equal(&["scenarios"]);
    assert!(equal == all && all >= 3 * 14, "{equal} of {all}");
}

#[test]
fn every_log_runs_task_for_task_as_by_itself_or_says_why_not() {
    let (equal, all) = count_equal(&["tests/cases", "tests/history", "tests/event_logs/computed"]);
    assert!(equal * 10 >= all * 8 && all >= 100, "{equal} of {all}");
}

#[test]
#[ignore = "needs the corpus of event logs"]
fn so_does_every_log_of_the_corpus() {
    let corpus = std::env::var("STAGESIM_EVENTLOGS").unwrap_or("../shared/eventlogs".into());
    let folders = ["recorded", "computed", "public", "clusters"].map(|it| Path::new(&corpus).join(it));
    // The others have dynamic allocation, asked for more than they got, waited, or get their pods in batches.
    assert_eq!(count_equal(&folders.each_ref().map(|folder| folder.to_str().unwrap())), (179, 222));
}
