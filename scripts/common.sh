# shellcheck shell=bash
# Sourced by every script: moves to the checkout, and installs what a fresh Debian 12 lacks.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/otium

log_step() { printf '\n== %s\n' "$*" >&2; }

ensure_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  log_step "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# create_venv PYTHON REQUIREMENTS... sets $venv to a virtualenv with exactly those packages, in the user's cache.
create_venv() {
  local python=$1 requirements=("${@:2}")
  venv=$cache/venv-$({ "$python" --version && cat "${requirements[@]}"; } | sha256sum | cut -c1-12)
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -e $venv/complete ]] || exit 0
    log_step "Installing the Python packages of ${requirements[*]}"
    "$python" -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet "${requirements[@]/#/--requirement=}" >&2
    touch "$venv/complete"
  ) 9>"$venv.lock"
}

# has_version MINIMUM COMMAND... succeeds if the first version that COMMAND prints is at least MINIMUM.
has_version() {
  local output
  output=$("${@:2}" 2>/dev/null) && [[ $output =~ [0-9]+(\.[0-9]+)* ]] &&
    printf '%s\n' "$1" "${BASH_REMATCH[0]}" | sort --version-sort --check=quiet
}

# ensure_tool NAME MINIMUM COMMAND... puts conda-forge's NAME on PATH, unless COMMAND prints a recent enough version.
ensure_tool() {
  has_version "${@:2}" && return
  local prefix=$cache/$1-$2 venv
  if [[ ! -d $prefix/commands ]]; then
    ensure_packages python3-venv ca-certificates
    create_venv /usr/bin/python3 scripts/requirements.txt
    log_step "Installing $1 $2 from conda-forge into $prefix"
    flock "$prefix.lock" "$venv/bin/python" scripts/install_toolchain.py "$1" "$2" "$prefix" >&2
  fi
  PATH=$prefix/commands:$PATH
}

ensure_node() { ensure_tool nodejs 26 node --version; }
ensure_python() { ensure_tool python "$(<.python-version)" python3 --version; }

ensure_build_tools() {
  local packages
  mapfile -t packages < <(grep -v '^#' packaging/build-packages.txt)
  ensure_packages "${packages[@]}"
  ensure_tool gcc 16 "${CXX:-c++}" -dumpfullversion
  ensure_tool cmake 4.4 cmake --version
  ensure_node
  ensure_python
}

ensure_test_libraries() { ensure_packages libgtest-dev libgmock-dev librapidcheck-dev; }

# ensure_node_modules DIRECTORY
ensure_node_modules() {
  ensure_node
  [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] ||
    (cd "$1" && npm ci --no-audit --no-fund --loglevel=error >&2)
}

# ensure_venv REQUIREMENTS... is create_venv with the project's version of Python.
ensure_venv() {
  ensure_packages ca-certificates
  ensure_python
  create_venv python3 "$@"
}

ensure_python_tools() {
  ensure_venv tests/requirements.txt examples/demo/requirements.txt
  PATH=$venv/bin:$PATH
}

# build_wheel BUILD_DIRECTORY OUTPUT_DIRECTORY makes the wheel from the programs of a finished build.
build_wheel() {
  ensure_venv packaging/wheel/requirements.txt
  PATH=$venv/bin:$PATH python packaging/wheel/build_wheel.py "$@"
}

# run_each PREFIX NAME... calls each function PREFIX_NAME, even after one fails, and then fails if any did.
run_each() {
  local name status failed=()
  for name in "${@:2}"; do
    log_step "$1 $name"
    set +e # `||` would turn -e off inside the function too
    (set -e && "$1_$name")
    status=$?
    set -e
    ((status == 0)) || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || { log_step "Failed: ${failed[*]}" && return 1; }
}
