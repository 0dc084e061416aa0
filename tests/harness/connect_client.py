"""One user's Spark Connect client. Each line of its input is a query, run in a new session.

A task notes in the folder that it has started, and then waits until the test lets it end.
"""

import json
import os
import sys
import threading
import time

from pyspark.sql import SparkSession
from pyspark.sql.connect.functions import udf


def query(session, folder, label, tasks, conf):
    def task(number):
        name = f"{label}-{number}"
        with open(f"{folder}/started", "a") as started:
            started.write(name + "\n")
        while not any(os.path.exists(f"{folder}/{each}.end") for each in [name, label]):
            time.sleep(0.05)
        return number

    for key, value in conf.items():
        session.conf.set(key, value)
    numbers = session.range(tasks, numPartitions=tasks)
    rows = numbers.select(udf(task, "long", useArrow=False)("id")).collect()
    assert sorted(row[0] for row in rows) == list(range(tasks))
    open(f"{folder}/{label}.done", "w").close()


if __name__ == "__main__":
    url, folder = sys.argv[1:]
    for line in sys.stdin:
        session = SparkSession.builder.remote(url).create()
        threading.Thread(target=query, args=(session, folder), kwargs=json.loads(line)).start()
