# shellcheck shell=bash
# What the tests of Spark Connect need: the client's libraries, and a server for Spark 3.5.
# shellcheck source=scripts/lib/yarn.sh
source "$ROOT/scripts/lib/yarn.sh"

need_connect() {
  # Apart from the tests' own tools, or every PySpark process of every suite would load NumPy.
  local target=$CACHE/connect-client
  need_libraries "$ROOT/tests/e2e/connect-client.txt" "$target"
  # PyPI's package has the server from Spark 4 on. This one runs on the jars of SPARK_OLDEST.
  local name=spark-connect_2.12 version=3.5.5
  export CONNECT_CLIENT_LIBRARIES=$target CONNECT_SERVER_OLDEST=$CACHE/$name-$version.jar
  [[ -f $CONNECT_SERVER_OLDEST ]] || run_maven -Dartifact="org.apache.spark:$name:$version" \
    -DoutputDirectory="$CACHE" "$MAVEN_DEPENDENCY_PLUGIN:copy"
}
