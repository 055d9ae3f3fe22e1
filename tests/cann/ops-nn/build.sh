# Usage: sh build.sh [--install-path=FOLDER | --test]
# With no path it installs where the real installer would.
set -eu
cd "$(dirname "$0")"
op=experimental/optim/apply_ftrl

case ${1:-} in
--test)
    mkdir -p build
    g++ $op/tests/ut/op_host/test_apply_ftrl_tiling.cpp $op/op_host/*.cpp -o build/test
    exec build/test
    ;;
--install-path=*) target=${1#*=} ;;
*) target=${ASCEND_CUSTOM_OPP_PATH:-$ASCEND_OPP_PATH} ;;
esac

vendor=$target/vendors/custom_nn
tiling=$vendor/op_impl/ai_core/tbe/op_tiling
mkdir -p "$vendor/op_api/lib" "$tiling"
g++ -std=c++17 -shared -fPIC $op/op_host/*.cpp -o "$tiling/libcust_opmaster_rt2.0.so"
g++ -std=c++17 -shared -fPIC -I"$ASCEND_HOME_PATH/include" $op/op_api/*.cpp \
    -o "$vendor/op_api/lib/libcust_opapi.so"
# The real installer does this too, which gets in the way of whoever removes the prefix.
chmod u-w "$target/vendors" "$vendor"
