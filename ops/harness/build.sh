# Usage: sh build.sh ENTRY COMMAND
# Run the user's COMMAND, which installs an operator library into TUNER_PREFIX, then build the
# op's launcher against it. ENTRY is the function that the launcher calls.
set -eu

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

entry=$1
command=$2
cann=${ASCEND_HOME_PATH:-}
cxx=${CXX:-g++}
out=$TUNER_PREFIX/launcher

# An operator takes minutes to build, so what would stop the launcher is looked for first.
[ -n "$cann" ] || fail "ASCEND_HOME_PATH is not set; source CANN's set_env.sh"
[ -f "$cann/include/acl/acl.h" ] || fail "$cann has no include/acl/acl.h; install the CANN toolkit"
compiler=$($cxx --version) || fail "$cxx does not run; install g++, or name a compiler in CXX"
case $TUNER_PREFIX in
*[:\;]*) fail "$TUNER_PREFIX cannot be on a library path, as it holds ':' or ';'" ;;
esac

shared=${ASCEND_OPP_PATH:-$cann/opp}/vendors
shared_state() {
    find "$shared/" -printf '%p %C@\n' 2>/dev/null | sort
}

# An installer that is given no path writes to this variable's, or else into the shared CANN tree.
before=$(shared_state)
status=0
ASCEND_CUSTOM_OPP_PATH=$TUNER_PREFIX bash -c "$command" || status=$?
[ "$(shared_state)" = "$before" ] ||
    fail "$shared changed during the build, and others use it." \
        "Check what is there now, and have your command install into \$TUNER_PREFIX alone"
[ "$status" = 0 ] || fail "your build command exited with status $status: $command"

case $entry in
aclnn*) library=libcust_opapi.so symbol=${entry}GetWorkspaceSize ;;
*) library=libasdsip.so symbol=$entry ;;
esac
[ -n "$(find "$TUNER_PREFIX/" -name "$library")" ] ||
    fail "your build command installed no $library under TUNER_PREFIX ($TUNER_PREFIX)." \
        "It must install what it builds, as with --install-path=\"\$TUNER_PREFIX\""
# A repository may install several packages.
found=$(cd "$TUNER_PREFIX" && find . -name "$library" -exec grep -l "$symbol" {} + | sort | sed 1q)
[ -n "$found" ] ||
    fail "no $library under TUNER_PREFIX has $entry; does your command build this operator?"

case $entry in
aclnn*)
    package=${found%/op_api/lib/*}
    set -- -L"$TUNER_PREFIX/$package/op_api/lib" -lcust_opapi
    ;;
*)
    package=${found%/lib/*}
    set -- -L"$TUNER_PREFIX/$package/lib" -lmki -lasdsip -lasdsip_core -lasdsip_host
    ;;
esac
[ "$package" != "$found" ] || fail "$TUNER_PREFIX/$found is not laid out as its installer does it"

# CANN's libraries have been split and renamed between versions.
first_present() {
    for name; do
        if [ -e "$cann/lib64/lib$name.so" ]; then
            printf '%s' "-l$name"
            return
        fi
    done
}
case $entry in
aclnn*) operators=$(first_present opapi_math opapi) ;;
*) operators=$(first_present opapi opapi_math) ;;
esac

# Without -fPIC, the address of an entry point is that of a stub in the launcher.
compile() {
    $cxx -std=c++17 -O2 -fPIC -I"$cann/include" -I"$cann/include/aclnn" \
        -I"$TUNER_PREFIX/$package/include" "$TUNER_OP/launch.cpp" "$@"
}
key=$({ printf '%s\n' "$compiler" && cat "$0" && compile -E -P; } | sha256sum)
object=$TUNER_SCRATCH/launch-${key%% *}.o
if [ ! -f "$object" ]; then
    compile -c -o "$object.$$" || fail "$TUNER_OP/launch.cpp does not compile"
    mv "$object.$$" "$object"
fi

# A package calls CANN's operators without naming their library, and a machine that only builds
# has no driver.
mkdir -p "$out"
$cxx -pie "$object" -o "$out/launch" -Wl,--no-as-needed,--allow-shlib-undefined "$@" \
    -L"$cann/lib64" $operators $(first_present ascendcl acl_rt) -lnnopbase -ldl ||
    fail "the launcher does not link against $TUNER_PREFIX/$package"
$cxx -shared -fPIC "$(dirname "$0")/held_launch.cpp" -o "$out/libheld_launch.so"
printf '%s\n' "$entry" >"$out/entry"
# Relative, since the prefix may move to another machine.
printf '%s\n' "${package#./}" >"$out/package"
