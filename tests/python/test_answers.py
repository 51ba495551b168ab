"""The module answers as the command does: the same JSON, text, files, errors and warnings."""

import shlex
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

import stagesim
from stagesim import Scenario

pytestmark = pytest.mark.usefixtures("in_project")

FIRST, LOG, THRIFT = "scenarios/fifo-vs-fair.toml", "scenarios/mixed-base.zstd", "scenarios/thrift.zstd"


def twice(**settings):
    return stagesim.share([LOG, LOG], hosts=8, host_cores=4, at=0, **settings)


QUESTIONS = {
    f"run {FIRST} --seed 3 --cores 2 -c spark.scheduler.mode=FAIR -c spark.speculation=true --pools scenarios/pools.xml": (
        lambda: (
            Scenario.open(Path(FIRST))
            .with_settings({"spark.scheduler.mode": "FAIR", "spark.speculation": True}, seed=3, cores=2)
            .with_settings(pools=Path("scenarios/pools.xml"))
            .run()
        )
    ),
    f"run {LOG} --executors 2 --scale 1.5 --host-cores 8 --core-price 0.04 --gb-price 0.005 --require makespan<1s": (
        lambda: (
            Scenario.open(LOG)
            .with_settings(executors=2, scale=1.5, host_cores=8, core_price=0.04, gb_price=0.005)
            .run(require="makespan<1s")
        )
    ),
    f"run {LOG} --calibrate {LOG} --executors 3 --host-cores 2": (
        lambda: Scenario.open(LOG).with_settings(calibrate=LOG).with_settings(executors=3, host_cores=2).run()
    ),
    f"run {THRIFT} --descriptions --pool-rules bi:user=dashboard": (
        lambda: Scenario.open(THRIFT).with_settings(descriptions=True, pool_rules="bi:user=dashboard").run()
    ),
    f"compare {FIRST} --vary executors=4..8:4 --vary spark.locality.wait=0,1s --seeds 2 --by p95": (
        lambda: Scenario.open(FIRST).compare(
            {"executors": range(4, 9, 4), "spark.locality.wait": "0,1s"}, seeds=2, by="p95", threads=1
        )
    ),
    f"tune {LOG} --deadline 100000 --keep cores,mode,locality,pools --seeds 1": (
        lambda: Scenario.open(LOG).tune(
            deadline=timedelta(seconds=100), keep=["cores", "mode", "locality", "pools"], seeds=1
        )
    ),
    f"tune {FIRST} --goal pool.queries.p95 --require makespan<10min --vary spark.scheduler.mode=FIFO,FAIR --seeds 1": (
        lambda: Scenario.open(FIRST).tune(
            goal="pool.queries.p95",
            require=["makespan<10min"],
            vary={"spark.scheduler.mode": ["FIFO", "FAIR"]},
            seeds=1,
        )
    ),
    f"explain {LOG} --job 13": lambda: Scenario.open(LOG).explain(job=13),
    f"explain {LOG} --task 40": lambda: Scenario.open(LOG).explain(task=40),
    f"plan {LOG} --job 10": lambda: Scenario.open(LOG).plan(job=10),
    f"diff {THRIFT} tests/cases/thrift.zstd": lambda: stagesim.diff(THRIFT, Scenario.open("tests/cases/thrift.zstd")),
    f"share {LOG} {LOG} --hosts 5 --host-cores 4 --at 0,10s --deadline 2min --core-price 1 --require missed_deadlines<1": (
        lambda: stagesim.share(
            [LOG, Path(LOG)], hosts=5, host_cores=4, at=[0, timedelta(seconds=10)], deadline="2min", core_price=1
        ).run(require="missed_deadlines<1")
    ),
    f"share {LOG} {FIRST} --hosts 12 --host-cores 4 --host-memory 16g --capacities a=70,b=30 --queue mixed-base=a,fifo-vs-fair=b --at 0 --after fifo-vs-fair=mixed-base --explain": (
        lambda: stagesim.share(
            [LOG, FIRST],
            hosts=12,
            host_cores=4,
            host_memory="16g",
            capacities={"a": 70, "b": 30},
            queue={"mixed-base": "a", "fifo-vs-fair": "b"},
            at=0,
            after={"fifo-vs-fair": "mixed-base"},
        ).explain()
    ),
    f"share {LOG} {LOG} --hosts 8 --host-cores 4 --at 0 --vary hosts=4,8 --by finish": (
        lambda: twice().compare({"hosts": [4, 8]}, by="finish")
    ),
    f"share {LOG} {LOG} --hosts 8 --host-cores 4 --at 0 --deadline 5min --tune": lambda: twice(deadline="5min").tune(),
    "survey tests/history --core-price 0.04": lambda: stagesim.survey("tests/history", core_price=0.04),
}


