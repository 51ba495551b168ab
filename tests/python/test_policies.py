"""Policies in Python: that they decide as the built-in ones do, what they see, and how they fail."""

import math
import os
import pickle
import signal
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import pytest

import stagesim
from stagesim import Policy, Rank, Scenario

ROOT = Path(__file__).parents[2]
MODE = "spark.scheduler.mode"
CASES = [
    *(
        ROOT / "scenarios" / f"{name}.toml"
        for name in (
            "fifo-vs-fair",
            "weights-and-min-share",
            "locality-wait",
            "lost-executor",
            "dynamic-allocation",
            "shared-stage",
            "slow-host",
        )
    ),
    ROOT / "scenarios/thrift.zstd",
    ROOT / "tests/cases/nested-pools.toml",
]


class Oldest(Policy):
    def rank(self, stage):
        return stage.job.id


class Sharing(Policy):
    def rank(self, stage):
        return Rank(stage.running_tasks, by_name=True)

    def rank_pool(self, pool):
        if pool.running_tasks < pool.min_share:
            return Rank(pool.running_tasks / pool.min_share, by_name=True)
        return Rank(pool.running_tasks / pool.weight, tier=1, by_name=True)


class Clairvoyant(Policy):
    oracle = True

    def rank(self, stage):
        return stage.job.remaining_work_ms


class Ranking(Policy):
    def __init__(self, rank):
        self.rank = rank


class Capping(Policy):
    def __init__(self, max_cores):
        self.max_cores = max_cores


def small(**more):
    """Four cores, which join at 1 s, and two jobs that wait for them."""
    tree = {
        "hosts": [{"name": "h"}],
        "executors": [{"id": "1", "host": "h", "cores": 4, "joins": 1000}],
        "rdds": [
            {"name": "read", "partitions": 4, "cost": [1000, 1000, 1000, 5000]},
            {"name": "sum", "partitions": 2, "cost": 300, "shuffle": ["read"]},
            {"name": "scan", "partitions": 12, "cost": 1000},
        ],
        "jobs": [{"name": "etl", "rdd": "sum", "pool": "night", "deadline": 9000}, {"name": "query", "rdd": "scan"}],
    }
    return Scenario.build(tree | more)


def run(policy, scenario=None):
    return (scenario or small()).with_settings({MODE: policy}).run()


def trace(result):
    return result.tasks.to_dict(), result.jobs.to_dict()


@pytest.mark.filterwarnings("ignore::stagesim.InputWarning")
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
@pytest.mark.parametrize(("built_in", "policy"), [("FIFO", Oldest()), ("FAIR", Sharing()), ("SRW", Clairvoyant())])
def test_a_python_policy_gives_the_trace_of_the_built_in_one(path, built_in, policy):
    scenario = Scenario.open(path)
    assert trace(run(policy, scenario)) == trace(run(built_in, scenario))


def test_those_cases_have_pools_locality_and_failures():
    runs = [run("FAIR", Scenario.open(path)) for path in CASES[:4]]
    tasks = [result.tasks.to_dict() for result in runs]
    assert {"lost", "fetch_failed"} <= {outcome for table in tasks for outcome in table["outcome"]}
    assert len({level for table in tasks for level in table["locality"]}) > 2
    assert trace(runs[0]) != trace(run("FIFO", Scenario.open(CASES[0])))


def test_a_file_can_name_a_policy_for_the_root_or_a_pool():
    text = """version = 1
    conf = { "spark.scheduler.mode" = "FAIR" }
    cluster = { executors = 1, cores = 1 }
    pools = [{ name = "p", mode = "ranking" }]
    rdds = [{ name = "r", partitions = 2, cost = "1s" }]
    jobs = [{ name = "old", rdd = "r", pool = "p" }, { name = "new", rdd = "r", pool = "p", at = 1 }]"""
    newest = Ranking(lambda stage: -stage.job.id)
    assert Scenario.parse(text, policies=[newest]).run().jobs.to_dict()["finish_ms"] == [4000, 3000]
    with pytest.raises(stagesim.Error, match="unknown scheduling mode `ranking`"):
        Scenario.parse(text)


def test_a_policy_can_put_one_user_of_a_server_first():
    server, p95 = Scenario.open(ROOT / "scenarios/thrift.zstd"), "user.dashboard.query_p95"
    dashboards_first = Ranking(lambda stage: Rank(stage.job.id, tier=int(stage.job.user != "dashboard")))
    assert run(dashboards_first, server).metric(p95) < run("FIFO", server).metric(p95) / 10


