"""`stagesim/Scheduling-v0` as Gymnasium's users meet it. tests/episodes.rs has its rules."""

import copy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import stagesim
from _stagesim import native
from stagesim import Scenario
from stagesim.gym import ClusterColumn, StageColumn

ID = "stagesim/Scheduling-v0"
ROOT = Path(__file__).parents[2]
POOLS = ROOT / "scenarios/fifo-vs-fair.toml"
INPUTS = [
    POOLS,
    *(ROOT / "scenarios" / name for name in ("locality-wait.toml", "lost-executor.toml", "dynamic-allocation.toml")),
    *(ROOT / "scenarios" / name for name in ("cache-stops-fitting.toml", "mixed-base.zstd", "thrift.zstd")),
    ROOT / "tests/cases/barrier.log",
    ROOT / "tests/cases/profiles.log",
]

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.filterwarnings("ignore::stagesim.InputWarning")]


def newest(observation):
    return np.flatnonzero(observation["action_mask"])[-1], 6


def play(env, observation, agent=newest):
    """The rest of the episode, as a list of what each step returned."""
    steps = [env.step(agent(observation))]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(agent(steps[-1][0])))
    return steps


def rewards(steps):
    return [step[1] for step in steps]


@pytest.mark.parametrize("scenario", [None, POOLS, INPUTS[-4]], ids=["tpch", "scenario", "log"])
def test_check_env_passes_without_a_warning(scenario):
    check_env(gymnasium.make(ID, scenario=scenario).unwrapped)


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.stem)
def test_random_actions_reach_the_end_and_their_rewards_are_minus_the_job_times(path):
    env = gymnasium.make(ID, scenario=path, max_stages=8)
    env.action_space.seed(1)
    steps = play(env, env.reset(seed=1)[0], lambda _: env.action_space.sample())
    assert steps[-1][2:4] == (True, False)
    assert all(step[0] in env.observation_space for step in steps)
    jobs = env.unwrapped.result().jobs.to_dict()
    assert sum(rewards(steps)) == sum(jobs["submit_ms"]) - sum(jobs["finish_ms"]) < 0


def test_the_other_reward_is_minus_the_makespan():
    env = gymnasium.make(ID, scenario=POOLS, reward="makespan")
    assert sum(rewards(play(env, env.reset(seed=1)[0]))) == -env.unwrapped.result().metric("makespan")


def test_the_default_is_tpch_and_takes_far_fewer_steps_than_tasks():
    env = gymnasium.make(ID).unwrapped
    steps = play(env, env.reset(seed=1)[0], lambda seen: (seen["action_mask"].argmax(), 1000))
    assert all(name.startswith("q") for name in env.job_names)
    assert env.tasks_launched > 20 * len(steps)


def test_a_seed_is_that_of_the_scenario_and_an_invalid_action_is_the_choice_of_its_mode():
    env = gymnasium.make(ID, scenario=POOLS).unwrapped
    steps = play(env, env.reset(seed=5)[0], lambda _: (-1, 1000))
    assert all(step[4] == {"invalid_action": True} for step in steps)
    assert env.result().jobs.to_dict() == Scenario.open(POOLS).with_settings(seed=5).run().jobs.to_dict()


def test_the_same_seed_gives_the_same_episodes():
    def two_episodes(seed):
        env = gymnasium.make(ID, scenario=POOLS)
        return [tuple(play(env, env.reset(seed=given)[0])) for given in (seed, None)]

    first = two_episodes(3)
    assert data_equivalence(tuple(first), tuple(two_episodes(3)), exact=True)
    assert rewards(first[0]) != rewards(first[1])
    assert rewards(first[0]) != rewards(two_episodes(4)[0])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, copy.copy, lambda env: env.unwrapped.copy()])
def test_a_copy_goes_on_by_itself(duplicate):
    env = gymnasium.make(ID, scenario=POOLS)
    env = env.unwrapped if duplicate is copy.copy else env
    observation, _ = env.reset(seed=1)
    for _ in range(20):
        observation = env.step(newest(observation))[0]
    alike, otherwise = duplicate(env), duplicate(env)
    other_rewards = rewards(play(otherwise, observation, lambda _: (0, 1)))
    assert rewards(play(alike, observation)) == rewards(play(env, observation)) != other_rewards
    assert alike.reset()[1] == env.reset()[1]


class Rising(stagesim.Policy):
    asked = 0

    def max_cores(self, job):
        self.asked += 1
        if self.asked > 10**6:
            raise OverflowError
        return 1 + (job.running_tasks + self.asked) % 7


def test_a_python_policy_caps_an_agent_and_its_state_is_copied_too():
    env = gymnasium.make(ID, scenario=Scenario.open(POOLS).with_settings({"spark.scheduler.mode": Rising()}))
    observation, _ = env.reset(seed=1)
    twin = copy.deepcopy(env)
    steps = play(env, observation)
    assert max(step[0]["stages"][:, StageColumn.JOB_RUNNING_CORES].max() for step in steps) == 7
    assert rewards(steps) == rewards(play(twin, observation))


