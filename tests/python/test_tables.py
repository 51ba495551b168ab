"""Tables have the cells of the CSV files, with types."""

import csv

import pandas
import polars
import pytest

import stagesim
from stagesim import Scenario

pytestmark = [pytest.mark.usefixtures("in_project"), pytest.mark.filterwarnings("ignore::stagesim.InputWarning")]


def shared():
    return stagesim.share(["scenarios/mixed-base.zstd"] * 2, hosts=8, host_cores=4, at=0, deadline="5min")


OF_A_RUN = ["tasks", "jobs", "stages", "pools", "executors", "causes"]
RESULTS = {
    "log": (lambda: Scenario.open("scenarios/thrift.zstd").run(), [*OF_A_RUN, "queries"]),
    "failures": (lambda: Scenario.example("lost-executor").run(), OF_A_RUN),
    "compare": (
        lambda: (
            Scenario.example("fifo-vs-fair")
            .with_settings(seed=2**63)
            .compare({"executors": [4, 16], "spark.locality.wait": ["0", "1s"]}, seeds=2)
        ),
        ["variants", "runs"],
    ),
    "tune": (lambda: Scenario.open("scenarios/mixed-base.zstd").tune(seeds=1), ["curve"]),
    "share": (lambda: shared().run(), ["applications", "cluster"]),
    "share --vary": (lambda: shared().compare({"hosts": [4, 8]}), ["variants", "runs"]),
    "share --tune": (lambda: shared().tune(), ["curve"]),
    "survey": (lambda: stagesim.survey("tests/history", core_price=1), ["applications"]),
}


def is_spelt(value, cell):
    if isinstance(value, float):
        return value == float(cell)
    return cell == ("" if value is None else str(value).lower() if isinstance(value, bool) else str(value))


@pytest.mark.parametrize("kind", RESULTS)
def test_a_table_is_its_csv_file_in_each_library(kind, tmp_path):
    ask, names = RESULTS[kind]
    result = ask()
    result.write_report(tmp_path, format="csv")
    for name in names:
        table = getattr(result, name)
        with open(tmp_path / f"{'compare' if name == 'runs' else name}.csv", newline="") as file:
            header, *rows = csv.reader(file)
        columns = table.to_dict()
        assert (table.columns, list(columns), len(table)) == (header, header, len(rows))
        for (column, values), cells in zip(columns.items(), zip(*rows, strict=True), strict=True):
            assert all(map(is_spelt, values, cells)), (name, column)
        assert table.to_polars().to_dict(as_series=False) == columns
        assert table.to_pandas().to_dict("list") == columns


def test_a_column_has_its_type_even_if_it_is_all_null():
    jobs = Scenario.example("fifo-vs-fair").run().jobs
    names = ["job_id", "slowdown", "name", "missed_deadline", "failure"]
    assert [str(kind) for kind in jobs.to_pandas().dtypes[names]] == ["Int64", "Float64", "string", "boolean", "string"]
    assert jobs.to_polars()[names].dtypes == [
        polars.Int64,
        polars.Float64,
        polars.String,
        polars.Boolean,
        polars.String,
    ]
    assert jobs.to_pandas()["failure"][0] is pandas.NA


def test_a_varied_size_is_a_number():
    runs = Scenario.example("fifo-vs-fair").compare({"executors": [4, 16]}, seeds=1).runs
    assert runs.to_dict()["executors"] == [4, 16]


def test_a_scenario_has_no_queries():
    queries = Scenario.example("fifo-vs-fair").run().queries
    assert len(queries) == len(queries.to_pandas()) == len(queries.to_polars()) == 0
    assert "execution_id" in queries.to_pandas()


def test_changing_a_frame_leaves_the_table():
    jobs = Scenario.example("fifo-vs-fair").run().jobs
    before, frame = jobs.to_dict(), jobs.to_pandas()
    frame.loc[0, "job_id"], frame.loc[1, "job_id"] = 99, pandas.NA
    assert jobs.to_dict() == before
