# Usage: sh run.sh FIELD...
# Start the launcher that build.sh made, with the candidate's package ahead of every other.
# Its plan is read from a call of its own, as a log would slow the calls that are timed.
set -eu

if [ ! -f "$TUNER_PREFIX/launcher/package" ]; then
    printf 'error: %s has no launcher; build.sh makes it\n' "$TUNER_PREFIX" >&2
    exit 1
fi
package=$TUNER_PREFIX/$(cat "$TUNER_PREFIX/launcher/package")

if [ -d "$package/op_api/lib" ]; then
    libraries=$package/op_api/lib
    export ASCEND_CUSTOM_OPP_PATH="$package${ASCEND_CUSTOM_OPP_PATH:+:$ASCEND_CUSTOM_OPP_PATH}"
else
    libraries=$package/lib
    export ASDSIP_HOME_PATH="$package"
fi
export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
launcher=$TUNER_PREFIX/launcher
unset ASCEND_MODULE_LOG_LEVEL

# A profiler finds a process by PROFILER_SAMPLECONFIG or by LD_PRELOAD, so it misses this one.
logged_call() {
    entry=$(cat "$launcher/entry")
    case $entry in
    aclnn*) level=1 ;;
    *) level=0 ;;
    esac
    log=$(
        unset PROFILER_SAMPLECONFIG
        ASCEND_GLOBAL_LOG_LEVEL=$level ASCEND_SLOG_PRINT_TO_STDOUT=1 TUNER_PLAN_ONLY=1 \
            LD_LIBRARY_PATH=$launcher:$LD_LIBRARY_PATH LD_PRELOAD=libheld_launch.so \
            "$launcher/launch" "$@"
    ) || exit
    printf '%s\n' "$log" | LC_ALL=C awk -v entry="$entry" -f "$(dirname "$0")/plan.awk"
}

# A build, its values and a workload always give the same plan.
key=$({ printf '%s\n' "$@" && env | grep -E '^TUNER_(VALUE_|SOC=)' | sort; } | sha256sum)
plan=$launcher/plan-${key%% *}
if [ ! -f "$plan" ]; then
    logged_call "$@" >"$plan.$$"
    mv "$plan.$$" "$plan"
fi
cat "$plan"

case ${ASCEND_GLOBAL_LOG_LEVEL:-} in
0 | 1) export ASCEND_GLOBAL_LOG_LEVEL=3 ;;
esac
exec "$launcher/launch" "$@"
