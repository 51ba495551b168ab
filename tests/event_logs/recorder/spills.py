"""Sorts wide rows by a text column, in few partitions."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("spills").getOrCreate()
lines = spark.read.parquet(f"{sys.argv[1]}/lineitem")
lines.repartition("l_partkey").sortWithinPartitions("l_comment").write.format("noop").mode("overwrite").save()
