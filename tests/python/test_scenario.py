"""Scenarios from Python's values, and in Python's company."""

import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy
import pytest

import stagesim
from stagesim import Scenario


def one_stage(cost, partitions=10):
    rdd = {"name": "input", "partitions": partitions, "cost": cost}
    return Scenario.build(
        {"cluster": {"executors": 1, "cores": 4}, "rdds": [rdd], "jobs": [{"name": "count", "rdd": "input"}]}
    )


@pytest.mark.parametrize("cost", [2000, "2s", timedelta(seconds=2), numpy.full(10, 2000), numpy.int32(2000)])
def test_ten_tasks_of_two_seconds_on_four_cores_take_six(cost):
    assert one_stage(cost).run().metric("makespan") == 6000


def test_settings_make_a_copy_and_the_last_wins():
    scenario = one_stage("2s")
    larger = scenario.with_settings(executors=2).with_settings(executors=numpy.int64(3))
    assert [it.run().metric("makespan") for it in (larger, scenario)] == [2000, 6000]


def test_a_list_of_values_is_never_read_as_one_number():
    variants = one_stage("2s").compare({"spark.locality.wait": [1, "5s"]}, seeds=1).variants
    assert set(variants.to_dict()["spark.locality.wait"]) == {"1", "5s"}


def test_a_wrong_tree_is_refused_with_its_key():
    with pytest.raises(stagesim.Error, match="did you mean `cluster`"):
        Scenario.build({"clustre": {}, "jobs": []})
    with pytest.raises(TypeError, match="cannot hold"):
        one_stage(object())


def test_a_copy_or_a_pickle_has_the_settings(project):
    scenario = Scenario.open(project / "scenarios/mixed-base.zstd").with_settings(executors=2, seed=5)
    for other in (pickle.loads(pickle.dumps(scenario)), copy.deepcopy(scenario)):
        assert other.run().to_dict() == scenario.run().to_dict()


def test_an_error_can_come_back_from_another_process():
    assert type(pickle.loads(pickle.dumps(stagesim.Error("cause")))) is stagesim.Error


def test_threads_can_share_a_scenario():
    scenario = one_stage("2s")
    with ThreadPoolExecutor(3) as pool:
        times = pool.map(lambda count: scenario.with_settings(executors=count).run().metric("makespan"), [1, 2, 3])
    assert list(times) == [6000, 4000, 2000]


def test_every_public_name_has_a_docstring():
    for name in stagesim.__all__:
        item = getattr(stagesim, name)
        assert item.__doc__, name
        if inspect.isclass(item) and not issubclass(item, Exception):
            assert all(getattr(item, member).__doc__ for member in vars(item) if not member.startswith("_")), name
