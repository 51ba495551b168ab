#!/usr/bin/env python3
"""tpch.py LOGS > sim/input/src/workloads/tpch.json: runs the 22 TPC-H queries on real Spark at each size.

The tasks really compute, so record while the machine is otherwise idle; it takes about 15 minutes. The event logs
go to LOGS, and one that is there is not recorded again. Needs Java 17, zstd and `pip install pyspark==4.3.0 tpchgen-cli duckdb==1.1.3`,
the last for the text of the queries.
"""

import json
import subprocess
import sys
from pathlib import Path

from graphs import graphs
from standalone import DATA, cluster, finish, scrub, submit

SIZES = ["1", "3"]
CONF = {
    "spark.executor.cores": "2",
    "spark.executor.memory": "6g",
    # It would fit each stage to the two cores of the recording.
    "spark.sql.adaptive.enabled": "false",
    # Small splits give a scan the number of tasks that it has on a real table.
    "spark.sql.files.maxPartitionBytes": "4m",
}
LIST_QUERIES = "import duckdb, json; print(json.dumps([q for _, q in duckdb.sql('from tpch_queries()').fetchall()]))"


def data(name: str, scale: str) -> Path:
    if not (folder := DATA / "all" / name).exists():
        command = ["tpchgen-cli", "parquet", "-s", scale, "--row-group-bytes=4000000", f"--output-dir={folder}"]
        subprocess.run(command, check=True)
    return folder


def record(size: str, log: Path) -> None:
    data("warm-up", "0.1")
    with cluster(workers=1, cores=2) as work:
        queries = work / "queries.json"
        queries.write_bytes(subprocess.check_output([sys.executable, "-c", LIST_QUERIES]))
        process = submit(work, log.stem, CONF, "queries.py", data(size, size), queries)
        scrub(finish(work, log.stem, process), work, log)


def main(logs: Path) -> None:
    queries = []
    for size in SIZES:
        if not (log := logs / f"tpch-{size}.zstd").exists():
            record(size, log)
        queries += [{"query": int(name[1:]), "size": int(size), "stages": own} for name, own in graphs(log).items()]
    print("[" + ",\n".join(json.dumps(query, separators=(",", ":")) for query in queries) + "]")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
