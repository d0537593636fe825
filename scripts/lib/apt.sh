# shellcheck shell=bash
# Downloads from a Debian suite that the machine's own apt sources may not list, without changing those sources.

fail() {
  echo "error: $*" >&2
  exit 1
}

# The mirror that serves this machine's main Debian archive.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands these fields
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 2>/dev/null |
    awk '$3 == "main" && $2 ~ /^(bookworm|trixie|stable|oldstable)$/ { print $1; exit }'
}

# private_apt STATE ARGS...: apt-get, with its sources, lists and cache in the folder STATE.
private_apt() {
  local state=$1
  shift
  apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)" \
    -o Acquire::Retries=3 "$@"
}

# open_suite STATE deb|deb-src SUITE: makes STATE ready for private_apt.
open_suite() {
  local state=$1 kind=$2 suite=$3 mirror
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || return 1
  mkdir -p "$state/lists/partial" "$state/cache"
  echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"
  private_apt "$state" update --error-on=any
}
