# shellcheck shell=bash
# Downloads from a Debian suite that the machine's own apt sources may not list, without changing those sources.

fail() {
  echo "error: $*" >&2
  exit 1
}

# debian_mirrors [OPTIONS...]: the sources in apt's lists whose release files say that they are Debian's main archive.
# Third parties name their suites `stable` or `bookworm` too, so those names show nothing.
debian_mirrors() {
  # shellcheck disable=SC2016 # apt expands these fields
  apt-get "$@" indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 'Component: main' 2>/dev/null |
    awk '!seen[$0]++'
}

# private_apt STATE ARGS...: apt-get, with its sources, lists and cache in the folder STATE.
private_apt() {
  local state=$1
  shift
  apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)" \
    -o Acquire::Retries=3 "$@"
}

# open_suite STATE deb|deb-src SUITE [ARCHITECTURE]: makes STATE ready for private_apt.
# Anybody can write Debian's name in a release file. So a mirror is taken only if Debian's key has signed the suite there.
open_suite() {
  local state=$1 kind=$2 suite=$3 options=signed-by=/usr/share/keyrings/debian-archive-keyring.gpg mirrors mirror
  [[ -z ${4-} ]] || options+=" arch=$4"
  mkdir -p "$state/lists/partial" "$state/own-lists/partial" "$state/cache"
  mapfile -t mirrors < <(debian_mirrors)
  if ((${#mirrors[@]} == 0)); then # a container's image often has no lists
    local own=(-o "Dir::State::Lists=$state/own-lists" -o "Dir::Cache=$state/cache")
    apt-get -qq "${own[@]}" -o "APT::Sandbox::User=$(id -un)" update || true
    mapfile -t mirrors < <(debian_mirrors "${own[@]}")
  fi
  for mirror in "${mirrors[@]}"; do
    echo "$kind [$options] $mirror $suite main" >"$state/sources.list"
    private_apt "$state" update --error-on=any -o Acquire::AllowInsecureRepositories=false && return
  done
  rm -f "$state/sources.list"
  echo "none of this machine's apt sources serves Debian's own $suite" >&2
  return 1
}