def test_a_job_of_a_scenario_has_no_user():
    users = set()
    run(Ranking(lambda stage: users.add(stage.job.user) or 0))
    assert users == {None}


def test_what_a_policy_sees():
    seen = []

    def rank(stage):
        job, cluster = stage.job, stage.cluster
        if job.name == "etl":
            seen.append(
                {
                    "stage": (stage.id, stage.name, stage.tasks, stage.task_cores, stage.waited_ms),
                    "tasks": (stage.unfinished_tasks, stage.waiting_tasks, stage.running_tasks, stage.running_cores),
                    "graph": [(it.id, [p.id for p in it.parents], [c.id for c in it.children]) for it in job.stages],
                    "work": (stage.estimated_task_ms, stage.estimated_work_ms, job.estimated_work_ms),
                    "job": (job.id, job.pool, job.submitted_ms, job.deadline_ms, job.waited_ms, job.running_cores),
                    "cluster": (cluster.now_ms, cluster.live_cores, cluster.free_cores, cluster.active_jobs),
                }
            )
        return job.id

    run(Ranking(rank))
    graph = [(0, [], [1]), (1, [0], [])]
    assert seen[0] == {
        "stage": (0, "read", 4, 1, 1000),
        "tasks": (4, 4, 0, 0),
        "graph": graph,
        "work": (1000, 4000, 6000),
        "job": (0, "night", 0, 9000, 1000, 0),
        "cluster": (1000, 4, 4, 2),
    }
    # `scan` ends at 6 s as well, but its last task has a later id.
    assert next(view for view in seen if view["stage"][0] == 1) == {
        "stage": (1, "sum", 2, 1, 0),
        "tasks": (2, 2, 0, 0),
        "graph": graph,
        "work": (2000, 4000, 4000),
        "job": (0, "night", 0, 9000, 5000, 0),
        "cluster": (6000, 4, 1, 2),
    }


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (lambda stage: stage.true_task_ms, 2000),
        (lambda stage: stage.true_task_times_ms, [1000, 1000, 1000, 5000]),
        (lambda stage: stage.job.remaining_work_ms, 8600),
        (
            lambda stage: [(job.name, job.earliest_ms, job.work_ms) for job in stage.cluster.coming_jobs],
            [("b", 9, 8600)],
        ),
    ],
)
def test_only_an_oracle_sees_the_future(read, value):
    cluster = {"executors": [{"id": "1", "host": "h", "cores": 4}]}
    scenario = small(jobs=[{"name": "a", "rdd": "sum"}, {"name": "b", "rdd": "sum", "at": 9}], **cluster)
    seen = []
    policy = Ranking(lambda stage: seen.append(read(stage)) or 0)
    with pytest.raises(stagesim.Error, match="tells the future.*oracle = True"):
        run(policy, scenario)
    policy.oracle = True
    run(policy, scenario)
    assert seen[0] == value


def test_a_cap_holds_for_each_job():
    tasks = run(Capping(lambda job: 1 if job.name == "etl" else np.int64(2))).tasks.to_dict()
    assert sorted(job for job, at in zip(tasks["job_id"], tasks["launch_ms"]) if at == 1000) == [0, 1, 1]


def test_a_cap_of_zero_holds_a_job_until_it_is_lifted():
    one_at_a_time = Capping(lambda job: 0 if job.name == "etl" and job.cluster.active_jobs > 1 else None)
    tasks = run(one_at_a_time).tasks.to_dict()
    assert min(at for job, at in zip(tasks["job_id"], tasks["launch_ms"]) if job == 0) == 4000


@pytest.mark.parametrize("name", ["fifo-vs-fair", "dynamic-allocation"])
def test_a_cap_that_would_stall_for_ever_is_an_error(name):
    with pytest.raises(stagesim.Error, match="policy CAPPING caps the job at 0 cores"):
        run(Capping(lambda job: 0), Scenario.example(name))


