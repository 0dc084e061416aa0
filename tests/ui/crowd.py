"""A cluster of 200 applications, in the middle of a working day."""

import random

HOSTS, CORES = 40, 32
CONFIGURATION = """
[consumer.production]
weight = 3
owned = { cores = 256 }
lend = true
[consumer.research]
weight = 2
[consumer."research/notebooks"]
[consumer."research/training"]
max = { cores = 320 }
[consumer.analytics]
[consumer.backfill]
weight = 0
"""
# consumer, name, users, applications, most executors of one
KINDS = [
    ("production", "orders-etl", 2, 14, 24),
    ("research/training", "ranker-sweep", 5, 12, 16),
    ("research/notebooks", "notebook", 45, 130, 2),
    ("analytics", "dashboard-query", 12, 42, 3),
]


def populate(stage):
    """The backfill borrows all that is left, and an urgent job waits. Returns those two."""
    chance = random.Random(7)
    for consumer, name, users, count, most in KINDS:
        for n in range(count):
            user = f"{consumer.rpartition('/')[2]}-{chance.randrange(users) + 1}"
            holds = chance.randint(most // 3, most)
            stage.add(f"{name}-{n + 1}", user, holds, holds, consumer=consumer)
    stage.actors[3].agent = "none"
    left = HOSTS * CORES // 2 - sum(len(actor.hosts) for actor in stage.actors)
    backfill = stage.add("clickstream-backfill", "batch", left, 5000, consumer="backfill")
    urgent = stage.add("month-end-close", "production-1", 0, 40, consumer="production")
    return backfill, urgent
