"""An executor's directory, and the files that Spark would write there."""

import itertools
import struct


class Executor:
    sub_dirs = 64

    def __init__(self, root, app="app", executor_id="1"):
        self.app = app
        self.id = executor_id
        self.dir = root / app / f"blockmgr-{executor_id}"
        self.dirs = [self.dir]
        self.dir.mkdir(parents=True, exist_ok=True)

    def path(self, name):
        bits = 0
        for letter in name:
            bits = (31 * bits + ord(letter)) % 2**32
        folder = self.dir / f"{min(bits, 2**32 - bits) % self.sub_dirs:02x}"
        folder.mkdir(exist_ok=True)
        return folder / name

    def index(self, map_id=0):
        return self.path(f"shuffle_0_{map_id}_0.index")

    def data(self, map_id=0):
        return self.path(f"shuffle_0_{map_id}_0.data")

    def write_index(self, sizes, map_id=0):
        offsets = [0, *itertools.accumulate(sizes)]
        self.index(map_id).write_bytes(struct.pack(f">{len(offsets)}q", *offsets))

    def write_map(self, partitions, map_id=0):
        """Overwrites any earlier files in place."""
        self.data(map_id).write_bytes(b"".join(partitions))
        self.write_index(map(len, partitions), map_id)

    def write_rdd(self, content, split=0):
        self.path(f"rdd_0_{split}").write_bytes(content)
        return f"rdd_0_{split}"


def block(partition, map_id=0):
    return f"shuffle_0_{map_id}_{partition}"