@pytest.mark.parametrize(
    ("policy", "kind", "words"),
    [
        (Ranking(lambda stage: math.nan), ValueError, "`rank` of policy RANKING returned nan for stage 0 of job `etl`"),
        (Ranking(lambda stage: None), TypeError, "returned None .* return one number"),
        (Ranking(lambda stage: "1"), TypeError, "returned '1'"),
        (Ranking(lambda stage: (1, 2)), TypeError, r"returned \(1, 2\) .* stagesim.Rank"),
        (Ranking(lambda stage: Rank(math.nan)), ValueError, "cannot be NaN"),
        (Ranking(lambda stage: Rank(1, tier=-1)), ValueError, "from 0 to 255"),
        (Capping(lambda job: -1), ValueError, "`max_cores` of policy CAPPING returned -1 for job `etl`"),
        (Capping(lambda job: math.nan), ValueError, "returned nan"),
        (Capping(lambda job: "all"), TypeError, "returned 'all'"),
        (Oldest, TypeError, r"give an instance of it, such as Oldest\(\)"),
        (Policy(), TypeError, "decides nothing"),
        (type("Fifo", (Oldest,), {})(), stagesim.Error, "FIFO is a built-in mode"),
        (type("Odd", (Oldest,), {"name": "a,b"})(), stagesim.Error, "cannot be a policy's name"),
        (Ranking(threading.Lock()), TypeError, "each run needs a copy of policy RANKING"),
    ],
)
def test_a_bad_policy_gets_a_clear_error(policy, kind, words):
    with pytest.raises(kind, match=words):
        run(policy)


def test_a_pool_of_pools_needs_rank_pool():
    pools = [{"name": "outer", "mode": "FAIR"}, {"name": "night", "parent": "outer"}]
    with pytest.raises(stagesim.Error, match="holds pool `night`; give it `rank_pool`"):
        small(pools=pools).with_settings({MODE: "FAIR", "pool.outer.mode": Oldest()}).run()


def test_a_view_cannot_be_read_after_its_call():
    kept = []
    with pytest.raises(stagesim.Error, match="keep its numbers"):
        run(Ranking(lambda stage: kept.append(stage) or kept[0].tasks))
    with pytest.raises(stagesim.Error, match="keep its numbers"):
        _ = kept[1].job.name
    assert "has returned" in repr(kept[0])


@pytest.mark.parametrize("ask", ["run", "compare", "explain"])
def test_an_exception_arrives_with_its_traceback(ask):
    def divide_by_nothing(stage):
        return 1 / 0

    scenario = Scenario.example("fifo-vs-fair").with_settings({MODE: Ranking(divide_by_nothing)})
    with pytest.raises(ZeroDivisionError) as raised:
        getattr(scenario, ask)(*([{"executors": [2, 4]}] if ask == "compare" else []))
    assert traceback.extract_tb(raised.tb)[-1].name == "divide_by_nothing"


class Lottery(Policy):
    def __init__(self):
        self.draws = np.random.default_rng(0)
        self.asked = 0

    def rank(self, stage):
        self.asked += 1
        return self.draws.random() + stage.running_tasks / 8


def test_each_run_of_a_comparison_has_its_own_state_on_any_number_of_threads():
    scenario, lottery = Scenario.example("fifo-vs-fair"), Lottery()
    vary = {MODE: ["FIFO", "FAIR", lottery]}
    one, many = (scenario.compare(vary, seeds=4, threads=threads) for threads in (1, 6))
    assert one.to_dict() == many.to_dict()
    assert "LOTTERY" in str(one)
    assert lottery.asked == 0


def test_two_policies_of_one_name_are_not_taken_for_one():
    with pytest.raises(stagesim.Error, match="two policies are named LOTTERY"):
        small().compare({MODE: [Lottery(), Lottery()]})


def test_a_scenario_with_a_policy_can_be_pickled():
    scenario = small().with_settings({MODE: Lottery()})
    assert trace(pickle.loads(pickle.dumps(scenario)).run()) == trace(scenario.run())


@pytest.mark.parametrize("ask", ["run", "compare"])
def test_ctrl_c_stops_even_a_policy_that_never_returns(ask):
    first = threading.Lock()

    def spin(stage):
        if first.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        while True:
            time.sleep(0.001)

    scenario = small().with_settings({MODE: Ranking(spin)})
    with pytest.raises(KeyboardInterrupt):
        getattr(scenario, ask)(*([{"cores": [2, 4]}] if ask == "compare" else []))


def test_applications_that_share_a_cluster_can_use_a_policy():
    def finishes(mode):
        cluster = stagesim.share(CASES[:2], hosts=8, host_cores=8, at=[0, 1000], conf={MODE: mode})
        return cluster.run().applications.to_dict()["finish_ms"]

    assert finishes(Oldest()) == finishes("FIFO") != finishes("FAIR") == finishes(Sharing())
    cluster = stagesim.share(CASES[:2], hosts=8, host_cores=8, at=[0, 1000])
    with pytest.raises(ZeroDivisionError):
        cluster.compare({MODE: ["FIFO", Ranking(lambda stage: 1 / 0)]}, seeds=1)
