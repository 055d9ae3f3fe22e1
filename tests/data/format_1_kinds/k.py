FILL = 1.0
FETCH = True
OPT = "1"
TILE = 1
