"""Loaded by the test clusters' Python workers.

PySpark makes Python read the index of its archives again before every task. That costs 0.1 s of a
core, and the eight sleeping tasks of a test would keep a small machine busy with it.
"""

import zipimport

zipimport.zipimporter.invalidate_caches = lambda self: None
