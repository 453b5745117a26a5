#!/usr/bin/env bash
# Runs `nuclei` over TCP between three network namespaces: once as it is, and once with a link that is cut in mid-run.
# It needs root, and a binary with the feature `mpi`. The namespaces have no link to the machine's own network.
#
#     namespaces.sh BINARY SLIDE [OPTIONS OF NUCLEI]
set -euo pipefail
binary=$(realpath "$1") slide=$(realpath "$2")
options=("${@:3}")
name=nuclei$$
folder=$(mktemp -d)
export HCV_RANK_TIMEOUT=${HCV_RANK_TIMEOUT:-10} HCV_DEVICE=cpu
# `mpirun` gives its ranks a terminal, and the bar would fill the log.
export TERM=dumb

processes() { for node in 1 2 3; do ip netns pids "$name-$node"; done; }
clean_up() {
    trap '' INT TERM
    processes | xargs -r kill -KILL || true
    for space in switch 1 2 3; do ip netns delete "$name-$space" || true; done
    rm -rf "$folder"
}
fail() {
    echo "FAILED: $1" >&2
    exit 1
}
trap clean_up EXIT

ip netns add "$name-switch"
ip -n "$name-switch" link add bridge0 up type bridge
for node in 1 2 3; do
    ip netns add "$name-$node"
    ip -n "$name-switch" link add "port$node" type veth peer name eth0 netns "$name-$node"
    ip -n "$name-switch" link set "port$node" master bridge0 up
    ip -n "$name-$node" address add "10.0.0.$node/24" dev eth0
    ip -n "$name-$node" link set eth0 up
    ip -n "$name-$node" link set lo up
    # After the ranks have ended, `mpirun` waits for its lost daemon until TCP gives up. Linux's 15 tries take 15 minutes.
    ip netns exec "$name-$node" sh -c "echo ${TCP_RETRIES:-5} >/proc/sys/net/ipv4/tcp_retries2"
done

# It stands in for ssh. With a host name of its own, each namespace is a node to Open MPI.
cat >"$folder/enter" <<END
#!/bin/sh
node=\${1##*.}
shift
exec ip netns exec "$name-\$node" unshare --uts sh -c "hostname node\$node; \$*"
END
chmod +x "$folder/enter"

arguments=("$slide" -o labels.tif --csv table.csv "${options[@]}")
job() {
    # `timeout` is this script's guard. Its status of 124 counts as a hang.
    timeout 1800 ip netns exec "$name-1" mpirun --allow-run-as-root --bind-to none --host 10.0.0.1,10.0.0.2,10.0.0.3 \
        --mca plm_rsh_agent "$folder/enter" --mca plm_rsh_no_tree_spawn 1 --mca routed direct \
        --mca pml ob1 --mca btl self,tcp -x HCV_RANK_TIMEOUT -x HCV_DEVICE "$binary" "${arguments[@]}" </dev/null
}
sent_by() { ip netns exec "$name-switch" cat "/sys/class/net/port$1/statistics/rx_bytes"; }

mkdir "$folder"/{alone,shared,cut}
cd "$folder/alone"
"$binary" "${arguments[@]}"
cd ../shared
job
diff -r ../alone . || fail "three ranks give other files than one process"
share=$(sent_by 3)
echo "three ranks give the same table and labels; ranks 1 and 2 sent $(sent_by 2) and $share bytes"

cd ../cut
echo earlier | tee labels.tif >table.csv
job &>../log &
running=$!
until (($(sent_by 3) > share + share / 4)); do
    kill -0 $running || fail "the job ended before the cut"
    sleep 0.05
done
# The node is not told: its packets just vanish.
ip -n "$name-switch" link set port3 nomaster
SECONDS=0 status=0
while processes | xargs -r ps -o comm= -p | grep -x "$(basename "$binary")" >/dev/null; do
    ((SECONDS < 10 * HCV_RANK_TIMEOUT + 60)) || fail "a rank still waits"
    sleep 0.2
done
echo "all ranks have ended $SECONDS s after the cut"
wait $running || status=$?
cat ../log
((status != 0 && status != 124)) || fail "the job's status is $status"
grep -q "rank 2: it has been silent" ../log || fail "no error names the lost rank"
[[ $(ls -A | xargs) == "labels.tif table.csv" && $(sort -u labels.tif table.csv) == earlier ]] || fail "outputs have changed"
echo "mpirun ended $SECONDS s after the cut, with status $status, and the earlier outputs are as they were"
