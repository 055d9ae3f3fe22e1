#define TILE 4