def contents(folder):
    # The page also holds the command that made it.
    return {file.name: file.suffix == ".html" or file.read_bytes() for file in folder.iterdir()}


@pytest.mark.filterwarnings("ignore::stagesim.InputWarning")
@pytest.mark.parametrize("line", QUESTIONS)
def test_a_result_is_the_commands(line, command, printed_json, tmp_path):
    result, arguments = QUESTIONS[line](), shlex.split(line)
    assert result.to_dict() == printed_json(*arguments)
    if isinstance(result, stagesim.Report):
        done = command(*arguments, "--out", tmp_path / "command")
        written = result.write_report(tmp_path / "module")
        assert sorted(written) == sorted((tmp_path / "module").iterdir())
        assert contents(tmp_path / "module") == contents(tmp_path / "command")
    else:
        done = command(*arguments)
    assert done.stdout.split("\n\nWrote ")[0].rstrip("\n") == str(result)
    assert str(result).startswith(result.answer)
    assert done.returncode == (1 if not getattr(result, "met", True) else 0)


def test_a_prediction_has_its_range_and_assumptions():
    run = Scenario.open(LOG).with_settings(executors=2).run()
    low, high = run.range["makespan_ms"]
    assert low < run.metric("makespan") == run.to_dict()["makespan_ms"] < high
    assert run.assumptions
    plain = Scenario.open(FIRST).run()
    assert (plain.range, plain.assumptions, plain.warnings) == (None, [], [])


def test_the_winner_and_the_tuned_settings_can_be_laid_over_the_scenario():
    scenario = Scenario.example("fifo-vs-fair")
    assert scenario.compare(seeds=2).best == {"spark.scheduler.mode": "FAIR"}
    log = Scenario.open(LOG)
    tuning = log.tune(deadline="100s", vary={"executors": [2, 3, 4]}, seeds=1)
    assert tuning.met and not log.tune(deadline="1s", vary={"executors": [1, 2]}, seeds=1).met
    assert tuning.fairscheduler_xml is None
    tuned = log.with_settings(tuning.spark_defaults).run(require="app_time<100s")
    assert tuned.met and tuned.metric("app_core_hours") < log.run().metric("app_core_hours")


def test_a_shared_cluster_takes_its_own_advice():
    assert twice().compare({"hosts": [4, 8]}, by="finish").best == {"hosts": "8"}
    tuning = twice(deadline="5min").tune()
    assert tuning.met and int(tuning.settings["hosts"]) < 8
    assert twice(deadline="5min", conf=tuning.settings).run(require="missed_deadlines<1").met


def test_a_page_takes_its_window_and_its_variants(tmp_path):
    scenario = Scenario.open(LOG)
    with pytest.raises(stagesim.Error, match="offer rounds"):
        scenario.run(offers="task=999999")
    comparison = scenario.compare({"executors": [2, 3, 4]}, seeds=1, by="makespan")
    comparison.write_report(tmp_path, show=[1])
    assert "executors=3" in (tmp_path / "timeline.svg").read_text()
    with pytest.raises(stagesim.Error, match="there is no variant 3"):
        comparison.write_report(tmp_path, show=[3])


def test_a_report_takes_the_commands_formats(tmp_path):
    run = Scenario.open(LOG).run(declines=True)
    names = {file.name for file in run.write_report(tmp_path, format="csv", perfetto=True)}
    assert {"tasks.csv", "events.jsonl", "perfetto.json"} <= names and "report.html" not in names
    names = {path.name for path in Scenario.example("slow-host").run().write_report(tmp_path, events=False)}
    assert "report.html" in names and "events.jsonl" not in names
    with pytest.raises(stagesim.Error, match="unknown format `pdf`"):
        run.write_report(tmp_path, format="pdf")


def test_a_survey_outlasts_its_folder_and_its_shards_merge(tmp_path):
    whole = stagesim.survey("tests/history", core_price=1, out=tmp_path / "whole")
    shutil.rmtree(tmp_path / "whole")
    parts = [tmp_path / "1", tmp_path / "2"]
    for part in parts:
        stagesim.survey("tests/history", core_price=1, shard=f"{part.name}/2", out=part)
    merged = stagesim.survey(merge=parts)
    assert merged.to_dict() == whole.to_dict()
    assert merged.applications.to_dict() == whole.applications.to_dict()
    assert "ok" in whole.applications.to_dict()["status"]


