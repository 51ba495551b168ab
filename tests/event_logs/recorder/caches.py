"""Caches a table in memory, and makes six passes over it."""

import sys

from pyspark import StorageLevel
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("caches").getOrCreate()
lines = spark.read.parquet(f"{sys.argv[1]}/lineitem").persist(StorageLevel.MEMORY_ONLY)
lines.count()
for least in range(0, 48, 8):
    lines.where(f"l_quantity > {least}").selectExpr("sum(l_extendedprice)", "max(l_shipdate)").collect()
