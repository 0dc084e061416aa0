# shellcheck shell=bash
# The installed `giveway` command, with no Spark. Arguments go to pytest.
need_python
build_product
pytest tests/cli --quiet "$@"