MISTAKES = {
    "run missing.toml": lambda: Scenario.open("missing.toml"),
    "run Cargo.toml": lambda: Scenario.open("Cargo.toml"),
    "example fifo": lambda: Scenario.example("fifo"),
    f"run {FIRST} --executors 0": lambda: Scenario.open(FIRST).with_settings(executors=0),
    f"run {FIRST} -c spark.locality.wait=soon": lambda: Scenario.open(FIRST).with_settings(
        {"spark.locality.wait": "soon"}
    ),
    f"run {FIRST} --require pool.none.p95<1s": lambda: Scenario.open(FIRST).run(require="pool.none.p95<1s"),
    f"compare {FIRST} --vary executors=8..x": lambda: Scenario.open(FIRST).compare({"executors": "8..x"}),
    f"tune {FIRST} --deadline soon": lambda: Scenario.open(FIRST).tune(deadline="soon"),
    f"explain {FIRST} --job nobody": lambda: Scenario.open(FIRST).explain(job="nobody"),
    f"diff {FIRST} {LOG}": lambda: stagesim.diff(FIRST, LOG),
    f"share {LOG}": lambda: stagesim.share(LOG),
    "survey tests/history": lambda: stagesim.survey("tests/history"),
    "survey docs --core-price 1": lambda: stagesim.survey("docs", core_price=1),
}


@pytest.mark.parametrize("line", MISTAKES)
def test_an_error_has_the_commands_message(line, command):
    done = command(*shlex.split(line))
    with pytest.raises(stagesim.Error) as raised:
        MISTAKES[line]()
    assert done.returncode == 2
    assert str(raised.value) == done.stderr.strip().removeprefix("error: ")


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda it: it.with_settings(seed=-1), stagesim.Error, "--seed"),
        (lambda it: it.with_settings(executors=2.5), stagesim.Error, "--executors"),
        (lambda it: it.with_settings(core_price=float("nan")), stagesim.Error, "--core-price"),
        (lambda it: it.with_settings(instance_type="large"), stagesim.Error, "--instance-types"),
        (lambda it: it.with_settings(core_price=1, instance_types="a.csv"), stagesim.Error, "its own prices"),
        (lambda it: it.with_settings({"spark.speculation": None}), TypeError, "not None"),
        (lambda it: it.with_settings("spark.speculation=true"), TypeError, "a dict such as"),
        (lambda it: it.compare(seeds=0), stagesim.Error, "--seeds"),
        (lambda it: it.compare(threads=0), stagesim.Error, "--threads"),
        (lambda it: it.compare({"executors": []}), stagesim.Error, "a value is missing"),
        (lambda it: it.explain(job=0, query=0), stagesim.Error, "give one of them"),
        (lambda it: it.run().metric("makespam"), stagesim.Error, "makespan"),
        (lambda it: it.run().metric("pool.querys.p95"), stagesim.Error, "queries"),
        (lambda it: stagesim.diff(it.with_settings(cores=1), it), stagesim.Error, "as they were recorded"),
        (lambda it: stagesim.survey(core_price=1), TypeError, "needs a folder"),
        (lambda it: stagesim.survey("logs", merge=["part"]), TypeError, "takes no folder"),
        (lambda it: Scenario(FIRST), TypeError, "Scenario.open"),
    ],
)
def test_a_mistake_that_only_python_allows_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(Scenario.open(FIRST))


def test_a_warning_is_the_commands_and_is_put_down_to_the_caller_once(command):
    with pytest.warns(stagesim.InputWarning) as caught:
        run = Scenario.open(FIRST).with_settings({"spark.speculaton": True}).with_settings(cores=2).run()
    printed = command("run", FIRST, "-c", "spark.speculaton=true", "--cores", 2).stderr
    assert [f"warning: {one.message}" for one in caught] == printed.splitlines()
    assert [str(one.message) for one in caught] == run.warnings
    assert caught[0].filename == __file__


def test_a_time_limit_cuts_a_search_short():
    scenario = Scenario.example("fifo-vs-fair")
    assert scenario.tune(time_limit="0s").cut_short
    assert not scenario.tune(time_limit="1d").cut_short
    with pytest.raises(stagesim.Error, match="`30` has no unit"):
        scenario.tune(time_limit="30")
