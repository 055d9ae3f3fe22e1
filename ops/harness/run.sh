# Usage: sh run.sh FIELD...
# Start the launcher that build.sh made, with the candidate's package ahead of every other.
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
exec "$TUNER_PREFIX/launcher/launch" "$@"
