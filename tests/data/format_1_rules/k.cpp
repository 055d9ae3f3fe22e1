constexpr int kTile = 64;
constexpr int kTileSmall = 8;
constexpr long long kTileSmallUpTo = 100;
constexpr int kTileMedium = 32;
constexpr long long kTileMediumUpTo = 10000;

static inline int tile_for(long long size) {
    if (size <= kTileSmallUpTo) {
        return kTileSmall;
    }
    if (size <= kTileMediumUpTo) {
        return kTileMedium;
    }
    return kTile;
}

long tiles(long count) {
    return count / tile_for(count);
}
