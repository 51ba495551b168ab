"""Ranks rows within a key that 40% of them share."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("hotkey").getOrCreate()
spark.read.parquet(f"{sys.argv[1]}/lineitem").createOrReplaceTempView("lineitem")
spark.sql("""select max(n), sum(length(l_comment) * n) from (
                 select l_comment, rank() over (partition by supplier order by l_comment) as n
                 from (select if(l_orderkey % 5 < 2, 0, l_suppkey) as supplier, l_comment from lineitem))""").collect()