def test_the_exception_of_a_policy_ends_the_episode():
    policy = Rising()
    policy.asked = 10**6 - 50
    env = gymnasium.make(ID, scenario=Scenario.open(POOLS).with_settings({"spark.scheduler.mode": policy}))
    observation, _ = env.reset(seed=1)
    with pytest.raises(OverflowError):
        play(env, observation)
    with pytest.raises(stagesim.Error, match="call reset"):
        env.step((0, 1))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("mode", "how"), [("sync", {}), ("async", {}), ("async", {"context": "spawn"})])
def test_vector_environments_batch_the_episodes_of_single_ones(mode, how):
    envs = gymnasium.make_vec(ID, 2, vectorization_mode=mode, vector_kwargs=how, scenario=Scenario.open(POOLS))
    single = gymnasium.make(ID, scenario=POOLS)
    expected = rewards(play(single, single.reset(seed=8)[0], lambda _: (0, 32)))
    envs.reset(seed=7)
    steps = [envs.step(np.array([[0, 32]] * 2)) for _ in range(len(expected) + 5)]
    envs.close()
    assert all(step[0] in envs.observation_space for step in steps)
    assert [step[1][1] for step in steps[: len(expected)]] == expected


def test_the_arrays_of_a_small_graph():
    rdds = [{"name": "a", "partitions": 3, "cost": 10}, {"name": "b", "partitions": 2, "cost": 20, "shuffle": ["a"]}]
    jobs = [{"name": "j", "rdd": "b", "pool": "p", "at": 7}]
    scenario = Scenario.build({"cluster": {"executors": 1, "cores": 2}, "rdds": rdds, "jobs": jobs})
    env = gymnasium.make(ID, scenario=scenario, max_stages=3, max_edges=2, oracle=True).unwrapped
    observation, _ = env.reset(seed=0)
    assert observation["stages"][:, [StageColumn.TASKS, StageColumn.WORK_MS]].tolist() == [[3, 30], [2, 40], [0, 0]]
    assert observation["edges"].tolist() == [[0, 1], [-1, -1]]
    assert observation["action_mask"].tolist() == [1, 0, 0]
    assert observation["cluster"].tolist() == [7, 2, 2, 1, 2, 0, 0]
    assert (env.job_names, env.pool_names, env.action_space.nvec.tolist()) == (["j"], ["p"], [3, 3])


def test_the_columns_are_named_as_the_engine_names_them():
    assert [column.name.lower() for column in StageColumn] == native.Episode.STAGE_COLUMNS
    assert [column.name.lower() for column in ClusterColumn] == native.Episode.CLUSTER_COLUMNS


def test_a_run_that_can_never_finish_is_truncated_with_its_cause():
    executors = [{"id": "1", "host": "h", "cores": 1, "leaves": 15}]
    work = {"rdds": [{"name": "a", "partitions": 3, "cost": 10}], "jobs": [{"name": "j", "rdd": "a"}]}
    env = gymnasium.make(ID, scenario=Scenario.build({"hosts": [{"name": "h"}], "executors": executors, **work}))
    *_, terminated, truncated, info = play(env, env.reset(seed=0)[0])[-1]
    assert (terminated, truncated) == (False, True)
    assert "no executor is left" in info["error"]


def test_the_result_writes_a_report_once_the_episode_has_ended(tmp_path):
    env = gymnasium.make(ID, scenario=ROOT / "scenarios/mixed-base.zstd").unwrapped
    observation, _ = env.reset(seed=1)
    with pytest.raises(stagesim.Error, match="has not ended"):
        env.result()
    play(env, observation)
    assert {"report.html", "tasks.csv"} <= {path.name for path in env.result().write_report(tmp_path)}
    assert "an agent's decisions" in str(env.result())


def test_endless_jobs_cost_nothing():
    env = gymnasium.make(ID, scenario=ROOT / "tests/cases/receivers.log").unwrapped
    steps = play(env, env.reset(seed=1)[0])
    jobs = env.result().jobs.to_dict()
    finite = [time for time, outcome in zip(jobs["duration_ms"], jobs["outcome"]) if outcome == "success"]
    assert len(finite) < len(jobs["outcome"])
    assert sum(rewards(steps)) == -sum(finite)


@pytest.mark.parametrize(
    "arguments", [{"max_stages": 0}, {"max_edges": 1.5}, {"reward": "speed"}, {"scenario": "none"}]
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(stagesim.Error, match=str(*arguments.values())):
        gymnasium.make(ID, **{"scenario": POOLS} | arguments)


@pytest.mark.parametrize("action", [3, (1, 2, 3), (0.5, 1), None])
def test_an_action_of_the_wrong_form_is_refused(action):
    env = gymnasium.make(ID, scenario=POOLS).unwrapped
    env.reset(seed=1)
    with pytest.raises(TypeError, match="two whole numbers"):
        env.step(action)


@pytest.mark.parametrize(
    "program",
    [
        f"import gymnasium, stagesim; gymnasium.spec('{ID}')",
        f"import stagesim, gymnasium; gymnasium.spec('{ID}')",
        f"import stagesim, importlib.util as u; u.find_spec('gymnasium'); from gymnasium import spec; spec('{ID}')",
        f"import stagesim.gym, gymnasium; gymnasium.spec('{ID}')",
        "import stagesim, sys; assert not {'gymnasium', 'numpy'} & set(sys.modules)",
        "import sys; sys.modules['gymnasium'] = sys.modules['numpy'] = None; import stagesim; stagesim.Policy",
    ],
)
def test_the_order_of_imports_does_not_matter(program):
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)
