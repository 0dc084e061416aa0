# shellcheck shell=bash
# The board on real etcd, and Spark on separate hosts. Arguments go to pytest.
# shellcheck source=scripts/lib/etcd.sh
source scripts/lib/etcd.sh
need_etcd
need_packages etcd-client iproute2 openssl
need_spark
build_product
build board_contract_test
export PATH=$PATH:/usr/sbin
((EUID == 0)) || use_own_network
run_pytest tests/etcd "$@"
if ! core_only; then
  need_newest_etcd
  say "The same on the newest etcd, but for the tests with Spark"
  PATH=$NEWEST_ETCD:$PATH run_pytest tests/etcd --ignore tests/etcd/test_hosts.py "$@"
fi
