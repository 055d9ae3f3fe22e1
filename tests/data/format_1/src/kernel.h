#define TILE 1
