"""Time Spark's second fit of rows that it has cached: spark.py FOLDER SOLVER COLUMN..."""

import json
import sys
import time

from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import GeneralizedLinearRegression
from pyspark.sql import SparkSession

folder, solver, *columns = sys.argv[1:]
settings = {
    "spark.driver.memory": "8g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": False,
    "spark.ui.showConsoleProgress": False,
}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
rows = VectorAssembler(inputCols=columns, outputCol="features").transform(
    spark.read.parquet(folder)
)
rows = rows.select("features", "y").cache()
rows.count()

if solver == "IRLS":
    method = GeneralizedLinearRegression(labelCol="y", family="binomial", tol=1e-3)
else:
    method = LogisticRegression(labelCol="y", tol=1e-11)
method.fit(rows.limit(100_000))  # lets the JVM compile the loops
start = time.perf_counter()
model = method.fit(rows)
print(json.dumps([time.perf_counter() - start, [model.intercept, *model.coefficients]]))
