"""queries.py DATA QUERIES.json: runs each query of the list on TPC-H tables, in a job group named q1, q2 and so on."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("tpch").getOrCreate()
data, queries = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
# The first pass, on little data, warms the JVMs up, so that a query's times do not depend on its place in the list.
for folder, prefix in ((data.with_name("warm-up"), "warm-up "), (data, "q")):
    spark.conf.set("spark.sql.shuffle.partitions", "200" if folder == data else "8")
    spark.sparkContext.setJobGroup("tables", "tables")
    for table in folder.iterdir():
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)
    for number, query in enumerate(queries, 1):
        spark.sparkContext.setJobGroup(f"{prefix}{number}", f"{prefix}{number}")
        spark.sql(query).collect()
