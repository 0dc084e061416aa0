# shellcheck shell=bash
# How soon a pause and its end reach every agent, on a directory and on real etcd.
# shellcheck source=scripts/lib/etcd.sh
source scripts/lib/etcd.sh
need_etcd
need_python
build_product
PYTHONPATH=$ROOT/tests python -m bench.fleet.controls "$@"
