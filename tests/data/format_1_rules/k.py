TILE = 64
TILE_SMALL = 8
TILE_SMALL_UP_TO = 100
TILE_MEDIUM = 32
TILE_MEDIUM_UP_TO = 10000


def tile_for(size):
    if size <= TILE_SMALL_UP_TO:
        return TILE_SMALL
    if size <= TILE_MEDIUM_UP_TO:
        return TILE_MEDIUM
    return TILE


def tiles(n):
    return -(-n // tile_for(n))
