#!/bin/busybox sh
# The first process of the test machine. It has busybox and the modules, and mounts the host's programs read-only.
# shellcheck shell=dash disable=SC1091,SC1008 # run_machine.py writes /settings
set -eu
. /settings
export PATH=/bin
/bin/busybox --install /bin
trap 'poweroff -f' EXIT

share() {
  mkdir -p "$2"
  mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,cache=$3" "$1" "$2"
}

set_up() {
  mkdir -p /proc /sys /dev /run /tmp
  chmod 1777 /tmp
  [ ! -d /root ] || chmod 755 /root # the build may be in there
  mount -t proc proc /proc
  mount -t sysfs sysfs /sys
  mount -t debugfs debugfs /sys/kernel/debug
  mount -t devtmpfs devtmpfs /dev
  for module in netfs 9pnet 9pnet_virtio 9p drm gpu-sched; do
    insmod "/modules/$module.ko"
  done
  share usr /usr loose
  share etc /etc loose
  ln -s usr/lib usr/lib64 /
  share workloads "$WORKLOADS" loose
  share build "$BUILD" loose
  share shared "$SHARED" mmap
  dmesg -c >/dev/null
  dmesg -n 5
}

failed=
step() {
  echo "== $1"
  title=$1
  shift
  "$@" || failed="$failed [$title]"
}

# Each step that needs no privilege runs without any, in the group that the udev rule names.
GROUP_ID=44444
as_user() { /usr/bin/setpriv --reuid "$USER_ID" --regid "$GROUP_ID" --clear-groups --bounding-set -all "$@"; }

takes_no_device_unasked() { insmod /modules/rvx.ko && [ ! -e /dev/accel/accel0 ] && rmmod rvx; }

# The harts are threads of a host that may be busy, so a slow answer does not yet mean a hang.
load_driver() {
  insmod /modules/rvx.ko clusters=2 cores="$CORES" hang_ms=60000 && [ -c /dev/accel/accel0 ] || return 1
  chown "0:$GROUP_ID" /dev/accel/accel0
  chmod 660 /dev/accel/accel0
}

# Only the package's rule is in force, and the group is one that the host need not have.
udev_gives_access() {
  tools=$BUILD/linux/tools
  [ -d "$tools/bin" ] || tools=$tools/usr
  mkdir -p /run/udev/rules.d
  cp /package/usr/lib/udev/rules.d/* /run/udev/rules.d
  [ ! -d /usr/lib/udev ] || mount -t tmpfs tmpfs /usr/lib/udev
  echo "render:x:$GROUP_ID:" >/run/group
  mount --bind /run/group /etc/group
  chown 0:0 /dev/accel/accel0
  chmod 600 /dev/accel/accel0
  ! as_user sh -c ': </dev/accel/accel0' 2>/dev/null || return 1
  ln -s "$tools/bin/udevadm" /run/systemd-udevd # its name decides what it is
  /run/systemd-udevd --daemon &&
    "$tools/bin/udevadm" trigger --action add --settle /sys/class/accel/accel0 && "$tools/bin/udevadm" control --exit &&
    [ "$(stat -c %g:%a /dev/accel/accel0)" = "$GROUP_ID:660" ]
}

run_program() {
  eval "as_user $1" >/tmp/output 2>&1 </dev/null || ! cat /tmp/output || return 1
  case $1 in
    *clinfo) grep -m 1 'Device Name  *rvx card' /tmp/output && ! grep '<.*error' /tmp/output ;;
    *workloads*) cat /tmp/output ;;
    *) tail -n 1 /tmp/output ;;
  esac
}

# How many of the kernel's objects are alive that the driver's own code has allocated.
driver_objects() { cat /sys/kernel/debug/slab/kmalloc-*/alloc_traces | awk '$3 == "[rvx]" { n += $1 } END { print n + 0 }'; }

# What a closed file had is freed a moment later.
eventually() {
  for _ in $(seq 60); do
    "$@" && return
    sleep 1
  done
  return 1
}

has_objects() { [ "$(driver_objects)" = "$1" ]; }

no_object_is_lost() {
  echo "$objects_at_first objects after loading"
  [ "$objects_at_first" -gt 0 ] && eventually has_objects "$objects_at_first" && return
  grep -h '\[rvx\].*age=' /sys/kernel/debug/slab/kmalloc-*/alloc_traces
  return 1
}

unloads_cleanly() { eventually rmmod rvx && [ ! -e /dev/accel/accel0 ]; }

# A module from outside the kernel's tree and without a signature sets two flags. A warning would set another.
is_untainted() { [ "$(cat /proc/sys/kernel/tainted)" = 12288 ]; }

log_is_clean() {
  ! dmesg -r | grep '^<[0-4]>' | grep -v 'rvx: loading out-of-tree module\|hrtimer: interrupt took' && is_untainted
}

bears_a_deaf_card() {
  insmod /modules/drm.ko && insmod /modules/gpu-sched.ko && load_driver &&
    "$tests" --gtest_brief=1 --gtest_color=no '--gtest_filter=DeafCard.*' && unloads_cleanly && is_untainted
}

set_up
echo "Linux $(uname -r)"
step "Loading the driver without its parameters" takes_no_device_unasked
step "Loading the driver" load_driver
objects_at_first=$(driver_objects)
[ "$SHORT" = 1 ] || step "The udev rule" udev_gives_access

left_out=
[ "$SHORT" = 0 ] || left_out='Slow*:*NoResultIsTaken:*UnderRandomUse'
tests=$BUILD/tests/kmd/linux/linux_driver_tests
step "The KMD suite" as_user "$BUILD/bin/rvx-kmd-suite" --gtest_brief=1 --gtest_color=no "--gtest_filter=-$left_out"
step "The ioctls" as_user "$tests" --gtest_brief=1 --gtest_color=no '--gtest_filter=Ioctls.*'
while read -r program; do
  step "${program##*/}" run_program "$program"
done </programs
step "Several processes, kills, a hang and removal" "$tests" --gtest_brief=1 --gtest_color=no '--gtest_filter=Processes.*:Removal.*'
step "The kernel's memory" no_object_is_lost
step "Unloading the driver" unloads_cleanly
# These two complain of what is left in their caches and lists.
step "Unloading the scheduler and the DRM core" rmmod gpu_sched drm
step "The kernel's log" log_is_clean
[ "$SHORT" = 1 ] || step "A card that cannot be halted, of which the log should tell" bears_a_deaf_card

if [ -z "$failed" ]; then
  echo "all steps passed"
else
  echo "failed:$failed"
fi
