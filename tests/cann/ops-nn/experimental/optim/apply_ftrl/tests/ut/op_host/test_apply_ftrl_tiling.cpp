// The tiling's unit test. Like the real one, it keeps its own copies of the constants.
#include <cstdint>

constexpr int64_t kTileTarget = 2048;
constexpr int64_t kUbFp32Slots = 24;
constexpr int64_t kMinElemPerCore = 512;

extern "C" void TileApplyFtrl(int64_t total, int64_t cores, int64_t ub_bytes, int64_t* share,
                              int64_t* tile);

int main() {
    int64_t share, tile;
    TileApplyFtrl(1, 40, 196352, &share, &tile);
    if (share != (kMinElemPerCore ? kMinElemPerCore : 32)) return 1;
    TileApplyFtrl(1 << 30, 40, 1 << 30, &share, &tile);
    if (tile != kTileTarget) return 2;
    TileApplyFtrl(1 << 30, 40, 8192 + 4 * kUbFp32Slots * 1024, &share, &tile);
    return tile == (kTileTarget < 1024 ? kTileTarget : 1024) ? 0 : 3;
}
